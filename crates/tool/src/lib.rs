//! What a tool is, the registry of them, and project config.
//!
//! A feature crate hands over a [`Pane`]. A front end opens a [`Toolbox`], which applies config, checks
//! arguments and masks answers, the same for every tool. Nothing here knows of MCP or HTTP.

mod builtin;
mod config;
mod context;
mod extras;
mod findings;
pub mod json;
mod reference;
mod registry;
pub mod running;
mod schema;
mod tool;
mod toolbox;

pub use config::{CONFIG_FILE, Config, Limits, Section};
pub use context::{Context, Progress, ToolCall};
pub use extras::{Prompt, Resource, ResourceTemplate};
pub use findings::{Sarif, Severity};
pub use registry::{Pane, Registry};
pub use schema::{Problem, Schema, Unusable, suggest};
pub use tool::{Group, Tier, Tool};
pub use toolbox::{Answer, Caller, Listing, Options, Refusal, Toolbox};

/// Declares modules, and a slice that has one item of each, so that a new one takes a file and a line.
#[macro_export]
macro_rules! listed_modules {
    (
        $(#[$doc:meta])* $vis:vis const $list:ident: &[$type:ty] =
            $item:ident in [$($shown:vis $module:ident),* $(,)?];
    ) => {
        $($shown mod $module;)*
        $(#[$doc])* $vis const $list: &[$type] = &[$($module::$item),*];
    };
}
