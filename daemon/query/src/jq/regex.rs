//! Regular expressions with the flags, the syntax and the match objects of jq, whose own engine is Oniguruma.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use fancy_regex::{Captures, Regex, RegexBuilder};
use jaq_json::Val;

use super::json_text::describe;
use super::val::{JqResult, as_text, object, string};

/// How many compiled patterns are kept. A filter mostly applies a few patterns to many values.
const MAX_CACHED: usize = 64;

/// The translation of each named class. Oniguruma's cover all of Unicode, and those of Rust only ASCII.
const NAMED_CLASSES: [(&str, &str); 9] = [
    ("[:alpha:]", r"\p{Alphabetic}"),
    ("[:alnum:]", r"\p{Alphabetic}\d"),
    ("[:digit:]", r"\d"),
    ("[:lower:]", r"\p{Lowercase}"),
    ("[:upper:]", r"\p{Uppercase}"),
    ("[:space:]", r"\s"),
    ("[:blank:]", r"\t\p{Zs}"),
    ("[:punct:]", r"\p{P}\p{S}"),
    ("[:word:]", r"\w"),
];

/// All that decides how a pattern is compiled.
#[derive(Clone, PartialEq, Eq, Hash)]
struct RegexSpec {
    pattern: String,
    flags: String,
    /// Whether the searched text ends in a newline. Only then does `$` need its slower translation.
    text_ends_in_newline: bool,
}

/// Says whether a pattern matches the input.
pub(super) fn test(input: &Val, pattern: &Val, flags: &Val) -> JqResult {
    let text = subject(input)?;
    let regex = RegexSpec::new(&text, pattern, flags)?.cached()?;
    regex.is_match(&*text).map(Val::from).map_err(failure)
}

/// Returns two arrays: the matches, and the texts before, between and after them.
pub(super) fn search(input: &Val, pattern: &Val, flags: &Val) -> JqResult {
    let text = subject(input)?;
    let spec = RegexSpec::new(&text, pattern, flags)?;
    let regex = spec.cached()?;
    let mut offsets = CharacterOffsets { text: &text, bytes: 0, characters: 0 };
    let mut matches = Vec::new();
    let mut gaps = Vec::new();
    let mut gap_start = 0;
    let mut search_start = 0;
    while search_start <= text.len() {
        let Some(captures) = regex.captures_from_pos(&*text, search_start).map_err(failure)? else { break };
        let Some(whole) = captures.get(0) else { break };
        matches.push(match_object(&regex, &captures, &mut offsets));
        gaps.push(string(text.get(gap_start..whole.start()).unwrap_or_default()));
        gap_start = whole.end();
        if !spec.flags.contains('g') {
            break;
        }
        search_start = whole.end();
        if whole.range().is_empty() {
            search_start += text[search_start..].chars().next().map_or(1, char::len_utf8);
        }
    }
    gaps.push(string(&text[gap_start..]));
    Ok(Val::from_iter([Val::from_iter(matches), Val::from_iter(gaps)]))
}

/// Returns the text that is to be searched.
fn subject(input: &Val) -> JqResult<std::borrow::Cow<'_, str>> {
    as_text(input).ok_or_else(|| format!("{} cannot be matched, as it is not a string", describe(input)))
}

fn failure(cause: fancy_regex::Error) -> String {
    format!("Regex failure: {cause}")
}

/// Makes the object that jq's `match` gives.
fn match_object(regex: &Regex, captures: &Captures<str>, offsets: &mut CharacterOffsets) -> Val {
    let mut spans = captures.iter().map(|span| match span {
        Some(span) => CapturedSpan {
            offset: offsets.of(span.start()),
            length: Val::from(span.as_str().chars().count()),
            text: string(span.as_str()),
        },
        None => CapturedSpan { offset: Val::from(-1_isize), length: Val::from(0_isize), text: Val::Null },
    });
    let CapturedSpan { offset, length, text } = spans.next().unwrap_or_default();
    let group_names = regex.capture_names().skip(1);
    let groups = spans.zip(group_names).map(|(span, name)| group_object(span, name)).collect();
    object([("offset", offset), ("length", length), ("string", text), ("captures", groups)])
}

fn group_object(span: CapturedSpan, name: Option<&str>) -> Val {
    let CapturedSpan { offset, length, text } = span;
    let name = name.map(string).unwrap_or_default();
    // jq orders the keys of an empty group differently, which shows in `tojson`.
    if length == Val::from(0_isize) {
        object([("offset", offset), ("string", text), ("length", length), ("name", name)])
    } else {
        object([("offset", offset), ("length", length), ("string", text), ("name", name)])
    }
}

/// A whole match or one of its groups, counted in characters.
#[derive(Default)]
struct CapturedSpan {
    offset: Val,
    length: Val,
    text: Val,
}

/// Turns offsets in bytes into offsets in characters. It counts from the previous one, so many matches take linear
/// time.
struct CharacterOffsets<'a> {
    text: &'a str,
    bytes: usize,
    characters: usize,
}

impl CharacterOffsets<'_> {
    fn of(&mut self, bytes: usize) -> Val {
        if bytes >= self.bytes {
            self.characters += self.text[self.bytes..bytes].chars().count();
        } else {
            self.characters -= self.text[bytes..self.bytes].chars().count();
        }
        self.bytes = bytes;
        Val::from(self.characters)
    }
}

impl RegexSpec {
    fn new(text: &str, pattern: &Val, flags: &Val) -> JqResult<Self> {
        let owned =
            |value| as_text(value).map(String::from).ok_or_else(|| format!("{} is not a string", describe(value)));
        Ok(Self {
            pattern: owned(pattern)?,
            flags: if *flags == Val::Null { String::new() } else { owned(flags)? },
            text_ends_in_newline: text.ends_with('\n'),
        })
    }

    /// Returns the compiled pattern, from this thread's cache if it is there.
    fn cached(&self) -> JqResult<Rc<Regex>> {
        thread_local!(static CACHE: RefCell<HashMap<RegexSpec, Rc<Regex>>> = RefCell::default());
        CACHE.with_borrow_mut(|cache| {
            if let Some(regex) = cache.get(self) {
                return Ok(regex.clone());
            }
            if cache.len() == MAX_CACHED {
                cache.clear();
            }
            let regex = Rc::new(self.compile()?);
            cache.insert(self.clone(), regex.clone());
            Ok(regex)
        })
    }

    fn compile(&self) -> JqResult<Regex> {
        if self.flags.contains('l') {
            return Err("The flag `l`, for the longest match, is not supported".to_owned());
        }
        if !self.flags.chars().all(|flag| "gimnpsx".contains(flag)) {
            return Err(format!("{} is not a valid modifier string", self.flags));
        }
        // The flag `s` asks for what holds anyway: `^` and `$` mean the whole text.
        RegexBuilder::new(&self.translated_pattern())
            .oniguruma_mode(true)
            .case_insensitive(self.flags.contains('i'))
            .ignore_whitespace(self.flags.contains('x'))
            .dot_matches_new_line(self.flags.contains(['m', 'p']))
            .find_not_empty(self.flags.contains('n'))
            .backtrack_limit(usize::MAX)
            .build()
            .map_err(failure)
    }

    /// Respells what both engines accept and read differently.
    fn translated_pattern(&self) -> String {
        let mut translated = String::new();
        let mut rest = self.pattern.as_str();
        let mut is_in_class = false;
        let mut previous = "";
        while let Some(first) = rest.chars().next() {
            let mut token = &rest[..first.len_utf8()];
            let mut replacement = None;
            match first {
                '\\' => {
                    token = &rest[..rest.ceil_char_boundary(2)];
                    // In jq these are plain letters, and not the classes of hexadecimal digits.
                    replacement = token.strip_prefix('\\').filter(|letter| matches!(*letter, "h" | "H"));
                }
                '[' if !is_in_class => {
                    is_in_class = true;
                    token = ["[^]", "[]"].into_iter().find(|opening| rest.starts_with(opening)).unwrap_or(token);
                }
                '[' => match rest.find(":]") {
                    Some(end) if rest.starts_with("[:") => {
                        token = &rest[..end + 2];
                        replacement = NAMED_CLASSES.iter().find(|(name, _)| *name == token).map(|(_, class)| *class);
                    }
                    _ => replacement = Some(r"\["),
                },
                ']' => is_in_class = false,
                // Rust has operators on classes that are spelled `&&` and `~~`, and with `x` it skips spaces in them.
                '&' if is_in_class => replacement = Some(r"\x26"),
                '~' if is_in_class => replacement = Some(r"\x7e"),
                ' ' if is_in_class => replacement = Some(r"\x20"),
                // After a dash or a whole class, as in `[\w-.]`, a dash starts no range.
                '-' if is_in_class && matches!(previous, "-" | r"\w" | r"\d" | r"\s") => replacement = Some(r"\x2d"),
                '#' if is_in_class => replacement = Some(r"\x23"),
                '#' if self.flags.contains('x') => token = rest.split_inclusive('\n').next().unwrap_or(rest),
                '{' if rest.starts_with("{,") => replacement = Some(r"\{"),
                '$' if !is_in_class && self.text_ends_in_newline => replacement = Some(r"(?:$|(?=\n\z))"),
                _ => {}
            }
            translated.push_str(replacement.unwrap_or(token));
            rest = &rest[token.len()..];
            previous = token;
        }
        translated
    }
}
