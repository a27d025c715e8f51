//! Seeded properties, over text that is dense in the names and punctuation that the scanner reacts to.

mod common;

use std::borrow::Cow;

use common::{PEM_LINE, RANDOM};
use oriel_mask::{KnownSecrets, MASK, Masker, scrub_command, scrub_header, scrub_oauth_body, scrub_url};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "password", "token", "API_KEY", "Authorization", "credentials", "pin", "name", "value", "type", "--token",
    "-u", "Bearer ", "Basic ", "Cookie: ", "https://", "a.test", "/mcp", "ghp_", "eyJhbGciOiJI.", RANDOM,
    PEM_LINE, "-----BEGIN", " PRIVATE KEY-----", "-----END", MASK, "abc1", "x", "b", "1234", "true", "é", "😀",
    "\"", "\"", "'", "`", "\\", "\\\"", "\\n", "\\u00", "\\ud83d", "%22", "%3D", "%C3", "%", ":", ": ", "=", "=",
    " = ", " ", " ", "\n", "\r", "\t", "\x1b[", ",", ";", "&", "?", "#", "@", "/", "|", "$", ".", "-", "{", "}",
    "[", "]", "(", ")", "<", ">", "</", "<script>", "</script>", "...", "...ken': '", " VALUES ", "auth=(", "ENV ",
];

fn soup(most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(select(PIECES), 0..most).prop_map(|pieces| pieces.concat())
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        any::<Option<bool>>().prop_map(Value::from),
        any::<i32>().prop_map(Value::from),
        select(&[1e300, -2.5e-30, 0.5][..]).prop_map(Value::from),
        soup(3).prop_map(Value::from),
        soup(12).prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 32, 4, |inner| {
        let key = prop_oneof![select(&PIECES[..10]).prop_map(str::to_owned), soup(4)];
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((key, inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

/// A JSON string in one of the spellings that encoders use.
fn quote(text: &str, style: u8) -> String {
    match style {
        0 => json!(text).to_string(),
        1 => json!(text).to_string().replace('/', "\\/").replace('&', "\\u0026"),
        _ => format!("\"{}\"", text.encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect::<String>()),
    }
}

fn wrap(text: String, styles: &[u8]) -> String {
    styles.iter().fold(text, |text, &style| format!("{{\"text\": {}}}", quote(&text, style)))
}

fn config() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn json_stays_valid_at_every_level(value in any_json(), pretty: bool, styles in prop::collection::vec(0..2u8, 0..3)) {
        let input = wrap(if pretty { format!("{value:#}") } else { value.to_string() }, &styles);
        let mut masked = Masker::default().mask_str(&input).into_owned();
        for _ in &styles {
            masked = serde_json::from_str::<Value>(&masked)?["text"].as_str().unwrap().to_owned();
        }
        serde_json::from_str::<Value>(&masked)?;
    }

    #[test]
    fn masking_is_idempotent_and_marked(text in soup(40)) {
        let masker = Masker::default();
        let (masked, marks) = masker.mask_marked(text.as_bytes());
        prop_assert!(matches!(masker.mask(&masked), Cow::Borrowed(_)));
        prop_assert!(str::from_utf8(&masked).is_ok());
        prop_assert_eq!(marks.is_empty(), *masked == *text.as_bytes());
        prop_assert_eq!(marks.is_empty(), matches!(masked, Cow::Borrowed(_)));
        prop_assert!(marks.into_iter().all(|mark| masked[mark] == *MASK.as_bytes()));
    }

    #[test]
    fn planted_secrets_vanish_at_any_depth(
        secret in "[a-z]{4}[0-9][A-Za-z0-9]{20,30}",
        place in select(&[
            r#"{"password":"§"}"#, "{'api_key': '§'}", "A=1\nMY_TOKEN=§\n", "db:\n  secret: §", "Cookie: a=§",
            "run --token §", "https://a:§@b.test/", "/a?b=1&token=§", "sent Bearer §", "found ghp_§",
            r#"[{"value":"§","name":"X-Api-Key"}]"#,
        ][..]),
        neighbour in any_json(),
        styles in prop::collection::vec(0..3u8, 1..4),
    ) {
        let frame = |secret| format!("[{neighbour},{}]", wrap(place.replace('§', secret), &styles));
        let input = frame(&secret);
        let mut masked = serde_json::from_str::<Value>(&Masker::default().mask_str(&input))?[1].take();
        for _ in 1..styles.len() {
            masked = serde_json::from_str(masked["text"].as_str().unwrap())?;
        }
        let text = masked["text"].as_str().unwrap();
        prop_assert!(text.contains(MASK) && !text.contains(&secret[..8]), "{text}");
    }

    #[test]
    fn a_frame_cut_anywhere_keeps_its_secret(cut in 0..120usize, styles in prop::collection::vec(0..2u8, 0..3)) {
        let frame = wrap(r#"{"id":1,"password":"QQQQQQQQ","n":2}"#.to_owned(), &styles);
        prop_assert!(!Masker::default().mask_str(&frame[..cut.min(frame.len())]).contains('Q'));
    }

    #[test]
    fn nothing_panics(text in soup(30), noise: Vec<u8>, at: prop::sample::Index) {
        let mut bytes = text.clone().into_bytes();
        let at = at.index(bytes.len() + 1);
        bytes.splice(at..at, noise.into_iter().take(4));
        let args: Vec<String> = text.split('\t').map(str::to_owned).collect();
        Masker::default().mask(&bytes);
        scrub_oauth_body(&bytes);
        scrub_url(&text);
        scrub_header("Mcp-Param-Token", &text);
        scrub_header(&text, &text);
        KnownSecrets::from_process([("TOKEN".to_owned(), text.clone())], &args).scrub(&bytes);
        prop_assert_eq!(scrub_command(&args).len(), args.len());
    }
}
