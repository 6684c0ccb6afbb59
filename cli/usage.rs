//! What to say about a command line that cannot be parsed.

use std::process::ExitCode;

use clap::CommandFactory;
use clap::error::{ContextKind, ErrorKind};
use echolot_proto::Error;

use crate::commands::Cli;
use crate::output;

/// The exit code for a wrong command line, which is `EX_USAGE` of sysexits.h.
const USAGE_EXIT_CODE: u8 = 64;

/// Prints what clap has to say, which may also be the help or the version, and returns the exit code.
///
/// This stands in for clap's own exit, which uses the code 2 and knows nothing of `--json`.
pub fn report(error: &clap::Error) -> ExitCode {
    let own_words = std::env::args_os().skip(1).take_while(|word| word != "--");
    let words: Vec<_> = own_words.map(|word| word.to_string_lossy().into_owned()).collect();
    let wants_json = words.iter().any(|word| word == "--json");

    if let Some(error) = explain_common_mistake(error, &words) {
        return output::fail(&error, wants_json);
    }
    let is_mistake = error.use_stderr();
    if is_mistake && wants_json {
        return output::fail(&to_usage_error(error), wants_json);
    }
    let _ = error.print();
    if is_mistake { USAGE_EXIT_CODE.into() } else { ExitCode::SUCCESS }
}

/// Makes the first paragraph of clap's text the message, and the rest the hint.
fn to_usage_error(error: &clap::Error) -> Error {
    let text = error.to_string();
    let (message, advice) = text.trim_start_matches("error: ").split_once("\n\n").unwrap_or((&text, ""));
    Error::usage(on_one_line(message)).hint(on_one_line(advice))
}

fn on_one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Returns a better error for the mistakes for which clap's own advice leads nowhere.
fn explain_common_mistake(error: &clap::Error, words: &[String]) -> Option<Error> {
    let plain_words: Vec<_> = words.iter().map(String::as_str).filter(|word| !word.starts_with('-')).collect();
    match (error.kind(), &plain_words[..]) {
        (ErrorKind::InvalidSubcommand, [first, ..]) => explain_missing_group(first),
        (ErrorKind::UnknownArgument, ["mcp", command @ ("add" | "check"), ..]) => {
            let unknown = error.get(ContextKind::InvalidArg)?.to_string();
            if unknown.starts_with('-') {
                return None;
            }
            let error = Error::usage(format!("`mcp {command}` takes one name, and no other plain argument."));
            Some(error.hint("Write `--url` before a URL, or `--` before a command."))
        }
        _ => None,
    }
}

/// Recognises a subcommand that lacks its group, such as `echolot serve` for `echolot mcp serve`.
fn explain_missing_group(word: &str) -> Option<Error> {
    let mut cli = Cli::command();
    cli.build();
    let mut suggestions = Vec::new();
    for group in cli.get_subcommands() {
        if group.get_name() != "help" && group.find_subcommand(word).is_some() {
            suggestions.push(format!("`echolot {} {word}`", group.get_name()));
        }
    }
    if cli.find_subcommand(word).is_some() || suggestions.is_empty() {
        return None;
    }
    let error = Error::usage(format!("There is no command `echolot {word}`."));
    Some(error.hint(format!("Did you mean {}?", suggestions.join(" or "))))
}
