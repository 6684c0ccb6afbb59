use echolot_proto::{Code, Error, Result};

use super::Change;
use crate::Workspace;

const FOLDER: &str = "data";
const ENDINGS: [&str; 10] = ["json", "jsonl", "ndjson", "csv", "tsv", "txt", "md", "xml", "yaml", "yml"];

impl Workspace {
    /// A file that nothing in the workspace reads or runs: it lies under `data/`, is no code, and no request names
    /// it. Also returns its path.
    pub fn save_data(&self, name: &str, content: &str) -> Result<(Change, String)> {
        let file = format!("{FOLDER}/{}", name.trim().trim_start_matches("data/"));
        let refused = |why: &str| {
            Error::new(Code::Refused, format!("Refused: {file} {why}."))
                .hint(format!("Give a name such as orders.json, with one of these endings: {}.", ENDINGS.join(", ")))
        };
        if file.split('/').any(|part| part.starts_with('.') || part.contains(char::is_control)) {
            return Err(refused("is hidden, or leads elsewhere"));
        }
        if !file.rsplit_once('.').is_some_and(|(_, ending)| ENDINGS.contains(&&*ending.to_lowercase())) {
            return Err(refused("is no data file"));
        }
        let path = self.root.path().join(&file);
        if path.ancestors().take_while(|it| *it != self.root.path()).any(|it| it.is_symlink()) {
            return Err(refused("lies behind a link"));
        }
        let names_it = |saved: &_| self.files_named_by(saved).iter().any(|named| named.eq_ignore_ascii_case(&file));
        if let Some(user) = self.tree().requests.into_iter().find(names_it) {
            return Err(refused(&format!("is part of the request `{}`", user.path)));
        }
        let mut change = Change::new(&self.root);
        change.replace(&file, content)?;
        Ok((change, file))
    }
}
