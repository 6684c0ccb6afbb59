//! Tests rendering as a whole: parsing, escaping, limits, and the account of secrets.

use echolot_proto::{Code, Result};
use percent_encoding::percent_decode_str;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::{Binding, Renderer, Syntax, Variables};

fn authored(pairs: &[(&str, &str)]) -> Variables {
    let mut variables = Variables::default();
    for (name, template) in pairs {
        variables.bind(name, Binding::Authored { template: (*template).into(), secret: false });
    }
    variables
}

fn with_data(mut variables: Variables, name: &str, text: &str, secret: bool) -> Variables {
    variables.bind(name, Binding::Data { text: text.into(), secret, issuer: None, scripted: false });
    variables
}

fn render(variables: &Variables, template: &str, syntax: Syntax) -> Result<String> {
    Renderer::new(variables, &|_| "Define it.".into()).render(template, syntax)
}

#[test]
fn braces_around_anything_else_stay_text() {
    let variables = authored(&[("a", "1"), ("first name", "Ada")]);
    let template = r#"{{ a }} {{{a}}} {{first name}} {{#if}} {{"k": 1}} {{1}} {{}} {{'{{'}} {{a"#;
    assert_eq!(
        render(&variables, template, Syntax::Text).unwrap(),
        r#"1 {1} Ada {{#if}} {{"k": 1}} {{1}} {{}} {{ {{a"#
    );
}

#[test]
fn a_name_may_have_signs_and_in_a_request_any_shape() {
    let names = ["api/version", "boats[0]", "price(net)", "owner@home", "a+b", "price (net)", "7", "$mine", "url_x"];
    let mut variables = authored(&names.map(|name| (name, "x")));
    variables.takes_any_name = true;
    for name in names.into_iter().chain(["url_{{a+b}}"]) {
        assert_eq!(render(&variables, &format!("<{{{{{name}}}}}>"), Syntax::Text).unwrap(), "<x>", "{name}");
    }
    let text = r#"{{#if a}} {{a | b}} {"a":{"b":{{7}}}}"#;
    assert_eq!(render(&variables, text, Syntax::Text).unwrap(), r#"{{#if a}} {{a | b}} {"a":{"b":x}}"#);
    for (template, name) in [("{{api/other}}", "`api/other`"), ("{{path_{{a+b}}}}", "`path_x`")] {
        assert!(render(&variables, template, Syntax::Text).unwrap_err().message.contains(name));
    }
    let error = render(&with_data(variables, "pin", "1234", true), "{{url_{{pin}}}}", Syntax::Text).unwrap_err();
    assert!(error.message.contains("cannot be made from a secret"), "{error}");
}

#[test]
fn a_files_variable_may_give_a_url_its_structure() {
    let variables = authored(&[("base", "http://h/api?k={{k}}&v=1"), ("k", "a&b"), ("pasted", "x%20y")]);
    let url = render(&variables, "{{base}}&q={{pasted}}&e={{$urlEncode(k)}}", Syntax::Url).unwrap();
    assert_eq!(url, "http://h/api?k=a%26b&v=1&q=x%20y&e=a%26b");
}

#[test]
fn data_cannot_leave_its_place_in_a_path() {
    let url = |template, id| render(&with_data(Variables::default(), "id", id, false), template, Syntax::Url);
    assert_eq!(url("http://h/a/{{id}}/b", "1?x#y").unwrap(), "http://h/a/1%3Fx%23y/b");
    assert_eq!(url("http://h/api{{id}}", "/items?page=2").unwrap(), "http://h/api/items?page=2");
    for climbing in ["..", "../admin", "%2e%2E/admin", "a\\..\\b", ".\t./x"] {
        assert!(url("http://h/a/{{id}}", climbing).is_err(), "{climbing}");
    }
}

#[test]
fn cycles_and_explosions_are_errors() {
    let cycle = render(&authored(&[("a", "{{b}}"), ("b", "{{$hex(a)}}")]), "{{a}}", Syntax::Text).unwrap_err();
    assert!(cycle.message.contains("a → b → a"), "{cycle}");
    let mut doubling = authored(&[("v30", "")]);
    for level in 0..30 {
        let template = format!("{{{{v{}}}}}", level + 1).repeat(2);
        doubling.bind(&format!("v{level}"), Binding::Authored { template, secret: false });
    }
    assert_eq!(render(&doubling, "{{v0}}", Syntax::Text).unwrap_err().code, Code::Limit);
    assert!(render(&doubling, &format!("{{{{{}", "$hex(".repeat(100_000)), Syntax::Text).is_err());
}

#[test]
fn many_uses_of_a_short_secret_render_or_stop_at_the_limit() {
    let variables = with_data(Variables::default(), "pin", "1234", true);
    let apart = render(&variables, &r#""{{pin}}","#.repeat(50_000), Syntax::Json).unwrap();
    assert_eq!(apart, r#""1234","#.repeat(50_000));
    // Each of these stands in the whole text, and would be recorded with a copy of it.
    assert_eq!(render(&variables, &"{{pin}}".repeat(50_000), Syntax::Text).unwrap_err().code, Code::Limit);
}

#[test]
fn functions_give_the_published_values() {
    let call = |call: &str| render(&Variables::default(), &format!("{{{{{call}}}}}"), Syntax::Text);
    // RFC 4231 test case 2, RFC 1321 and RFC 7617.
    let signature = call("$hmacSha256('Jefe', \"what do ya want for nothing?\")").unwrap();
    assert_eq!(signature, "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
    assert_eq!(call("$md5('abc')").unwrap(), "900150983cd24fb0d6963f7d28e17f72");
    assert_eq!(call("$basicAuth('Aladdin', 'open sesame')").unwrap(), "Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==");
    assert_eq!(call("$base64Decode($base64Url('a?>'))").unwrap(), "a?>");
    assert_eq!(call("$randomInt(-3, -3)").unwrap(), "-3");
    let seconds = |text| call(text).unwrap().parse::<i64>().unwrap();
    assert!(seconds("$timestamp('-1d')") <= seconds("$timestamp") - 86_400);
    assert_eq!(call("$uuidd").unwrap_err().hint.unwrap(), "Did you mean `$uuid`?");
    assert!(call("$env('HOME')").is_err() && call("$randomString(999999999)").is_err());
}

#[test]
fn whatever_is_computed_from_a_secret_is_accounted_for() {
    let variables = with_data(authored(&[("signed", "{{$hex($base64(pin))}}")]), "pin", "1234", true);
    let mut renderer = Renderer::lenient(&variables);
    renderer.render(r#"{"a":"x{{pin}}y","b":"{{signed}}","c":"{{$hex('open')}}{{missing}}"}"#, Syntax::Json).unwrap();
    let values: Vec<_> = renderer.secrets.iter().map(|secret| secret.value.as_str()).collect();
    for expected in ["1234", "x1234y", "MTIzNA==", "4d54497a4e413d3d"] {
        assert!(values.contains(&expected), "{expected} is not in {values:?}");
    }
    assert!(renderer.secrets.iter().all(|secret| secret.name == "pin" && !secret.value.contains("6f70656e")));
    assert!(renderer.names.contains("missing"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn data_stays_data(text in r#"([ -~\n\té]|\{\{v\}\}|%41){0,20}"#) {
        let variables = with_data(Variables::default(), "v", &text, false);
        let body = render(&variables, r#"{"a\"":"<{{v}}>","b":1}"#, Syntax::Json).unwrap();
        prop_assert_eq!(serde_json::from_str::<Value>(&body).unwrap(), json!({"a\"": format!("<{text}>"), "b": 1}));
        for (template, syntax) in [("http://h/?a={{v}}&b=1", Syntax::Url), ("a={{v}}&b=1", Syntax::Form)] {
            let rendered = render(&variables, template, syntax).unwrap();
            let value = rendered.split_once("a=").unwrap().1.strip_suffix("&b=1").unwrap();
            prop_assert!(!value.contains(['&', '#', '+', ' ']));
            prop_assert_eq!(percent_decode_str(value).decode_utf8().unwrap(), text.as_str());
        }
        prop_assert_eq!(render(&variables, "<a>{{v}}</a>", Syntax::Xml).unwrap().matches('<').count(), 2);
    }

    #[test]
    fn no_template_panics_and_text_without_braces_is_unchanged(
        template in r#"(\{\{|\}\}|\$hex|\$randomInt|\$timestamp|[(),'"\\ av1é/?=-]){0,24}"#,
    ) {
        let rendered = render(&authored(&[("a", "x"), ("v", "{{a}}")]), &template, Syntax::Url);
        if !template.contains("{{") {
            prop_assert_eq!(rendered.unwrap(), template);
        }
    }
}
