//! Tests that an edit to a TOML file changes only the lines that it means, however the file was typed and saved.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{TomlDocument, VariableAssignment, formatting};
use crate::Root;

/// In each of these files, one line ends in `"old"`, and is the one that is edited.
const FILES: [&str; 4] = [
    "# About it.\necholot=1\n  name   =   'Shop'   # kept\nunknown = { a = 1,b=[ 2 ] }\n\n\n[[ variables ]]\nname='a'\nvalue=1_000\n\n# Above b.\n[[variables]]\nname = \"b\"\nvalue\t= \"old\"\nmine = 0x1f\n[auth]\ntype = \"none\"\n\n# The end.\n",
    "variables = [\n    { name = 'a', value = '' }, # first\n    { name = 'b', value = \"old\" },\n]\ndocs = '''\none\n  two'''\nwhen = 1979-05-27 07:32:00Z\n",
    "auth.type = 'bearer'\n\"quoted key\" = true\n[[variables]]\nname = 'b'\nvalue = 'off'\nenabled = false\n[agents]\n[[variables]]\nname = 'b'\nvalue = \"old\"\n",
    "variables = [{name = 'b', value = \"old\"}]   \n\t\n",
];

/// These are lines that people type above the first table.
const KEYS: [&str; 9] = [
    "# A note.\n",
    "\n",
    "name='Café'\t# ours\n",
    "auth.type = 'bearer'\n",
    "\"auth\" . token = '{{token}}'\n",
    "docs = \"\"\"\none\n\n[[variables]]\\\n  two\"\"\"\n",
    "order = [\n  'a', # first\n\n  'b'\n]\n",
    "settings.timeout = 1e1\n",
    "settings.cookies=false\n",
];
/// These are tables as people type them.
const TABLES: [&str; 6] = [
    "[[variables]]\nname = 'b'\n  value = \"old\" # why\n",
    "\n[[ variables ]] # another\nvalue = ''\nname = 'a'\n",
    "[[headers]]\nname = 'b'\nvalue = 'old'\n",
    "# Above it.\n[agents.rules]\nread = 'ask'\n",
    "[agents]\n",
    "[body]\nparts = [{ name = 'a' }]\n\n\n",
];

fn any_file() -> impl Strategy<Value = String> {
    let shuffled = |parts: &[&'static str]| Just(parts.to_vec()).prop_shuffle().prop_map(|parts| parts.concat());
    let assembled = (shuffled(&KEYS), shuffled(&TABLES)).prop_map(|(keys, tables)| keys + &tables);
    prop_oneof![prop::sample::select(&FILES[..]).prop_map(str::to_owned), assembled]
}

/// Returns `text` as some editor saved it. Each bit of `crlf_lines` gives one line a CRLF.
fn saved(text: &str, crlf_lines: u64, has_last_line_end: bool, encoding: usize) -> Vec<u8> {
    let end = |line: usize| if crlf_lines & (1 << line) == 0 { "\n" } else { "\r\n" };
    let text: String = text.lines().enumerate().map(|(number, line)| format!("{line}{}", end(number))).collect();
    let text = if has_last_line_end { &text } else { text.trim_end_matches(['\r', '\n']) };
    formatting::encoded_like([&b""[..], b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"][encoding], text)
}

fn workspace(files: &[(&str, &[u8])]) -> (tempfile::TempDir, Root) {
    let folder = tempfile::tempdir().unwrap();
    for (file, content) in files {
        let path = folder.path().join("w").join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    let root = Root::at(folder.path()).unwrap();
    (folder, root)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn writing_back_changes_no_byte_and_an_edit_only_its_line(
        text in any_file(),
        crlf_lines in prop_oneof![Just(0), Just(u64::MAX), any::<u64>()],
        has_last_line_end: bool,
        encoding in 0..4_usize,
    ) {
        let form = |text: &str| saved(text, crlf_lines, has_last_line_end, encoding);
        let (_folder, root) = workspace(&[("a.toml", &form(&text))]);
        let mut document = TomlDocument::open(&root, "w/a.toml").unwrap();
        prop_assert_eq!(document.bytes(), form(&text));
        document.assign("b", &VariableAssignment::Template("old".into()));
        prop_assert_eq!(document.bytes(), form(&text));
        document.assign("b", &VariableAssignment::Template("new".into()));
        prop_assert_eq!(document.bytes(), form(&text.replace("\"old\"", "\"new\"")));
    }
}

#[test]
fn dotted_keys_that_lie_apart_stay_where_they_are() {
    let text = "auth.type = 'basic'\nurl = 'a'\nauth.username = 'ada'\nname = 'b'\n";
    let (_folder, root) = workspace(&[("a.toml", text.as_bytes())]);
    let mut document = TomlDocument::open(&root, "w/a.toml").unwrap();
    document.set_table("auth", Some(vec![("type", Some("digest".into())), ("username", Some("bo".into()))]));
    assert_eq!(document.bytes(), text.replace("'basic'", "\"digest\"").replace("'ada'", "\"bo\"").as_bytes());
}

#[test]
fn an_entry_is_added_and_removed_in_the_form_that_its_list_has() {
    for text in FILES {
        let (_folder, root) = workspace(&[("a.toml", text.as_bytes())]);
        let mut document = TomlDocument::open(&root, "w/a.toml").unwrap();
        document.assign("c", &VariableAssignment::Secret);
        let added = String::from_utf8(document.bytes()).unwrap();
        let lost: Vec<_> = text.lines().filter(|line| !added.lines().any(|kept| kept == *line)).collect();
        assert!(added.contains("secret = true") && lost.iter().all(|line| line.contains("[{")), "{added}");
        document.assign("c", &VariableAssignment::Removed);
        assert_eq!(document.bytes(), text.as_bytes());
    }
}
