//! Tests that messages are found among noise, and that broken ones are named.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;

const ANSWER: &str = r#"{"jsonrpc":"2.0","id":1,"result":{"text":"a } \" {"}}"#;

fn messages(pieces: Vec<OutputPiece>) -> Vec<Value> {
    pieces
        .into_iter()
        .filter_map(|piece| if let OutputPiece::Message { value, .. } = piece { Some(value) } else { None })
        .collect()
}

#[test]
fn a_message_is_found_after_any_kind_of_noise() {
    let noises = [
        "Loading...",
        "sending: {\"jsonrpc\": \"2.0\", \"id\": 1, \"result\": {\"te...\n",
        "config { port: 1,\n",
        "{\"level\":\"info\"}",
        "{\"cut\":\"short",
        "{\"cut\":\n",
        "Content-Length: 53\r\n\r\n",
        "\u{feff}",
        "{{{{{{{{{{{{{{{{",
        "{\"quoted\":{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":0}}\n",
    ];
    for noise in noises {
        let pieces = Framer::default().push(format!("{noise}{ANSWER}\n").as_bytes());
        assert!(matches!(pieces[0], OutputPiece::Stray(_)), "{noise}");
        assert_eq!(messages(pieces), [serde_json::from_str::<Value>(ANSWER).unwrap()], "{noise}");
    }
}

#[test]
fn many_lines_that_open_an_object_are_not_each_scanned_to_the_end() {
    let pieces = Framer::default().push(format!("{}{ANSWER}\n", " {\"a\":\n".repeat(200_000)).as_bytes());
    assert_eq!(pieces.len(), 200_001);
    assert_eq!(messages(pieces), [serde_json::from_str::<Value>(ANSWER).unwrap()]);
}

#[test]
fn an_answer_that_is_not_json_still_names_its_request() {
    let deep = format!(r#"{{"jsonrpc":"2.0","id":7,"result":{}{}}}"#, "[".repeat(200), "]".repeat(200));
    let answers = [
        r#"{"jsonrpc": "2.0", "id": 7, "result": {"id": 3, "x": NaN}}"#,
        r#"{"result":{"id":3,"x":Infinity},"jsonrpc":"2.0","id":7}"#,
        "{\"jsonrpc\":\"2.0\",\"id\":7,\"result\":\"raw\nnewline\"}",
        &deep,
    ];
    for answer in answers {
        let pieces = Framer::default().push(format!("{answer}\n").as_bytes());
        assert!(matches!(pieces[0], OutputPiece::Broken { id: Some(7), .. }), "{pieces:?}");
    }
}

#[test]
fn an_answer_that_is_cut_short_takes_nothing_from_the_next() {
    let pieces =
        Framer::default().push(format!("{{\"jsonrpc\":\"2.0\",\"id\":7,\"result\":[1,\n{ANSWER}\n").as_bytes());
    assert!(matches!(pieces[..], [OutputPiece::Broken { id: Some(7), .. }, OutputPiece::Message { .. }]), "{pieces:?}");
}

#[test]
fn half_a_character_is_replaced_and_whole_ones_stay() {
    let answer = br#"{"jsonrpc":"2.0","id":1,"result":"\ud83d \ud83d\ude00 \\ud83d \ude00"}"#;
    for pieces in [split_whole(answer), Framer::default().push(answer)] {
        assert!(pieces.contains(&OutputPiece::Flaw(HALF_CHARACTER)));
        assert_eq!(messages(pieces)[0]["result"], "\u{fffd} 😀 \\ud83d \u{fffd}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn messages_survive_noise_and_any_chunking(
        lines in prop::collection::vec(("[a-z{}:, \\[\n]{0,20}", ".{0,20}", any::<bool>()), 0..6),
        chunk in 1..40usize,
    ) {
        let mut stream = String::new();
        let mut expected = Vec::new();
        for (noise, text, pretty) in lines {
            let message = json!({"jsonrpc": "2.0", "id": 1, "result": {"list": [{"text": text}]}});
            stream += &if pretty { format!("{noise}{message:#}\r\n") } else { format!("{noise}{message}") };
            expected.push(message);
        }
        let mut framer = Framer::default();
        let pieces = stream.as_bytes().chunks(chunk).flat_map(|bytes| framer.push(bytes)).collect();
        prop_assert_eq!(messages(pieces), expected);
    }

    #[test]
    fn no_bytes_panic(bytes in prop::collection::vec(prop::sample::select(b"{}\"\\\n:id\xff1".to_vec()), 0..80)) {
        let mut framer = Framer::default();
        for chunk in bytes.chunks(7) {
            framer.push(chunk);
        }
        prop_assert!(framer.held() <= bytes.len());
        prop_assert_eq!(messages(split_whole(&bytes)), Vec::<Value>::new());
    }
}
