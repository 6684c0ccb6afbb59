//! Tells source code from data. In code, a word under a credential's name is far more often a name than a password.

/// Only so much of a text is looked at.
const MAX_SAMPLE: usize = 64 << 10;
/// A line of this length that defines functions is minified code.
const MINIFIED_LINE: usize = 500;

const LINE_STARTS: &[&str] = &[
    "#[",
    "#include",
    "* @",
    "/**",
    "//!",
    "///",
    ">>> ",
    "async ",
    "class ",
    "const ",
    "def ",
    "export class ",
    "export const ",
    "export declare ",
    "export default ",
    "export function ",
    "export interface ",
    "export type ",
    "exports.",
    "fn ",
    "func ",
    "function ",
    "impl ",
    "import ",
    "interface ",
    "let ",
    "package ",
    "private ",
    "pub ",
    "public ",
    "return ",
    "self.",
    "this.",
    "var ",
];
const LINE_ENDS: &[&str] = &[");", ") {", "):", "};", "=> {"];

/// Whether a text is a program, by the share of its lines that only a program has.
pub(super) fn is_source_code(text: &[u8]) -> bool {
    let sample = String::from_utf8_lossy(&text[..text.len().min(MAX_SAMPLE)]);
    let mut lines = 0;
    let mut code_lines = 0;
    for line in sample.lines().map(str::trim).filter(|line| !line.is_empty()) {
        if line.len() >= MINIFIED_LINE && line.contains(");") && (line.contains("function") || line.contains("=>")) {
            return true;
        }
        let is_code = LINE_STARTS.iter().any(|start| line.starts_with(start))
            || (line.starts_with("from ") && line.contains(" import "))
            || (line.ends_with(';') && line.contains(" = ") && !line.starts_with(['#', ';']))
            || (!line.starts_with(['#', ';']) && LINE_ENDS.iter().any(|end| line.ends_with(end)));
        lines += 1;
        code_lines += usize::from(is_code);
    }
    code_lines >= 2 && code_lines * 100 >= lines
}
