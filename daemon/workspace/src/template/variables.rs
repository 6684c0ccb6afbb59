use std::collections::HashMap;

/// What each name stands for. Levels are added from the outside in, so that the nearest wins.
#[derive(Clone, Default)]
pub struct Variables(HashMap<String, Binding>);

#[derive(Clone)]
pub enum Binding {
    /// Written in a workspace file. It may hold other variables, and may supply the structure of a URL or a body.
    Authored { template: String, secret: bool },
    /// Given with one call. It may hold other variables.
    Supplied { template: String, secret: bool },
    /// Came from outside, and is never read as a template. What is `scripted` may be percent-encoded already.
    Data { text: String, secret: bool, issuer: Option<String>, scripted: bool },
    /// A secret without a value, and how to give it one.
    Unset { remedy: String },
    /// Will be captured before it is needed. It stays as `{{name}}`.
    Pending { secret: bool, issuer: Option<String> },
}

impl Variables {
    pub fn bind(&mut self, name: &str, binding: Binding) {
        self.0.insert(name.to_owned(), binding);
    }

    pub fn get(&self, name: &str) -> Option<&Binding> {
        self.0.get(name)
    }

    /// Leaves every secret as `{{name}}`, for showing a request.
    pub fn veil_secrets(&mut self) {
        for binding in self.0.values_mut() {
            if let Binding::Authored { secret: true, .. }
            | Binding::Supplied { secret: true, .. }
            | Binding::Data { secret: true, .. } = binding
            {
                *binding = Binding::Pending { secret: true, issuer: None };
            }
        }
    }

    /// Gives every secret, set or not, a value that is none.
    pub fn replace_secrets(&mut self, stand_in: &str) {
        self.veil_secrets();
        for binding in self.0.values_mut() {
            if let Binding::Unset { .. } | Binding::Pending { secret: true, .. } = binding {
                *binding = Binding::Supplied { template: stand_in.to_owned(), secret: false };
            }
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}
