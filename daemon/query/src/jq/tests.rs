//! Tests that filters give what jq gives.

use super::interpreter;

/// The results on one line, with a space between them.
fn results(filter: &str, body: &str) -> Result<String, String> {
    let mut output = Vec::new();
    interpreter::run(filter, body.as_bytes(), &mut output)?;
    Ok(String::from_utf8(output).unwrap().trim_end().replace('\n', " "))
}

#[test]
fn each_case_gives_what_jq_printed() {
    let lines: Vec<_> =
        include_str!("cases.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    assert!(lines.len() > 100);
    for case in lines.chunks(2) {
        assert_eq!(results(case[0], "null").as_deref(), Ok(case[1].trim_start()), "{}", case[0]);
    }
}

#[test]
fn a_number_of_the_body_keeps_its_digits_until_it_is_computed_with() {
    let body = r#"{"id": 12345678901234567890123, "price": 1.10}"#;
    assert_eq!(results(r#"., "\(.id)", .price * 10, .id + 0"#, body).unwrap(), {
        r#"{"id":12345678901234567890123,"price":1.10} "12345678901234567890123" 11 12345678901234568000000"#
    });
}

#[test]
fn values_in_a_row_are_inputs_until_a_halt() {
    assert_eq!(results("if . == 3 then halt end", "\u{feff}1\n2\n3\n4").unwrap(), "1 2");
}

#[test]
fn the_environment_is_empty() {
    assert_eq!(results("env, $ENV", "null").unwrap(), "{} {}");
}

#[test]
fn what_jq_refuses_and_what_is_not_supported_fails_with_its_cause() {
    for (filter, cause) in [
        ("1 / 0", "number (1) and number (0) cannot be divided because the divisor is zero"),
        ("{} | .[0]", "Cannot index object with number (0)"),
        ("{(1, 2): 0}", "Cannot use number (1) as object key"),
        ("[] | .[-1] = 0", "Out of bounds negative array index"),
        (".a = = 1", "has `=` where it needs: term"),
        (r#"include "a"; 1"#, "cannot load modules"),
        ("[inputs]", "not defined: inputs"),
        (". as [$a] ?// $a | $a", "`?//` is not supported"),
        (r#""a" | test("a"; "l")"#, "not supported"),
        ("halt_error", "ended with `halt_error`"),
    ] {
        let message = results(filter, "null").unwrap_err();
        assert!(message.contains(cause), "{filter}: {message}");
    }
}
