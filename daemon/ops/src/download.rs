//! Fetching what a person names by its URL. It does not go into history, where the credentials in it would be kept.

use std::io::Read;

use echolot_http::OutgoingRequest;
use echolot_pipeline::permitted;
use echolot_proto::import::MAX_IMPORT;
use echolot_proto::{Code, Error, Result};
use echolot_workspace::Workspace;
use echolot_workspace::model::Settings;
use url::Url;

use crate::context::Context;

/// Returns the text, and the URL that gave it. With `stay`, no redirect leaves the origin.
pub async fn download(
    context: &Context,
    url: &str,
    workspace: Option<&Workspace>,
    stay: bool,
) -> Result<(String, Url)> {
    let workspace = workspace.map_or_else(Workspace::empty, |it| Workspace::load(it.root.clone()));
    let (scope, settings) =
        (context.scope(workspace, None, &[])?, Settings { max_size: MAX_IMPORT, ..Settings::default() });
    let failed = |code, why: String| Error::new(code, why).hint("Download it in another way, and name the file.");
    scope.open_keyring();
    let mut url = Url::parse(url).map_err(|cause| failed(Code::Usage, format!("That is not a URL: {cause}.")))?;
    for _ in 0..=settings.max_redirects {
        let request = OutgoingRequest::new("GET", url.clone(), Vec::new());
        let response =
            permitted::send(context.actor.permit_person()?, &context.engine.services, &scope, &request, &settings)
                .await;
        let response = response.map_err(|error| failed(error.code, error.message))?;
        let location = response.headers.iter().find(|header| header.name == "location");
        match (response.status, location.and_then(|header| url.join(&header.value).ok())) {
            (300..400, Some(next)) if stay && next.origin() != url.origin() => {
                return Err(failed(Code::Refused, "It redirects to another origin.".into()));
            }
            (300..400, Some(next)) if next.scheme() == "https" || next.scheme() == url.scheme() => url = next,
            (200, _) => {
                let mut text = String::new();
                let read = response.body.reader().read_to_string(&mut text);
                read.map_err(|_| failed(Code::InvalidFile, "The answer is not UTF-8 text.".into()))?;
                return Ok((text.trim_start_matches('\u{feff}').to_owned(), url));
            }
            (status, _) => {
                return Err(failed(Code::Network, format!("The server answered {status} {}.", response.reason)));
            }
        }
    }
    Err(failed(Code::Limit, format!("The URL redirects more than {} times.", settings.max_redirects)))
}
