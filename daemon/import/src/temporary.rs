//! Earlier names that other crates still use. Each module here is re-exported by the one that it is named after.

use echolot_workspace::model::Mock;

use crate::ImportPlan;

pub mod root {
    #[deprecated(note = "use ImportPlan")]
    pub type Plan = crate::ImportPlan;
    #[deprecated(note = "use StagedImport")]
    pub type Staged = crate::StagedImport;
}

pub mod plan {
    #[deprecated(note = "use ItemContent")]
    pub type Content = crate::plan::ItemContent;
    #[deprecated(note = "use PlannedItem")]
    pub type Item = crate::plan::PlannedItem;
}

pub mod openapi {
    #[deprecated(note = "use FolderLink")]
    pub type Link<'a> = crate::openapi::FolderLink<'a>;
    #[deprecated(note = "use StagedSync")]
    pub type Synced = crate::openapi::StagedSync;
}

impl ImportPlan {
    #[deprecated(note = "use plan_of_mock")]
    pub fn of_mock(mock: &Mock, url: &str) -> Self {
        crate::plan_of_mock(mock, url)
    }

    #[deprecated(note = "use the function restrict_to_agent")]
    pub fn restrict_to_agent(&mut self) {
        crate::restrict_to_agent(self);
    }
}
