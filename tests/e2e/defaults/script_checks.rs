//! A script makes a success of a failure only by expecting it.

use crate::support::{Mode, World};

/// Runs each script against a 404, where each of its own tests passes.
fn assert_expects_error(scripts: &[&str], is_expected: bool) {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        world.request("ping", "GET", "/?status=404", "");
        for script in scripts {
            let source = format!("const {{ expect, response }} = pm; pm.test('t', () => {{ {script} }})");
            world.write("requests/ping.test.js", source);
            let output = world.run(&["run"]);
            assert_eq!(output.code, i32::from(!is_expected), "{script}: {}", output.stdout);
            assert_eq!(output.stdout.contains("no assertion expects that"), !is_expected, "{script}");
        }
    }
}

#[test]
fn a_claim_that_names_the_status_or_denies_success_expects_an_error() {
    let scripts = [
        "response.to.be.clientError",
        "response.to.have.status('Not Found')",
        "expect(response).to.have.property('code', 404)",
        "expect(response).to.include({code: 404})",
        "expect(response.code).to.eql(404)",
        "expect(response.code).to.be.a('number').and.oneOf([200, 404])",
        "expect(response.code).to.be.at.least(400)",
        "expect(response.code).to.be.above(399)",
        "expect(response.code).to.be.below(500)",
        "expect(response.status).to.equal('Not Found')",
        "expect(response.code).to.not.equal(200)",
        "expect(response.code).to.not.be.within(200, 299)",
        "response.to.not.be.ok",
        "response.to.not.be.success",
        "expect([200, 404]).to.include(response.code)",
        "expect([200, 201]).to.not.include(response.code)",
        "expect([response.code, 1]).to.eql([404, 1])",
        "expect(response.code === 404).to.be.true",
        "tests['is gone'] = responseCode.code === 404",
    ];
    assert_expects_error(&scripts, true);
}

#[test]
fn a_look_at_the_status_expects_no_error() {
    let scripts = [
        "expect(response.code).to.be.a('number')",
        "expect(response.code).to.exist.and.be.ok",
        "expect(response.code).to.be.at.least(200).and.above(300)",
        "expect(response.code).to.not.equal(500)",
        "expect(response.code).to.not.be.below(200)",
        "expect(response.status).to.not.be.empty",
        "expect(response).to.have.property('code')",
        "response.to.not.be.serverError",
        "response.to.not.have.status(500)",
        "expect([500, 503]).to.not.include(response.code)",
        "expect(response.code === 500).to.be.false",
        "const { ok } = response.json(); console.log(response.code); expect(ok).to.be.true",
        "const { code } = response; expect(response.json().ok).to.be.true",
        "if (response.code) expect([1]).to.include(1)",
        "if (response.code) response.to.be.json",
        "try { response.to.have.status(200) } catch {}",
        "console.log(responseCode.code); tests.fast = responseTime < 600000",
    ];
    assert_expects_error(&scripts, false);
}

#[test]
fn graphql_errors_fail_unless_a_script_reads_them() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        world.write("requests/ask.graphql", "{ boats }");
        world.write("requests/ask.gql.toml", r#"url = '{{base}}/say?text={"errors":[{"message":"no"}]}'"#);
        for (script, is_read) in [
            ("// There are no errors.", false),
            ("pm.test('has no errors', () => pm.response.to.not.be.error)", false),
            ("console.log(pm.response.json().errors)", false),
            ("pm.test('t', () => pm.expect(pm.response.json().errors).to.have.length(1))", true),
        ] {
            world.write("requests/ask.test.js", script);
            let output = world.run(&["run", "--folder", "ask"]);
            assert_eq!(output.code, i32::from(!is_read), "{script}");
            assert_eq!(output.stdout.contains("no assertion expects them"), !is_read, "{script}");
        }
    }
}

#[test]
fn an_mcp_error_fails_unless_a_script_reads_the_field_of_its_kind() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        world.add_shop(&[]);
        for (kind, field, code) in
            [("tool", "isError", 0), ("tool", "error", 1), ("protocol", "error", 0), ("protocol", "isError", 1)]
        {
            let request = format!("server = 'shop'\ntool = 'order'\narguments = '{{\"fail\": \"{kind}\"}}'");
            world.write("requests/order.mcp.toml", request);
            let script = format!("pm.test('t', () => pm.expect(pm.response.json().{field}).to.not.equal(7))");
            world.write("requests/order.test.js", script);
            assert_eq!(world.run(&["send", "order"]).code, code, "{kind} {field}");
        }
    }
}
