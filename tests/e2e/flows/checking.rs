//! How a flow is found, read and validated before it runs.

use serde_json::Value;

use super::toml;
use crate::support::{Mode, World, assert_has};

#[test]
fn validation_reports_every_problem_with_its_line_before_anything_is_sent() {
    let world = World::new(Mode::Headless);
    let blocks = "first request request = 'ping' \n lost request request = 'pnig' \n odd reqest \n a log \n b log
        code if condition = 'value >' \n me flow flow = 'it' \n t tool tool = 'jsonata.transfrom'";
    world.flow("it", "", blocks, "first.sucess>lost.send a.value>b.value b.value>a.value nobody.value>code.value");
    let report = world.run(&["flow", "validate", "it", "--json"]).is(1, &[]).json();
    let lines: Vec<_> = world.read("flows/it.flow.toml").lines().map(str::to_owned).collect();
    for (problem, on_its_line) in [
        ("pnig", "pnig"),
        ("unknown kind", "odd"),
        ("sucess", "sucess"),
        ("cycle", ""),
        ("not valid JavaScript", "value >"),
        ("calls itself", "flow = 'it'"),
        ("nobody", "nobody"),
        ("transfrom", "transfrom"),
    ] {
        let all = report["diagnostics"].as_array().unwrap();
        let found = all
            .iter()
            .find(|diagnostic| diagnostic["message"].as_str().unwrap().contains(problem))
            .unwrap_or_else(|| panic!("{problem}: {report:#}"));
        let line = found["line"].as_u64().unwrap() as usize;
        assert_has(lines[line - 1..lines.len().min(line + 1)].join("\n"), &[on_its_line]);
        assert_ne!(found["remedy"], "");
    }
    world.run(&["flow", "run", "it"]).is(1, &["nothing was sent", "flows/it.flow.toml:"]);
    world.run(&["validate"]).is(1, &["flows/it.flow.toml:", "calls itself"]);
    world.run(&["flow", "list"]).is(0, &["has errors"]);
    assert!(world.api.received().is_empty());
}

#[test]
fn a_flow_is_named_by_its_slug_or_its_file_and_read_as_people_save_it() {
    let world = World::new(Mode::Headless);
    let head = "name = 'Hello'\n[schedule]\ncron = '* * * * *'\n[[notes]]\ntext = 'kept'";
    let text = toml(head, "v template text = \"\"\"hi\"\"\" \n out output", "v.text>out.value").replace("hi", "h\ni");
    world.write("flows/hello.flow.toml", format!("\u{feff}{}", text.replace('\n', "\r\n")));
    std::fs::write(world.path().join("outside.flow.toml"), &text).unwrap();
    for name in ["hello", "flows/hello.flow.toml", "Shop.echolot/flows/hello.flow.toml", "outside.flow.toml"] {
        assert_eq!(world.run(&["flow", "run", name]).is(0, &[]).json()["output"], "h\ni", "{name}");
    }
    world.run(&["flow", "run", "helo"]).is(1, &["no flow `helo`", "`hello`"]);
    let listed: Value = world.run(&["flow", "list", "--json"]).json();
    assert_eq!((&listed[0]["slug"], &listed[0]["name"]), (&"hello".into(), &"Hello".into()));
    world.write("flows/typed.flow.ts", "");
    world.run(&["validate"]).is(0, &["typed.flow.ts", "not read as a flow"]);
}

#[test]
fn a_way_around_a_decision_is_pointed_out() {
    let world = World::new(Mode::Headless);
    let blocks = "v value value = 1 \n ok approve \n send request request = 'ping'";
    world.write("flows/it.flow.toml", toml("", blocks, "ok.approved>send.send").replace("[[wires]]", "[[wire]]"));
    world.run(&["flow", "run", "it"]).is(1, &["Did you mean `wires`", "nothing was sent"]);
    world.flow("it", "", blocks, "ok.approved>send.send v.value>send.send");
    world.run(&["flow", "validate", "it"]).is(0, &["whatever `ok` decides"]);
}
