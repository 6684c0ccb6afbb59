//! Compiles a filter together with the built-in functions, and runs it on a body.

use std::io::Write;

use echolot_proto::encoding::bytes_without_bom;
use jaq_core::load::parse::Def;
use jaq_core::load::{Arena, File, Loader};
use jaq_core::{Compiler, Ctx, Exn, Filter, Vars};

use super::native::JaqData;
use super::rewrite::Rewriter;
use super::value::JqValue;
use super::{builtins, json_text, syntax};

/// jaq compiles only source text and definitions, so the rewritten filter is handed over as a definition of this name.
const MAIN: &str = "_main";

/// Runs a filter on a body, and writes each result as a line of JSON. Fails with a sentence that lacks its full stop.
pub(super) fn run(code: &str, body: &[u8], output: &mut impl Write) -> Result<(), String> {
    let filter = compile(code)?;
    let body = bytes_without_bom(body);
    // Several values in a row, as in NDJSON, are several inputs.
    for input in jaq_json::read::parse_many(body) {
        let input = input.map_err(|cause| format!("The body is not JSON: {cause}"))?;
        let context = Ctx::<JaqData>::new(&filter.lut, Vars::new([]));
        for result in filter.id.run((context, JqValue(input))) {
            match result {
                Ok(value) => writeln!(output, "{value}").map_err(|cause| cause.to_string())?,
                Err(exception) => return outcome_of(exception),
            }
        }
    }
    Ok(())
}

fn compile(code: &str) -> Result<Filter<JaqData>, String> {
    let arena = Arena::default();
    let rewriter = Rewriter::new(&arena);
    let main = Def { name: MAIN, args: Vec::new(), body: syntax::parse_filter(code)? };
    let mut definitions = builtins::definitions(&arena);
    definitions.push(main);

    let loader = Loader::new(definitions.into_iter().map(|definition| rewriter.definition(definition)));
    let modules = loader.load(&arena, File { code: MAIN, path: () }).expect("a constant filter");
    Compiler::default().with_funs(builtins::natives()).compile(modules).map_err(|errors| {
        let unknown: Vec<_> = errors.iter().flat_map(|(_, names)| names).map(|(name, _)| *name).collect();
        format!("The jq filter uses what is not defined: {}", unknown.join(", "))
    })
}

/// Returns how a filter has ended that raised an exception. Only `halt` ends one early and well.
fn outcome_of(exception: Exn<JqValue>) -> Result<(), String> {
    match exception.get_err().map_err(Exn::get_halt) {
        Ok(error) => Err(format!("The jq filter failed: {}", json_text::plain(&error.into_val().0))),
        Err(Ok(0)) => Ok(()),
        Err(_) => Err("The jq filter ended with `halt_error`".to_owned()),
    }
}
