//! A person's `mock` commands.

use echolot_common::blocking;
use echolot_proto::mocks::{ListMocks, MockEvent, MockSummary, ServeMock, StopMock};
use echolot_proto::{Code, Error, Result};
use echolot_workspace::model::Mock;
use echolot_workspace::{MANIFEST, Root, Workspace};
use tokio::sync::mpsc;

use super::start::listen;
use crate::context::Context;
use crate::engine::served_mock::{MockFiles, ServedMock};
use crate::moves::load_workspace;

const LOG_BACKLOG: usize = 1_024;

pub fn list_mocks(context: &Context, ListMocks { workspace }: &ListMocks) -> Result<Vec<MockSummary>> {
    let workspace = context.load(workspace)?;
    let open = context.engine.open(&workspace.root);
    Ok(workspace.mocks().iter().map(|mock| open.mocks.summary(mock)).collect())
}

/// Goes on until the caller leaves, or someone stops the mock.
pub async fn serve_mock<Told: Future<Output = Result<()>>>(
    context: &Context,
    order: ServeMock,
    tell: impl Fn(MockEvent) -> Told,
) -> Result<()> {
    let (workspace, files) = find_mock(context, &order)?;
    let (scope, (log, mut lines)) = (context.scope(workspace, None, &[])?, mpsc::channel(LOG_BACKLOG));
    let mut served = ServedMock::new(context.engine.authority().changes.clone(), &scope, files)?;
    served.log = Some(log);
    let (port, warnings) = blocking(|| served.look_over())?;
    let starting = listen(context, context.actor.permit_person()?, &scope, served, order.port.unwrap_or(port));
    let (mock, ended) = starting.await?;
    let telling = async {
        tell(MockEvent::Listening { name: mock.name.clone(), url: mock.url.clone(), warnings }).await?;
        while let Some(line) = lines.recv().await {
            tell(MockEvent::Answered(line)).await?;
        }
        Ok::<_, Error>(())
    };
    context.cancellation().run_until_cancelled(ended.run_until_cancelled(telling)).await;
    // By now, another one may have its port.
    if !ended.is_cancelled() {
        context.engine.stop_mocks(|it| it.url == mock.url).await;
    }
    Ok(())
}

pub async fn stop_held_mock(context: &Context, StopMock { name }: StopMock) -> Result<usize> {
    let running = context.engine.mocks();
    match context.engine.stop_mocks(|it| it.url == name.trim_end_matches('/') || it.name == name).await {
        0 => {
            let all: Vec<_> = running.iter().map(|it| format!("{} at {}", it.name, it.url)).collect();
            let hint = if all.is_empty() { "It holds none.".into() } else { format!("It holds {}.", all.join(", ")) };
            Err(Error::new(Code::NotFound, format!("The daemon holds no mock `{name}`.")).hint(hint))
        }
        stopped => Ok(stopped),
    }
}

/// A file says itself which workspace it is in, and a spec needs none.
fn find_mock(context: &Context, ServeMock { workspace, name, .. }: &ServeMock) -> Result<(Workspace, MockFiles)> {
    let Some(file) = context.caller.resolve(name).canonicalize().ok().filter(|file| file.is_file()) else {
        let workspace = context.load(workspace).map_err(|error| match echolot_workspace::has_spec_ending(name) {
            true if workspace.is_none() => Error::new(Code::NotFound, format!("There is no file {name}."))
                .hint("Name a spec's file, or a workspace's mock."),
            _ => error,
        })?;
        return MockFiles::find(&workspace, name).map(|files| (workspace, files));
    };
    let around = file.ancestors().find(|folder| folder.join(MANIFEST).is_file());
    let root = Root::at(around.or(file.parent()).unwrap_or(&file))?;
    let inside = file.strip_prefix(root.path()).unwrap_or(&file).to_string_lossy().into_owned();
    let workspace = if around.is_some() { load_workspace(&context.engine, root.clone())? } else { Workspace::empty() };
    let files = match inside.strip_suffix(".toml") {
        Some(_) if around.is_some() && inside.starts_with(Mock::FOLDER) => MockFiles::find(&workspace, &inside)?,
        Some(_) => {
            return Err(Error::usage(format!("{name} is not in a workspace's mocks/ folder.")).hint("Move it there."));
        }
        None => MockFiles::Spec(root, inside),
    };
    Ok((workspace, files))
}
