//! Renders damaged templates, and checks that secrets stay accounted for and that any text can be quoted.

use echolot_proto::text::literal_template;

use super::{Binding, Renderer, Syntax, Variables, variable_names};

const SAMPLES: [&str; 6] = [
    "{{base}}/orders/{{ id }}?q={{$urlEncode(first name)}}&pin={{pin}}#{{missing}}",
    r#"{"a": "{{pin}}\"", "b": {{$randomInt(-1, 9)}}, "c": "{{$jsonEscape('it\'s\n')}}{{'{{'}}"}"#,
    r#"{{$hmacSha256(key, $timestamp('-90s'), "base64")}} {{$basicAuth(id, $base64Decode('YQ=='))}}"#,
    "<a b='{{id}}'>{{$httpDate('1d')}}{{$isoTimestamp('5 ms')}}{{$randomElement(1, 2.5, id)}}{{$randomCity}}</a>",
    "{{#if}}{{{id}}} {{\"k\": 1}} {{$env('HOME', 'x')}} {{$urlDecode('%41')}} {{$randomHex(4)}}",
    "a={{$hex(signed)}}&b=x{{pin}}{{pin}}y&{{loop}}",
];

fn variables() -> Variables {
    let mut variables = Variables::default();
    variables.takes_any_name = true;
    for (name, template) in [("base", "http://h/{{id}}"), ("signed", "{{$md5(key)}}"), ("loop", "{{loop}}")] {
        variables.bind(name, Binding::Authored { template: template.into(), secret: false });
    }
    for (name, text, secret) in
        [("id", "é/&\"", false), ("first name", "", false), ("pin", "é123", true), ("key", "a-longer-secret", true)]
    {
        variables.bind(name, Binding::Data { text: text.into(), secret, issuer: None, scripted: false });
    }
    variables
}

#[test]
fn a_template_renders_with_its_names_and_secrets_on_record_or_fails_with_a_next_step() {
    let variables = variables();
    echolot_fuzz::text(&SAMPLES, |template| {
        for syntax in [Syntax::Text, Syntax::Json, Syntax::Xml, Syntax::Form, Syntax::Url] {
            let mut renderer = Renderer::lenient(&variables);
            match renderer.render(template, syntax) {
                Ok(text) => {
                    let names = variable_names(template).unwrap_or_default();
                    assert!(names.iter().all(|name| renderer.names.contains(*name)));
                    let has_noted_key = renderer.secrets.iter().any(|secret| secret.name == "key");
                    assert!(!text.contains("a-longer-secret") || has_noted_key);
                }
                Err(error) => assert!(error.hint.is_some() && !error.to_string().contains("a-longer-secret")),
            }
        }
    });
}

#[test]
fn any_text_comes_back_from_its_literal_template() {
    let variables = variables();
    echolot_fuzz::text(&SAMPLES, |text| {
        let template = literal_template(text);
        assert_eq!(Renderer::lenient(&variables).render(&template, Syntax::Text).unwrap(), text);
    });
}
