//! The settings that loosen something for one request or tool, and so count only once they are accepted.

use echolot_proto::rules::{Rule, RuleVerdict};
use echolot_request::{Draft, MaskingPath, unmask_paths};
use echolot_workspace::model::Server;
use echolot_workspace::{MANIFEST, Workspace, names_target};

use crate::digest::Fingerprint;
use crate::drafts::drafts_of;
use crate::fingerprint::fingerprint_of_draft;

/// One such setting, together with what it applies to. It needs acceptance anew when that changes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Setting {
    pub file: String,
    /// What a record gets when this is accepted. Marks are stored, so their form never changes.
    pub mark: Fingerprint,
    pub clause: String,
    /// Whether only `echolot trust` accepts it.
    pub is_explicit: bool,
}

impl Setting {
    /// One of a draft's `unmask` paths.
    pub fn unmask(draft: &Draft, unmask: &MaskingPath) -> Self {
        let MaskingPath { path, file, is_of_server } = unmask;
        let target = match draft.mcp() {
            Some(mcp) if *is_of_server => format!("the server `{}`", mcp.server.slug),
            _ => target_of(draft),
        };
        let clause = format!("agents see `{path}` unmasked in the responses to {target}");
        Self { file: file.clone(), mark: Fingerprint::of(["unmask", file, path, &target]), clause, is_explicit: true }
    }

    /// A request's `only-reads`.
    pub fn reading_request(draft: &Draft) -> Self {
        let clause = format!("{} only reads, so agents send it unasked and with any body", target_of(draft));
        let mark = Fingerprint::of(["only-reads", draft.source(), &fingerprint_of_draft(draft).to_string()]);
        Self { file: draft.source().to_owned(), mark, clause, is_explicit: true }
    }

    /// One glob in a server's `only-reads`.
    pub fn reading_tools(server: &Server, glob: &str) -> Self {
        let file = Server::file_of(&server.slug);
        let clause = format!("the tools `{glob}` of `{}` only read, so agents call them unasked", server.slug);
        Self { mark: Fingerprint::of(["only-reads", &file, glob]), file, clause, is_explicit: true }
    }

    /// A rule in the manifest that allows.
    pub fn allowing_rule(rule: &Rule) -> Self {
        let clause = format!("with --trust-workspace-policy, a rule allows {}", rule.coverage());
        let mark = Fingerprint::of(["rule", &serde_json::json!(rule).to_string()]);
        Self { file: MANIFEST.to_owned(), mark, clause, is_explicit: false }
    }

    /// That rules may allow a saved request as it is now. Otherwise an edit could make any request of an allowed one.
    pub fn allowed_request(draft: &Draft) -> Self {
        let clause = format!("a rule allows this request as it is now: {}", target_of(draft));
        let mark = Fingerprint::of(["allowed", draft.source(), &fingerprint_of_draft(draft).to_string()]);
        Self { file: draft.source().to_owned(), mark, clause, is_explicit: false }
    }
}

/// All such settings in a workspace's files, whose requests and servers are `drafts`.
pub fn loosening_settings(workspace: &Workspace, drafts: &[&Draft]) -> Vec<Setting> {
    let rules = &workspace.manifest.value.agents.for_tools;
    let allowing: Vec<_> = rules.iter().filter(|rule| rule.verdict == RuleVerdict::Allow).collect();
    let mut settings: Vec<_> = allowing.iter().map(|rule| Setting::allowing_rule(rule)).collect();
    for draft in drafts {
        settings.extend(unmask_paths(draft).iter().map(|unmask| Setting::unmask(draft, unmask)));
        if draft.request.is_marked_as_reading {
            settings.push(Setting::reading_request(draft));
        }
        if let Some(mcp) = draft.mcp() {
            settings.extend(mcp.server.reading_tools.iter().map(|glob| Setting::reading_tools(&mcp.server, glob)));
        }
        if is_named_by(draft, &allowing) {
            settings.push(Setting::allowed_request(draft));
        }
    }
    settings
}

/// The setting for each saved request that one of `rules` allows.
pub fn requests_allowed_by(workspace: &Workspace, rules: &[Rule]) -> Vec<Setting> {
    let allowing: Vec<_> = rules.iter().filter(|rule| rule.verdict == RuleVerdict::Allow).collect();
    if allowing.is_empty() {
        return Vec::new();
    }
    let mut drafts = drafts_of(workspace, workspace.tree().requests);
    drafts.retain(|(_, draft)| is_named_by(draft, &allowing));
    drafts.iter().map(|(_, draft)| Setting::allowed_request(draft)).collect()
}

fn is_named_by(draft: &Draft, rules: &[&Rule]) -> bool {
    let is_request = draft.source().starts_with("requests/");
    is_request && draft.path.as_ref().is_some_and(|path| rules.iter().any(|rule| names_target(&rule.target, path)))
}

/// What a request sends to, as its file has it.
fn target_of(draft: &Draft) -> String {
    let written = draft.as_written();
    match draft.mcp() {
        Some(mcp) => format!("`{}` at the server `{}`", mcp.subject.name(), mcp.server.slug),
        None => format!("{} {}", written.method, written.url),
    }
}
