//! Where browsers are installed.

use std::env;
use std::path::{Path, PathBuf};

use crate::{Error, Result};

const ON_PATH: [&str; 6] = [
    "google-chrome-stable",
    "google-chrome",
    "chromium",
    "chromium-browser",
    "microsoft-edge-stable",
    "microsoft-edge",
];
const MAC_APPS: [&str; 3] = ["Google Chrome", "Chromium", "Microsoft Edge"];
const WINDOWS_APPS: [&str; 3] = [
    "Google/Chrome/Application/chrome.exe",
    "Chromium/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
];
/// Inside the one platform folder of a Playwright build.
const IN_PLAYWRIGHT_BUILD: [&str; 5] = [
    "chrome",
    "Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing",
    "Chromium.app/Contents/MacOS/Chromium",
    "chrome-headless-shell",
    "headless_shell",
];

/// `ORIEL_BROWSER`, or else an installed Chrome, Chromium or Edge, or else Playwright's newest build.
pub fn find() -> Result<PathBuf> {
    if let Some(chosen) = env::var_os("ORIEL_BROWSER").filter(|chosen| !chosen.is_empty()) {
        return which::which(&chosen).map_err(|_| Error::NotExecutable(chosen.into()));
    }
    let home = env::home_dir().unwrap_or_default();
    let mac_apps = [PathBuf::from("/Applications"), home.join("Applications")]
        .into_iter()
        .flat_map(|folder| MAC_APPS.map(|app| folder.join(format!("{app}.app/Contents/MacOS/{app}"))));
    let windows_folders = ["LOCALAPPDATA", "ProgramFiles", "ProgramFiles(x86)"].map(env::var_os);
    let windows_apps = WINDOWS_APPS
        .into_iter()
        .flat_map(|app| windows_folders.iter().flatten().map(move |folder| Path::new(folder).join(app)));
    let caches = env::var_os("PLAYWRIGHT_BROWSERS_PATH").map(PathBuf::from).into_iter().chain(
        [".cache", "Library/Caches", "AppData/Local"].map(|cache| home.join(cache).join("ms-playwright")),
    );
    (ON_PATH.map(PathBuf::from).into_iter())
        .chain(mac_apps)
        .chain(windows_apps)
        .chain(caches.flat_map(|cache| playwright_builds(&cache)))
        .find_map(|candidate| which::which(candidate).ok())
        .ok_or(Error::NotFound)
}

fn playwright_builds(cache: &Path) -> Vec<PathBuf> {
    let children =
        |folder: &Path| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut builds: Vec<_> = children(cache)
        .filter_map(|build| {
            let (name, revision) = build.file_name()?.to_str()?.rsplit_once('-')?;
            let order = (revision.parse::<u32>().ok()?, name == "chromium");
            name.starts_with("chromium").then(|| (order, build.clone()))
        })
        .collect();
    builds.sort();
    let platforms = builds.iter().rev().flat_map(|(_, build)| children(build));
    platforms.flat_map(|platform| IN_PLAYWRIGHT_BUILD.map(|executable| platform.join(executable))).collect()
}
