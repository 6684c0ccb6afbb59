//! Each client's own words for three things: to use Echolot's tools without asking, to keep out of the state
//! directory, and to run its shell in a sandbox. The versions that they hold for are named in `clients.rs`.

mod claude_code;
mod codex;
mod desktop;
mod gemini;
mod skill;
mod target;

pub(crate) use claude_code::{claude_code, claude_code_allow_rule};
pub(crate) use codex::{codex, codex_can_start_with};
pub(crate) use desktop::{claude_desktop, cursor, vscode};
pub(crate) use gemini::gemini;
pub(crate) use skill::skill;
pub(crate) use target::{Rules, Target};
