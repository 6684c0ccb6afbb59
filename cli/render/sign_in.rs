use echolot_proto::sign_in::{Invitation, KeptIn, Printed, SignedIn, SignedOut};
use echolot_proto::text::{count, visible_line};

use crate::output::{FAINT, STRONG, paint};

pub fn invitation(Invitation { url, scopes, code }: &Invitation) -> String {
    let asking = if scopes.is_empty() { String::new() } else { format!(", which asks you for {}", scopes.join(" ")) };
    let then = match code {
        Some(code) => format!("The code is {}. Waiting until you have confirmed it.", paint(STRONG, code)),
        None => paint(FAINT, "If your browser is on another machine, paste the address that it ends at here."),
    };
    format!("{}\n\n  {}\n\n{then}", visible_line(&format!("Sign in on this page{asking}:")), visible_line(url))
}

pub fn signed_in(signed_in: &SignedIn) -> String {
    let SignedIn { name, issuer, scopes, already, kept_in, printed, .. } = signed_in;
    let with = if scopes.is_empty() { String::new() } else { format!(", with {}", scopes.join(" ")) };
    let first = format!("{} for {name} at {issuer}{with}.", if *already { "Already signed in" } else { "Signed in" });
    let kept = match kept_in {
        KeptIn::Keyring => Some("The sign-in is in the keyring."),
        KeptIn::Daemon => Some("The daemon keeps the sign-in until it stops."),
        KeptIn::Variable if *already => Some("The sign-in comes from an ECHOLOT_SECRET_ variable."),
        KeptIn::Variable => None,
    };
    let next = match printed {
        Some(_) => {
            Some("To use it elsewhere or later, set this variable where Echolot runs. Treat it like a password.")
        }
        None => already.then_some("To sign in again, add --force."),
    };
    [visible_line(&first).as_str()].into_iter().chain(kept).chain(next).collect::<Vec<_>>().join("\n")
}

/// Neither part has a character that needs escaping.
pub fn line(Printed { variable, value }: &Printed) -> String {
    visible_line(&format!("{variable}='{value}'"))
}

pub fn signed_out(SignedOut { name, forgotten, variables }: &SignedOut) -> String {
    let first = match forgotten {
        0 => format!("No sign-in for {name} is kept here."),
        1 => format!("Signed out of {name}."),
        several => format!("Signed out of {name}, and forgot {}.", count(*several, "sign-in")),
    };
    let still = variables.iter().map(|variable| format!("{variable} still holds one. Unset it to sign out there."));
    [first].into_iter().chain(still).map(|line| visible_line(&line)).collect::<Vec<_>>().join("\n")
}
