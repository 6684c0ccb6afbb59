//! Reads the further pages of a list. Each is a send of its own, through the gate and into history.

use echolot_common::blocking;
use echolot_pipeline::{BodyView, Pipeline, Sent};
use echolot_proto::send::Exchange;
use echolot_proto::text::{bytes, count};
use echolot_proto::{Error, Result};
use echolot_query::{BodySource, whole_json};
use echolot_request::{Draft, PageTurn, Scope};
use echolot_workspace::model::Auth;
use serde_json::Value;

use super::send::send_draft;
use crate::context::Context;
use crate::pages::{HANDLE_SEPARATOR, JoinedPages, MAX_JOINED_SIZE, NextPage, Page, PageParameter, next_page};
use crate::signature::{FieldPlace, Signature};

/// How far a list was read.
pub struct PagesRead {
    pub count: usize,
    /// Why there may be further items, unless the list was read to its end.
    pub unread: Option<String>,
}

/// A request whose first page has come.
pub(super) struct PagedSend<'a> {
    pub context: &'a Context,
    pub pipeline: &'a mut Pipeline,
    pub scope: &'a mut Scope,
    pub draft: Draft,
    pub signature: &'a Signature,
    pub max_pages: usize,
}

/// Several pages as one exchange.
pub(super) struct PagedResponse {
    pub exchange: Exchange,
    pub body: BodyView,
    pub pages: PagesRead,
}

/// Reads on from the `first` page. If a page fails, that is the response, so that a part is never taken for the whole.
pub(super) async fn read_pages(mut send: PagedSend<'_>, first: Sent) -> Result<PagedResponse> {
    let Some(mut joined) = masked_json(&first).ok().and_then(JoinedPages::start) else {
        let unread = Some("Only this page was read, since it is not JSON with a list, or is too large.".to_owned());
        return Ok(PagedResponse {
            exchange: first.exchange,
            body: first.masked.body,
            pages: PagesRead { count: 1, unread },
        });
    };
    let parameters = page_parameters(send.signature);
    let mut handles = vec![first.exchange.handle.clone()];
    let mut exchange = first.exchange.clone();
    let mut link = first.raw.header("link");
    // A cursor may be masked, so the way on is read from the page as it came.
    let mut body = blocking(|| whole_json(&first.raw.body))?;
    let full_length = joined.items_of(&body).len();

    let unread = loop {
        let url = url_of_page(&send)?;
        let items = joined.items_of(&body);
        let page = Page { url: &url, link: link.as_deref(), body: &body, items, full_length, parameters: &parameters };
        let (turn, may_be_same) = match next_page(&page) {
            NextPage::At(turn) => (turn, false),
            NextPage::SameOrNext(turn) => (turn, true),
            NextPage::None => break None,
            NextPage::Unknown => break Some("Nothing shows a way to a next page, so there may be more.".to_owned()),
        };
        if handles.len() >= send.max_pages || exchange.size >= MAX_JOINED_SIZE {
            break Some(format!("The list goes on after these {}{}.", bytes(exchange.size), continuation(&turn)));
        }

        send.draft.page_turn = Some(without_own_key(turn, &send.draft.auth));
        let earlier = format!(
            "Before it came {}, with the handle {}.",
            count(handles.len(), "page"),
            handle_of(&handles).unwrap_or_default()
        );
        let sent = Box::pin(send_draft(send.context, send.pipeline, send.scope, &send.draft)).await;
        let mut sent = sent.map_err(|error| Error { message: format!("{} {earlier}", error.message), ..error })?;
        let next_body = blocking(|| whole_json(&sent.raw.body));
        let Some(next_body) = next_body.ok().filter(|_| !sent.raw.reports_failure()) else {
            sent.exchange.warnings.push(format!("This is a later page, which has failed. {earlier}"));
            let pages =
                PagesRead { count: handles.len(), unread: Some("The list was not read to its end.".to_owned()) };
            return Ok(PagedResponse { exchange: sent.exchange, body: sent.masked.body, pages });
        };

        let is_repeated = !items.is_empty() && joined.items_of(&next_body) == items;
        if is_repeated && !may_be_same {
            break Some("The next page had the same items again, so reading stopped there.".to_owned());
        }
        if !is_repeated {
            joined.add(masked_json(&sent)?);
            handles.push(sent.exchange.handle.clone());
            add_page(&mut exchange, &sent.exchange);
        }
        link = sent.raw.header("link");
        body = next_body;
    };

    exchange.handle = handle_of(&handles);
    // The links of the first page would mislead.
    exchange.headers.retain(|header| header.name != "link");
    let body = blocking(|| joined.into_body());
    exchange.size = body.size();
    Ok(PagedResponse { exchange, body, pages: PagesRead { count: handles.len(), unread } })
}

fn masked_json(sent: &Sent) -> Result<Value> {
    blocking(|| whole_json(&sent.masked.body))
}

fn page_parameters(signature: &Signature) -> Vec<PageParameter> {
    let declared = signature.fields_at(FieldPlace::Query);
    declared
        .map(|(name, input)| PageParameter { name: name.to_owned(), default: input.schema["default"].as_u64() })
        .collect()
}

fn url_of_page(send: &PagedSend) -> Result<url::Url> {
    let mut url = send.draft.address(send.scope).ok_or_else(|| Error::internal("a page has no address"))?;
    if let Some(turn) = &send.draft.page_turn {
        turn.apply(&mut url);
    }
    Ok(url)
}

/// A link may repeat the API key of the query, which the auth adds by itself.
fn without_own_key(mut turn: PageTurn, auth: &Auth) -> PageTurn {
    if let Auth::ApiKey { name, in_query: true, .. } = auth {
        turn.parameters.retain(|(parameter, _)| parameter != name);
    }
    turn
}

/// Says where to go on, if that is at a number. A cursor may be one that is masked.
fn continuation(turn: &PageTurn) -> String {
    let numbers = turn.parameters.iter().filter(|(_, value)| value.parse::<u32>().is_ok());
    let fields: Vec<_> = numbers.map(|(name, value)| format!("{name}={value}")).collect();
    if fields.is_empty() { String::new() } else { format!(", at {}", fields.join("&")) }
}

/// The handle of all pages together, unless one of them is missing from history.
fn handle_of(handles: &[Option<String>]) -> Option<String> {
    let handles: Option<Vec<_>> = handles.iter().cloned().collect();
    Some(handles?.join(HANDLE_SEPARATOR))
}

/// Adds a later page's time, size, failed checks and new warnings to the exchange of all.
fn add_page(all: &mut Exchange, page: &Exchange) {
    all.time_ms += page.time_ms;
    all.size += page.size;
    all.checks.extend(page.checks.iter().filter(|check| !check.passed).cloned());
    for warning in &page.warnings {
        if !all.warnings.contains(warning) {
            all.warnings.push(warning.clone());
        }
    }
}
