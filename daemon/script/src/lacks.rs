//! What a script uses of Postman's and would not find here, told without running it.

use std::sync::LazyLock;

use regex::Regex;

/// Those that `js/libraries.js` has.
pub(crate) const MODULES: [&str; 10] =
    ["ajv", "atob", "btoa", "buffer", "chai", "crypto-js", "lodash", "moment", "tv4", "uuid"];

static USE: LazyLock<Regex> = LazyLock::new(|| {
    let module = r#"\brequire\(\s*["'`]([\w@:/.-]+)["'`]"#;
    let others = r"\b(xml2Json|cheerio|pm\.vault|CryptoJS\.(?:AES|DES|TripleDES|RC4|Rabbit|PBKDF2|(?:Hmac)?(?:SHA3|RIPEMD160)))[.(]";
    Regex::new(&format!("{module}|{others}")).expect("a constant pattern")
});

#[derive(Debug, PartialEq, Eq)]
pub struct Lack<'a> {
    pub name: &'a str,
    /// The first on which it is used.
    pub line: usize,
}

/// It reads the text only, and so misses a name that is computed.
pub fn lacks(source: &str) -> Vec<Lack<'_>> {
    let mut found: Vec<Lack> = Vec::new();
    for (text, line) in source.lines().zip(1..).filter(|(text, _)| !text.trim_start().starts_with("//")) {
        for name in USE.captures_iter(text).filter_map(|it| Some(it.get(1).or(it.get(2))?.as_str())) {
            if !MODULES.contains(&name) && found.iter().all(|lack| lack.name != name) {
                found.push(Lack { name, line });
            }
        }
    }
    found
}
