//! Puts recordings to work: checks, replays, mocks and compares them. docs/recordings.md describes each.
//!
//! A [`Source`] is read once, as a stream of events. All that it hands on is masked, so no finding or
//! difference can tell of a secret.

pub mod check;
mod json;
mod revision;
mod source;
mod tools;
mod transcript;

pub use source::{Source, Watch};
pub use tools::pane;
