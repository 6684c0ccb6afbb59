//! Whatever is imported must become files that Echolot reads without an error.

use std::fs;

use echolot_proto::workspace::Severity;
use echolot_workspace::{MANIFEST, Root, Workspace};

const COMMANDS: [&str; 6] = [
    "curl 'https://u:pass-word@a.test/v1/x?api_key=abcdefgh1&b=2' \\\n  -H 'Authorization: Bearer abc' -b 'sid=1' -L",
    "$ curl -sXPUT \"$BASE/${kind}s\" --json $'{\"password\":\"\\x41\\u00e9\\041\\ud83d\\ude00 long\"}' -m 1.5 -k | jq",
    "curl ^\"https://a.test/?q=^%^22^\" ^\r\n  -H ^\"X-Api-Key: a^\\^\"b^\" ^\r\n  --data-raw ^\"a=1^&b={{c}}^\" &\r\n",
    "curl a.test -F 'f=@a.png;type=image/png;filename=b' -F 't=\"x\\\"y\"' --form-string s=1 -u ada:pw --digest",
    "```sh\n# Two.\ncurl -G a.test -d a=1 --data-urlencode 'q=x y' --url-query =z; curl -I {{base}}/x -H 'E;'\n```",
    "curl --url a.test -T up.bin --oauth2-bearer t --max-redirs 3 --http1.1 -A me -e there -r 0-9 --ntlm -x p",
];
const EXPORTS: [&str; 3] = [
    r#"{"info":{"name":"A"},"variable":[{"key":"token","value":"abc"}],"item":[{"name":"F","item":[{"name":"R",
      "request":{"method":"POST","url":{"raw":"{{base}}/:id?a=1","host":["{{base}}"],"path":[":id"],
      "query":[{"key":"a","value":"1","disabled":true}],"variable":[{"key":"id","value":"7"}]},
      "header":[{"key":"Cookie","value":"a=b"}],"body":{"mode":"raw","raw":"{\"a\": 1 /* x */} // y"}}}]}]}"#,
    r#"{"info":{"name":"B"},"auth":{"type":"apikey","apikey":[{"key":"key","value":"K"},{"key":"value","value":"v"}]},
      "item":[{"request":"a.test/x","event":[{"listen":"test","script":{"exec":["a()"]}}]},{"request":{"url":"a.test",
      "method":"POST","body":{"mode":"graphql","graphql":{"query":"{a}","variables":"{}"}}}},{"request":{"url":"a.test",
      "body":{"mode":"urlencoded","urlencoded":[{"key":"password","value":"{{$guid}} long enough"}]}}}]}"#,
    r#"{"name":"Staging","values":[{"key":"base","value":"http://a.test"},{"key":"k","value":"1","type":"secret"}]}"#,
];

#[test]
fn curl_commands_become_a_sound_workspace_or_an_error_with_a_next_step() {
    assert!(COMMANDS.iter().all(|text| import(text)));
    echolot_fuzz::text(&COMMANDS, |text| _ = import(text));
}

#[test]
fn so_do_postman_exports() {
    assert!(EXPORTS.iter().all(|text| import(text)));
    echolot_fuzz::text(&EXPORTS, |text| _ = import(text));
}

/// Whether it was taken.
#[expect(clippy::disallowed_methods, reason = "a test has no gate")]
fn import(text: &str) -> bool {
    let has_next_step = |error: &echolot_proto::Error| assert!(error.hint.is_some(), "{error}");
    let Ok(Some(plan)) = super::read(text).inspect_err(has_next_step) else { return false };
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(MANIFEST), "").unwrap();
    let load = || Workspace::load(Root::at(folder.path()).unwrap());
    let Ok(staged) = plan.stage(&load(), None).inspect_err(has_next_step) else { return false };
    staged.change.apply().unwrap();

    let (workspace, tree) = (load(), load().tree());
    assert_eq!(tree.requests.len(), staged.report.requests);
    let of_requests = tree.requests.into_iter().flat_map(|saved| saved.request.diagnostics);
    let mut found = of_requests.chain(tree.diagnostics).chain(workspace.diagnostics());
    // What could not be carried over may leave a request unusable, if the report says so.
    let error = found.find(|it| it.severity == Severity::Error).filter(|_| staged.report.notes.is_empty());
    assert!(error.is_none(), "{error:?}");
    true
}
