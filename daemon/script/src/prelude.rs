//! The modules in `js/`, embedded, and parsed when a script first needs each.

use rquickjs::loader::{ImportAttributes, Loader, Resolver};
use rquickjs::module::Declared;
use rquickjs::{Ctx, Error, Module, Object, Result};

/// Starts each module's name, which tells its frames in a stack from a script's.
pub(crate) const PREFIX: &str = "echolot:";

macro_rules! embedded {
    ($($file:literal),+ $(,)?) => { &[$(($file, include_str!(concat!("../js/", $file)))),+] };
}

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

pub(crate) struct Prelude;

/// A module's exports. Going through an import gives the instance that other modules have.
pub(crate) fn load<'js>(ctx: Ctx<'js>, name: String) -> Result<Object<'js>> {
    let entry = Module::declare(ctx, format!("{PREFIX}{name}"), format!("export * from './{name}.js'"))?;
    let (module, evaluated) = entry.eval()?;
    evaluated.result::<()>().transpose()?;
    module.namespace()
}

impl Resolver for Prelude {
    fn resolve<'js>(
        &mut self,
        _: &Ctx<'js>,
        base: &str,
        name: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> Result<String> {
        let file = name.strip_prefix("./").filter(|_| base.starts_with(PREFIX));
        file.map(|file| format!("{PREFIX}{file}"))
            .ok_or_else(|| Error::new_resolving_message(base, name, "scripts use require"))
    }
}

impl Loader for Prelude {
    fn load<'js>(
        &mut self,
        ctx: &Ctx<'js>,
        name: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> Result<Module<'js, Declared>> {
        let found = MODULES.iter().find(|(file, _)| name.strip_prefix(PREFIX) == Some(file));
        Module::declare(ctx.clone(), name, found.ok_or_else(|| Error::new_loading(name))?.1)
    }
}
