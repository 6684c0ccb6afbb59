//! What each kind of file holds, and how it is read.

mod agents;
mod assertion;
mod auth;
mod capture;
mod environment;
mod flow;
mod folder;
mod graphql;
mod manifest;
mod mock;
mod network;
mod oauth;
mod request;
mod server;
mod settings;
mod spec;
mod upload;
mod variable;

pub use agents::{AgentRules, AllowedHost};
pub use assertion::{Assertion, Comparison, Target};
pub use auth::Auth;
pub use capture::{Capture, CaptureScope, CaptureSource};
pub use environment::Environment;
pub(crate) use flow::read_flow;
pub use folder::Folder;
pub use graphql::Graphql;
pub use manifest::Manifest;
pub use mock::{Mock, MockResponse, Route, Rule, RuleSource, Scenario};
pub use network::{Certificates, Proxy};
pub use oauth::{GrantKind, OAuth2, ServerOAuth};
pub use request::{Body, Kind, McpCall, Request};
pub use server::Server;
pub use settings::{HttpVersion, RedirectMethod, Settings};
use spec::spec_file;
pub use spec::{SPECS, spec_path};
pub(crate) use upload::Beside;
pub use upload::{BodyFile, Part, Upload};
pub use variable::{Argument, Variable};

/// An enum whose variants are words in a file.
pub trait Word: Copy + PartialEq + 'static {
    const WORDS: &[(&str, Self)];

    fn word(self) -> &'static str {
        Self::WORDS.iter().find(|(_, variant)| *variant == self).map_or("", |(word, _)| word)
    }

    fn from_word(word: &str) -> Option<Self> {
        Self::WORDS.iter().find(|(known, _)| *known == word).map(|(_, variant)| *variant)
    }
}
