//! What one command or tool call sees: a workspace as it was when the call began, an environment, and variables.

pub(crate) mod definitions;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use echolot_proto::send::Pair;
use echolot_proto::{Caller, Error, Result};
use echolot_redact::names::looks_like_credential;
use echolot_redact::{Redactor, is_short};
use echolot_script::VariableLevel;
use echolot_workspace::model::{Capture, CaptureScope, Environment, Server, Variable};
use echolot_workspace::template::{Binding, SecretUse, Variables};
use echolot_workspace::{Root, Workspace, names};

use crate::captures::{Captured, Captures, Scripted, is_secret, recipe};
use crate::cookies::CookieJar;
use crate::facts::WorkspaceFacts;
use crate::known_secrets::SecretKind;
use crate::stored::StoredSecrets;

/// The variables of one call, and all that their values come from.
#[derive(Clone)]
pub struct Scope {
    pub workspace: Arc<Workspace>,
    pub facts: Arc<WorkspaceFacts>,
    pub caller: Arc<Caller>,
    /// Who made the call, and so supplied and captured its values.
    pub actor: ActorKind,
    pub environment: Option<Environment>,
    /// The environment that the command was started with. A plain `ECHOLOT_SECRET_…` is meant for that one.
    started_with: Option<String>,
    /// A copy of the actor's captures, so that nothing changes between a question and the send that it was about.
    pub captures: Captures,
    pub cookies: Arc<Mutex<CookieJar>>,
    /// The values that came with the call or its data row, the strongest last.
    supplied: Vec<(String, Binding)>,
    /// The names that came with the call and that none of its requests reads, so probably wrong ones.
    pub misnamed: Vec<String>,
    pub credentials: Credentials,
    pub examples: ExampleUse,
    pub stored: Arc<StoredSecrets>,
    pub reviews: Arc<dyn ServerReviews>,
    is_headless: bool,
}

/// What a new scope is made of.
pub struct ScopeParts {
    pub workspace: Workspace,
    pub facts: Arc<WorkspaceFacts>,
    pub caller: Arc<Caller>,
    pub actor: ActorKind,
    /// The slug of the environment that the command was started with.
    pub started_with: Option<String>,
    pub stored: StoredSecrets,
    pub reviews: Arc<dyn ServerReviews>,
    /// Without a daemon, no capture outlives its command.
    pub is_headless: bool,
}

/// All that preparing a request knows of its actor. What a person types may be a secret, and what an agent types is none.
#[derive(Clone, Copy, PartialEq)]
pub enum ActorKind {
    Person,
    Agent,
}

/// Tells whether a person has reviewed an MCP server as it is now. One that waits for that is never prepared.
pub trait ServerReviews: Send + Sync {
    fn awaits_review(&self, workspace: &Workspace, server: &Server) -> bool;
}

/// When an example may go out in the place of a value.
#[derive(Clone, Copy, PartialEq)]
pub enum ExampleUse {
    Never,
    /// For a person's `send` and `run`, who see the warning.
    InReads,
    Always,
}

impl ExampleUse {
    pub fn on_command_line(has_examples_flag: bool) -> Self {
        if has_examples_flag { Self::Always } else { Self::InReads }
    }
}

/// What a scope's secrets give.
#[derive(Clone, Copy, PartialEq)]
pub enum Credentials {
    Real,
    RealButForMocks,
    StandIns,
}

impl Scope {
    /// A scope outside of any environment, with no captures.
    pub fn new(parts: ScopeParts) -> Self {
        Self {
            workspace: Arc::new(parts.workspace),
            facts: parts.facts,
            caller: parts.caller,
            actor: parts.actor,
            environment: None,
            started_with: parts.started_with,
            captures: Captures::default(),
            cookies: Arc::default(),
            supplied: Vec::new(),
            misnamed: Vec::new(),
            credentials: Credentials::Real,
            examples: ExampleUse::Never,
            stored: Arc::new(parts.stored),
            reviews: parts.reviews,
            is_headless: parts.is_headless,
        }
    }

    /// Moves into the named environment, or else into the one that the command started with.
    pub fn enter(mut self, environment: Option<&str>) -> Result<Self> {
        self.workspace.manifest.usable()?;
        let wanted = environment.or(self.started_with.as_deref());
        self.environment = wanted.map(|wanted| self.workspace.environment(wanted).cloned()).transpose()?;
        Ok(self)
    }

    /// The same scope without an environment, and then in each usable one.
    pub fn in_each_environment(&self) -> impl Iterator<Item = Self> {
        let usable = self.workspace.environments.iter().filter_map(|parsed| parsed.usable().ok());
        [None]
            .into_iter()
            .chain(usable.map(Some))
            .map(|environment| Self { environment: environment.cloned(), ..self.clone() })
    }

    /// Without the call's own variables and the captures: what the files alone say.
    pub fn without_call(&self) -> Self {
        Self { supplied: Vec::new(), captures: Captures::default(), credentials: Credentials::Real, ..self.clone() }
    }

    /// What an agent typed is no secret. Masking it would let the agent hide text from the person who approves.
    pub fn supply(&mut self, variables: &[Pair]) {
        let is_persons = self.actor == ActorKind::Person;
        self.credentials = if is_persons { Credentials::Real } else { Credentials::RealButForMocks };
        for Pair { name, value } in variables {
            let secret = is_persons && (looks_like_credential(name) || self.workspace_declares_secret(name));
            self.supplied.push((name.trim().to_owned(), Binding::Supplied { template: value.clone(), secret }));
        }
    }

    /// Ranks above all else.
    pub fn bind(&mut self, name: &str, binding: Binding) {
        self.supplied.push((name.to_owned(), binding));
    }

    /// A data file's row, which ranks just below the call's own variables and is never read as a template.
    pub fn add_row(&mut self, row: &[Pair]) {
        for Pair { name, value } in row.iter().rev() {
            let secret = looks_like_credential(name) || self.workspace_declares_secret(name);
            self.supplied.insert(
                0,
                (name.clone(), Binding::Data { text: value.clone(), secret, issuer: None, scripted: false }),
            );
        }
    }

    fn workspace_declares_secret(&self, name: &str) -> bool {
        self.declared().any(|variable| variable.name == name && variable.masked)
    }

    pub fn slug(&self) -> Option<&str> {
        self.environment.as_ref().map(|environment| environment.slug.as_str())
    }

    pub fn is_protected(&self) -> bool {
        self.environment.as_ref().is_some_and(|environment| environment.protected)
    }

    /// The variables of the workspace and of every environment.
    pub fn declared(&self) -> impl Iterator<Item = &Variable> {
        let environments = self.workspace.environments.iter().flat_map(|parsed| &parsed.value.variables);
        self.workspace.manifest.value.variables.iter().chain(environments)
    }

    /// From here on, the keyring's secrets have their values, and they and every stored token are masked.
    pub fn open_keyring(&self) {
        self.stored.open(&self.caller);
    }

    /// A redactor for every secret that this call could meet, `uses` among them.
    pub fn redactor(&self, uses: &[SecretUse]) -> Result<Redactor> {
        let given = self.caller.environment.iter().filter(|(name, _)| name.starts_with(Variable::SECRET_PREFIX));
        // A short value under a credential's name, such as `admin`, is masked once a request uses it.
        let is_written = |it: &&Variable| it.masked && !it.value.contains("{{") && (it.secret || !is_short(&it.value));
        let declared = given.map(|(_, value)| value).chain(self.declared().filter(is_written).map(|it| &it.value));
        let captured = self.captures.all().filter(|it| it.secret).filter_map(|it| it.text.as_deref());
        let mut values: Vec<_> =
            declared.chain(self.stored.masked()).map(|it| (SecretKind::Declared, it.as_str())).collect();
        values.extend(captured.map(|value| (SecretKind::Captured, value)));
        values.extend(uses.iter().map(|secret| (SecretKind::of(secret), secret.value.as_str())));
        self.facts.secrets.learn(&values)
    }

    pub fn redact_error(&self, error: Error) -> Error {
        let redactor = self.known_redactor();
        Error { message: redactor.text(&error.message), hint: error.hint.map(|hint| redactor.text(&hint)), ..error }
    }

    /// Where a capture's value goes. Nothing captured in a protected environment is visible from another.
    pub fn captured(&self, capture: &Capture, text: Option<String>, issuer: Option<String>) -> Captured {
        let is_shared = capture.scope == CaptureScope::Workspace && !self.is_protected();
        Captured {
            variable: capture.variable.clone(),
            environment: self.slug().filter(|_| !is_shared).map(str::to_owned),
            collection: None,
            text,
            secret: is_secret(capture) || self.workspace_declares_secret(&capture.variable),
            issuer,
            recipe: recipe(capture),
            level: if is_shared { VariableLevel::Collection } else { VariableLevel::Environment },
            scripted: None,
            withheld: None,
            outdated_by: None,
        }
    }

    /// The same for a variable that the script in `file` sets. It starts out unset.
    pub fn set_by_script(&self, level: VariableLevel, name: &str, file: &str) -> Captured {
        let is_shared = level < VariableLevel::Environment && !self.is_protected();
        Captured {
            variable: name.to_owned(),
            environment: self.slug().filter(|_| !is_shared).map(str::to_owned),
            collection: None,
            text: None,
            secret: looks_like_credential(name) || self.workspace_declares_secret(name),
            issuer: Some(file.to_owned()),
            recipe: format!("{name} from {file}"),
            level,
            scripted: Some(Scripted { is_unset: true, ..Scripted::default() }),
            withheld: None,
            outdated_by: None,
        }
    }

    pub fn binding(&self, variable: &Variable, in_environment: bool) -> Binding {
        let written = Binding::Authored { template: variable.value.clone(), secret: variable.masked };
        if !variable.secret {
            return written;
        }
        let (name, places) = (&variable.name, self.secret_places(&variable.name, in_environment));
        let keys: Vec<_> = places.iter().map(|place| Variable::secret_key(name, *place)).collect();
        if let Some(text) = keys.iter().find_map(|key| self.caller.variable(key)) {
            return Binding::Data {
                text: text.trim_end_matches(['\r', '\n']).into(),
                secret: true,
                issuer: None,
                scripted: false,
            };
        }
        match places.iter().find_map(|place| self.stored.binding(*place, name)) {
            Some(stored) => stored,
            None if !variable.value.is_empty() => written,
            None => {
                let command = self.command(&["secret", "set", name], self.slug().filter(|_| in_environment));
                let or_store =
                    self.stored.shelf.ensure_on().map_or(String::new(), |()| format!(", or run `{command}`"));
                Binding::unset_secret(name, format!("Set {} where Echolot is started{or_store}.", keys.join(" or ")))
            }
        }
    }

    /// Whose value of a secret counts here, the strongest first: this environment's, and the whole workspace's.
    pub fn secret_places(&self, name: &str, in_environment: bool) -> Vec<Option<&str>> {
        let plain = Variable::secret_key(name, None);
        // A secret named `prod__token` must not read the token of `prod`.
        let mut environments = self.workspace.environments.iter().map(|parsed| &parsed.value.slug);
        let is_anothers = environments.any(|slug| plain.starts_with(&Variable::secret_key("", Some(slug))));
        let plain_counts = !is_anothers && (!in_environment || self.slug() == self.started_with.as_deref());
        self.slug().map(Some).into_iter().chain(plain_counts.then_some(None)).collect()
    }

    /// A command line for a person to copy. It names the workspace, since an agent's person may be anywhere.
    pub fn command(&self, words: &[&str], environment: Option<&str>) -> String {
        let root = self.workspace.root.path().to_string_lossy();
        let options = environment.map(|slug| ["--env", slug]).into_iter().flatten().chain(["-w", &root]);
        let quote = |word: &str| shlex::try_quote(word).unwrap_or_default().into_owned();
        ["echolot"].into_iter().chain(words.iter().copied()).chain(options).map(quote).collect::<Vec<_>>().join(" ")
    }

    /// Says where to define a variable that has no value.
    pub fn remedy(&self, name: &str, variables: &Variables) -> String {
        if self.workspace.root == Root::nowhere() {
            return format!("Give it with --var {name}=VALUE, or name a workspace with -w.");
        }
        let defines = |environment: &&Environment| environment.variables.iter().any(|variable| variable.name == name);
        let environments = self.workspace.environments.iter().map(|parsed| &parsed.value).filter(defines);
        let slugs: Vec<_> = environments.map(|environment| environment.slug.as_str()).collect();
        if !slugs.is_empty() {
            return format!("Choose an environment that defines it: {}.", slugs.join(", "));
        }
        let requests = self.workspace.tree().requests;
        let mut captures =
            requests.iter().flat_map(|saved| saved.request.value.captures.iter().map(move |it| (&saved.path, it)));
        if let Some((path, capture)) = captures.find(|(_, capture)| capture.variable == name) {
            if !(self.actor == ActorKind::Person && self.is_headless) {
                return format!("The request `{path}` captures it, so send or run that one first.");
            }
            let is_savable = !self.captured(capture, None, None).secret;
            let save = if is_savable { "send that one with --save-captures, " } else { "" };
            return format!(
                "The request `{path}` captures it, but only the daemon keeps a capture between commands. \
             Send both in one `echolot run`, {save}give --var {name}=VALUE, or run `echolot daemon start` first."
            );
        }
        let file = self.slug().map_or_else(|| echolot_workspace::MANIFEST.to_owned(), Environment::file_of);
        names::did_you_mean(name, variables.names())
        .unwrap_or_else(|| format!("Define it under [[variables]] in {file}, or give it with the call. For literal braces, write {{{{'{{{{'}}}}."))
    }

    /// A redactor for the secrets that the workspace has met so far. Unlike [`Self::redactor`], it learns no more.
    pub fn known_redactor(&self) -> Redactor {
        self.facts.secrets.redactor()
    }

    /// The workspace's folder, by which history and the trust store know it.
    pub fn folder(&self) -> String {
        self.workspace.root.path().to_string_lossy().into_owned()
    }

    /// The names of the values that came with the call, without those of a data row.
    pub fn supplied_names(&self) -> BTreeSet<&String> {
        let given = self.supplied.iter().filter(|(_, binding)| matches!(binding, Binding::Supplied { .. }));
        given.map(|(name, _)| name).collect()
    }

    /// Reads a leading `~` as the caller's home, since no shell stands between a file and the process to do that.
    pub fn expand_home(&self, path: &str) -> PathBuf {
        let below_home = if path == "~" { Some("") } else { path.strip_prefix("~/") };
        match (below_home, self.caller.variable("HOME")) {
            (Some(rest), Some(home)) => PathBuf::from(home).join(rest),
            _ => path.into(),
        }
    }
}
