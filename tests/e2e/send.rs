//! What goes on the wire, and what a person sees of the answer.

use std::io::Read;
use std::process::Stdio;
use std::sync::Arc;

use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};

use crate::support::leaks::TOKEN;
use crate::support::{Api, Mode, World, assert_has};

#[test]
fn the_body_goes_to_stdout_and_the_status_decides_the_exit_code() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        assert_eq!(world.run(&["send", "ping"]).is(0, &["200 OK"]).stdout, r#"{"ok":true}"#);
        assert_eq!(world.run(&["send", "{{base}}/say?text=gone&status=404"]).is(22, &["404 Not Found"]).stdout, "gone");
        assert_eq!(
            world.command(&["send", "{{base}}/binary"]).output().unwrap().stdout,
            (0..=255).collect::<Vec<u8>>()
        );
        assert_eq!(world.run(&["send", "{{base}}/gzip"]).stdout, r#"{"packed":true}"#);
        assert_eq!(world.run(&["send", "{{base}}/items?count=60000"]).json()["items"][59_999]["id"], 59_999);
        let report = world.run(&["send", "Shop.echolot/requests/ping.req.toml", "--json"]).json();
        assert_eq!((&report["status"], &report["body"]), (&json!(200), &json!(r#"{"ok":true}"#)));
    }
}

#[test]
fn a_url_needs_no_workspace_and_gets_no_auth_meant_for_another_host() {
    let world = World::new(Mode::Headless);
    let other = Api::start();
    world.run(&["send", &other.url]).is(0, &[]);
    assert_eq!(other.last().header("authorization"), None);
    std::fs::remove_dir_all(world.workspace()).unwrap();
    world
        .run(&["send", &other.url, "-X", "put", "-H", "X-A: b: c", "-d", r#"{"a":"{{v}}"}"#, "--var", "v=\"x\""])
        .is(0, &[]);
    let sent = other.last();
    assert_eq!((sent.method.as_str(), sent.body.as_str()), ("PUT", r#"{"a":"\"x\""}"#));
    assert_eq!(
        (sent.header("x-a").unwrap(), sent.header("content-type").unwrap()),
        ("b: c".into(), "application/json".into())
    );
    world.run(&["send", "ping"]).is(64, &["no workspace", "echolot init"]);
    world.run(&["send", "localhost:3000/a"]).is(64, &["starts with its scheme"]);
}

#[test]
fn the_nearest_auth_applies() {
    let world = World::new(Mode::Headless);
    world.write("requests/keyed/_folder.toml", "[auth]\ntype = \"api-key\"\nname = \"X-Key\"\nvalue = \"{{token}}\"");
    for (path, auth, header, expected) in [
        ("keyed/deep/inherits", "", "x-key", Some(TOKEN.to_owned())),
        ("keyed/none", "auth = {type = \"none\"}", "x-key", None),
        (
            "prefixed",
            "auth = {type = \"bearer\", token = \"{{token}}\", prefix = \"Token\"}",
            "authorization",
            Some(format!("Token {TOKEN}")),
        ),
        (
            "basic",
            "auth = {type = \"basic\", username = \"Aladdin\", password = \"open sesame\"}",
            "authorization",
            Some("Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==".into()),
        ),
        (
            "own-header",
            "headers = [{name = \"authorization\", value = \"Mine\"}]",
            "authorization",
            Some("Mine".into()),
        ),
    ] {
        world.request(path, "GET", "/", auth);
        world.run(&["send", path]).is(0, &[]);
        assert_eq!(world.api.last().header(header), expected, "{path}");
        assert!(
            world.api.last().headers.get_all("authorization").iter().count() <= usize::from(header == "authorization")
        );
    }
    world.request(
        "query",
        "GET",
        "/?a=1",
        "auth = {type = \"api-key\", name = \"key\", value = \"a&b c\", in = \"query\"}",
    );
    world.run(&["send", "query"]).is(0, &[]);
    assert_eq!(world.api.last().path, "/?a=1&key=a%26b%20c");
}

#[test]
fn a_refusal_names_the_header_that_held_no_credential() {
    let world = World::new(Mode::Headless);
    let warning = |auth: &str, status: u16| {
        let more = format!("variables = [{{name = 'key', value = ''}}]\n{auth}");
        world.request("mine", "GET", &format!("/echo?status={status}"), &more);
        let warnings = world.run(&["send", "mine", "--json"]).json()["warnings"].take();
        warnings[0].as_str().map(str::to_owned)
    };
    let bearer = "auth = {type = 'bearer', token = '{{key}}'}";
    assert_has(warning(bearer, 401).unwrap(), &["`Authorization` was sent without a credential"]);
    assert_has(
        warning("auth = {type = 'api-key', name = 'X-Api-Key', value = '{{key}}'}", 403).unwrap(),
        &["X-Api-Key"],
    );
    assert_eq!(warning(bearer, 200), None);
    assert_eq!(warning("auth = {type = 'bearer', token = 'wrong', prefix = ''}", 401), None);
    // Whether a value is empty may depend on a secret.
    assert_eq!(warning("headers = [{name = 'X-Api-Key', value = '{{key}}'}]", 401), None);
}

#[test]
fn the_nearest_variable_wins() {
    let world = World::new(Mode::Headless);
    let define = |level: &str, names: &str| {
        format!(
            "variables = [{}]",
            names.chars().map(|name| format!("{{name = \"{name}\", value = \"{level}\"}},")).collect::<String>()
        )
    };
    world.write("workspace.toml", define("workspace", "abcdef"));
    world.write("environments/dev.toml", define("environment", "bcdef"));
    world.write("requests/_folder.toml", define("outer", "cdef"));
    world.write("requests/inner/_folder.toml", define("inner", "def"));
    world.request("inner/all", "GET", "/{{a}}/{{b}}/{{c}}/{{d}}/{{e}}/{{ f }}", &define("request", "ef"));
    world
        .run(&["send", "inner/all", "--env", "dev", "--var", "f=call", "--var", &format!("base={}", world.api.url)])
        .is(0, &[]);
    assert_eq!(world.api.lines(), ["GET /workspace/environment/outer/inner/request/call"]);
}

#[test]
fn what_cannot_go_out_whole_is_not_sent() {
    let world = World::new(Mode::Headless);
    world.write("environments/dev.toml", "variables = [{name = \"tenant\", value = \"a\"}]");
    world.write("requests/scripted.pre.js", "throw new Error('no signature')");
    for (path, url, more, cause) in [
        ("undefined", "/{{nothing}}", "", "Define it under [[variables]] in workspace.toml"),
        ("elsewhere", "/{{tenant}}", "", "Choose an environment that defines it: dev"),
        ("cycle", "/{{a}}", "variables = [{name = \"a\", value = \"{{a}}\"}]", "a → a"),
        (
            "ntlm",
            "/",
            "auth = {type = \"ntlm\", username = \"ada\"}",
            "`ntlm` (in requests/ntlm.req.toml) is not supported",
        ),
        ("multipart", "/", "body = {syntax = \"multipart\"}", "has no parts"),
        ("scripted", "/", "", "scripted.pre.js:1: Error: no signature"),
    ] {
        world.request(path, "POST", url, more);
        world.run(&["send", path]).is(1, &[cause]);
    }
    let error: Value = serde_json::from_str(&world.run(&["send", "undefined", "--json"]).stderr).unwrap();
    assert_eq!(error["error"]["code"], "unresolved");
    assert!(world.api.received().is_empty());
}

#[test]
fn redirects_are_followed_as_browsers_do_up_to_a_limit() {
    let world = World::new(Mode::Headless);
    for (status, method, body) in [(301, "GET", ""), (303, "GET", ""), (307, "POST", "kept"), (308, "POST", "kept")] {
        world.run(&["send", &format!("{{{{base}}}}/redirect?to=/there&status={status}"), "-d", "kept"]).is(0, &["200"]);
        let last = world.api.last();
        assert_eq!(
            (&*last.method, &*last.path, &*last.body, last.header("authorization").is_some()),
            (method, "/there", body, true)
        );
    }
    world.run(&["send", "{{base}}/loop"]).is(1, &["limit of 10"]);
    assert_eq!(world.api.lines().iter().filter(|line| *line == "GET /loop").count(), 11);
    world.request("stay", "GET", "/loop", "settings = {follow-redirects = false}");
    world.run(&["send", "stay"]).is(0, &["302"]);
}

#[test]
fn a_failure_says_whether_the_request_may_have_arrived_and_nothing_is_repeated() {
    let world = World::new(Mode::Headless);
    world.request("slow", "POST", "/hang", "settings = {timeout = 1.5}");
    world.run(&["send", "slow"]).is(1, &["timed out after 1.5 s", "not repeated"]);
    world.run(&["send", "{{base}}/break"]).is(1, &["no whole answer", "not repeated"]);
    assert_eq!(world.api.lines(), ["POST /hang", "GET /break"]);
    let closed = Api::start().url;
    world.run(&["send", &closed]).is(1, &["Could not connect", "Nothing was sent"]);
}

/// Puts TLS with a new certificate in front of the API. Returns the URL and the certificate.
fn with_tls(api: &Api) -> (String, String) {
    #[expect(deprecated, reason = "the provider that the product uses")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    let key = made.signing_key.serialize_der().try_into().unwrap();
    let config = rustls::ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
    let config = config.with_no_client_auth().with_single_cert(vec![made.cert.der().clone()], key).unwrap();
    let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(config));
    let listener = api.runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("https://localhost:{}", listener.local_addr().unwrap().port());
    let behind = api.url.replace("http://", "");
    api.runtime.spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            let accepted = acceptor.accept(socket);
            let mut plain = TcpStream::connect(&behind).await.unwrap();
            tokio::spawn(async move { tokio::io::copy_bidirectional(&mut accepted.await?, &mut plain).await });
        }
    });
    (url, made.cert.pem())
}

#[test]
fn tls_is_verified_against_the_callers_certificates() {
    for mode in Mode::BOTH {
        let mut world = World::new(mode);
        let (url, certificate) = with_tls(&world.api);
        world.run(&["send", &url]).is(1, &["certificate", "SSL_CERT_FILE"]);
        assert!(world.api.received().is_empty());
        world.write("requests/unverified.req.toml", format!("url = \"{url}\"\nsettings = {{verify-tls = false}}"));
        world.run(&["send", "unverified"]).is(0, &["200 OK"]);

        std::fs::write(world.path().join("ca.pem"), certificate).unwrap();
        world.set("SSL_CERT_FILE", "ca.pem");
        world.run(&["send", &url]).is(0, &["200 OK"]);
        world.run(&["send", &url.replace("localhost", "127.0.0.1")]).is(1, &["certificate"]);
    }
}

#[test]
fn the_callers_proxy_variables_count_as_curl_reads_them() {
    let mut world = World::new(Mode::Daemon);
    let proxy = Api::start();
    for (name, value, proxied) in
        [("HTTP_PROXY", &*proxy.url, 0), ("http_proxy", &proxy.url, 1), ("NO_PROXY", "127.0.0.1", 1)]
    {
        world.set(name, value);
        world.run(&["send", "ping"]).is(0, &[]);
        assert_eq!(proxy.received().len(), proxied, "{name}");
    }
    assert_eq!(proxy.last().path, format!("{}/ping", world.api.url));
}

#[test]
fn a_response_cannot_drive_the_terminal_and_a_closed_pipe_is_no_crash() {
    let world = World::new(Mode::Headless);
    let shown = world.terminal(&["send", "{{base}}/say?text=%1b]0;title%07"]).expect("200 OK");
    assert!(!shown.contains('\u{1b}'));
    assert_has(shown, &[r"\u{1b}]0;title\u{7}"]);

    let mut child = world
        .command(&["send", "{{base}}/items?count=60000"])
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(0));
}
