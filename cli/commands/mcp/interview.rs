//! Puts a server's question to the person at the terminal.

use echolot_proto::inspect::call::{Field, Reply, ServerQuestion};
use serde_json::Map;

use crate::invocation::Invocation;
use crate::prompt::Keyboard;
use crate::{browser, output, render};

/// Shows the question and returns the person's reply. Closing the terminal's input cancels.
pub async fn ask(question: &ServerQuestion, invocation: &Invocation) -> Reply {
    let mut keyboard = Keyboard::open();
    keyboard.discard_typed();
    output::note(render::call::question(question));
    let reply = match question {
        ServerQuestion::Form { fields, .. } => fill_in_form(&mut keyboard, fields).await,
        ServerQuestion::Page { url, .. } => visit_page(&mut keyboard, url, invocation).await,
        ServerQuestion::ModelReply { .. } => write_model_reply(&mut keyboard).await,
    };
    reply.unwrap_or(Reply::Cancel)
}

/// Asks for each field in turn. Like the other ways to reply, it returns `None` if the terminal is closed.
async fn fill_in_form(keyboard: &mut Keyboard, fields: &[Field]) -> Option<Reply> {
    if let Consent::Refused(reply) = ask_consent(keyboard, "Answer?").await? {
        return Some(reply);
    }
    let mut values = Map::new();
    for field in fields {
        let text = ask_field(keyboard, field).await?;
        if !text.is_empty() {
            values.insert(field.name.clone(), text.into());
        }
    }
    Some(Reply::Fields(values))
}

/// Asks until there is a value, unless the field may be left empty.
async fn ask_field(keyboard: &mut Keyboard, field: &Field) -> Option<String> {
    let may_be_empty = !field.required || field.default.is_some();
    loop {
        let text = keyboard.line(&render::call::field_prompt(field)).await?;
        if may_be_empty || !text.is_empty() {
            return Some(text);
        }
    }
}

async fn visit_page(keyboard: &mut Keyboard, url: &str, invocation: &Invocation) -> Option<Reply> {
    if let Consent::Refused(reply) = ask_consent(keyboard, "Open it?").await? {
        return Some(reply);
    }
    if browser::open(url, invocation).is_none() {
        output::note("No browser could be started. Open the address yourself.");
    }
    keyboard.line("Press Enter when you have finished there: ").await?;
    Some(Reply::Done)
}

/// Lets the person write the reply that the server wants from a model.
async fn write_model_reply(keyboard: &mut Keyboard) -> Option<Reply> {
    output::note("Write the reply, and end it with an empty line. An empty reply declines.");
    let mut lines = Vec::new();
    loop {
        let line = keyboard.line("> ").await?;
        if line.is_empty() {
            break;
        }
        lines.push(line);
    }
    if lines.is_empty() { Some(Reply::Decline) } else { Some(Reply::Text(lines.join("\n"))) }
}

/// Whether the person wants to deal with a server's question at all.
enum Consent {
    Given,
    /// The reply tells the server whether the person has declined or cancelled.
    Refused(Reply),
}

async fn ask_consent(keyboard: &mut Keyboard, question: &str) -> Option<Consent> {
    let prompt = format!("{question} [y] yes  [n] decline  [c] cancel: ");
    loop {
        match keyboard.choice(&prompt).await?.as_str() {
            "y" | "yes" => return Some(Consent::Given),
            "n" | "no" | "decline" => return Some(Consent::Refused(Reply::Decline)),
            "c" | "cancel" => return Some(Consent::Refused(Reply::Cancel)),
            _ => {}
        }
    }
}
