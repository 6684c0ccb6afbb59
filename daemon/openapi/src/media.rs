//! Media types, as specs and headers write them.

/// The media type without its parameters, in lower case.
pub fn essence(media_type: &str) -> String {
    media_type.split(';').next().unwrap_or_default().trim().to_lowercase()
}

/// Whether a body of this type is one JSON value. A stream of values does not count.
pub fn is_json(media_type: &str) -> bool {
    let essence = essence(media_type);
    essence.ends_with("/json") || essence.ends_with("+json") || essence.contains("/x-amz-json")
}

pub fn is_xml(media_type: &str) -> bool {
    let essence = essence(media_type);
    essence.ends_with("/xml") || essence.ends_with("+xml")
}

pub fn is_form(media_type: &str) -> bool {
    essence(media_type) == "application/x-www-form-urlencoded"
}

pub fn is_multipart(media_type: &str) -> bool {
    essence(media_type).starts_with("multipart/")
}

/// Whether `range`, such as `image/*`, takes `media_type`.
pub fn covers(range: &str, media_type: &str) -> bool {
    let range = essence(range);
    let media_type = essence(media_type);
    match range.split_once('*') {
        Some(("", _)) => true,
        Some((start, end)) => media_type.starts_with(start) && media_type.ends_with(end),
        None => range == media_type,
    }
}

/// A type that can be sent where a spec names `range`.
pub fn concrete(range: &str) -> &str {
    match essence(range).as_str() {
        named if !named.contains('*') => range,
        "text/*" => "text/plain",
        "image/*" => "image/png",
        "audio/*" => "audio/mpeg",
        "video/*" => "video/mp4",
        "multipart/*" => "multipart/form-data",
        "application/*+json" => "application/vnd.api+json",
        _ => "application/json",
    }
}

/// A key to sort media types by. It is lower for the types that Echolot can do more with.
pub(crate) fn preference(range: &str) -> usize {
    if essence(range) == "application/json" {
        0
    } else if is_json(concrete(range)) {
        1
    } else if is_form(range) {
        2
    } else if is_multipart(range) {
        3
    } else if is_xml(range) {
        4
    } else {
        5
    }
}
