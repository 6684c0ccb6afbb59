//! Parameters in OpenAPI's styles. With a style, a value that is a JSON list or object is spread out as that style
//! says, and a `*` after its name means `explode`. Without one, the value is one text, whatever it looks like.

use serde_json::Value;

use super::escape::encode_component;

/// `$path(value, 'matrix*', 'name')`. Nothing for an empty value, with which the URL would name something else.
pub(super) fn path(arguments: &[&str]) -> Option<String> {
    let (text, style, name) = match *arguments {
        [text] => (text, None, ""),
        [text, style] => (text, Some(style), ""),
        [text, style, name] => (text, Some(style), name),
        _ => return None,
    };
    let (given, (style, explode)) = (Given::read(text, style, encode_component), split(style, "simple"));
    let separator = |exploded| if explode { exploded } else { "," };
    let written = match style {
        "simple" => given.joined(",", explode),
        "label" => format!(".{}", given.joined(separator("."), explode)),
        "matrix" if !name.is_empty() => format!(";{}", given.fields(&encode_component(name), ",", explode).join(";")),
        _ => return None,
    };
    (!given.is_empty()).then_some(written)
}

/// `$query('name', value, 'form*')`, for a query or a form.
pub(super) fn query(arguments: &[&str]) -> Option<String> {
    Some(fields(arguments)?.join("&"))
}

pub(super) fn cookie(arguments: &[&str]) -> Option<String> {
    Some(fields(arguments)?.join("; "))
}

/// `$optional(value, 'simple*')`, for a header or a part of a multipart body.
pub(super) fn optional(arguments: &[&str]) -> Option<String> {
    let (text, style) = match *arguments {
        [text] => (text, None),
        [text, style @ ("simple" | "simple*")] => (text, Some(style)),
        _ => return None,
    };
    Some(Given::read(text, style, str::to_owned).joined(",", style == Some("simple*")))
}

/// Whether the call would take its value apart.
pub(super) fn has_style(function: &str, arguments: usize) -> bool {
    matches!((function, arguments), ("path" | "optional", 2..) | ("query" | "cookie", 3..))
}

fn fields(arguments: &[&str]) -> Option<Vec<String>> {
    let (name, text, style) = match *arguments {
        [name, text] => (encode_component(name), text, None),
        [name, text, style] => (encode_component(name), text, Some(style)),
        _ => return None,
    };
    let (given, (style, explode)) = (Given::read(text, style, encode_component), split(style, "form"));
    let separator = match style {
        "form" | "deepObject" => ",",
        "spaceDelimited" => "%20",
        "pipeDelimited" => "%7C",
        "tabDelimited" => "%09",
        _ => return None,
    };
    Some(match structure(text).filter(|_| style == "deepObject") {
        Some(value) => deep_fields(&name, &value),
        None => given.fields(&name, separator, explode),
    })
}

fn deep_fields(name: &str, value: &Value) -> Vec<String> {
    let inside = |key: &str, value| deep_fields(&format!("{name}%5B{}%5D", encode_component(key)), value);
    match value {
        Value::Null => Vec::new(),
        Value::Object(object) => object.iter().flat_map(|(key, value)| inside(key, value)).collect(),
        Value::Array(list) => list.iter().enumerate().flat_map(|(at, value)| inside(&at.to_string(), value)).collect(),
        _ => vec![format!("{name}={}", encode_component(&plain(value)))],
    }
}

fn split<'a>(style: Option<&'a str>, usual: &'a str) -> (&'a str, bool) {
    let style = style.unwrap_or(usual);
    style.strip_suffix('*').map_or((style, false), |style| (style, true))
}

fn structure(text: &str) -> Option<Value> {
    serde_json::from_str(text).ok().filter(|value: &Value| value.is_array() || value.is_object())
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// The encoded members of a value, each with its key if the value is an object. A text is a list of one.
struct Given(Vec<(Option<String>, String)>);

impl Given {
    fn read(text: &str, style: Option<&str>, encode: fn(&str) -> String) -> Self {
        let member = |key: Option<&String>, value: &Value| {
            (!value.is_null()).then(|| (key.map(|key| encode(key)), encode(&plain(value))))
        };
        Self(match style.and_then(|_| structure(text)) {
            Some(Value::Array(list)) => list.iter().filter_map(|value| member(None, value)).collect(),
            Some(Value::Object(object)) => object.iter().filter_map(|(key, value)| member(Some(key), value)).collect(),
            _ => Vec::from_iter((!text.is_empty()).then(|| (None, encode(text)))),
        })
    }

    fn is_empty(&self) -> bool {
        self.0.iter().all(|(key, value)| key.is_none() && value.is_empty())
    }

    fn joined(&self, separator: &str, explode: bool) -> String {
        let between = if explode { "=" } else { separator };
        let write = |(key, value): &(Option<String>, String)| match key {
            Some(key) => format!("{key}{between}{value}"),
            None => value.clone(),
        };
        self.0.iter().map(write).collect::<Vec<_>>().join(separator)
    }

    /// Each as `name=value`.
    fn fields(&self, name: &str, separator: &str, explode: bool) -> Vec<String> {
        if explode || self.0.is_empty() {
            self.0.iter().map(|(key, value)| format!("{}={value}", key.as_deref().unwrap_or(name))).collect()
        } else {
            vec![format!("{name}={}", self.joined(separator, false))]
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::template::{Binding, Renderer, Syntax, Variables};

    fn render(template: &str, value: &str, secret: bool, syntax: Syntax) -> Result<String, String> {
        let mut variables = Variables::default();
        variables.bind("v", Binding::Data { text: value.into(), secret, issuer: None, scripted: false });
        Renderer::lenient(&variables).render(template, syntax).map_err(|error| error.message)
    }

    fn url(rest: &str, value: &str) -> String {
        render(&format!("http://h/{rest}"), value, false, Syntax::Url).unwrap().replace("http://h/", "")
    }

    #[test]
    fn each_style_spreads_texts_lists_and_objects() {
        let cases = [
            ("{{$path(v, 'simple')}}", "a%2Fb 1,x%2Cy k,1,l,%26"),
            ("{{$path(v, 'simple*')}}", "a%2Fb 1,x%2Cy k=1,l=%26"),
            ("{{$path(v, 'label')}}", ".a%2Fb .1,x%2Cy .k,1,l,%26"),
            ("{{$path(v, 'label*')}}", ".a%2Fb .1.x%2Cy .k=1.l=%26"),
            ("{{$path(v, 'matrix', 'n')}}", ";n=a%2Fb ;n=1,x%2Cy ;n=k,1,l,%26"),
            ("{{$path(v, 'matrix*', 'n')}}", ";n=a%2Fb ;n=1;n=x%2Cy ;k=1;l=%26"),
            ("?{{$query('n', v, 'form')}}", "?n=a%2Fb ?n=1,x%2Cy ?n=k,1,l,%26"),
            ("?{{$query('n', v, 'form*')}}", "?n=a%2Fb ?n=1&n=x%2Cy ?k=1&l=%26"),
            ("?{{$query('n', v, 'pipeDelimited')}}", "?n=a%2Fb ?n=1%7Cx%2Cy ?n=k%7C1%7Cl%7C%26"),
            ("?{{$query('n', v, 'spaceDelimited')}}", "?n=a%2Fb ?n=1%20x%2Cy ?n=k%201%20l%20%26"),
            ("?{{$query('n', v, 'deepObject')}}", "?n=a%2Fb ?n%5B0%5D=1&n%5B1%5D=x%2Cy ?n%5Bk%5D=1&n%5Bl%5D=%26"),
        ];
        for (template, expected) in cases {
            let values = ["a/b", r#"[1,"x,y"]"#, r#"{"k":1,"l":"&"}"#];
            assert_eq!(values.map(|value| url(template, value)).join(" "), expected, "{template}");
        }
        assert_eq!(url("?{{$query('n', v)}}", "[1]"), "?n=%5B1%5D");
    }

    #[test]
    fn what_is_empty_leaves_no_trace() {
        assert_eq!(url("p?{{$query('a', v)}}&b=&{{$query('c', v, 'form')}}", ""), "p?b=");
        assert_eq!(url("p?{{$query('a', v, 'form')}}&{{$query('c', v, 'deepObject')}}", "[]"), "p");
        assert_eq!(render("{{$query('a', v)}}&b=1", "", false, Syntax::Form).unwrap(), "b=1");
        assert_eq!(render("{{$cookie('a', v)}}; {{$cookie('b', ';')}}", "", false, Syntax::Text).unwrap(), "b=%3B");
    }

    #[test]
    fn a_path_stays_its_own_and_a_secret_whole() {
        for value in ["", "..", "a/../b"] {
            assert!(render("http://h/pets/{{$path(v)}}", value, false, Syntax::Url).is_err(), "{value}");
        }
        assert!(render("{{$query('a', v)}}", "{\"key\":1}", true, Syntax::Form).is_ok());
        assert!(
            render("{{$query('a', v, 'form*')}}", "{\"key\":1}", true, Syntax::Form).unwrap_err().contains("secret")
        );
    }
}
