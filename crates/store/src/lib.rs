//! Recordings in SQLite: the schema, writing, reading and the filter language.
//!
//! Any number of processes write ([`Writer`]) and read ([`Store`]) one file. Whatever a [`Store`]
//! hands out has passed through its masker.

mod block;
mod clock;
mod database;
mod error;
mod filter;
mod home;
mod presence;
mod read;
pub mod recorder;
mod rows;
mod schema;
mod session;
mod set_aside;
mod spelling;
pub mod units;
mod write;

pub use database::FileId;
pub use error::{Error, Result};
pub use filter::{FILTER_HELP, Filter};
pub use home::Home;
pub use presence::is_locked;
pub use read::{
    CallPage, CallQuery, Cursor, Follower, MaskedFrame, Place, Pulse, STDERR_LAG, Store, reason_in,
    telling_line,
};
pub use rows::*;
pub use session::{About, EndedBy, Ending, Process, Transport};
pub use set_aside::SetAside;
pub use spelling::nearest;
pub use write::{DEFAULT_MAX_STORE, Pruned, Recording, Writer, max_store_size};
