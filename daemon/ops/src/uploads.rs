//! The files that a tool's call uploads: content that it gives, or a file of the agent's project.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result};
use echolot_redact::Redactor;
use echolot_request::GivenFile;

use crate::context::Context;
use crate::file_order::FileOrder;
use crate::refusals::refuse_dead_mask;

/// The most bytes in the files of one call. They are held in memory, so that what a person approves is what goes out.
const MAX_UPLOAD: u64 = 25_000_000;

/// Reads the files of one call.
pub(crate) fn read_files(context: &Context, orders: Vec<FileOrder>, redactor: &Redactor) -> Result<Vec<GivenFile>> {
    let mut files = Vec::new();
    let mut room = MAX_UPLOAD;
    for order in orders {
        let file = read_file(context, order, room)?;
        room = room.checked_sub(file.bytes.len() as u64).ok_or_else(|| {
            Error::new(
                Code::Limit,
                format!("The files are larger than the {} that one call uploads.", bytes(MAX_UPLOAD)),
            )
            .hint("A person can name a larger file in the request's own file.")
        })?;
        if let Some(path) = &file.read_from
            && redactor.finds_secret(&file.bytes)
        {
            return Err(refusal(path, "it holds one of the workspace's secrets"));
        }
        files.push(file);
    }
    Ok(files)
}

/// Reads one file, and of a larger one a little more than `room` bytes.
fn read_file(context: &Context, order: FileOrder, room: u64) -> Result<GivenFile> {
    // Some models fill every parameter, the unused ones with nothing.
    let filled = |text: Option<String>| text.filter(|text| !text.is_empty());
    let (content, read_from) = match (filled(order.path), order.content, filled(order.base64)) {
        (None, Some(text), None) => {
            refuse_dead_mask([text.as_str()])?;
            (text.into_bytes(), None)
        }
        (None, text, Some(encoded)) if text.as_ref().is_none_or(String::is_empty) => {
            let encoded: String = encoded.split_whitespace().collect();
            let decoded = BASE64_STANDARD.decode(encoded);
            (decoded.map_err(|cause| Error::usage(format!("The file's `base64` is not Base64: {cause}")))?, None)
        }
        (Some(path), text, None) if text.as_ref().is_none_or(String::is_empty) => {
            let path = project_file(context, Path::new(&path))?;
            let content = read_up_to(&path, room + 1);
            (content.map_err(|cause| Error::io(format_args!("read {}", path.display()), cause))?, Some(path))
        }
        _ => return Err(Error::usage("Give a file exactly one of `path`, `content` and `base64`.")),
    };
    let own_name = read_from.as_deref().and_then(Path::file_name).map(|name| name.to_string_lossy().into_owned());
    Ok(GivenFile {
        field: filled(order.name),
        name: filled(order.filename).or(own_name).unwrap_or_else(|| "file".to_owned()),
        content_type: filled(order.content_type),
        bytes: content.into(),
        read_from,
    })
}

fn read_up_to(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    File::open(path)?.take(limit).read_to_end(&mut content)?;
    Ok(content)
}

/// The real path of a file that the agent may upload.
fn project_file(context: &Context, named: &Path) -> Result<PathBuf> {
    let agent = context.actor.agent().ok_or_else(|| refusal(named, "only an agent has a project to upload from"))?;
    let real_path = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let project = real_path(&agent.project().folder);
    // Some clients start their servers in `/` or in the home folder, which nobody has chosen as a project.
    let home = context.caller.variable("HOME").map(|home| real_path(Path::new(home)));
    if project.parent().is_none() || home.is_some_and(|home| home.starts_with(&project)) {
        return Err(refusal(
            named,
            &format!("this agent works in {}, which is no project's folder", project.display()),
        ));
    }

    // What lies outside gets the same answer whether or not it exists.
    let file = project.join(named);
    let Some(existing) = file.ancestors().find_map(|path| path.canonicalize().ok()) else {
        return Err(refusal(named, "it cannot be found"));
    };
    let Ok(inside) = existing.strip_prefix(&project) else {
        return Err(refusal(named, &format!("it lies outside of the project, {}", project.display())));
    };
    if existing.starts_with(real_path(context.engine.home().path())) {
        return Err(refusal(named, "it lies in Echolot's state directory"));
    }
    if has_hidden_part(inside) || has_hidden_part(file.strip_prefix(&project).unwrap_or(inside)) {
        return Err(refusal(named, "it is hidden, or lies in a hidden folder"));
    }
    if !file.is_file() {
        return Err(Error::new(Code::NotFound, format!("The project has no file {}.", named.display()))
            .hint(format!("A path starts at {}.", project.display())));
    }
    Ok(existing)
}

fn has_hidden_part(path: &Path) -> bool {
    path.components().any(|part| matches!(part, Component::Normal(name) if name.as_encoded_bytes().starts_with(b".")))
}

fn refusal(path: &Path, why: &str) -> Error {
    Error::new(Code::Refused, format!("Refused: {} is not uploaded, since {why}.", path.display()))
        .hint("Tell the user. Only an ordinary file inside the project can be uploaded by its path.")
}
