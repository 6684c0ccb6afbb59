use std::path::PathBuf;
use std::sync::Arc;

use echolot_proto::{Code, Error, Home, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::index::{self, Index};
use super::keyring::Access;
use super::{Entry, HeldLine, Kind, Place, Trouble, Vault, files, format};
use crate::{SignIn, digest, lock};

/// One workspace's part of the vault, as far as one caller can reach it.
#[derive(Clone)]
pub struct Shelf {
    pub(super) vault: Arc<Vault>,
    pub(super) workspace: String,
    pub(super) label: String,
    pub(super) access: Access,
}

/// What a shelf held at one moment.
#[derive(Default)]
pub struct Contents {
    /// Each with its value, or with the reason why that could not be read.
    pub secrets: Vec<(Place, Result<String>)>,
    /// All that must be masked: those values, and the tokens of every sign-in.
    pub masked: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Secret {
    secret: String,
}

impl PartialEq for Shelf {
    fn eq(&self, other: &Self) -> bool {
        self.workspace == other.workspace && self.access == other.access
    }
}

impl Shelf {
    /// Does not open the keyring. A caller that has turned it off sees nothing.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        if self.access == Access::Off { Ok(Vec::new()) } else { index::read(&self.index_file()) }
    }

    pub fn ensure_on(&self) -> Result<(), Trouble> {
        if self.access == Access::Off { Err(Trouble::Off) } else { Ok(()) }
    }

    /// Whether something could be stored now.
    pub async fn probe(&self) -> Result<(), Trouble> {
        self.vault.keyring.read(&self.access, &[]).await.map(drop)
    }

    /// Opens the keyring at most once, and only for what changed since this process read it.
    pub async fn contents(&self, entries: &[Entry]) -> Contents {
        let trouble = self.load(entries).await.err().map(Error::from);
        let mut contents = Contents::default();
        for entry in entries {
            if entry.place.kind == Kind::Secret {
                let value = self.decode(entry, trouble.as_ref()).map(|Secret { secret }| secret);
                contents.masked.extend(value.clone());
                contents.secrets.push((entry.place.clone(), value));
            } else if let Ok(sign_in) = self.decode::<SignIn>(entry, None) {
                contents.masked.extend(sign_in.secrets().into_iter().map(str::to_owned));
            }
        }
        contents
    }

    /// The tokens of the printed sign-ins among `values`, and of those that this process holds.
    pub fn printed_tokens<'a>(&self, values: impl Iterator<Item = &'a str>) -> Vec<String> {
        let lines = lock(&self.vault.lines);
        let held = lines.iter().filter(|((workspace, _), _)| *workspace == self.workspace);
        let mut all: Vec<_> = values.map(crate::sign_in::bare_line).collect();
        all.extend(held.map(|(_, held)| held.line.as_str()));
        let states = |line| Some([Some(SignIn::from_line(line).ok()?), super::sealed::read(self.home(), line)]);
        let sign_ins = all.into_iter().filter_map(states).flatten().flatten();
        sign_ins.flat_map(|it| it.secrets().into_iter().map(str::to_owned).collect::<Vec<_>>()).collect()
    }

    pub async fn set_secret(&self, environment: Option<&str>, name: &str, value: &str) -> Result<()> {
        self.write(&Place::new(Kind::Secret, environment, name), &Secret { secret: value.to_owned() }).await
    }

    /// Says whether there was something to remove.
    pub async fn remove(&self, place: &Place) -> Result<bool> {
        let _lock = files::lock(self.home(), &self.index_name()).await?;
        let mut entries = self.entries()?;
        let Some(entry) = entries.extract_if(.., |entry| entry.place == *place).next() else { return Ok(false) };
        self.vault.keyring.remove(&self.access, &entry.account).await?;
        lock(&self.vault.items).remove(&entry.account);
        self.write_index(entries).map(|()| true)
    }

    /// `None` if it is not there, also when someone deleted it from the keyring.
    pub(crate) async fn sign_in(&self, entry: &Entry, afresh: bool) -> Result<Option<SignIn>> {
        let entries = std::slice::from_ref(entry);
        if afresh { self.fetch(&[entry]).await } else { self.load(entries).await }?;
        Ok(self.decode(entry, None).ok())
    }

    pub(crate) async fn write(&self, place: &Place, value: &impl Serialize) -> Result<()> {
        let _lock = files::lock(self.home(), &self.index_name()).await?;
        let mut entries = self.entries()?;
        let old = entries.extract_if(.., |entry| entry.place == *place).next();
        // With the state directory in it, since each has its own index and its own locks.
        let new_account = || digest(&[&self.home().path().to_string_lossy(), &(self.name_of(place) + &self.salt())]);
        let account = old.map_or_else(new_account, |old| old.account);
        let within = place.environment.as_ref().map(|slug| format!(" in {slug}")).unwrap_or_default();
        let (label, text) = (format!("Echolot: {}, {}{within}", self.label, place.name), format::encode(value));
        self.vault.keyring.write(&self.access, &account, &label, &text).await?;
        let revision = uuid::Uuid::new_v4().simple().to_string();
        lock(&self.vault.items).insert(account.clone(), (revision.clone(), Some(text)));
        entries.push(Entry { place: place.clone(), account, revision });
        self.write_index(entries)
    }

    /// The line that this process holds for `place`, unless the keyring's item there has changed since.
    pub(crate) fn held_line(&self, place: &Place) -> Option<String> {
        let lines = lock(&self.vault.lines);
        let held = lines.get(&(self.workspace.clone(), place.clone()))?;
        (held.over_revision == self.revision(place)).then(|| held.line.clone())
    }

    pub(crate) fn hold_line(&self, place: &Place, line: String) {
        let held = HeldLine { line, over_revision: self.revision(place) };
        lock(&self.vault.lines).insert((self.workspace.clone(), place.clone()), held);
    }

    /// Says whether there was one.
    pub(crate) fn drop_line(&self, place: &Place) -> bool {
        lock(&self.vault.lines).remove(&(self.workspace.clone(), place.clone())).is_some()
    }

    pub(crate) fn held_places(&self) -> Vec<Place> {
        let lines = lock(&self.vault.lines);
        lines.keys().filter(|(workspace, _)| *workspace == self.workspace).map(|(_, place)| place.clone()).collect()
    }

    pub(super) fn hand_over_to(&self, other: &Self) -> Result<()> {
        let mut lines = lock(&self.vault.lines);
        let held: Vec<_> = lines.extract_if(|(workspace, _), _| *workspace == self.workspace).collect();
        lines.extend(held.into_iter().map(|((_, place), line)| ((other.workspace.clone(), place), line)));
        drop(lines);
        if !self.index_file().exists() || !index::read(&other.index_file())?.is_empty() {
            return Ok(());
        }
        files::write(&self.salt_file(), uuid::Uuid::new_v4().to_string().as_bytes())?;
        std::fs::rename(self.index_file(), other.index_file())
            .map_err(|cause| Error::io(format_args!("move {}", self.index_file().display()), cause))
    }

    pub(crate) fn home(&self) -> &Home {
        &self.vault.home
    }

    /// For the files that belong to `place`.
    pub(crate) fn name_of(&self, place: &Place) -> String {
        digest(&[&self.workspace, &serde_json::json!(place).to_string()])
    }

    /// Whatever the caller's access, since a held line serves every caller.
    fn revision(&self, place: &Place) -> Option<String> {
        let entries = index::read(&self.index_file()).ok()?;
        entries.into_iter().find(|entry| entry.place == *place).map(|entry| entry.revision)
    }

    async fn load(&self, entries: &[Entry]) -> Result<(), Trouble> {
        let unread: Vec<_> = entries.iter().filter(|entry| self.item(entry).is_none()).collect();
        if unread.is_empty() { Ok(()) } else { self.fetch(&unread).await }
    }

    async fn fetch(&self, entries: &[&Entry]) -> Result<(), Trouble> {
        let accounts: Vec<_> = entries.iter().map(|entry| entry.account.as_str()).collect();
        let texts = self.vault.keyring.read(&self.access, &accounts).await?;
        let read = entries.iter().zip(texts).map(|(entry, text)| (entry, (entry.revision.clone(), text)));
        lock(&self.vault.items).extend(read.map(|(entry, item)| (entry.account.clone(), item)));
        Ok(())
    }

    /// `None` if this revision has not been read.
    fn item(&self, entry: &Entry) -> Option<Option<String>> {
        let items = lock(&self.vault.items);
        items.get(&entry.account).filter(|(revision, _)| *revision == entry.revision).map(|(_, text)| text.clone())
    }

    /// Without `trouble` the item was just loaded, and another revision of it can only be a newer one.
    fn decode<T: DeserializeOwned>(&self, entry: &Entry, trouble: Option<&Error>) -> Result<T> {
        if let Some(trouble) = trouble.filter(|_| self.item(entry).is_none()) {
            return Err(trouble.clone());
        }
        let text = lock(&self.vault.items).get(&entry.account).and_then(|(_, text)| text.clone());
        let decoded = text.ok_or_else(|| "is gone".to_owned()).and_then(|text| format::decode(text.as_bytes()));
        decoded.map_err(|why| {
            Error::new(Code::Keyring, format!("Its item in the keyring {why}."))
                .hint("Set it again with `echolot secret set`.")
        })
    }

    /// Empty until this shelf has handed its items over. Its new items must not take their names in the keyring.
    fn salt(&self) -> String {
        std::fs::read_to_string(self.salt_file()).unwrap_or_default()
    }

    fn salt_file(&self) -> PathBuf {
        files::path(self.home(), &self.index_name(), "salt")
    }

    fn index_name(&self) -> String {
        digest(&[&self.workspace])
    }

    fn index_file(&self) -> PathBuf {
        files::path(self.home(), &self.index_name(), "index")
    }

    fn write_index(&self, entries: Vec<Entry>) -> Result<()> {
        let index = Index { workspace: self.workspace.clone(), entries };
        files::write(&self.index_file(), format::encode(&index).as_bytes())
    }
}
