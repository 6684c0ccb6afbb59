//! The daemon as a service that starts at login: a systemd user unit, or a launchd agent on macOS.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use echolot_proto::daemon::Status;
use echolot_proto::text::visible_line;
use echolot_proto::{Caller, Code, Error, Result};

use super::process;
use crate::invocation::Invocation;
use crate::output;

const UNIT: &str = "echolotd.service";
const LABEL: &str = "dev.echolot.daemon";
/// What the files in `contrib/` have in the place of this binary.
const USUAL_PROGRAM: &str = "/usr/local/bin/echolot";
const IS_LAUNCHD: bool = cfg!(target_os = "macos");

pub struct Service {
    pub file: PathBuf,
    pub text: String,
    caller: Caller,
}

impl Service {
    pub fn of(invocation: &Invocation) -> Result<Self> {
        let caller = invocation.caller.clone();
        let user =
            caller.variable("HOME").ok_or_else(|| Error::usage("HOME is not set, and a service's file goes there."))?;
        let state = caller.variable("ECHOLOT_HOME").map(|home| plain(&caller.resolve(home))).transpose()?;
        let program = plain(&invocation.lasting_program())?;
        let (file, text) = if IS_LAUNCHD {
            (
                caller.resolve(user).join(format!("Library/LaunchAgents/{LABEL}.plist")),
                plist(&program, state.as_deref()),
            )
        } else {
            let config = caller.variable("XDG_CONFIG_HOME").map_or(caller.resolve(user).join(".config"), PathBuf::from);
            (config.join("systemd/user").join(UNIT), unit(&program, state.as_deref()))
        };
        Ok(Self { file, text, caller })
    }

    pub fn shown(&self) -> String {
        visible_line(&self.file.to_string_lossy())
    }

    /// For this binary and this state directory.
    pub fn is_installed(&self) -> bool {
        fs::read_to_string(&self.file).is_ok_and(|text| text == self.text)
    }

    pub async fn install(&self, invocation: &Invocation) -> Result<Status> {
        let failed = |cause| Error::io(format_args!("write {}", self.shown()), cause);
        self.set_other_aside()?;
        self.file
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(&self.file, &self.text))
            .map_err(failed)?;
        let started = async {
            if !IS_LAUNCHD {
                self.manage(&["daemon-reload"]).await?;
                self.manage(&["enable", UNIT]).await?;
            }
            // Only now that the service manager is known to work. It would keep the service's daemon from its lock.
            process::stop(invocation).await?;
            self.start(invocation).await
        };
        started.await.map_err(|error| Error {
            message: format!("{} is written, but the service did not start. {}", self.shown(), error.message),
            ..error
        })
    }

    pub async fn start(&self, invocation: &Invocation) -> Result<Status> {
        if IS_LAUNCHD {
            // It fails if the agent was not loaded.
            let _ = self.manage(&["bootout", &format!("{}/{LABEL}", domain())]).await;
            self.manage(&["bootstrap", &domain(), &self.file.to_string_lossy()]).await?;
        } else {
            self.manage(&["restart", UNIT]).await?;
        }
        process::until_it_answers(invocation).await
    }

    /// Says whether there was one.
    pub async fn uninstall(&self) -> Result<bool> {
        if !self.file.exists() {
            return Ok(false);
        }
        let service = format!("{}/{LABEL}", domain());
        let stopping: &[&str] = if IS_LAUNCHD { &["bootout", &service] } else { &["disable", "--now", UNIT] };
        self.manage(stopping).await.unwrap_or_else(|error| output::warn(error.message));
        self.set_other_aside()?;
        if self.file.exists() {
            fs::remove_file(&self.file).map_err(|cause| Error::io(format_args!("remove {}", self.shown()), cause))?;
        }
        if !IS_LAUNCHD {
            let _ = self.manage(&["daemon-reload"]).await;
        }
        Ok(true)
    }

    /// One that was edited, or written for another binary or state directory.
    fn set_other_aside(&self) -> Result<()> {
        if self.file.exists() && !self.is_installed() {
            let aside = self.file.with_added_extension("bak");
            fs::rename(&self.file, &aside).map_err(|cause| Error::io(format_args!("move {}", self.shown()), cause))?;
            output::note(visible_line(&format!("The file that was there differs, and is now {}.", aside.display())));
        }
        Ok(())
    }

    async fn manage(&self, arguments: &[&str]) -> Result<()> {
        let words = [if IS_LAUNCHD { &["launchctl"][..] } else { &["systemctl", "--user"] }, arguments].concat();
        let mut command = tokio::process::Command::new(words[0]);
        let cause = match command
            .args(&words[1..])
            .env_clear()
            .envs(&self.caller.environment)
            .stdin(Stdio::null())
            .output()
            .await
        {
            Ok(output) if output.status.success() => return Ok(()),
            Ok(output) => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
            Err(cause) => cause.to_string(),
        };
        Err(Error::new(Code::Io, format!("`{}` failed: {cause}", words.join(" ")))
            .hint("Without a service manager, have your login run `echolot daemon start`."))
    }
}

fn domain() -> String {
    format!("gui/{}", rustix::process::getuid().as_raw())
}

fn plain(path: &Path) -> Result<String> {
    path.to_str().filter(|text| !text.contains(char::is_control)).map(str::to_owned).ok_or_else(|| {
        Error::usage(format!("The path {path:?} cannot be written into a service's file.")).hint("Use a plainer one.")
    })
}

fn unit(program: &str, state: Option<&str>) -> String {
    let quoted = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('%', "%%"));
    let state =
        state.map(|home| format!("Environment={}\n", quoted(&format!("ECHOLOT_HOME={home}")))).unwrap_or_default();
    let start = format!("{state}ExecStart={}", quoted(program));
    include_str!("../../../contrib/echolotd.service").replace(&format!("ExecStart={USUAL_PROGRAM}"), &start)
}

fn plist(program: &str, state: Option<&str>) -> String {
    let entry = |home| {
        let variable = format!("<key>ECHOLOT_HOME</key><string>{}</string>", html_escape::encode_text(home));
        format!("<key>EnvironmentVariables</key>\n    <dict>{variable}</dict>\n    ")
    };
    let (before, after) = include_str!("../../../contrib/dev.echolot.daemon.plist")
        .split_once(USUAL_PROGRAM)
        .expect("the file names the program");
    let after = after.replace("<key>RunAtLoad", &format!("{}<key>RunAtLoad", state.map(entry).unwrap_or_default()));
    format!("{before}{}{after}", html_escape::encode_text(program))
}

#[cfg(test)]
mod tests {
    #[test]
    fn paths_stay_text_in_a_launchd_agent() {
        let text = super::plist("/Apps/R&D <new>/echolot", Some("/Users/a & b"));
        assert!(text.contains("<string>/Apps/R&amp;D &lt;new&gt;/echolot</string>"), "{text}");
        assert!(text.contains("<dict><key>ECHOLOT_HOME</key><string>/Users/a &amp; b</string></dict>"), "{text}");
    }
}
