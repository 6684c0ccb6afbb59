//! Shows a person the differences of a workspace, and asks about them in the middle of a command.

use echolot_proto::text::{visible, visible_line};
use echolot_proto::trust::{Difference, DifferenceKind, Differences, LOST_RECORD};

use crate::output::{self, STRONG, paint};
use crate::progress;
use crate::prompt::Keyboard;

/// Asks once whether to accept all that has changed, since some of it holds a stored secret back.
pub async fn ask(differences: &Differences) -> bool {
    let _hidden = progress::hide();
    let mut keyboard = Keyboard::open();
    output::note("This needs a stored secret, and the workspace asks for more than you have accepted.");
    if differences.record_is_lost {
        output::note(LOST_RECORD);
    }
    for difference in &differences.waiting {
        output::note(presentation(difference));
    }
    output::note("");
    if differences.waiting.len() > 1 {
        output::note("To accept only a part, answer no and run `echolot trust`.");
    }
    keyboard.confirm("Accept this from now on?").await
}

/// All that a person is to read before they accept a difference. It is safe to show.
pub fn presentation(difference: &Difference) -> String {
    let title = match difference.kind {
        DifferenceKind::Guards => "What agents may do".to_owned(),
        _ => visible_line(&difference.name),
    };
    with_title(&title, &difference.source.clone().unwrap_or_else(|| difference.lines.join("\n")))
}

/// Indents text from anywhere below a title.
pub fn with_title(title: &str, text: &str) -> String {
    let lines: String = text.lines().map(|line| format!("\n  {}", visible(line))).collect();
    format!("\n{}{lines}", paint(STRONG, title))
}
