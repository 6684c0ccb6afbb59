//! Tells the data files that an agent or a flow has saved from those of a person.

use echolot_proto::encoding::without_bom;
use echolot_proto::{Code, Error, Result};
use echolot_request::Scope;

use crate::store::TrustStore;
use crate::store::agents_texts::{add_agents_text, agents_texts};

/// Fails if `file` is a person's. An agent replaces only a data file that an agent or a flow saved, and nobody has
/// changed since.
pub fn refuse_persons_file(trust: &TrustStore, scope: &Scope, file: &str) -> Result<()> {
    let root = &scope.workspace.root;
    let texts = agents_texts(trust, scope)?;
    if root.holds(file) && !root.read_text(file).is_ok_and(|old| texts.contains(&stored_form(file, &old))) {
        let message = format!("Refused: {file} is a person's file.");
        return Err(Error::new(Code::Refused, message).hint("Choose another name."));
    }
    Ok(())
}

/// Records that an agent may replace `file` for as long as it has this content.
pub fn note_replaceable(trust: &TrustStore, scope: &Scope, file: &str, content: &str) -> Result<()> {
    add_agents_text(trust, scope, &stored_form(file, without_bom(content)))
}

/// The text whose digest the trust store keeps. A change to this form makes every such file a person's.
fn stored_form(file: &str, content: &str) -> String {
    ["file", file, content].join("\0")
}
