//! The workspace's variables and secrets, as a flow reads and sets them.

use echolot_flow::{BlockState, Lane, VariableLifetime, text_of};
use echolot_proto::{Code, Error, Result, lock};
use echolot_redact::HiddenSource;
use echolot_request::remedy_for_variable;
use echolot_request::{Captured, Scope};
use echolot_workspace::model::{Capture, CaptureScope, CaptureSource, Variable};
use echolot_workspace::template::{Binding, Renderer, SecretUse, Syntax};
use serde_json::Value;

use super::captures;
use super::captures::persist_captures;
use super::driver::FlowDriver;
use super::placeholders::{TextPiece, resolve};

/// The issuer of a secret that no single response gave. No origin is that, so the gate asks before it goes anywhere.
pub const NO_ONE_ISSUER: &str = "a flow";

const MAX_VARIABLE_LENGTH: usize = 64_000;

/// What to do about a value of which only the mask is left.
pub const MASKED_REMEDY: &str = "It was masked in a journal, or the flow has encoded its mask. Rerun from the block that gave it, or capture the \
     value and encode it in the request's template.";

/// Returns the value of a variable or of a call such as `$uuid` in a lane, or a placeholder if that is secret.
pub fn read_variable(driver: &FlowDriver<'_>, expression: &str, lane: &Lane) -> Result<Option<Value>> {
    if let Some(typed) = captures::typed(lane, expression) {
        return Ok(Some(typed));
    }
    let scope = scope_in(driver, lane);
    let variables = scope.variables(None);
    if !expression.starts_with('$') && variables.get(expression).is_none() {
        return Ok(None);
    }
    let remedy = |name: &str| remedy_for_variable(&scope, name, &variables);
    let mut renderer = Renderer::new(&variables, &remedy);
    let rendered = renderer.render(&format!("{{{{{expression}}}}}"), Syntax::Text);
    // The secrets become known also if rendering has failed, since its error may quote one.
    let redactor = scope.redactor(&renderer.secrets)?;
    let text = rendered?;
    if renderer.secrets.is_empty() {
        return Ok(Some(redactor.text(&text).into()));
    }
    let issuer = renderer.issuer_of(expression);
    let source = HiddenSource::Variable { expression: expression.to_owned(), issuer };
    Ok(Some(driver.placeholders.hide(&text, source).into()))
}

/// Returns a placeholder for the workspace's secret of this name, if that has a value. The secret need not be declared:
/// a flow's input of that name says that it is one.
pub fn stored_secret(driver: &FlowDriver<'_>, name: &str) -> Result<Option<Value>> {
    let scope = driver.scope();
    match scope.variables(None).get(name) {
        Some(Binding::Unset { .. }) => return Ok(None),
        Some(_) => {}
        None => {
            let undeclared = Variable { name: name.to_owned(), secret: true, masked: true, ..Variable::default() };
            match scope.binding(&undeclared, false) {
                Binding::Unset { .. } => return Ok(None),
                binding => lock(&driver.scope).bind(name, binding),
            }
        }
    }
    read_variable(driver, name, &Lane::default())
}

/// Makes a text that was given to the run a known secret, and returns a placeholder for it.
pub fn typed_secret(driver: &FlowDriver<'_>, name: &str, text: &str) -> Result<Value> {
    let secret_use = SecretUse { name: name.to_owned(), value: text.to_owned(), issuer: None, derived: false };
    lock(&driver.scope).redactor(&[secret_use])?;
    Ok(driver.placeholders.hide(text, HiddenSource::Input(name.to_owned())).into())
}

/// Does what a `set-variable` block asks, and returns the value as the flow sees it from then on.
pub fn set_variable(
    driver: &FlowDriver<'_>,
    name: &str,
    value: &Value,
    lifetime: VariableLifetime,
    is_secret: bool,
    block: &BlockState,
) -> Result<Value> {
    let RevealedText { text, issuers } = reveal(driver, name, &text_of(value))?;
    if text.len() > MAX_VARIABLE_LENGTH {
        let message = format!("The value of `{name}` is longer than the limit of {MAX_VARIABLE_LENGTH} bytes.");
        return Err(Error::new(Code::Limit, message).hint("Pass it along a wire, or name it with `as`."));
    }
    let scope = driver.scope();
    let mut captured = captured_by_flow(&scope, name, &text, lifetime);
    // Only a name that the workspace declares, or the flow itself, makes a plain value a secret.
    captured.secret |= is_secret || !issuers.is_empty();
    captured.issuer = Some(common_issuer(&issuers).unwrap_or(NO_ONE_ISSUER).to_owned());
    captures::put(block, &captured);
    if lifetime != VariableLifetime::Run {
        persist_captures(driver, block, std::slice::from_ref(&captured));
    }
    let seen =
        if captured.secret { read_variable(driver, name, &block.lane())?.unwrap_or_default() } else { value.clone() };
    captures::put_typed(block, name, seen.clone());
    Ok(seen)
}

fn common_issuer(issuers: &[Option<String>]) -> Option<&str> {
    let first = issuers.first()?;
    if issuers.iter().all(|issuer| issuer == first) { first.as_deref() } else { None }
}

/// A text with its secrets in the place of their placeholders.
struct RevealedText {
    text: String,
    /// The issuer of each secret in the text.
    issuers: Vec<Option<String>>,
}

fn reveal(driver: &FlowDriver<'_>, name: &str, with_placeholders: &str) -> Result<RevealedText> {
    let Some(pieces) = resolve(&driver.placeholders, with_placeholders) else {
        return Err(Error::new(Code::Conflict, format!("The value for `{name}` is masked.")).hint(MASKED_REMEDY));
    };
    let mut text = String::new();
    let mut issuers = Vec::new();
    for piece in pieces {
        match piece {
            TextPiece::Text(plain) => text += plain,
            TextPiece::Secret(_, secret) => {
                text += secret.text();
                issuers.push(secret.issuer().map(str::to_owned));
            }
        }
    }
    Ok(RevealedText { text, issuers })
}

/// Returns the run's scope with a lane's captures, for reading a variable. A send takes a `LaneLoan` instead.
fn scope_in(driver: &FlowDriver<'_>, lane: &Lane) -> Scope {
    let mut scope = driver.scope();
    scope.captures.keep(&captures::of_lane(lane));
    scope
}

/// Returns a value that a flow has set as a capture, which is how later sends get it.
pub fn captured_by_flow(scope: &Scope, name: &str, text: &str, lifetime: VariableLifetime) -> Captured {
    let capture_scope =
        if lifetime == VariableLifetime::Workspace { CaptureScope::Workspace } else { CaptureScope::Environment };
    let capture = Capture {
        variable: name.to_owned(),
        from: CaptureSource::Body,
        path: None,
        scope: capture_scope,
        secret: false,
        line: None,
    };
    Captured { recipe: format!("{name} from a flow"), ..scope.captured(&capture, Some(text.to_owned()), None) }
}
