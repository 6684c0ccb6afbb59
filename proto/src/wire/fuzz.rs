//! Feeds damaged lines to the parser of frames.

use super::*;
use crate::hello::Hello;

const SAMPLES: [&str; 5] = [
    r#"{"jsonrpc":"2.0","id":1,"method":"hello","params":{"protocol":{"min":1,"max":1},"role":"control","caller":{}}}"#,
    r#"{"jsonrpc":"2.0","method":"event","params":{"id":2,"event":{"text":"a\nb\u00e9","list":[1.50,null]}}}"#,
    r#"{"jsonrpc":"2.0","id":3,"result":[{"ok":true},123456789012345678901234567890]}"#,
    r#"{"id":null,"error":{"code":-32602,"data":{"code":"usage","message":"No.","hint":"Try this."}}}"#,
    r#"[4,"event",{"id":4},null,null]"#,
];

#[test]
fn a_line_is_refused_or_is_a_frame_that_survives_being_written_again() {
    assert!(SAMPLES.iter().all(|line| Frame::parse(line.as_bytes()).is_ok()));
    echolot_fuzz::bytes(&SAMPLES, |line| match Frame::parse(line) {
        Ok(frame) => {
            let written = Frame::parse(line).unwrap().into_line();
            assert_eq!(written.find('\n'), Some(written.len() - 1));
            assert_eq!(Frame::parse(written.as_bytes()).unwrap(), frame);
            if let Frame::Call { params, .. } = frame {
                assert!(decode::<Hello>(params).err().is_none_or(|error| error.hint.is_some()));
            }
        }
        Err(error) => assert_eq!(error.code, Code::Usage),
    });
}
