use echolot_proto::inspect::call::{Called, Field, Progress, ServerQuestion};
use echolot_proto::inspect::models::Trial;
use echolot_proto::text::{shorten, visible, visible_line};

use crate::output::{BAD, CAUTION, FAINT, GOOD, STRONG, paint};

pub fn summary(called: &Called) -> String {
    let saved = called.saved.as_ref().map(|file| format!(", saved as {file}")).unwrap_or_default();
    let reused = if called.reused { format!(", {}", super::check::REUSED) } else { String::new() };
    paint(FAINT, format_args!("answered in {} ms{saved}{reused}", called.time_ms))
}

pub fn progress(Progress { progress, total, message }: &Progress) -> String {
    let total = total.as_ref().map(|total| format!("/{total}")).unwrap_or_default();
    paint(FAINT, format!("progress {progress}{total} {}", message.as_deref().unwrap_or_default()).trim_end())
}

pub fn message(level: &str, text: &str) -> String {
    paint(FAINT, format_args!("{level}: {text}"))
}

/// The server's own words are indented, so that they cannot pass for Echolot's.
pub fn question(question: &ServerQuestion) -> String {
    let quoted = |text: &str| format!("  │ {}", visible(&shorten(text.trim(), 10_000)).replace('\n', "\n  │ "));
    let (heading, lines): (_, Vec<_>) = match question {
        ServerQuestion::Form { problems, .. } if !problems.is_empty() => (
            "That does not fit the form",
            problems.iter().map(|problem| format!("  {}", paint(BAD, problem))).collect(),
        ),
        ServerQuestion::Form { message, fields, .. } => {
            let names: Vec<_> = fields.iter().map(|field| field.name.as_str()).collect();
            (
                "The server asks for information",
                vec![quoted(message), visible_line(&format!("  fields: {}", names.join(", ")))],
            )
        }
        ServerQuestion::Page { message, url, host } => {
            let caution = host.contains("xn--").then(|| {
                paint(CAUTION, "  This host has letters from another script, which can imitate a known name.")
            });
            let lines = [
                format!("  host: {}", paint(STRONG, host)),
                format!("  address: {}", visible_line(url)),
                quoted(message),
            ];
            ("The server asks you to open a page", lines.into_iter().chain(caution).collect())
        }
        ServerQuestion::ModelReply { messages } => (
            "The server asks for a model reply",
            messages.iter().map(|it| quoted(&format!("{}: {}", it.name, it.value))).collect(),
        ),
    };
    format!("\n{}\n{}", paint(STRONG, heading), lines.join("\n"))
}

/// The prompt for one field.
pub fn field(field: &Field) -> String {
    let description =
        field.description.as_ref().map(|text| paint(FAINT, format_args!("  {}", shorten(text, 500))) + "\n");
    let default = field.default.as_ref().map(|default| format!("; default {default}")).unwrap_or_default();
    let name = paint(STRONG, format_args!("{}{}", field.name, if field.required { "*" } else { "" }));
    format!("{}  {name} ({}): ", description.unwrap_or_default(), visible_line(&format!("{}{default}", field.expects)))
}

pub fn trial(trial: &Trial, model: &str) -> String {
    let model = visible_line(model);
    let mut lines = Vec::new();
    for call in &trial.calls {
        lines.push(format!(
            "{model} would call {} {}",
            paint(STRONG, &call.tool),
            visible_line(&call.arguments.to_string())
        ));
        lines.extend(call.problems.iter().map(|problem| format!("  {} {}", paint(BAD, '✗'), visible_line(problem))));
        lines.extend(call.problems.is_empty().then(|| format!("  {} The arguments fit the schema.", paint(GOOD, '✓'))));
    }
    if trial.calls.is_empty() {
        let reason =
            trial.stop_reason.as_ref().map(|reason| format!(" (it stopped with {reason})")).unwrap_or_default();
        lines.push(format!("{model} would call no tool{}.", visible_line(&reason)));
    }
    lines.extend(
        (!trial.text.trim().is_empty())
            .then(|| format!("It said: {}", visible(trial.text.trim()).replace('\n', "\n  "))),
    );
    let cost = trial.input_tokens.map(|tokens| format!(" The request took {tokens} input tokens.")).unwrap_or_default();
    lines.push(paint(FAINT, format_args!("Nothing was called.{cost}")));
    lines.join("\n")
}
