//! Between a request as the workspace has it and as a script sees it.

use std::sync::Arc;

use echolot_http::OutgoingRequest;
use echolot_proto::send::Pair;
use echolot_proto::text::literal_template;
use echolot_proto::{Code, Error, Result};
use echolot_request::{Draft, Scripts};
use echolot_script::{self as script, ScriptBodyFile, ScriptFormPart};
use echolot_workspace::model::{Auth, Body, Graphql, Part, Request, Upload, Word};
use echolot_workspace::template::Syntax;

use super::stage::MAX_BODY;

/// With its templates, for a pre-request script.
pub fn as_written(request: &Request) -> script::ScriptRequest {
    let text = || request.body.as_ref().map(|body| body.text.clone()).unwrap_or_default();
    let body = match (&request.graphql, &request.upload, &request.body) {
        (Some(graphql), ..) => Some(script::ScriptBody::Graphql {
            graphql: script::ScriptGraphqlBody { query: graphql.query.clone(), variables: text() },
        }),
        (_, Some(Upload::File(file)), _) => {
            Some(script::ScriptBody::File { file: ScriptBodyFile { src: file.name.clone() } })
        }
        (_, Some(Upload::Parts(parts)), _) => {
            let part = |part: &Part| ScriptFormPart {
                key: part.name.clone(),
                value: part.value.clone(),
                src: part.file.as_ref().map(|file| file.name.clone()),
                content_type: part.content_type.clone(),
            };
            Some(script::ScriptBody::Formdata { formdata: parts.iter().map(part).collect() })
        }
        (.., Some(Body { syntax: Syntax::Form, .. })) => Some(script::ScriptBody::Urlencoded { urlencoded: text() }),
        (.., body) => body.as_ref().map(|_| script::ScriptBody::Raw { raw: text(), language: None }),
    };
    let Request { method, url, headers, .. } = request;
    script::ScriptRequest {
        method: method.clone(),
        url: url.clone(),
        headers: headers.clone(),
        body,
        replaces_auth: false,
    }
}

/// As it went out, for a test script.
pub fn as_sent(outgoing: &OutgoingRequest) -> script::ScriptRequest {
    let is_form = outgoing.header("content-type").is_some_and(|it| Syntax::of_content_type(it) == Syntax::Form);
    let body = |text: String| match is_form {
        true => script::ScriptBody::Urlencoded { urlencoded: text },
        false => script::ScriptBody::Raw { raw: text, language: None },
    };
    script::ScriptRequest {
        method: outgoing.method.clone(),
        url: outgoing.url.to_string(),
        headers: outgoing.headers.clone(),
        body: outgoing.body.clone().map(body),
        replaces_auth: false,
    }
}

/// Makes `draft` the request that a pre-request script left.
pub fn change(draft: &mut Draft, left: script::ScriptRequest, is_own_script: bool) -> Result<()> {
    let (before, request) = (as_written(&draft.request), &mut draft.request);
    if request.mcp.is_some() && (left.url != before.url || !left.method.eq_ignore_ascii_case(&before.method)) {
        return Err(Error::new(Code::Script, "An MCP request has no URL or method to change.")
            .hint("Change its headers or its body."));
    }
    if left == before {
        return Ok(());
    }
    draft.scripts.written.get_or_insert_with(|| Arc::new(request.clone()));
    if request.mcp.is_none() {
        (request.method, request.url) = (left.method, left.url);
    }
    request.headers = left.headers;
    if left.replaces_auth {
        draft.auth = Auth::None;
    }
    if left.body != before.body {
        set_body(request, left.body, str::to_owned)?;
        // A folder's script signs or tidies every body alike, which makes no example a value.
        if is_own_script {
            request.has_example_body = Some(false);
        }
    }
    Ok(())
}

/// A script's own request. As in Postman, it has no templates, so nothing that a server sent is read as one.
pub fn draft_of(wanted: script::ScriptRequest, around: &Draft, file: &str) -> Result<Draft> {
    let url = if wanted.url.contains("://") { wanted.url } else { format!("http://{}", wanted.url) };
    let literal = |it: &Pair| Pair::new(literal_template(&it.name), literal_template(&it.value));
    let headers: Vec<_> = wanted.headers.iter().map(literal).collect();
    let mut request = Request { method: wanted.method, url: literal_template(&url), headers, ..Request::default() };
    request.settings.timeout = around.request.settings.timeout;
    request.settings.max_size = MAX_BODY;
    set_body(&mut request, wanted.body, literal_template)?;
    let scripts = Scripts { author: Some(file.to_owned()), ..Scripts::default() };
    Ok(Draft { scripts, ..Draft::without_file(request) })
}

fn set_body(request: &mut Request, body: Option<script::ScriptBody>, template: fn(&str) -> String) -> Result<()> {
    let (old, upload, graphql) = (request.body.take(), request.upload.take(), request.graphql.take());
    let known_file = |name: &str| {
        let whole = upload.iter().filter_map(|it| if let Upload::File(file) = it { Some(file) } else { None });
        let mut files = whole.chain(upload.iter().flat_map(Upload::parts).filter_map(|part| part.file.as_ref()));
        files.find(|file| file.name == name).cloned().ok_or_else(|| {
            Error::new(Code::Script, format!("A script cannot add the file `{name}` to a request."))
                .hint("Name it in the request's own file.")
        })
    };
    match body {
        None => {}
        Some(script::ScriptBody::Raw { raw, language }) => {
            let declared = request.headers.iter().find(|header| header.name.eq_ignore_ascii_case("content-type"));
            let named = language.and_then(|word| Syntax::from_word(&word));
            let syntax = match declared {
                _ if request.mcp.is_some() => Syntax::Json,
                Some(header) => Syntax::of_content_type(&header.value),
                None => named.or(old.map(|it| it.syntax)).unwrap_or(Syntax::Text),
            };
            // Postman names no charset.
            if declared.is_none() && syntax == Syntax::Text {
                request.headers.push(Pair::new("Content-Type", "text/plain"));
            }
            request.body = Some(Body { syntax, text: template(&raw) });
        }
        Some(script::ScriptBody::Urlencoded { urlencoded }) => {
            request.body = Some(Body { syntax: Syntax::Form, text: template(&urlencoded) });
        }
        Some(script::ScriptBody::Graphql { graphql: script::ScriptGraphqlBody { query, variables } }) => {
            request.graphql = Some(Graphql { query: template(&query), ..graphql.unwrap_or_default() });
            request.body =
                (!variables.trim().is_empty()).then(|| Body { syntax: Syntax::Json, text: template(&variables) });
        }
        Some(script::ScriptBody::File { file }) => request.upload = Some(Upload::File(known_file(&file.src)?)),
        Some(script::ScriptBody::Formdata { formdata }) => {
            let part = |part: &ScriptFormPart| {
                let file = part.src.as_deref().map(known_file).transpose()?;
                let content_type = part.content_type.as_deref().map(template);
                let explode = upload.iter().flat_map(Upload::parts).any(|old| old.name == part.key && old.explode);
                Ok(Part { name: template(&part.key), value: template(&part.value), file, content_type, explode })
            };
            request.upload = Some(Upload::Parts(formdata.iter().map(part).collect::<Result<_>>()?));
        }
    }
    Ok(())
}
