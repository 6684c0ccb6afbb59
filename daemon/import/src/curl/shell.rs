//! Splits a text into commands and their words, as bash or Windows' cmd would. Nothing is run.
//!
//! `shlex` knows neither `$'…'`, which browsers use for any body with a quote or a line break, nor cmd.

use std::iter::Peekable;
use std::str::Chars;

/// Two braces as text, in a template.
pub(super) const BRACES: &str = "{{'{{'}}";

type Input<'a> = Peekable<Chars<'a>>;

/// Each word is a template, in which `$NAME` has become `{{NAME}}`. Fails with the reason.
pub(super) fn commands(text: &str) -> Result<Vec<Vec<String>>, &'static str> {
    let text = text.replace("\r\n", "\n");
    let has_single_quotes = text.chars().find(|c| matches!(c, '\'' | '"')) == Some('\'');
    let is_cmd = !has_single_quotes && [" ^\"", " ^\n", "curl.exe "].iter().any(|mark| text.contains(mark));
    let mut words = Words::default();
    if is_cmd { cmd(&text, &mut words) } else { bash(&text, &mut words) }?;
    words.end_command();
    Ok(words.commands)
}

#[derive(Default)]
struct Words {
    commands: Vec<Vec<String>>,
    command: Vec<String>,
    word: Option<String>,
    /// The word's text since its last variable. `\xNN` gives bytes that are only together a character.
    bytes: Vec<u8>,
}

impl Words {
    fn begin(&mut self) {
        self.word.get_or_insert_default();
    }

    fn push(&mut self, c: char) {
        self.begin();
        self.bytes.extend(c.encode_utf8(&mut [0; 4]).bytes());
    }

    fn flush(&mut self) -> &mut String {
        // Firefox writes `é` as `\xe9`.
        let latin = |not_utf8: std::string::FromUtf8Error| not_utf8.into_bytes().into_iter().map(char::from).collect();
        let text = String::from_utf8(std::mem::take(&mut self.bytes)).unwrap_or_else(latin);
        let word = self.word.get_or_insert_default();
        word.push_str(&text.replace("{{", BRACES));
        word
    }

    fn end_word(&mut self) {
        if self.word.is_some() {
            self.flush();
            self.command.extend(self.word.take());
        }
    }

    fn end_command(&mut self) {
        self.end_word();
        if !self.command.is_empty() {
            self.commands.push(std::mem::take(&mut self.command));
        }
    }
}

const UNCLOSED: &str = "a quote is not closed";
const SUBSTITUTION: &str = "it takes a value from another command, with $(…) or backticks";

fn bash(text: &str, words: &mut Words) -> Result<(), &'static str> {
    let input = &mut text.chars().peekable();
    while let Some(c) = input.next() {
        match c {
            // Web pages leave no-break spaces in what is copied from them.
            ' ' | '\t' | '\u{a0}' => words.end_word(),
            '\n' | ';' | '&' | '|' => words.end_command(),
            '#' if words.word.is_none() => while input.next_if(|c| *c != '\n').is_some() {},
            '\\' => {
                // They also leave spaces after a line's last backslash.
                let mut ahead = input.clone();
                if ahead.find(|c| !matches!(c, ' ' | '\t' | '\u{a0}')).is_none_or(|c| c == '\n') {
                    *input = ahead;
                } else {
                    input.next().into_iter().for_each(|c| words.push(c));
                }
            }
            '\'' => single_quoted(input, words, false)?,
            '$' if input.next_if_eq(&'\'').is_some() => single_quoted(input, words, true)?,
            '"' => double_quoted(input, words)?,
            '$' => variable(input, words)?,
            '`' => return Err(SUBSTITUTION),
            '“' | '‘' if words.word.is_none() => return Err("it has typographic quotes in place of plain ones"),
            c => words.push(c),
        }
    }
    Ok(())
}

fn single_quoted(input: &mut Input, words: &mut Words, has_escapes: bool) -> Result<(), &'static str> {
    words.begin();
    loop {
        match input.next().ok_or(UNCLOSED)? {
            '\'' => return Ok(()),
            '\\' if has_escapes => escape(input, words)?,
            c => words.push(c),
        }
    }
}

/// What follows a backslash in `$'…'`.
fn escape(input: &mut Input, words: &mut Words) -> Result<(), &'static str> {
    if let Some(code) = number(input, 8, 3) {
        words.bytes.push(code.to_le_bytes()[0]);
        return Ok(());
    }
    let c = input.next().ok_or(UNCLOSED)?;
    let digits = [('x', 2), ('u', 4), ('U', 8)].into_iter().find(|(mark, _)| *mark == c);
    let named = "ntrabfve".chars().zip("\n\t\r\x07\x08\x0c\x0b\x1b".chars()).find(|(name, _)| *name == c);
    match (digits.and_then(|(_, most)| number(input, 16, most)), named) {
        (Some(code), _) if c == 'x' => words.bytes.push(code.to_le_bytes()[0]),
        // Browsers write a character outside the basic plane as its two UTF-16 units.
        (Some(high @ 0xd800..0xdc00), _) if input.clone().take(2).eq(['\\', 'u']) => {
            input.nth(1);
            let low = number(input, 16, 4).unwrap_or_default() & 0x3ff;
            words.push(char::from_u32(0x10000 + ((high & 0x3ff) << 10) + low).unwrap_or(char::REPLACEMENT_CHARACTER));
        }
        (Some(code), _) => words.push(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)),
        (None, Some((_, meant))) => words.push(meant),
        _ if "\\'\"?".contains(c) => words.push(c),
        _ => ['\\', c].into_iter().for_each(|c| words.push(c)),
    }
    Ok(())
}

fn number(input: &mut Input, radix: u32, most: usize) -> Option<u32> {
    let digits: String = std::iter::from_fn(|| input.next_if(|c| c.is_digit(radix))).take(most).collect();
    u32::from_str_radix(&digits, radix).ok()
}

fn double_quoted(input: &mut Input, words: &mut Words) -> Result<(), &'static str> {
    words.begin();
    loop {
        match input.next().ok_or(UNCLOSED)? {
            '"' => return Ok(()),
            '\\' => match input.next_if(|c| "\\\"$`\n".contains(*c)) {
                Some('\n') => {}
                escaped => words.push(escaped.unwrap_or('\\')),
            },
            '$' => variable(input, words)?,
            '`' => return Err(SUBSTITUTION),
            c => words.push(c),
        }
    }
}

/// What follows a `$`.
fn variable(input: &mut Input, words: &mut Words) -> Result<(), &'static str> {
    let is_braced = match input.peek() {
        Some('(') => return Err(SUBSTITUTION),
        Some('{') => input.next().is_some(),
        Some(c) if c.is_ascii_alphabetic() || *c == '_' => false,
        _ => {
            words.push('$');
            return Ok(());
        }
    };
    let name: String = std::iter::from_fn(|| input.next_if(|c| c.is_ascii_alphanumeric() || *c == '_')).collect();
    if is_braced && (name.is_empty() || input.next() != Some('}')) {
        return Err("it computes a value with ${…}");
    }
    words.flush().push_str(&format!("{{{{{name}}}}}"));
    Ok(())
}

/// cmd takes its carets out and ends commands. The program then splits what is left, by other rules.
fn cmd(text: &str, words: &mut Words) -> Result<(), &'static str> {
    let (mut input, mut line, mut is_quoted) = (text.chars(), String::new(), false);
    while let Some(c) = input.next() {
        match c {
            '^' if !is_quoted => line.extend(input.next().and_then(|c| if c == '\n' { input.next() } else { Some(c) })),
            '\n' | '&' | '|' if !is_quoted => arguments(&std::mem::take(&mut line), words)?,
            c => {
                is_quoted ^= c == '"';
                line.push(c);
            }
        }
    }
    arguments(&line, words)
}

fn arguments(line: &str, words: &mut Words) -> Result<(), &'static str> {
    let (mut input, mut is_quoted) = (line.chars().peekable(), false);
    while let Some(c) = input.next() {
        match c {
            // Browsers double every backslash, and not only those before a quote.
            '\\' => words.push(input.next_if(|c| matches!(c, '\\' | '"')).unwrap_or(c)),
            '"' if is_quoted && input.next_if_eq(&'"').is_some() => words.push(c),
            '"' => {
                is_quoted = !is_quoted;
                words.begin();
            }
            c if c.is_whitespace() && !is_quoted => words.end_word(),
            c => words.push(c),
        }
    }
    words.end_command();
    if is_quoted { Err(UNCLOSED) } else { Ok(()) }
}
