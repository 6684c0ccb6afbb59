//! The skill that tells an agent how to use one workspace.

use std::path::Path;

use echolot_proto::setup::Purpose;
use echolot_proto::text::{shell_word, shorten, visible_line};
use echolot_proto::workspace::Description;
use serde_json::Value;

use super::target::plain_name;
use crate::edit::FileEdit;

/// An agent always has a skill's description before it, so a workspace's name may take only this much of it.
const MAX_NAME: usize = 60;

/// The skill's file in a client's folder of `skills`.
pub(crate) fn skill(skills: &Path, server: &str, workspace: &Description) -> FileEdit {
    let name = plain_name(server);
    let api = visible_line(&shorten(&workspace.name, MAX_NAME));
    // A JSON string is a YAML string too.
    let description = Value::from(format!(
        "Calls the {api} API through Echolot, which adds the credentials. Use it in place of curl to read from that \
         API, change data in it or test it."
    ));
    let text = format!(
        include_str!("skill.md"),
        name = name,
        description = description,
        server = visible_line(server),
        workspace = visible_line(&shell_word(&workspace.path.to_string_lossy())),
    );
    FileEdit::whole_file(skills.join(name).join("SKILL.md"), Purpose::Skill, text)
}
