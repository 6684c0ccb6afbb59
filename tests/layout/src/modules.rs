//! Reads a crate's modules, and follows each path in them to the module that defines it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use syn::ext::IdentExt;
use syn::visit::Visit;
use syn::{Attribute, Item, ItemImpl, ItemUse, Type, UseTree, Visibility};

/// The names from the crate's root down to a module. The root's own is empty.
pub type ModulePath = Vec<String>;

#[derive(Default)]
pub struct Crate {
    /// The files of its modules, but for those that only tests or only some platforms compile.
    pub files: Vec<PathBuf>,
    modules: BTreeMap<ModulePath, Module>,
}

#[derive(Default)]
struct Module {
    /// What each `use` brings in, by the name that it has here.
    aliases: BTreeMap<String, Vec<String>>,
    /// The paths that its code and its private `use` lines name. A mere re-export depends on nothing.
    paths: Vec<Vec<String>>,
    /// The types that it has an `impl` for, other than that of a trait.
    types_with_methods: Vec<Vec<String>>,
}

impl Crate {
    pub fn read(root: &Path) -> Self {
        let mut read = Self::default();
        read.add_file(Vec::new(), root, root.parent().unwrap());
        read
    }

    /// Each pair of a module and another one that it needs.
    pub fn imports(&self) -> BTreeSet<(ModulePath, ModulePath)> {
        let mut imports = BTreeSet::new();
        for (name, module) in &self.modules {
            for path in &module.paths {
                if let Some(target) = self.defining_module(name, path) {
                    imports.insert((name.clone(), target));
                }
            }
        }
        imports
    }

    /// For each type, the modules that give it methods.
    pub fn modules_with_methods(&self) -> BTreeMap<String, BTreeSet<String>> {
        let mut found = BTreeMap::<_, BTreeSet<_>>::new();
        for (name, module) in &self.modules {
            for path in &module.types_with_methods {
                let mut type_name = self.defining_module(name, path).unwrap_or_else(|| name.clone());
                type_name.extend(path.last().cloned());
                found.entry(type_name.join("::")).or_default().insert(name.join("::"));
            }
        }
        found
    }

    /// `folder` holds the files of the module's children.
    fn add_file(&mut self, name: ModulePath, file: &Path, folder: &Path) {
        let source = std::fs::read_to_string(file).unwrap_or_else(|cause| panic!("{}: {cause}", file.display()));
        let syntax = syn::parse_file(&source).unwrap();
        let mut module = Module::default();
        for item in &syntax.items {
            match item {
                Item::Mod(child) if is_for_tests(&child.attrs) => {}
                // Each platform has its own file for such a module.
                Item::Mod(child) if child.attrs.iter().any(|attribute| attribute.path().is_ident("cfg_attr")) => {}
                Item::Mod(child) if child.content.is_none() => {
                    let child_folder = folder.join(child.ident.unraw().to_string());
                    let own_file = child_folder.with_extension("rs");
                    let child_file = if own_file.exists() { own_file } else { child_folder.join("mod.rs") };
                    let child_name = [name.clone(), vec![child.ident.to_string()]].concat();
                    self.add_file(child_name, &child_file, &child_folder);
                }
                _ => module.visit_item(item),
            }
        }
        self.files.push(file.to_owned());
        self.modules.insert(name, module);
    }

    /// `None` for a path that leads out of the crate, or to an item of `from` itself.
    fn defining_module(&self, from: &ModulePath, path: &[String]) -> Option<ModulePath> {
        let mut current = from.clone();
        for (position, segment) in path.iter().enumerate() {
            let child = [current.clone(), vec![segment.clone()]].concat();
            match segment.as_str() {
                "crate" => current.clear(),
                "self" => {}
                "super" => drop(current.pop()),
                _ if self.modules.contains_key(&child) => current = child,
                _ => {
                    // `use shlex;` names itself.
                    let alias = self.modules[&current].aliases.get(segment).filter(|alias| alias[0] != *segment);
                    return match alias {
                        Some(alias) => self.defining_module(&current, &[alias, &path[position + 1..]].concat()),
                        None => (position > 0).then_some(current),
                    };
                }
            }
        }
        // A module that is only named counts where one of its items is used.
        None
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &ItemUse) {
        for (name, path) in flatten(&item.tree, Vec::new()) {
            if matches!(item.vis, Visibility::Inherited) {
                self.paths.push(path.clone());
            }
            self.aliases.insert(name, path);
        }
    }

    fn visit_item_impl(&mut self, item: &ItemImpl) {
        if let (None, Type::Path(of_type)) = (&item.trait_, &*item.self_ty) {
            self.types_with_methods.push(segments(&of_type.path));
        }
        syn::visit::visit_item_impl(self, item);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.paths.push(segments(path));
        syn::visit::visit_path(self, path);
    }

    fn visit_visibility(&mut self, _: &Visibility) {}
}

/// Each name that a `use` brings in, with its whole path.
fn flatten(tree: &UseTree, mut path: Vec<String>) -> Vec<(String, Vec<String>)> {
    match tree {
        UseTree::Path(step) => {
            path.push(step.ident.to_string());
            flatten(&step.tree, path)
        }
        UseTree::Name(last) if last.ident == "self" => vec![(path.last().unwrap().clone(), path)],
        UseTree::Name(last) => {
            path.push(last.ident.to_string());
            vec![(last.ident.to_string(), path)]
        }
        UseTree::Rename(last) => {
            path.push(last.ident.to_string());
            vec![(last.rename.to_string(), path)]
        }
        UseTree::Glob(_) => {
            path.push("*".to_owned());
            vec![(String::new(), path)]
        }
        UseTree::Group(group) => group.items.iter().flat_map(|tree| flatten(tree, path.clone())).collect(),
    }
}

fn segments(path: &syn::Path) -> Vec<String> {
    path.segments.iter().map(|segment| segment.ident.to_string()).collect()
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    let conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    conditions.filter_map(|attribute| attribute.parse_args::<syn::Ident>().ok()).any(|condition| condition == "test")
}
