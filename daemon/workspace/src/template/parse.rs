//! Splits a template into text and expressions. Braces around anything that is no expression stay text.

use echolot_proto::text::shorten;
use echolot_proto::{Code, Error, Result};

const MAX_NESTING: usize = 16;

#[derive(Debug, PartialEq)]
pub(super) enum Part<'a> {
    Text(&'a str),
    Expression { expression: Expression<'a>, source: &'a str },
}

#[derive(Debug, PartialEq)]
pub(super) enum Expression<'a> {
    Literal(String),
    Variable(&'a str),
    Call(&'a str, Vec<Expression<'a>>),
}

pub(super) fn parse(template: &str) -> Result<Vec<Part<'_>>> {
    let mut parts = Vec::new();
    let (mut text_start, mut at) = (0, 0);
    while let Some(open) = template[at..].find("{{").map(|offset| at + offset) {
        let mut parser = Parser { rest: template[open + 2..].trim_start_matches(' ') };
        let is_call = parser.rest.starts_with('$');
        match parser.expression(0).filter(|_| parser.eat("}}")) {
            Some(expression) => {
                at = template.len() - parser.rest.len();
                parts.push(Part::Text(&template[text_start..open]));
                parts.push(Part::Expression { expression, source: &template[open..at] });
                text_start = at;
            }
            None if is_call => return Err(unreadable_call(&template[open..])),
            None => at = open + 1,
        }
    }
    parts.push(Part::Text(&template[text_start..]));
    Ok(parts)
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
pub fn is_optional(template: &str) -> bool {
    let says_so =
        |part: &Part| matches!(part, Part::Expression { expression: Expression::Call("optional" | "cookie", _), .. });
    parse(template).unwrap_or_default().iter().any(says_so)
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
        let name = self.take_while(|c| c.is_ascii_alphanumeric());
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
