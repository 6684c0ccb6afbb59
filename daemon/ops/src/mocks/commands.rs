//! The `mock` commands.

use std::path::Path;

use echolot_policy::Effect;
use echolot_proto::mocks::{ListMocks, MockEvent, MockSummary, RunningMock, ServeMock, StopMock};
use echolot_proto::{Code, Error, Result};
use echolot_workspace::model::Mock;
use echolot_workspace::{Root, Workspace, has_spec_ending};
use tokio::sync::mpsc;

use super::start::{PreparedMock, listen, prepare_mock};
use super::tools::stop_mock;
use crate::context::Context;
use crate::engine::served_mock::MockFiles;
use crate::moves::load_workspace;
use crate::workspace_files::enclosing_workspace;

/// How many lines of a mock's log may wait for a slow reader.
const LOG_BACKLOG: usize = 1_024;

/// Lists a workspace's mocks.
pub fn list_mocks(context: &Context, ListMocks { workspace }: &ListMocks) -> Result<Vec<MockSummary>> {
    let workspace = context.load(workspace)?;
    let open = context.engine.open(&workspace.root);
    Ok(open.mocks.summaries(&workspace))
}

/// Runs a mock and reports what it answers, until the caller leaves or someone stops the mock.
pub async fn serve_mock<Sending: Future<Output = Result<()>>>(
    context: &Context,
    params: ServeMock,
    tell: impl Fn(MockEvent) -> Sending,
) -> Result<()> {
    let (workspace, files) = find_mock(context, &params)?;
    let scope = context.scope(workspace, None, &[])?;
    let PreparedMock { mut served, port, warnings } = prepare_mock(context, &scope, files, params.port)?;
    let (log, mut lines) = mpsc::channel(LOG_BACKLOG);
    served.log = Some(log);
    let permit = context.permit(Effect::mock(format!("Start the mock {} on port {port}", served.files.name()))).await?;
    let (mock, ended) = listen(context, permit, &scope, served, port).await?;

    let reporting = async {
        tell(MockEvent::Listening { name: mock.name.clone(), url: mock.url.clone(), warnings }).await?;
        while let Some(line) = lines.recv().await {
            tell(MockEvent::Answered(line)).await?;
        }
        Ok::<_, Error>(())
    };
    context.cancellation().run_until_cancelled(ended.run_until_cancelled(reporting)).await;
    // If the mock was stopped already, another one may have its port by now.
    if !ended.is_cancelled() {
        context.engine.stop_mocks(|running| running.url == mock.url).await;
    }
    Ok(())
}

/// Stops the mocks with this name or URL in any workspace, and says how many those were. An agent stops one of its own
/// workspace, and none that a person has started.
pub async fn stop_held_mock(context: &Context, StopMock { name }: StopMock) -> Result<usize> {
    if !context.actor.is_person() {
        stop_mock(context, name.trim_end_matches('/')).await?;
        return Ok(1);
    }
    let running = context.engine.mocks();
    let stopped = context.engine.stop_mocks(|mock| is_named(mock, &name)).await;
    if stopped == 0 {
        let held: Vec<_> = running.iter().map(|mock| format!("{} at {}", mock.name, mock.url)).collect();
        let hint = if held.is_empty() { "It holds none.".into() } else { format!("It holds {}.", held.join(", ")) };
        return Err(Error::new(Code::NotFound, format!("The daemon holds no mock `{name}`.")).hint(hint));
    }
    Ok(stopped)
}

/// Whether `name` is a running mock's name or its URL.
pub fn is_named(mock: &RunningMock, name: &str) -> bool {
    mock.url == name.trim_end_matches('/') || mock.name == name
}

/// Finds the mock that a command names, by its file or else by its name in the workspace.
pub fn find_mock(
    context: &Context,
    ServeMock { workspace: location, name, .. }: &ServeMock,
) -> Result<(Workspace, MockFiles)> {
    if let Ok(file) = context.caller.resolve(name).canonicalize()
        && file.is_file()
    {
        return find_mock_in_file(context, name, &file);
    }
    let workspace = match context.load(location) {
        Err(_) if location.is_none() && has_spec_ending(name) => {
            return Err(Error::new(Code::NotFound, format!("There is no file {name}."))
                .hint("Name a spec's file, or a workspace's mock."));
        }
        loaded => loaded?,
    };
    let files = MockFiles::find(&workspace, name)?;
    Ok((workspace, files))
}

/// Finds the mock in the file that was typed as `name`. A file says itself which workspace it is in, and a spec needs
/// none.
fn find_mock_in_file(context: &Context, name: &str, file: &Path) -> Result<(Workspace, MockFiles)> {
    let workspace_folder = enclosing_workspace(file);
    let root = Root::at(workspace_folder.or(file.parent()).unwrap_or(file))?;
    let inside = file.strip_prefix(root.path()).unwrap_or(file).to_string_lossy().into_owned();
    let workspace = match workspace_folder {
        Some(_) => load_workspace(&context.engine, root.clone())?,
        None => Workspace::empty(),
    };
    if !inside.ends_with(".toml") {
        return Ok((workspace, MockFiles::Spec(root, inside)));
    }
    if workspace_folder.is_none() || !inside.starts_with(Mock::FOLDER) {
        return Err(Error::usage(format!("{name} is not in a workspace's mocks/ folder.")).hint("Move it there."));
    }
    let files = MockFiles::find(&workspace, &inside)?;
    Ok((workspace, files))
}
