//! Paths into a value, read as the probe's `stepsOf` reads them.

use std::sync::LazyLock;

use regex::Regex;

static STEP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\["([^"]*)"]|\['([^']*)']|([^.\[\]]+)"#).expect("the pattern is valid"));

/// `items.0.name` and `items[0].name` are the same. A key in quotes, as in `users["a@b.c"]`, is one step.
pub(crate) fn steps_of(path: &str) -> impl Iterator<Item = &str> {
    STEP.captures_iter(path).map(|step| step.extract::<1>().1[0])
}
