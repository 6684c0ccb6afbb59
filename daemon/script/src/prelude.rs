//! Embeds the modules in `js/`, and parses each when a script first needs it.

use rquickjs::loader::{ImportAttributes, Loader, Resolver};
use rquickjs::module::Declared;
use rquickjs::{Ctx, Error, Module, Object, Result};

/// The start of each module's name, which tells its frames in a stack from a script's.
pub(crate) const PREFIX: &str = "echolot:";

macro_rules! embedded {
    ($($file:literal),+ $(,)?) => { &[$(($file, include_str!(concat!("../js/", $file)))),+] };
}

/// Each module's file name and source.
const MODULES: &[(&str, &str)] = embedded![
    "assertion.js",
    "cookies.js",
    "crypto.js",
    "expect.js",
    "host.js",
    "legacy.js",
    "libraries.js",
    "list.js",
    "locales.js",
    "lodash.js",
    "main.js",
    "moment.js",
    "request.js",
    "response.js",
    "show.js",
    "status.js",
    "tasks.js",
    "testing.js",
    "url.js",
    "variables.js",
];

/// Resolves and loads the embedded modules. Only they can import one another, and a script cannot.
pub(crate) struct EmbeddedModules;

/// Returns a module's exports. This goes through an import, which gives the same instance that other modules have.
pub(crate) fn load<'js>(ctx: Ctx<'js>, name: String) -> Result<Object<'js>> {
    let entry = Module::declare(ctx, format!("{PREFIX}{name}"), format!("export * from './{name}.js'"))?;
    let (module, evaluated) = entry.eval()?;
    evaluated.result::<()>().transpose()?;
    module.namespace()
}

impl Resolver for EmbeddedModules {
    fn resolve<'js>(
        &mut self,
        _: &Ctx<'js>,
        base: &str,
        name: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> Result<String> {
        match name.strip_prefix("./") {
            Some(file) if base.starts_with(PREFIX) => Ok(format!("{PREFIX}{file}")),
            _ => Err(Error::new_resolving_message(base, name, "scripts use require")),
        }
    }
}

impl Loader for EmbeddedModules {
    fn load<'js>(
        &mut self,
        ctx: &Ctx<'js>,
        name: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> Result<Module<'js, Declared>> {
        let found = MODULES.iter().find(|(file, _)| name.strip_prefix(PREFIX) == Some(file));
        let (_, source) = found.ok_or_else(|| Error::new_loading(name))?;
        Module::declare(ctx.clone(), name, *source)
    }
}
