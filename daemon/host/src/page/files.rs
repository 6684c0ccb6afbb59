//! The page's files, inside the binary.

macro_rules! files {
    ($($path:literal,)+) => { &[$(($path, include_str!(concat!("../../page/", $path)))),+] };
}

const FILES: &[(&str, &str)] = files![
    "flows/block.js",
    "flows/graph.js",
    "flows/view.js",
    "icon.svg",
    "index.html",
    "lib/dialog.js",
    "lib/dom.js",
    "lib/format.js",
    "lib/latest.js",
    "lib/parts.js",
    "lib/rpc.js",
    "lib/state.js",
    "lib/types.js",
    "main.js",
    "servers/call.js",
    "servers/cards/connection.js",
    "servers/cards/live.js",
    "servers/cards/messages.js",
    "servers/cards/offers.js",
    "servers/cards/quality.js",
    "servers/cards/review.js",
    "servers/cards/trial.js",
    "servers/detail.js",
    "servers/editor.js",
    "servers/form.js",
    "servers/import.js",
    "servers/questions.js",
    "servers/result.js",
    "servers/session.js",
    "servers/sign-in.js",
    "servers/view.js",
    "styles/base.css",
    "styles/layout.css",
    "styles/parts.css",
    "views/agents.js",
    "views/approvals.js",
    "views/bar.js",
    "views/history.js",
    "views/question.js",
];

/// Its media type and its text.
pub(super) fn find(path: &str) -> Option<(&'static str, &'static str)> {
    let (_, text) = FILES.iter().find(|(known, _)| *known == path)?;
    let kind = match path.rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    Some((kind, text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_import_is_in_the_binary() {
        let root = url::Url::parse("http://page/").unwrap();
        for (path, text) in FILES {
            let imported =
                text.lines().filter(|line| line.starts_with("import ")).filter_map(|line| line.split('"').nth(1));
            for target in imported.map(|target| root.join(path).unwrap().join(target).unwrap()) {
                assert!(find(&target.path()[1..]).is_some(), "{path} imports {target}");
            }
        }
    }
}
