//! Which request of a run comes next, when scripts have a say.

use echolot_proto::{Code, Error, Result};
use echolot_script::NextRequest;
use echolot_workspace::SavedRequest;

/// How often scripts may use `setNextRequest` in one iteration.
const MAX_JUMPS: usize = 1_000;

/// An iteration's position among the run's requests.
#[derive(Default)]
pub struct RequestOrder {
    /// The request whose turn it is. Past the last one, the iteration is over.
    pub index: usize,
    jumps: usize,
}

impl RequestOrder {
    /// Moves on to the following request, or to where a script has said. After an error the iteration is over.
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
        if let Some(index) = requests.iter().position(|saved| saved.path == name) {
            return Ok(index);
        }
        // Of requests that share a name, Postman takes the last. It knows only one collection, so that one comes first.
        let own_collection = requests.get(from).map(SavedRequest::collection);
        let with_name = (0..requests.len()).filter(|index| requests[*index].request.value.name == name);
        with_name.max_by_key(|index| Some(requests[*index].collection()) == own_collection).ok_or_else(|| {
            let message = format!("setNextRequest ended this iteration, since the run has no request `{name}`.");
            Error::new(Code::NotFound, message)
        })
    }
}
