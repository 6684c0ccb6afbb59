//! Splits a template into text and expressions. Braces around anything that is no expression stay text.

use echolot_proto::text::shorten;
use echolot_proto::{Code, Error, Result};

const MAX_NESTING: usize = 16;
/// The closing braces of an unusual name are looked for only this far, which keeps parsing linear.
const MAX_NAME_BYTES: usize = 200;

/// A piece of a template. Each `source` is the piece as it is written, with its braces.
#[derive(Debug, PartialEq)]
pub(super) enum TemplatePart<'a> {
    Text(&'a str),
    Expression {
        expression: Expression<'a>,
        source: &'a str,
    },
    /// Braces around any other text, such as `{{price (net)}}` or `{{#each}}`. It is a variable if one has that name.
    PossibleName {
        name: &'a str,
        source: &'a str,
    },
    /// A name with variables in it, as in `{{url_{{stage}}}}`. `name` is its template.
    ComposedName {
        name: &'a str,
        source: &'a str,
    },
}

/// What stands between a pair of double braces, or is the argument of a call there.
#[derive(Debug, PartialEq)]
pub(super) enum Expression<'a> {
    Literal(String),
    Variable(&'a str),
    /// A function's name, without its `$`, and its arguments.
    Call(&'a str, Vec<Expression<'a>>),
}

/// Says which texts between braces count as names.
#[derive(Clone, Copy, PartialEq)]
enum NameForms {
    /// Only what is a name by its look counts.
    Usual,
    /// Possible and composed names count too.
    Any,
}

impl<'a> TemplatePart<'a> {
    /// Returns the part as it is written.
    fn source(&self) -> &'a str {
        match self {
            Self::Text(source)
            | Self::Expression { source, .. }
            | Self::PossibleName { source, .. }
            | Self::ComposedName { source, .. } => source,
        }
    }
}

/// Splits a template into its parts. The first and the last are text, and so is one between any two others.
pub(super) fn parse(template: &str) -> Result<Vec<TemplatePart<'_>>> {
    split(template, NameForms::Usual)
}

/// Does what [`parse`] does, but also yields the names that only the variables at hand can settle.
pub(super) fn parse_with_any_name(template: &str) -> Result<Vec<TemplatePart<'_>>> {
    split(template, NameForms::Any)
}

fn split(template: &str, name_forms: NameForms) -> Result<Vec<TemplatePart<'_>>> {
    let mut parts = Vec::new();
    let mut text_start = 0;
    let mut search_start = 0;
    while let Some(offset) = template[search_start..].find("{{") {
        let open = search_start + offset;
        let Some(part) = part_at(&template[open..], name_forms)? else {
            search_start = open + 1;
            continue;
        };
        parts.push(TemplatePart::Text(&template[text_start..open]));
        text_start = open + part.source().len();
        search_start = text_start;
        parts.push(part);
    }
    parts.push(TemplatePart::Text(&template[text_start..]));
    Ok(parts)
}

/// Reads what the braces at the start of `text` stand for. Returns `None` if they are plain text.
fn part_at(text: &str, name_forms: NameForms) -> Result<Option<TemplatePart<'_>>> {
    let mut parser = ExpressionParser { rest: text[2..].trim_start_matches(' ') };
    let is_call = parser.rest.starts_with('$');
    if let Some(expression) = parser.expression(0)
        && parser.eat("}}")
    {
        let source = &text[..text.len() - parser.rest.len()];
        return Ok(Some(TemplatePart::Expression { expression, source }));
    }
    if is_call {
        return Err(unreadable_call(text));
    }
    Ok(unusual_name_at(text, name_forms))
}

/// Reads the braces at the start of `text`, which hold no expression, as a name.
fn unusual_name_at(text: &str, name_forms: NameForms) -> Option<TemplatePart<'_>> {
    let source = up_to_closing_braces(text)?;
    let name = source[2..source.len() - 2].trim_matches(' ');
    if is_name_with_signs(name) {
        return Some(TemplatePart::Expression { expression: Expression::Variable(name), source });
    }
    if name_forms == NameForms::Usual {
        return None;
    }
    if !name.contains(['{', '}']) {
        return Some(TemplatePart::PossibleName { name, source });
    }
    let without_braces = name.replace("{{", "").replace("}}", "");
    without_braces.chars().all(is_name_character).then_some(TemplatePart::ComposedName { name, source })
}

/// Returns the start of `text` up to and including the braces that close its first two.
fn up_to_closing_braces(text: &str) -> Option<&str> {
    let mut depth = 0;
    let mut offset = 0;
    while offset < MAX_NAME_BYTES {
        match text.as_bytes().get(offset..offset + 2)? {
            b"{{" => depth += 1,
            b"}}" => depth -= 1,
            [b'\n' | b'{' | b'}', _] => return None,
            _ => {
                offset += 1;
                continue;
            }
        }
        offset += 2;
        if depth == 0 {
            return Some(&text[..offset]);
        }
    }
    None
}

/// Whether a text is a name such as `api/version`, `boats[0]` or `owner@home`. A number is no name.
fn is_name_with_signs(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphabetic() || first == '_') && name.chars().all(is_name_character)
}

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || "_-.:/[]()@+#%&*~!?$".contains(character)
}

fn unreadable_call(text: &str) -> Error {
    let call = text.split_inclusive("}}").next().unwrap_or(text);
    Error::new(Code::Unresolved, format!("`{}` cannot be read.", shorten(call, 80))).hint(format!(
        "Write a call as {{{{$name('text', 1, variable)}}}}, with at most {MAX_NESTING} calls inside one another."
    ))
}

/// A recursive descent parser for one expression. A method returns `None` if the text is not what it reads.
struct ExpressionParser<'a> {
    rest: &'a str,
}

impl<'a> ExpressionParser<'a> {
    /// Reads an expression that lies inside `depth` calls.
    fn expression(&mut self, depth: usize) -> Option<Expression<'a>> {
        let is_argument = depth > 0;
        if self.eat("$") {
            return self.call(depth);
        }
        if self.eat("'") {
            return self.quoted_text('\'');
        }
        // Outside a call, `{{"a": 1}}` is more likely JSON than a quoted text.
        if is_argument && self.eat("\"") {
            return self.quoted_text('"');
        }
        let word = self.take_while(|character| character.is_alphanumeric() || "_-.: ".contains(character)).trim();
        if word.is_empty() {
            return None;
        }
        let is_number = word.parse::<f64>().is_ok() && word.ends_with(|last: char| last.is_ascii_digit());
        if is_number {
            return is_argument.then(|| Expression::Literal(word.to_owned()));
        }
        Some(Expression::Variable(word))
    }

    /// Reads a call after its `$`.
    fn call(&mut self, depth: usize) -> Option<Expression<'a>> {
        // No function has these signs, but Postman lets a variable's name start with `$`.
        let name = self.take_while(|character| character.is_ascii_alphanumeric() || "_-.".contains(character));
        if name.is_empty() || depth >= MAX_NESTING {
            return None;
        }
        let mut arguments = Vec::new();
        if self.eat("(") && !self.eat(")") {
            loop {
                arguments.push(self.expression(depth + 1)?);
                if self.eat(")") {
                    break;
                }
                if !self.eat(",") {
                    return None;
                }
            }
        }
        Some(Expression::Call(name, arguments))
    }

    /// Reads a text after its opening quote. `\n` is a line feed, and any other character after `\` is itself.
    fn quoted_text(&mut self, quote: char) -> Option<Expression<'a>> {
        let mut text = String::new();
        loop {
            text.push_str(self.take_while(|character| character != '\\' && character != quote));
            if let Some(rest) = self.rest.strip_prefix(quote) {
                self.rest = rest;
                return Some(Expression::Literal(text));
            }
            let mut after_backslash = self.rest.strip_prefix('\\')?.chars();
            let escaped = after_backslash.next()?;
            text.push(if escaped == 'n' { '\n' } else { escaped });
            self.rest = after_backslash.as_str();
        }
    }

    /// Moves past `token` and the spaces before it, and returns whether it was there.
    fn eat(&mut self, token: &str) -> bool {
        let Some(rest) = self.rest.trim_start_matches(' ').strip_prefix(token) else { return false };
        self.rest = rest;
        true
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let length = self.rest.find(|character| !belongs(character)).unwrap_or(self.rest.len());
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }
}
