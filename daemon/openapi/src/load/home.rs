//! The folder or origin of a spec, which no `$ref` leaves.

use percent_encoding::percent_decode_str;
use url::{Position, Url};

pub(super) enum Home {
    /// Empty, or with a `/` at its end.
    Folder(String),
    Origin(Url),
}

impl Home {
    /// The home of the main file, and its name there.
    pub fn of(location: &str) -> (Self, String) {
        match web_address(location) {
            Some(url) => (Self::Origin(url.clone()), name_in_origin(&url)),
            None => {
                let (folder, name) = location.split_at(location.rfind('/').map_or(0, |slash| slash + 1));
                (Self::Folder(folder.to_owned()), name.to_owned())
            }
        }
    }

    pub fn is_origin(&self) -> bool {
        matches!(self, Self::Origin(_))
    }

    pub fn show(&self, name: &str) -> String {
        match self {
            Self::Folder(folder) => format!("{folder}{name}"),
            Self::Origin(url) => format!("{}/{name}", &url[..Position::BeforePath]),
        }
    }

    /// The name of the file that `reference` means when it stands in the file `from`.
    pub fn join(&self, from: &str, reference: &str) -> Option<String> {
        if let Self::Origin(main) = self {
            let url = Url::parse(&self.show(from)).ok()?.join(reference).ok()?;
            return (url.origin() == main.origin()).then(|| name_in_origin(&url));
        }
        let reference = percent_decode_str(reference).decode_utf8().ok()?.replace('\\', "/");
        let mut parts: Vec<_> = from.split('/').collect();
        parts.pop();
        for part in reference.split('/') {
            match part {
                "." => {}
                ".." => drop(parts.pop()?),
                _ if part.is_empty() || part.starts_with('.') || part.contains(':') => return None,
                _ => parts.push(part),
            }
        }
        // Nearly any text is YAML, so a spec could otherwise have a neighbour such as `id_rsa` copied with it.
        let ending = parts.last()?.rsplit_once('.')?.1.to_lowercase();
        matches!(ending.as_str(), "json" | "yaml" | "yml").then(|| parts.join("/"))
    }
}

pub(super) fn web_address(location: &str) -> Option<Url> {
    Url::parse(location).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

fn name_in_origin(url: &Url) -> String {
    url[Position::BeforePath..Position::AfterQuery][1..].to_owned()
}
