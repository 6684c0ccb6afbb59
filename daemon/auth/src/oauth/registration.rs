//! Which client signs in: a configured one, a metadata document, or one that is registered on the spot.

use echolot_proto::{Error, Result, VERSION};
use http::header::{ACCEPT, CONTENT_TYPE};
use serde_json::{Value, json};
use url::Url;

use super::{Client, Discovered, ServerSettings, failure};
use crate::Courier;
use crate::courier::{quote, shown};

const NONE: &str = "none";
const BASIC: &str = "client_secret_basic";
const POST: &str = "client_secret_post";
const BY_HAND: &str = "Register a client with the provider, and put its `client-id`, and if need be `client-secret` \
                       and `redirect-uri`, under [oauth] in the server's file.";

/// A registration is never used for a second sign-in. It names a redirect port and scopes that may not fit then,
/// and a server that has dropped it says so only in the browser, where this program cannot see it.
pub(super) async fn client(
    courier: &dyn Courier,
    found: &Discovered,
    settings: &ServerSettings,
    redirect_uri: &str,
    scopes: &[String],
) -> Result<Client> {
    let methods = found.list("token_endpoint_auth_methods_supported");
    let for_secret =
        if methods.is_empty() { Some(BASIC) } else { [BASIC, POST].into_iter().find(|it| methods.contains(it)) };
    let client = |id: &str, secret: Option<&str>, method: Option<&str>| Client {
        id: id.to_owned(),
        secret: secret.filter(|secret| method != Some(NONE) && !secret.is_empty()).map(str::to_owned),
        secret_in_body: method == Some(POST),
        token_url: found.token_url.clone(),
        parameters: vec![("resource".to_owned(), found.resource.clone())],
    };
    if let Some(id) = &settings.client_id {
        courier.note("using the client from the server's file");
        return Ok(client(id, settings.client_secret.as_deref(), for_secret));
    }
    let takes_documents = found.says("client_id_metadata_document_supported");
    if let Some(document) = settings.client_metadata_url.as_ref().filter(|_| takes_documents) {
        courier.note("using the client metadata document");
        return Ok(client(document, None, None));
    }
    let Some(url) = &found.registration_url else {
        let or =
            if takes_documents { " Or host a client metadata document, and set `client-metadata-url`." } else { "" };
        let message = format!("{} does not let clients register themselves.", quote(courier, &found.issuer));
        return Err(failure(message, format!("{BY_HAND}{or}")));
    };
    let wanted = for_secret.filter(|_| !methods.is_empty() && !methods.contains(&NONE)).unwrap_or(NONE);
    let grants = found.list("grant_types_supported");
    let mut description = json!({
        "client_name": "Echolot",
        "software_version": VERSION,
        "application_type": "native",
        "redirect_uris": [redirect_uri],
        "response_types": ["code"],
        "grant_types": ["authorization_code", "refresh_token"],
        "token_endpoint_auth_method": wanted,
    });
    let mut modest = description.clone();
    if !grants.is_empty() && !grants.contains(&"refresh_token") {
        modest["grant_types"] = json!(["authorization_code"]);
    }
    if !scopes.is_empty() {
        description["scope"] = scopes.join(" ").into();
    }
    // Some servers allow a client only the scopes that it registered, and others refuse those that are a resource's.
    let mut registered = register(courier, url, &description).await?;
    if registered.is_err() && modest != description {
        registered = register(courier, url, &modest).await?;
    }
    let registered = registered
        .map_err(|said| failure(format!("{} refused to register a client, with {said}", shown(url)), BY_HAND))?;
    let text = |key: &str| registered[key].as_str();
    let method = text("token_endpoint_auth_method").or(for_secret).unwrap_or(NONE);
    Ok(client(text("client_id").unwrap_or_default(), text("client_secret"), Some(method)))
}

/// The inner error is the server's refusal.
async fn register(courier: &dyn Courier, url: &Url, description: &Value) -> Result<Result<Value, String>> {
    let request = http::Request::post(url.as_str())
        .header(CONTENT_TYPE, "application/json")
        .header(ACCEPT, "application/json")
        .body(description.to_string().into_bytes());
    let response = courier.send(request.map_err(Error::internal)?).await?;
    let (status, answer) = (response.status(), serde_json::from_slice::<Value>(response.body()).unwrap_or_default());
    courier
        .learn(&["client_secret", "registration_access_token"].map(|key| answer[key].as_str().unwrap_or_default()))?;
    courier.note(&format!("POST {}: HTTP {status}", shown(url)));
    Ok(if status.is_success() && answer["client_id"].is_string() {
        Ok(answer)
    } else {
        Err(format!("HTTP {status}: \"{}\"", quote(courier, &String::from_utf8_lossy(response.body()))))
    })
}
