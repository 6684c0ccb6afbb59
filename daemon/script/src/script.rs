//! The text of a script, with the name of its file.

/// A pre-request script or a test script.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Script {
    /// The file that positions in errors and failed tests name.
    pub file: String,
    pub source: String,
}
