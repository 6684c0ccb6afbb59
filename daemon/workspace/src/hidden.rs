//! The globs by which rules name requests and tools, and the ones that an agent is not shown.

use std::sync::Arc;

use wildmatch::WildMatchPattern;

/// A glob in which only `*` has a meaning, since values hold question marks.
pub type Glob = WildMatchPattern<'*', '\0'>;

/// Whether a rule's glob names the request with this path, or the tool with this id.
///
/// A slash and a dot are the same, as in the id of a request. A glob with neither may also be a tool's listed name.
pub fn names_target(glob: &str, name: &str) -> bool {
    TargetGlob::new(glob).matches(&TargetName::new(name))
}

/// A glob of [`names_target`], ready for many names.
#[derive(Debug, PartialEq)]
pub struct TargetGlob {
    glob: Glob,
    is_of_path: bool,
}

/// A name of [`names_target`], ready for many globs.
pub struct TargetName {
    as_path: String,
    as_listed: String,
}

impl TargetGlob {
    pub fn new(glob: &str) -> Self {
        let is_of_path = glob.contains(['/', '.']);
        let TargetName { as_path, as_listed } = TargetName::new(glob);
        Self { glob: Glob::new(if is_of_path { &as_path } else { &as_listed }), is_of_path }
    }

    pub fn matches(&self, name: &TargetName) -> bool {
        self.glob.matches(if self.is_of_path { &name.as_path } else { &name.as_listed })
    }
}

impl TargetName {
    pub fn new(name: &str) -> Self {
        let as_path = name.to_lowercase().replace('.', "/");
        Self { as_listed: as_path.replace(['-', '_'], "/"), as_path }
    }
}

/// The requests, flows and tools that an agent is not shown.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HiddenTools(Arc<[TargetGlob]>);

impl HiddenTools {
    pub fn of<'a>(globs: impl IntoIterator<Item = &'a str>) -> Self {
        Self(globs.into_iter().map(TargetGlob::new).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the request with this path, or the tool with this id, is among them.
    pub fn contains(&self, name: &str) -> bool {
        if self.is_empty() {
            return false;
        }
        let name = TargetName::new(name);
        self.0.iter().any(|glob| glob.matches(&name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_names_paths_ids_and_listed_names() {
        for (glob, name, expected) in [
            ("issues/*", "issues/comments/add", true),
            ("issues.create", "issues/create", true),
            ("files_write_file", "files.write_file", true),
            ("files.write*", "files-write.all", false),
            ("issues", "issues/create", false),
        ] {
            assert_eq!(names_target(glob, name), expected, "{glob} {name}");
        }
    }
}
