//! Runs the targets in fuzz/ under libFuzzer, on the stable toolchain.

use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::shell::{all, cargo, command, root, run};
use crate::tasks::{files, target_folder};

/// Set when Cargo runs this program in place of rustc.
pub const AS_RUSTC: &str = "ORIEL_FUZZ_RUSTC";

const COVERAGE: [&str; 5] = [
    "-Cpasses=sancov-module",
    "-Cllvm-args=-sanitizer-coverage-level=3",
    "-Cllvm-args=-sanitizer-coverage-inline-8bit-counters",
    "-Cllvm-args=-sanitizer-coverage-pc-table",
    "-Cllvm-args=-sanitizer-coverage-trace-compares",
];
/// Quick to optimise, and where the fast targets spend their time.
const OPTIMISED: [&str; 3] = ["oriel-fuzz", "oriel-mask", "oriel-wire"];
/// Seconds and MiB for one input.
const LIMITS: [&str; 4] = ["-max_total_time=60", "-timeout=10", "-rss_limit_mb=1024", "-max_len=4096"];
const BETWEEN_SEEDS: &str = "\n====\n";

/// `flags` go to libFuzzer, and win over the limits.
pub fn fuzz(name: &str, flags: &[&str]) -> Result<()> {
    let targets = files("fuzz/seeds", name, "")?;
    ensure!(!targets.is_empty(), "no file in fuzz/seeds/ has `{name}` in its name");
    // Only Oriel's own crates go through the wrapper, so the dependencies of a debug build serve here too.
    run(cargo(&["build", "--workspace", "--bin", "oriel-fuzz", "--features", "oriel-fuzz/libfuzzer-sys"])
        .env("RUSTC_WORKSPACE_WRAPPER", env::current_exe()?)
        .env(AS_RUSTC, "1"))?;
    all(targets.iter().map(|seeds| run_target(seeds, flags)))
}

fn run_target(seeds: &str, flags: &[&str]) -> Result<()> {
    let name = seeds.trim_start_matches("fuzz/seeds/");
    let folder = target_folder().join("fuzz").join(name);
    let (corpus, scratch) = (folder.join("corpus"), folder.join("scratch"));
    if scratch.exists() {
        fs::remove_dir_all(&scratch)?;
    }
    [&corpus, &scratch].into_iter().try_for_each(fs::create_dir_all)?;
    for (index, seed) in fs::read_to_string(root().join(seeds))?.split(BETWEEN_SEEDS).enumerate() {
        fs::write(corpus.join(format!("seed-{index}")), seed)?;
    }
    let mut fuzzer = command(target_folder().join("debug/oriel-fuzz"), &LIMITS);
    fuzzer.args(["-verbosity=0", "-print_final_stats=1"]).args(flags).current_dir(&folder);
    // Given files, libFuzzer runs just those.
    if flags.iter().all(|flag| flag.starts_with('-')) {
        fuzzer.arg("corpus");
    }
    run(fuzzer.env("ORIEL_FUZZ_TARGET", name).env("ORIEL_FUZZ_SCRATCH", scratch))
        .with_context(|| format!("{name} broke; the input is in {}", folder.display()))
}

/// Compiles one of Oriel's crates with the counters that guide libFuzzer.
pub fn rustc(args: &[&str]) -> ExitCode {
    let mut rustc = Command::new(args[0]);
    rustc.args(&args[1..]).args(COVERAGE);
    if env::var("CARGO_PKG_NAME").is_ok_and(|name| OPTIMISED.contains(&&*name)) {
        rustc.args(["-Copt-level=2", "-Cdebug-assertions", "-Ccodegen-units=1"]);
    }
    ExitCode::from(u8::from(!rustc.status().is_ok_and(|status| status.success())))
}
