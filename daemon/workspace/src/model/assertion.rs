//! The checks that a request makes of its response.

use std::fmt;

use super::Word;
use crate::table::TableReader;

/// One entry of `[[assertions]]`.
#[derive(Clone, Debug)]
pub struct Assertion {
    pub target: Target,
    pub check: Comparison,
    /// The template of the value to compare with.
    pub expected: Option<String>,
    /// The header's name, if the target is a header.
    pub name: Option<String>,
    /// A JSONPath, if the target is JSON.
    pub path: Option<String>,
    pub line: Option<usize>,
}

impl Assertion {
    pub(crate) fn read(table: &mut TableReader) -> Self {
        if !table.has("target") {
            table.error("target", "This assertion has no `target`.", "Add one, such as target = \"status\".");
        }
        let target = table.choice("target", Target::WORDS).unwrap_or(Target::Status);
        let check = table.choice("check", Comparison::WORDS);
        let expected = match check {
            Some(Comparison::IsOneOf) => table.texts("expected").map(|options| options.join(",")),
            _ => table.text("expected"),
        };
        let compares_nothing = matches!(check, Some(Comparison::Exists | Comparison::NotExists))
            || matches!(target, Target::McpOutputSchema | Target::Openapi)
            || (check.is_none() && table.has("check"));
        if !compares_nothing && !table.has("expected") {
            table.error("check", "This assertion has no `expected`.", "Add the value to compare with.");
        }
        Self {
            target,
            check: check.unwrap_or(target.implied_check()),
            expected,
            name: if target == Target::Header { Some(table.required_text("name")) } else { table.text("name") },
            path: table.text("path"),
            line: table.line(),
        }
    }
}

/// Writes the assertion in words, such as `json $.id equals 7`.
impl fmt::Display for Assertion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subject = if self.target == Target::Header { &self.name } else { &self.path };
        write!(f, "{}", self.target.word())?;
        if let Some(subject) = subject {
            write!(f, " {subject}")?;
        }
        write!(f, " {}", self.check.word())?;
        // A schema is too long to be shown.
        if self.check != Comparison::MatchesSchema
            && let Some(expected) = &self.expected
        {
            write!(f, " {expected}")?;
        }
        Ok(())
    }
}

/// The part of a response that an assertion looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Status,
    Header,
    Json,
    Body,
    Time,
    Size,
    Schema,
    GraphqlErrors,
    McpError,
    McpOutputSchema,
    Openapi,
}

impl Target {
    /// Returns the comparison that an assertion without a `check` means.
    pub fn implied_check(self) -> Comparison {
        match self {
            Self::Schema | Self::McpOutputSchema | Self::Openapi => Comparison::MatchesSchema,
            _ => Comparison::Equals,
        }
    }
}

impl Word for Target {
    const WORDS: &[(&str, Self)] = &[
        ("status", Self::Status),
        ("header", Self::Header),
        ("json", Self::Json),
        ("body", Self::Body),
        ("time", Self::Time),
        ("size", Self::Size),
        ("schema", Self::Schema),
        ("graphql-errors", Self::GraphqlErrors),
        ("mcp-error", Self::McpError),
        ("mcp-output-schema", Self::McpOutputSchema),
        ("openapi", Self::Openapi),
    ];
}

/// The way in which an assertion compares its target with the expected value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equals,
    NotEquals,
    Contains,
    NotContains,
    LessThan,
    AtMost,
    GreaterThan,
    AtLeast,
    Exists,
    NotExists,
    Matches,
    IsType,
    IsOneOf,
    MatchesSchema,
}

impl Word for Comparison {
    const WORDS: &[(&str, Self)] = &[
        ("equals", Self::Equals),
        ("not-equals", Self::NotEquals),
        ("contains", Self::Contains),
        ("not-contains", Self::NotContains),
        ("less-than", Self::LessThan),
        ("at-most", Self::AtMost),
        ("greater-than", Self::GreaterThan),
        ("at-least", Self::AtLeast),
        ("exists", Self::Exists),
        ("not-exists", Self::NotExists),
        ("matches", Self::Matches),
        ("is-type", Self::IsType),
        ("is-one-of", Self::IsOneOf),
        ("matches-schema", Self::MatchesSchema),
    ];
}
