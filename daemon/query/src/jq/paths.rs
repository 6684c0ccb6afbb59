//! Reads, sets and deletes the places in a value. A step of a path is a key, an index, or a slice `{start, end}`.

use std::collections::BTreeMap;
use std::ops::Range;

use jaq_json::{Map, Rc, Val};

use super::json_text::describe;
use super::numbers::as_double;
use super::val::{JqResult, as_text, string, type_name};

/// jq refuses to fill an array with nulls beyond this index.
const MAX_ASSIGNED_INDEX: usize = (i32::MAX >> 2) as usize;

/// Returns what `.[key]` gives for `target`.
pub(super) fn index(target: &Val, key: &Val) -> JqResult {
    match (target, key) {
        (Val::Obj(members), Val::TStr(_)) => Ok(members.get(key).cloned().unwrap_or_default()),
        (Val::Arr(items), Val::Num(_)) => {
            Ok(position(key, items.len()).and_then(|position| items.get(position)).cloned().unwrap_or_default())
        }
        (Val::Arr(items), Val::Obj(slice)) => Ok(items[bounds(slice, items.len())?].iter().cloned().collect()),
        (Val::TStr(_), Val::Obj(slice)) => {
            let text = as_text(target).unwrap_or_default();
            let kept = bounds(slice, text.chars().count())?;
            Ok(string(&text.chars().skip(kept.start).take(kept.len()).collect::<String>()))
        }
        (Val::Arr(items), Val::Arr(run)) => {
            let starts = (0..items.len()).filter(|start| !run.is_empty() && items[*start..].starts_with(run));
            Ok(starts.map(Val::from).collect())
        }
        (Val::Null, Val::TStr(_) | Val::Num(_) | Val::Obj(_)) => Ok(Val::Null),
        _ => Err(format!("Cannot index {} with {}", type_name(target), describe(key))),
    }
}

pub(super) fn get(root: &Val, path: &[Val]) -> JqResult {
    path.iter().try_fold(root.clone(), |target, key| index(&target, key))
}

/// Puts a value at a path, and makes the parents that are missing.
pub(super) fn set(target: &mut Val, path: &[Val], value: Val) -> JqResult<()> {
    let Some((key, rest)) = path.split_first() else {
        *target = value;
        return Ok(());
    };
    if let Some(child) = existing_child(target, key) {
        return set(child, rest, value);
    }
    let mut child = index(target, key)?;
    set(&mut child, rest, value)?;
    insert(target, key, child)
}

/// Puts null in the place, if there is one. Whoever has read its value is then the only owner, and can change that
/// value without a copy.
pub(super) fn vacate(root: &mut Val, path: &[Val]) {
    if let Some(place) = path.iter().try_fold(root, existing_child) {
        *place = Val::Null;
    }
}

/// Deletes several places. Every path means a place in the value as it was before any deletion.
pub(super) fn delete(target: &mut Val, paths: &[&[Val]]) -> JqResult<()> {
    let mut by_first_key = BTreeMap::<&Val, Vec<&[Val]>>::new();
    for path in paths {
        let Some((key, rest)) = path.split_first() else {
            *target = Val::Null;
            return Ok(());
        };
        by_first_key.entry(key).or_default().push(rest);
    }
    let mut deleted_keys = Vec::new();
    for (key, rests) in by_first_key {
        if rests.iter().any(|rest| rest.is_empty()) {
            deleted_keys.push(key);
            continue;
        }
        let mut child = index(target, key)?;
        if child != Val::Null {
            let path = std::slice::from_ref(key);
            vacate(target, path);
            delete(&mut child, &rests)?;
            set(target, path, child)?;
        }
    }
    if deleted_keys.is_empty() { Ok(()) } else { delete_children(target, &deleted_keys) }
}

/// Deletes the children with these keys, which must be sorted.
fn delete_children(target: &mut Val, keys: &[&Val]) -> JqResult<()> {
    match target {
        Val::Null => {}
        Val::Obj(members) => {
            if let Some(key) = keys.iter().find(|key| !matches!(key, Val::TStr(_))) {
                return Err(format!("Cannot delete {} field of object", type_name(key)));
            }
            Rc::make_mut(members).retain(|key, _| keys.binary_search(&key).is_err());
        }
        Val::Arr(items) => {
            let mut is_deleted = vec![false; items.len()];
            for key in keys {
                let deleted = match key {
                    Val::Num(_) => match position(key, items.len()) {
                        Some(position) if position < items.len() => position..position + 1,
                        _ => continue,
                    },
                    Val::Obj(slice) => bounds(slice, items.len())?,
                    _ => return Err(format!("Cannot delete {} element of array", type_name(key))),
                };
                is_deleted[deleted].fill(true);
            }
            let mut is_deleted = is_deleted.into_iter();
            Rc::make_mut(items).retain(|_| is_deleted.next() == Some(false));
        }
        _ => return Err(format!("Cannot delete fields from {}", type_name(target))),
    }
    Ok(())
}

fn existing_child<'a>(target: &'a mut Val, key: &Val) -> Option<&'a mut Val> {
    match target {
        Val::Obj(members) => Rc::make_mut(members).get_mut(key),
        Val::Arr(items) => {
            let position = position(key, items.len())?;
            Rc::make_mut(items).get_mut(position)
        }
        _ => None,
    }
}

/// Sets a child that does not exist yet, or a slice.
fn insert(target: &mut Val, key: &Val, child: Val) -> JqResult<()> {
    if *target == Val::Null {
        *target = if matches!(key, Val::TStr(_)) { Val::obj(Map::default()) } else { Val::Arr(Rc::default()) };
    }
    match (target, key) {
        (Val::Obj(members), Val::TStr(_)) => {
            Rc::make_mut(members).insert(key.clone(), child);
        }
        (Val::Arr(_), Val::Num(_)) if as_double(key).is_some_and(f64::is_nan) => {
            return Err("Cannot set array element at NaN index".to_owned());
        }
        (Val::Arr(items), Val::Num(_)) => {
            let position = position(key, items.len()).ok_or("Out of bounds negative array index")?;
            if position > MAX_ASSIGNED_INDEX {
                return Err("Array index too large".to_owned());
            }
            let items = Rc::make_mut(items);
            items.resize(position, Val::Null);
            items.push(child);
        }
        (Val::Arr(items), Val::Obj(slice)) => {
            let replaced = bounds(slice, items.len())?;
            let Val::Arr(new_items) = child else {
                return Err("A slice of an array can only be assigned another array".to_owned());
            };
            Rc::make_mut(items).splice(replaced, new_items.iter().cloned());
        }
        (Val::TStr(_), Val::Obj(_)) => return Err("Cannot update string slices".to_owned()),
        (target, _) => return Err(format!("Cannot update field at {} index of {}", type_name(key), type_name(target))),
    }
    Ok(())
}

/// Returns the position that an index means, which may lie past the end. The index loses its fraction, and a negative
/// one counts from the end.
fn position(key: &Val, length: usize) -> Option<usize> {
    let index = as_double(key).filter(|index| !index.is_nan())? as isize;
    if index < 0 { length.checked_add_signed(index) } else { Some(index.unsigned_abs()) }
}

/// Returns the range that a slice means. Its start is rounded down, and its end up.
fn bounds(slice: &Map, length: usize) -> JqResult<Range<usize>> {
    let length = length as f64;
    let start = bound(slice, "start", length)?.unwrap_or(0.0).floor() as usize;
    let end = bound(slice, "end", length)?.unwrap_or(length).ceil() as usize;
    Ok(start..end.max(start))
}

/// Returns a slice's bound of this name, within `0..=length`. Returns `None` for null or NaN, which leave it open.
fn bound(slice: &Map, name: &'static str, length: f64) -> JqResult<Option<f64>> {
    let given = slice.get(&Val::utf8_str(name));
    if given == Some(&Val::Null) {
        return Ok(None);
    }
    let number = given.and_then(as_double).ok_or("Array/string slice indices must be integers")?;
    if number.is_nan() {
        return Ok(None);
    }
    Ok(Some(if number < 0.0 { (number + length).max(0.0) } else { number.min(length) }))
}
