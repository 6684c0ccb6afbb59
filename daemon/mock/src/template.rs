//! Fills in a mock's templates. They are a workspace's templates with parts of the request and `{{#repeat}}`, and
//! without any variable.

use echolot_proto::Result;
use echolot_proto::send::Pair;
use echolot_workspace::model::RuleSource;
use echolot_workspace::template::{Binding, Renderer, Syntax, Variables, variable_names};

use crate::{MockRequest, repeat};

/// Fills in a body that answers no request.
pub fn fake_data(template: &str) -> Result<String> {
    let syntax = Syntax::of_content_type(guess_content_type(template));
    render(template, syntax, &MockRequest::blank(), &[])
}

/// The type of a body that does not say its type, by its first character.
pub(crate) fn guess_content_type(template: &str) -> &'static str {
    let syntax = match template.trim_start().as_bytes() {
        [b'{', b'{', ..] => Syntax::Text,
        [b'{' | b'[', ..] => Syntax::Json,
        [b'<', ..] => Syntax::Xml,
        _ => Syntax::Text,
    };
    syntax.content_type()
}

/// Fills in a template for a request. `parameters` are those of the request's path.
pub(crate) fn render(template: &str, syntax: Syntax, request: &MockRequest, parameters: &[Pair]) -> Result<String> {
    let expanded = repeat::expand(template, syntax, &|name| request_part(name, request, parameters))?;
    let mut names = variable_names(&expanded)?;
    names.sort_unstable();
    names.dedup();
    let mut variables = Variables::default();
    for &name in &names {
        if let Some(text) = request_part(name, request, parameters) {
            variables.bind(name, Binding::Data { text, secret: false, issuer: None, scripted: false });
        }
    }
    // A string in a JSON body stays a string, even if it spells a number.
    let is_body_string =
        |name: &&str| name.strip_prefix("request.body.").is_some_and(|path| request.has_string_at(path));
    let body_strings: Vec<_> = names.into_iter().filter(is_body_string).collect();
    let mut renderer = Renderer::lenient(&variables);
    renderer.only_json_values = Some(&body_strings);
    renderer.render(&expanded, syntax)
}

/// The text that a name such as `request.query.page` stands for, which is empty if the request lacks that part. Any
/// other name gives `None`.
pub(crate) fn request_part(name: &str, request: &MockRequest, parameters: &[Pair]) -> Option<String> {
    let rest = name.strip_prefix("request.")?;
    let (group, name) = rest.split_once('.').unwrap_or((rest, ""));
    let source = match (group, name) {
        ("method", "") => return Some(request.method.clone()),
        ("path", "") => return Some(request.path.clone()),
        ("body", _) => RuleSource::Body,
        (_, "") => return None,
        ("params", _) => RuleSource::Path,
        ("query", _) => RuleSource::Query,
        ("headers", _) => RuleSource::Header,
        _ => return None,
    };
    Some(request.values(source, name, parameters).into_iter().next().unwrap_or_default())
}
