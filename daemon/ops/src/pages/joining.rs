//! Joins the bodies of several pages to one that has the shape of a single page.

use std::collections::BTreeMap;

use echolot_http::ResponseBody;
use echolot_pipeline::BodyView;
use serde_json::Value;

/// No further page is read once those before have this many bytes, since all are held in memory.
pub const MAX_JOINED_SIZE: u64 = 10_000_000;

/// The names under which APIs put a page's items. Without one of these, the longest list counts.
const LIST_NAMES: [&str; 9] = ["items", "data", "results", "hits", "value", "values", "records", "entries", "content"];
/// How deep in objects the list is looked for.
const MAX_DEPTH: usize = 2;

/// The items of the pages so far, and all else of the latest.
pub struct JoinedPages {
    /// The JSON pointer to the list in each page.
    pointer: String,
    /// The items of that list and of those beside it, such as JSON:API's `included`, by their pointers.
    lists: BTreeMap<String, Vec<Value>>,
    latest: Value,
}

impl JoinedPages {
    /// Begins with the first page, unless that has no list.
    pub fn start(first: Value) -> Option<Self> {
        let mut lists = Vec::new();
        collect_lists(&first, "", MAX_DEPTH, &mut lists);
        let is_usual = |pointer: &str| pointer.rsplit('/').next().is_some_and(|name| LIST_NAMES.contains(&name));
        // Of equals, `max_by_key` takes the last.
        let (pointer, _) = lists.into_iter().rev().max_by_key(|(pointer, length)| (is_usual(pointer), *length))?;
        let mut joined = Self { pointer, lists: BTreeMap::new(), latest: Value::Null };
        joined.add(first);
        Some(joined)
    }

    /// The items of a page. One that is past the end may have no list at all.
    pub fn items_of<'a>(&self, page: &'a Value) -> &'a [Value] {
        page.pointer(&self.pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    pub fn add(&mut self, mut page: Value) {
        if !page.pointer(&self.pointer).is_some_and(Value::is_array) {
            return;
        }
        let mut lists = Vec::new();
        collect_lists(&page, "", MAX_DEPTH, &mut lists);
        for (pointer, _) in lists {
            let Some(Value::Array(items)) = page.pointer_mut(&pointer) else { continue };
            let is_main = pointer == self.pointer;
            let joined = self.lists.entry(pointer).or_default();
            // A list that describes the whole, such as its columns, is the same on each page.
            if is_main || joined != items {
                joined.append(items);
            }
        }
        self.latest = page;
    }

    /// The latest page, with the items of all in its lists.
    pub fn into_body(mut self) -> BodyView {
        for (pointer, items) in self.lists {
            let (parent, name) = pointer.rsplit_once('/').unwrap_or_default();
            match self.latest.pointer_mut(parent) {
                Some(Value::Object(members)) => {
                    members.insert(name.replace("~1", "/").replace("~0", "~"), items.into());
                }
                Some(whole) if pointer.is_empty() => *whole = items.into(),
                _ => {}
            }
        }
        BodyView { body: ResponseBody::in_memory(self.latest.to_string().into_bytes()), charset: None, redactor: None }
    }
}

/// Adds the pointer and the length of each list in `value`.
fn collect_lists(value: &Value, pointer: &str, depth: usize, lists: &mut Vec<(String, usize)>) {
    match value {
        Value::Array(items) => lists.push((pointer.to_owned(), items.len())),
        Value::Object(members) if depth > 0 => {
            for (name, member) in members {
                let inner = format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1"));
                collect_lists(member, &inner, depth - 1, lists);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_list_of_a_page_is_joined_unless_it_only_repeats() {
        let page = |number: u8| json!({"data": [number], "included": [number * 10], "columns": ["id"], "page": number});
        let mut joined = JoinedPages::start(page(1)).unwrap();
        joined.add(page(2));
        let body: Value = serde_json::from_reader(joined.into_body().body.reader()).unwrap();
        assert_eq!(body, json!({"data": [1, 2], "included": [10, 20], "columns": ["id"], "page": 2}));
    }
}
