//! All that a script can do outside its sandbox.

use echolot_proto::Result;
use echolot_proto::send::Pair;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Request, Response};

/// An error is thrown in the script. Where a level is optional, `None` means the nearest that has the name.
pub trait Host: Send {
    fn variable(&mut self, level: Option<Level>, name: &str) -> Option<Value>;

    fn variable_names(&self, level: Option<Level>) -> Vec<String>;

    /// `None` removes it.
    fn set_variable(&mut self, level: Level, name: &str, to: Option<Assigned>) -> Result<()>;

    /// Fills in the `{{variables}}` that have a value.
    fn replace_in(&mut self, level: Option<Level>, template: &str) -> Result<String>;

    /// Of the response that a test script runs for.
    fn body(&mut self) -> Result<String>;

    /// Those that `url` would get, or else the script's own request.
    fn cookies(&mut self, url: Option<&str>) -> Result<Vec<Pair>>;

    /// `None` removes it.
    fn put_cookie(&mut self, url: &str, name: &str, value: Option<&str>) -> Result<()>;

    /// The script has encoded, decoded or hashed `inputs`.
    fn computed(&mut self, inputs: &[&str], output: &str) -> Result<()>;

    /// Its time does not count against the script's. An error goes to the script's callback.
    fn send(&mut self, request: Request) -> impl Future<Output = Result<Response>> + Send;
}

/// From the weakest to the strongest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Global,
    Collection,
    #[default]
    Environment,
    Data,
    Local,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Assigned {
    /// What a script gets back: one value, or none for `undefined`.
    pub value: Vec<Value>,
    /// What a template gets. `None` for what no request could mean, such as `undefined` or `NaN`.
    pub text: Option<String>,
}
