//! cURL commands, as browsers copy them and as people type them.

mod options;
mod shell;
#[cfg(test)]
mod tests;

use echolot_proto::Result;
use echolot_workspace::model::{self, Auth};
use echolot_workspace::template::Syntax;

use crate::plan::{Body, Content, Field, Item, Part, Plan, Request, encode_around_variables};
use crate::{Notes, invalid};

/// Whether a line starts one. No line of JSON can.
pub(crate) fn is_command(text: &str) -> bool {
    text.lines().filter_map(|line| line.split_whitespace().find(|word| !is_prompt(word))).any(is_curl)
}

fn is_prompt(word: &str) -> bool {
    matches!(word, "$" | "%")
}

fn is_curl(word: &str) -> bool {
    ["curl", "curl.exe", "/usr/bin/curl"].iter().any(|name| word.eq_ignore_ascii_case(name))
}

pub(crate) fn read(text: &str) -> Result<Plan> {
    let unreadable = |what: &str, why: &str| {
        invalid(format!("{what} cannot be read: {why}.")).hint("Correct it, or copy the whole command again.")
    };
    // A fence comes along when a command is copied from Markdown.
    let text: String = text.split_inclusive('\n').filter(|line| !is_fence(line)).collect();
    let mut plan = Plan { kind: "cURL", ..Plan::default() };
    for words in shell::commands(&text).map_err(|why| unreadable("The cURL command", why))? {
        match &words[words.iter().take_while(|word| is_prompt(word)).count()..] {
            [program, arguments @ ..] if is_curl(program) => {
                let what = format!("cURL command {}", plan.items.len() + 1);
                let (host, item) = command(arguments, &mut plan.notes).map_err(|why| unreadable(&what, &why))?;
                plan.name = if plan.items.is_empty() { host } else { plan.name };
                plan.items.push(item);
            }
            _ => plan.notes.add("", "What is not a cURL command was left out. An `&` outside quotes ends a command."),
        }
    }
    Ok(plan)
}

fn is_fence(line: &str) -> bool {
    line.trim_end().trim_end_matches(char::is_alphabetic) == "```"
}

/// What the options of one command have said so far.
#[derive(Default)]
struct Command {
    request: Request,
    urls: Vec<String>,
    query: Vec<String>,
    data: Vec<String>,
    data_file: Option<String>,
    upload: Option<String>,
    parts: Vec<Part>,
    user: Option<String>,
    auth: Auth,
    /// The options that only matter once all are known.
    flags: Vec<String>,
    notes: Vec<String>,
}

/// Returns the host too.
fn command(arguments: &[String], notes: &mut Notes) -> Result<(String, Item), String> {
    let mut command = Command::default();
    options::parse(arguments)?.into_iter().try_for_each(|(name, value)| command.take(name, value))?;
    command.set_url()?;
    command.set_body();
    command.set_auth();
    if !command.has("location") {
        command.request.settings.push(("follow-redirects", Some(false.into())));
    }
    let Command { mut request, auth, .. } = command;
    if !model::Request::is_method(&request.method) {
        return Err("its method is no HTTP method".into());
    }
    let address = request.url.split('?').next().unwrap_or_default();
    let address = address.split_once("://").map_or(address, |(_, rest)| rest);
    let (authority, path) = address.split_once('/').unwrap_or((address, ""));
    let host = authority.rsplit('@').next().unwrap_or_default().to_owned();
    // A long part is an id or a key, and has no place in a file's name.
    let words: Vec<_> = path.split('/').filter(|part| (1..20).contains(&part.len())).collect();
    let name = format!("{} {}", request.method, if words.is_empty() { host.clone() } else { words.join("/") });
    // The client works these out by itself.
    let is_derived = |Field { name, value, .. }: &Field| {
        name.eq_ignore_ascii_case("content-length") || (name.eq_ignore_ascii_case("host") && *value == host)
    };
    request.headers.retain(|header| !is_derived(header));
    command.notes.into_iter().for_each(|message| notes.add(&name, message));
    Ok((host, Item { auth, ..Item::new(name, Content::Request(Box::new(request))) }))
}

impl Command {
    fn take(&mut self, option: String, value: String) -> Result<(), String> {
        let request = &mut self.request;
        let mut set = |key, value: toml_edit::Value| request.settings.push((key, Some(value)));
        match option.as_str() {
            "url" => self.urls.push(with_variables(&value)),
            "request" => request.method = value.to_uppercase(),
            "header" => self.header(&with_variables(&value)),
            "user-agent" => request.headers.push(Field::new("User-Agent", value)),
            "referer" => request.headers.push(Field::new("Referer", value)),
            "range" => request.headers.push(Field::new("Range", format!("bytes={value}"))),
            "cookie" if value.contains('=') => request.headers.push(Field::new("Cookie", value)),
            "data-raw" => self.data.push(value),
            "data" | "data-ascii" | "data-binary" | "json" => {
                match value.strip_prefix('@') {
                    Some(file) => {
                        let kept = "The file is sent with its line ends, which curl takes out.";
                        self.notes.extend(matches!(&*option, "data" | "data-ascii").then(|| kept.into()));
                        self.data_file = Some(file.to_owned());
                    }
                    None => self.data.push(value),
                }
                self.flags.push(option);
            }
            "data-urlencode" => self.data.push(url_encoded(&value)?),
            "url-query" => self.query.push(url_encoded(&value)?),
            "form" | "form-string" => {
                let is_from_file = value.split_once('=').is_some_and(|(_, value)| value.starts_with('<'));
                if option == "form" && (is_from_file || value.contains(";filename=")) {
                    self.notes.push("A form's field from a file is sent as an upload, under that file's name.".into());
                }
                self.parts.push(part(&value, option == "form")?);
            }
            "upload-file" => self.upload = Some(value),
            "user" => self.user = Some(with_variables(&value)),
            "oauth2-bearer" => self.auth = Auth::Bearer { token: with_variables(&value), prefix: None },
            "ntlm" | "negotiate" | "aws-sigv4" => self.auth = Auth::Unsupported(option),
            "insecure" => set("verify-tls", false.into()),
            "http1.0" | "http1.1" => set("http-version", "http1".into()),
            "http2-prior-knowledge" => set("http-version", "http2".into()),
            "max-time" => match value.parse::<f64>() {
                Ok(seconds) if seconds > 0.0 => set("timeout", seconds.min(86_400.0).into()),
                _ => {}
            },
            "max-redirs" => set("max-redirects", value.parse::<u8>().map_or(50, |most| i64::from(most.min(50))).into()),
            "location" | "location-trusted" => self.flags.push("location".into()),
            "get" | "head" | "digest" => self.flags.push(option),
            _ => self.notes.push(format!("The option `{option}` was left out.")),
        }
        Ok(())
    }

    fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|given| given == flag)
    }

    /// To curl, `Name;` is an empty header, and `Name:` takes one of its own away.
    fn header(&mut self, line: &str) {
        match (line.split_once(':'), line.strip_suffix(';')) {
            (Some((name, value)), _) if name.eq_ignore_ascii_case("content-type") && value.trim().is_empty() => {
                self.notes.push("A body is sent with a Content-Type, though the command takes that away.".into());
            }
            (Some((name, value)), _) if name.is_empty() || value.trim().is_empty() => {}
            (Some((name, value)), _) => self.request.headers.push(Field::new(name.trim(), value.trim())),
            (None, Some(name)) => self.request.headers.push(Field::new(name, "")),
            (None, None) => self.notes.push("A header without a colon, or from a file, was left out.".into()),
        }
    }

    fn set_url(&mut self) -> Result<(), String> {
        let url = match self.urls.as_slice() {
            [] => return Err("it has no URL".into()),
            [url] => url.split('#').next().unwrap_or_default(),
            _ => return Err("it has several URLs, or a value that needs quotes".into()),
        };
        // Chrome keeps curl from reading brackets as a range.
        let mut url = ["[", "]", "{", "}"].iter().fold(url.to_owned(), |url, it| url.replace(&format!("\\{it}"), it));
        if !url.contains("://") && !url.starts_with("{{") {
            url.insert_str(0, "http://");
        }
        if let Some(file) = &self.upload {
            url = with_file_name(&url, file);
        }
        if self.has("get") {
            if self.data_file.is_some() {
                return Err("it puts the contents of a file into its query".into());
            }
            self.query.append(&mut self.data);
        }
        if !self.query.is_empty() {
            url = format!("{url}{}{}", if url.contains('?') { '&' } else { '?' }, self.query.join("&"));
        }
        self.request.url = url;
        Ok(())
    }

    fn set_body(&mut self) {
        let (is_json, is_head, request) = (self.has("json"), self.has("head"), &mut self.request);
        if is_json {
            request.default_header("Content-Type", "application/json");
            request.default_header("Accept", "application/json");
        }
        let has_data = !self.data.is_empty() || self.data_file.is_some();
        if has_data {
            request.default_header("Content-Type", Syntax::Form.content_type());
        }
        let text = self.data.join(if is_json { "" } else { "&" });
        if text.contains("; filename=") {
            self.notes.push("Browsers leave the contents of an uploaded file out of the command.".into());
        }
        if self.data_file.is_some() && !text.is_empty() {
            self.notes.push("The body is the file alone. The other data was left out.".into());
        }
        let implied = match () {
            () if is_head => "HEAD",
            () if self.upload.is_some() => "PUT",
            () if has_data || !self.parts.is_empty() => "POST",
            () => "GET",
        };
        if request.method.is_empty() {
            request.method = implied.into();
        }
        request.body = match self.upload.take().or(self.data_file.take()) {
            Some(file) => Body::File(file),
            None if !self.parts.is_empty() => Body::Parts(std::mem::take(&mut self.parts)),
            None if text.is_empty() => Body::None,
            None => Body::verbatim(request.header("content-type").unwrap_or_default(), text),
        };
    }

    fn set_auth(&mut self) {
        if let Auth::Unsupported(kind) = &self.auth {
            self.notes.push(format!("Auth of type `{kind}` is not supported, so these are not sent."));
        } else if let Some(user) = &self.user {
            if !user.contains(':') {
                self.notes.push("curl would have asked for the password. Add it under [auth].".into());
            }
            let (username, password) = user.split_once(':').unwrap_or((user, ""));
            let (username, password) = (username.to_owned(), password.to_owned());
            self.auth = if self.has("digest") {
                Auth::Digest { username, password }
            } else {
                Auth::Basic { username, password }
            };
        }
    }
}

/// To a URL whose path names no file, curl adds the name of the one that it uploads.
fn with_file_name(url: &str, file: &str) -> String {
    let (address, query) = url.split_at(url.find('?').unwrap_or(url.len()));
    let is_bare_host = address.split_once("://").is_some_and(|(_, rest)| !rest.contains('/'));
    if !(address.ends_with('/') || is_bare_host) || matches!(file, "-" | ".") {
        return url.to_owned();
    }
    let name = encode_around_variables(file.rsplit(['/', '\\']).next().unwrap_or(file));
    format!("{}/{name}{query}", address.strip_suffix('/').unwrap_or(address))
}

/// Outside a body, `{{name}}` is meant as a variable. In one, it may be a template that the API is to store.
fn with_variables(word: &str) -> String {
    word.replace(shell::BRACES, "{{")
}

fn url_encoded(value: &str) -> Result<String, String> {
    match value.split_once('=') {
        Some(("", content)) => Ok(encode_around_variables(content)),
        Some((name, content)) => Ok(format!("{name}={}", encode_around_variables(content))),
        None if value.contains('@') => Err("it encodes the contents of a file".into()),
        None => Ok(encode_around_variables(value)),
    }
}

/// `name=value`. With `has_syntax`, also `name=@file`, quotes, and `;type=…` after either.
fn part(text: &str, has_syntax: bool) -> Result<Part, String> {
    let (name, value) = text.split_once('=').ok_or("a form field has no `=`")?;
    if !has_syntax {
        return Ok(Part { field: Field::new(name, value), is_file: false, content_type: None });
    }
    let is_file = value.starts_with(['@', '<']);
    let (value, content_type) = value.split_once(";type=").map_or((value, None), |(value, it)| (value, Some(it)));
    let value = if is_file { value[1..].split(";filename=").next().unwrap_or_default() } else { value };
    let value = match value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(quoted) => quoted.split("\\\\").map(|part| part.replace("\\\"", "\"")).collect::<Vec<_>>().join("\\"),
        None => value.to_owned(),
    };
    let content_type = content_type.and_then(|it| it.split(";filename=").next()).map(str::to_owned);
    Ok(Part { field: Field::new(name, value), is_file, content_type })
}
