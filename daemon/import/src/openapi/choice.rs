//! The ways of signing in that were chosen for a folder, and how `--auth` names one.

use echolot_openapi::{ParameterLocation, SecurityScheme, Spec};
use echolot_proto::{Code, Error, Result};
use serde::{Deserialize, Serialize};

use super::schemes::{describe, described_prefix, supported_scheme, takes_prefix};
use crate::plain_auth::{PLAIN_TYPES, PlainAuth, checked_prefix};

/// The most schemes that an error lists.
const MAX_LISTED_SCHEMES: usize = 20;

/// How a folder's requests sign in. Its lock stores this, so that it holds at each sync.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct AuthChoice {
    /// An operation takes the first of these that it accepts.
    pub ways: Vec<SignInWay>,
    /// A person has chosen the ways, so an operation that accepts none of them gets no other scheme.
    pub exclusive: bool,
}

/// One way of signing in.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum SignInWay {
    /// Schemes of the spec that are sent together. `prefix` stands before the value in `Authorization`.
    Schemes { names: Vec<String>, prefix: Option<String> },
    /// A type for which the spec has no scheme.
    Plain(PlainAuth),
}

impl AuthChoice {
    /// Reads the values of `--auth`. No error repeats one, since it may be a credential that was typed by mistake.
    pub fn parse(spec: &Spec, typed: &[String]) -> Result<Self> {
        let ways = typed.iter().map(|typed| SignInWay::parse(spec, typed.trim())).collect::<Result<Vec<_>>>()?;
        let has_none = ways.contains(&SignInWay::Plain(PlainAuth::None));
        if ways.iter().skip(1).any(|way| has_none || matches!(way, SignInWay::Plain(_))) {
            return Err(Error::usage("No operation would take a later --auth.")
                .hint("Only the first may be a type that the spec lacks, and `none` stands alone."));
        }
        Ok(Self { ways, exclusive: true })
    }

    /// Fails if a person has chosen a scheme that the spec no longer has, since no other may take its place unasked.
    pub fn ensure_still_offered(&self, spec: &Spec, folder: &str) -> Result<()> {
        let mut names = self.ways.iter().flat_map(SignInWay::scheme_names);
        match names.find(|name| self.exclusive && supported_scheme(spec, name).is_none()) {
            None => Ok(()),
            Some(name) => {
                let message = format!("The folder signs in with `{name}`, which the spec lacks or has broken.");
                let hint =
                    format!("Mend the spec, or run `echolot spec apply {folder} --auth NAME`. {}", choices(spec));
                Err(Error::new(Code::InvalidFile, message).hint(hint))
            }
        }
    }
}

impl SignInWay {
    /// The way that sends these schemes together, with the prefix that the spec describes for one of them.
    pub fn of_schemes(spec: &Spec, names: &[&str]) -> Self {
        let prefix = names.iter().find_map(|name| described_prefix(spec, name));
        Self::Schemes { names: names.iter().map(|name| (*name).to_owned()).collect(), prefix }
    }

    /// A scheme's exact name comes before a plain type, and that before a name in another case.
    fn parse(spec: &Spec, typed: &str) -> Result<Self> {
        if supported_scheme(spec, typed).is_some() {
            return Ok(Self::of_schemes(spec, &[typed]));
        }
        if let Some(plain) = PlainAuth::parse(typed)? {
            let same_scheme = only_scheme(spec, |scheme| is_same_scheme(&plain, scheme));
            return Ok(same_scheme.map_or(Self::Plain(plain), |name| Self::of_schemes(spec, &[name])));
        }
        let (joined_names, prefix) = typed.split_once(':').map_or((typed, None), |(names, end)| (names, Some(end)));
        let names: Option<Vec<_>> = joined_names.split('+').map(|name| find_scheme(spec, name.trim())).collect();
        let Some(names) = names else {
            return Err(
                Error::usage("--auth names neither one usable scheme of this spec nor a type.").hint(choices(spec))
            );
        };
        let Some(prefix) = prefix.map(str::trim) else { return Ok(Self::of_schemes(spec, &names)) };
        if !names.iter().filter_map(|name| spec.security_scheme(name)).any(|scheme| takes_prefix(&scheme)) {
            return Err(Error::usage("A prefix in --auth needs a scheme whose token goes into Authorization.")
                .hint("Leave out the colon and what follows it."));
        }
        let prefix = if prefix.is_empty() { None } else { Some(checked_prefix(prefix)?) };
        Ok(Self::Schemes { names: names.into_iter().map(str::to_owned).collect(), prefix })
    }

    pub fn scheme_names(&self) -> &[String] {
        match self {
            Self::Schemes { names, .. } => names,
            Self::Plain(_) => &[],
        }
    }

    pub fn prefix(&self) -> Option<&str> {
        match self {
            Self::Schemes { prefix, .. } | Self::Plain(PlainAuth::Bearer(prefix)) => prefix.as_deref(),
            Self::Plain(_) => None,
        }
    }

    /// Each scheme that this way sends, with the label for the names of its secrets.
    pub fn schemes<'a>(&'a self, spec: &'a Spec) -> Vec<(&'a str, SecurityScheme<'a>)> {
        match self {
            Self::Schemes { names, .. } => {
                names.iter().filter_map(|name| Some((name.as_str(), supported_scheme(spec, name)?))).collect()
            }
            Self::Plain(plain) => plain_scheme(plain).into_iter().collect(),
        }
    }

    /// What `--auth` takes for this way.
    pub fn name(&self) -> String {
        match self {
            Self::Schemes { names, .. } => names.join("+"),
            Self::Plain(plain) => plain.name(),
        }
    }

    pub fn description(&self, spec: &Spec) -> String {
        let parts: Vec<_> = self.schemes(spec).iter().map(|(_, scheme)| describe(scheme, self.prefix())).collect();
        if parts.is_empty() { "no credential".to_owned() } else { parts.join(" and ") }
    }
}

/// The scheme that a spec would have for a plain type, with the label for the names of its secrets.
fn plain_scheme(plain: &PlainAuth) -> Option<(&'static str, SecurityScheme<'_>)> {
    Some(match plain {
        PlainAuth::None => return None,
        PlainAuth::Basic => ("", SecurityScheme::Http("basic".into())),
        PlainAuth::Digest => ("", SecurityScheme::Http("digest".into())),
        PlainAuth::Bearer(_) => ("token", SecurityScheme::Http("bearer".into())),
        PlainAuth::Header(name) => ("key", SecurityScheme::ApiKey { name, location: ParameterLocation::Header }),
        PlainAuth::Query(name) => ("key", SecurityScheme::ApiKey { name, location: ParameterLocation::Query }),
    })
}

fn is_same_scheme(plain: &PlainAuth, scheme: &SecurityScheme) -> bool {
    !matches!(plain, PlainAuth::Bearer(Some(_))) && plain_scheme(plain).is_some_and(|(_, own)| own == *scheme)
}

/// Finds a scheme by its name in any case, or by a type of which the spec has just one.
fn find_scheme<'a>(spec: &'a Spec, typed: &str) -> Option<&'a str> {
    let usable = || spec.security_scheme_names().filter(|name| supported_scheme(spec, name).is_some());
    let by_name =
        usable().find(|name| *name == typed).or_else(|| usable().find(|name| name.eq_ignore_ascii_case(typed)));
    by_name.or_else(|| match typed.to_lowercase().as_str() {
        "api-key" | "apikey" => only_scheme(spec, |scheme| matches!(scheme, SecurityScheme::ApiKey { .. })),
        "oauth2" => only_scheme(spec, |scheme| matches!(scheme, SecurityScheme::OAuth2(_))),
        _ => None,
    })
}

/// The name of the scheme that matches, if just one does.
fn only_scheme(spec: &Spec, is_match: impl Fn(&SecurityScheme) -> bool) -> Option<&str> {
    let mut names =
        spec.security_scheme_names().filter(|name| spec.security_scheme(name).is_some_and(|scheme| is_match(&scheme)));
    let first = names.next()?;
    names.next().is_none().then_some(first)
}

/// Words all that `--auth` takes for this spec.
fn choices(spec: &Spec) -> String {
    let usable = spec.security_scheme_names().filter(|name| supported_scheme(spec, name).is_some());
    let names: Vec<_> = usable.take(MAX_LISTED_SCHEMES).collect();
    let schemes = if names.is_empty() { "It has no scheme".to_owned() } else { format!("It has {}", names.join(", ")) };
    format!("{schemes}. The types are {PLAIN_TYPES}.")
}
