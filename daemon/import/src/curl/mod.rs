//! Reads cURL commands, as browsers copy them and as people type them.

mod command;
mod options;
mod shell;
#[cfg(test)]
mod tests;

use echolot_proto::{Code, Error, Result};

use crate::plan::ImportPlan;
use command::read_command;

/// Whether any line of a text starts a cURL command. No line of JSON can.
pub(crate) fn has_command(text: &str) -> bool {
    text.lines().filter_map(|line| line.split_whitespace().find(|word| !is_prompt(word))).any(is_curl)
}

/// Makes a request of each cURL command in a text. The plan is named after the first one's host.
pub(crate) fn read(text: &str) -> Result<ImportPlan> {
    // A fence comes along when a command is copied from Markdown.
    let text: String = text.split_inclusive('\n').filter(|line| !is_fence(line)).collect();
    let commands = shell::split_commands(&text).map_err(|reason| unreadable("The cURL command", reason))?;
    let mut plan = ImportPlan { kind: "cURL", ..ImportPlan::default() };
    for words in commands {
        let prompts = words.iter().take_while(|word| is_prompt(word)).count();
        match &words[prompts..] {
            [program, arguments @ ..] if is_curl(program) => {
                let subject = format!("cURL command {}", plan.items.len() + 1);
                let request =
                    read_command(arguments, &mut plan.notes).map_err(|reason| unreadable(&subject, &reason))?;
                if plan.items.is_empty() {
                    plan.name = request.host;
                }
                plan.items.push(request.item);
            }
            _ => plan.notes.add("", "What is not a cURL command was left out. An `&` outside quotes ends a command."),
        }
    }
    Ok(plan)
}

fn is_prompt(word: &str) -> bool {
    matches!(word, "$" | "%")
}

fn is_curl(word: &str) -> bool {
    ["curl", "curl.exe", "/usr/bin/curl"].iter().any(|name| word.eq_ignore_ascii_case(name))
}

fn is_fence(line: &str) -> bool {
    line.trim_end().trim_end_matches(char::is_alphabetic) == "```"
}

fn unreadable(subject: &str, reason: &str) -> Error {
    Error::new(Code::InvalidFile, format!("{subject} cannot be read: {reason}."))
        .hint("Correct it, or copy the whole command again.")
}
