//! A server's process group, which holds the server and whatever it starts.

use std::io;
use std::process::Stdio;
use std::sync::Mutex;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};
use tokio::time::timeout;

use crate::{Log, lock};

const AFTER_CLOSE: Duration = Duration::from_millis(500);
const AFTER_TERM: Duration = Duration::from_secs(1);

/// Leads the group and waits on a pipe from Echolot, which closes even when Echolot is killed. While it lives, the
/// group's id cannot pass to another process.
const WATCHDOG: &str = "trap '' TERM; read -r _; kill -s TERM 0; sleep 1; kill -s KILL 0";

/// Dropping it kills the whole group.
pub(super) struct Group {
    /// Gone once the group was killed.
    id: Mutex<Option<Pid>>,
    watchdog: Mutex<Option<Child>>,
}

impl Group {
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

    /// Ends a group whose input was closed: first by waiting, then with SIGTERM, then with SIGKILL.
    pub async fn end<F: Future>(&self, gone: impl Fn() -> F, has_exited: impl Fn() -> bool, log: &Log) {
        if timeout(AFTER_CLOSE, gone()).await.is_err() {
            log.event("the server still runs after its input closed; sending SIGTERM");
            if let Some(id) = *lock(&self.id) {
                let _ = kill_process_group(id, Signal::TERM);
            }
            if timeout(AFTER_TERM, gone()).await.is_err() {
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
        let _ = timeout(AFTER_CLOSE, gone()).await;
    }

    fn kill(&self) {
        if let Some(id) = lock(&self.id).take() {
            let _ = kill_process_group(id, Signal::KILL);
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
    }
}

fn pid(child: &Child) -> Option<Pid> {
    Pid::from_raw(child.id()?.try_into().ok()?)
}
