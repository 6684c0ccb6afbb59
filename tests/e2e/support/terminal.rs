//! A command on a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};

use rustix::fs::{Mode, OFlags};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use super::{leaks, wait_for};

/// A running command, with its keyboard and its screen.
pub struct Terminal {
    pub child: Child,
    keyboard: File,
    screen: Arc<Mutex<Vec<u8>>>,
    /// How much of the screen `expect` has gone past.
    seen: usize,
}

impl Terminal {
    pub fn run(mut command: Command) -> Self {
        let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        fcntl_setfd(&master, FdFlags::CLOEXEC)
            .and_then(|()| grantpt(&master))
            .and_then(|()| unlockpt(&master))
            .unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let slave = File::from(rustix::fs::open(ptsname(&master, []).unwrap(), flags, Mode::empty()).unwrap());
        let child =
            command.stdin(slave.try_clone().unwrap()).stdout(slave.try_clone().unwrap()).stderr(slave).spawn().unwrap();
        let keyboard = File::from(master);
        let screen = Arc::<Mutex<Vec<u8>>>::default();
        let mut output = keyboard.try_clone().unwrap();
        let shown = screen.clone();
        std::thread::spawn(move || {
            let mut chunk = [0; 4096];
            while let Ok(length @ 1..) = output.read(&mut chunk) {
                shown.lock().unwrap().extend(&chunk[..length]);
            }
        });
        Self { child, keyboard, screen, seen: 0 }
    }

    /// Waits for `text`, and returns what was shown from the last `expect` up to its end.
    pub fn expect(&mut self, text: &str) -> String {
        self.expect_any(&[text])
    }

    /// Like [`Self::expect`], for whichever of `texts` comes first.
    pub fn expect_any(&mut self, texts: &[&str]) -> String {
        let shown = wait_for(&texts.join(" or "), || {
            let screen = String::from_utf8_lossy(&self.screen.lock().unwrap()[self.seen..]).into_owned();
            let end = texts.iter().filter_map(|text| Some(screen.find(text)? + text.len())).min()?;
            Some(screen[..end].to_owned())
        });
        self.seen += shown.len();
        leaks::assert_none_in("a terminal", shown.as_bytes());
        shown
    }

    pub fn enter(&mut self, line: &str) {
        writeln!(self.keyboard, "{line}").unwrap();
    }

    pub fn exit_code(&mut self) -> Option<i32> {
        wait_for("the command to end", || self.child.try_wait().unwrap()).code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
