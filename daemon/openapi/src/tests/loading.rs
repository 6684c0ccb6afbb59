//! Specs are loaded within their limits, from their own folder or origin alone.

use serde_json::json;

use super::{load, load_with};
use crate::schema::unchecked_example;
use crate::{MessageDirection, SerializationStyle, SpecCache, SpecLoader, files_of_copy, is_spec, unreadable_parts};

fn failure(text: &str) -> String {
    let finding = SpecLoader::new("a.yaml", text.into()).err().unwrap();
    format!("{}:{} {}", finding.line, finding.column, finding.message)
}

#[test]
fn yaml_keeps_what_people_mean() {
    let spec =
        load("swagger: 2.0\nx: &x {country: NO, zip: 01234, day: 2020-01-02}\ny:\n  <<: *x\n  200: ok\n  200: fine\n");
    assert_eq!(spec.at("/y").unwrap(), &json!({"country": "NO", "zip": "01234", "day": "2020-01-02", "200": "fine"}));
    assert_eq!(load("{\"openapi\": \"3.1.0\", \"info\": {\"title\": \"T\",},}").title(), Some("T"));
}

#[test]
fn a_spec_is_told_by_its_version_key() {
    for text in ["openapi: 3.0.0", "# c\n'swagger' : \"2.0\"", "{\"a\":1,\n\t\"openapi\":\"3.1.0\"}"] {
        assert!(is_spec(text), "{text}");
    }
    for text in ["curl http://h/openapi:3", "{\"name\": \"openapi\"}", r#"{"raw": "{\"openapi\": \"3.0.0\"}"}"#] {
        assert!(!is_spec(text), "{text}");
    }
}

#[test]
fn what_cannot_be_loaded_is_named_with_its_place() {
    assert!(failure("openapi: 3.0.0\ninfo:\n  title: a: b\n").starts_with("3:11 This is not valid YAML"));
    assert!(failure("{\"openapi\": \"3.0.0\",\n \"a\": [}").starts_with("2:8 This is not valid JSON"));
    assert!(failure("openapi: 4.0.0").contains("Version 4.0.0"));
    assert!(failure("[1]").contains("not an OpenAPI document"));
}

#[test]
fn aliases_and_nesting_are_bounded() {
    let level = |n: usize| format!("l{n}: &l{n} [{}]\n", vec![format!("*l{}", n - 1); 9].join(", "));
    let laughs = format!("openapi: 3.0.0\nl0: &l0 [ha]\n{}", (1..30).map(level).collect::<String>());
    assert!(failure(&laughs).contains("aliases"), "{}", failure(&laughs));
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert!(failure(&format!("openapi: 3.0.0\na: {}", nested(100_000))).contains("deep"));
    assert!(failure(&format!("{{\"openapi\": \"3.0.0\", \"a\": {}}}", nested(100_000))).contains("deep"));
    load(&format!("openapi: 3.0.0\na: {}", nested(60)));
}

#[test]
fn references_reach_the_folder_and_nothing_else() {
    let main = "openapi: 3.1.0\ninfo: {title: t, version: '1'}\ncomponents:\n  schemas:\n    Id: {type: integer}\n    Pet: {$ref: 'parts/my%20pet.yaml'}\n";
    let pet = "properties:\n  id: {$ref: '../main.yaml#/components/schemas/Id'}\n  tag: {$ref: '#tag'}\n  a: {$ref: ../../up.yaml}\n  b: {$ref: /etc/a.json}\n  c: {$ref: 'http://h/a.json'}\n  d: {$ref: id_rsa}\n  e: {$ref: gone.yaml}\n$defs: {t: {$anchor: tag, const: x}}\n";
    let mut asked = Vec::new();
    let read = |name: &str| {
        asked.push(name.to_owned());
        if name.ends_with("pet.yaml") { Ok(pet.into()) } else { Err(std::io::Error::other("it is gone")) }
    };
    let spec = crate::load_spec("api/main.yaml", main.into(), read).unwrap();
    assert_eq!(asked, ["parts/my pet.yaml", "parts/gone.yaml"]);
    let example = unchecked_example(&spec, spec.at("/components/schemas/Pet").unwrap(), MessageDirection::Response);
    assert_eq!((&example["id"], &example["tag"]), (&json!(1), &json!("x")));
    let gaps: Vec<_> = unreadable_parts(&spec)
        .iter()
        .map(|finding| format!("{}:{} {}", finding.file, finding.line, finding.rule))
        .collect();
    let outside = (4..8).map(|line| format!("api/parts/my pet.yaml:{line} outside-ref"));
    assert_eq!(gaps, outside.chain(["api/parts/my pet.yaml:8 unresolved-ref".into()]).collect::<Vec<_>>());

    let copy = files_of_copy(&spec, "specs/a");
    assert_eq!(copy, [("specs/a/main.yaml".into(), main.into()), ("specs/a/parts/my pet.yaml".into(), pet.into())]);
}

#[test]
fn references_stay_on_the_origin_and_are_copied_as_one_file() {
    let main = "openapi: 3.0.0\nservers: [{url: /v1}]\na: {$ref: '../b#/c'}\nd: {$ref: 'http://h:81/b'}\n";
    let mut loader = SpecLoader::new("http://h/docs/api?x=1", main.into()).unwrap();
    assert_eq!(loader.wanted(), Some("http://h/b"));
    loader.add(Ok("c: 7".into())).unwrap();
    assert_eq!(loader.wanted(), None);
    let spec = loader.finish();
    assert_eq!(spec.servers()[0].url, "http://h/v1");
    let copy = load_with(&files_of_copy(&spec, "a")[0].1, &[]);
    assert_eq!(copy.resolve(copy.at("/a").unwrap()), Some(&json!(7)));
}

#[test]
fn the_cache_follows_every_file_and_no_link() {
    let folder = tempfile::tempdir().unwrap();
    let write = |file: &str, text: &str| std::fs::write(folder.path().join(file), text).unwrap();
    std::fs::create_dir(folder.path().join("specs")).unwrap();
    write("specs/a.yaml", "openapi: 3.0.0\npaths: {/a: {$ref: b.yaml}, /c: {$ref: c.yaml}}");
    write("private.yaml", "put: {}");
    std::os::unix::fs::symlink("../private.yaml", folder.path().join("specs/c.yaml")).unwrap();
    let root = echolot_workspace::Root::at(folder.path()).unwrap();
    let cache = SpecCache::default();
    let get = || cache.get(&root, "specs/a.yaml").unwrap();
    assert_eq!(get().operations().count(), 0);
    write("specs/b.yaml", "get: {}");
    assert_eq!(get().operations().map(|operation| operation.key()).collect::<Vec<_>>(), ["GET /a"]);
    assert!(std::sync::Arc::ptr_eq(&get(), &get()));
}

#[test]
fn swagger_reads_as_openapi_3() {
    let spec = load(
        "swagger: '2.0'\nhost: h\nbasePath: /v1/\nschemes: [http]\npaths:\n  /a/{id}:\n    parameters: [{name: q, in: query, type: string}]\n    post:\n      parameters:\n        - {name: q, in: query, type: array, items: {type: integer}, collectionFormat: pipes}\n        - {name: f, in: formData, type: file, required: true}\n      responses: {200: {schema: {type: integer}, examples: {text/csv: a}}}\n",
    );
    let operation = spec.operation("post /a/{id}").unwrap();
    assert_eq!(spec.servers()[0].url, "http://h/v1");
    let parameters: Vec<_> = operation
        .parameters()
        .iter()
        .map(|parameter| (parameter.name, parameter.serialization.style, parameter.required))
        .collect();
    assert_eq!(parameters, [("q", SerializationStyle::PipeDelimited, false), ("id", SerializationStyle::Simple, true)]);
    let body = operation.body();
    assert_eq!((body[0].media_type, &body[0].schema["required"]), ("multipart/form-data", &json!(["f"])));
    let types: Vec<_> = operation.response(200).unwrap().content().iter().map(|body| body.media_type).collect();
    assert_eq!(types, ["application/json", "text/csv"]);
    assert_eq!(
        [spec.match_path("/v1/a/7").len(), spec.match_path("/a/7").len(), spec.match_path("/v1a/7").len()],
        [1, 1, 0]
    );
}
