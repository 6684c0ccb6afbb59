//! Where a workspace sends, and which variables it sends there. An agent may go that far without asking.
//!
//! Only people add to those destinations. A request whose URL, headers, body or auth an agent wrote merely *proposes*
//! its destinations, in whatever environment and however its template renders. Each of them counts once a person has
//! vouched for it: by sending it, by approving it, or because it was known before the agent wrote.

pub(crate) mod known;
pub(crate) mod rules;
pub(crate) mod vouching;
