//! A person's `import`.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use echolot_http::Outgoing;
use echolot_import::{FORMATS, Plan, Staged};
use echolot_proto::import::{Import, Imported, ImportedSecret, MAX_IMPORT, Source};
use echolot_proto::inspect::servers::{self, NewSecret};
use echolot_proto::workspace::{Init, Location};
use echolot_proto::{Code, Error, Result};
use echolot_workspace::edit::is_vacant;
use echolot_workspace::model::Settings;
use echolot_workspace::{MANIFEST, Root, Workspace, names, read_named};
use url::Url;

use crate::stored::Stored;
use crate::{Person, block_on, blocking};

enum Found {
    Plan(Box<Plan>),
    Servers(Vec<echolot_client_configs::Entry>),
}

impl Person {
    pub async fn import(&self, Import { workspace: location, source }: Import) -> Result<Imported> {
        let is_new = is_vacant(location.as_deref(), &self.caller);
        let existing = if is_new { None } else { Some(self.load(&location)?) };
        let (text, file) = match source {
            Source::Text(text) => (text, None),
            Source::File(file) => (read(&self.caller.resolve(&file))?, Some(self.caller.resolve(file))),
            Source::Url(url) => (self.download(&url, existing.as_ref()).await?, None),
        };
        blocking(|| {
            // Nothing is made before the source is known to be good.
            let found = recognise(&text, file.as_deref())?;
            match existing {
                Some(workspace) => self.import_into(&workspace, found, file),
                None => self.import_into_new(location, found, file),
            }
        })
    }

    fn import_into_new(&self, folder: Location, found: Found, file: Option<PathBuf>) -> Result<Imported> {
        let is_named_well = |plan: &Plan| plan.items.iter().any(|item| item.name == plan.name);
        let is_in_place = self.caller.directory.extension().is_some_and(|ending| ending == "echolot");
        let default_name = match &found {
            Found::Plan(plan) if is_named_well(plan) && !is_in_place => Some(names::slug(&plan.name)),
            _ => None,
        };
        let was_there = folder.as_ref().map_or(is_in_place, |folder| self.caller.resolve(folder).exists());
        let made = self.init(Init { folder, files: vec![(MANIFEST.into(), String::new())], default_name })?.path;
        let imported = self.import_into(&Workspace::load(Root::at(&made)?), found, file).inspect_err(|_| {
            // Only an empty folder can be removed so.
            let _ = fs::remove_file(made.join(MANIFEST))
                .and_then(|()| if was_there { Ok(()) } else { fs::remove_dir(&made) });
        })?;
        Ok(Imported { made_workspace: true, ..imported })
    }

    fn import_into(&self, workspace: &Workspace, found: Found, file: Option<PathBuf>) -> Result<Imported> {
        match found {
            Found::Plan(mut plan) => {
                plan.review_scripts(|source| {
                    let word = |name| format!("A script uses `{name}`, which is not available, and will stop there.");
                    echolot_script::lacks(source).into_iter().map(|lack| word(lack.name)).collect()
                });
                let Staged { change, report, secrets, .. } =
                    plan.stage(workspace, file.as_deref().and_then(Path::parent))?;
                self.permit().write(&change)?;
                Ok(Imported { secrets: self.store_imported(workspace, secrets), ..report })
            }
            Found::Servers(entries) => {
                let mut import = servers::Import { ok: true, files: Vec::new() };
                self.import_entries(&workspace.root, file.unwrap_or("-".into()), Ok(entries), &mut import)?;
                let (kind, workspace) = ("MCP client configuration".into(), workspace.root.path().to_owned());
                Ok(Imported { kind, workspace, servers: Some(import), ..Imported::default() })
            }
        }
    }

    fn store_imported(
        &self,
        workspace: &Workspace,
        secrets: Vec<(ImportedSecret, Option<String>)>,
    ) -> Vec<ImportedSecret> {
        let stored = Stored::of(&self.engine, workspace, &self.caller);
        // A locked keyring is waited for only once.
        let mut trouble = None;
        let store = |(ImportedSecret { secret, environment }, value): (ImportedSecret, Option<String>)| {
            let outcome = value.map(|value| {
                if stored.binding(environment.as_deref(), &secret.name).is_some() {
                    return Err("The keyring has a value under that name already, and keeps it.".to_owned());
                }
                if trouble.is_none() {
                    trouble = block_on(stored.shelf.set_secret(environment.as_deref(), &secret.name, &value)).err();
                }
                trouble.as_ref().map_or(Ok(()), |error| Err(error.message.clone()))
            });
            let secret =
                NewSecret { stored: outcome == Some(Ok(())), not_stored: outcome.and_then(Result::err), ..secret };
            ImportedSecret { secret, environment }
        };
        secrets.into_iter().map(store).collect()
    }

    /// It does not go into history, where the credentials in it would be kept.
    async fn download(&self, url: &str, workspace: Option<&Workspace>) -> Result<String> {
        let workspace = workspace.map_or_else(Workspace::empty, |it| Workspace::load(it.root.clone()));
        let (scope, settings) =
            (self.scope(workspace, None, &[])?, Settings { max_size: MAX_IMPORT, ..Settings::default() });
        let failed = |code, why: String| Error::new(code, why).hint("Download it in another way, and import the file.");
        scope.open_keyring();
        let mut url = Url::parse(url).map_err(|cause| failed(Code::Usage, format!("That is not a URL: {cause}.")))?;
        for _ in 0..=settings.max_redirects {
            let request = Outgoing::new("GET", url.clone(), Vec::new());
            let response = self.permit().send(&self.engine, &scope, &request, &settings).await;
            let response = response.map_err(|error| failed(error.code, error.message))?;
            let location = response.headers.iter().find(|header| header.name == "location");
            match (response.status, location.and_then(|header| url.join(&header.value).ok())) {
                (300..400, Some(next)) if next.scheme() == "https" || next.scheme() == url.scheme() => url = next,
                (200, _) => {
                    let mut text = String::new();
                    let read = response.body.reader().read_to_string(&mut text);
                    return read
                        .map(|_| text)
                        .map_err(|_| failed(Code::InvalidFile, "The answer is not UTF-8 text.".into()));
                }
                (status, _) => {
                    return Err(failed(Code::Network, format!("The server answered {status} {}.", response.reason)));
                }
            }
        }
        Err(failed(Code::Limit, format!("The URL redirects more than {} times.", settings.max_redirects)))
    }
}

fn read(file: &Path) -> Result<String> {
    read_named(file).map_err(|cause| {
        Error::io(format_args!("read {}", file.display()), cause)
            .hint("Give a text file, a URL that starts with https://, or - for standard input.")
    })
}

/// A client's configuration may be JSON with comments, so it is tried also when the text is no valid JSON.
fn recognise(text: &str, file: Option<&Path>) -> Result<Found> {
    let unread = match echolot_import::read(text) {
        Ok(Some(plan)) => return Ok(Found::Plan(Box::new(plan))),
        Ok(None) if text.trim().is_empty() => {
            Error::new(Code::InvalidFile, "There is nothing to import: it is empty.").hint("Export or copy it again.")
        }
        Ok(None) => Error::new(Code::InvalidFile, "This is not in a format that can be imported.")
            .hint(format!("Give {FORMATS}, or an MCP client's configuration.")),
        Err(error) => error,
    };
    let entries = crate::inspect::parse_config(text, file.unwrap_or(Path::new("/")));
    entries.ok().filter(|entries| !entries.is_empty()).map(Found::Servers).ok_or(unread)
}
