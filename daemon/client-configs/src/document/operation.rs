//! The four ways to change a document, and what each does to plain values.

use serde_json::{Map, Value};

/// What happens to the value under a key.
#[derive(Clone, Copy)]
pub(crate) enum Operation<'a> {
    Set(&'a Value),
    Remove,
    /// Adds an item to the end of a list, which is made if it is missing.
    Append(&'a Value),
    /// Takes the item with this index out of a list.
    RemoveItem(usize),
}

impl Operation<'_> {
    /// Changes plain values as the operation would change a file. It fails where the file has another kind of value.
    pub(super) fn perform(self, root: &mut Value, parents: &[String], key: &str) -> Result<(), String> {
        let mut table = root.as_object_mut().ok_or("it holds no settings")?;
        for parent in parents {
            let child = table.entry(parent).or_insert_with(|| Map::new().into());
            table = child.as_object_mut().ok_or_else(|| format!("its `{parent}` is not a table of settings"))?;
        }
        let no_list = || format!("its `{key}` is not a list");
        match self {
            Self::Set(value) => {
                table.insert(key.to_owned(), value.clone());
            }
            Self::Remove => {
                table.remove(key);
            }
            Self::Append(item) => {
                let list = table.entry(key).or_insert_with(|| Value::Array(Vec::new()));
                list.as_array_mut().ok_or_else(no_list)?.push(item.clone());
            }
            Self::RemoveItem(index) => {
                let list = table.get_mut(key).and_then(Value::as_array_mut);
                list.filter(|list| index < list.len()).ok_or_else(no_list)?.remove(index);
            }
        }
        Ok(())
    }
}

/// Compares values, and passes over empty tables: in TOML, one without a header goes with its last entry.
pub(super) fn have_same_values(first: &Value, second: &Value) -> bool {
    let (Value::Object(first), Value::Object(second)) = (first, second) else { return first == second };
    let empty = Value::Object(Map::new());
    let mut keys = first.keys().chain(second.keys().filter(|key| !first.contains_key(*key)));
    keys.all(|key| have_same_values(first.get(key).unwrap_or(&empty), second.get(key).unwrap_or(&empty)))
}
