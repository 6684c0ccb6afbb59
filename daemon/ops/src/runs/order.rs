//! Which request of a run comes next, when scripts have a say.

use echolot_proto::{Code, Error, Result};
use echolot_script::NextRequest;
use echolot_workspace::SavedRequest;

/// In one iteration.
const MAX_JUMPS: usize = 1_000;

#[derive(Default)]
pub struct RequestOrder {
    pub index: usize,
    jumps: usize,
}

impl RequestOrder {
    /// After an error the iteration is over.
    pub fn advance(&mut self, requests: &[SavedRequest], next: Option<NextRequest>) -> Result<()> {
        let current = std::mem::replace(&mut self.index, requests.len());
        self.index = match next {
            None => current + 1,
            Some(NextRequest::End) => requests.len(),
            Some(NextRequest::Request(name)) => self.jump(requests, current, &name)?,
        };
        Ok(())
    }

    fn jump(&mut self, requests: &[SavedRequest], from: usize, name: &str) -> Result<usize> {
        self.jumps += 1;
        if self.jumps > MAX_JUMPS {
            let message = format!("setNextRequest was used more than the limit of {MAX_JUMPS} times in one iteration.");
            return Err(Error::new(Code::Limit, message).hint("Give the loop an end."));
        }
        // Of requests that share a name, Postman takes the last. It knows only one collection.
        let own = requests.get(from).map(SavedRequest::collection);
        let named = (0..requests.len()).filter(|at| requests[*at].request.value.name == name);
        let by_name = || named.max_by_key(|at| Some(requests[*at].collection()) == own);
        requests.iter().position(|saved| saved.path == name).or_else(by_name).ok_or_else(|| {
            Error::new(
                Code::NotFound,
                format!("setNextRequest ended this iteration, since the run has no request `{name}`."),
            )
        })
    }
}
