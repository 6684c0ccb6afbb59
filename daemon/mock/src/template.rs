//! A response's body: a workspace's template with parts of the request and `{{#repeat}}`, and without any variable.

use echolot_proto::Result;
use echolot_proto::send::Pair;
use echolot_workspace::model::RuleSource;
use echolot_workspace::template::{Binding, Renderer, Syntax, Variables, variable_names};

use crate::{Incoming, repeat};

/// Fills in a body that answers no request.
pub fn fake_data(template: &str) -> Result<String> {
    let syntax = Syntax::of_content_type(usual_type(template));
    render(template, syntax, &Incoming::new("GET", "/", Vec::new(), Vec::new()), &[])
}

/// For a body that does not say its type.
pub(crate) fn usual_type(template: &str) -> &'static str {
    let syntax = match template.trim_start().as_bytes() {
        [b'{', b'{', ..] => Syntax::Text,
        [b'{' | b'[', ..] => Syntax::Json,
        [b'<', ..] => Syntax::Xml,
        _ => Syntax::Text,
    };
    syntax.content_type()
}

pub(crate) fn render(template: &str, syntax: Syntax, request: &Incoming, parameters: &[Pair]) -> Result<String> {
    let part = |name: &str| part(name, request, parameters);
    let expanded = repeat::expand(template, syntax == Syntax::Json, &part)?;
    let (mut variables, mut names) = (Variables::default(), variable_names(&expanded)?);
    names.sort_unstable();
    names.dedup();
    for (name, text) in names.iter().copied().filter_map(|name| Some((name, part(name)?))) {
        variables.bind(name, Binding::Data { text, secret: false, issuer: None, scripted: false });
    }
    let mut renderer = Renderer::lenient(&variables);
    names.retain(|name| name.strip_prefix("request.body.").is_some_and(|path| request.has_string_at(path)));
    renderer.only_json_values = Some(&names);
    renderer.render(&expanded, syntax)
}

/// What a name such as `request.query.page` stands for. It is empty if the request lacks that part.
pub(crate) fn part(name: &str, request: &Incoming, parameters: &[Pair]) -> Option<String> {
    let rest = name.strip_prefix("request.")?;
    let (group, name) = rest.split_once('.').unwrap_or((rest, ""));
    let source = match (group, name) {
        ("method", "") => return Some(request.method.clone()),
        ("path", "") => return Some(request.path.clone()),
        ("body", _) => RuleSource::Body,
        (_, "") => return None,
        ("params", _) => RuleSource::Path,
        ("query", _) => RuleSource::Query,
        ("headers", _) => RuleSource::Header,
        _ => return None,
    };
    Some(request.values(source, name, parameters).into_iter().next().unwrap_or_default())
}
