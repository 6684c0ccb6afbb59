//! What agents wrote besides requests: variables, folders' auth and servers. Whatever is made of one of those only
//! proposes its reach, as a request does that an agent wrote. See `gate::reach`.

use std::collections::HashSet;

use echolot_history::{AgentsTexts, Reach};
use echolot_proto::inspect::servers::Launch;
use echolot_proto::{Code, Error, Result};
use echolot_workspace::model::{Auth, Variable};
use echolot_workspace::{Saved, Workspace};

use crate::gate::reach::Survey;
use crate::scope::Scope;
use crate::{Agent, Engine, lock};

/// Something that an agent writes. It is remembered by its content, so it stays the agent's until a person changes it.
pub(crate) enum Authored<'a> {
    /// A request's or a server's.
    Url(&'a str),
    Variable(&'a str, &'a str),
    FolderAuth(&'a Auth),
    Server(&'a Launch),
    /// Its path and its content.
    File(&'a str, &'a str),
}

impl Authored<'_> {
    pub fn text(&self) -> String {
        let parts = match self {
            Self::Url(url) => return (*url).to_owned(),
            Self::Variable(name, value) => vec!["variable", name.trim(), value],
            Self::FolderAuth(auth) => ["auth", auth.type_name()].into_iter().chain(auth.credential()).collect(),
            Self::Server(launch) => ["server"].into_iter().chain(launch.texts().into_iter().map(str::trim)).collect(),
            Self::File(file, content) => vec!["file", file, content],
        };
        parts.join("\0")
    }

    pub fn is_among(&self, texts: &AgentsTexts) -> bool {
        texts.contains(&self.text())
    }
}

/// Whether an agent wrote the request, the auth that it inherits, or its server.
pub(crate) fn wrote_request(texts: &AgentsTexts, workspace: &Workspace, saved: &Saved) -> bool {
    let request = &saved.request.value;
    let mut auths = [&request.auth].into_iter().chain(saved.folders.iter().rev().map(|folder| &folder.value.auth));
    let inherited = auths.find(|auth| **auth != Auth::Inherit).filter(|_| request.auth == Auth::Inherit);
    let server = request.mcp.as_ref().and_then(|call| workspace.server(&call.server).ok());
    Authored::Url(&request.url).is_among(texts)
        || inherited.is_some_and(|auth| auth.credential().is_some() && Authored::FolderAuth(auth).is_among(texts))
        || server.is_some_and(|server| Authored::Server(&server.value.launch).is_among(texts))
}

/// Whether an agent wrote the value that one of `names` has in the scope's environment, or else in its workspace.
pub(crate) fn wrote_any<'a>(texts: &AgentsTexts, scope: &Scope, names: impl IntoIterator<Item = &'a String>) -> bool {
    let declared =
        scope.workspace.manifest.value.variables.iter().chain(scope.environment.iter().flat_map(|it| &it.variables));
    let mut counting = names.into_iter().filter_map(|name| declared.clone().rfind(|it| it.name == *name));
    counting.any(|Variable { name, value, .. }| Authored::Variable(name, value).is_among(texts))
}

/// An agent replaces only a data file that an agent or a flow saved, and nobody has changed since.
pub(crate) fn refuse_persons_file(engine: &Engine, scope: &Scope, file: &str) -> Result<()> {
    let (root, texts) = (&scope.workspace.root, engine.history.agents_texts(&scope.key())?);
    if root.holds(file) && !root.read_text(file).is_ok_and(|old| Authored::File(file, &old).is_among(&texts)) {
        return Err(
            Error::new(Code::Refused, format!("Refused: {file} is a person's file.")).hint("Choose another name.")
        );
    }
    Ok(())
}

pub(crate) fn note_replaceable(engine: &Engine, scope: &Scope, file: &str, content: &str) -> Result<()> {
    let saved = Authored::File(file, content.strip_prefix('\u{feff}').unwrap_or(content));
    engine.history.add_agents_text(&scope.key(), &saved.text())
}

impl Agent {
    /// Runs `write`, after which `authored` is the agent's. What was known before stays known, and nothing else is.
    pub(crate) fn write_as_author(
        &self,
        scope: &Scope,
        authored: &[Authored],
        write: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        if authored.is_empty() {
            return write();
        }
        let (history, key) = (&self.engine.history, scope.key());
        scope.open_keyring();
        let (before, vouched) = (Survey::take(&self.engine, scope)?, history.all_vouched(&key)?);
        let known =
            before.entries().into_iter().filter(|(reach, is_proposed)| !**is_proposed || vouched.contains(*reach));
        let known: HashSet<Reach> = known.map(|(reach, _)| reach.clone()).collect();
        history.note_authorship(&key, &authored.iter().map(Authored::text).collect::<Vec<_>>(), &known)?;
        write()?;

        // Once a person vouches for what is new, this connection need not reconnect. Asking what it knows first
        // completes its survey with the keyring's secrets.
        self.known_origins(scope)?;
        let mut after = scope.clone();
        after.workspace = Workspace::load(self.root.clone()).into();
        let (after, mut survey) = (Survey::take(&self.engine, &after)?, lock(self.survey()?));
        let new =
            after.entries().into_iter().filter(|(reach, _)| !known.contains(*reach)).map(|(reach, _)| (reach, &true));
        let all = survey.entries().into_iter().chain(new).map(|(reach, is_proposed)| (reach.clone(), *is_proposed));
        *survey = Survey::of(all.collect(), survey.scripts.clone());
        self.keep_survey(&survey);
        Ok(())
    }
}
