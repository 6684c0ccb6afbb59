//! Reads damaged copies of clients' files.

use std::path::Path;

use echolot_proto::inspect::servers::Launch;
use echolot_workspace::replace_credentials;
use echolot_workspace::template::variable_names;

use crate::{ConfiguredServer, read};

const SAMPLES: [&str; 5] = [
    r#"{"mcpServers": {"a": {"command": "npx", "args": ["-y", "--token=${env:T}", 8, "{{x}}"], "env": {"K": "${K:-it's}"}}}}"#,
    r#"{ // Ours.
      "servers": {"b": {"type": "http", "url": "https://u:p@h.test/${input:a.b}?key=1", "headers": {"A": "Bearer x"},}},
    }"#,
    r#"{"projects": {"/shop": {"mcpServers": {"c": {"command": "sh -c 'A_KEY=1 run'", "cwd": "${workspaceFolder}/x"}}}}}"#,
    "[mcp_servers.d]\nurl = 'http://h.test'\nbearer_token_env_var = 'T'\nenv_http_headers = { A = 'B' }\n",
    "[mcp_servers.e]\ncommand = 'run'\nenv_vars = ['A', { name = 'B' }]\nargs = ['${userHome}{', '${/}${command:x}']\n",
];

/// A client's file must not be able to name a workspace's variable, which may be a secret.
#[test]
fn a_file_is_refused_or_gives_templates_that_use_only_its_own_inputs() {
    let file = Path::new("/shop/.mcp.json");
    assert!(SAMPLES.iter().all(|text| read(text, file, None).unwrap()[0].launch.is_ok()));
    echolot_fuzz::text(&SAMPLES, |text| {
        for ConfiguredServer { launch, inputs, .. } in read(text, file, None).unwrap_or_default() {
            let Ok(mut launch) = launch else { continue };
            assert_uses_only(&launch, &inputs);
            replace_credentials(&mut launch, &mut |_, _| "{{taken-out}}".to_owned());
            assert_uses_only(&launch, &[inputs, vec!["taken-out".to_owned()]].concat());
        }
    });
}

fn assert_uses_only(launch: &Launch, names: &[String]) {
    for template in launch.texts() {
        let used = variable_names(template).unwrap();
        assert!(used.iter().all(|used| names.iter().any(|name| name == used)), "{template}");
    }
}
