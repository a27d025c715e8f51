//! What must hold of Oriel's parsers for any input. Each target has a file of its name in `fuzz/seeds/`.

mod angular;
mod json;
mod mask;
mod recordings;
mod wire;

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::{env, fs};

use oriel_store::Home;
use oriel_tool::{Options, Pane, Registry, Toolbox};

static TARGET: LazyLock<String> = LazyLock::new(|| variable("ORIEL_FUZZ_TARGET"));
static SCRATCH: LazyLock<PathBuf> = LazyLock::new(|| variable("ORIEL_FUZZ_SCRATCH").into());

/// Panics if the input breaks a property of the chosen target.
pub fn run(input: &[u8]) {
    let text = || String::from_utf8_lossy(input);
    match TARGET.as_str() {
        "check" => recordings::check(input),
        "clients" => json::clients(&text()),
        "filter" => recordings::filter(&text()),
        "framing" => wire::framing(input),
        "import" => recordings::import(input),
        "json" => json::typed(&text()),
        "mask" => mask::mask(input),
        "message" => wire::message(&text()),
        "pairing" => wire::pairing(input),
        "routes" => angular::routes(&text()),
        "source" => angular::source(&text()),
        "sse" => wire::sse(input),
        "template" => angular::template(&text()),
        other => panic!("there is no target {other}"),
    }
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("{name} is not set; run `cargo xtask fuzz`"))
}

/// Writes a file in the scratch folder.
fn save(name: &str, content: impl AsRef<[u8]>) -> PathBuf {
    let path = SCRATCH.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, content).unwrap();
    path
}

fn home() -> Home {
    Home::at(SCRATCH.join("home"))
}

fn toolbox(pane: Pane, root: &Path) -> Toolbox {
    Toolbox::open(Arc::new(Registry::new([pane])), home(), root, &Options::default()).unwrap()
}
