//! Finds the credentials that someone wrote into a server's settings as they are.

use std::sync::LazyLock;

use echolot_proto::inspect::servers::Launch;
use echolot_redact::Redactor;
use echolot_redact::names::{holds_credential, looks_like_credential, split_scheme};
use percent_encoding::percent_decode_str;
use regex::{Captures, Regex};

/// How the keys of well-known services begin.
const KEY_PREFIXES: [&str; 14] =
    ["sk-", "sk_", "rk_", "ghp_", "gho_", "github_pat_", "glpat-", "xox", "AKIA", "AIza", "eyJ", "ntn_", "hf_", "sbp_"];

/// Gets what a credential is called, and its value. Returns what is to stand in its place.
type Replace<'a> = &'a mut dyn FnMut(&str, &str) -> String;

pub fn replace_credentials(launch: &mut Launch, replace: Replace) {
    match launch {
        Launch::Http { url, headers } => {
            // A variable in an HTTP address is escaped when it is filled in.
            *url = in_url(url, &mut |name, value| replace(name, &percent_decode_str(value).decode_utf8_lossy()));
            headers.iter_mut().for_each(|header| header.value = in_value(&header.name, &header.value, replace));
        }
        Launch::Stdio { arguments, environment, .. } => {
            environment
                .iter_mut()
                .for_each(|variable| variable.value = in_value(&variable.name, &variable.value, replace));
            let mut option = String::new();
            for argument in arguments {
                let next_option =
                    if argument.starts_with('-') && !argument.contains('=') { argument.clone() } else { String::new() };
                *argument = in_argument(option.trim_start_matches('-'), argument, replace);
                option = next_option;
            }
        }
    }
}

/// For a value in a request. Narrower than for a server's settings, since ids and sort keys look like keys too.
pub fn is_credential(name: &str, value: &str) -> bool {
    let is_named = looks_like_credential(name) && holds_credential(name, value);
    let is_vaguely_named =
        is_credential_name(name) && !looks_like_credential(name) && !name.to_lowercase().contains("idempot");
    let is_well_known = KEY_PREFIXES.iter().any(|prefix| value.starts_with(prefix));
    let user = value.split_once("://").and_then(|(_, rest)| rest.split('/').next()?.rsplit_once('@'));
    let has_password = user.is_some_and(|(user, _)| user.contains(':') && !is_template(user));
    let is_password = ["pass", "pwd"].iter().any(|word| name.to_lowercase().ends_with(word));
    has_password
        || (!is_setting(value)
            && (is_named
                || (is_vaguely_named && is_password)
                || ((is_vaguely_named || is_well_known) && is_key(value))))
}

/// Takes `--key=value`, `NAME=value` and `Header: value` apart. `option` is the one that the argument follows.
fn in_argument(option: &str, argument: &str, replace: Replace) -> String {
    let name_length =
        argument.find(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c)).unwrap_or(argument.len());
    let (name, rest) = argument.split_at(name_length);
    let separator =
        ["=", ": ", ":"].into_iter().find(|separator| rest.starts_with(separator) && !rest.starts_with("://"));
    match separator {
        // A script for a shell. Its commands must stay in the file, where they are reviewed.
        _ if ["c", "lc"].contains(&option) => among_words(argument, replace),
        _ if is_credential_name(option) && !argument.starts_with('-') => in_value(option, argument, replace),
        Some("=") if name.starts_with('-') && !is_credential_name(name) && !rest[1..].starts_with('-') => {
            let value = &rest[1..];
            let inner =
                value.split_once(['=', ':']).filter(|(inner, _)| is_credential_name(inner) && !inner.contains('/'));
            match inner {
                Some((inner, secret)) => {
                    format!("{}{}", &argument[..argument.len() - secret.len()], in_value(inner, secret, replace))
                }
                None => format!("{name}={}", in_value(name.trim_start_matches('-'), value, replace)),
            }
        }
        // Not `image:tag`, and not a key that ends in Base64's padding.
        Some(separator) if is_credential_name(name) || (separator == "=" && !rest.trim_matches('=').is_empty()) => {
            format!("{name}{separator}{}", in_value(name.trim_start_matches('-'), &rest[separator.len()..], replace))
        }
        _ => in_value(if option.is_empty() { "argument" } else { option }, argument, replace),
    }
}

fn in_value(name: &str, value: &str, replace: Replace) -> String {
    let (space, trimmed) = value.split_at(value.len() - value.trim_start().len());
    let (scheme, bare) = split_scheme(trimmed);
    if bare.split_once("://").is_some_and(|(scheme, _)| !scheme.contains(['"', ' '])) {
        return in_url(value, replace);
    }
    // Such as a JSON text of headers, or a connection string.
    let holds_one = || Redactor::default().text(bare) != bare || bare.to_lowercase().contains("password=");
    if !is_template(bare)
        && !is_setting(bare)
        && (is_credential_name(name) || !scheme.is_empty() || is_key(bare) || holds_one())
    {
        return format!("{space}{scheme}{}", replace(name, bare));
    }
    among_words(value, replace)
}

/// In a longer text, such as JSON or a command line: `NAME=value`, `"name": "value"` and `--name value`.
fn among_words(text: &str, replace: Replace) -> String {
    static PAIR: LazyLock<Regex> = LazyLock::new(|| {
        let value = r#"(?:(?i-u:bearer|basic) )?[^ \t\r\n"'`,;&|$(){}\[\]<>-][^ \t\r\n"'`,;&|(){}]*"#;
        let named = format!(r#"(--[A-Za-z0-9_.-]+ +["']?|[A-Za-z0-9_.-]+(?:=|["']? *: *)["']?)({value})"#);
        Regex::new(&named).expect("a constant pattern")
    });
    // Most values are one plain word, and compiling the pattern takes longer than a call.
    if !text.contains([' ', '=', ':']) {
        return text.to_owned();
    }
    let replaced = PAIR.replace_all(text, |pair: &Captures| {
        let name = pair[1].trim_matches(|c: char| !c.is_ascii_alphanumeric());
        let (scheme, bare) = split_scheme(&pair[2]);
        let is_credential = is_credential_name(name) && !is_setting(bare) && !["Bearer", "Basic"].contains(&bare);
        if is_credential { format!("{}{scheme}{}", &pair[1], replace(name, bare)) } else { pair[0].to_owned() }
    });
    replaced.into_owned()
}

fn is_setting(text: &str) -> bool {
    ["", "true", "false", "none", "null", "0", "1"].contains(&text) || is_path(text)
}

/// Works on text, since a URL with variables in it cannot be parsed.
fn in_url(url: &str, replace: Replace) -> String {
    let (address, query) = url.split_once('?').map_or((url, None), |(address, query)| (address, Some(query)));
    let mut parts: Vec<String> = address.split('/').map(str::to_owned).collect();
    for (index, part) in parts.iter_mut().enumerate() {
        match part.rsplit_once('@').filter(|_| index == 2).map(|(user, host)| (user, user.split_once(':'), host)) {
            Some((_, Some((user, password)), host)) if !is_template(password) && !password.is_empty() => {
                *part = format!("{user}:{}@{host}", replace("password", password));
            }
            Some((user, None, host)) if is_key(user) => *part = format!("{}@{host}", replace("url-key", user)),
            _ if index > 2 && is_key(part) => *part = replace("url-key", part),
            _ => {}
        }
    }
    let parameter = |parameter: &str| match parameter.split_once('=') {
        Some((name, value)) if !value.contains("://") => format!("{name}={}", in_value(name, value, replace)),
        _ => parameter.to_owned(),
    };
    let query = query.map(|query| query.split('&').map(parameter).collect::<Vec<_>>().join("&"));
    [Some(parts.join("/")), query].into_iter().flatten().collect::<Vec<_>>().join("?")
}

/// Wider than what is masked in responses: a needless secret costs little, and a leaked one cannot be taken back.
fn is_credential_name(name: &str) -> bool {
    let lower = name.to_lowercase();
    let last_word = lower.rsplit(['_', '-', '.']).next().unwrap_or_default();
    let is_switch = lower.trim_start_matches('-').starts_with("no-");
    !is_switch && (looks_like_credential(name) || ["key", "pat", "pass", "pwd", "auth"].contains(&last_word))
}

fn is_key(text: &str) -> bool {
    let has = |class: fn(&u8) -> bool| text.as_bytes().iter().any(class);
    let is_word = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.=+".contains(&byte));
    let is_known = text.len() >= 20 && KEY_PREFIXES.iter().any(|prefix| text.starts_with(prefix));
    let has_long_run = text.split(['-', '_', '.']).any(|run| run.len() >= 24);
    is_word && has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic) && (is_known || has_long_run)
}

fn is_path(text: &str) -> bool {
    ["./", "~/", "../"].iter().any(|start| text.starts_with(start)) || (text.starts_with('/') && text.contains('.'))
}

/// An escaped brace is text.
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
            (&["ghp_0123456789abcdefghij"], "<argument>"),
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
