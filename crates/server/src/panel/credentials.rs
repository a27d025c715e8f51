//! One-time links, and the credentials that browsers get for them.
//!
//! Each is an empty file in the home, named by the secret's hash and aged by its time of writing. So any
//! Oriel process can make a link, a credential outlives a restart, and reading the folder gives neither away.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use oriel_store::Home;
use ring::digest::{SHA256, digest};

use crate::token::random_secret;

struct Secrets {
    folder: &'static str,
    lifetime: Duration,
}

const LINKS: Secrets = Secrets { folder: "panel/links", lifetime: Duration::from_mins(15) };
const BROWSERS: Secrets = Secrets { folder: "panel/browsers", lifetime: Duration::from_hours(30 * 24) };

/// A link to the panel at `url` that signs one browser in. The secret is in the hash, which no proxy logs.
pub fn sign_in_link(home: &Home, url: &str) -> Result<String> {
    Ok(format!("{url}#link={}", LINKS.issue(home)?))
}

/// A credential, unless the link is unknown, used or old.
pub(super) fn redeem(home: &Home, link: &str) -> Result<Option<String>> {
    let file = LINKS.file(home, link);
    // Of two requests with one link, only one can remove its file.
    (LINKS.is_fresh(&file) && fs::remove_file(&file).is_ok()).then(|| BROWSERS.issue(home)).transpose()
}

pub(super) fn is_valid(home: &Home, credential: &str) -> bool {
    BROWSERS.is_fresh(&BROWSERS.file(home, credential))
}

impl Secrets {
    fn issue(&self, home: &Home) -> Result<String> {
        let files = fs::read_dir(home.folder(self.folder)?)?.flatten().map(|file| file.path());
        files.filter(|file| !self.is_fresh(file)).for_each(|expired| drop(fs::remove_file(expired)));
        let secret = random_secret()?;
        let file = self.file(home, &secret);
        Home::private_file()
            .create_new(true)
            .open(&file)
            .with_context(|| format!("cannot write {}", file.display()))?;
        Ok(secret)
    }

    fn file(&self, home: &Home, secret: &str) -> PathBuf {
        home.path().join(self.folder).join(BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, secret.as_bytes())))
    }

    fn is_fresh(&self, file: &Path) -> bool {
        let written = fs::metadata(file).and_then(|file| file.modified());
        // A clock that is set back must not make one last for as long as that.
        written
            .is_ok_and(|written| written.elapsed().unwrap_or_else(|ahead| ahead.duration()) < self.lifetime)
    }
}
