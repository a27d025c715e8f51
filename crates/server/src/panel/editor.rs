//! Opens a file of the project in the person's editor. It is no tool: only a signed-in browser can ask.

use std::env;
use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context as _, Result, bail, ensure};
use axum::{Extension, Json};
use serde::Deserialize;

use super::IsSignedIn;
use crate::http::State;
use crate::http::error::{ApiError, blocking};

const SETTING: &str = "ORIEL_EDITOR";
const GOTO: &[&str] = &["--goto", "{file}:{line}"];
const SUFFIX: &[&str] = &["{file}:{line}"];
const FLAG: &[&str] = &["--line", "{line}", "{file}"];

/// Editors with a window of their own, in the order in which they are tried.
const EDITORS: [(&str, &[&str]); 9] = [
    ("code", GOTO),
    ("cursor", GOTO),
    ("windsurf", GOTO),
    ("codium", GOTO),
    ("code-insiders", GOTO),
    ("zed", SUFFIX),
    ("webstorm", FLAG),
    ("idea", FLAG),
    ("subl", SUFFIX),
];

#[derive(Deserialize)]
pub(super) struct Place {
    file: PathBuf,
    line: u32,
}

pub(super) async fn open(
    shared: State,
    Extension(IsSignedIn(is_signed_in)): Extension<IsSignedIn>,
    Json(Place { file, line }): Json<Place>,
) -> Result<Json<String>, ApiError> {
    if !is_signed_in {
        return Err(ApiError::forbidden("only a signed-in browser may; run `oriel open` for a link"));
    }
    let opened = blocking(move || Ok(launch(&inside(shared.toolbox.context().root(), &file)?, line))).await;
    let opened = opened.map_err(|ApiError(_, why)| ApiError::forbidden(why))?;
    opened.map(Json).map_err(|error| ApiError::bad_request(format!("{error:#}")))
}

/// The path is absolute, so no editor takes it for an option. A page names it, so what is outside the project
/// gets one answer, whether it exists or not.
fn inside(root: &Path, file: &Path) -> Result<PathBuf> {
    // On Windows, merely resolving a network path would sign in to its host.
    let named = Some(root.join(file)).filter(|path| path.starts_with(root));
    let real = named.and_then(|path| oriel_os::canonicalize(path).ok());
    real.filter(|path| path.starts_with(root) && path.is_file())
        .with_context(|| format!("{} is not a file in the project", file.display()))
}

/// Returns the editor's name.
fn launch(file: &Path, line: u32) -> Result<String> {
    let file = file.to_str().context("the file's name is not Unicode")?;
    let chosen = env::var(SETTING).ok().filter(|it| !it.trim().is_empty());
    for words in candidates(chosen.as_deref())? {
        let [program, own @ ..] = &*words else { continue };
        let mut command = oriel_os::command(program);
        command.args(arguments(program, own, file, line));
        match command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn() {
            Ok(mut child) => {
                std::thread::spawn(move || child.wait());
                return Ok(name_of(program).into());
            }
            Err(error) if error.kind() == ErrorKind::NotFound && chosen.is_none() => {}
            Err(error) => bail!("cannot run {program}: {error}"),
        }
    }
    bail!("no editor was found; start `oriel serve` with {SETTING} set to its command")
}

/// `VISUAL` and `EDITOR` count only if they name a known editor: most need a terminal.
fn candidates(chosen: Option<&str>) -> Result<Vec<Vec<String>>> {
    if let Some(line) = chosen {
        // A bare path may hold spaces and backslashes.
        let words = if Path::new(line).is_file() { Some(vec![line.into()]) } else { shlex::split(line) };
        ensure!(words.is_some(), "{SETTING} has a quote that is not closed");
        return Ok(Vec::from_iter(words));
    }
    let usual =
        ["VISUAL", "EDITOR"].into_iter().filter_map(|name| shlex::Shlex::new(&env::var(name).ok()?).next());
    let usual = usual.filter(|program| template_of(program).is_some());
    Ok(usual.chain(EDITORS.map(|(name, _)| name.into())).map(|program| vec![program]).collect())
}

fn name_of(program: &str) -> &str {
    Path::new(program).file_stem().and_then(OsStr::to_str).unwrap_or(program)
}

fn template_of(program: &str) -> Option<&'static [&'static str]> {
    EDITORS
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(name_of(program)))
        .map(|(_, template)| *template)
}

fn arguments(program: &str, own: &[String], file: &str, line: u32) -> Vec<String> {
    let has_place = own.iter().any(|word| word.contains("{file}"));
    let added = if has_place { &[] } else { template_of(program).unwrap_or(&["{file}"]) };
    let words = own.iter().map(String::as_str).chain(added.iter().copied());
    // The file goes in last, so that nothing in its name is replaced.
    words.map(|word| word.replace("{line}", &line.to_string()).replace("{file}", file)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_editor_gets_the_place_in_its_own_form() {
        let of = |line: &str| {
            let words = candidates(Some(line)).unwrap().remove(0);
            arguments(&words[0], &words[1..], "/a b/{line}.ts", 7)
        };
        assert_eq!(of("/opt/bin/code -r"), ["-r", "--goto", "/a b/{line}.ts:7"]);
        assert_eq!(of("webstorm.sh"), ["--line", "7", "/a b/{line}.ts"]);
        assert_eq!(of("emacsclient -n +{line} {file}"), ["-n", "+7", "/a b/{line}.ts"]);
        assert_eq!(of("'my editor'"), ["/a b/{line}.ts"]);
        assert!(candidates(Some("'open")).is_err());
    }
}
