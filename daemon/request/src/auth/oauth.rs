//! Which OAuth token a request is to get. The token itself is looked up only once the request has its permit.

use echolot_auth::oauth::{GrantFlow, OAuthClient, OAuthGrant, ServerOAuthSettings};
use echolot_auth::{SignInSlot, digest, oauth};
use echolot_http::OutgoingRequest;
use echolot_proto::inspect::servers::Launch;
use echolot_proto::send::Pair;
use echolot_proto::{Error, Result};
use echolot_redact::MASK;
use echolot_workspace::model::{Auth, GrantKind, OAuth2, Server, Variable, Word};
use echolot_workspace::template::{Renderer, SecretUse, Syntax};

use super::Signature;
use super::credentials::render_credential;
use crate::address::{origin, parse_url};
use crate::draft::Draft;
use crate::prepared::Bearer;
use crate::scope::{ActorKind, Scope};

/// `renderer` has rendered `outgoing`, and gets the token as one more secret. A header of the request's own wins.
pub fn bearer_of(
    draft: &Draft,
    scope: &Scope,
    signature: &Signature,
    outgoing: &mut OutgoingRequest,
    renderer: &mut Renderer,
) -> Result<Option<Bearer>> {
    if outgoing.header("authorization").is_some() {
        return Ok(None);
    }
    if matches!(signature, Signature::OAuth2) {
        let file = &draft.auth_file;
        let (slot, grant) = oauth_grant(draft, scope, renderer)?;
        let name = format!("the OAuth token of {file}");
        renderer.names.insert(name.clone());
        renderer.masked.insert(format!("an OAuth token from {}", origin(&grant.client.token_url)));
        renderer.secrets.push(SecretUse { name: name.clone(), value: String::new(), issuer: None, derived: false });
        outgoing.headers.extend((!draft.is_mcp()).then(|| Pair::new("Authorization", MASK)));
        let command = scope.command(&["sign-in", draft.path.as_deref().unwrap_or("REQUEST")], scope.slug());
        return Ok(Some(Bearer::Auth { slot, command, grant: Box::new(grant), name }));
    }
    // A front end that routes by `Host` could hand the token to another server.
    let is_plain_http =
        |server: &Server| matches!(server.launch, Launch::Http { .. }) && outgoing.header("host").is_none();
    let Some(mcp) = draft.mcp().filter(|mcp| is_plain_http(&mcp.server)) else { return Ok(None) };
    if !mcp.is_saved {
        return Ok(Some(Bearer::Typed));
    }
    // A sign-in holds the secret that it was made with, so one that is not set here is no obstacle.
    let configured = mcp.server.oauth.as_ref().and_then(|_| server_settings(scope, &mcp.server).ok());
    let slot = SignInSlot {
        configured_client: configured.and_then(|it| it.client_id.zip(it.client_secret)),
        ..slot(scope, server_slot_name(&mcp.server.slug), outgoing.url.to_string())
    };
    let command = scope.command(&["mcp", "sign-in", &mcp.server.slug], scope.slug());
    Ok(Some(Bearer::Server { slot, command, has_settings: mcp.server.oauth.is_some() }))
}

/// The `oauth2` auth, filled in as strictly as `like` does it. Nothing that an agent supplied or captured has a
/// part in it, and its secrets do not count as going to the request's host.
pub fn oauth_grant(draft: &Draft, scope: &Scope, like: &Renderer) -> Result<(SignInSlot, OAuthGrant)> {
    let file = &draft.auth_file;
    let Auth::OAuth2(settings) = &draft.auth else {
        let path = draft.path.as_deref().unwrap_or_default();
        return Err(Error::usage(format!("`{path}` has no auth of type oauth2.")).hint(match draft.mcp() {
            Some(mcp) => format!("To sign in to its server, use `echolot mcp sign-in {}`.", mcp.server.slug),
            None => "Give it, its folder or the workspace an [auth] table with type = \"oauth2\".".to_owned(),
        }));
    };
    let mut variables = if scope.actor == ActorKind::Person {
        scope.variables(Some(draft))
    } else {
        scope.without_call().variables(Some(draft))
    };
    // Agents are kept from setting the variables in these settings, and only a plain name is known as one of those.
    variables.takes_any_name = false;
    let mut renderer = like.with(&variables);
    let grant = render_grant(settings, file, &mut renderer);
    scope.redactor(&renderer.secrets)?;
    let grant = grant?;
    let OAuthClient { id, secret, token_url, parameters, .. } = &grant.client;
    let audience = parameters.first().map_or("", |(_, audience)| audience);
    let identity = digest(&[settings.grant.word(), token_url.as_str(), id, &grant.scopes.join(" "), audience]);
    let unattended = (grant.flow == GrantFlow::ClientCredentials).then(|| grant.clone());
    // There the secret is all the proof, so a caller with another one must not get this one's token.
    let proof = secret.as_deref().filter(|_| unattended.is_some()).unwrap_or_default();
    let slot = SignInSlot {
        configured_client: secret.clone().map(|secret| (id.clone(), secret)),
        ..slot(scope, format!("oauth2-{}", &identity[..8]), digest(&[&identity, proof]))
    };
    Ok((SignInSlot { unattended, ..slot }, grant))
}

pub fn server_slot_name(slug: &str) -> String {
    format!("sign-in-{slug}")
}

pub fn server_settings(scope: &Scope, server: &Server) -> Result<ServerOAuthSettings> {
    let (variables, file) = (scope.without_call().variables(None), Server::file_of(&server.slug));
    let remedy = |name: &str| scope.remedy(name, &variables);
    let (mut renderer, written) = (Renderer::new(&variables, &remedy), server.oauth.clone().unwrap_or_default());
    let secret = written.client_secret.map(|secret| render_credential(&mut renderer, &secret, &file)).transpose();
    let texts = [written.client_id, written.client_metadata_url, written.scope, written.redirect_uri];
    let [id, document, scopes, redirect] = texts.map(|text| render_optional(&mut renderer, &text));
    scope.redactor(&renderer.secrets)?;
    Ok(ServerOAuthSettings {
        client_id: id?,
        client_secret: secret?,
        client_metadata_url: document?,
        scopes: oauth::scopes(scopes?.as_deref()),
        redirect_uri: redirect?,
    })
}

fn slot(scope: &Scope, name: String, binding: String) -> SignInSlot {
    let keys = scope.secret_places(&name, false).into_iter().map(|place| Variable::secret_key(&name, place));
    SignInSlot {
        shelf: scope.stored.shelf.clone(),
        environment: scope.slug().map(str::to_owned),
        variables: keys.filter_map(|key| scope.caller.variable(&key).map(|value| (key, value.to_owned()))).collect(),
        name,
        binding,
        configured_client: None,
        unattended: None,
    }
}

fn render_grant(settings: &OAuth2, file: &str, renderer: &mut Renderer) -> Result<OAuthGrant> {
    let url = |renderer: &mut Renderer, key: &str, template: &str| {
        parse_url(&renderer.render(template, Syntax::Url)?)
            .map_err(|error| Error { message: format!("`{key}` in {file}: {}", error.message), ..error })
    };
    let start =
        |renderer: &mut Renderer| url(renderer, settings.grant.start_key().unwrap_or_default(), &settings.start_url);
    let flow = match settings.grant {
        GrantKind::ClientCredentials => GrantFlow::ClientCredentials,
        GrantKind::DeviceCode => GrantFlow::DeviceCode { url: start(renderer)? },
        GrantKind::AuthorizationCode => GrantFlow::AuthorizationCode {
            url: start(renderer)?,
            redirect_uri: render_optional(renderer, &settings.redirect_uri)?,
        },
    };
    let secret = settings.client_secret.as_ref().map(|secret| render_credential(renderer, secret, file)).transpose()?;
    let audience = render_optional(renderer, &settings.audience)?;
    let client = OAuthClient {
        id: renderer.render(&settings.client_id, Syntax::Text)?.trim().to_owned(),
        secret: secret.filter(|secret| !secret.is_empty()),
        secret_in_body: settings.secret_in_body,
        token_url: url(renderer, "token-url", &settings.token_url)?,
        parameters: audience.into_iter().map(|audience| ("audience".to_owned(), audience)).collect(),
    };
    Ok(OAuthGrant { client, scopes: oauth::scopes(render_optional(renderer, &settings.scope)?.as_deref()), flow })
}

/// An empty value counts as none, so that one environment can leave a setting out.
fn render_optional(renderer: &mut Renderer, template: &Option<String>) -> Result<Option<String>> {
    let text = template.as_ref().map(|template| renderer.render(template, Syntax::Text)).transpose()?;
    Ok(text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()))
}
