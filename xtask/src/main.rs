//! `cargo xtask`: everything that a contributor or CI runs.

mod bundle;
mod fuzz;
mod package;
mod setup;
mod shell;
mod tasks;

use std::process::ExitCode;

const USAGE: &str = "\
usage: cargo xtask TASK

  setup          Install Node 24, Chromium, and the npm and Python packages that tests use
  bundle         Build web/ into the committed bundles; with --check, fail if they are stale
  docs           Write the generated files in docs/
  fmt            Format with rustfmt and Biome
  lint           Run rustfmt, clippy, Biome and tsc
  test [FILTER]  Lint and run every test. With FILTER, only the files in tests/ whose name
                 holds it or, when there are none, the Rust tests whose name does
  soak [FILTER]  Run the long tests in tests/soak/ against a release build
  fuzz [NAME]    Fuzz each parser, or those with NAME in theirs, for a minute. libFuzzer's flags may follow NAME
  bench [NAME]   Run the benchmarks in bench/ against a release build
  package        Build the npm tarballs, wheel, .mcpb, completions and skills into target/package

ORIEL_BIN names a binary for soak, bench and package to use in place of the release build.";

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    if std::env::var_os(fuzz::AS_RUSTC).is_some() {
        return fuzz::rustc(&args);
    }
    let outcome = match args[..] {
        ["setup"] => setup::for_tests(),
        ["bundle"] => bundle::write(),
        ["bundle", "--check"] => bundle::check(),
        ["docs"] => shell::run(&mut shell::cargo(&["run", "--quiet", "--", "reference", "docs"])),
        ["fmt"] => tasks::format(),
        ["lint"] => tasks::lint(),
        ["test"] => tasks::test_all(),
        ["test", filter] => tasks::test_matching(filter),
        ["soak"] => tasks::soak(""),
        ["soak", filter] => tasks::soak(filter),
        ["fuzz"] => fuzz::fuzz("", &[]),
        ["fuzz", name, ref flags @ ..] => fuzz::fuzz(name, flags),
        ["bench"] => tasks::bench(""),
        ["bench", name] => tasks::bench(name),
        ["package"] => package::build(),
        ["help" | "--help" | "-h"] => {
            println!("{USAGE}");
            Ok(())
        }
        _ => Err(anyhow::anyhow!(USAGE)),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error:#}");
            ExitCode::FAILURE
        }
    }
}
