//! Writes out `{{#repeat 5}}…{{/repeat}}` and its `{{@index}}`, and leaves the rest of a template as it is.

use echolot_proto::text::{bytes, shorten};
use echolot_proto::{Code, Error, Result};

const MAX_COUNT: usize = 1_000;
const MAX_NESTING: usize = 8;
const MAX_BYTES: usize = 8_000_000;
const MAX_ROUNDS: usize = 100_000;

enum Node<'a> {
    Text(&'a str),
    Index,
    Repeat(usize, Vec<Node<'a>>),
}

/// In JSON, commas go between the rounds. `part` gives the value of a count that names a part of the request.
pub(crate) fn expand(template: &str, is_json: bool, part: &dyn Fn(&str) -> Option<String>) -> Result<String> {
    let mut writer = Writer { text: String::new(), rounds: 0, is_json };
    writer.write(&parse(template, part)?, 0)?;
    Ok(writer.text)
}

fn parse<'a>(template: &'a str, part: &dyn Fn(&str) -> Option<String>) -> Result<Vec<Node<'a>>> {
    let (mut nodes, mut outer) = (Vec::new(), Vec::new());
    for piece in template.split_inclusive("}}") {
        let (before, inside) = piece.strip_suffix("}}").and_then(|it| it.rsplit_once("{{")).unwrap_or_default();
        match (inside.trim(), inside.trim().strip_prefix("#repeat")) {
            ("@index", _) if !outer.is_empty() => nodes.extend([Node::Text(before), Node::Index]),
            ("/repeat", _) => {
                nodes.push(Node::Text(before));
                let (count, around) = outer.pop().ok_or_else(unbalanced)?;
                let inner = std::mem::replace(&mut nodes, around);
                nodes.push(Node::Repeat(count, inner));
            }
            (_, Some(_)) if outer.len() == MAX_NESTING => return Err(too_much()),
            (_, Some(written)) => {
                nodes.push(Node::Text(before));
                outer.push((count(written.trim(), part)?, std::mem::take(&mut nodes)));
            }
            _ => nodes.push(Node::Text(piece)),
        }
    }
    if outer.is_empty() { Ok(nodes) } else { Err(unbalanced()) }
}

/// `5`, or `request.query.limit 5`, which falls back to the number.
fn count(written: &str, part: &dyn Fn(&str) -> Option<String>) -> Result<usize> {
    let asked = |word: &str| Some(part(word)?.parse::<usize>().ok()?.min(MAX_COUNT));
    let count = written.split_whitespace().find_map(|word| asked(word).or(word.parse().ok()));
    count.filter(|count| *count <= MAX_COUNT).ok_or_else(|| {
        Error::new(Code::Unresolved, format!("`#repeat {}` has no count up to {MAX_COUNT}.", shorten(written, 60)))
            .hint("Write {{#repeat 5}}, or {{#repeat request.query.limit 5}}.")
    })
}

struct Writer {
    text: String,
    rounds: usize,
    is_json: bool,
}

impl Writer {
    fn write(&mut self, nodes: &[Node], index: usize) -> Result<()> {
        for node in nodes {
            match node {
                Node::Text(text) => self.text += text,
                Node::Index => self.text += &index.to_string(),
                Node::Repeat(count, inner) => (0..*count).try_for_each(|index| self.round(inner, index, *count))?,
            }
        }
        Ok(())
    }

    fn round(&mut self, nodes: &[Node], index: usize, count: usize) -> Result<()> {
        let start = self.text.len();
        self.rounds += 1;
        self.write(nodes, index)?;
        if self.is_json {
            // Whether or not the block ends in a comma of its own.
            let length = self.text[start..].trim_end().trim_end_matches(',').len();
            self.text.truncate(start + length);
            self.text += if index + 1 < count { "," } else { "" };
        }
        if self.text.len() > MAX_BYTES || self.rounds > MAX_ROUNDS { Err(too_much()) } else { Ok(()) }
    }
}

fn unbalanced() -> Error {
    Error::new(Code::Unresolved, "`#repeat` and `/repeat` do not pair up.").hint("Write {{#repeat 5}}…{{/repeat}}.")
}

fn too_much() -> Error {
    let size = bytes(MAX_BYTES as u64);
    Error::new(Code::Limit, format!("`#repeat` goes more than {MAX_NESTING} deep, {MAX_ROUNDS} times or {size} far."))
        .hint("Repeat less.")
}
