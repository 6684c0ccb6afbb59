//! The rules of the desktop applications, which keep most of their permissions in no file.

use echolot_proto::setup::Purpose;

use super::target::{Rules, Target};
use crate::edit::Wanted;

pub(crate) fn claude_desktop(_: &Target) -> Rules {
    let mut rules = Rules::default();
    rules.skip(
        "Claude Desktop keeps its permissions and skills in no file. So that it does not ask as well, choose \
         \"Always allow\" for Echolot's tools.",
    );
    rules
}

pub(crate) fn cursor(target: &Target) -> Rules {
    let mut rules = Rules::default();
    // A list in this file replaces the one in Cursor's settings, so only a list that is there already is added to.
    if target.settings.get("mcpAllowlist").is_some() {
        rules.add(target, Purpose::AllowTools, &["mcpAllowlist"], Wanted::Item(format!("{}:*", target.name).into()));
    } else {
        rules.skip(&format!("So that Cursor does not ask as well, add {}:* to its MCP allowlist.", target.name));
    }
    rules.skip("Cursor has no setting that Echolot can use to keep it from the state directory.");
    rules
}

pub(crate) fn vscode(_: &Target) -> Rules {
    let mut rules = Rules::default();
    rules.skip("So that VS Code does not ask as well, allow all tools of this server when it first asks.");
    rules.skip("VS Code has no setting that Echolot can use to keep it from the state directory.");
    rules
}
