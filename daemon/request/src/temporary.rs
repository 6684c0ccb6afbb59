//! The former names of public items, kept until their users in other crates have moved.

use echolot_workspace::Root;
use echolot_workspace::template::Variables;

use crate::captures::Captured;
use crate::scope::Scope;
use crate::scope::remedies::{command_line, remedy_for_variable};
use crate::stored::secrets_key_of_folder;

#[deprecated(note = "use secrets_key_of_folder")]
pub fn shelf_of_folder(root: &Root) -> String {
    secrets_key_of_folder(root)
}

impl Scope {
    #[deprecated(note = "use echolot_request::remedy_for_variable")]
    pub fn remedy(&self, name: &str, variables: &Variables) -> String {
        remedy_for_variable(self, name, variables)
    }

    #[deprecated(note = "use echolot_request::command_line")]
    pub fn command(&self, words: &[&str], environment: Option<&str>) -> String {
        command_line(self, words, environment)
    }
}

impl Captured {
    #[deprecated(note = "use outlives_run")]
    pub fn is_lasting(&self) -> bool {
        self.outlives_run()
    }
}
