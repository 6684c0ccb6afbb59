//! Splits curl's arguments into options, each under its long name, and URLs.

/// The long name of each option that has a letter.
const LONG_NAMES: &[(char, &str)] = &[
    ('#', "progress-bar"),
    ('0', "http1.0"),
    ('A', "user-agent"),
    ('C', "continue-at"),
    ('D', "dump-header"),
    ('E', "cert"),
    ('F', "form"),
    ('G', "get"),
    ('H', "header"),
    ('I', "head"),
    ('J', "remote-header-name"),
    ('K', "config"),
    ('L', "location"),
    ('N', "no-buffer"),
    ('O', "remote-name"),
    ('S', "show-error"),
    ('T', "upload-file"),
    ('U', "proxy-user"),
    ('X', "request"),
    ('b', "cookie"),
    ('c', "cookie-jar"),
    ('d', "data"),
    ('e', "referer"),
    ('f', "fail"),
    ('g', "globoff"),
    ('i', "include"),
    ('k', "insecure"),
    ('m', "max-time"),
    ('o', "output"),
    ('r', "range"),
    ('s', "silent"),
    ('u', "user"),
    ('v', "verbose"),
    ('w', "write-out"),
    ('x', "proxy"),
    ('z', "time-cond"),
];

/// The options that take a value.
const WITH_VALUE: &str = "aws-sigv4 cacert capath cert cert-type ciphers config connect-timeout connect-to continue-at \
    cookie cookie-jar data data-ascii data-binary data-raw data-urlencode dump-header form form-string header interface \
    json keepalive-time key key-type limit-rate max-filesize max-redirs max-time netrc-file noproxy oauth2-bearer output \
    output-dir pass pinnedpubkey proto proto-default proto-redir proxy proxy-header proxy-user range referer request \
    request-target resolve retry retry-delay retry-max-time socks5 socks5-hostname stderr time-cond tls-max trace \
    trace-ascii unix-socket upload-file url url-query user user-agent write-out";

/// The options that only change what curl prints, or do what Echolot does anyway.
const WITHOUT_EFFECT: &str = "basic compressed cookie-jar dump-header fail fail-with-body globoff http2 include \
    no-buffer no-progress-meter output output-dir progress-bar remote-header-name remote-name show-error show-headers \
    silent stderr trace trace-ascii verbose write-out";

/// One option of a command. A URL is the option `url`.
pub(super) struct CurlOption {
    /// The long name, without its dashes.
    pub name: String,
    /// The option's value, which is empty if it takes none.
    pub value: String,
}

/// The options among `arguments` that have an effect on the request. Fails with the reason.
pub(super) fn parse(arguments: &[String]) -> Result<Vec<CurlOption>, String> {
    let mut words = arguments.iter();
    let mut options = Vec::new();
    while let Some(word) = words.next() {
        if let Some(long) = word.strip_prefix("--") {
            let (name, attached) = long.split_once('=').unwrap_or((long, ""));
            options.push(read_option(name, attached, &mut words)?);
        } else if let Some(letters) = word.strip_prefix('-') {
            for (index, letter) in letters.char_indices() {
                let name = long_name(letter);
                options.push(read_option(&name, &letters[index + letter.len_utf8()..], &mut words)?);
                // The rest of the word was this option's value.
                if is_among(&name, WITH_VALUE) {
                    break;
                }
            }
        } else if is_redirection(word) {
            break;
        } else if !word.trim().is_empty() {
            options.push(CurlOption { name: "url".into(), value: word.clone() });
        }
    }
    options.retain(|option| !option.name.is_empty() && !is_among(&option.name, WITHOUT_EFFECT));
    Ok(options)
}

/// An option that takes a value gets the text that is `attached` to it, or else the next word.
fn read_option(name: &str, attached: &str, words: &mut std::slice::Iter<String>) -> Result<CurlOption, String> {
    let value = if !is_among(name, WITH_VALUE) {
        ""
    } else if attached.is_empty() {
        words.next().ok_or_else(|| format!("--{name} has no value"))?
    } else {
        attached
    };
    Ok(CurlOption { name: name.to_owned(), value: value.to_owned() })
}

/// The long name of an option, or the letter itself if it is unknown.
fn long_name(letter: char) -> String {
    match LONG_NAMES.iter().find(|(short, _)| *short == letter) {
        Some((_, long)) => (*long).to_owned(),
        None => letter.to_string(),
    }
}

/// Whether a word starts the shell's redirection of the output, such as `>` or `2>`.
fn is_redirection(word: &str) -> bool {
    word.trim_start_matches(['1', '2']).starts_with('>')
}

fn is_among(name: &str, names: &str) -> bool {
    names.split(' ').any(|known| known == name)
}
