//! A response's masked body, as tools query it.

use std::io::Read;
use std::path::PathBuf;

use echolot_pipeline::BodyView;
use echolot_proto::Result;
use echolot_query::{BodySource, MatchWindow, QueryMatches, jq};

use crate::context::Context;

/// A response's body with its secrets masked, which a tool can query.
pub struct OpenedBody {
    content: BodyView,
    /// The running binary, which runs jq in a process of its own.
    program: PathBuf,
}

impl OpenedBody {
    pub(crate) fn new(context: &Context, content: BodyView) -> Self {
        Self { content, program: context.engine.program.clone() }
    }

    /// Runs a jq filter over the body, and returns the results that lie in `window`.
    pub fn jq(&self, filter: &str, window: MatchWindow) -> Result<QueryMatches> {
        jq::run(&self.program, filter, self, window)
    }
}

impl BodySource for OpenedBody {
    fn open(&self) -> Box<dyn Read + Send + '_> {
        self.content.open()
    }

    fn size(&self) -> u64 {
        self.content.size()
    }
}
