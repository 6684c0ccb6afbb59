//! Fuzzes the framing with damaged streams and bodies.

use super::*;

const SAMPLES: [&str; 6] = [
    "Starting...\n{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\"text\":\"a } \\\" \\ud83d\\ude00\"}}\r\n",
    "[{\"jsonrpc\":\"2.0\",\"id\":2,\"result\":[]},{\"id\":3,\"error\":{\"code\":1}}]\n",
    "{\n  \"jsonrpc\": \"2.0\",\n  \"method\": \"ping\",\n  \"params\": {\n    \"a\": {}\n  }\n}",
    "{\"jsonrpc\": \"2.0\", \"result\": NaN, \"id\": \"4\"}\n{\"level\":\"info\",\"sent\":{\"id\":1}}\n",
    "config { port: 1,\n sending {\"jsonrpc\": \"2.0\", \"id\": 5, \"result\": {\"te...\n",
    "\u{feff}Content-Length: 19\r\n\r\n{\"id\":6,\"result\":0}",
];
const NEXT: &str = r#"{"jsonrpc":"2.0","id":99,"result":{}}"#;

#[test]
fn chunks_do_not_matter_and_the_next_message_is_found_after_anything() {
    echolot_fuzz::bytes(&SAMPLES, |noise| {
        let stream = [noise, b"\n", NEXT.as_bytes(), b"\n"].concat();
        let pieces = |chunk: usize| {
            let mut framer = Framer::default();
            stream.chunks(chunk).flat_map(|bytes| framer.push(bytes)).collect::<Vec<_>>()
        };
        let whole = pieces(stream.len());
        assert_eq!(whole, pieces(1 + noise.len() % 7));
        assert!(matches!(whole.last(), Some(OutputPiece::Message { text, .. }) if text == NEXT), "{whole:?}");
    });
}

#[test]
fn a_whole_body_yields_only_messages_that_their_text_gives_too() {
    echolot_fuzz::bytes(&SAMPLES, |body| {
        for piece in split_whole(body) {
            if let OutputPiece::Message { text, value } = piece {
                assert!(is_message(&value) && parse(&text).0.is_ok_and(|again| again == value));
            }
        }
    });
}
