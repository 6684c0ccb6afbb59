//! Splits a template into text and expressions. Braces around anything that is no expression stay text.

use echolot_proto::text::shorten;
use echolot_proto::{Code, Error, Result};

const MAX_NESTING: usize = 16;
/// How far the closing braces of an unusual name are looked for, which keeps parsing linear.
const MAX_NAME_BYTES: usize = 200;

#[derive(Debug, PartialEq)]
pub(super) enum Part<'a> {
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

#[derive(Debug, PartialEq)]
pub(super) enum Expression<'a> {
    Literal(String),
    Variable(&'a str),
    Call(&'a str, Vec<Expression<'a>>),
}

pub(super) fn parse(template: &str) -> Result<Vec<Part<'_>>> {
    split(template, false)
}

/// Like [`parse`], but also with the names that only the variables at hand can settle.
pub(super) fn parse_with_any_name(template: &str) -> Result<Vec<Part<'_>>> {
    split(template, true)
}

fn split(template: &str, takes_any_name: bool) -> Result<Vec<Part<'_>>> {
    let mut parts = Vec::new();
    let mut text_start = 0;
    let mut search_start = 0;
    while let Some(offset) = template[search_start..].find("{{") {
        let open = search_start + offset;
        match part_at(&template[open..], takes_any_name)? {
            Some((part, length)) => {
                parts.push(Part::Text(&template[text_start..open]));
                parts.push(part);
                text_start = open + length;
                search_start = text_start;
            }
            None => search_start = open + 1,
        }
    }
    parts.push(Part::Text(&template[text_start..]));
    Ok(parts)
}

/// What the braces at the start of `text` stand for, and how many bytes they span. `None` if they are plain text.
fn part_at(text: &str, takes_any_name: bool) -> Result<Option<(Part<'_>, usize)>> {
    let mut parser = Parser { rest: text[2..].trim_start_matches(' ') };
    let is_call = parser.rest.starts_with('$');
    if let Some(expression) = parser.expression(0).filter(|_| parser.eat("}}")) {
        let source = &text[..text.len() - parser.rest.len()];
        return Ok(Some((Part::Expression { expression, source }, source.len())));
    }
    if is_call {
        return Err(unreadable_call(text));
    }
    let Some(source) = braced(text) else { return Ok(None) };
    let name = source[2..source.len() - 2].trim_matches(' ');
    let part = if is_name_with_signs(name) {
        Part::Expression { expression: Expression::Variable(name), source }
    } else if !takes_any_name {
        return Ok(None);
    } else if !name.contains(['{', '}']) {
        Part::PossibleName { name, source }
    } else if name.replace("{{", "").replace("}}", "").chars().all(is_name_character) {
        Part::ComposedName { name, source }
    } else {
        return Ok(None);
    };
    Ok(Some((part, source.len())))
}

/// The start of `text` up to the braces that close its first two.
fn braced(text: &str) -> Option<&str> {
    let mut depth = 0;
    let mut at = 0;
    while at < MAX_NAME_BYTES {
        match text.as_bytes().get(at..at + 2)? {
            b"{{" => depth += 1,
            b"}}" => depth -= 1,
            [b'\n' | b'{' | b'}', _] => return None,
            _ => {
                at += 1;
                continue;
            }
        }
        at += 2;
        if depth == 0 {
            return Some(&text[..at]);
        }
    }
    None
}

/// Such as `api/version`, `boats[0]` or `owner@home`. A number is no name.
fn is_name_with_signs(name: &str) -> bool {
    name.starts_with(|c: char| c.is_alphabetic() || c == '_') && name.chars().all(is_name_character)
}

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || "_-.:/[]()@+#%&*~!?$".contains(character)
}

/// The variables that a template names itself, in order.
pub fn variable_names(template: &str) -> Result<Vec<&str>> {
    fn collect<'a>(expression: &Expression<'a>, names: &mut Vec<&'a str>) {
        match expression {
            Expression::Literal(_) => {}
            Expression::Variable(name) => names.push(name),
            Expression::Call(_, arguments) => arguments.iter().for_each(|argument| collect(argument, names)),
        }
    }
    let mut names = Vec::new();
    for part in parse(template)? {
        if let Part::Expression { expression, .. } = part {
            collect(&expression, &mut names);
        }
    }
    Ok(names)
}

/// Whether one of the variables that `is_meant` picks is the argument of a call.
pub fn calls_take(template: &str, is_meant: impl Fn(&str) -> bool) -> bool {
    let takes = |part: &Part| match part {
        Part::Expression { expression: Expression::Call(..), source } => {
            variable_names(source).unwrap_or_default().into_iter().any(&is_meant)
        }
        _ => false,
    };
    parse(template).unwrap_or_default().iter().any(takes)
}

/// Whether a header or a part with this value is left out when that comes out empty.
pub(super) fn is_optional(template: &str) -> bool {
    let says_so =
        |part: &Part| matches!(part, Part::Expression { expression: Expression::Call("optional" | "cookie", _), .. });
    parse(template).unwrap_or_default().iter().any(says_so)
}

/// The name in a template that is only `{{name}}` or `{{$optional(name)}}`.
pub(super) fn sole_variable(template: &str) -> Option<&str> {
    let parts = parse(template).ok()?;
    let [Part::Text(""), Part::Expression { expression, .. }, Part::Text("")] = parts.as_slice() else { return None };
    match expression {
        Expression::Variable(name) => Some(name),
        Expression::Call("optional", arguments) => match arguments.as_slice() {
            [Expression::Variable(name)] => Some(name),
            _ => None,
        },
        _ => None,
    }
}

/// Whether a template calls `$env`.
pub(crate) fn reads_process(template: &str) -> bool {
    fn reads(expression: &Expression) -> bool {
        matches!(expression, Expression::Call(name, arguments) if *name == "env" || arguments.iter().any(reads))
    }
    parse(template)
        .unwrap_or_default()
        .iter()
        .any(|part| matches!(part, Part::Expression { expression, .. } if reads(expression)))
}

fn unreadable_call(from: &str) -> Error {
    let call = from.split_inclusive("}}").next().unwrap_or(from);
    Error::new(Code::Unresolved, format!("`{}` cannot be read.", shorten(call, 80))).hint(format!(
        "Write a call as {{{{$name('text', 1, variable)}}}}, with at most {MAX_NESTING} calls inside one another."
    ))
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn expression(&mut self, depth: usize) -> Option<Expression<'a>> {
        if self.eat("$") {
            return self.call(depth);
        }
        // Outside a call, `{{"a": 1}}` is more likely JSON than a quoted text.
        if let Some(quote) = ["'", "\""].into_iter().take(depth + 1).find(|quote| self.eat(quote)) {
            return self.quoted(quote);
        }
        let word = self.take_while(|c| c.is_alphanumeric() || "_-.: ".contains(c)).trim();
        let is_number = word.parse::<f64>().is_ok() && word.ends_with(|c: char| c.is_ascii_digit());
        match word {
            "" => None,
            _ if is_number => (depth > 0).then(|| Expression::Literal(word.to_owned())),
            name => Some(Expression::Variable(name)),
        }
    }

    fn call(&mut self, depth: usize) -> Option<Expression<'a>> {
        // No function has these signs, but Postman lets a variable's name start with `$`.
        let name = self.take_while(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
        let mut arguments = Vec::new();
        if name.is_empty() || depth >= MAX_NESTING {
            return None;
        }
        if self.eat("(") && !self.eat(")") {
            loop {
                arguments.push(self.expression(depth + 1)?);
                if self.eat(")") {
                    break;
                }
                self.eat(",").then_some(())?;
            }
        }
        Some(Expression::Call(name, arguments))
    }

    fn quoted(&mut self, quote: &str) -> Option<Expression<'a>> {
        let mut text = String::new();
        loop {
            text.push_str(self.take_while(|c| c != '\\' && !quote.contains(c)));
            if let Some(rest) = self.rest.strip_prefix(quote) {
                self.rest = rest;
                return Some(Expression::Literal(text));
            }
            let mut escaped = self.rest.strip_prefix('\\')?.chars();
            text.push(escaped.next().map(|c| if c == 'n' { '\n' } else { c })?);
            self.rest = escaped.as_str();
        }
    }

    fn eat(&mut self, token: &str) -> bool {
        let rest = self.rest.trim_start_matches(' ').strip_prefix(token);
        rest.inspect(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|c| !belongs(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }
}
