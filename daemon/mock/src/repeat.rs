//! Writes out `{{#repeat 5}}…{{/repeat}}` and its `{{@index}}`, and leaves the rest of a template as it is.

use echolot_proto::text::{bytes, shorten};
use echolot_proto::{Code, Error, Result};
use echolot_workspace::template::Syntax;

/// The most rounds of one block.
const MAX_COUNT: usize = 1_000;
const MAX_NESTING: usize = 8;
const MAX_BYTES: usize = 8_000_000;
/// The most rounds of all blocks together.
const MAX_ROUNDS: usize = 100_000;

/// Gives the value of a name such as `request.query.limit`.
type RequestLookup<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Writes out the blocks of a template. In JSON, commas go between the rounds.
pub(crate) fn expand(template: &str, syntax: Syntax, request_part: RequestLookup) -> Result<String> {
    let nodes = parse(template, request_part)?;
    let mut writer = RepeatWriter { text: String::new(), rounds: 0, syntax };
    writer.write(&nodes, 0)?;
    Ok(writer.text)
}

enum RepeatNode<'a> {
    Text(&'a str),
    /// The number of the innermost block's round, from 0.
    Index,
    Block {
        count: usize,
        body: Vec<RepeatNode<'a>>,
    },
}

/// A block whose `{{/repeat}}` is yet to come.
struct OpenBlock<'a> {
    count: usize,
    /// The nodes that stand before the block, at its own level.
    preceding: Vec<RepeatNode<'a>>,
}

fn parse<'a>(template: &'a str, request_part: RequestLookup) -> Result<Vec<RepeatNode<'a>>> {
    let mut nodes = Vec::new();
    let mut open_blocks = Vec::new();
    for piece in template.split_inclusive("}}") {
        let (before, tag) = piece.strip_suffix("}}").and_then(|rest| rest.rsplit_once("{{")).unwrap_or_default();
        let tag = tag.trim();
        if let Some(arguments) = tag.strip_prefix("#repeat") {
            if open_blocks.len() == MAX_NESTING {
                return Err(past_limit());
            }
            let count = parse_count(arguments.trim(), request_part)?;
            nodes.push(RepeatNode::Text(before));
            open_blocks.push(OpenBlock { count, preceding: std::mem::take(&mut nodes) });
        } else if tag == "/repeat" {
            let OpenBlock { count, preceding } = open_blocks.pop().ok_or_else(unbalanced)?;
            nodes.push(RepeatNode::Text(before));
            let body = std::mem::replace(&mut nodes, preceding);
            nodes.push(RepeatNode::Block { count, body });
        } else if tag == "@index" && !open_blocks.is_empty() {
            nodes.push(RepeatNode::Text(before));
            nodes.push(RepeatNode::Index);
        } else {
            nodes.push(RepeatNode::Text(piece));
        }
    }
    if open_blocks.is_empty() { Ok(nodes) } else { Err(unbalanced()) }
}

/// Reads a count such as `5`, or `request.query.limit 5`, which falls back to the number. A request that asks for too
/// many gets the limit, while too high a number in the template is an error.
fn parse_count(arguments: &str, request_part: RequestLookup) -> Result<usize> {
    let count_of = |word: &str| match request_part(word).and_then(|value| value.parse::<usize>().ok()) {
        Some(requested) => Some(requested.min(MAX_COUNT)),
        None => word.parse().ok(),
    };
    let count = arguments.split_whitespace().find_map(count_of);
    count.filter(|count| *count <= MAX_COUNT).ok_or_else(|| {
        Error::new(Code::Unresolved, format!("`#repeat {}` has no count up to {MAX_COUNT}.", shorten(arguments, 60)))
            .hint("Write {{#repeat 5}}, or {{#repeat request.query.limit 5}}.")
    })
}

struct RepeatWriter {
    text: String,
    /// The rounds of all blocks so far.
    rounds: usize,
    syntax: Syntax,
}

impl RepeatWriter {
    /// Writes the nodes of the round with the number `index`.
    fn write(&mut self, nodes: &[RepeatNode], index: usize) -> Result<()> {
        for node in nodes {
            match node {
                RepeatNode::Text(text) => self.text += text,
                RepeatNode::Index => self.text += &index.to_string(),
                RepeatNode::Block { count, body } => self.write_block(body, *count)?,
            }
        }
        Ok(())
    }

    fn write_block(&mut self, body: &[RepeatNode], count: usize) -> Result<()> {
        for index in 0..count {
            let start = self.text.len();
            self.rounds += 1;
            self.write(body, index)?;
            if self.syntax == Syntax::Json {
                // One comma goes between two rounds, whether or not the block ends in a comma of its own.
                let length = self.text[start..].trim_end().trim_end_matches(',').len();
                self.text.truncate(start + length);
                if index + 1 < count {
                    self.text.push(',');
                }
            }
            if self.text.len() > MAX_BYTES || self.rounds > MAX_ROUNDS {
                return Err(past_limit());
            }
        }
        Ok(())
    }
}

fn unbalanced() -> Error {
    Error::new(Code::Unresolved, "`#repeat` and `/repeat` do not pair up.").hint("Write {{#repeat 5}}…{{/repeat}}.")
}

fn past_limit() -> Error {
    let size = bytes(MAX_BYTES as u64);
    Error::new(Code::Limit, format!("`#repeat` goes more than {MAX_NESTING} deep, {MAX_ROUNDS} times or {size} far."))
        .hint("Repeat less.")
}
