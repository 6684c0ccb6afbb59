//! Hears what a server announces, in either era.

mod difference;
mod tools;

use std::collections::{BTreeSet, HashMap};
use std::convert::Infallible;
use std::sync::Arc;

use echolot_proto::inspect::watch::Heard;
use echolot_proto::text::count;
use serde_json::{Value, json};
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::{broadcast, mpsc};

use crate::failure::METHOD_NOT_FOUND;
use crate::link::{Extras, Pending};
use crate::transport::streamable::OwnStream;
use crate::{Cause, Connection, Failure, Kind};
use difference::{by_key, difference};

const MAX_SUBSCRIPTIONS: usize = 1_000;
const MAX_LOG_TEXT: usize = 4_000;
const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";
/// Put among the announcements by this crate.
pub(crate) const NEW_SESSION: &str = "echolot/new-session";

/// A server's lists as they were last read. Kept across connections, it shows what changed in between.
#[derive(Default)]
pub struct Lists(HashMap<Kind, Vec<Value>>);

impl Connection {
    /// Returns why it ended. Dropping the future ends it too.
    pub async fn watch(&self, lists: &mut Lists, heard: &mpsc::Sender<Heard>) -> Failure {
        let announcements = self.link.inbox.announcements.subscribe();
        let watch = Watch { connection: self, lists, heard, announcements, subscribed: None, listening: None };
        let Err(failure) = watch.run().await;
        failure
    }
}

struct Watch<'a> {
    connection: &'a Connection,
    lists: &'a mut Lists,
    heard: &'a mpsc::Sender<Heard>,
    announcements: broadcast::Receiver<Arc<Value>>,
    /// The resources whose updates were asked for. `None` before the server has been asked for anything.
    subscribed: Option<BTreeSet<String>>,
    /// A stateless server's `subscriptions/listen`.
    listening: Option<Pending<'a>>,
}

impl Watch<'_> {
    async fn run(mut self) -> Result<Infallible, Failure> {
        self.connection.listen().await;
        self.read_all().await?;
        self.subscribe().await?;
        let listed = Kind::ALL.iter().filter_map(|kind| Some((self.lists.0.get(kind)?.len(), *kind)));
        let listed = listed.filter(|(length, kind)| *length > 0 || *kind == Kind::Tools);
        let offers: Vec<_> = listed.map(|(length, kind)| count(length, kind.noun())).collect();
        let offers = if offers.is_empty() { "nothing is listed".to_owned() } else { offers.join(", ") };
        self.tell(Heard::Watching { offers }).await;
        if self.connection.http_session().is_some_and(|it| it.own_stream() == OwnStream::Refused) {
            self.warn("The server opens no event stream, so it can announce something only during a call.").await;
        }
        loop {
            match self.next().await? {
                Ok(message) => self.take(&message).await?,
                Err(dropped) => {
                    self.warn(&format!("{} came too fast to be shown.", count(dropped as usize, "announcement"))).await;
                    self.read_all().await?;
                }
            }
            self.subscribe().await?;
        }
    }

    /// The inner error counts announcements that were dropped.
    async fn next(&mut self) -> Result<Result<Arc<Value>, u64>, Failure> {
        let cut = |message| Failure::new(Cause::Cut, message, "The server may be restarting.");
        let (connection, listening) = (self.connection, &mut self.listening);
        let stream_ended = async {
            let mut state = connection.http_session()?.own_stream.subscribe();
            state.wait_for(|state| *state == OwnStream::Ended).await.ok().map(drop)
        };
        tokio::select! {
            biased;
            received = self.announcements.recv() => match received {
                Ok(message) => Ok(Ok(message)),
                Err(RecvError::Lagged(dropped)) => Ok(Err(dropped)),
                Err(RecvError::Closed) => Err(Failure::cancelled()),
            },
            failure = connection.closed() => Err(failure),
            Some(()) = stream_ended => Err(cut("The server ended its event stream.")),
            Some(answer) = async { Some(listening.as_mut()?.answer().await) } => {
                *listening = None;
                Err(answer.err().unwrap_or_else(|| cut("The server ended the subscription.")))
            }
        }
    }

    async fn take(&mut self, message: &Value) -> Result<(), Failure> {
        let (method, params) = (message["method"].as_str().unwrap_or_default(), &message["params"]);
        let log = self.connection.log();
        let text =
            |value: &Value| log.excerpt(&value.as_str().map_or_else(|| value.to_string(), str::to_owned), MAX_LOG_TEXT);
        match method.strip_prefix("notifications/").unwrap_or(method) {
            "tools/list_changed" => self.read(&[Kind::Tools], true).await?,
            "prompts/list_changed" => self.read(&[Kind::Prompts], true).await?,
            "resources/list_changed" => self.read(&[Kind::Resources, Kind::ResourceTemplates], true).await?,
            "resources/updated" => self.tell(Heard::ResourceUpdated { uri: text(&params["uri"]) }).await,
            "message" => {
                let logger = params.get("logger").map(text);
                self.tell(Heard::Log { level: text(&params["level"]), logger, text: text(&params["data"]) }).await;
            }
            NEW_SESSION => {
                self.subscribed = None;
                self.read_all().await?;
            }
            _ => {}
        }
        Ok(())
    }

    async fn read_all(&mut self) -> Result<(), Failure> {
        self.read(&Kind::ALL, false).await
    }

    async fn read(&mut self, kinds: &[Kind], is_announced: bool) -> Result<(), Failure> {
        let (connection, mut differences) = (self.connection, Vec::new());
        for &kind in kinds.iter().filter(|kind| connection.offers(kind.capability())) {
            let listing = connection.list_and_remember(kind).await;
            match &listing.failure {
                Some(failure) if failure.rpc_code() == Some(METHOD_NOT_FOUND) => continue,
                Some(failure) if failure.rpc_error().is_none() => return Err(failure.clone()),
                Some(failure) => {
                    self.warn(&failure.message).await;
                    continue;
                }
                None => {}
            }
            let now: Vec<_> = listing.all().cloned().collect();
            let before = self.lists.0.get(&kind).filter(|before| by_key(kind, before) != by_key(kind, &now));
            differences.extend(before.map(|before| difference(kind, before, &now, connection.log())));
            self.lists.0.insert(kind, now);
        }
        if is_announced && differences.is_empty() {
            differences.push(difference(kinds[0], &[], &[], connection.log()));
        }
        for heard in differences {
            self.tell(heard).await;
        }
        Ok(())
    }

    /// Asks for all that the server can announce, and again when it lists other resources.
    async fn subscribe(&mut self) -> Result<(), Failure> {
        let can_subscribe = self.connection.greeting.capabilities["resources"]["subscribe"] == true;
        let resources = self.lists.0.get(&Kind::Resources).filter(|_| can_subscribe).into_iter().flatten();
        let uris = resources.filter_map(|resource| resource["uri"].as_str()).take(MAX_SUBSCRIPTIONS);
        let wanted: BTreeSet<_> = uris.map(str::to_owned).collect();
        let before = self.subscribed.replace(wanted.clone());
        if before.as_ref() == Some(&wanted) {
            return Ok(());
        }
        let asked = if self.connection.is_stateless() {
            self.listen(&wanted).await
        } else {
            self.subscribe_in_session(&wanted, before).await
        };
        match asked {
            Err(failure) if failure.rpc_error().is_some() => {
                self.warn(&format!("Not everything will be announced. {}", failure.message)).await;
                Ok(())
            }
            outcome => outcome,
        }
    }

    async fn subscribe_in_session(
        &self,
        wanted: &BTreeSet<String>,
        before: Option<BTreeSet<String>>,
    ) -> Result<(), Failure> {
        let mut outcome = Ok(());
        if before.is_none() && self.connection.greeting.capabilities["logging"].is_object() {
            outcome = self.connection.request("logging/setLevel", json!({"level": "debug"})).await.map(drop);
        }
        for uri in wanted.difference(&before.unwrap_or_default()) {
            self.connection.request("resources/subscribe", json!({"uri": uri})).await?;
        }
        outcome
    }

    /// The earlier subscription ends only once the new one stands.
    async fn listen(&mut self, uris: &BTreeSet<String>) -> Result<(), Failure> {
        let (connection, method) = (self.connection, "subscriptions/listen");
        let mut filter = json!({"toolsListChanged": true, "promptsListChanged": true, "resourcesListChanged": true});
        if !uris.is_empty() {
            filter["resourceSubscriptions"] = json!(uris);
        }
        let mut announcements = connection.link.inbox.announcements.subscribe();
        let params = connection.stamped(json!({"notifications": filter}));
        let mut pending = connection.link.start(method, params, Extras::default());
        let acknowledged = async {
            loop {
                tokio::select! {
                    answer = pending.answer() => return answer.map(|_| false),
                    Ok(message) = announcements.recv() => if message["method"] == ACKNOWLEDGED { return Ok(true) },
                }
            }
        };
        let is_open = connection.link.bounded(method, acknowledged).await?;
        self.listening = is_open.then_some(pending);
        if !is_open {
            self.warn("The server ended the subscription at once, so it announces nothing.").await;
        }
        // What changed before the subscription stood was not announced.
        self.read_all().await
    }

    async fn warn(&self, text: &str) {
        self.tell(Heard::Warning { text: text.to_owned() }).await;
    }

    async fn tell(&self, heard: Heard) {
        let _ = self.heard.send(heard).await;
    }
}
