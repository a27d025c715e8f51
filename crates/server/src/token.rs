//! The bearer token. It is never printed.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use oriel_store::Home;
use subtle::ConstantTimeEq;

pub(crate) const VARIABLE: &str = "ORIEL_MCP_TOKEN";

/// The bearer token, or the file that holds it.
#[derive(Clone)]
pub enum Token {
    Given(String),
    /// Read for each request, so that deleting the file shuts the old token out at once.
    File(PathBuf),
}

impl Token {
    /// `ORIEL_MCP_TOKEN`, or the file at `ORIEL_MCP_TOKEN_FILE` or in the home, which is made if it is missing.
    pub fn from_env(home: &Home) -> Result<Self> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let token = match (variable(VARIABLE), variable("ORIEL_MCP_TOKEN_FILE")) {
            (Some(token), _) => Self::Given(checked(&token.to_string_lossy()).context(VARIABLE)?),
            (_, Some(file)) => Self::File(std::path::absolute(file)?),
            _ => Self::File(home.folder("")?.join("token")),
        };
        token.secret()?;
        Ok(token)
    }

    /// `None` if the token itself came from the environment.
    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::Given(_) => None,
            Self::File(path) => Some(path),
        }
    }

    pub(crate) fn is(&self, offered: &str) -> bool {
        self.secret().is_ok_and(|secret| secret.as_bytes().ct_eq(offered.as_bytes()).into())
    }

    /// The token as it is now. A missing file is made, with a new token.
    pub fn secret(&self) -> Result<String> {
        match self {
            Self::Given(token) => Ok(token.clone()),
            Self::File(path) => {
                read_or_make(path).with_context(|| format!("cannot use the token file {}", path.display()))
            }
        }
    }
}

/// 256 random bits, as text that fits in a header or a URL.
pub(crate) fn random_secret() -> Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes)?;
    Ok(BASE64_URL_SAFE_NO_PAD.encode(bytes))
}

fn read_or_make(path: &Path) -> Result<String> {
    if !path.try_exists()? {
        let folder = path.parent().unwrap_or(path);
        Home::at(folder).folder("")?;
        // Written aside with mode 0600, so that of two servers starting together, both read one whole token.
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(draft, "{}", random_secret()?)?;
        match draft.persist_noclobber(path) {
            Err(failed) if failed.error.kind() != ErrorKind::AlreadyExists => {
                return Err(failed.error.into());
            }
            _ => {}
        }
    }
    checked(&oriel_os::text::read(path)?)
}

fn checked(text: &str) -> Result<String> {
    let token = text.trim();
    ensure!(!token.is_empty(), "it is empty; remove it to get a new token");
    ensure!(token.bytes().all(|byte| byte.is_ascii_graphic()), "a token must be one word of ASCII");
    Ok(token.into())
}
