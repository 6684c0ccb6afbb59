//! The variables that a template can name, and where the value of each came from.

use std::collections::HashMap;
use std::sync::Arc;

use echolot_proto::Result;

/// The binding of each name. Levels are added from the outside in, so that the nearest wins.
#[derive(Clone, Default)]
pub struct Variables {
    bindings: HashMap<String, Binding>,
    /// Lets `{{any text}}` and `{{url_{{stage}}}}` name a variable, as in Postman. It is set for requests alone, since
    /// the review of a server or a proxy has to know from the text which variables it covers.
    pub takes_any_name: bool,
}

/// What a name stands for. Where a value came from decides how much it may do in a template.
#[derive(Clone)]
pub enum Binding {
    /// The value is written in a workspace file. It may hold other variables, and may supply the structure of a URL or
    /// a body.
    Authored { template: String, secret: bool },
    /// The value is given with one call. It may hold other variables.
    Supplied { template: String, secret: bool },
    /// The value came from outside, and is never read as a template. `issuer` is the origin that it was captured from.
    /// One that is `scripted` may be percent-encoded already.
    Data { text: String, secret: bool, issuer: Option<String>, scripted: bool },
    /// The variable has no value. `cause` is a sentence that says why, and `remedy` one that says how to give it a
    /// value.
    Unset { cause: String, remedy: String },
    /// A request's own variable that nothing has given a value. `example` is a template. The renderer notes each use,
    /// and whoever sends decides whether an example may go out.
    Required { example: Option<String> },
    /// The value will be captured before it is needed. Until then it stays as `{{name}}`.
    Pending { secret: bool, issuer: Option<String> },
    /// A secret whose value takes work, which is done only when a template that is to be sent names it. To a lenient
    /// renderer it is pending.
    Deferred(FetchSecret),
}

/// Gets the value of a deferred secret, and blocks until it is there.
pub type FetchSecret = Arc<dyn Fn() -> Result<String> + Send + Sync>;

impl Binding {
    pub fn is_secret(&self) -> bool {
        match self {
            Self::Authored { secret, .. }
            | Self::Supplied { secret, .. }
            | Self::Data { secret, .. }
            | Self::Pending { secret, .. } => *secret,
            Self::Deferred(_) => true,
            Self::Unset { .. } | Self::Required { .. } => false,
        }
    }

    /// Makes the binding of a secret that nobody has given a value.
    pub fn unset_secret(name: &str, remedy: String) -> Self {
        Self::Unset { cause: format!("The secret `{name}` has no value."), remedy }
    }
}

impl Variables {
    /// Binds a name, in place of any earlier binding.
    pub fn bind(&mut self, name: &str, binding: Binding) {
        self.bindings.insert(name.to_owned(), binding);
    }

    pub fn get(&self, name: &str) -> Option<&Binding> {
        self.bindings.get(name)
    }

    /// Leaves every secret as `{{name}}`, for showing a request.
    pub fn hide_secrets(&mut self) {
        for binding in self.bindings.values_mut() {
            if let Binding::Authored { secret: true, .. }
            | Binding::Supplied { secret: true, .. }
            | Binding::Data { secret: true, .. }
            | Binding::Deferred(_) = binding
            {
                *binding = Binding::Pending { secret: true, issuer: None };
            }
        }
    }

    /// Gives every secret, set or not, the value `stand_in`, which is no secret.
    pub fn replace_secrets(&mut self, stand_in: &str) {
        self.hide_secrets();
        for binding in self.bindings.values_mut() {
            if let Binding::Unset { .. } | Binding::Pending { secret: true, .. } = binding {
                *binding = Binding::Supplied { template: stand_in.to_owned(), secret: false };
            }
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.bindings.keys().map(String::as_str)
    }
}
