//! The files in `mocks/`.

use echolot_proto::{Code, Error, Result};

use crate::model::Mock;
use crate::table::Parsed;
use crate::workspace::toml_slugs;
use crate::{Workspace, names};

impl Workspace {
    pub fn mocks(&self) -> Vec<Parsed<Mock>> {
        toml_slugs(&self.root, Mock::FOLDER).iter().map(|slug| Mock::load(&self.root, slug)).collect()
    }

    /// Finds a mock by its slug or its name, whether or not its file can be used.
    pub fn mock(&self, wanted: &str) -> Result<Parsed<Mock>> {
        let (mut all, slug) = (self.mocks(), wanted.trim_start_matches("mocks/").trim_end_matches(".toml"));
        let is_named =
            |it: &Parsed<Mock>| [&it.value.slug, &it.value.name].iter().any(|it| it.eq_ignore_ascii_case(slug));
        if let Some(found) = all.iter().position(|it| it.value.slug == slug).or_else(|| all.iter().position(is_named)) {
            return Ok(all.swap_remove(found));
        }
        let slugs: Vec<_> = all.iter().map(|it| it.value.slug.as_str()).collect();
        let hint = names::did_you_mean(wanted, &slugs).unwrap_or_else(|| match slugs.join(", ") {
            none if none.is_empty() => "This workspace has none. Add one as mocks/<name>.toml, or name a spec.".into(),
            known => format!("This workspace has: {known}."),
        });
        Err(Error::new(Code::NotFound, format!("There is no mock `{wanted}`.")).hint(hint))
    }
}
