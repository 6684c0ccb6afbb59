//! What one assertion has found, before that is masked and shortened for its reader.

/// What stands for the actual value when the response has none.
pub const NOTHING: &str = "nothing";
/// Beyond this many bytes, a body is only searched and never compared whole.
pub const MAX_COMPARED_BODY: usize = 16_000_000;

/// Whether an assertion holds, and for which value.
pub struct CheckFinding {
    pub passed: bool,
    /// The value that the check looked at, or what was wrong with it.
    pub actual: String,
}

impl CheckFinding {
    /// A finding that passes if there are no `problems`, and otherwise lists them.
    pub fn of_problems(problems: &[String]) -> Self {
        Self { passed: problems.is_empty(), actual: problems.join("; ") }
    }
}
