//! Secrets that scripts read, derive and keep. Every output and file is searched for them, as in all tests.

use serde_json::json;

use crate::support::{Api, Mode, World, assert_has, leaks, without_ids};

#[test]
fn nothing_that_a_script_says_shows_a_secret() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        let source = "const token = pm.variables.get('token');
            console.log(token, {token}, encodeURIComponent(token), Buffer.from(token).toString('base64'), pm.request);
            pm.test(token, () => pm.expect('.'.repeat(480) + token).to.equal(pm.request.headers.get('authorization')));
            pm.test('issued', () => pm.expect(pm.response.json().access_token.trim()).to.be.a('number'));
            pm.environment.set('copy', token); pm.environment.set(token, {inside: [token]});
            throw new Error(token)";
        world.request("ping", "GET", "/say?text=%7B%22access_token%22:%22fresh-Zx81Kq04Lm%22%7D", "");
        world.write("requests/ping.test.js", source);
        let output =
            world.run(&["run", "--reporter", "console,junit", "--out", "report.xml"]).is(1, &["log: [REDACTED]"]);
        assert_has(&output.stdout, &["expected '[REDACTED]' to be a number"]);
        let mut agent = world.agent(&[]);
        assert_has(&agent.send(json!({"path": "ping"})).ok()["checks"], &["Error: [REDACTED]"]);
        assert_has(agent.call("list_environments", json!({})).ok(), &[r#""copy":{"secret":true"#]);
    }
}

#[test]
fn a_token_that_a_script_keeps_is_a_secret_before_its_response_is_stored() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        let api = Api::start();
        world.request("login", "GET", "/login", "");
        world.write("requests/login.test.js", "pm.environment.set('apiToken', pm.response.json().grant)");
        let headers = "headers = [{name = 'X-Grant', value = '{{apiToken}}'}]";
        world.write("requests/use.req.toml", format!("url = '{}/echo'\n{headers}", api.url));
        let mut agent = world.agent(&[]);
        assert_eq!(without_ids(&agent.send(json!({"path": "login"})).ok())["body"]["again"], "<[REDACTED]>");
        agent.send(json!({"path": "use"})).ok();
        assert_eq!(api.last().header("x-grant").unwrap(), leaks::ISSUED);
    }
}

#[test]
fn a_signature_is_sent_without_a_question_and_masked() {
    let mut world = World::new(Mode::Headless);
    let secret = "variables = [{name = 'key', secret = true}]";
    world.request("signed", "GET", "/echo?later={{mac}}", secret);
    let source = "const mac = CryptoJS.HmacSHA256(pm.request.url.getPath(), pm.variables.get('key'));
        pm.request.headers.add({key: 'X-Signature', value: mac.toString(CryptoJS.enc.Base64).replace(/=+$/, '').replaceAll('+', '-').replaceAll('/', '_')});
        pm.request.headers.add({key: 'Authorization', value: 'Basic ' + btoa('ada:' + pm.variables.get('key'))});
        pm.variables.set('mac', mac.toString())";
    world.write("requests/signed.pre.js", source);
    world.set("ECHOLOT_SECRET_KEY", leaks::ISSUED);
    let sent = world.agent(&[]).send(json!({"path": "signed"})).ok();
    let key = ring::hmac::Key::new(ring::hmac::HMAC_SHA256, leaks::ISSUED.as_bytes());
    let received = world.api.last();
    assert_eq!(received.path, format!("/echo?later={}", hex::encode(ring::hmac::sign(&key, b"/echo"))));
    assert_eq!(received.header("x-signature").unwrap().len(), 43);
    assert_eq!(
        (&sent["body"]["url"], &sent["body"]["headers"]["x-signature"]),
        (&json!("/echo?later=[REDACTED]"), &json!("[REDACTED]"))
    );
}

#[test]
fn a_script_takes_a_secret_only_where_its_own_request_goes() {
    let mut world = World::new(Mode::Headless);
    let other = Api::start();
    world.set("ECHOLOT_SECRET_KEY", leaks::ISSUED);
    world.write("requests/_folder.toml", "variables = [{name = 'key', secret = true}]");
    world.write("requests/other.req.toml", format!("url = '{}'\nauth = {{type = 'none'}}", other.url));
    let reversed = "[...pm.variables.get('key')].reverse().join('')";
    for (name, source) in [
        ("signs", format!("pm.request.headers.add({{key: 'X-Own', value: {reversed}}})")),
        ("tells", format!("await pm.sendRequest('{}/?' + {reversed})", other.url)),
        ("fills", "pm.globals.set('note', pm.variables.replaceIn(pm.variables.get('text')))".to_owned()),
        ("plants", format!("pm.cookies.jar().set('{}', 'a', {reversed})", other.url)),
    ] {
        world.request(name, "GET", "/ping", "auth = {type = 'none'}");
        world.write(&format!("requests/{name}.pre.js"), source);
    }
    world.request("notes", "GET", "/ping?note={{note}}", "");
    let mut agent = world.agent(&[]);
    let with =
        |path: &str, name: &str, value: &str| json!({"path": path, "variables": [{"name": name, "value": value}]});
    agent.send(with("signs", "base", &other.url)).fails(&["new-host", "the script requests/signs.pre.js"]);
    agent.send(json!({"path": "tells"})).fails(&["new-host", "the script requests/tells.pre.js"]);
    agent.send(json!({"path": "plants"})).fails(&["cannot set a cookie"]);
    agent.send(json!({"url": "{{base}}/ping?key={{key}}"})).fails(&["new-host"]);
    // The script does not name the secret, so an agent has chosen it.
    agent.send(with("fills", "text", "{{key}}")).fails(&["new-host", "`key`"]);
    agent.send(json!({"path": "notes"})).fails(&["new-host", "`key`"]);
    assert!(world.api.received().is_empty() && other.received().is_empty());
    agent.send(json!({"path": "signs"})).ok();
    assert!(world.api.last().header("x-own").is_some());
}

#[test]
fn a_token_that_a_script_fetches_goes_to_its_request() {
    let world = World::new(Mode::Headless);
    let issuer = Api::start();
    world.write("environments/dev.toml", format!("variables = [{{name = 'issuer', value = '{}'}}]", issuer.url));
    world.request("echo", "GET", "/echo", "");
    let source = "const answer = await pm.sendRequest(pm.environment.get('issuer') + '/login?cookie');
        pm.request.headers.add({key: 'Authorization', value: 'Bearer ' + answer.json().grant})";
    world.write("requests/echo.pre.js", source);
    world.agent(&["--env", "dev"]).send(json!({"path": "echo"})).ok();
    assert_eq!(world.api.last().header("authorization").unwrap(), format!("Bearer {}", leaks::ISSUED));
}

#[test]
fn what_a_script_sets_in_a_protected_environment_stays_there() {
    let world = World::new(Mode::Daemon);
    world.write("requests/ping.test.js", "pm.globals.set('seen', 1)");
    world.request("use", "GET", "/{{seen}}", "");
    world.run(&["send", "ping", "--env", "prod"]).is(0, &[]);
    world.run(&["send", "use", "--env", "dev"]).is(1, &["`seen` is not defined"]);
    world.run(&["send", "use", "--env", "prod"]).is(0, &[]);
}

#[test]
fn a_warning_about_a_variable_tells_nothing_of_a_secret() {
    let world = World::new(Mode::Headless);
    let script = "const secret = pm.variables.get('token');
        pm.variables.set('n'.repeat(88) + secret, 1 + '{{$guid}}');
        pm.environment.set('guess', secret.slice(0, 1));";
    world.write("requests/ping.pre.js", script);
    let mut agent = world.agent(&[]);
    let mut warnings_for = |guess: &str| {
        agent.send(json!({"path": "ping", "variables": [{"name": "guess", "value": guess}]})).ok()["warnings"]
            .to_string()
    };
    let right = warnings_for(&leaks::TOKEN[..1]);
    let wrong = warnings_for("?");
    assert_eq!(right, wrong);
    assert_has(&right, &["n[REDACTED]`", "outranks it"]);
}
