//! What the JavaScript side asks for, through `call` in `js/host.js`.

use serde::Deserialize;
use serde_json::Value;

use crate::bytes::{Algorithm, Encoding};
use crate::{Assigned, Level, Request};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Call {
    Get {
        level: Option<Level>,
        name: String,
    },
    Names {
        level: Option<Level>,
    },
    Set {
        level: Level,
        name: String,
        to: Option<Assigned>,
    },
    Replace {
        level: Option<Level>,
        template: String,
    },
    Body {},
    Cookies {
        url: Option<String>,
    },
    PutCookie {
        url: String,
        name: String,
        value: Option<String>,
    },
    Send {
        request: Request,
    },
    Next {
        name: Option<String>,
    },
    Skip {},
    ChecksStatus {},
    Log {
        level: String,
        text: String,
    },
    Test {
        name: String,
        skipped: Option<bool>,
        failure: Option<Failed>,
    },
    Convert {
        text: String,
        from: Encoding,
        to: Encoding,
    },
    /// Its texts are hex.
    Digest {
        algorithm: Algorithm,
        data: String,
        key: Option<String>,
    },
    Random {
        length: u16,
    },
    Validate {
        schema: Value,
        value: Value,
    },
    Sleep {
        milliseconds: u64,
    },
}

#[derive(Deserialize)]
pub(crate) struct Failed {
    pub message: String,
    pub expected: Option<String>,
    pub actual: Option<String>,
    pub stack: String,
}
