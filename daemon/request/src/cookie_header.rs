//! Gives a prepared request the cookies that the jar has for it.

use echolot_proto::send::Pair;
use echolot_proto::{Result, lock};
use echolot_workspace::template::SecretUse;

use crate::cookies::StoredCookie;
use crate::draft::Draft;
use crate::prepared::{PreparedRequest, ProtocolDetails};
use crate::scope::Scope;

/// A cookie counts as a secret whose name starts like this.
const SECRET_NAME_PREFIX: &str = "the cookie ";

/// Adds the jar's cookies to a request, in the place of those that the jar gave it before. A cookie in a header of the
/// request's own wins.
pub fn add_cookies(request: &mut PreparedRequest, scope: &Scope, draft: &Draft) -> Result<()> {
    let ProtocolDetails::Http(http) = &mut request.protocol else { return Ok(()) };
    if let Some(added) = http.jar_header.take() {
        request.outgoing.headers.retain(|header| *header != added);
        request.secrets.retain(|secret| !(secret.value.is_empty() && secret.name.starts_with(SECRET_NAME_PREFIX)));
    }
    let mut cookies = lock(&scope.cookies).for_url(scope.slug(), &request.outgoing.url);
    let own_names = cookie_names(&request.outgoing.headers);
    cookies.retain(|stored| !own_names.contains(&stored.cookie.name()));
    if cookies.is_empty() || !draft.request.settings.cookies {
        return Ok(());
    }
    scope.learn_cookies(cookies.iter().map(|stored| stored.cookie.name_value()))?;
    // The gate needs only their issuers. With the values, a cookie could hide any text of a question.
    request.secrets.extend(cookies.iter().map(as_secret));

    let pairs: Vec<_> =
        cookies.iter().map(|stored| format!("{}={}", stored.cookie.name(), stored.cookie.value())).collect();
    let header = Pair::new("Cookie", pairs.join("; "));
    http.jar_header = Some(header.clone());
    request.outgoing.headers.push(header);
    Ok(())
}

/// The names of the cookies that `headers` carry.
fn cookie_names(headers: &[Pair]) -> Vec<&str> {
    headers
        .iter()
        .filter(|header| header.name.eq_ignore_ascii_case("cookie"))
        .flat_map(|header| header.value.split(';'))
        .filter_map(|cookie| cookie.split_once('='))
        .map(|(name, _)| name.trim())
        .collect()
}

fn as_secret(stored: &StoredCookie) -> SecretUse {
    SecretUse {
        name: format!("{SECRET_NAME_PREFIX}{}", stored.cookie.name()),
        value: String::new(),
        issuer: Some(stored.issuer.clone()),
        derived: true,
    }
}
