//! Text with `{{variables}}` and `{{$calls(…)}}` in it.
//!
//! [`Variables`] give each name a [`Binding`], which says where its value came from and so how far it is trusted. A
//! [`Renderer`] fills templates in from those, escapes each value for its place in the template's [`Syntax`], and
//! records a [`SecretUse`] for each secret that goes into the result.

mod escape;
mod fake;
mod functions;
#[cfg(test)]
mod fuzz;
mod inspect;
mod output;
mod parameter;
mod parse;
mod render;
mod secret_members;
mod syntax;
#[cfg(test)]
mod tests;
mod variables;

pub use escape::encode_component;
pub use functions::made_up_names;
pub(crate) use inspect::{calls_env, sole_variable};
pub use inspect::{calls_take, fields_with_variables, plain_address, process_variable_names, variable_names};
pub use render::{MadeUpValue, Renderer, SecretUse};
pub use syntax::Syntax;
pub use variables::{Binding, FetchSecret, Variables};
