//! Finds the credentials that someone wrote out in a server's settings or in a request, in place of a variable.

use std::sync::LazyLock;

use echolot_proto::inspect::servers::Launch;
use echolot_redact::detect::{self, find_credentials, is_random};
use echolot_redact::names::{holds_credential, is_credential_name, may_be_credential_name, split_scheme};
use percent_encoding::percent_decode_str;
use regex::{Captures, Regex};

/// Of the parts of `scheme://user@host/path` between slashes, this one has the user and the host.
const AUTHORITY_INDEX: usize = 2;

/// A callback that gets what a credential is called and its value, and returns what is to stand in its place.
type CredentialReplacer<'a> = &'a mut dyn FnMut(&str, &str) -> String;

/// Replaces each credential in a server's URL, headers, arguments and environment by what `replace` returns for it.
pub fn replace_credentials(launch: &mut Launch, replace: CredentialReplacer) {
    match launch {
        Launch::Http { url, headers } => {
            // A variable in an HTTP address is escaped when it is filled in.
            *url =
                replace_in_url(url, &mut |name, value| replace(name, &percent_decode_str(value).decode_utf8_lossy()));
            for header in headers {
                header.value = replace_in_value(&header.name, &header.value, replace);
            }
        }
        Launch::Stdio { arguments, environment, .. } => {
            for variable in environment {
                variable.value = replace_in_value(&variable.name, &variable.value, replace);
            }
            let mut option = String::new();
            for argument in arguments {
                let may_take_value = argument.starts_with('-') && !argument.contains('=');
                let next_option = if may_take_value { argument.clone() } else { String::new() };
                *argument = replace_in_argument(option.trim_start_matches('-'), argument, replace);
                option = next_option;
            }
        }
    }
}

/// Whether a named value in a request is a credential. The test is narrower than that for a server's settings, since
/// ids and sort keys look like keys too.
pub fn is_credential(name: &str, value: &str) -> bool {
    // What is sent under a clear name serves as a credential, however it looks.
    let is_named = is_credential_name(name) && holds_credential(name, value) && !is_setting(value);
    is_named || detect::is_credential(name, value)
}

/// Replaces the credentials in one argument of a command, which may be `--key=value`, `NAME=value` or `Header: value`.
/// `option` is the name of the option that the argument follows, or empty.
fn replace_in_argument(option: &str, argument: &str, replace: CredentialReplacer) -> String {
    // The argument is a script for a shell. Its commands must stay in the file, where they are reviewed.
    if matches!(option, "c" | "lc") {
        return replace_among_words(argument, replace);
    }
    if may_be_credential_name(option) && !argument.starts_with('-') {
        return replace_in_value(option, argument, replace);
    }

    // The other settings in a JSON argument stay in the file too, unless a credential would stay with them.
    if argument.starts_with('{') && !has_credential_field(&replace_among_words(argument, &mut |_, _| String::new())) {
        return replace_among_words(argument, replace);
    }

    let is_name_character = |character: char| character.is_ascii_alphanumeric() || "-_.".contains(character);
    let rest = argument.trim_start_matches(is_name_character);
    let name = &argument[..argument.len() - rest.len()];
    if let Some(separator) = leading_separator(rest) {
        let value = &rest[separator.len()..];
        let mut label = name.trim_start_matches('-');
        let mut secret = value;
        // An ordinary option can carry a named credential, as in `--env=DB_PASS=abc`.
        let is_ordinary_option =
            separator == "=" && name.starts_with('-') && !may_be_credential_name(name) && !value.starts_with('-');
        if is_ordinary_option
            && let Some((inner_name, inner_value)) = value.split_once(['=', ':'])
            && may_be_credential_name(inner_name)
            && !inner_name.contains('/')
        {
            label = inner_name;
            secret = inner_value;
        }
        // Neither `image:tag` nor a key that ends in Base64's padding is an assignment.
        let is_assignment = separator == "=" && !rest.trim_matches('=').is_empty();
        if is_ordinary_option || may_be_credential_name(name) || is_assignment {
            let kept = &argument[..argument.len() - secret.len()];
            return format!("{kept}{}", replace_in_value(label, secret, replace));
        }
    }
    replace_in_value(if option.is_empty() { "argument" } else { option }, argument, replace)
}

/// Returns the separator between a name and its value with which `text` starts. The colon of a URL is none.
fn leading_separator(text: &str) -> Option<&'static str> {
    if text.starts_with("://") {
        return None;
    }
    ["=", ": ", ":"].into_iter().find(|separator| text.starts_with(separator))
}

/// Replaces a named value as a whole if it is a credential, and else the credentials inside it.
fn replace_in_value(name: &str, value: &str, replace: CredentialReplacer) -> String {
    let (space, trimmed) = value.split_at(value.len() - value.trim_start().len());
    let (scheme, bare) = split_scheme(trimmed);
    let is_url = bare.split_once("://").is_some_and(|(url_scheme, _)| !url_scheme.contains(['"', ' ']));
    if is_url {
        return replace_in_url(value, replace);
    }
    // A program such as mcp-remote fills `${NAME}` in by itself.
    let names_variable = bare.starts_with("${") && bare.ends_with('}') && !bare.contains(":-");
    let is_credential = !is_template(bare)
        && !names_variable
        && !is_setting(bare)
        && (may_be_credential_name(name) || !scheme.is_empty() || looks_like_key(bare) || has_credential_field(bare));
    if is_credential {
        return format!("{space}{scheme}{}", replace(name, bare));
    }
    replace_among_words(value, replace)
}

/// Whether a text has a credential among its fields, as a JSON text of headers or a connection string may.
fn has_credential_field(text: &str) -> bool {
    !find_credentials(text).is_empty()
}

/// Replaces the credentials in a longer text, such as JSON or a command line: those in `NAME=value`, `"name": "value"`
/// and `--name value`.
fn replace_among_words(text: &str, replace: CredentialReplacer) -> String {
    static PAIR: LazyLock<Regex> = LazyLock::new(|| {
        let value = r#"(?:(?i-u:bearer|basic) )?[^ \t\r\n"'`,;&|$(){}\[\]<>-][^ \t\r\n"'`,;&|(){}]*"#;
        let named = format!(r#"(--[A-Za-z0-9_.-]+ +["']?|[A-Za-z0-9_.-]+(?:=|["']? *: *)["']?)({value})"#);
        Regex::new(&named).expect("a constant pattern")
    });
    // Most values are one plain word, and compiling the pattern takes longer than a call.
    if !text.contains([' ', '=', ':']) {
        return text.to_owned();
    }
    PAIR.replace_all(text, |pair: &Captures| replace_in_pair(&pair[1], &pair[2], replace)).into_owned()
}

/// Returns a pair with its value replaced if that is a credential. `lead` is the name with the signs around it.
fn replace_in_pair(lead: &str, value: &str, replace: CredentialReplacer) -> String {
    let name = lead.trim_matches(|character: char| !character.is_ascii_alphanumeric());
    let (scheme, bare) = split_scheme(value);
    let is_credential = may_be_credential_name(name) && !is_setting(bare) && !matches!(bare, "Bearer" | "Basic");
    if is_credential { format!("{lead}{scheme}{}", replace(name, bare)) } else { format!("{lead}{value}") }
}

/// Replaces the credentials in a URL's user, path and query. It works on the text, since a URL with variables in it
/// cannot be parsed.
fn replace_in_url(url: &str, replace: CredentialReplacer) -> String {
    let Some((address, query)) = url.split_once('?') else { return replace_in_address(url, replace) };
    let address = replace_in_address(address, replace);
    let mut parameters = Vec::new();
    for parameter in query.split('&') {
        parameters.push(match parameter.split_once('=') {
            Some((name, value)) if !value.contains("://") => {
                format!("{name}={}", replace_in_value(name, value, replace))
            }
            _ => parameter.to_owned(),
        });
    }
    format!("{address}?{}", parameters.join("&"))
}

/// Replaces the credentials in a URL that has no query.
fn replace_in_address(address: &str, replace: CredentialReplacer) -> String {
    let mut parts = Vec::new();
    for (index, part) in address.split('/').enumerate() {
        if index == AUTHORITY_INDEX {
            parts.push(replace_in_authority(part, replace));
        } else if index > AUTHORITY_INDEX && looks_like_key(part) {
            parts.push(replace("url-key", part));
        } else {
            parts.push(part.to_owned());
        }
    }
    parts.join("/")
}

/// Replaces the password in `user:password@host`, or the key in `key@host`.
fn replace_in_authority(authority: &str, replace: CredentialReplacer) -> String {
    let Some((user_info, host)) = authority.rsplit_once('@') else { return authority.to_owned() };
    match user_info.split_once(':') {
        Some((user, password)) if !is_template(password) && !password.is_empty() => {
            format!("{user}:{}@{host}", replace("password", password))
        }
        None if looks_like_key(user_info) => format!("{}@{host}", replace("url-key", user_info)),
        _ => authority.to_owned(),
    }
}

/// Whether a text is one word that has a vendor's shape, or a long random run. No name has to say so: among a server's
/// settings a needless secret costs little, and a leaked one cannot be taken back.
fn looks_like_key(text: &str) -> bool {
    let is_word = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.=+".contains(&byte));
    let has_random_run = text.split(['-', '_', '.']).any(|run| run.len() >= 24 && is_random(run));
    is_word && (has_random_run || detect::is_credential("", text))
}

/// Whether a value is a switch or a file's path, which is no credential whatever its name.
fn is_setting(text: &str) -> bool {
    ["", "true", "false", "none", "null", "0", "1"].contains(&text) || is_path(text)
}

fn is_path(text: &str) -> bool {
    ["./", "~/", "../"].iter().any(|start| text.starts_with(start)) || (text.starts_with('/') && text.contains('.'))
}

/// Whether a text has a `{{…}}` other than an escaped brace.
fn is_template(text: &str) -> bool {
    text.replace("{{'{'}}", "").contains("{{")
}

#[cfg(test)]
mod tests {
    use echolot_proto::send::Pair;

    use super::*;

    fn replaced(mut launch: Launch) -> String {
        replace_credentials(&mut launch, &mut |name, _| format!("<{name}>"));
        launch.texts().join(" ")
    }

    fn command(arguments: &[&str], environment: Vec<Pair>) -> Launch {
        let arguments = arguments.iter().map(|argument| (*argument).to_owned()).collect();
        Launch::Stdio { command: "run".into(), arguments, directory: None, environment }
    }

    #[test]
    fn credentials_are_found_in_arguments() {
        let token = format!("ghp_{}", "x7Kq2Vb9Tz4Lm8Rw1Yc6");
        let cases: [(&[&str], &str); 11] = [
            (
                &["--config", r#"{"braveApiKey":"abc","depth":2}"#],
                r#"--config {"braveApiKey":"<braveApiKey>","depth":2}"#,
            ),
            (&["-c", "API_KEY=abc run {{home}} --token 'abc'"], "-c API_KEY=<API_KEY> run {{home}} --token '<token>'"),
            (
                &["-c", "API_KEY=$KEY run --token {{t}} --auth --fast"],
                "-c API_KEY=$KEY run --token {{t}} --auth --fast",
            ),
            (&["--api-key", "abc=", "--port", "80"], "--api-key <api-key> --port 80"),
            (&["--token=abc", "--no-auth", "shop"], "--token=<token> --no-auth shop"),
            (
                &["-e", "GITHUB_PAT=abc", "-e", "API_KEY", "mcp/github:1"],
                "-e GITHUB_PAT=<GITHUB_PAT> -e API_KEY mcp/github:1",
            ),
            (&["--header", "Authorization: Bearer abc"], "--header Authorization: Bearer <Authorization>"),
            (&["--env=DB_PASS=abc"], "--env=DB_PASS=<DB_PASS>"),
            (&["postgres://shop:abc@db/shop"], "postgres://shop:<password>@db/shop"),
            (&[&token], "<argument>"),
            (
                &["-y", "@scope/server-everything@2026.8.31", "/srv/a.b"],
                "-y @scope/server-everything@2026.8.31 /srv/a.b",
            ),
        ];
        for (arguments, expected) in cases {
            assert_eq!(replaced(command(arguments, Vec::new())), format!("run {expected}"));
        }
    }

    #[test]
    fn credentials_are_found_in_variables() {
        let cases = [
            ("SLACK_BOT_TOKEN", "abc", "<SLACK_BOT_TOKEN>"),
            ("HEADERS", r#"{"Authorization": "Bearer abc", "Referer": "http://a"}"#, "<HEADERS>"),
            ("DB", "Server=a;Password=abc", "<DB>"),
            ("GOOGLE_APPLICATION_CREDENTIALS", "/keys/a.json", "/keys/a.json"),
            ("API_KEY", "{{$env('KEY')}}", "{{$env('KEY')}}"),
            ("LOG_LEVEL", "debug", "debug"),
        ];
        for (name, value, expected) in cases {
            assert_eq!(replaced(command(&[], vec![Pair::new(name, value)])), format!("run {expected}"));
        }
    }

    #[test]
    fn credentials_are_found_in_a_url() {
        let url = "https://h.test/s/a1b2c3d4e5f6a7b8c9d0e1f2a3b4/mcp?profile=a&api_key=abc".to_owned();
        let headers = vec![Pair::new("X-Tenant", "7")];
        assert_eq!(
            replaced(Launch::Http { url, headers }),
            "https://h.test/s/<url-key>/mcp?profile=a&api_key=<api_key> 7"
        );
    }
}
