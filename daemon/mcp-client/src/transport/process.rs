//! Runs a server in a process group, so that it can be ended together with whatever it starts.

use std::io;
use std::process::Stdio;
use std::sync::Mutex;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};
use tokio::time::timeout;

use crate::{ConnectionLog, lock};

/// How long a server gets to end by itself, once its input is closed.
const EXIT_TIMEOUT: Duration = Duration::from_millis(500);
/// How long a server gets to end after SIGTERM.
const SIGTERM_TIMEOUT: Duration = Duration::from_secs(1);

/// The shell script that leads the group. It waits on a pipe from Echolot, which closes even when Echolot is killed,
/// and then ends the group. While it lives, the group's id cannot pass to another process.
const WATCHDOG: &str = "trap '' TERM; read -r _; kill -s TERM 0; sleep 1; kill -s KILL 0";

/// A server's process group. Dropping it kills the whole group.
pub(super) struct ProcessGroup {
    /// The id is taken away when the group is killed, since the system may then give it to another.
    id: Mutex<Option<Pid>>,
    watchdog: Mutex<Option<Child>>,
}

impl ProcessGroup {
    pub fn spawn(command: &mut Command) -> io::Result<(Self, Child)> {
        let mut watchdog = Command::new("/bin/sh");
        watchdog.args(["-c", WATCHDOG]).env_clear().env("PATH", "/bin:/usr/bin").current_dir("/").process_group(0);
        // A system without a shell goes without the watchdog, and the server leads the group.
        let watchdog = watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok();
        let leader = watchdog.as_ref().and_then(pid);
        let group = Self { id: Mutex::new(leader), watchdog: Mutex::new(watchdog) };
        let child = command.process_group(Pid::as_raw(leader)).spawn()?;
        *lock(&group.id) = leader.or(pid(&child));
        Ok((group, child))
    }

    /// Ends a group whose input was closed: first by waiting, then with SIGTERM, then with SIGKILL. `all_gone` waits
    /// until nothing holds the server's output open, and `has_exited` says whether the server's own process has ended.
    pub async fn end<F: Future>(&self, all_gone: impl Fn() -> F, has_exited: impl Fn() -> bool, log: &ConnectionLog) {
        if timeout(EXIT_TIMEOUT, all_gone()).await.is_err() {
            log.event("the server still runs after its input closed; sending SIGTERM");
            if let Some(id) = *lock(&self.id) {
                let _ = kill_process_group(id, Signal::TERM);
            }
            if timeout(SIGTERM_TIMEOUT, all_gone()).await.is_err() {
                let who = if has_exited() { "A process that the server started" } else { "The server" };
                log.note("stubborn", || {
                    format!(
                        "{who} ignores both the end of its input and SIGTERM, so its process group was killed. \
                         Other clients may leave it running."
                    )
                });
            }
        }
        self.kill();
        let watchdog = lock(&self.watchdog).take();
        if let Some(mut watchdog) = watchdog {
            let _ = watchdog.wait().await;
        }
        let _ = timeout(EXIT_TIMEOUT, all_gone()).await;
    }

    fn kill(&self) {
        if let Some(id) = lock(&self.id).take() {
            let _ = kill_process_group(id, Signal::KILL);
        }
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.kill();
    }
}

fn pid(child: &Child) -> Option<Pid> {
    Pid::from_raw(child.id()?.try_into().ok()?)
}
