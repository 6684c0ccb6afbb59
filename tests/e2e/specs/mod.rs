//! OpenAPI documents: importing, linting, following and checking against them.

mod agents;
mod alternatives;
mod bad_input;
mod broken_references;
mod follow;
mod import;
mod many_files;
mod tools;

use std::fs;

use crate::support::{Mode, World, leaks};

impl World {
    /// A spec whose servers are the world's API.
    pub fn pets(&self) -> String {
        include_str!("pets.yaml").replace("API", &self.api.url)
    }

    /// Writes a file next to the workspace.
    fn write_beside(&self, file: &str, text: impl AsRef<[u8]>) {
        let path = self.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
    }

    /// Makes a world in which the spec of `pets` is imported, and its key is set.
    fn with_pets(mode: Mode, options: &[&str]) -> Self {
        let mut world = Self::new(mode);
        world.set("ECHOLOT_SECRET_PETS_KEY", leaks::PROD_TOKEN);
        world.write_beside("pets.yaml", world.pets());
        let shown = ["OpenAPI 3.0", "5 requests", "`echolot secret set pets-key`", "mcp setup"];
        world.run(&[&["import", "pets.yaml"], options].concat()).is(0, &shown);
        world
    }

    #[track_caller]
    fn edit(&self, file: &str, old: &str, new: &str) {
        let text = self.read(file);
        assert!(text.contains(old), "`{old}` is not in:\n{text}");
        self.write(file, text.replacen(old, new, 1));
    }
}
