//! Which process has started which.
//!
//! The crate `sysinfo` is not used, since it raises the limit of open files for every child, and since its start times
//! move when the clock is set.

use std::fs;
use std::process::Command;

/// The first process, which takes over those whose parent has ended.
const INIT: u32 = 1;
/// A chain of parents cannot loop, unless ids are given out anew while it is read.
const MAX_DEPTH: usize = 200;

/// One process, which a later one with the same id is not equal to.
#[derive(Clone, Debug, PartialEq)]
pub struct ProcessIdentity {
    pub pid: u32,
    /// When the process started, in the system's own terms.
    pub started: String,
}

impl ProcessIdentity {
    pub fn is_running(&self) -> bool {
        ProcessEntry::of(self.pid).is_some_and(|entry| entry.started == self.started)
    }
}

/// The process that has started `pid`. There is none for an orphan.
pub fn parent_of(pid: u32) -> Option<ProcessIdentity> {
    let pid = ProcessEntry::of(pid)?.parent;
    let parent = ProcessEntry::of(pid)?;
    // Under systemd, each user's own manager takes over their orphans.
    let takes_orphans = pid == INIT || parent.name == "systemd";
    (!takes_orphans).then_some(ProcessIdentity { pid, started: parent.started })
}

/// The process that has set a variable for `pid`, which is the nearest ancestor that was not started with that value
/// itself. There is none if `pid` lacks the value, or if the chain of parents is broken.
pub fn setter_of_variable(mut pid: u32, name: &str, value: &str) -> Option<ProcessIdentity> {
    let assignment = format!("{name}={value}");
    if !was_started_with(pid, &assignment) {
        return None;
    }
    for _ in 0..MAX_DEPTH {
        let parent = parent_of(pid)?;
        if !was_started_with(parent.pid, &assignment) {
            return Some(parent);
        }
        pid = parent.pid;
    }
    None
}

/// Whether a process got `NAME=VALUE` in its environment. One that hides its environment did not.
fn was_started_with(pid: u32, assignment: &str) -> bool {
    if cfg!(target_os = "macos") {
        return ps(pid, &["-wwE", "-o", "command="])
            .is_some_and(|line| line.split_whitespace().any(|word| word == assignment));
    }
    let environment = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
    environment.split(|byte| *byte == 0).any(|entry| entry == assignment.as_bytes())
}

/// What the system's table says of a process that has not ended.
#[derive(Debug, PartialEq)]
struct ProcessEntry {
    /// The program's name. It is empty on macOS.
    name: String,
    parent: u32,
    started: String,
}

impl ProcessEntry {
    fn of(pid: u32) -> Option<Self> {
        if cfg!(target_os = "macos") {
            return Self::from_ps(&ps(pid, &["-o", "state=", "-o", "ppid=", "-o", "lstart="])?);
        }
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        Self::from_stat(&String::from_utf8_lossy(&stat))
    }

    /// Reads Linux's `/proc/PID/stat`. The name in it may hold spaces and brackets.
    fn from_stat(stat: &str) -> Option<Self> {
        const STATE: usize = 0;
        const PARENT: usize = 1;
        const START_TIME: usize = 19;

        let (_, from_name) = stat.split_once('(')?;
        let (name, after_name) = from_name.rsplit_once(')')?;
        let fields: Vec<_> = after_name.split_whitespace().collect();
        if *fields.get(STATE)? == "Z" {
            return None;
        }
        let parent = fields.get(PARENT)?.parse().ok()?;
        Some(Self { name: name.to_owned(), parent, started: (*fields.get(START_TIME)?).to_owned() })
    }

    /// Reads a line of `ps` with the state, the parent and the start time.
    fn from_ps(line: &str) -> Option<Self> {
        let mut words = line.split_whitespace();
        if words.next()?.starts_with('Z') {
            return None;
        }
        let parent = words.next()?.parse().ok()?;
        Some(Self { name: String::new(), parent, started: words.collect::<Vec<_>>().join(" ") })
    }
}

fn ps(pid: u32, options: &[&str]) -> Option<String> {
    let mut command = Command::new("/bin/ps");
    command.args(options).args(["-p", &pid.to_string()]).env_clear().env("TZ", "UTC");
    let output = command.output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_with_brackets_does_not_shift_the_fields() {
        let stat = "7 (a) Z (b) S 42 7 7 0 -1 4194304 1 0 0 0 0 0 0 0 20 0 1 0 9911 100 10";
        let expected = ProcessEntry { name: "a) Z (b".into(), parent: 42, started: "9911".into() };
        assert_eq!(ProcessEntry::from_stat(stat), Some(expected));
    }

    #[test]
    fn ps_gives_the_parent_and_the_start() {
        let expected = ProcessEntry { name: String::new(), parent: 42, started: "Thu Dec 3 11:00:00 2026".into() };
        assert_eq!(ProcessEntry::from_ps("S+     42 Thu Dec  3 11:00:00 2026\n"), Some(expected));
    }

    #[test]
    fn a_process_that_only_waits_to_be_reaped_has_ended() {
        assert_eq!(ProcessEntry::from_stat("7 (sh) Z 42 7 7 0 -1 4194304 1 0 0 0 0 0 0 0 20 0 1 0 9911 100 10"), None);
        assert_eq!(ProcessEntry::from_ps("Z+ 42 Thu Dec  3 11:00:00 2026"), None);
    }
}
