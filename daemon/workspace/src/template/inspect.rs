//! Answers questions about a template from its text alone, without any variables.

use echolot_proto::Result;

use super::parse::{Expression, TemplatePart, parse};

/// Returns the variables that a template names itself, in order.
pub fn variable_names(template: &str) -> Result<Vec<&str>> {
    let mut names = Vec::new();
    for part in parse(template)? {
        if let TemplatePart::Expression { expression, .. } = part {
            collect_names(&expression, &mut names);
        }
    }
    Ok(names)
}

fn collect_names<'a>(expression: &Expression<'a>, names: &mut Vec<&'a str>) {
    match expression {
        Expression::Literal(_) => {}
        Expression::Variable(name) => names.push(name),
        Expression::Call(_, arguments) => {
            for argument in arguments {
                collect_names(argument, names);
            }
        }
    }
}

/// Returns each field of a query, a form or a `Cookie` header whose value is one variable, and that variable.
pub fn fields_with_variables(template: &str) -> Vec<(String, &str)> {
    let mut fields = Vec::new();
    let mut text_before = "";
    for part in parse(template).unwrap_or_default() {
        match part {
            TemplatePart::Text(text) => text_before = text,
            TemplatePart::Expression { expression: Expression::Call("query" | "cookie", arguments), .. } => {
                if let [Expression::Literal(field), Expression::Variable(name), ..] = arguments.as_slice() {
                    fields.push((field.clone(), *name));
                }
            }
            TemplatePart::Expression { expression: Expression::Variable(name), .. } => {
                let field = text_before.strip_suffix('=').and_then(|text| text.rsplit(['?', '&', ' ']).next());
                fields.extend(field.map(|field| (field.to_owned(), name)));
            }
            _ => {}
        }
    }
    fields
}

/// Returns a URL's template without its query, and with `{{name}}` for each call of `$path`.
pub fn plain_address(url: &str) -> String {
    let address = url.split('?').next().unwrap_or_default();
    let mut plain = address.to_owned();
    for part in parse(address).unwrap_or_default() {
        if let TemplatePart::Expression { expression: Expression::Call("path", arguments), source } = part
            && let Some(Expression::Variable(name)) = arguments.first()
        {
            plain = plain.replacen(source, &format!("{{{{{name}}}}}"), 1);
        }
    }
    plain
}

/// Whether one of the variables that `is_meant` picks is the argument of a call.
pub fn calls_take(template: &str, is_meant: impl Fn(&str) -> bool) -> bool {
    let mut arguments = Vec::new();
    for expression in expressions(template) {
        if matches!(expression, Expression::Call(..)) {
            collect_names(&expression, &mut arguments);
        }
    }
    arguments.into_iter().any(is_meant)
}

/// Whether a template calls `$env`, also inside another call.
pub(crate) fn calls_env(template: &str) -> bool {
    expressions(template).any(|expression| has_env_call(&expression))
}

fn has_env_call(expression: &Expression) -> bool {
    let Expression::Call(name, arguments) = expression else { return false };
    *name == "env" || arguments.iter().any(has_env_call)
}

/// Returns the names that a template gives to `$env` as plain text.
pub fn process_variable_names(template: &str) -> Vec<String> {
    let mut names = Vec::new();
    let mut pending: Vec<_> = expressions(template).collect();
    while let Some(expression) = pending.pop() {
        let Expression::Call(function, arguments) = expression else { continue };
        if let ("env", Some(Expression::Literal(name))) = (function, arguments.first()) {
            names.push(name.clone());
        }
        pending.extend(arguments);
    }
    names
}

/// Whether a header or a part with this value is left out when that comes out empty.
pub(super) fn is_optional(template: &str) -> bool {
    expressions(template).any(|expression| matches!(expression, Expression::Call("optional" | "cookie", _)))
}

/// Returns the name in a template that is only `{{name}}` or `{{$optional(name)}}`.
pub(crate) fn sole_variable(template: &str) -> Option<&str> {
    let parts = parse(template).ok()?;
    let [TemplatePart::Text(""), TemplatePart::Expression { expression, .. }, TemplatePart::Text("")] =
        parts.as_slice()
    else {
        return None;
    };
    match expression {
        Expression::Variable(name) => Some(name),
        Expression::Call("optional", arguments) => match arguments.as_slice() {
            [Expression::Variable(name)] => Some(name),
            _ => None,
        },
        _ => None,
    }
}

/// Yields the outermost expressions of a template. One that cannot be parsed has none.
fn expressions(template: &str) -> impl Iterator<Item = Expression<'_>> {
    parse(template).unwrap_or_default().into_iter().filter_map(|part| match part {
        TemplatePart::Expression { expression, .. } => Some(expression),
        _ => None,
    })
}
