//! Finds the way to a list's next page: by a link, by a cursor, or by counting.
//!
//! Names are compared in lower case and without signs, so `next_cursor` is also `nextCursor`.

use echolot_flow::text_of;
use echolot_request::PageTurn;
use serde_json::Value;
use url::Url;

/// The members of a body that say where the next page is, as an address or as a cursor.
const NEXT_MEMBERS: [&str; 14] = [
    "odatanextlink",
    "nextlink",
    "nexturl",
    "nextpageurl",
    "nextpageuri",
    "nextcursor",
    "nextpagetoken",
    "nexttoken",
    "nextpage",
    "next",
    "continuationtoken",
    "endcursor",
    "after",
    "cursor",
];
const MORE_MEMBERS: [&str; 4] = ["hasmore", "hasnext", "hasnextpage", "more"];
const CURSOR_PARAMETERS: [&str; 9] = [
    "cursor",
    "pagetoken",
    "nexttoken",
    "continuationtoken",
    "startcursor",
    "after",
    "startingafter",
    "from",
    "marker",
];
const NUMBER_PARAMETERS: [&str; 4] = ["page", "pagenumber", "pageno", "pageindex"];
const OFFSET_PARAMETERS: [&str; 5] = ["offset", "skip", "start", "startat", "startindex"];

/// One page as it came.
pub struct Page<'a> {
    pub url: &'a Url,
    /// The response's `Link` header.
    pub link: Option<&'a str>,
    pub body: &'a Value,
    pub items: &'a [Value],
    /// How many items the first page had.
    pub full_length: usize,
    /// The query's parameters that the request declares.
    pub parameters: &'a [PageParameter],
}

/// A parameter of a request's query.
pub struct PageParameter {
    pub name: String,
    /// The number that the server takes if it is left out, as far as its schema says.
    pub default: Option<u64>,
}

#[derive(Debug, PartialEq)]
pub enum NextPage {
    At(PageTurn),
    /// Nothing says whether pages count from 0 or from 1, so this turn may give the same page again.
    SameOrNext(PageTurn),
    None,
    Unknown,
}

pub fn next_page(page: &Page) -> NextPage {
    let links = page.link.map(links_in).unwrap_or_default();
    if let Some((address, _)) = links.iter().find(|(_, relation)| relation == "next") {
        return by_address(page, address);
    }
    let has_page_links = links.iter().any(|(_, relation)| ["prev", "previous", "first", "last"].contains(&&**relation));
    let has_more = member(page.body, &MORE_MEMBERS).and_then(|(_, flag)| flag.as_bool());
    if has_page_links || has_more == Some(false) {
        return NextPage::None;
    }
    if let Some(next) = by_member(page) {
        return next;
    }
    let is_short = page.items.is_empty() || page.items.len() < page.full_length;
    if is_short && has_more.is_none() {
        return NextPage::None;
    }
    by_counting(page).or_else(|| by_last_id(page)).unwrap_or(NextPage::Unknown)
}

/// The address and each relation of the links in a `Link` header.
fn links_in(header: &str) -> Vec<(&str, String)> {
    let mut links = Vec::new();
    for (address, attributes) in header.split('<').filter_map(|link| link.split_once('>')) {
        let attributes = attributes.to_lowercase();
        let relations = attributes.split(';').find_map(|attribute| attribute.trim().strip_prefix("rel="));
        let words = relations.unwrap_or_default().split(|c: char| !c.is_ascii_alphabetic());
        links.extend(words.filter(|word| !word.is_empty()).map(|word| (address, word.to_owned())));
    }
    links
}

/// Takes the query of a link, and its path only if the query is not what differs. A server behind a proxy often names a
/// host that is not the one to use, so a link's own origin is never followed.
fn by_address(page: &Page, address: &str) -> NextPage {
    let Ok(next) = page.url.join(address) else { return NextPage::Unknown };
    let parameters: Vec<_> = next.query_pairs().into_owned().collect();
    let has_new_query = next.query_pairs().any(|pair| page.url.query_pairs().all(|own| own != pair));
    if has_new_query {
        NextPage::At(PageTurn { path: None, parameters })
    } else if next.origin() == page.url.origin() {
        NextPage::At(PageTurn { path: Some(next.path().to_owned()), parameters })
    } else {
        NextPage::Unknown
    }
}

/// Follows what the body says of the next page, if it says anything that the request can take.
fn by_member(page: &Page) -> Option<NextPage> {
    let (name, value) = member(page.body, &NEXT_MEMBERS)?;
    let value = value.get("href").unwrap_or(value);
    if value.is_null() || value == "" || value == false {
        return Some(NextPage::None);
    }
    if !value.is_string() && !value.is_number() {
        return None;
    }
    let text = text_of(value);
    let names_cursor = plain(name).contains("cursor") || plain(name).contains("token");
    if !names_cursor && (text.contains("://") || text.starts_with(['/', '?'])) {
        return Some(by_address(page, &text));
    }
    let parameter = if plain(name) == "nextpage" {
        known_parameter(page, &NUMBER_PARAMETERS).or(known_parameter(page, &CURSOR_PARAMETERS))
    } else {
        known_parameter(page, &CURSOR_PARAMETERS)
    };
    Some(NextPage::At(turn_to(parameter.or_else(|| parameter_like(name))?, text)))
}

/// The parameter that a member's name suggests, such as `pageToken` for `nextPageToken`.
fn parameter_like(member: &str) -> Option<String> {
    match plain(member).as_str() {
        "next" | "endcursor" => None,
        "nexttoken" => Some(member.to_owned()),
        _ => {
            let rest = member.strip_prefix("next").unwrap_or(member).trim_start_matches(['_', '-']);
            Some(rest.get(..1)?.to_lowercase() + rest.get(1..)?)
        }
    }
}

fn by_counting(page: &Page) -> Option<NextPage> {
    if let Some(counter) = counter(page, &NUMBER_PARAMETERS) {
        return Some(match counter.value {
            Some(number) => NextPage::At(turn_to(counter.name, number.saturating_add(1).to_string())),
            None => NextPage::SameOrNext(turn_to(counter.name, "1".to_owned())),
        });
    }
    let counter = counter(page, &OFFSET_PARAMETERS)?;
    let offset = counter.value.unwrap_or(0).saturating_add(page.items.len() as u64);
    Some(NextPage::At(turn_to(counter.name, offset.to_string())))
}

/// Some APIs take the id of a page's last item as the cursor.
fn by_last_id(page: &Page) -> Option<NextPage> {
    let parameter = known_parameter(page, &["startingafter"])?;
    Some(NextPage::At(turn_to(parameter, text_of(page.items.last()?.get("id")?))))
}

/// A parameter that counts pages or items, with its value on one page if that is known.
struct Counter {
    name: String,
    value: Option<u64>,
}

/// Finds the counter with one of these names. The URL has its value, or else the body, or else its schema.
fn counter(page: &Page, names: &[&str]) -> Option<Counter> {
    let in_body = member(page.body, names).and_then(|(name, value)| Some((name, value.as_u64()?)));
    let name = known_parameter(page, names).or(in_body.map(|(name, _)| name.to_owned()))?;
    let in_url = page.url.query_pairs().find(|pair| pair.0 == name).and_then(|pair| pair.1.parse().ok());
    let default =
        page.parameters.iter().find(|parameter| parameter.name == name).and_then(|parameter| parameter.default);
    Some(Counter { name, value: in_url.or(in_body.map(|(_, value)| value)).or(default) })
}

/// The first of `names` that the page's URL has or its request declares, as it is spelled there.
fn known_parameter(page: &Page, names: &[&str]) -> Option<String> {
    let in_url = page.url.query_pairs().map(|(name, _)| name.into_owned());
    let known: Vec<_> = in_url.chain(page.parameters.iter().map(|parameter| parameter.name.clone())).collect();
    names.iter().find_map(|name| known.iter().find(|known| plain(known) == *name)).cloned()
}

/// The first of `names` that is a member of the body, or of an object in it such as `meta` or `paging.cursors`.
fn member<'a>(body: &'a Value, names: &[&str]) -> Option<(&'a str, &'a Value)> {
    let members_of = |value: &'a Value| value.as_object().into_iter().flatten();
    let mut members: Vec<_> = members_of(body).collect();
    let inner: Vec<_> = members.iter().flat_map(|(_, value)| members_of(value)).collect();
    members.extend(&inner);
    members.extend(inner.iter().flat_map(|(_, value)| members_of(value)));
    members.retain(|(_, value)| !value.is_object() || value.get("href").is_some());
    let (name, value) = names.iter().find_map(|name| members.iter().find(|(own, _)| plain(own) == *name))?;
    Some((name, value))
}

fn turn_to(parameter: String, value: String) -> PageTurn {
    PageTurn { path: None, parameters: vec![(parameter, value)] }
}

fn plain(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_lowercase()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_usual_way_to_the_next_page_is_found() {
        let github =
            r#"<https://other.example/r/9?page=1>; rel="prev", <https://other.example/r/9?page=3>; rel="next""#;
        for (query, link, body, declared, expected) in [
            ("page=2&q=a%20b", Some(github), json!({}), "", "/list?q=a%20b&page=3"),
            ("", Some("</list/2>; rel=next"), json!({}), "", "/list/2"),
            ("", Some("<https://other.example/list/2>; rel=next"), json!({}), "", "Unknown"),
            ("page=3", Some("<?page=1>; rel=first"), json!({}), "", "None"),
            ("", None, json!({"_links": {"next": {"href": "/list?p=2"}}}), "", "/list?p=2"),
            ("", None, json!({"meta": {"next_cursor": "/a+b"}}), "", "/list?cursor=%2Fa%2Bb"),
            ("pageToken=a", None, json!({"nextPageToken": "b"}), "", "/list?pageToken=b"),
            ("", None, json!({"next": 17}), "from", "/list?from=17"),
            ("", None, json!({"next": null}), "page", "None"),
            ("", None, json!({"has_more": false, "cursor": "a"}), "", "None"),
            ("", None, json!({"has_more": true}), "starting_after", "/list?starting_after=8"),
            ("page=4", None, json!({}), "", "/list?page=5"),
            ("", None, json!({"page": 0}), "", "/list?page=1"),
            ("", None, json!({}), "page", "perhaps /list?page=1"),
            ("", None, json!({"offset": 20}), "", "/list?offset=22"),
            ("", None, json!({}), "", "Unknown"),
        ] {
            let mut url = Url::parse("https://api.example/list").unwrap();
            url.set_query(Some(query).filter(|query| !query.is_empty()));
            let parameters = [PageParameter { name: declared.to_owned(), default: None }];
            let items = [json!({"id": 7}), json!({"id": 8})];
            let page = Page { url: &url, link, body: &body, items: &items, full_length: 2, parameters: &parameters };
            let turned = |turn: PageTurn| {
                let mut next = url.clone();
                turn.apply(&mut next);
                next.as_str().replace("https://api.example", "")
            };
            let found = match next_page(&page) {
                NextPage::At(turn) => turned(turn),
                NextPage::SameOrNext(turn) => format!("perhaps {}", turned(turn)),
                other => format!("{other:?}"),
            };
            assert_eq!(found, expected, "{query} {link:?} {body}");
        }
    }
}
