//! What the host answers, as text for people. Anything from outside goes through `paint` or `visible`.

pub mod agents;
pub mod approvals;
pub mod call;
pub mod check;
pub mod daemon;
pub mod flow;
pub mod history;
pub mod import;
pub mod junit;
pub mod mock;
pub mod quality;
pub mod run;
pub mod secrets;
pub mod send;
pub mod serve;
pub mod servers;
pub mod sign_in;
pub mod spec;
pub mod watch;
pub mod workspace;

/// A time from the host, by this machine's clock.
fn time(utc: &str, format: &str) -> String {
    let local =
        |time: jiff::Timestamp| time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime(format).to_string();
    utc.parse().map_or_else(|_| utc.to_owned(), local)
}
