//! The workspace's variables and secrets, as a flow reads and sets them.

use echolot_flow::{BlockState, Lane, VariableLifetime, text_of};
use echolot_policy::workspace_key;
use echolot_proto::{Code, Error, Result, lock};
use echolot_request::{ActorKind, Captured, Scope};
use echolot_workspace::model::{Capture, CaptureScope, CaptureSource, Variable};
use echolot_workspace::template::{Binding, Renderer, SecretUse, Syntax};
use serde_json::Value;

use super::captures;
use super::captures::keep_lasting;
use super::driver::Driver;
use super::placeholders::{HiddenSecret, Piece};

/// The issuer of a secret that no single response gave. No origin is that, so the gate asks before it goes anywhere.
const NO_ONE_ISSUER: &str = "a flow";

const MAX_KEPT: usize = 64_000;

pub const MASKED_REMEDY: &str =
    "It was masked in a journal or a response. Rerun from the block that gave it, or have that request capture it.";

pub fn read_variable(driver: &Driver<'_>, expression: &str, lane: &Lane) -> Result<Option<Value>> {
    if let Some(typed) = captures::typed(lane, expression) {
        return Ok(Some(typed));
    }
    let scope = scope_in(driver, lane);
    let variables = scope.variables(None);
    if !expression.starts_with('$') && variables.get(expression).is_none() {
        return Ok(None);
    }
    let remedy = |name: &str| scope.remedy(name, &variables);
    let mut renderer = Renderer::new(&variables, &remedy);
    let rendered = renderer.render(&format!("{{{{{expression}}}}}"), Syntax::Text);
    let (redactor, text) = (scope.redactor(&renderer.secrets)?, rendered?);
    if renderer.secrets.is_empty() {
        return Ok(Some(redactor.text(&text).into()));
    }
    let issuer = renderer.issuer_of(expression);
    Ok(Some(
        lock(&driver.seals).seal(HiddenSecret { name: expression.to_owned(), text, issuer, is_variable: true }).into(),
    ))
}

/// It need not be declared: a flow's input of that name says that it is a secret.
pub fn stored_secret(driver: &Driver<'_>, name: &str) -> Result<Option<Value>> {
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

pub fn typed_secret(driver: &Driver<'_>, name: &str, text: &str) -> Result<Value> {
    let (name, text) = (name.to_owned(), text.to_owned());
    lock(&driver.scope).redactor(&[SecretUse {
        name: name.clone(),
        value: text.clone(),
        issuer: None,
        derived: false,
    }])?;
    Ok(lock(&driver.seals).seal(HiddenSecret { name, text, issuer: None, is_variable: false }).into())
}

pub fn assign(
    driver: &Driver<'_>,
    name: &str,
    value: &Value,
    keep: VariableLifetime,
    secret: bool,
    block: &BlockState,
) -> Result<Value> {
    let (text, issuers) = opened(driver, name, &text_of(value))?;
    if text.len() > MAX_KEPT {
        return Err(Error::new(
            Code::Limit,
            format!("The value of `{name}` is longer than the limit of {MAX_KEPT} bytes."),
        )
        .hint("Pass it along a wire, or name it with `as`."));
    }
    let scope = driver.scope();
    let mut captured = captured_by_flow(&scope, name, &text, keep);
    // Only a name that the workspace declares, or the flow itself, makes a plain value a secret.
    captured.secret |= secret || !issuers.is_empty();
    let is_one = issuers.iter().all(|issuer| Some(issuer) == issuers.first());
    let issuer = issuers.into_iter().next().flatten().filter(|_| is_one);
    captured.issuer = Some(issuer.unwrap_or_else(|| NO_ONE_ISSUER.to_owned()));
    if captured.secret && scope.actor != ActorKind::Person {
        driver.context.engine.trust().add_agents_text(&workspace_key(&scope), &captured.recipe)?;
    }
    captures::put(block, &captured);
    if keep != VariableLifetime::Run {
        keep_lasting(driver, block, std::slice::from_ref(&captured));
    }
    let seen =
        if captured.secret { read_variable(driver, name, &block.lane())?.unwrap_or_default() } else { value.clone() };
    captures::put_typed(block, name, seen.clone());
    Ok(seen)
}

/// The text with its secrets in it, and the issuer of each.
fn opened(driver: &Driver<'_>, name: &str, sealed: &str) -> Result<(String, Vec<Option<String>>)> {
    let seals = lock(&driver.seals);
    let pieces = seals
        .open(sealed)
        .ok_or_else(|| Error::new(Code::Conflict, format!("The value for `{name}` is masked.")).hint(MASKED_REMEDY))?;
    let (mut text, mut issuers) = (String::new(), Vec::new());
    for piece in pieces {
        match piece {
            Piece::Text(plain) => text += plain,
            Piece::Secret(_, secret) => {
                text += &secret.text;
                issuers.push(secret.issuer.clone());
            }
        }
    }
    Ok((text, issuers))
}

/// For reading a variable. A send takes a [`LaneLoan`].
pub fn scope_in(driver: &Driver<'_>, lane: &Lane) -> Scope {
    let mut scope = driver.scope();
    scope.captures.keep(&captures::of_lane(lane));
    scope
}

pub fn captured_by_flow(scope: &Scope, name: &str, text: &str, keep: VariableLifetime) -> Captured {
    let kept = if keep == VariableLifetime::Workspace { CaptureScope::Workspace } else { CaptureScope::Environment };
    let capture = Capture {
        variable: name.to_owned(),
        from: CaptureSource::Body,
        path: None,
        scope: kept,
        secret: false,
        line: None,
    };
    Captured { recipe: format!("{name} from a flow"), ..scope.captured(&capture, Some(text.to_owned()), None) }
}
