//! Text to JSON, within limits on nesting and on what YAML aliases expand to.

use echolot_proto::text::shorten;
use echolot_proto::workspace::Severity;
use serde_json::Value;
use serde_saphyr::{DuplicateKeyPolicy, NonFiniteFloatPolicy};

use crate::Finding;

/// As serde_json has it.
const MAX_DEPTH: usize = 128;
/// That parser takes far more stack for a level.
const MAX_YAML_DEPTH: usize = 64;
const MAX_YAML_NODES: usize = 4_000_000;
const MAX_ALIASED_NODES: usize = 500_000;

pub(super) struct Unparsed {
    pub finding: Box<Finding>,
    /// The text may well be valid.
    pub is_past_limit: bool,
}

pub(super) fn parse(file: &str, text: &str) -> Result<Value, Unparsed> {
    let unparsed = |is_past_limit: bool, (line, column): (usize, usize), message: String, remedy: &str| {
        let (rule, file, remedy) = ("syntax".into(), file.into(), remedy.into());
        let finding = Finding { rule, severity: Severity::Error, file, line, column: column.max(1), message, remedy };
        Unparsed { finding: Box::new(finding), is_past_limit }
    };
    let as_json = is_json(text).then(|| serde_json::from_str(text));
    let json_error = match as_json {
        Some(Ok(value)) => return Ok(value),
        Some(Err(cause)) => Some(cause),
        None => None,
    };
    // YAML also reads JSON with a trailing comma, or without quotes.
    yaml(text).map_err(|cause| {
        if let Some(cause) = json_error {
            let is_too_deep = cause.to_string().starts_with("recursion");
            let message = if is_too_deep {
                format!("It is nested more than {MAX_DEPTH} deep.")
            } else {
                format!("This is not valid JSON: {}.", without_position(&cause.to_string()))
            };
            return unparsed(is_too_deep, (cause.line(), cause.column()), message, "Correct it there.");
        }
        let at = cause.location().map_or((1, 1), |at| (at.line() as usize, at.column() as usize));
        let is_limit = cause.budget_breach().is_some()
            || cause.to_string().contains("recursion limit")
            || matches!(cause.original_error(), serde_saphyr::Error::AliasReplayLimitExceeded { .. });
        if is_limit {
            let message = format!(
                "It is nested more than {MAX_YAML_DEPTH} deep, has more than {MAX_YAML_NODES} values, or has aliases that \
                 repeat more than {MAX_ALIASED_NODES}."
            );
            return unparsed(true, at, message, "Share its parts with $ref.");
        }
        let message = format!("This is not valid YAML: {}.", without_position(&cause.to_string()));
        unparsed(false, at, message, "Check the indentation there, and put text that holds `: ` or `#` in quotes.")
    })
}

pub(super) fn is_json(text: &str) -> bool {
    text.trim_start().starts_with('{')
}

fn yaml(text: &str) -> Result<Value, Box<serde_saphyr::Error>> {
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_depth: MAX_YAML_DEPTH,
            max_nodes: MAX_YAML_NODES,
            max_events: 2 * MAX_YAML_NODES,
            max_merge_keys: MAX_ALIASED_NODES,
            max_aliases: MAX_ALIASED_NODES,
            // One response that every operation shares is ordinary.
            enforce_alias_anchor_ratio: false,
        },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MAX_ALIASED_NODES },
        // As in JSON. Lint reports them.
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        // `NO` is Norway, and `01234` a postcode.
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        allow_numeric_underscores: false,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        with_snippet: false,
    };
    serde_saphyr::from_str_with_options(text, options).map_err(Box::new)
}

fn without_position(message: &str) -> String {
    shorten(message.split(" at line ").next().unwrap_or(message).trim_end_matches('.'), 200)
}
