//! Finds MCP clients' config files, and puts the tap into them or takes it out.
//!
//! A file is never printed anew. Edits replace byte ranges, and the server's own command moves into `args` as it
//! was spelled, so unwrapping needs no record of what wrapping did.

mod edit;
mod file;
mod launch;
mod places;
mod server;
#[cfg(test)]
mod tests;
mod tree;

pub use edit::{Change, Tap, apply};
pub use file::ConfigFile;
pub use launch::Launch;
pub use places::{CLIENTS, Place, find};
pub use server::{Kind, Remote, Server, SignIn};
