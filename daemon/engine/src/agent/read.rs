mod past;
mod servers;
mod specs;

use echolot_history::StoredBody;
use echolot_workspace::Workspace;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use echolot_history::Entry;
use echolot_proto::policy::{Action, Verdict};
use echolot_proto::{Code, Error, Result};
use echolot_query::{Matches, Source, Window, jq};
use echolot_redact::MASK;
use echolot_workspace::model::{AgentRules, Auth, Environment, Variable};
use echolot_workspace::template::Binding;
use echolot_workspace::{Parsed, Saved, Tree};
use serde_json::{Map, Value, json};

use crate::gate::Effect;
use crate::scope::Scope;
use crate::send::{Content, Draft, curl};
use crate::{Call, blocking, lock};

pub struct RequestView {
    pub saved: Saved,
    /// The auth that applies, and the file that says so.
    pub auth: (Auth, String),
    pub curl: Result<String>,
    /// Why it cannot be sent, if that is so.
    pub unsupported: Option<Error>,
}

/// What an agent may do, as it stands now.
pub struct Policies {
    pub can_ask: bool,
    pub verdicts: BTreeMap<Action, Verdict>,
    pub rules: AgentRules,
    pub known_hosts: Vec<String>,
    pub protected_environments: Vec<String>,
    pub requests_sent: usize,
}

/// A redacted body, to be queried.
pub struct Opened {
    content: Content,
    program: PathBuf,
}

impl Call {
    pub(crate) async fn read(&self, what: &str) -> Result<Scope> {
        drop(self.pass(Effect::read(what)).await?);
        self.agent.scope()
    }

    /// For what is read without a method of its own.
    pub async fn look(&self, what: &str) -> Result<Arc<Workspace>> {
        self.read(what).await.map(|scope| scope.workspace)
    }

    /// With `folder`, only the requests under it.
    pub async fn requests(&self, folder: Option<&str>) -> Result<Tree> {
        let workspace = self.read("the list of requests").await?.workspace;
        let mut tree = blocking(|| workspace.tree());
        if let Some(folder) = folder {
            tree.requests = blocking(|| workspace.select(&[folder.to_owned()]))?;
        }
        Ok(tree)
    }

    pub async fn request(&self, path: &str, environment: Option<&str>) -> Result<RequestView> {
        let scope = self.read(&format!("the request {path}")).await?.enter(environment)?;
        let mut saved = scope.workspace.request(path)?;
        let draft = Draft::saved(&scope, &saved)?;
        // Credentials that were written into the file since the agent connected become known here.
        scope.redactor(&draft.sketch(&scope).map(|request| request.secrets).unwrap_or_default())?;
        let unsupported = draft.ensure_supported().err();
        let curl = curl(&scope, &draft);
        // The draft knows which of its values are examples.
        saved.request.value = draft.request;
        Ok(RequestView { curl, unsupported, auth: draft.auth, saved })
    }

    /// The workspace's variables, then each environment with its own. A secret says only whether it has a value.
    pub async fn environments(&self) -> Result<(Value, Vec<(Parsed<Environment>, Value)>)> {
        let scope = self.read("the environments").await?;
        let shared = describe_variables(&scope, &scope.workspace.manifest.value.variables);
        let described = scope.workspace.environments.iter().map(|parsed| {
            let mut inside = scope.clone();
            inside.environment = Some(parsed.value.clone());
            (parsed.clone(), describe_variables(&inside, &parsed.value.variables))
        });
        Ok((shared, described.collect()))
    }

    pub async fn history(&self, search: &str, before: Option<&str>, limit: u32) -> Result<Vec<Entry>> {
        let scope = self.read("the history").await?;
        scope.open_keyring();
        // A secret that became known after an exchange was stored must not be searchable in it.
        let (folder, redactor) = (scope.key().folder, scope.redactor(&[])?);
        let is_shown = |Entry { record, .. }: &Entry| {
            search.is_empty()
                || !record.subject.iter().chain([&record.url]).any(|it| redactor.finds_secret(it.as_bytes()))
        };
        let entries = blocking(|| self.agent.engine.history.list(&folder, search, before, limit))?;
        Ok(entries.into_iter().filter(is_shown).collect())
    }

    pub async fn response(&self, handle: &str) -> Result<Opened> {
        let scope = self.read(&format!("the response {handle}")).await?;
        let Some((entry, body)) = blocking(|| self.agent.engine.history.open(&scope.key().folder, handle.trim()))?
        else {
            // A run's id is the handle of its output.
            let journal = blocking(|| self.agent.engine.runs(&self.agent.root).read(handle)).map_err(|_| {
                Error::new(Code::NotFound, format!("There is no response with the handle `{handle}`."))
                    .hint("send_request returns a handle, and list_history lists the earlier ones.")
            })?;
            let output = StoredBody::Inline(journal.output.to_string().into_bytes());
            return Ok(self.opened(Content::stored(output, Some(scope.redactor(&[])?))?));
        };
        if let Some(error) = entry.record.error {
            return Err(Error::new(Code::NotFound, format!("That request got no response. {error}")));
        }
        // Redacted again, since more secrets may be known now than when it was stored.
        scope.open_keyring();
        Ok(self.opened(Content::stored(body, Some(scope.redactor(&[])?))?))
    }

    pub async fn policies(&self) -> Result<Policies> {
        let agent = &self.agent;
        let (scope, rules) = (self.read("the policies").await?, agent.rules()?);
        let environments = scope.workspace.environments.iter().map(|parsed| &parsed.value);
        Ok(Policies {
            can_ask: agent.engine.approvals.is_some(),
            verdicts: Action::ALL.iter().map(|action| (*action, agent.verdict(*action, &rules))).collect(),
            known_hosts: agent.known_origins(&scope)?,
            protected_environments: environments.filter(|it| it.protected).map(|it| it.slug.clone()).collect(),
            requests_sent: lock(&agent.sends).total,
            rules,
        })
    }

    pub(super) fn opened(&self, content: Content) -> Opened {
        Opened { content, program: self.agent.engine.program.clone() }
    }
}

fn describe_variables(scope: &Scope, declared: &[Variable]) -> Value {
    let secret = |is_set: bool| json!({"secret": true, "set": is_set});
    let mut described = Map::new();
    for variable in declared {
        let value = match scope.binding(variable, scope.environment.is_some()) {
            Binding::Unset { .. } => secret(false),
            _ if variable.secret => secret(true),
            _ if variable.masked => MASK.into(),
            _ => variable.value.as_str().into(),
        };
        described.insert(variable.name.clone(), value);
    }
    for captured in scope.captures.all().filter(|captured| captured.environment.as_deref() == scope.slug()) {
        described.insert(
            captured.variable.clone(),
            if captured.secret { secret(true) } else { captured.text.clone().into() },
        );
    }
    described.into()
}

impl Opened {
    pub fn jq(&self, filter: &str, window: Window) -> Result<Matches> {
        jq::run(&self.program, filter, self, window)
    }
}

impl Source for Opened {
    fn open(&self) -> Box<dyn Read + Send + '_> {
        self.content.open()
    }

    fn size(&self) -> u64 {
        self.content.size()
    }
}
