//! Puts a script into a stream of HTML, ahead of every other script and of any `<meta>` policy.

use std::sync::LazyLock;

use bytes::Bytes;
use regex::bytes::Regex;
use serde_json::{Value, json};

/// Past this much of comments, the script goes in where the markup is whole.
const MAX_HELD_BYTES: usize = 1 << 20;
/// All that may come before the first script. Its group is the `<head>` tag.
const PREAMBLE: &str = concat!(
    r"^(?:\xef\xbb\xbf)?(?:[\t-\r ]|<!--(?:-?>|.*?-->)|<(?:\?|![^-])[^>]*>",
    r#"|<html(?:[\t-\r ](?:"[^"]*"|'[^']*'|[^'">])*)?>)*(<head(?:[\t-\r ](?:"[^"]*"|'[^']*'|[^'">])*)?>)?"#
);
/// What follows a preamble that more bytes may lengthen.
const UNFINISHED: &str = r"^(?:.{0,5}$|<[!?]|<(?:html|head)[\t-\r ])";

/// For a mount, which cannot wait for Oriel while the app writes. JavaScript reads both patterns as Rust does.
pub(super) fn placement() -> Value {
    json!({ "preamble": PREAMBLE, "unfinished": UNFINISHED, "maxHeld": MAX_HELD_BYTES })
}

pub(super) struct Injector {
    /// `None` once it is in.
    script: Option<String>,
    held: Vec<u8>,
}

impl Injector {
    pub fn new(script: String) -> Self {
        Self { script: Some(script), held: Vec::new() }
    }

    /// Holds bytes back only until the place is known.
    pub fn pass(&mut self, chunk: Bytes) -> Bytes {
        if self.script.is_none() {
            return chunk;
        }
        self.held.extend_from_slice(&chunk);
        match place_in(&self.held) {
            Err(_) if self.held.len() < MAX_HELD_BYTES => Bytes::new(),
            _ => self.finish(),
        }
    }

    pub fn finish(&mut self) -> Bytes {
        let Some(script) = self.script.take() else { return Bytes::new() };
        let (Ok(at) | Err(at)) = place_in(&self.held);
        let mut html = std::mem::take(&mut self.held);
        html.splice(at..at, script.into_bytes());
        html.into()
    }
}

/// After `<head>` or, where that is left out, before the first content. `Err` is the best place so far.
fn place_in(html: &[u8]) -> Result<usize, usize> {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [PREAMBLE, UNFINISHED].map(|it| Regex::new(&format!("(?is-u){it}")).expect("the pattern is valid"))
    });
    let [preamble, unfinished] = &*PATTERNS;
    let found = preamble.captures(html).ok_or(0usize)?;
    let at = found[0].len();
    if found.get(1).is_none() && unfinished.is_match(&html[at..]) { Err(at) } else { Ok(at) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const PAGES: [&str; 6] = [
        "\u{feff}<!DOCTYPE html>\r\n<!-- <head> -->\n<HTML a='>'><HEAD lang=\"é\">@<script></script>",
        "<!doctype html><html>@<header>a</header>",
        "<!--><head>@</head>",
        "<!doctype html>\n@<title>a</title>",
        "@text",
        "@",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn finds_the_same_place_however_the_page_is_cut(page in 0..PAGES.len(), size in 1..40usize) {
            let mut injector = Injector::new("@".into());
            let html = PAGES[page].replace('@', "");
            let mut out: Vec<u8> =
                html.as_bytes().chunks(size).flat_map(|it| injector.pass(Bytes::copy_from_slice(it))).collect();
            out.extend(injector.finish());
            prop_assert_eq!(String::from_utf8_lossy(&out), PAGES[page]);
        }
    }
}
