//! Edits to files as people really save them are made, keep the rest, and are taken back byte for byte.

use std::path::Path;

use echolot_proto::setup::Purpose;
use serde_json::json;

use super::record::{FileRecord, Owner};
use super::revision::{Revision, revise};
use crate::document::{Document, Format};
use crate::edit::{FileEdit, Wanted};

const JSON: &[&str] = &[
    "",
    "{}",
    "// only a comment\n",
    r#"{"servers":{"mine":{"token":"hunter2-hunter2"}},"on":false,"big":12345678901234567890.10}"#,
    "{\n  // first\n  \"servers\": {\n    \"mine\": {\"token\": \"hunter2-hunter2\"} // beside\n  }\n  // last\n}\n",
    "{\n\t\"rules\": {\"deny\": [\"a\", /* why */ \"b\",],},\n\t\"servers\": {},\n}\n",
    "{\n    \"rules\": {\n        \"deny\": [\n            \"a\" // beside\n        ]\n    },\n    \"é\": \"\\u00e9\"\n}",
];

const TOML: &[&str] = &[
    "",
    "# only a comment\n",
    "# first\non = false # beside\n\n[servers.mine]\ntoken = 'hunter2-hunter2'\n\n# above\n[other]\nwhen = 2026-01-01\n# last\n",
    "servers = { mine = { token = \"hunter2-hunter2\" } }\nrules.deny = [ 'a' ]\n",
    "servers.mine.token = 'hunter2-hunter2'\ntext = \"\"\"\ntwo\nlines\"\"\"\n",
    "[servers]\n\n[rules]\ndeny = [\n  \"a\", # beside\n]\n",
];

/// A sample with other line endings, with a byte order mark, and without its last line break.
fn variants(sample: &str) -> [String; 5] {
    [
        sample.to_owned(),
        sample.replace('\n', "\r\n"),
        sample.replacen('\n', "\r\n", 2),
        format!("\u{feff}{sample}"),
        sample.trim_end().to_owned(),
    ]
}

fn edits(file: &Path, name: &str) -> Vec<FileEdit> {
    let entry = json!({"command": "a \"b\" \\ c", "args": [name], "env": {"A": "é"}});
    vec![
        FileEdit::new(file, Purpose::Server, &["servers", name], Wanted::Value(entry)),
        FileEdit::new(file, Purpose::DenyState, &["rules", "deny"], Wanted::Item("shared".into())),
        FileEdit::new(file, Purpose::Sandbox, &["on"], Wanted::Value(true.into())),
    ]
}

fn want(file: &Path, (text, record): (Option<String>, FileRecord), name: &str, edits: &[FileEdit]) -> Revision {
    let owner = Owner { workspace: name.into(), client: None };
    let wanted: Vec<_> = edits.iter().collect();
    revise(file, text.clone(), record, &owner, &wanted).unwrap_or_else(|reason| panic!("{reason}: {text:?}"))
}

fn state(revision: Revision) -> (Option<String>, FileRecord) {
    (revision.text, revision.record)
}

#[test]
fn two_workspaces_come_and_go_and_leave_each_byte() {
    for (file, samples) in [(Path::new("a.json"), JSON), (Path::new("a.toml"), TOML)] {
        let format = Format::of_settings(file);
        let originals = samples.iter().flat_map(|sample| variants(sample)).map(Some).chain([None]);
        for original in originals {
            let first = want(file, (original.clone(), FileRecord::new(format)), "a", &edits(file, "a"));
            let both = want(file, state(first), "b", &edits(file, "b"));
            let text = both.text.clone().unwrap();
            let before = original.as_deref().unwrap_or_default();
            for comment in ["only a comment", "first", "beside", "why", "above", "last", "\u{feff}"] {
                assert_eq!(text.contains(comment), before.contains(comment), "{text:?}");
            }
            if before.contains('\n') && !before.replace("\r\n", "").contains('\n') {
                assert!(!text.replace("\r\n", "").contains('\n'), "{text:?}");
            }
            assert!(!serde_json::to_string(&both.record).unwrap().contains("hunter2"), "{text:?}");

            let again = want(file, state(both), "a", &edits(file, "a"));
            assert_eq!((again.changes.len(), again.text.as_deref()), (0, Some(text.as_str())));
            let second = want(file, state(again), "a", &[]);
            let document = Document::parse(format, second.text.clone()).unwrap();
            assert!(edits(file, "b").iter().all(|it| it.edit.holds_in(&document)), "{:?}", second.text);
            assert_eq!(document.value()["servers"].get("a"), None);
            assert_eq!(want(file, state(second), "b", &[]).text, original);
        }
    }
}

#[test]
fn what_a_person_adds_or_changes_later_stays() {
    let file = Path::new("a.toml");
    let (text, record) = state(want(file, (None, FileRecord::new(Format::Toml)), "a", &edits(file, "a")));
    let text = text.unwrap().replace("on = true", "# mine\non = true").replace("\"shared\"", "\"shared\", \"own\"");
    let undone = want(file, (Some(text.replace("[\"a\"]", "[\"a\", \"-v\"]")), record), "a", &[]);
    assert_eq!(undone.left, ["`servers.a` in a.toml was changed after setup wrote it, and stays."]);
    let document = Document::parse(Format::Toml, undone.text).unwrap();
    assert!(document.text().unwrap().contains("# mine"));
    assert_eq!((&document.value()["rules"], document.value().get("on")), (&json!({"deny": ["own"]}), None));
    assert_eq!(document.value()["servers"]["a"]["args"], json!(["a", "-v"]));
}

#[test]
fn a_file_that_cannot_take_an_edit_gives_the_reason_and_none_of_its_text() {
    for (name, text, reason) in [
        ("a.json", "{\"servers\": hunter2", "not valid JSON"),
        ("a.json", "{\"a\": 1 \"b\": 2}", "not valid JSON"),
        ("a.json", "[]", "no JSON object"),
        ("a.json", "{\"servers\": \"hunter2\"}", "`servers` is not a table"),
        ("a.json", "{\"rules\": {\"deny\": \"hunter2\"}}", "`deny` is not a list"),
        ("a.json", "{\"servers\": {}, \"servers\": {}}", "stands twice"),
        ("a.toml", "a = 1\nb = hunter2", "line 2 is not valid TOML"),
    ] {
        let file = Path::new(name);
        let edits = edits(file, "a");
        let owner = Owner { workspace: "a".into(), client: None };
        let record = FileRecord::new(Format::of_settings(file));
        let error = revise(file, Some(text.to_owned()), record, &owner, &Vec::from_iter(&edits)).err().unwrap();
        assert!(error.contains(reason) && !error.contains("hunter2"), "{text}: {error}");
    }
}
