//! Finds, launches and keeps Chromium, and drives its pages over the DevTools protocol (CDP).
//!
//! A browser lives as long as someone holds it or one of its pages. Nothing here knows what a page shows.

mod act;
mod attach;
mod browser;
mod cdp;
mod find;
mod input;
mod keys;
mod launch;
mod page;

use std::path::PathBuf;

pub use act::Act;
pub use browser::{Browser, Browsers};
pub use cdp::Session;
pub use find::find;
pub use input::{Input, Miss};
pub use keys::Chord;
pub use launch::{Launch, Reach, end_all};
pub use page::{Frame, Page, PageEvent, PausedRequest, World};

/// A result whose error is this crate's, unless another is named.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a browser could not be found, started or driven. The messages are fit to show to a person.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error(
        "found no Chrome, Chromium or Edge. Install one, or run `npx playwright install chromium`, or set \
         ORIEL_BROWSER to a browser's executable"
    )]
    NotFound,
    #[error("ORIEL_BROWSER is {0}, which is not an executable file")]
    NotExecutable(PathBuf),
    #[error("the browser {path} did not start: {cause}")]
    Launch { path: PathBuf, cause: String },
    #[error("cannot attach to the browser: {0}")]
    Attach(String),
    #[error("the browser or its page has closed")]
    Closed,
    #[error("the browser has stopped answering; try again, which starts a new one")]
    Frozen,
    #[error("the browser refused {method}: {message}")]
    Refused { method: &'static str, message: String },
    #[error("a script failed in the page: {0}")]
    Script(String),
    #[error("\"{0}\" is not a key; write one such as a, Enter, ArrowDown or Control+a")]
    Key(String),
    #[error("this action needs {0}")]
    Needs(&'static str),
}
