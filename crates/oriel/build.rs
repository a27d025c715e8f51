//! Lays a Linux release out so that a tap, of which a client may run dozens, maps little of the binary.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=tap-first.ld");
    let is = |name, value| var(name).is_ok_and(|actual| actual == value);
    // Only the default linkers are known to take the script.
    let has_own_linker = var("RUSTC_LINKER").is_ok()
        || var("CARGO_ENCODED_RUSTFLAGS")
            .is_ok_and(|flags| flags.contains("link") || flags.contains("crt-static"));
    if is("PROFILE", "release")
        && is("CARGO_CFG_TARGET_OS", "linux")
        && is("CARGO_CFG_TARGET_ENV", "gnu")
        && !has_own_linker
    {
        println!("cargo::rustc-link-arg-bins=-T{}/tap-first.ld", env!("CARGO_MANIFEST_DIR"));
        // Relocating would read and copy 3.5 MiB at every start. Libraries, heap and stack stay randomised.
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
