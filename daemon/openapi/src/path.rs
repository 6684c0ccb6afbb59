//! Paths with parameters, such as `/users/{id}` or `/files/{name}.json`.

use echolot_proto::send::Pair;
use percent_encoding::percent_decode_str;

#[derive(Clone, Copy)]
pub struct PathPattern<'a>(&'a str);

impl<'a> PathPattern<'a> {
    /// Some specs tell two operations on one path apart by a query or a fragment. That is left out.
    pub fn new(pattern: &'a str) -> Self {
        Self(pattern.split(['?', '#']).next().unwrap_or(pattern))
    }

    /// Each stretch of literal text, and the name of the parameter after it.
    pub fn pieces(self) -> impl Iterator<Item = (&'a str, Option<&'a str>)> {
        self.0.split_inclusive('}').map(|piece| match piece.strip_suffix('}').and_then(|it| it.rsplit_once('{')) {
            Some((literal, name)) => (literal, Some(name)),
            None => (piece, None),
        })
    }

    pub fn names(self) -> impl Iterator<Item = &'a str> {
        self.pieces().filter_map(|(_, name)| name)
    }

    /// The same for two patterns that differ only in their parameters' names.
    pub fn shape(self) -> String {
        self.pieces().flat_map(|(literal, name)| [literal, if name.is_some() { "{}" } else { "" }]).collect()
    }

    /// Of two patterns that match a path, the one with the greater rank has a literal segment earlier.
    pub fn rank(self) -> Vec<u8> {
        let rank = |segment: &str| match (segment.contains('{'), segment.starts_with('{') && segment.ends_with('}')) {
            (false, _) => 2,
            (true, false) => 1,
            (true, true) => 0,
        };
        segments(self.0).map(rank).collect()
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

    fn match_segment(self, mut rest: &str, values: &mut Vec<Pair>) -> Option<()> {
        let mut pieces = self.pieces().peekable();
        while let Some((literal, name)) = pieces.next() {
            rest = rest.strip_prefix(&*percent_decode_str(literal).decode_utf8_lossy())?;
            let Some(name) = name else { break };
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
