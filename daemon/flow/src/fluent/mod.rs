//! Runs a fluent module, which has no effects, for the definition that it describes.

use std::time::Duration;

use echolot_proto::flow::Definition;
use echolot_proto::workspace::{Diagnostic, Severity};
use echolot_sandbox::{Fault, Limits, Sandbox, from_js};
use echolot_workspace::Parsed;
use rquickjs::loader::{BuiltinLoader, Resolver};
use rquickjs::{Ctx, Exception, Function, Module, Value};
use serde::Deserialize;

use crate::code::on_own_stack;

const MODULES: [(&str, &str); 2] =
    [("echolot", include_str!("echolot.js")), ("echolot:compile", include_str!("compile.js"))];
const ALIAS: &str = "@executioncontrolprotocol/core";
/// It only describes steps, and each list of tools may wait for it.
const LIMITS: Limits = Limits { time: Duration::from_secs(2), ..Limits::DEFAULT };

#[derive(Deserialize)]
struct Compiled {
    definition: Definition,
    problems: Vec<Problem>,
}

#[derive(Deserialize)]
struct Problem {
    line: Option<usize>,
    message: String,
    remedy: String,
}

pub(crate) fn define(file: &str, source: &str) -> Parsed<Definition> {
    let Compiled { definition, problems } = on_own_stack(|| compile(file, source)).unwrap_or_else(|fault| Compiled {
        definition: Definition::default(),
        problems: vec![problem(&fault, file, source)],
    });
    let diagnostic = |Problem { line, message, remedy }| Diagnostic {
        severity: Severity::Error,
        file: file.into(),
        line,
        message,
        remedy,
    };
    Parsed { value: definition, diagnostics: problems.into_iter().map(diagnostic).collect() }
}

fn compile(file: &str, source: &str) -> Result<Compiled, Fault> {
    let sandbox = Sandbox::new(LIMITS, || false)?;
    let loader = MODULES.iter().fold(BuiltinLoader::default(), |loader, (name, text)| loader.with_module(*name, *text));
    sandbox.set_loader(OwnModules, loader);
    sandbox.run(|ctx| {
        let (module, evaluated) = Module::declare(ctx.clone(), file, source)?.eval()?;
        evaluated.finish::<()>()?;
        let compiler: rquickjs::Object = Module::import(ctx, MODULES[1].0)?.finish()?;
        let compiled = compiler.get::<_, Function>("compile")?.call((module.get::<_, Value>("default")?,))?;
        serde_json::from_value(from_js(compiled)?).map_err(|cause| Exception::throw_type(ctx, &cause.to_string()))
    })
}

struct OwnModules;

impl Resolver for OwnModules {
    fn resolve<'js>(
        &mut self,
        ctx: &Ctx<'js>,
        _: &str,
        name: &str,
        _: Option<rquickjs::loader::ImportAttributes<'js>>,
    ) -> rquickjs::Result<String> {
        let name = if name == ALIAS { MODULES[0].0 } else { name };
        let unknown = || Exception::throw_reference(ctx, &format!("there is no module `{name}`, only `echolot`"));
        MODULES.iter().any(|(known, _)| *known == name).then(|| name.to_owned()).ok_or_else(unknown)
    }
}

fn problem(fault: &Fault, file: &str, source: &str) -> Problem {
    let thrown = if let Fault::Thrown(thrown) = fault { Some(thrown) } else { None };
    let position = thrown.and_then(|thrown| thrown.stack.iter().find(|position| position.file == file));
    let line = position.map(|position| position.line as usize);
    let text = line.and_then(|line| source.lines().nth(line.checked_sub(1)?)).unwrap_or_default();
    let column = position.map(|position| format!(" at column {}", position.column)).unwrap_or_default();
    let (message, remedy) = match thrown.map(|thrown| thrown.name.as_str()) {
        Some("SyntaxError") if looks_like_typescript(text) => (
            format!("This looks like a TypeScript type annotation{column}, and a flow is plain JavaScript."),
            "Remove the types.",
        ),
        Some("SyntaxError") => (
            format!("This is not a valid module{column}: {fault}."),
            "A flow is plain JavaScript. `echolot` exports workflow, step, block, ref, parallel, branch and loop.",
        ),
        _ => (format!("The source failed: {fault}."), "It should only describe steps. They run later."),
    };
    Problem { line, message, remedy: remedy.into() }
}

fn looks_like_typescript(line: &str) -> bool {
    let line = line.trim().trim_start_matches("export ");
    let is_type = |after: &str| {
        let word = after.trim_start().split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
        word.starts_with(char::is_uppercase)
            || ["string", "number", "boolean", "any", "unknown", "const"].contains(&word)
    };
    let is_declared = ["const ", "let ", "var "].iter().filter_map(|word| line.strip_prefix(word));
    is_declared.into_iter().any(|rest| rest.split(['=', '{']).next().is_some_and(|name| name.contains(':')))
        || ["interface ", "type ", "enum ", "import type "].iter().any(|start| line.starts_with(start))
        || [":", " as ", " satisfies "].iter().any(|mark| line.split(mark).skip(1).any(is_type))
}
