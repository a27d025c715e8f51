//! Puts recordings to work: checks, replays, mocks and compares them. docs/recordings.md describes each.
//!
//! A [`Source`] is read once, as a stream of events. All that it hands on is masked, so no finding or
//! difference can tell of a secret.

pub mod check;
mod compare;
pub mod diff;
mod json;
pub mod mock;
pub mod replay;
mod revision;
mod script;
mod servers;
mod source;
mod tools;
mod transcript;

pub use compare::{Difference, Ignore};
pub use script::Script;
pub use servers::{Servers, with_variables};
pub use source::{Source, Watch};
pub use tools::{Chosen, pane, replay_in_project};
