//! Puts a script into a stream of HTML, ahead of every other script and of any `<meta>` policy.

use bytes::Bytes;
use memchr::memmem;

/// Past this much of comments, the script goes in where the markup is whole.
const MAX_HELD_BYTES: usize = 1 << 20;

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
    let mut at = if html.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
    loop {
        let rest = html[at..].trim_ascii_start();
        at = html.len() - rest.len();
        if rest.len() < "<head>".len() {
            return Err(at);
        }
        let is_tag = |name: &[u8]| {
            rest[..5].eq_ignore_ascii_case(name) && (rest[5] == b'>' || rest[5].is_ascii_whitespace())
        };
        if rest.starts_with(b"<!--") {
            at += 2 + memmem::find(&rest[2..], b"-->").ok_or(at)? + 3;
        } else if rest.starts_with(b"<!") || rest.starts_with(b"<?") || is_tag(b"<html") {
            at += tag_length(rest).ok_or(at)?;
        } else if is_tag(b"<head") {
            return Ok(at + tag_length(rest).ok_or(at)?);
        } else {
            return Ok(at);
        }
    }
}

fn tag_length(tag: &[u8]) -> Option<usize> {
    let mut quote = None;
    let is_end = |&byte: &u8| {
        match (quote, byte) {
            (None, b'"' | b'\'') => quote = Some(byte),
            (Some(open), _) if open == byte => quote = None,
            _ => {}
        }
        quote.is_none() && byte == b'>'
    };
    tag.iter().position(is_end).map(|at| at + 1)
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
