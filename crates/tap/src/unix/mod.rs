//! The tap's processes, signals and streams on Linux and macOS.

mod descendants;
mod streams;
mod supervisor;

pub(crate) use self::streams::{Stdin, close_stdout, write_unbuffered};
pub(crate) use self::supervisor::{Leash, Supervisor, die_of, signal_name};
