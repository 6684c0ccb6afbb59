//! The former names of public items, kept until their users in other crates have moved.

#[deprecated(note = "use ModelClient")]
pub type Consultation = crate::ModelClient;
