//! The variables by which coding agents' clients mark the shells that they run commands in, as of December 2026.
//!
//! A mark is the client's own word, and no proof: a shell can unset it. `CLAUDECODE`, `GEMINI_CLI` and
//! `CURSOR_TRACE_ID` are no marks, since MCP servers or a person's terminal in the editor have them too.

/// How one client marks its agent's shell.
#[derive(Debug)]
pub struct ShellMarks {
    /// The client, by the name that commands take.
    pub client: &'static str,
    /// Each of these variables marks the shell, with any value.
    pub variables: &'static [&'static str],
    /// How the client's value of [`SHARED_VARIABLE`] starts, if it sets that.
    shared_prefix: Option<&'static str>,
    /// The variable with the id of the client's conversation, if there is one.
    conversation_variable: Option<&'static str>,
}

/// The clients that mark their shells. Claude Code 2.1.358, Codex 0.177.4 and Gemini CLI 0.72.0 were tried. The rows of
/// Cursor and VS Code, and all conversations' variables but Codex's, are from what others have written.
///
/// An editor may run another maker's agent, so the editors come last.
pub const SHELL_MARKS: &[ShellMarks] = &[
    ShellMarks {
        client: "claude-code",
        variables: &["CLAUDE_CODE_CHILD_SESSION"],
        shared_prefix: Some("claude-code"),
        conversation_variable: Some("CLAUDE_CODE_SESSION_ID"),
    },
    ShellMarks {
        client: "codex",
        variables: &["CODEX_THREAD_ID", "CODEX_TOOL_CALL_ID"],
        shared_prefix: None,
        conversation_variable: Some("CODEX_THREAD_ID"),
    },
    ShellMarks {
        client: "gemini",
        variables: &["GEMINI_CLI_IN_SHELL"],
        shared_prefix: None,
        conversation_variable: None,
    },
    ShellMarks {
        client: "cursor",
        variables: &["CURSOR_AGENT"],
        shared_prefix: None,
        conversation_variable: Some("CURSOR_CONVERSATION_ID"),
    },
    ShellMarks {
        client: "vscode",
        variables: &["COPILOT_AGENT"],
        shared_prefix: Some("github_copilot_vscode"),
        conversation_variable: None,
    },
];

/// Several makers' clients set this variable. It marks a shell if its value ends in [`SHARED_SUFFIX`].
const SHARED_VARIABLE: &str = "AI_AGENT";
const SHARED_SUFFIX: &str = "_agent";

/// The mark that a process carries.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AgentMark<'a> {
    /// The client's name in [`SHELL_MARKS`], or else the name that it gives itself.
    pub client: &'a str,
    /// The variable that marks the process.
    pub variable: &'static str,
    /// The id of the client's conversation, if the client tells it.
    pub conversation: Option<&'a str>,
}

impl<'a> AgentMark<'a> {
    /// Finds the mark in an environment. `value_of` gives a variable's value, unless that is unset or empty.
    pub fn find(value_of: impl Fn(&str) -> Option<&'a str>) -> Option<Self> {
        let shared_name = value_of(SHARED_VARIABLE).and_then(|value| value.strip_suffix(SHARED_SUFFIX));
        for marks in SHELL_MARKS {
            let own_variable = marks.variables.iter().copied().find(|variable| value_of(variable).is_some());
            let is_named = shared_name.zip(marks.shared_prefix).is_some_and(|(name, start)| name.starts_with(start));
            if own_variable.is_some() || is_named {
                return Some(Self {
                    client: marks.client,
                    variable: own_variable.unwrap_or(SHARED_VARIABLE),
                    conversation: marks.conversation_variable.and_then(&value_of),
                });
            }
        }
        shared_name.map(|client| Self { client, variable: SHARED_VARIABLE, conversation: None })
    }
}

/// Whether commands can tell that they run in the shell of this client's agent.
pub fn marks_its_shell(client: &str) -> bool {
    SHELL_MARKS.iter().any(|marks| marks.client == client)
}

/// Whether a variable of this name can be a mark.
pub fn is_mark(variable: &str) -> bool {
    variable == SHARED_VARIABLE || SHELL_MARKS.iter().any(|marks| marks.variables.contains(&variable))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mark_in(environment: &[(&str, &'static str)]) -> Option<AgentMark<'static>> {
        AgentMark::find(|wanted| environment.iter().find(|(name, _)| *name == wanted).map(|(_, value)| *value))
    }

    #[test]
    fn each_mark_names_its_client() {
        for (variable, value, client) in [
            ("CLAUDE_CODE_CHILD_SESSION", "1", Some("claude-code")),
            ("AI_AGENT", "claude-code_2-1-358_agent", Some("claude-code")),
            ("CODEX_TOOL_CALL_ID", "call_1", Some("codex")),
            ("CODEX_THREAD_ID", "019b", Some("codex")),
            ("GEMINI_CLI_IN_SHELL", "1", Some("gemini")),
            ("CURSOR_AGENT", "1", Some("cursor")),
            ("COPILOT_AGENT", "1", Some("vscode")),
            ("AI_AGENT", "github_copilot_vscode_agent", Some("vscode")),
            ("AI_AGENT", "newcomer_agent", Some("newcomer")),
            ("AI_AGENT", "claude-code_2-1-358_harness", None),
            ("CLAUDECODE", "1", None),
            ("CLAUDE_CODE_SESSION_ID", "7617", None),
            ("GEMINI_CLI", "1", None),
            ("CURSOR_TRACE_ID", "4f", None),
        ] {
            let mark = mark_in(&[(variable, value)]);
            assert_eq!(mark.map(|mark| (mark.client, mark.variable)), client.map(|client| (client, variable)));
        }
    }

    #[test]
    fn an_agent_inside_an_editor_keeps_its_own_name_and_conversation() {
        let mark = mark_in(&[("AI_AGENT", "github_copilot_vscode_agent"), ("CODEX_THREAD_ID", "019b")]);
        assert_eq!(mark, Some(AgentMark { client: "codex", variable: "CODEX_THREAD_ID", conversation: Some("019b") }));
    }
}
