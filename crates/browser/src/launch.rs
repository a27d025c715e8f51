//! The browser's process and its throwaway profile.

#[cfg_attr(unix, path = "launch/unix.rs")]
#[cfg_attr(windows, path = "launch/windows.rs")]
mod platform;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Child;
use std::time::Duration;

use oriel_os::Tree;
use parking_lot::{Mutex, MutexGuard};
use tempfile::TempDir;

use crate::Session;

const PROFILE_PREFIX: &str = "oriel-browser-";
const STDERR_FILE: &str = "stderr.txt";
/// Locked by the process whose profile it is.
const OWNER_FILE: &str = "owner";

const FLAGS: &[&str] = &[
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    "--no-default-browser-check",
    "--password-store=basic",
    "--use-mock-keychain",
    // The browser asks nothing of the network on its own account.
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-client-side-phishing-detection",
    "--disable-component-extensions-with-background-pages",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-domain-reliability",
    "--disable-extensions",
    "--disable-field-trial-config",
    "--disable-sync",
    "--metrics-recording-only",
    // Pages that nobody looks at run at full speed.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-hang-monitor",
    "--disable-ipc-flooding-protection",
    "--disable-renderer-backgrounding",
];

const HEADLESS_FLAGS: &[&str] = &[
    "--headless",
    "--mute-audio",
    "--hide-scrollbars",
    // The same pixels on every machine, WebGL included.
    "--disable-gpu",
    "--enable-unsafe-swiftshader",
    "--force-color-profile=srgb",
    // A desktop's mouse, which a headless browser otherwise lacks: `@media (hover: hover)` depends on it.
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
];

const DISABLED_FEATURES: &[&str] = &[
    "AutofillServerCommunication",
    "BackForwardCache",
    "HttpsUpgrades",
    // Nobody is there to answer the prompt that a request to loopback would raise.
    "LocalNetworkAccessChecks",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PaintHolding",
    "RenderDocument",
    "Translate",
    // Each of these starts a process for every window, and nothing uses it.
    "InitialWebUI",
    "PreloadTopChromeWebUI",
    "SpareRendererForSitePerProcess",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxFullPopup",
    "WebUIOmniboxPopup",
    "WebUIReloadButton",
];

/// How a browser is started. Equal settings share one browser.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Launch {
    pub reach: Reach,
    pub is_visible: bool,
}

/// The hosts that a browser can connect to, by any means.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reach {
    Anywhere,
    /// Names or addresses, in which `*` is a wildcard. They are reached directly, not through a proxy.
    Only(BTreeSet<String>),
}

/// Every browser that has been started and not yet ended, by its profile. Each is started and ended under the lock.
static RUNNING: Mutex<BTreeMap<PathBuf, Running>> = Mutex::new(BTreeMap::new());

/// Dropping it ends the browser.
pub(crate) struct Process {
    profile: PathBuf,
    stderr: File,
}

struct Running {
    child: Child,
    tree: Tree,
    profile: TempDir,
    _owner: File,
}

/// Ends every browser that this process started, whoever still holds it, and returns once their profiles are gone.
pub fn end_all() {
    running().clear();
}

fn running() -> MutexGuard<'static, BTreeMap<PathBuf, Running>> {
    RUNNING.lock()
}

/// They are left when nothing of Oriel survives to clean up, as after a power cut.
fn remove_abandoned_profiles() {
    let entries = fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten();
    for entry in entries.filter(|it| it.file_name().as_encoded_bytes().starts_with(PROFILE_PREFIX.as_bytes()))
    {
        let owner = entry.path().join(OWNER_FILE);
        // An empty file may be a moment away from its lock.
        if owner.metadata().is_ok_and(|about| about.len() > 0)
            && File::open(&owner).is_ok_and(|file| file.try_lock_shared().is_ok())
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

impl Process {
    pub fn start(executable: &Path, launch: &Launch) -> io::Result<(Self, Session)> {
        let mut running = running();
        remove_abandoned_profiles();
        let profile = tempfile::Builder::new().prefix(PROFILE_PREFIX).tempdir()?;
        let mut owner = File::create(profile.path().join(OWNER_FILE))?;
        oriel_os::hold(&owner)?;
        writeln!(owner, "{}", std::process::id())?;
        let mut command = platform::command(executable, profile.path());
        Tree::detach(&mut command)
            .args(launch.flags())
            .arg(format!("--user-data-dir={}", profile.path().display()))
            // Sockets and crash reports would otherwise be left outside the profile.
            .envs(["TMPDIR", "BREAKPAD_DUMP_LOCATION"].map(|name| (name, profile.path())))
            .stderr(File::create(profile.path().join(STDERR_FILE))?);
        // A browser that ends at once takes its profile with it.
        let stderr = File::open(profile.path().join(STDERR_FILE))?;
        let (child, session) = platform::spawn(&mut command)?;
        let path = profile.path().to_owned();
        running.insert(
            path.clone(),
            Running { tree: Tree::with_files(child.id(), &path)?, child, profile, _owner: owner },
        );
        Ok((Self { profile: path, stderr }, session))
    }

    pub fn end(&self) {
        let mut running = running();
        running.remove(&self.profile);
    }

    pub fn stderr(&self) -> io::Result<String> {
        io::read_to_string(&self.stderr)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.tree.kill();
        let _ = self.child.wait();
        // A process that is still dying may add a file while the folder is emptied.
        for _ in 0..50 {
            match fs::remove_dir_all(self.profile.path()) {
                Err(error) if error.kind() == io::ErrorKind::DirectoryNotEmpty => {
                    std::thread::sleep(Duration::from_millis(2));
                }
                _ => break,
            }
        }
    }
}

impl Launch {
    fn flags(&self) -> Vec<String> {
        let headless = if self.is_visible { &[] } else { HEADLESS_FLAGS };
        let mut flags: Vec<String> = FLAGS.iter().chain(headless).map(|&flag| flag.into()).collect();
        flags.push(format!("--disable-features={}", DISABLED_FEATURES.join(",")));
        if let Reach::Only(hosts) = &self.reach {
            let is_host = |host: &&String| !host.contains([',', ' ']);
            let exceptions: String =
                hosts.iter().filter(is_host).map(|host| format!(", EXCLUDE {host}")).collect();
            flags.extend([
                format!("--host-resolver-rules=MAP * ~NOTFOUND{exceptions}"),
                "--no-proxy-server".into(),
                "--webrtc-ip-handling-policy=disable_non_proxied_udp".into(),
            ]);
        }
        flags
    }
}
