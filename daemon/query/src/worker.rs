//! A process for work that may not end, or may exhaust memory or the stack.

use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use echolot_proto::{Error, Result};
use rustix::process::{Resource, Rlimit, setrlimit};

pub(crate) const MAX_GIGABYTES: u64 = 4;

/// `program` is one of Echolot's binaries.
pub(crate) fn start(program: &Path, argument: &str) -> Result<(Child, ChildStdin, ChildStdout)> {
    let mut command = Command::new(program);
    command.arg(argument).env_clear().current_dir("/");
    let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut worker =
        started.map_err(|cause| Error::io(format_args!("start {} as a worker", program.display()), cause))?;
    let pipes = worker.stdin.take().zip(worker.stdout.take());
    pipes.map(|(input, output)| (worker, input, output)).ok_or_else(|| Error::internal("a worker has no pipes"))
}

/// The worker calls this first. macOS takes the limit on memory and does not enforce it.
pub(crate) fn limit(processor_seconds: Option<u64>) {
    let always = [(Resource::As, MAX_GIGABYTES << 30), (Resource::Core, 0)];
    for (resource, limit) in always.into_iter().chain(processor_seconds.map(|seconds| (Resource::Cpu, seconds))) {
        let _ = setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) });
    }
}
