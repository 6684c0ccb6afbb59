use echolot_workspace::model::Auth;

use crate::plan::{Content, Plan, Scripts, walk};

impl Plan {
    /// Leaves out what only a person may write, with a note for each.
    pub fn restrict_to_agent(&mut self) {
        walk(&mut self.items, "", &mut |place, item| {
            let mut left_out =
                |what: &str| self.notes.add(place, format!("{what} left out: only a person may import that."));
            let Scripts { pre, test } = std::mem::take(&mut item.scripts);
            if !pre.is_empty() || !test.is_empty() {
                left_out("Scripts were");
            }
            if matches!(item.auth, Auth::OAuth2(_) | Auth::Digest { .. }) {
                left_out(&format!("Auth of type `{}` was", item.auth.type_name()));
                item.auth = Auth::None;
            }
            if let Content::Request(request) = &mut item.content
                && request.settings.extract_if(.., |(key, _)| *key == "verify-tls").count() > 0
            {
                left_out("Turning TLS checks off was");
            }
        });
    }
}
