//! Recognises the text of a spec and parses it, within limits on nesting and on what YAML aliases expand to.

use echolot_proto::specs::Finding;
use echolot_proto::text::shorten;
use echolot_proto::workspace::Severity;
use serde_json::Value;
use serde_saphyr::{DuplicateKeyPolicy, NonFiniteFloatPolicy};

/// The keys under which a document can state its version. The last is that of Swagger 1, which is not supported.
pub(super) const VERSION_KEYS: [&str; 3] = ["openapi", "swagger", "swaggerVersion"];

/// The limit on nesting that serde_json has built in.
const MAX_JSON_DEPTH: usize = 128;
/// The limit for YAML is lower, since its parser takes far more stack for a level.
const MAX_YAML_DEPTH: usize = 64;
const MAX_YAML_NODES: usize = 4_000_000;
const MAX_ALIASED_NODES: usize = 500_000;

/// Parses JSON or YAML. `file` is the name that an error gives.
pub(super) fn parse(file: &str, text: &str) -> Result<Value, SpecParseError> {
    if !is_json(text) {
        return parse_yaml(text).map_err(|cause| SpecParseError::of_yaml(file, &cause));
    }
    // YAML also reads JSON with a trailing comma, or without quotes.
    serde_json::from_str(text).or_else(|cause| parse_yaml(text).map_err(|_| SpecParseError::of_json(file, &cause)))
}

/// Why a file could not be parsed.
pub(super) struct SpecParseError {
    pub finding: Box<Finding>,
    /// Parsing stopped at a limit, so the text may well be valid.
    pub is_past_limit: bool,
}

impl SpecParseError {
    fn of_json(file: &str, cause: &serde_json::Error) -> Self {
        let is_past_limit = cause.to_string().starts_with("recursion");
        let message = if is_past_limit {
            format!("It is nested more than {MAX_JSON_DEPTH} deep.")
        } else {
            format!("This is not valid JSON: {}.", without_position(&cause.to_string()))
        };
        let finding = syntax_finding(file, cause.line(), cause.column(), message, "Correct it there.");
        Self { finding, is_past_limit }
    }

    fn of_yaml(file: &str, cause: &serde_saphyr::Error) -> Self {
        let line = cause.location().map_or(1, |location| location.line() as usize);
        let column = cause.location().map_or(1, |location| location.column() as usize);
        let is_past_limit = cause.budget_breach().is_some()
            || cause.to_string().contains("recursion limit")
            || matches!(cause.original_error(), serde_saphyr::Error::AliasReplayLimitExceeded { .. });
        let finding = if is_past_limit {
            let message = format!(
                "It is nested more than {MAX_YAML_DEPTH} deep, has more than {MAX_YAML_NODES} values, or has aliases \
                 that repeat more than {MAX_ALIASED_NODES}."
            );
            syntax_finding(file, line, column, message, "Share its parts with $ref.")
        } else {
            let message = format!("This is not valid YAML: {}.", without_position(&cause.to_string()));
            let remedy = "Check the indentation there, and put text that holds `: ` or `#` in quotes.";
            syntax_finding(file, line, column, message, remedy)
        };
        Self { finding, is_past_limit }
    }
}

fn syntax_finding(file: &str, line: usize, column: usize, message: String, remedy: &str) -> Box<Finding> {
    Box::new(Finding {
        rule: "syntax".into(),
        severity: Severity::Error,
        file: file.into(),
        line,
        column: column.max(1),
        message,
        remedy: remedy.into(),
    })
}

/// Whether a text means to be a spec, valid or not.
pub fn is_spec(text: &str) -> bool {
    VERSION_KEYS.iter().any(|key| text.match_indices(key).any(|(start, _)| declares_version(text, start, key)))
}

/// Whether the word `key`, which stands at `start`, is a key of JSON or YAML whose value starts with a digit.
fn declares_version(text: &str, start: usize, key: &str) -> bool {
    let before = text[..start].trim_end_matches(['"', '\'']);
    let is_key = before.is_empty() || before.ends_with('\n') || before.trim_end().ends_with(['{', ',']);
    let after = text[start + key.len()..].trim_start_matches(['"', '\'', ' ']);
    let value = after.strip_prefix(':').unwrap_or_default();
    is_key && value.trim_start().trim_start_matches(['"', '\'']).starts_with(|c: char| c.is_ascii_digit())
}

pub(super) fn is_json(text: &str) -> bool {
    text.trim_start().starts_with('{')
}

fn parse_yaml(text: &str) -> Result<Value, Box<serde_saphyr::Error>> {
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
        // The last of two equal keys counts, as in JSON. Lint reports them.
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

/// A parser's message without its line and column, which a finding has as fields.
fn without_position(message: &str) -> String {
    shorten(message.split(" at line ").next().unwrap_or(message).trim_end_matches('.'), 200)
}
