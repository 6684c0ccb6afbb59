//! Turns the placeholders in a request into their values again, and says which are not where they came from.

use std::collections::BTreeMap;

use echolot_proto::{Error, Result};
use percent_encoding::percent_decode_str;

use super::spot::{Escaping, Spot, Surroundings};
use super::{HiddenValue, Home, Placeholders};
use crate::forms::url_encoded;
use crate::json_position::{JsonPosition, json_escaped};
use crate::masks::{Placeholder, holds_encoded_placeholder, placeholders_in};
use crate::weak_secrets::is_distinctive;

/// The part of a request that a text is.
#[derive(Clone, Copy, PartialEq)]
pub enum Container<'a> {
    /// A URL or a form.
    Url,
    /// The value of the header with this name.
    Header(&'a str),
    /// Any other body, or a tool's arguments.
    Document,
}

/// The values behind the placeholders in one request, by their ids.
#[derive(Clone, Default)]
pub struct HandedBack(BTreeMap<String, HiddenValue>);

/// One placeholder in a request.
struct Occurrence<'a> {
    placeholder: Placeholder<'a>,
    value: &'a HiddenValue,
    spots: Vec<Spot>,
    /// Whether it is the whole value of a field, a header or a parameter.
    is_whole: bool,
    is_in_json_string: bool,
}

impl HandedBack {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Yields each placeholder with its value.
    pub fn entries(&self) -> impl Iterator<Item = (String, &HiddenValue)> {
        self.0.iter().map(|(id, value)| (Placeholder::text(id), value))
    }

    /// The values that are to be masked wherever the response repeats them.
    pub fn distinctive_values(&self) -> impl Iterator<Item = &str> {
        self.0.values().map(HiddenValue::text).filter(|text| is_distinctive(text))
    }

    /// Adds the values of the placeholders in `text`. It fails for one that cannot be turned into its value.
    pub fn add_from(&mut self, text: &str, placeholders: &Placeholders) -> Result<()> {
        for Placeholder { id, .. } in placeholders_in(text) {
            let Some(value) = placeholders.get(id).filter(HiddenValue::is_for_agents) else {
                let placeholder = Placeholder::text(id);
                let message = format!("Refused: {placeholder} is unknown, has expired, or was given to someone else.");
                return Err(
                    Error::usage(message).hint("Read the value again, and use the placeholder that comes with it.")
                );
            };
            self.0.insert(id.to_owned(), value);
        }
        if holds_encoded_placeholder(text) {
            return Err(Error::usage(
                "Refused: a placeholder has been encoded or changed, so it cannot become its value.",
            )
            .hint("Pass it on exactly as it came. To compute something from a value, capture it into a variable."));
        }
        Ok(())
    }

    /// The placeholders in a text for `origin` that do not stand where they came from.
    pub fn misplaced(&self, text: &str, container: Container, origin: &str) -> Vec<String> {
        let mut occurrences = self.occurrences(text, container);
        occurrences.retain(|occurrence| occurrence.home(origin).is_none());
        occurrences.iter().map(|found| Placeholder::text(found.placeholder.id)).collect()
    }

    /// Returns a text for `origin` with each value in the place of its placeholder, escaped as it must be there.
    pub fn restore(&self, text: &str, container: Container, origin: &str) -> String {
        let mut restored = String::new();
        let mut written = 0;
        for occurrence in self.occurrences(text, container) {
            let span = &occurrence.placeholder.span;
            let has_own_quotes = text[..span.start].ends_with('"') && text[span.end..].starts_with('"');
            let loses_quotes =
                occurrence.value.is_bare() && occurrence.is_in_json_string && occurrence.is_whole && has_own_quotes;
            let quote = usize::from(loses_quotes);
            restored += &text[written..span.start - quote];
            restored += &occurrence.spelling(container, origin);
            written = span.end + quote;
        }
        restored + &text[written..]
    }

    fn occurrences<'a>(&'a self, text: &'a str, container: Container) -> Vec<Occurrence<'a>> {
        let bytes = text.as_bytes();
        let mut position =
            if container == Container::Document { JsonPosition::at_start_of(bytes) } else { JsonPosition::NotJson };
        let mut read_to = 0;
        let mut occurrences = Vec::new();
        for placeholder in placeholders_in(text) {
            let Some(value) = self.0.get(placeholder.id) else { continue };
            position.advance(&bytes[std::mem::replace(&mut read_to, placeholder.span.start)..placeholder.span.start]);
            let is_in_json_string = position.is_in_string();
            let surroundings = match container {
                Container::Header(name) => Surroundings::in_header(name, text, &placeholder.span),
                Container::Url | Container::Document => Surroundings::of(bytes, &placeholder.span, is_in_json_string),
            };
            // In free text, any name can be written before a value. Only syntax makes it that value's name.
            let is_named_by_syntax = match container {
                Container::Url => text[..placeholder.span.start].ends_with('='),
                Container::Document => {
                    text.trim_start().starts_with('<') && text[placeholder.span.end..].starts_with("</")
                }
                Container::Header(_) => false,
            };
            let name = match &surroundings.field {
                Some(field) => Some(Spot::named(field)),
                None => surroundings.label().filter(|_| is_named_by_syntax),
            };
            let line = surroundings.field.is_none().then(|| surroundings.line());
            let is_whole = name.is_some();
            let spots = name.into_iter().chain(line).chain([Spot::Anywhere]).collect();
            occurrences.push(Occurrence { placeholder, value, spots, is_whole, is_in_json_string });
        }
        occurrences
    }
}

impl Occurrence<'_> {
    fn home(&self, origin: &str) -> Option<&Home> {
        self.value.homes.iter().rfind(|home| home.origin == origin && self.spots.contains(&home.spot))
    }

    /// On its old line, a value is spelled as it was. By itself, it loses the escapes of that line.
    fn spelling(&self, container: Container, origin: &str) -> String {
        let text = self.value.text();
        let escaping = self.home(origin).or(self.value.homes.last()).map_or(Escaping::None, |home| home.escaping);
        let plain = || match escaping {
            Escaping::None => text.to_owned(),
            Escaping::Url => percent_decode_str(text).decode_utf8_lossy().into_owned(),
            Escaping::Backslash => serde_json::from_str(&format!("\"{text}\"")).unwrap_or_else(|_| text.to_owned()),
        };
        let spelled = match container {
            Container::Url if escaping == Escaping::Url => text.to_owned(),
            Container::Url => url_encoded(&plain()),
            _ if self.is_whole => plain(),
            _ => text.to_owned(),
        };
        if self.is_in_json_string { json_escaped(&spelled) } else { spelled }
    }
}
