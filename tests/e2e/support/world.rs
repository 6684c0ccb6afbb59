//! A scratch folder with a state directory, a workspace and an API for it to call.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use rustix::process::Signal;
use serde_json::Value;
use tempfile::TempDir;

use super::{Agent, Api, Era, Terminal, assert_has, leaks, signal, wait_for};

/// Whether commands do their work themselves, or hand it to a daemon.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Headless,
    Daemon,
}

impl Mode {
    pub const BOTH: [Self; 2] = [Self::Headless, Self::Daemon];
}

/// The surroundings of one test. When a world is dropped, every file in it is searched for the test secrets.
pub struct World {
    pub api: Api,
    /// The whole environment of each command.
    pub variables: BTreeMap<String, String>,
    pub daemon: Option<Child>,
    agents_started: Cell<u32>,
    folder: TempDir,
}

/// The exit code and the output of a command that has ended.
#[derive(Debug)]
pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// Checks the exit code, and that each part is in one of the two outputs.
    #[track_caller]
    pub fn is(self, code: i32, parts: &[&str]) -> Self {
        assert_eq!(self.code, code, "{self:#?}");
        assert_has(format_args!("{}{}", self.stdout, self.stderr), parts);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:#?}"))
    }
}

impl World {
    /// Makes a world with bearer auth, the environments `dev` and (protected) `prod`, and the request `ping`.
    pub fn new(mode: Mode) -> Self {
        Self::in_folder(tempfile::tempdir().unwrap(), mode)
    }

    pub fn in_folder(folder: TempDir, mode: Mode) -> Self {
        let home = folder.path().join("state").to_string_lossy().into_owned();
        let variables = [
            ("ECHOLOT_HOME", home.as_str()),
            ("ECHOLOT_KEYCHAIN", "0"),
            ("ECHOLOT_SECRET_TOKEN", leaks::TOKEN),
            ("ECHOLOT_SECRET_PROD__TOKEN", leaks::PROD_TOKEN),
            ("PATH", "/usr/bin:/bin"),
            ("NO_COLOR", "1"),
        ];
        let variables = variables.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        let mut world = Self { api: Api::start(), variables, daemon: None, agents_started: Cell::new(0), folder };
        world.manifest("");
        world.write("environments/dev.toml", "name = \"Development\"\n");
        world.write("environments/prod.toml", "name = \"Production\"\nprotected = true\n");
        world.request("ping", "GET", "/ping", "");
        if mode == Mode::Daemon {
            world.start_daemon();
        }
        world
    }

    /// Stores the token by a command, and takes every secret out of the environment.
    pub fn store_token(&mut self) -> Output {
        self.variables.retain(|name, _| !name.starts_with("ECHOLOT_SECRET_"));
        // The command is written to a file, which must not hold the token in a form that counts as a leak.
        let in_octal: String = leaks::TOKEN.bytes().map(|byte| format!("\\{byte:03o}")).collect();
        self.run(&["secret", "set", "token", "--command", &format!("printf '{in_octal}'")]).is(0, &[])
    }

    /// Accepts all that waits in `echolot trust`, and returns what that showed.
    pub fn accept_all(&self) -> String {
        let mut terminal = self.terminal(&["trust"]);
        let mut shown = String::new();
        loop {
            shown += &terminal.expect_any(&["Trust it?", "Trusted ", "Nothing waits"]);
            if !shown.ends_with("Trust it?") {
                assert_eq!(terminal.exit_code(), Some(0), "{shown}");
                return shown;
            }
            terminal.enter("y");
        }
    }

    pub fn set(&mut self, name: &str, value: impl ToString) {
        self.variables.insert(name.into(), value.to_string());
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().canonicalize().unwrap()
    }

    pub fn workspace(&self) -> PathBuf {
        self.path().join("Shop.echolot")
    }

    pub fn home(&self) -> PathBuf {
        self.variables["ECHOLOT_HOME"].clone().into()
    }

    /// Writes a file. `file` is relative to the workspace.
    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        let path = self.workspace().join(file);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, content)).unwrap();
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.workspace().join(file)).unwrap()
    }

    /// Writes `workspace.toml` anew, with `more` at its end.
    pub fn manifest(&self, more: &str) {
        let variables =
            format!(r#"[{{name = "base", value = "{}"}}, {{name = "token", secret = true}}]"#, self.api.url);
        let auth = r#"{type = "bearer", token = "{{token}}"}"#;
        self.write(
            "workspace.toml",
            format!("echolot = 1\nname = \"Shop\"\nvariables = {variables}\nauth = {auth}\n{more}\n"),
        );
    }

    /// Saves a request to the API.
    pub fn request(&self, path: &str, method: &str, url_path: &str, more: &str) {
        self.write(
            &format!("requests/{path}.req.toml"),
            format!("method = \"{method}\"\nurl = '{{{{base}}}}{url_path}'\n{more}\n"),
        );
    }

    /// Writes the state directory's `config.toml`.
    pub fn configure(&self, text: &str) {
        fs::create_dir_all(self.home()).and_then(|()| fs::write(self.home().join("config.toml"), text)).unwrap();
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        self.program(env!("CARGO_BIN_EXE_echolot"), arguments)
    }

    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).env_clear().envs(&self.variables).current_dir(self.path()).stdin(Stdio::null());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        let output = self.command(arguments).output().unwrap();
        leaks::assert_none_in("standard error", &output.stderr);
        // A person's own `send` prints the body as it came.
        if arguments.first() != Some(&"send") {
            leaks::assert_none_in("standard output", &output.stdout);
        }
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Output { code: output.status.code().unwrap(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    pub fn terminal(&self, arguments: &[&str]) -> Terminal {
        Terminal::run(self.command(arguments))
    }

    /// Starts the daemon. It gets no secret of its own, since secrets come with each connection.
    pub fn start_daemon(&mut self) {
        self.start_daemon_as(self.program(env!("CARGO_BIN_EXE_echolotd"), &[]).env_clear());
    }

    pub fn start_daemon_as(&mut self, command: &mut Command) {
        let log = File::options().create(true).append(true).open(self.path().join("echolotd.log")).unwrap();
        self.daemon = Some(command.env("ECHOLOT_HOME", self.home()).current_dir("/").stderr(log).spawn().unwrap());
        wait_for("the daemon", || (self.run(&["daemon", "status"]).code == 0).then_some(()));
    }

    /// Signals the daemon, and returns once it has ended.
    pub fn end_daemon(&mut self, with: Signal) {
        let mut daemon = self.daemon.take().unwrap();
        signal(daemon.id(), with);
        let exit = wait_for("the daemon's end", || daemon.try_wait().unwrap());
        assert_eq!(exit.success(), with != Signal::KILL);
    }

    pub fn status(&self) -> Value {
        self.run(&["daemon", "status", "--json"]).json()
    }

    /// Starts `mcp serve` with `options`, before any handshake.
    pub fn serve(&self, options: &[&str], era: Era) -> Agent {
        let number = self.agents_started.get();
        self.agents_started.set(number + 1);
        let stderr = self.path().join(format!("serve-{number}.log"));
        Agent::start(self.command(&[&["mcp", "serve"], options].concat()), stderr, era)
    }

    /// Connects an agent. It has a session in the daemon and is stateless headless, so both eras are in constant use.
    pub fn agent(&self, options: &[&str]) -> Agent {
        let mut agent = self.serve(options, if self.daemon.is_some() { Era::Session } else { Era::Stateless });
        agent.handshake();
        agent
    }

    pub fn questions(&self) -> Vec<Value> {
        self.run(&["approvals", "list", "--json"]).json().as_array().unwrap().clone()
    }

    /// Waits for a question, which must be the only one.
    pub fn question(&self) -> Value {
        let mut questions = wait_for("a question", || Some(self.questions()).filter(|all| !all.is_empty()));
        assert_eq!(questions.len(), 1, "{questions:#?}");
        questions.remove(0)
    }

    /// Answers the waiting question with `allow` (and options) or `deny`, and returns it.
    pub fn answer(&self, words: &[&str]) -> Value {
        let question = self.question();
        let mut terminal = self.terminal(&[&["approvals"], words, &[question["id"].as_str().unwrap()]].concat());
        assert_eq!(terminal.exit_code(), Some(0));
        question
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if let Some(daemon) = &mut self.daemon {
            let _ = daemon.kill();
            let _ = daemon.wait();
        }
        if !std::thread::panicking() {
            leaks::assert_none_under(self.folder.path());
        }
    }
}
