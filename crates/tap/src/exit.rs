//! The server's exit, which the tap imitates.

use std::io;

/// How the server ended.
#[derive(Debug)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    NotStarted(io::Error),
}

impl Exit {
    /// Whether the server exited with code 0.
    pub fn is_success(&self) -> bool {
        matches!(self, Self::Code(0))
    }

    /// What a shell would report.
    pub fn shell_code(&self) -> i32 {
        match self {
            Self::Code(code) => *code,
            Self::Signal(number) => 128 + number,
            Self::NotStarted(error) if error.kind() == io::ErrorKind::NotFound => 127,
            Self::NotStarted(_) => 126,
        }
    }

    /// Ends this process the way the server ended.
    pub fn imitate(self) -> ! {
        #[cfg(unix)]
        if let Self::Signal(number) = self {
            crate::platform::die_of(number);
        }
        std::process::exit(self.shell_code())
    }
}
