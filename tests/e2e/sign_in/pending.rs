//! A `sign-in` that is under way, with the test as its browser.

use std::fs;
use std::io::Write;
use std::process::{Child, Stdio};

use crate::support::{Output, World, leaks, wait_for};

pub const SIGN_IN: [&str; 3] = ["mcp", "sign-in", "shop"];

/// A sign-in command that has opened its browser, and waits for the redirect.
pub struct PendingSignIn {
    pub child: Child,
    /// What `ECHOLOT_BROWSER` was given.
    pub url: String,
}

impl PendingSignIn {
    pub fn start(world: &World, arguments: &[&str]) -> Self {
        let mut command = world.command(arguments);
        command.env("ECHOLOT_BROWSER", r#"sh -c 'printf %s "$0" > opening && mv opening opened'"#);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let opened = world.path().join("opened");
        let url = wait_for("the browser", || {
            let ended = child.try_wait().unwrap().map(|_| std::io::read_to_string(child.stderr.take().unwrap()));
            assert!(ended.is_none(), "no browser was opened: {ended:?}");
            fs::read_to_string(&opened).ok()
        });
        fs::remove_file(opened).unwrap();
        Self { child, url }
    }

    /// Where the authorization server sends the browser.
    pub fn redirect(&self, world: &World) -> String {
        world.get(&self.url).0
    }

    pub fn paste(&mut self, line: &str) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    /// Follows the redirect, as a browser on this machine does.
    pub fn consent(self, world: &World) -> Output {
        let page = world.get(&self.redirect(world)).1;
        assert!(page.contains("You can close this page"), "{page}");
        self.end()
    }

    /// Waits for the command, which prints the sign-in.
    pub fn end(self) -> Output {
        output_with_secrets(self.child)
    }
}

/// Waits for a command whose job is to print a secret, so only its standard error is searched for one.
pub fn output_with_secrets(child: Child) -> Output {
    let output = child.wait_with_output().unwrap();
    leaks::assert_none_in("standard error", &output.stderr);
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Output { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

impl World {
    /// Runs a sign-in through. Headless, it also sets the variable that was printed.
    pub fn sign_in(&mut self, arguments: &[&str]) -> Output {
        let output = PendingSignIn::start(self, arguments).consent(self).is(0, &["Signed in"]);
        if self.daemon.is_none() {
            self.export(&output);
        }
        output
    }

    /// Sets the variable that a sign-in has printed.
    pub fn export(&mut self, printed: &Output) {
        let (name, value) = printed.stdout.trim_end().split_once('=').unwrap();
        self.set(name, value.strip_prefix('\'').and_then(|value| value.strip_suffix('\'')).unwrap());
    }

    /// A person's `mcp call` prints the result as it came, token and all.
    pub fn call_shop(&self, tool: &str, options: &[&str]) -> Output {
        let mut command = self.command(&[&["mcp", "call", "shop", "--tool", tool], options].concat());
        output_with_secrets(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
    }

    /// Sends a GET as a browser would, and returns the `Location` header and the body.
    pub fn get(&self, url: &str) -> (String, String) {
        #[expect(deprecated, reason = "the product's provider")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let builder = reqwest::Client::builder().no_proxy().tls_certs_only([]);
        let client = builder.redirect(reqwest::redirect::Policy::none()).build().unwrap();
        self.api.runtime.block_on(async {
            let response = client.get(url).send().await.unwrap();
            let location = response.headers().get("location").map_or("", |value| value.to_str().unwrap()).to_owned();
            (location, response.text().await.unwrap())
        })
    }
}
