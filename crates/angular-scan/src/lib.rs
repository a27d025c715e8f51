//! Reads an Angular project's source, and never runs it.
//!
//! A [`Workspace`] keeps each file parsed until it changes. Each call checks the tree, then links what it needs:
//! `syntax` holds one file's facts, `eval` follows them across files, and `model` turns them into rows.
//! [`routes`] knows nothing of source: a running page can fill the same tree, matcher and rules.

mod analog;
mod detect;
mod eval;
mod files;
pub mod lint;
mod model;
mod paths;
mod resolve;
pub mod routes;
mod syntax;
pub mod template;
mod text;
pub mod tools;
mod workspace;

pub use detect::{is_angular, uses_any};
pub use model::{Location, Model, Skipped};
pub use workspace::Workspace;

/// As TypeScript reads a tsconfig: with comments and trailing commas.
fn parse_json(text: &str) -> Result<serde_json::Value, String> {
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default());
    Ok(parsed.map_err(|error| error.to_string())?.value.map(serde_json::Value::from).unwrap_or_default())
}
