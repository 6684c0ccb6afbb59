//! Decides what is logged, from `ECHOLOT_LOG`.

use echolot_proto::text::visible_line;
use echolot_proto::{Caller, Error, Result};
use tracing::level_filters::LevelFilter;
use tracing::{Level, Metadata};
use tracing_subscriber::filter::Targets;

/// The start of every target in Echolot's own crates.
const OWN_TARGET_PREFIX: &str = "echolot";

/// The level that is logged for each of Echolot's targets.
///
/// No filter lets a library's lines through. rmcp, hyper, h2 and zbus log whole messages and headers, with the secrets
/// in them.
pub(crate) struct LogFilter {
    targets: Targets,
}

impl LogFilter {
    /// Reads a caller's `ECHOLOT_LOG`. A target that the variable does not cover is logged at `default_level`.
    pub fn of(caller: &Caller, default_level: LevelFilter) -> Result<Self> {
        let mut targets = Targets::new().with_default(default_level);
        if let Some(variable) = caller.variable("ECHOLOT_LOG") {
            for directive in variable.split(',').map(str::trim) {
                targets = with_directive(targets, directive).ok_or_else(|| invalid_directive(directive))?;
            }
        }
        Ok(Self { targets })
    }

    /// The most detailed level that any target is logged at.
    pub fn max_level(&self) -> LevelFilter {
        let default_level = self.targets.default_level().unwrap_or(LevelFilter::OFF);
        self.targets.iter().map(|(_, level)| level).fold(default_level, Ord::max)
    }

    pub fn allows(&self, metadata: &Metadata) -> bool {
        if metadata.is_span() {
            self.allows_span(metadata.target(), *metadata.level())
        } else {
            self.allows_event(metadata.target(), *metadata.level())
        }
    }

    fn allows_event(&self, target: &str, level: Level) -> bool {
        is_own(target) && self.targets.would_enable(target, &level)
    }

    /// Allows the spans of every crate, so that the lines of a single crate still name their connection and call.
    fn allows_span(&self, target: &str, level: Level) -> bool {
        is_own(target) && level <= self.max_level()
    }
}

/// Adds a `LEVEL` or a `TARGET=LEVEL`, and yields nothing for any other text.
///
/// The parser of `Targets` is not used, since it takes a misspelt level for a target, and would then log nothing.
fn with_directive(targets: Targets, directive: &str) -> Option<Targets> {
    let Some((target, level)) = directive.split_once('=') else {
        return Some(targets.with_default(parse_level(directive)?));
    };
    let level = parse_level(level)?;
    if target.is_empty() {
        return None;
    }
    if !is_own(target) {
        return Some(targets);
    }
    Some(targets.with_target(target, level))
}

fn parse_level(name: &str) -> Option<LevelFilter> {
    // The parser of `LevelFilter` takes an empty name for `error`.
    if name.is_empty() {
        return None;
    }
    name.parse().ok()
}

fn invalid_directive(directive: &str) -> Error {
    let message = format!("ECHOLOT_LOG has `{}`, which is neither a level nor TARGET=LEVEL.", visible_line(directive));
    Error::usage(message).hint("The levels are off, error, warn, info and debug, as in `warn,echolot_host=debug`.")
}

fn is_own(target: &str) -> bool {
    target.starts_with(OWN_TARGET_PREFIX)
}

#[cfg(test)]
mod tests {
    use echolot_proto::Code;

    use super::*;

    fn daemon_filter(variable: &str) -> Result<LogFilter> {
        let mut caller = Caller::default();
        caller.environment.insert("ECHOLOT_LOG".to_owned(), variable.to_owned());
        LogFilter::of(&caller, LevelFilter::INFO)
    }

    #[test]
    fn a_target_that_is_not_named_keeps_its_default() {
        let cases = [
            ("", "echolot_host::daemon", Level::INFO, true),
            ("", "echolot_host::daemon", Level::DEBUG, false),
            ("debug", "echolot_host::daemon", Level::DEBUG, true),
            ("off", "echolot_host::daemon", Level::ERROR, false),
            ("echolot_auth=debug", "echolot_auth::renew", Level::DEBUG, true),
            ("echolot_auth=debug", "echolot_host::daemon", Level::DEBUG, false),
            ("echolot_auth=debug", "echolot_host::daemon", Level::INFO, true),
            ("warn, echolot_auth=debug", "echolot_host::daemon", Level::INFO, false),
        ];
        for (variable, target, level, is_logged) in cases {
            let filter = daemon_filter(variable).unwrap();
            assert_eq!(filter.allows_event(target, level), is_logged, "{target} at {level} with `{variable}`");
        }
    }

    #[test]
    fn no_filter_lets_a_library_through() {
        let filter = daemon_filter("trace,rmcp=trace,h2=trace").unwrap();
        for target in ["rmcp::service", "hyper", "h2::codec", "zbus"] {
            assert!(!filter.allows_event(target, Level::ERROR), "{target}");
            assert!(!filter.allows_span(target, Level::ERROR), "{target}");
        }
    }

    #[test]
    fn spans_show_once_any_target_is_at_their_level() {
        assert!(!daemon_filter("").unwrap().allows_span("echolot_host::log", Level::DEBUG));
        assert!(daemon_filter("echolot_auth=debug").unwrap().allows_span("echolot_host::log", Level::DEBUG));
    }

    #[test]
    fn a_mistake_is_refused() {
        for variable in ["verbose", "echolot_host", "echolot_host=", "echolot_host=loud", "=debug", "debug,"] {
            let error = daemon_filter(variable).err().unwrap();
            assert_eq!(error.code, Code::Usage, "{variable}");
        }
    }
}
