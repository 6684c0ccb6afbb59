//! Earlier names that other crates still use.

use std::io;

use echolot_proto::Result;
use echolot_proto::specs::{Finding, Lint};
use echolot_workspace::Root;
use serde_json::Value;

use crate::{CheckedMessage, Spec, SpecCache, SpecLoader, SpecOperation};

#[deprecated(note = "use SpecCache")]
pub type Cache = SpecCache;
#[deprecated(note = "use SpecLoader")]
pub type Loader = SpecLoader;
#[deprecated(note = "use CheckedMessage")]
pub type Message<'a> = CheckedMessage<'a>;
#[deprecated(note = "use SpecOperation")]
pub type Operation<'a> = SpecOperation<'a>;

impl Spec {
    #[deprecated(note = "use load_spec")]
    pub fn load(
        location: &str,
        text: String,
        read: impl FnMut(&str) -> io::Result<String>,
    ) -> Result<Self, Box<Finding>> {
        crate::load_spec(location, text, read)
    }

    #[deprecated(note = "use read_spec")]
    pub fn read(root: &Root, file: &str) -> Result<Self> {
        crate::read_spec(root, file)
    }

    #[deprecated(note = "use neighbour_reader")]
    pub fn neighbours(root: &Root, file: &str) -> impl Fn(&str) -> io::Result<String> + use<> {
        crate::neighbour_reader(root, file)
    }

    #[deprecated(note = "use the function lint_report")]
    pub fn lint_report(loaded: Result<&Self, &Finding>) -> Lint {
        crate::lint_report(loaded)
    }
}

impl SpecOperation<'_> {
    #[deprecated(note = "use the function check_response")]
    pub fn check_response(&self, status: u16, message: CheckedMessage) -> Vec<String> {
        crate::check_response(*self, status, message)
    }

    #[deprecated(note = "use outline_operation")]
    pub fn outline(&self) -> Value {
        crate::outline_operation(*self)
    }
}
