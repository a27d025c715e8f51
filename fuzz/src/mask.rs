//! Redaction.

use std::sync::LazyLock;

use oriel_mask::{KnownSecrets, MASK, Masker, StderrScrubber};
use serde_json::{Value, json};

static MASKER: LazyLock<Masker> = LazyLock::new(Masker::default);

pub fn mask(bytes: &[u8]) {
    let (masked, marks) = MASKER.mask_marked(bytes);
    let text = String::from_utf8_lossy(bytes);
    assert_eq!(String::from_utf8_lossy(&MASKER.mask(&masked)), String::from_utf8_lossy(&masked));
    assert_eq!(marks.is_empty(), *masked == *bytes);
    assert!(marks.into_iter().all(|mark| masked[mark] == *MASK.as_bytes()));
    assert!(str::from_utf8(bytes).is_err() || str::from_utf8(&masked).is_ok());

    if text.parse::<Value>().is_ok() {
        masked_json(&text);
    }
    // Whatever comes before it in a message, a secret is found.
    let message = masked_json(&json!({ "text": text, "more": { "password": "hunter22" } }).to_string());
    assert_eq!(message["more"]["password"], MASK);

    let words: Vec<String> = text.split(' ').map(String::from).collect();
    assert_eq!(oriel_mask::scrub_command(&words).len(), words.len());
    oriel_mask::scrub_url(&text);
    oriel_mask::scrub_server_url(&text);
    oriel_mask::scrub_header(&words[0], &text);
    oriel_mask::scrub_oauth_body(bytes);
    let mut stderr = StderrScrubber::new(KnownSecrets::from_process([], &words));
    for line in bytes.split_inclusive(|&byte| byte == b'\n') {
        stderr.scrub(line);
    }
}

fn masked_json(json: &str) -> Value {
    let masked = MASKER.mask_str(json);
    masked.parse().unwrap_or_else(|error| panic!("{error}: {json} became {masked}"))
}
