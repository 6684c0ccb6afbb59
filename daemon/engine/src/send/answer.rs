use std::io::Read;

use echolot_history::StoredBody;
use echolot_http::{Body, Charset};
use echolot_proto::send::Pair;
use echolot_proto::{Error, Result};
use echolot_query::Source;
use echolot_redact::Redactor;

use super::mcp::McpAnswer;

/// A response as checks and captures see it.
#[derive(Clone)]
pub(crate) struct Answer {
    pub status: u16,
    pub headers: Vec<Pair>,
    pub cookies: Vec<String>,
    pub time_ms: u64,
    pub size: u64,
    pub body: Content,
    pub mcp: Option<McpAnswer>,
}

/// A body, converted to UTF-8 and redacted as it is read.
#[derive(Clone)]
pub(crate) struct Content {
    pub body: Body,
    pub charset: Option<Charset>,
    pub redactor: Option<Redactor>,
}

impl Answer {
    /// Repeated headers are joined, as HTTP allows.
    pub fn header(&self, name: &str) -> Option<String> {
        let named = self.headers.iter().filter(|header| header.name.eq_ignore_ascii_case(name.trim()));
        named.map(|header| header.value.clone()).reduce(|all, next| format!("{all}, {next}"))
    }

    /// The name and value of each cookie that was set, the latest first.
    pub fn cookie_values(&self) -> impl Iterator<Item = (&str, &str)> {
        let pairs = self.cookies.iter().rev().filter_map(|cookie| cookie.split(';').next()?.split_once('='));
        pairs.map(|(name, value)| (name.trim(), value.trim()))
    }

    pub fn redacted(&self, redactor: &Redactor) -> Self {
        Self {
            headers: redact_headers(&self.headers, redactor),
            cookies: self.cookies.iter().map(|cookie| redactor.header("set-cookie", cookie)).collect(),
            body: Content { redactor: Some(redactor.clone()), ..self.body.clone() },
            mcp: self.mcp.clone(),
            ..*self
        }
    }
}

pub(super) fn redact_headers(headers: &[Pair], redactor: &Redactor) -> Vec<Pair> {
    headers.iter().map(|Pair { name, value }| Pair::new(redactor.text(name), redactor.header(name, value))).collect()
}

impl Content {
    pub fn stored(stored: StoredBody, redactor: Option<Redactor>) -> Result<Self> {
        let body = match stored {
            StoredBody::Inline(bytes) => Body::in_memory(bytes),
            StoredBody::File(file) => Body::in_file(file).map_err(|cause| Error::io("read the stored body", cause))?,
        };
        Ok(Self { body, charset: None, redactor })
    }

    pub fn reader(&self) -> Box<dyn Read + Send> {
        let redact = |source| -> Box<dyn Read + Send> {
            match &self.redactor {
                Some(redactor) => Box::new(redactor.reader(source)),
                None => source,
            }
        };
        let bytes = self.body.reader();
        let Some(charset) = self.charset else { return redact(bytes) };
        // A wrong charset would turn a secret into other characters, from which it can be had back.
        let bytes = if self.redactor.is_some() && charset.may_disguise(&self.body) { redact(bytes) } else { bytes };
        redact(Box::new(charset.decode(bytes)))
    }
}

impl Source for Content {
    fn open(&self) -> Box<dyn Read + Send + '_> {
        self.reader()
    }

    fn size(&self) -> u64 {
        self.body.size()
    }
}
