//! A masked text that is handed back is the text that it was.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::{Container, HandedBack, KnownSecrets, Placeholders, Redactor, ResponseMasking, ResponseRules};

const ORIGIN: &str = "https://api.example.com";

/// Lines in which `#` stands for a password.
const LINES: &[&str] = &[
    "DB_PASSWORD=#",
    "  password: # ; rotated",
    "secret = \"#\"",
    "<add key=\"ApiKey\" value=\"#\" />",
    "url: postgres://app:#@db/shop?token=#&a=1",
    "{\"client_secret\": \"#\", \"api_key\": \"#\"}",
    "name: shop",
];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_file_goes_back_as_it_came_and_only_to_its_origin(
        lines in prop::collection::vec((select(LINES), "[A-Z][a-z]{5}[0-9]{2}[-_!~][A-Za-z0-9]{6}"), 1..6),
        line_end in select(&["\n", "\r\n"][..]),
    ) {
        let file: String = lines.iter().map(|(line, password)| line.replace('#', password) + line_end).collect();
        let body = json!({"content": file}).to_string();
        let placeholders = Placeholders::default();
        let rules = ResponseRules { origin: ORIGIN.to_owned(), ..ResponseRules::default() };
        let masking = ResponseMasking::new(rules.into(), Some(placeholders.clone()));
        let masked = Redactor::new(&KnownSecrets::default()).for_response(masking).text(&body);
        for (_, password) in &lines {
            prop_assert!(!masked.contains(password), "{masked}");
        }

        let mut handed_back = HandedBack::default();
        handed_back.add_from(&masked, &placeholders).unwrap();
        prop_assert_eq!(handed_back.restore(&masked, Container::Document, ORIGIN), body);
        prop_assert!(handed_back.misplaced(&masked, Container::Document, ORIGIN).is_empty());
        let elsewhere = handed_back.misplaced(&masked, Container::Document, "https://other.example.com");
        prop_assert_eq!(elsewhere.len(), masked.matches("[REDACTED:").count());
    }
}
