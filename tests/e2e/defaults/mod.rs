//! What holds without any option: no request goes out that nobody meant, and no failure counts as a success.

mod checks;
mod collections;
mod examples;
mod imported_runs;
mod meant_values;
mod provenance;
mod script_checks;
mod spec_values;
mod stale_values;

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Mode, World};

impl World {
    /// The folder `tracker` in both modes, each as this version imports it and as version 0.1.0 did.
    fn trackers() -> impl Iterator<Item = Self> {
        Mode::BOTH.into_iter().flat_map(|mode| [Self::with_tracker(mode), Self::with_released_tracker(mode)])
    }

    fn with_tracker(mode: Mode) -> Self {
        let world = Self::new(mode);
        world.import_text(include_str!("tracker.yaml"), &[]);
        world.point_base_url_at_api();
        world
    }

    fn with_released_tracker(mode: Mode) -> Self {
        let world = Self::new(mode);
        let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/imports/0.1.0");
        for folder in ["requests/tracker", "specs"] {
            for entry in fs::read_dir(fixture.join(folder)).unwrap().map(Result::unwrap) {
                world.write(&format!("{folder}/{}", entry.file_name().display()), fs::read(entry.path()).unwrap());
            }
        }
        world.point_base_url_at_api();
        world
    }

    /// Leaves `baseUrl`, which is the world's API, and the secret `token` as the workspace's only variables.
    fn point_base_url_at_api(&self) {
        let base_url = format!("{{name = 'baseUrl', value = '{}'}}", self.api.url);
        self.write("workspace.toml", format!("variables = [{base_url}, {{name = 'token', secret = true}}]\n"));
        fs::remove_file(self.workspace().join("requests/ping.req.toml")).unwrap();
    }

    fn import_text(&self, text: impl ToString, options: &[&str]) {
        fs::write(self.path().join("source"), text.to_string()).unwrap();
        self.run(&[&["import", "source"], options].concat()).is(0, &[]);
    }

    /// The requests that reach the API while `action` runs.
    fn sent_during<T>(&self, action: impl FnOnce() -> T) -> Vec<String> {
        let before = self.api.lines().len();
        action();
        self.api.lines().split_off(before)
    }
}

/// Returns variables in the form that `send_request` takes.
fn variables(pairs: &[(&str, &str)]) -> Value {
    pairs.iter().map(|(name, value)| json!({"name": name, "value": value})).collect()
}

fn flow(steps: &str) -> String {
    format!("import {{ workflow, step }} from 'echolot'\nexport default workflow('F').run([{steps}])")
}
