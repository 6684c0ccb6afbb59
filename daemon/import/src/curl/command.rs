//! Turns the options of one cURL command into the request that curl would send.

use echolot_workspace::model::{self, Auth};
use echolot_workspace::template::Syntax;

use super::options::{self, CurlOption};
use super::shell::ESCAPED_BRACES;
use crate::ImportNotes;
use crate::plan::{
    ItemContent, PlannedBody, PlannedField, PlannedHttpRequest, PlannedItem, PlannedPart, encode_around_variables,
};

const MAX_TIMEOUT_SECONDS: f64 = 86_400.0;
const MAX_REDIRECTS: u8 = 50;

/// Reads the words after `curl`. Fails with the reason.
pub(super) fn read_command(arguments: &[String], notes: &mut ImportNotes) -> Result<CurlRequest, String> {
    let mut command = CurlCommand::default();
    for option in options::parse(arguments)? {
        command.apply(option)?;
    }
    command.set_url()?;
    command.set_method();
    command.set_body();
    command.set_auth();
    if !command.follows_redirects {
        command.add_setting("follow-redirects", false);
    }
    let CurlCommand { mut request, auth, messages, .. } = command;
    if !model::Request::is_method(&request.method) {
        return Err("its method is no HTTP method".into());
    }
    let (host, path) = host_and_path(&request.url);
    let name = request_name(&request.method, host, path);
    let host = host.to_owned();
    request.headers.retain(|header| !is_set_by_client(header, &host));
    for message in messages {
        notes.add(&name, message);
    }
    let item = PlannedItem { auth, ..PlannedItem::new(name, ItemContent::Request(Box::new(request))) };
    Ok(CurlRequest { host, item })
}

/// The request of one command, and the host that it goes to.
pub(super) struct CurlRequest {
    pub host: String,
    pub item: PlannedItem,
}

/// What the options of one command have said so far. Many of them take effect only once all are known.
#[derive(Default)]
struct CurlCommand {
    request: PlannedHttpRequest,
    urls: Vec<String>,
    /// The fields to add to the URL's query.
    query: Vec<String>,
    /// The value of each `--data` and its kin.
    data: Vec<String>,
    /// The file in `--data @file`.
    data_file: Option<String>,
    /// The file in `--upload-file`.
    upload: Option<String>,
    parts: Vec<PlannedPart>,
    /// The `name:password` in `--user`.
    user: Option<String>,
    auth: Auth,
    is_json: bool,
    is_head: bool,
    is_digest: bool,
    sends_data_as_query: bool,
    follows_redirects: bool,
    /// The notes about the request, which are added once it has a name.
    messages: Vec<String>,
}

impl CurlCommand {
    fn apply(&mut self, CurlOption { name, value }: CurlOption) -> Result<(), String> {
        match name.as_str() {
            "url" => self.urls.push(with_variables(&value)),
            "request" => self.request.method = value.to_uppercase(),
            "header" => self.add_header_line(&with_variables(&value)),
            "user-agent" => self.add_header("User-Agent", &value),
            "referer" => self.add_header("Referer", &value),
            "range" => self.add_header("Range", &format!("bytes={value}")),
            "cookie" if value.contains('=') => self.add_header("Cookie", &value),
            "data-raw" => self.data.push(value),
            "data" | "data-ascii" => {
                if value.starts_with('@') {
                    self.note("The file is sent with its line ends, which curl takes out.");
                }
                self.add_data_or_file(value);
            }
            "data-binary" => self.add_data_or_file(value),
            "json" => {
                self.is_json = true;
                self.add_data_or_file(value);
            }
            "data-urlencode" => self.data.push(url_encoded(&value)?),
            "url-query" => self.query.push(url_encoded(&value)?),
            "form" => self.add_form_field(&value)?,
            "form-string" => {
                let (name, value) = split_form_field(&value)?;
                self.parts.push(PlannedPart {
                    field: PlannedField::new(name, value),
                    is_file: false,
                    content_type: None,
                });
            }
            "upload-file" => self.upload = Some(value),
            "user" => self.user = Some(with_variables(&value)),
            "oauth2-bearer" => self.auth = Auth::Bearer { token: with_variables(&value), prefix: None },
            "ntlm" | "negotiate" | "aws-sigv4" => self.auth = Auth::Unsupported(name),
            "insecure" => self.add_setting("verify-tls", false),
            "http1.0" | "http1.1" => self.add_setting("http-version", "http1"),
            "http2-prior-knowledge" => self.add_setting("http-version", "http2"),
            "max-time" => {
                if let Ok(seconds) = value.parse::<f64>()
                    && seconds > 0.0
                {
                    self.add_setting("timeout", seconds.min(MAX_TIMEOUT_SECONDS));
                }
            }
            "max-redirs" => {
                let count = value.parse().unwrap_or(MAX_REDIRECTS).min(MAX_REDIRECTS);
                self.add_setting("max-redirects", i64::from(count));
            }
            "location" | "location-trusted" => self.follows_redirects = true,
            "get" => self.sends_data_as_query = true,
            "head" => self.is_head = true,
            "digest" => self.is_digest = true,
            _ => self.note(format!("The option `{name}` was left out.")),
        }
        Ok(())
    }

    fn note(&mut self, message: impl Into<String>) {
        self.messages.push(message.into());
    }

    fn add_setting(&mut self, key: &'static str, value: impl Into<toml_edit::Value>) {
        self.request.settings.push((key, Some(value.into())));
    }

    fn add_header(&mut self, name: &str, value: &str) {
        self.request.headers.push(PlannedField::new(name, value));
    }

    /// Reads the value of `--header`. To curl, `Name;` is an empty header, and `Name:` takes one of its own away.
    fn add_header_line(&mut self, line: &str) {
        if let Some((name, value)) = line.split_once(':') {
            let value = value.trim();
            if value.is_empty() && name.eq_ignore_ascii_case("content-type") {
                self.note("A body is sent with a Content-Type, though the command takes that away.");
            } else if !name.is_empty() && !value.is_empty() {
                self.add_header(name.trim(), value);
            }
        } else if let Some(name) = line.strip_suffix(';') {
            self.add_header(name, "");
        } else {
            self.note("A header without a colon, or from a file, was left out.");
        }
    }

    fn add_data_or_file(&mut self, value: String) {
        match value.strip_prefix('@') {
            Some(file) => self.data_file = Some(file.to_owned()),
            None => self.data.push(value),
        }
    }

    /// Reads the value of `--form`: `name=value` or `name=@file`, perhaps in quotes and with `;type=…` after it.
    fn add_form_field(&mut self, text: &str) -> Result<(), String> {
        let (name, mut value) = split_form_field(text)?;
        if value.starts_with('<') || text.contains(";filename=") {
            self.note("A form's field from a file is sent as an upload, under that file's name.");
        }
        let is_file = value.starts_with(['@', '<']);
        let mut content_type = None;
        if let Some((before, declared)) = value.split_once(";type=") {
            value = before;
            content_type = Some(without_file_name(declared).to_owned());
        }
        if is_file {
            value = without_file_name(&value[1..]);
        }
        self.parts.push(PlannedPart {
            field: PlannedField::new(name, unquote_form_value(value)),
            is_file,
            content_type,
        });
        Ok(())
    }

    fn set_url(&mut self) -> Result<(), String> {
        let mut url = match self.urls.as_slice() {
            [] => return Err("it has no URL".into()),
            [url] => url.split('#').next().unwrap_or_default().to_owned(),
            _ => return Err("it has several URLs, or a value that needs quotes".into()),
        };
        // Chrome escapes brackets, to keep curl from reading them as a range.
        for bracket in ["[", "]", "{", "}"] {
            url = url.replace(&format!("\\{bracket}"), bracket);
        }
        if !url.contains("://") && !url.starts_with("{{") {
            url.insert_str(0, "http://");
        }
        if let Some(file) = &self.upload {
            url = with_file_name(&url, file);
        }
        if self.sends_data_as_query {
            if self.data_file.is_some() {
                return Err("it puts the contents of a file into its query".into());
            }
            self.query.append(&mut self.data);
        }
        if !self.query.is_empty() {
            url.push(if url.contains('?') { '&' } else { '?' });
            url += &self.query.join("&");
        }
        self.request.url = url;
        Ok(())
    }

    fn has_data(&self) -> bool {
        !self.data.is_empty() || self.data_file.is_some()
    }

    /// Sets the method that the other options imply, unless `--request` has named one.
    fn set_method(&mut self) {
        let implied = if self.is_head {
            "HEAD"
        } else if self.upload.is_some() {
            "PUT"
        } else if self.has_data() || !self.parts.is_empty() {
            "POST"
        } else {
            "GET"
        };
        if self.request.method.is_empty() {
            self.request.method = implied.into();
        }
    }

    fn set_body(&mut self) {
        if self.is_json {
            self.request.default_header("Content-Type", "application/json");
            self.request.default_header("Accept", "application/json");
        }
        if self.has_data() {
            self.request.default_header("Content-Type", Syntax::Form.content_type());
        }
        let text = self.data.join(if self.is_json { "" } else { "&" });
        if text.contains("; filename=") {
            self.note("Browsers leave the contents of an uploaded file out of the command.");
        }
        if self.data_file.is_some() && !text.is_empty() {
            self.note("The body is the file alone. The other data was left out.");
        }
        self.request.body = match self.upload.take().or(self.data_file.take()) {
            Some(file) => PlannedBody::File(file),
            None if !self.parts.is_empty() => PlannedBody::Parts(std::mem::take(&mut self.parts)),
            None if text.is_empty() => PlannedBody::None,
            None => PlannedBody::verbatim(self.request.header("content-type").unwrap_or_default(), text),
        };
    }

    fn set_auth(&mut self) {
        if let Auth::Unsupported(kind) = &self.auth {
            self.note(format!("Auth of type `{kind}` is not supported, so these are not sent."));
            return;
        }
        let Some(user) = self.user.take() else { return };
        if !user.contains(':') {
            self.note("curl would have asked for the password. Add it under [auth].");
        }
        let (username, password) = user.split_once(':').unwrap_or((&user, ""));
        let username = username.to_owned();
        let password = password.to_owned();
        self.auth =
            if self.is_digest { Auth::Digest { username, password } } else { Auth::Basic { username, password } };
    }
}

/// Splits a URL's template, which cannot be parsed. The path is without its first slash.
fn host_and_path(url: &str) -> (&str, &str) {
    let address = url.split('?').next().unwrap_or_default();
    let address = address.split_once("://").map_or(address, |(_, rest)| rest);
    let (authority, path) = address.split_once('/').unwrap_or((address, ""));
    (authority.rsplit('@').next().unwrap_or_default(), path)
}

fn request_name(method: &str, host: &str, path: &str) -> String {
    // A long segment is an id or a key, and has no place in a file's name.
    let segments: Vec<_> = path.split('/').filter(|segment| (1..20).contains(&segment.len())).collect();
    if segments.is_empty() { format!("{method} {host}") } else { format!("{method} {}", segments.join("/")) }
}

/// Whether a header says only what the HTTP client works out by itself.
fn is_set_by_client(header: &PlannedField, host: &str) -> bool {
    header.name.eq_ignore_ascii_case("content-length")
        || (header.name.eq_ignore_ascii_case("host") && header.value == host)
}

/// To a URL whose path names no file, curl adds the name of the one that it uploads.
fn with_file_name(url: &str, file: &str) -> String {
    let (address, query) = url.split_at(url.find('?').unwrap_or(url.len()));
    let is_bare_host = address.split_once("://").is_some_and(|(_, rest)| !rest.contains('/'));
    let names_file = !address.ends_with('/') && !is_bare_host;
    let is_standard_input = matches!(file, "-" | ".");
    if names_file || is_standard_input {
        return url.to_owned();
    }
    let name = encode_around_variables(file.rsplit(['/', '\\']).next().unwrap_or(file));
    format!("{}/{name}{query}", address.strip_suffix('/').unwrap_or(address))
}

/// Lets `{{name}}` in a word be a variable, as it is meant outside a body. In a body, it may be a template that the API
/// is to store.
fn with_variables(word: &str) -> String {
    word.replace(ESCAPED_BRACES, "{{")
}

/// Encodes the value of `--data-urlencode` or `--url-query` as curl does.
fn url_encoded(value: &str) -> Result<String, String> {
    match value.split_once('=') {
        Some(("", content)) => Ok(encode_around_variables(content)),
        Some((name, content)) => Ok(format!("{name}={}", encode_around_variables(content))),
        None if value.contains('@') => Err("it encodes the contents of a file".into()),
        None => Ok(encode_around_variables(value)),
    }
}

fn split_form_field(text: &str) -> Result<(&str, &str), &'static str> {
    text.split_once('=').ok_or("a form field has no `=`")
}

fn without_file_name(text: &str) -> &str {
    text.split(";filename=").next().unwrap_or_default()
}

/// Takes a value out of its double quotes, within which `\\` is a backslash and `\"` a quote.
fn unquote_form_value(value: &str) -> String {
    let Some(quoted) = value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else { return value.to_owned() };
    let pieces: Vec<_> = quoted.split("\\\\").map(|piece| piece.replace("\\\"", "\"")).collect();
    pieces.join("\\")
}
