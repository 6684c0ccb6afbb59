//! Paths with parameters, such as `/users/{id}` or `/files/{name}.json`.

use echolot_proto::send::Pair;
use percent_encoding::percent_decode_str;

/// A path in which `{name}` stands for a parameter. A parameter is a whole segment, or a part of one.
#[derive(Clone, Copy)]
pub struct PathPattern<'a>(&'a str);

impl<'a> PathPattern<'a> {
    /// Leaves out a query or a fragment, by which some specs tell two operations on one path apart.
    pub fn new(pattern: &'a str) -> Self {
        Self(pattern.split(['?', '#']).next().unwrap_or(pattern))
    }

    /// Each stretch of literal text, and the name of the parameter after it.
    pub fn pieces(self) -> impl Iterator<Item = (&'a str, Option<&'a str>)> {
        self.0.split_inclusive('}').map(|piece| match piece.strip_suffix('}').and_then(|rest| rest.rsplit_once('{')) {
            Some((literal, name)) => (literal, Some(name)),
            None => (piece, None),
        })
    }

    /// The names of the parameters, from left to right.
    pub fn names(self) -> impl Iterator<Item = &'a str> {
        self.pieces().filter_map(|(_, name)| name)
    }

    pub fn has_parameter(self, wanted: &str) -> bool {
        self.names().any(|name| name == wanted)
    }

    /// The pattern with `{}` for each parameter, so that two compare as equal if only their parameters' names differ.
    pub fn without_names(self) -> String {
        let mut text = String::new();
        for (literal, name) in self.pieces() {
            text += literal;
            if name.is_some() {
                text += "{}";
            }
        }
        text
    }

    /// A key to compare patterns by. Of two that match a path, the one with the greater rank has a literal segment
    /// earlier.
    pub fn rank(self) -> Vec<u8> {
        segments(self.0).map(segment_rank).collect()
    }

    /// The parameters' values, decoded, if `path` matches. A slash at the end makes no difference.
    pub fn matches(self, path: &str) -> Option<Vec<Pair>> {
        if segments(self.0).count() != segments(path).count() {
            return None;
        }
        let mut values = Vec::new();
        for (pattern, segment) in segments(self.0).zip(segments(path)) {
            Self(pattern).match_segment(&percent_decode_str(segment).decode_utf8_lossy(), &mut values)?;
        }
        Some(values)
    }

    /// Matches a pattern of one segment against that segment of a path, and adds its parameters to `values`.
    fn match_segment(self, mut rest: &str, values: &mut Vec<Pair>) -> Option<()> {
        let mut pieces = self.pieces().peekable();
        while let Some((literal, name)) = pieces.next() {
            rest = rest.strip_prefix(&*percent_decode_str(literal).decode_utf8_lossy())?;
            let Some(name) = name else { break };
            // A parameter has at least one character.
            let first = rest.chars().next()?.len_utf8();
            let end = match pieces.peek() {
                Some((last, None)) => first + rest[first..].rfind(last)?,
                Some((next, Some(_))) => first + rest[first..].find(next)?,
                None => rest.len(),
            };
            values.push(Pair::new(name, &rest[..end]));
            rest = &rest[end..];
        }
        rest.is_empty().then_some(())
    }
}

fn segment_rank(segment: &str) -> u8 {
    if !segment.contains('{') {
        2
    } else if segment.starts_with('{') && segment.ends_with('}') {
        0
    } else {
        1
    }
}

fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.trim_matches('/').split('/')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parameters_take_whole_segments_or_parts_of_one() {
        let values = |pattern, path| {
            let values = PathPattern::new(pattern).matches(path)?;
            Some(values.iter().map(|Pair { name, value }| format!("{name}={value}")).collect::<Vec<_>>().join(" "))
        };
        assert_eq!(values("/users/{id}", "/users/a%2Fb/").unwrap(), "id=a/b");
        assert_eq!(values("/f/{name}.json", "/f/a.json.json").unwrap(), "name=a.json");
        assert_eq!(values("/{from}-{to}:run#v2", "/%C3%A4-b-c:run").unwrap(), "from=ä to=b-c");
        assert_eq!(values("/", "/").unwrap(), "");
        assert_eq!(values("/users/{id}", "/users/"), None);
        assert_eq!(values("/{id}", "/"), None);
        assert_eq!(values("/users", "/users2"), None);
    }

    #[test]
    fn an_earlier_literal_segment_ranks_higher() {
        let ranks = ["/{a}/b", "/a/{b}", "/a/{b}.json", "/a/b"].map(|pattern| PathPattern::new(pattern).rank());
        assert!(ranks.is_sorted_by(|a, b| a < b));
    }
}
