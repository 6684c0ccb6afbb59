//! Splits curl's arguments into options, each under its long name, and URLs.

const SHORT: &[(char, &str)] = &[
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

const WITH_VALUE: &str = "aws-sigv4 cacert capath cert cert-type ciphers config connect-timeout connect-to continue-at \
    cookie cookie-jar data data-ascii data-binary data-raw data-urlencode dump-header form form-string header interface \
    json keepalive-time key key-type limit-rate max-filesize max-redirs max-time netrc-file noproxy oauth2-bearer output \
    output-dir pass pinnedpubkey proto proto-default proto-redir proxy proxy-header proxy-user range referer request \
    request-target resolve retry retry-delay retry-max-time socks5 socks5-hostname stderr time-cond tls-max trace \
    trace-ascii unix-socket upload-file url url-query user user-agent write-out";

/// They change what curl prints, or do what Echolot does anyway.
const WITHOUT_EFFECT: &str = "basic compressed cookie-jar dump-header fail fail-with-body globoff http2 include \
    no-buffer no-progress-meter output output-dir progress-bar remote-header-name remote-name show-error show-headers \
    silent stderr trace trace-ascii verbose write-out";

/// A URL is the option `url`. An option without a value has an empty one. Fails with the reason.
pub(super) fn parse(arguments: &[String]) -> Result<Vec<(String, String)>, String> {
    let (mut words, mut options) = (arguments.iter(), Vec::new());
    while let Some(word) = words.next() {
        let mut add = |name: &str, attached: &str| {
            let value = match attached {
                _ if !is_among(name, WITH_VALUE) => Some(""),
                "" => words.next().map(String::as_str),
                attached => Some(attached),
            };
            options.push((name.to_owned(), value.ok_or_else(|| format!("--{name} has no value"))?.to_owned()));
            Ok::<_, String>(())
        };
        if let Some(long) = word.strip_prefix("--") {
            let (name, attached) = long.split_once('=').unwrap_or((long, ""));
            add(name, attached)?;
        } else if let Some(letters) = word.strip_prefix('-') {
            for (at, letter) in letters.char_indices() {
                let known = SHORT.iter().find(|(short, _)| *short == letter);
                let name = known.map_or(letter.to_string(), |(_, long)| (*long).to_owned());
                add(&name, &letters[at + letter.len_utf8()..])?;
                if is_among(&name, WITH_VALUE) {
                    break;
                }
            }
        } else if word.trim_start_matches(['1', '2']).starts_with('>') {
            break;
        } else if !word.trim().is_empty() {
            add("url", word)?;
        }
    }
    options.retain(|(name, _)| !name.is_empty() && !is_among(name, WITHOUT_EFFECT));
    Ok(options)
}

fn is_among(name: &str, names: &str) -> bool {
    names.split(' ').any(|known| known == name)
}
