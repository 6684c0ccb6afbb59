//! Old names, kept until the other crates have moved to the new ones.
//!
//! `lib.rs` and `edit/mod.rs` each re-export some of them.

use std::collections::BTreeSet;
use std::path::Path;

use echolot_proto::inspect::call::Subject;
use echolot_proto::inspect::servers::Review;
use echolot_proto::{Caller, Result};

use crate::edit::{
    self, Change, Deletion, ItemDestination, MockEdit, NewMcpCall, NewSecrets, NewServer, Relocation, RequestChange,
    RequestEdit, ServerChange, TomlDocument, TomlEntry, VariableAssignment,
};
use crate::model::{Auth, Folder, Mock, Server};
use crate::template::Variables;
use crate::{FlowFile, Parsed, RequestTree, Root, RunData, SavedRequest, Workspace, file_cache};

#[deprecated(note = "use RunData")]
pub type Data = RunData;

#[deprecated(note = "use SavedRequest")]
pub type Saved = SavedRequest;

#[deprecated(note = "use RequestTree")]
pub type Tree = RequestTree;

#[deprecated(note = "use VariableAssignment")]
pub type Assignment = VariableAssignment;

#[deprecated(note = "use ItemDestination")]
pub type Destination = ItemDestination;

#[deprecated(note = "use TomlDocument")]
pub type Document = TomlDocument;

#[deprecated(note = "use TomlEntry")]
pub type Entry = TomlEntry;

#[deprecated(note = "use echolot_workspace::is_vacant")]
pub fn is_vacant(named: Option<&Path>, caller: &Caller) -> bool {
    crate::is_vacant(named, caller)
}

impl Root {
    #[deprecated(note = "use file_cache::read_up_to")]
    pub fn recall_up_to<T, E>(&self, max_size: u64, file: &str, read: impl FnOnce() -> Result<T, E>) -> Result<T, E>
    where
        T: Clone + Send + Sync + 'static,
    {
        file_cache::read_up_to(self, max_size, file, read)
    }
}

impl TomlDocument {
    #[deprecated(note = "use merge_list for `true`, and replace_list for `false`")]
    pub fn set_list(&mut self, key: &str, identity: &[&str], entries: Vec<TomlEntry>, keep_rest: bool) {
        if keep_rest { self.merge_list(key, identity, entries) } else { self.replace_list(key, identity, entries) }
    }
}

impl MockEdit {
    #[deprecated(note = "use edit::edit_mock")]
    pub fn work_out(self, root: &Root, slug: &str) -> Result<(Change, Parsed<Mock>)> {
        edit::edit_mock(root, slug, self).map(|planned| (planned.change, planned.after))
    }
}

impl Variables {
    #[deprecated(note = "use hide_secrets")]
    pub fn veil_secrets(&mut self) {
        self.hide_secrets();
    }
}

impl Workspace {
    #[deprecated(note = "use echolot_workspace::flow_files")]
    pub fn flow_files(&self) -> Vec<FlowFile> {
        crate::flow_files(self)
    }

    #[deprecated(note = "use echolot_workspace::flow_file")]
    pub fn flow_file(&self, wanted: &str) -> Result<FlowFile> {
        crate::flow_file(self, wanted)
    }

    #[deprecated(note = "use echolot_workspace::misnamed_flows")]
    pub fn misnamed_flows(&self) -> Vec<String> {
        crate::misnamed_flows(self)
    }

    #[deprecated(note = "use echolot_workspace::spec_files")]
    pub fn spec_files(&self) -> Vec<String> {
        crate::spec_files(self)
    }

    #[deprecated(note = "use echolot_workspace::spec_file")]
    pub fn spec_file(&self, wanted: &str) -> Result<String> {
        crate::spec_file(self, wanted)
    }

    #[deprecated(note = "use echolot_workspace::spec_links")]
    pub fn linked_folders(&self) -> Vec<(String, String)> {
        crate::spec_links(self).into_iter().map(|link| (link.folder, link.spec)).collect()
    }

    #[deprecated(note = "use echolot_workspace::linked_folder")]
    pub fn linked_folder(&self, wanted: &str) -> Result<(String, Folder, String)> {
        crate::linked_folder(self, wanted).map(|linked| (linked.path, linked.folder, linked.spec))
    }

    #[deprecated(note = "use echolot_workspace::tool_listing_request")]
    pub fn listing_of(server: &Server) -> SavedRequest {
        crate::tool_listing_request(server)
    }

    #[deprecated(note = "use echolot_workspace::server_callers")]
    pub fn callers_of(&self, slug: &str) -> Vec<String> {
        crate::server_callers(self, slug)
    }

    #[deprecated(note = "use echolot_workspace::server_review")]
    pub fn review(&self, server: &Server) -> Review {
        crate::server_review(self, server)
    }

    #[deprecated(note = "use edit::save_data")]
    pub fn save_data(&self, name: &str, content: &str) -> Result<(Change, String)> {
        edit::save_data(self, name, content).map(|planned| (planned.change, planned.file))
    }

    #[deprecated(note = "use edit::save_output")]
    pub fn save_output(&self, path: &str, content: &str) -> Result<(Change, String)> {
        edit::save_output(self, path, content).map(|planned| (planned.change, planned.file))
    }

    #[deprecated(note = "use edit::output_file")]
    pub fn output_file(&self, path: &str) -> Result<String> {
        edit::output_file(self, path)
    }

    #[deprecated(note = "use edit::create_folder")]
    pub fn create_folder(&self, parent: &str, name: &str, docs: Option<String>) -> Result<(Change, String)> {
        edit::create_folder(self, parent, name, docs).map(|planned| (planned.change, planned.path))
    }

    #[deprecated(note = "use edit::save_folder_auth")]
    pub fn save_folder_auth(&self, path: &str, auth: &Auth) -> Result<(Change, Folder)> {
        edit::save_folder_auth(self, path, auth).map(|planned| (planned.change, planned.before))
    }

    #[deprecated(note = "use edit::folder_path")]
    pub fn folder_path(&self, wanted: &str) -> Result<String> {
        edit::folder_path(self, wanted)
    }

    #[deprecated(note = "use edit::slugs_in")]
    pub fn slugs_in(&self, folder: &str) -> Result<Vec<String>> {
        edit::slugs_in(self, folder)
    }

    #[deprecated(note = "use edit::move_item")]
    pub fn move_item(&self, path: &str, to: &ItemDestination) -> Result<Relocation> {
        edit::move_item(self, path, to)
    }

    #[deprecated(note = "use edit::duplicate_item")]
    pub fn duplicate_item(&self, path: &str, to: &ItemDestination) -> Result<Relocation> {
        edit::duplicate_item(self, path, to)
    }

    #[deprecated(note = "use edit::delete_item")]
    pub fn delete_item(&self, path: &str, trash: &Path) -> Result<Deletion> {
        edit::delete_item(self, path, trash)
    }

    #[deprecated(note = "use edit::create_request")]
    pub fn create_request(&self, folder: &str, edit: RequestEdit) -> Result<RequestChange> {
        edit::create_request(self, folder, edit)
    }

    #[deprecated(note = "use edit::update_request")]
    pub fn update_request(&self, path: &str, edit: RequestEdit) -> Result<RequestChange> {
        edit::update_request(self, path, edit)
    }

    #[deprecated(note = "use edit::add_server")]
    pub fn add_server(&self, server: Server) -> Result<ServerChange> {
        edit::add_server(self, server)
    }

    #[deprecated(note = "use edit::save_server")]
    pub fn save_server(&self, server: Server) -> Result<ServerChange> {
        edit::save_server(self, server)
    }

    #[deprecated(note = "use edit::save_servers")]
    pub fn save_servers(&self, servers: Vec<NewServer>) -> Result<(Change, Vec<NewSecrets>)> {
        edit::save_servers(self, servers).map(|planned| (planned.change, planned.secrets))
    }

    #[deprecated(note = "use edit::secret_keys_in_use")]
    pub fn secret_keys_in_use(&self) -> BTreeSet<String> {
        edit::secret_keys_in_use(self)
    }

    #[deprecated(note = "use edit::environment_slugs_in_use")]
    pub fn environment_slugs_in_use(&self) -> Vec<String> {
        edit::environment_slugs_in_use(self)
    }

    #[deprecated(note = "use edit::save_call")]
    pub fn save_call(
        &self,
        path: &str,
        server: &str,
        subject: &Subject,
        arguments: Option<&str>,
        has_output_schema: bool,
    ) -> Result<Change> {
        edit::save_call(self, path, &NewMcpCall { server, subject, arguments, has_output_schema })
    }
}
