//! Whether a request or a response is as its operation describes it.

mod decode;

use echolot_proto::send::Pair;
use echolot_proto::text::shorten;
use echolot_redact::names::{is_credential_field, is_credential_header};
use serde_json::{Map, Value};

use crate::{Direction, Media, Operation, Parameter, Place, media};
use decode::{Fields, decode};

/// The headers and the body of a request or a response.
#[derive(Clone, Copy)]
pub struct Message<'a> {
    pub headers: &'a [Pair],
    pub body: &'a [u8],
}

/// What a request's URL says, decoded.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub path: &'a [Pair],
    pub query: &'a [Pair],
}

impl<'a> Message<'a> {
    pub fn header(self, name: &str) -> Option<&'a str> {
        self.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name)).map(|header| header.value.as_str())
    }

    fn cookies(self) -> Vec<Pair> {
        let pairs = self.header("cookie").unwrap_or_default().split(';').filter_map(|it| it.trim().split_once('='));
        pairs
            .map(|(name, value)| Pair::new(name, percent_encoding::percent_decode_str(value).decode_utf8_lossy()))
            .collect()
    }
}

impl Parameter<'_> {
    /// OpenAPI describes these headers in other ways, and says to ignore them as parameters.
    pub fn is_ignored(&self) -> bool {
        let names = ["accept", "content-type", "authorization"];
        self.place == Place::Header && names.iter().any(|name| self.name.eq_ignore_ascii_case(name))
    }
}

impl Operation<'_> {
    /// A sentence for each thing that is wrong. None quotes a value.
    pub fn check_request(&self, target: Target, message: Message) -> Vec<String> {
        let (mut problems, cookies, parameters) = (Vec::new(), message.cookies(), self.parameters());
        for parameter in parameters.iter().filter(|parameter| !parameter.is_ignored()) {
            let pairs = match parameter.place {
                Place::Path if !self.pattern().names().any(|name| name == parameter.name) => continue,
                Place::Path => target.path,
                Place::Query => target.query,
                Place::Header => message.headers,
                Place::Cookie => &cookies,
            };
            problems.extend(self.check_parameter(parameter, pairs, Direction::Request));
        }
        if !message.body.is_empty() || message.header("content-type").is_some_and(media::is_form) {
            problems.extend(self.check_body(&self.body(), message, Direction::Request));
        } else if self.requires_body() {
            problems.push("The body is missing".into());
        }
        problems
    }

    /// A sentence for each thing that is wrong. None quotes a value of the body.
    pub fn check_response(&self, status: u16, message: Message) -> Vec<String> {
        let Some(response) = self.response(status) else {
            let listed: Vec<_> = self.responses().iter().map(|response| response.key).collect();
            let is_left_open = listed.is_empty() || ((200..300).contains(&status) && !self.describes_success());
            let problem = format!("{} has no status {status}, only {}", self.key(), listed.join(", "));
            return Vec::from_iter((!is_left_open).then_some(problem));
        };
        if let Some(reference) = response.dangling() {
            return vec![not_checked("The response", reference)];
        }
        let headers = response.headers();
        let headers = headers.iter().filter(|header| !header.is_ignored());
        let mut problems: Vec<_> =
            headers.flat_map(|header| self.check_parameter(header, message.headers, Direction::Response)).collect();
        if !self.has_method("HEAD") && !matches!(status, 100..200 | 204 | 205 | 304) {
            problems.extend(self.check_body(&response.content(), message, Direction::Response));
        }
        problems
    }

    fn check_parameter(&self, parameter: &Parameter, pairs: &[Pair], direction: Direction) -> Vec<String> {
        let Parameter { name, place, style, explode, schema, .. } = *parameter;
        let subject = match place {
            Place::Path | Place::Query => format!("The {} parameter `{name}`", place.name()),
            Place::Header | Place::Cookie => format!("The {} `{name}`", place.name()),
        };
        let fields = Fields { pairs, ignores_case: place == Place::Header };
        let Some(value) = decode(fields, name, (style, explode), &self.spec.shape(schema)) else {
            return Vec::from_iter(parameter.required.then(|| format!("{subject} is missing")));
        };
        // What a mock gets in place of a credential fits no pattern.
        if direction == Direction::Request && (is_credential_header(name) || is_credential_field(name)) {
            return Vec::new();
        }
        // On the wire all is text, so `7` may be a number or a string, whichever the schema takes.
        let as_text =
            fields.first(name).filter(|_| value.is_number() || value.is_boolean() || value.is_null()).map(Value::from);
        if as_text.is_some_and(|text| self.check_value(&subject, schema, &text, direction).is_empty()) {
            return Vec::new();
        }
        self.check_value(&subject, schema, &value, direction)
    }

    /// A spec that describes no body allows any.
    fn check_body(&self, described: &[Media], message: Message, direction: Direction) -> Vec<String> {
        let content_type = message.header("content-type").unwrap_or_default();
        let Some(media) = Media::find(described, content_type) else {
            let names: Vec<_> = described.iter().map(|media| media.name).collect();
            let actual = if content_type.is_empty() { "missing".into() } else { shorten(content_type, 100) };
            let problem = format!("The Content-Type is {actual}, and the spec has {}", names.join(", "));
            return Vec::from_iter((!names.is_empty()).then_some(problem));
        };
        let value = if media.schema.is_null() || self.spec.shape(&media.schema).is_file() {
            return Vec::new();
        } else if media::is_json(content_type) {
            match serde_json::from_slice(message.body.strip_prefix(b"\xef\xbb\xbf").unwrap_or(message.body)) {
                Ok(value) => value,
                Err(cause) => return vec![format!("The body is not JSON: {cause}")],
            }
        } else if media::is_form(content_type) && direction == Direction::Request {
            self.form(media, message.body)
        } else {
            return Vec::new();
        };
        self.check_value("The body", &media.schema, &value, direction)
    }

    fn form(&self, media: &Media, body: &[u8]) -> Value {
        let pairs: Vec<_> = url::form_urlencoded::parse(body).map(|(name, value)| Pair::new(name, value)).collect();
        let fields = Fields { pairs: &pairs, ignores_case: false };
        let shape = self.spec.shape(&media.schema);
        let shape = shape.narrowed(|property| fields.first(property).map(Value::from)).unwrap_or(shape);
        let read = |name: &str| {
            Some((name.to_owned(), decode(fields, name, media.style_of(self.spec, name), &shape.field(name))?))
        };
        shape.properties().map(|(name, _)| name).chain(shape.required()).filter_map(read).collect::<Map<_, _>>().into()
    }

    fn check_value(&self, subject: &str, schema: &Value, value: &Value, direction: Direction) -> Vec<String> {
        match self.spec.assess(schema, value, direction) {
            Ok((violations, dangling)) => {
                let sentence = |violation: &String| match violation.strip_prefix("$:") {
                    Some(rest) => format!("{subject}:{rest}"),
                    None => format!("{subject} at {violation}"),
                };
                // A mock takes a request that it cannot judge, but a check must not pass unmade.
                let unchecked =
                    dangling.filter(|_| direction == Direction::Response).map(|it| not_checked(subject, it));
                violations.iter().map(sentence).chain(unchecked).collect()
            }
            Err(reason) => vec![format!("{subject} cannot be checked: {reason}")],
        }
    }
}

fn not_checked(subject: &str, reference: &str) -> String {
    format!("{subject} cannot be checked: the spec's `$ref` to {} leads nowhere", shorten(reference, 200))
}
