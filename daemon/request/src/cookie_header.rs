//! Gives a prepared request the cookies that the jar has for it.

use echolot_proto::send::Pair;
use echolot_proto::{Result, lock};
use echolot_workspace::template::SecretUse;

use crate::cookies::{KeptCookie, SESSION_LENGTH};
use crate::draft::Draft;
use crate::prepared::{PreparedRequest, Protocol};
use crate::scope::Scope;

const SECRET_NAME: &str = "the cookie ";

/// Replaces the cookies that the jar gave it before. A cookie in a header of the request's own wins.
pub fn add_cookies(request: &mut PreparedRequest, scope: &Scope, draft: &Draft) -> Result<()> {
    let Protocol::Http(http) = &mut request.protocol else { return Ok(()) };
    if let Some(added) = http.jar_header.take() {
        request.outgoing.headers.retain(|header| *header != added);
        request.secrets.retain(|secret| !(secret.value.is_empty() && secret.name.starts_with(SECRET_NAME)));
    }
    let mut cookies = lock(&scope.cookies).for_url(scope.slug(), &request.outgoing.url);
    let own = request.outgoing.headers.iter().filter(|header| header.name.eq_ignore_ascii_case("cookie"));
    let own: Vec<_> = own.flat_map(|header| header.value.split(';')).filter_map(|it| it.split_once('=')).collect();
    cookies.retain(|kept| own.iter().all(|(name, _)| name.trim() != kept.cookie.name()));
    if cookies.is_empty() || !draft.request.settings.cookies {
        return Ok(());
    }
    let secret = |kept: &KeptCookie, value: &str| SecretUse {
        name: format!("{SECRET_NAME}{}", kept.cookie.name()),
        value: value.to_owned(),
        issuer: Some(kept.issuer.clone()),
        derived: true,
    };
    let sessions = cookies.iter().filter(|kept| SESSION_LENGTH.contains(&kept.cookie.value().len()));
    scope.redactor(&sessions.map(|kept| secret(kept, kept.cookie.value())).collect::<Vec<_>>())?;
    // The gate needs only their issuers. With the values, a cookie could hide any text of a question.
    request.secrets.extend(cookies.iter().map(|kept| secret(kept, "")));
    let pairs: Vec<_> = cookies.iter().map(|it| format!("{}={}", it.cookie.name(), it.cookie.value())).collect();
    request.outgoing.headers.push(http.jar_header.insert(Pair::new("Cookie", pairs.join("; "))).clone());
    Ok(())
}
