//! Takes a person's answer to an agent's question on the terminal.

use echolot_proto::Caller;
use echolot_proto::approvals::{Answer, AnswerApproval, Question};

use crate::output::{self, STRONG, paint};
use crate::prompt::Keyboard;
use crate::{pager, render};

/// Asks whether to allow what an agent wants, until the answer is clear. Returns `None` if the terminal is closed.
pub async fn ask_approval(keyboard: &mut Keyboard, question: &Question, caller: &Caller) -> Option<AnswerApproval> {
    let prompt = prompt_for(question);
    loop {
        let line = keyboard.line(&prompt).await?;
        let (key, rest) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
        let with = |answer| AnswerApproval::plain(&question.id, answer);
        let any = rest.split([' ', ',']).filter(|name| !name.is_empty()).map(str::to_owned).collect();
        match key.trim_end_matches([',', ':']).to_lowercase().as_str() {
            "y" | "yes" | "o" | "once" if rest.is_empty() => return Some(with(Answer::Once)),
            "s" | "session" if !question.session_covers.is_empty() => {
                return Some(AnswerApproval { any, ..with(Answer::Session) });
            }
            "a" | "always" if question.can_always => return Some(AnswerApproval { any, ..with(Answer::Always) }),
            "n" | "no" | "d" | "deny" => {
                return Some(AnswerApproval { reason: Some(rest.to_owned()), ..with(Answer::Deny) });
            }
            "v" | "view" => {
                pager::show(&render::approvals::whole(question), caller).ok()?;
                keyboard.discard_typed();
            }
            "" => {}
            _ => output::note(
                "Type one of the letters. `n REASON` tells the agent why, and `s NAME` or `a NAME` frees a value.",
            ),
        }
    }
}

fn prompt_for(question: &Question) -> String {
    let mut choices = vec![("y", "once")];
    if !question.session_covers.is_empty() {
        choices.push(("s", "for this agent connection"));
    }
    if question.can_always {
        choices.push(("a", "always"));
    }
    choices.extend([("v", "view all"), ("n", "deny")]);
    let choices: Vec<_> = choices.iter().map(|(key, meaning)| format!("[{}] {meaning}", paint(STRONG, key))).collect();
    format!("Allow? {}: ", choices.join("  "))
}
