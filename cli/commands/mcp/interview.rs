//! Puts a server's question to the person at the terminal.

use echolot_proto::inspect::call::{Field, Reply, ServerQuestion};
use serde_json::Map;

use crate::invocation::Invocation;
use crate::prompt::Keyboard;
use crate::{browser, output, render};

/// Closing the terminal's input cancels.
pub async fn ask(question: &ServerQuestion, invocation: &Invocation) -> Reply {
    let mut keyboard = Keyboard::open();
    keyboard.discard_typed();
    output::note(render::call::question(question));
    let reply = match question {
        ServerQuestion::Form { fields, .. } => fill(&mut keyboard, fields).await,
        ServerQuestion::Page { url, .. } => visit(&mut keyboard, url, invocation).await,
        ServerQuestion::ModelReply { .. } => write_reply(&mut keyboard).await,
    };
    reply.unwrap_or(Reply::Cancel)
}

async fn fill(keyboard: &mut Keyboard, fields: &[Field]) -> Option<Reply> {
    if let Some(refusal) = refusal(keyboard, "Answer?").await? {
        return Some(refusal);
    }
    let mut typed = Map::new();
    for field in fields {
        let text = loop {
            let text = keyboard.line(&render::call::field(field)).await?;
            if !text.is_empty() || !field.required || field.default.is_some() {
                break text;
            }
        };
        typed.extend((!text.is_empty()).then(|| (field.name.clone(), text.into())));
    }
    Some(Reply::Fields(typed))
}

async fn visit(keyboard: &mut Keyboard, url: &str, invocation: &Invocation) -> Option<Reply> {
    if let Some(refusal) = refusal(keyboard, "Open it?").await? {
        return Some(refusal);
    }
    if browser::open(url, invocation).is_none() {
        output::note("No browser could be started. Open the address yourself.");
    }
    keyboard.line("Press Enter when you have finished there: ").await.map(|_| Reply::Done)
}

async fn write_reply(keyboard: &mut Keyboard) -> Option<Reply> {
    output::note("Write the reply, and end it with an empty line. An empty reply declines.");
    let mut lines = Vec::new();
    loop {
        match keyboard.line("> ").await? {
            line if !line.is_empty() => lines.push(line),
            _ if lines.is_empty() => return Some(Reply::Decline),
            _ => return Some(Reply::Text(lines.join("\n"))),
        }
    }
}

/// `None` inside when the person agrees.
async fn refusal(keyboard: &mut Keyboard, question: &str) -> Option<Option<Reply>> {
    loop {
        match keyboard
            .line(&format!("{question} [y] yes  [n] decline  [c] cancel: "))
            .await?
            .trim()
            .to_lowercase()
            .as_str()
        {
            "y" | "yes" => return Some(None),
            "n" | "no" | "decline" => return Some(Some(Reply::Decline)),
            "c" | "cancel" => return Some(Some(Reply::Cancel)),
            _ => {}
        }
    }
}
