//! A panel's HTML file.

use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::{Result, anyhow, ensure};

use super::MAX_HTML_BYTES;

const EPERM: i32 = 1;
/// macOS keeps a program out of these until the user lets it in.
const PROTECTED_FOLDERS: [&str; 3] = ["Documents", "Desktop", "Downloads"];

/// `path` is absolute. Only HTML is read, so that a tool argument cannot show any other file.
pub fn read(path: &Path) -> Result<String> {
    let path = &if path.is_dir() { path.join("index.html") } else { path.into() };
    let failed = |error| explain(&error, path, &std::env::home_dir().unwrap_or_default());
    let real = oriel_os::canonicalize(path).map_err(failed)?;
    let is_html =
        real.extension().is_some_and(|it| it.eq_ignore_ascii_case("html") || it.eq_ignore_ascii_case("htm"));
    let metadata = real.metadata().map_err(failed)?;
    ensure!(is_html && metadata.is_file(), "{} is not an HTML file (.html or .htm)", real.display());
    ensure!(
        metadata.len() <= MAX_HTML_BYTES as u64,
        "{} is larger than {} MiB",
        path.display(),
        MAX_HTML_BYTES >> 20
    );
    oriel_os::text::read(real).map_err(failed)
}

fn explain(error: &io::Error, path: &Path, home: &Path) -> anyhow::Error {
    let protected = PROTECTED_FOLDERS.into_iter().find(|folder| path.starts_with(home.join(folder)));
    match protected {
        _ if error.kind() == ErrorKind::NotFound => anyhow!("there is no file {}", path.display()),
        Some(folder) if error.raw_os_error() == Some(EPERM) => anyhow!(
            "cannot read {} (EPERM): macOS keeps the app that started Oriel out of your {folder} folder. Let it in \
             under System Settings > Privacy & Security > Files and Folders, move the project, or serve the panel \
             and use panelUrl",
            path.display()
        ),
        _ => anyhow!("cannot read {}: {error}", path.display()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn explains_the_folders_that_macos_protects() {
        let say = |errno, path: &str| {
            explain(&std::io::Error::from_raw_os_error(errno), path.as_ref(), "/Users/a".as_ref()).to_string()
        };
        assert!(say(EPERM, "/Users/a/Desktop/p.html").contains("use panelUrl"));
        assert!(!say(EPERM, "/Users/a/code/p.html").contains("macOS"));
        assert!(!say(13, "/Users/a/Desktop/p.html").contains("macOS"));
    }
}
