//! Runs a fluent module, which has no effects, for the definition that it describes.

use std::time::Duration;

use echolot_proto::flow::Definition;
use echolot_proto::workspace::{Diagnostic, Severity};
use echolot_sandbox::{Sandbox, SandboxFault, SandboxLimits, from_js};
use echolot_workspace::Parsed;
use rquickjs::loader::{BuiltinLoader, Resolver};
use rquickjs::{Ctx, Exception, Function, Module, Value};
use serde::Deserialize;

use crate::code::on_own_stack;

/// The module that a flow imports.
const API_MODULE: &str = "echolot";
/// Another name under which a flow may import [`API_MODULE`].
const API_MODULE_ALIAS: &str = "@executioncontrolprotocol/core";
/// The module that turns a flow's default export into blocks and wires.
const COMPILER_MODULE: &str = "echolot:compile";
/// A flow's source gets little time, since it only describes steps and each list of tools may wait for it.
const LIMITS: SandboxLimits = SandboxLimits { time: Duration::from_secs(2), ..SandboxLimits::DEFAULT };

/// What `compile` in `compile.js` returns.
#[derive(Deserialize)]
struct CompiledFlow {
    definition: Definition,
    problems: Vec<FluentProblem>,
}

/// An error in a flow's source.
#[derive(Deserialize)]
struct FluentProblem {
    line: Option<usize>,
    message: String,
    remedy: String,
}

/// Returns the definition that a fluent module describes, which is empty if the module fails.
pub(crate) fn define(file: &str, source: &str) -> Parsed<Definition> {
    let compiled = match on_own_stack(|| compile(file, source)) {
        Ok(compiled) => compiled,
        Err(fault) => {
            CompiledFlow { definition: Definition::default(), problems: vec![problem_of(&fault, file, source)] }
        }
    };
    let mut diagnostics = Vec::new();
    for FluentProblem { line, message, remedy } in compiled.problems {
        diagnostics.push(Diagnostic { severity: Severity::Error, file: file.into(), line, message, remedy });
    }
    Parsed { value: compiled.definition, diagnostics }
}

fn compile(file: &str, source: &str) -> Result<CompiledFlow, SandboxFault> {
    let sandbox = Sandbox::new(LIMITS, || false)?;
    let loader = BuiltinLoader::default()
        .with_module(API_MODULE, include_str!("echolot.js"))
        .with_module(COMPILER_MODULE, include_str!("compile.js"));
    sandbox.set_loader(OwnModules, loader);
    sandbox.run(|ctx| {
        let (module, evaluated) = Module::declare(ctx.clone(), file, source)?.eval()?;
        evaluated.finish::<()>()?;
        let compiler: rquickjs::Object = Module::import(ctx, COMPILER_MODULE)?.finish()?;
        let compile: Function = compiler.get("compile")?;
        let workflow: Value = module.get("default")?;
        let compiled = from_js(compile.call((workflow,))?)?;
        serde_json::from_value(compiled).map_err(|cause| Exception::throw_type(ctx, &cause.to_string()))
    })
}

/// Resolves imports of the two embedded modules, and refuses all others.
struct OwnModules;

impl Resolver for OwnModules {
    fn resolve<'js>(
        &mut self,
        ctx: &Ctx<'js>,
        _: &str,
        name: &str,
        _: Option<rquickjs::loader::ImportAttributes<'js>>,
    ) -> rquickjs::Result<String> {
        match name {
            API_MODULE | API_MODULE_ALIAS => Ok(API_MODULE.to_owned()),
            COMPILER_MODULE => Ok(COMPILER_MODULE.to_owned()),
            _ => Err(Exception::throw_reference(ctx, &format!("there is no module `{name}`, only `echolot`"))),
        }
    }
}

/// Explains why a flow's source did not run to its end.
fn problem_of(fault: &SandboxFault, file: &str, source: &str) -> FluentProblem {
    let thrown = if let SandboxFault::Thrown(thrown) = fault { Some(thrown) } else { None };
    let position = thrown.and_then(|thrown| thrown.stack.iter().find(|position| position.file == file));
    let line = position.map(|position| position.line as usize);
    let is_syntax_error = thrown.is_some_and(|thrown| thrown.name == "SyntaxError");
    if !is_syntax_error {
        let remedy = "It should only describe steps. They run later.";
        return FluentProblem { line, message: format!("The source failed: {fault}."), remedy: remedy.into() };
    }

    let line_text = line.and_then(|line| source.lines().nth(line.checked_sub(1)?)).unwrap_or_default();
    let column = position.map(|position| format!(" at column {}", position.column)).unwrap_or_default();
    if looks_like_typescript(line_text) {
        let message = format!("This looks like a TypeScript type annotation{column}, and a flow is plain JavaScript.");
        return FluentProblem { line, message, remedy: "Remove the types.".into() };
    }
    let remedy = "A flow is plain JavaScript. `echolot` exports workflow, step, block, ref, parallel, branch and loop.";
    FluentProblem { line, message: format!("This is not a valid module{column}: {fault}."), remedy: remedy.into() }
}

fn looks_like_typescript(line: &str) -> bool {
    let line = line.trim().trim_start_matches("export ");
    let declares_type = ["interface ", "type ", "enum ", "import type "].iter().any(|start| line.starts_with(start));
    let names_type = [":", " as ", " satisfies "].iter().any(|mark| line.split(mark).skip(1).any(starts_with_type));
    declares_typed_variable(line) || declares_type || names_type
}

fn declares_typed_variable(line: &str) -> bool {
    let Some(rest) = ["const ", "let ", "var "].iter().find_map(|keyword| line.strip_prefix(keyword)) else {
        return false;
    };
    let declared = rest.split(['=', '{']).next().unwrap_or_default();
    declared.contains(':')
}

fn starts_with_type(text: &str) -> bool {
    let word = text.trim_start().split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    word.starts_with(char::is_uppercase) || ["string", "number", "boolean", "any", "unknown", "const"].contains(&word)
}
