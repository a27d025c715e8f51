//! The panel compiles code, which the specification's CSP forbids.

use super::{Facts, Finding};

pub fn check(facts: &Facts<'_>) -> Vec<Finding> {
    let needs = [("eval", "eval", "eval or new Function"), ("wasm-eval", "webassembly", "WebAssembly")];
    let describe = |(blocked, kind, what)| {
        let message = format!(
            "The panel needs {what}, which the specification's CSP blocks and no csp entry allows. It works only \
             in hosts that are more lenient; csp: \"off\" shows it as they would."
        );
        Finding::error(kind, message).when(facts.seen.violations.iter().any(|it| it.blocked == blocked))
    };
    needs.into_iter().flat_map(describe).collect()
}
