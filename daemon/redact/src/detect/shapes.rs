//! The credentials that show by themselves: vendors' keys, JWTs, private keys, webhooks and passwords in URLs.

use super::randomness::{is_mixed, is_random};
use super::reading::{byte_at, byte_before, is_blank, is_quote, skip, skip_back, text_of, trimmed};
use super::values::is_placeholder;
use crate::Span;
use crate::layer::BOUNDARY;

/// No key of a known shape is longer than this.
const MAX_KEY: usize = 16 << 10;
const MAX_USER_INFO: usize = 512;

/// What follows a text by which a credential is known.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    /// The text is a key's prefix, and at least so many characters follow.
    Prefixed(usize),
    /// Like [`Self::Prefixed`], but the key has dots in it.
    Dotted(usize),
    /// The text leads up to the secret part of an address.
    Webhook,
    Jwt,
    PrivateKey,
    /// The text is a scheme's end, after which a user and a password may stand.
    UserInfo,
    /// The text follows a user and a password, as in the address that Go's drivers take.
    AfterLogin,
    /// The text leads up to a user and a password, if that program is named before it. This sign parts the two.
    Login(&'static str, Option<u8>),
    /// The text joins a bot's number and its key.
    TelegramToken,
    /// The text is a scheme of HTTP's `Authorization`.
    Scheme,
}

use Shape::{Dotted, Prefixed, Webhook};

/// What each credential is called, the texts that it is known by, and its shape.
pub(super) const SHAPES: &[(&str, &[&str], Shape)] = &[
    ("a JWT", &["eyJ"], Shape::Jwt),
    ("a private key", &["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----"], Shape::PrivateKey),
    ("a password in a URL", &["://"], Shape::UserInfo),
    ("a password in an address", &["@tcp(", "@unix("], Shape::AfterLogin),
    ("a password in an address", &["oracle:thin:"], Shape::Login("jdbc", Some(b'/'))),
    ("a password in a command", &[" -u ", " --user "], Shape::Login("curl", Some(b':'))),
    ("a password in a command", &[" -p"], Shape::Login("mysql", None)),
    ("a Feishu webhook", &["/open-apis/bot/v2/hook/"], Webhook),
    ("a Telegram bot's token", &[":AA"], Shape::TelegramToken),
    ("a bearer token", &["Bearer "], Shape::Scheme),
    (
        "a Slack webhook",
        &["hooks.slack.com/services/", "hooks.slack.com/workflows/", "hooks.slack.com/triggers/"],
        Webhook,
    ),
    ("a Discord webhook", &["discord.com/api/webhooks/", "discordapp.com/api/webhooks/"], Webhook),
    ("a Teams webhook", &["webhook.office.com/webhookb2/", "outlook.office.com/webhook/"], Webhook),
    ("a Telegram bot's address", &["api.telegram.org/bot"], Webhook),
    ("a Zapier webhook", &["hooks.zapier.com/hooks/catch/"], Webhook),
    ("a 1Password token", &["ops_eyJ"], Prefixed(40)),
    ("an age key", &["AGE-SECRET-KEY-"], Prefixed(40)),
    ("an Atlassian token", &["ATATT3", "ATCTT3"], Prefixed(40)),
    ("an AWS access key", &["AKIA", "ASIA"], Prefixed(16)),
    ("a Databricks token", &["dapi"], Prefixed(32)),
    ("a DigitalOcean token", &["dop_v1_", "doo_v1_", "dor_v1_"], Prefixed(32)),
    ("a Docker token", &["dckr_pat_", "dckr_oat_"], Prefixed(20)),
    ("a Doppler token", &["dp.pt.", "dp.st.", "dp.sa."], Dotted(30)),
    ("a Figma token", &["figd_"], Prefixed(30)),
    ("a GitHub token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], Prefixed(20)),
    ("a GitLab token", &["glpat-", "gldt-", "glrt-", "glptt-", "gloas-", "glcbt-"], Dotted(20)),
    ("a Google key", &["AIza", "GOCSPX-"], Prefixed(24)),
    ("a Google token", &["ya29."], Dotted(30)),
    ("a Grafana token", &["glsa_", "glc_"], Prefixed(30)),
    ("a Groq key", &["gsk_"], Prefixed(30)),
    ("a Heroku key", &["HRKU-"], Prefixed(30)),
    ("a Hugging Face token", &["hf_"], Prefixed(30)),
    ("a Linear key", &["lin_api_", "lin_oauth_"], Prefixed(30)),
    ("a Netlify token", &["nfp_"], Prefixed(30)),
    ("a New Relic key", &["NRAK-"], Prefixed(24)),
    ("a Notion token", &["ntn_"], Prefixed(30)),
    ("an npm token", &["npm_"], Prefixed(30)),
    ("an OpenAI or Anthropic key", &["sk-"], Prefixed(20)),
    ("a Perplexity key", &["pplx-"], Prefixed(30)),
    ("a PlanetScale credential", &["pscale_tkn_", "pscale_pw_"], Dotted(30)),
    ("a Postman key", &["PMAK-"], Prefixed(30)),
    ("a Pulumi token", &["pul-"], Prefixed(36)),
    ("a PyPI token", &["pypi-"], Prefixed(40)),
    ("a Replicate token", &["r8_"], Prefixed(30)),
    ("a RubyGems key", &["rubygems_"], Prefixed(40)),
    ("a SendGrid key", &["SG."], Dotted(40)),
    ("a Sentry token", &["sntrys_", "sntryu_"], Prefixed(30)),
    ("a Shopify token", &["shpat_", "shpss_", "shpca_", "shppa_"], Prefixed(30)),
    ("a Slack token", &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xoxc-", "xapp-"], Prefixed(16)),
    ("a Square token", &["sq0atp-", "sq0csp-"], Prefixed(20)),
    ("a Stripe key", &["sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"], Prefixed(16)),
    ("a Supabase key", &["sbp_", "sb_secret_"], Prefixed(24)),
    ("a Tailscale key", &["tskey-"], Prefixed(24)),
    ("a Vault token", &["hvs.", "hvb."], Prefixed(14)),
    ("an xAI key", &["xai-"], Prefixed(40)),
];

impl Shape {
    /// The secret that the text at `sign` leads to, if one does, and the offset up to which the text has been read.
    pub fn read(self, text: &[u8], sign: Span) -> (Option<Span>, usize) {
        let is_key_byte = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
        let run_of = |more: &[u8]| {
            let end = skip(text, sign.end, MAX_KEY, |byte| is_key_byte(byte) || more.contains(&byte));
            // A sentence may end right after a key.
            sign.end..skip_back(text, end, end - sign.end, |byte| byte == b'.')
        };
        let is_secret = |span: &Span, min_length: usize| span.len() >= min_length && is_key(&text_of(text, span));
        match self {
            Self::Prefixed(_) | Self::Dotted(_) | Self::Jwt if !starts_word(text, sign.start) => (None, sign.start),
            Self::Prefixed(min_length) | Self::Dotted(min_length) => {
                let rest = run_of(if matches!(self, Self::Dotted(_)) { b"." } else { b"" });
                (is_secret(&rest, min_length).then_some(sign.start..rest.end), rest.end)
            }
            Self::Jwt => {
                let rest = run_of(b".");
                let parts: Vec<_> = text[rest.clone()].split(|byte| *byte == b'.').collect();
                let is_signed = parts.len() >= 3 && parts[0].len() >= 8 && parts[parts.len() - 1].len() >= 8;
                (is_signed.then_some(sign.start..rest.end), rest.end)
            }
            Self::Webhook => {
                let rest = run_of(b"/:@");
                let is_secret = rest.len() >= 12 && !is_placeholder(&text_of(text, &rest));
                (is_secret.then(|| rest.clone()), rest.end)
            }
            Self::Scheme => {
                let rest = run_of(b".+/=~");
                (is_secret(&rest, 16).then(|| rest.clone()), sign.end)
            }
            Self::PrivateKey => private_key(text, sign.end),
            Self::TelegramToken => {
                let number = skip_back(text, sign.start, 12, |byte| byte.is_ascii_digit());
                let rest = run_of(b"");
                ((sign.start - number >= 8 && is_secret(&rest, 30)).then_some(number..rest.end), sign.end)
            }
            Self::UserInfo | Self::AfterLogin | Self::Login(..) => (None, sign.end),
        }
    }

    /// The part of a login at `sign` that may be a credential, and whether it is a password. A user alone may be a token.
    pub fn login(self, text: &[u8], sign: &Span) -> Option<(Span, bool)> {
        let is_in_login = |byte: u8| !byte.is_ascii_whitespace() && !is_quote(byte);
        let (login, separator) = match self {
            Self::UserInfo => return user_info(text, sign.end),
            Self::AfterLogin => (skip_back(text, sign.start, MAX_USER_INFO, is_in_login)..sign.start, Some(b':')),
            Self::Login(program, separator) => {
                let before = skip_back(text, sign.start, MAX_USER_INFO, |byte| byte != BOUNDARY);
                memchr::memmem::rfind(&text[before..sign.start], program.as_bytes())?;
                let start = skip(text, sign.end, 1, is_quote);
                let is_inside = |byte: u8| is_in_login(byte) && (byte != b'@' || separator != Some(b'/'));
                (start..skip(text, start, MAX_USER_INFO, is_inside), separator)
            }
            _ => return None,
        };
        let Some(separator) = separator else {
            // Another program's `-p` may follow, with a port or the rest of an option's name.
            return is_mixed(&text_of(text, &login)).then_some((login, true));
        };
        let password = login.start + memchr::memchr(separator, &text[login.clone()])? + 1..login.end;
        (!text[password.clone()].starts_with(b"/")).then_some((password, true))
    }
}

fn is_key(text: &str) -> bool {
    let is_long_run = |run: &str| run.len() >= 30 && run.contains(|c: char| c.is_ascii_digit());
    // SSH names its security keys' algorithms `sk-ecdsa-…` and `sk-ssh-…`.
    if text.starts_with("ecdsa-") || text.starts_with("ssh-") {
        return false;
    }
    let is_aws_id = text.len() == 16 && text.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    (is_aws_id || is_random(text) || text.split(['-', '_']).any(is_long_run)) && !is_placeholder(text)
}

/// Whether a key can begin at `start`: not inside a word, and not inside Base64 either.
fn starts_word(text: &[u8], start: usize) -> bool {
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/_-".contains(&byte);
    let follows_escape = matches!(text[..start], [.., b'%', _, _] | [.., b'\\', b'n' | b't']);
    let is_in_base64 = start - skip_back(text, start, 48, is_base64) == 48;
    follows_escape || (!byte_before(text, start).is_ascii_alphanumeric() && !is_in_base64)
}

/// The lines of a PEM key, whose first line ends at `start`.
fn private_key(text: &[u8], start: usize) -> (Option<Span>, usize) {
    let rest = &text[start..text.len().min(start + MAX_KEY)];
    let is_end = |offset: &usize| rest[*offset] == BOUNDARY || rest[*offset..].starts_with(b"-----");
    let length = (0..rest.len()).find(is_end).unwrap_or(rest.len());
    let mut body = trimmed(text, start..start + length);
    // The line breaks may be escaped, as in a `.env` file.
    body.start += if text[body.clone()].starts_with(b"\\n") { 2 } else { 0 };
    body.end -= if text[body.clone()].ends_with(b"\\n") { 2 } else { 0 };
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
    let lines = text[body.clone()].split(|byte| !is_base64(byte));
    let key_bytes: usize = lines.map(<[u8]>::len).filter(|length| *length >= 16).sum();
    let line_start = skip_back(text, start, 64, |byte| byte.is_ascii_uppercase() || is_blank(byte) || byte == b'-');
    let is_first_line =
        text_of(text, &(line_start..start)).rsplit("-----").nth(1).is_some_and(|label| label.starts_with("BEGIN"));
    // A key in a doc comment is published, and a mask would take the comment's signs with it.
    let is_in_manual = text[body.clone()].starts_with(b"/// ") || text[body.clone()].starts_with(b"//! ");
    let is_key = is_first_line && !is_in_manual && key_bytes * 2 > body.len();
    (is_key.then_some(body), if is_first_line { start + length } else { start })
}

/// The credential in the `user:password@host` that begins at `start`, and whether it is a password.
fn user_info(text: &[u8], start: usize) -> Option<(Span, bool)> {
    let is_in_authority = |byte: u8| !byte.is_ascii_whitespace() && !is_quote(byte) && !b"/?<\\".contains(&byte);
    let end = skip(text, start, MAX_USER_INFO, is_in_authority);
    let at_sign = start + memchr::memrchr(b'@', &text[start..end])?;
    if byte_at(text, at_sign + 1).is_ascii_whitespace() {
        return None;
    }
    match memchr::memchr(b':', &text[start..at_sign]) {
        Some(colon) if !is_random(&text_of(text, &(start..start + colon))) => Some((start + colon + 1..at_sign, true)),
        _ => Some((start..at_sign, false)),
    }
}
