//! Text with `{{variables}}` and `{{$calls(…)}}` in it.

mod escape;
mod fake;
mod functions;
#[cfg(test)]
mod fuzz;
mod parameter;
mod parse;
mod render;
#[cfg(test)]
mod tests;
mod variables;

pub use escape::{Syntax, encode_component};
pub use functions::made_up_names;
pub(crate) use parse::reads_process;
pub use parse::{calls_take, variable_names};
pub use render::{Renderer, SecretUse};
pub use variables::{Binding, Variables};
