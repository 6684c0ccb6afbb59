//! All that a spec says about its folder.

use std::collections::HashMap;

use echolot_openapi::{Spec, afford};
use echolot_proto::text::{bytes, shorten};
use echolot_proto::{Code, Error, Result};
use serde_json::{Value, json};

use super::Link;
use super::auth::{Credentials, is_persons};
use super::limits::ensure_importable;
use super::lock::{Lock, digest};
use super::parts::Parts;
use super::request::{Builder, docs};
use super::servers::Bases;
use crate::Notes;
use crate::plan::Variable;

const MAX_OPERATIONS: usize = 10_000;
/// References let a small spec describe any amount.
const MAX_BYTES: usize = 128_000_000;
const MAX_GAPS: usize = 100;

pub(super) struct Wanted {
    /// The parts of its `_folder.toml`.
    pub folder: Parts,
    pub requests: Vec<WantedRequest>,
    /// Those that the workspace is to declare.
    pub variables: Vec<Variable>,
    pub notes: Notes,
}

pub(super) struct WantedRequest {
    /// Such as `POST /pets`.
    pub key: String,
    pub id: Option<String>,
    pub tag: Option<String>,
    /// What its slug is made from.
    pub title: String,
    pub parts: Parts,
}

impl Wanted {
    pub fn of(link: &Link, lock: &Lock) -> Result<Self> {
        link.spec.ensure_within_limits()?;
        let (spec, names, mut notes) = (link.spec, &lock.names, notes(link.spec));
        let (mut credentials, mut bases) = (Credentials::new(spec, &names.prefix), Bases::new(spec, names, &mut notes));
        let (mut requests, mut auths, mut room) = (Vec::new(), Vec::new(), MAX_BYTES);
        for operation in spec.operations() {
            ensure_importable(operation)?;
            let sign_in = credentials.sign_in(operation, &mut notes);
            let builder = Builder {
                operation,
                names,
                agent_tools: link.agent_tools,
                credentials: &mut credentials,
                notes: &mut notes,
            };
            let parts = builder.parts(&bases.of(operation), &sign_in);
            let fits =
                parts.iter().map(|(_, value)| value).chain([&sign_in.auth]).all(|value| afford(value, &mut room));
            if !fits || requests.len() == MAX_OPERATIONS {
                let size = bytes(MAX_BYTES as u64);
                return Err(Error::new(
                    Code::Limit,
                    format!("This has more than {MAX_OPERATIONS} operations, or {size} of requests."),
                )
                .hint("Import it in parts."));
            }
            let title = operation
                .id()
                .map(words)
                .or(operation.summary().map(|it| shorten(it, 60)))
                .unwrap_or(words(&operation.key()));
            let (id, tag) = (operation.id().map(str::to_owned), operation.tag().map(|tag| shorten(tag, 200)));
            requests.push(WantedRequest { key: operation.key(), id, tag, title, parts });
            auths.push(sign_in.auth);
        }

        if link.by_agent && auths.iter().any(is_persons) {
            notes.add("", "OAuth and digest auth are left out. A person adds them with `echolot spec apply`.");
        }
        let shared = shared_auth(&auths, lock.folder.get("auth"));
        for (request, auth) in requests.iter_mut().zip(auths).filter(|(_, auth)| *auth != shared) {
            let first_table =
                request.parts.iter().position(|(part, value)| value.is_object() || part.starts_with("example "));
            request.parts.insert(first_table.unwrap_or(request.parts.len()), ("auth".into(), auth));
        }
        let name = spec.title().map(|title| ("name".to_owned(), shorten(title, 200).into()));
        let folder = name.into_iter().chain(docs(spec.description(), false)).chain([("auth".into(), shared)]).collect();
        let secrets = credentials.secrets.into_iter().map(|name| Variable { secret: true, ..Variable::new(name, "") });
        let variables =
            bases.variables.into_iter().map(|(name, url)| Variable::new(name, url)).chain(secrets).collect();
        Ok(Self { folder, requests, variables, notes })
    }
}

/// The one that the folder has had, while it is in use, and else the most common. A folder never inherits: the
/// workspace's own credentials are not meant for this API.
fn shared_auth(auths: &[Value], locked: Option<&String>) -> Value {
    let mut uses = HashMap::<_, usize>::new();
    let digests: Vec<_> =
        auths.iter().map(digest).inspect(|digest| *uses.entry(digest.clone()).or_default() += 1).collect();
    let rank = |(auth, digest): &(&Value, &String)| (Some(*digest) == locked, auth["type"] != "none", uses[*digest]);
    auths.iter().zip(&digests).rev().max_by_key(rank).map_or(json!({"type": "none"}), |(auth, _)| auth.clone())
}

fn notes(spec: &Spec) -> Notes {
    let (mut notes, gaps) = (Notes::default(), spec.gaps());
    for gap in gaps.iter().take(MAX_GAPS) {
        let file = gap.file.split('?').next().and_then(|path| path.rsplit('/').next()).unwrap_or_default();
        notes
            .add(&format!("{file}:{}:{}", gap.line, gap.column), format!("{} That part was passed over.", gap.message));
    }
    if gaps.len() > MAX_GAPS {
        notes.add("", "More parts were passed over. `echolot spec lint` lists them.");
    }
    if spec.at("/webhooks").is_some() {
        notes.add("", "Webhooks were left out, since it is the API that sends them.");
    }
    if spec.operations().next().is_none() {
        notes.add("", "The spec has no operations under `paths`.");
    }
    notes
}

/// With a space where camel case starts a word.
pub(super) fn words(name: &str) -> String {
    let letters: Vec<_> = name.chars().take(200).collect();
    let starts_word = |at: usize| {
        let (before, after) = (letters[at - 1], letters.get(at + 1).copied().unwrap_or(' '));
        letters[at].is_uppercase()
            && (before.is_lowercase() || (before.is_alphanumeric() && after.is_lowercase() && after != 's'))
    };
    (0..letters.len())
        .flat_map(|at| (at > 0 && starts_word(at)).then_some(' ').into_iter().chain([letters[at]]))
        .collect()
}
