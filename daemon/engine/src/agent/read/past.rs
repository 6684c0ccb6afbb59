use std::collections::BTreeSet;

use echolot_proto::Result;
use echolot_proto::history::{Difference, OpenedExchange};

use crate::gate::Effect;
use crate::past::{Past, missing};
use crate::{Call, blocking};

impl Call {
    /// With at most `length` characters of the body.
    pub async fn open_exchange(&self, handle: &str, length: usize) -> Result<OpenedExchange> {
        let past = self.look_back(&format!("the exchange {handle}")).await?;
        blocking(|| past.open(handle, length))
    }

    pub async fn compare_exchanges(&self, first: &str, second: &str) -> Result<Difference> {
        let past = self.look_back(&format!("the exchanges {first} and {second}")).await?;
        blocking(|| past.compare(first, second))
    }

    /// Without `handles`, all that the workspace has at this moment. Returns how many went.
    pub async fn delete_history(&self, handles: Option<Vec<String>>) -> Result<usize> {
        let (folder, engine) = (self.agent.scope()?.key().folder, &self.agent.engine);
        let all: BTreeSet<_> = blocking(|| engine.history.ids(&folder))?.into_iter().collect();
        if let Some(unknown) = handles.iter().flatten().find(|handle| !all.contains(*handle)) {
            return Err(missing(unknown));
        }
        let ids: Vec<_> = handles.map_or(all, BTreeSet::from_iter).into_iter().collect();
        self.pass(Effect::forget(&ids)).await?.forget(engine, &folder, &ids)
    }

    async fn look_back(&self, what: &str) -> Result<Past<'_>> {
        let scope = self.read(what).await?;
        scope.open_keyring();
        Past::of(&self.agent.engine, &scope)
    }
}
