//! What to say about a command line that cannot be parsed.

use std::process::ExitCode;

use clap::CommandFactory;
use clap::error::{ContextKind, ErrorKind};
use echolot_proto::Error;

use crate::commands::Cli;
use crate::output;

/// clap exits with 2, and knows nothing of `--json`.
pub fn report(error: &clap::Error) -> ExitCode {
    let words = std::env::args_os().skip(1).take_while(|word| word != "--");
    let words: Vec<_> = words.map(|word| word.to_string_lossy().into_owned()).collect();
    let wants_json = words.iter().any(|word| word == "--json");
    if let Some(error) = known_slip(error, &words) {
        return output::fail(&error, wants_json);
    }
    if error.use_stderr() && wants_json {
        let text = error.to_string();
        let (message, rest) = text.trim_start_matches("error: ").split_once("\n\n").unwrap_or((&text, ""));
        let on_one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        return output::fail(&Error::usage(on_one_line(message)).hint(on_one_line(rest)), true);
    }
    let _ = error.print();
    if error.use_stderr() { 64.into() } else { ExitCode::SUCCESS }
}

/// The mistakes for which clap's own advice leads nowhere.
fn known_slip(error: &clap::Error, words: &[String]) -> Option<Error> {
    let plain: Vec<_> = words.iter().map(String::as_str).filter(|word| !word.starts_with('-')).collect();
    match (error.kind(), &plain[..]) {
        (ErrorKind::InvalidSubcommand, [first, ..]) => without_group(first),
        (ErrorKind::UnknownArgument, ["mcp", command @ ("add" | "check"), ..]) => {
            let is_option = error.get(ContextKind::InvalidArg)?.to_string().starts_with('-');
            let error = Error::usage(format!("`mcp {command}` takes one name, and no other plain argument."));
            (!is_option).then(|| error.hint("Write `--url` before a URL, or `--` before a command."))
        }
        _ => None,
    }
}

/// Such as `echolot serve` for `echolot mcp serve`.
fn without_group(word: &str) -> Option<Error> {
    let mut cli = Cli::command();
    cli.build();
    let groups =
        cli.get_subcommands().filter(|group| group.get_name() != "help" && group.find_subcommand(word).is_some());
    let meant: Vec<_> = groups.map(|group| format!("`echolot {} {word}`", group.get_name())).collect();
    let error = Error::usage(format!("There is no command `echolot {word}`."));
    (cli.find_subcommand(word).is_none() && !meant.is_empty())
        .then(|| error.hint(format!("Did you mean {}?", meant.join(" or "))))
}
