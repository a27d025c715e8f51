//! Inspects a running Angular app, with no edit to the app.
//!
//! The probe (`web/probe`) gets into a page in one of two ways: `driven` opens it in a browser that Oriel
//! controls, and `front` adds it to a dev server's pages. Either way the result is a `Page` that answers
//! questions, and a tool is a question plus what Rust makes of the answer.

mod config;
mod driven;
mod front;
mod hook;
mod join;
mod masking;
mod notes;
mod page;
mod pages;
mod path;
mod remote;
mod settings;
mod sources;
mod tools;

pub use front::{DEFAULT_PORT, Mount, MountedPage, front, listen_for_devices};
pub use hook::HookFile;
pub use tools::{pane, rules};

const AXE: &str = include_str!("../axe/axe.js");
