//! Secrets that recur without their names.

use std::sync::Arc;

use oriel_mask::{Echoes, KnownSecrets, Masker, Rules};

/// The second payload as it is shown, after the first has been seen.
fn after(first: &str, second: &str) -> String {
    let (mut echoes, masker) = (Echoes::default(), Masker::default());
    echoes.learn(first.as_bytes());
    echoes.masker_for(second.as_bytes(), &masker).mask_str(second).into_owned()
}

#[test]
fn a_named_secret_is_masked_where_it_recurs() {
    for first in [
        r#"{"password":"tulip&81x"}"#,
        r#"{"text":"{\"accessToken\":\"tulip&81x\"}"}"#,
        "DB_PASSWORD=tulip&81x\n",
        r#"{"headers":{"Authorization":"Bearer tulip&81x"}}"#,
        "https://a.test/?api_key=tulip%2681x",
    ] {
        let shown = after(first, r#""no tulip&81x, /tulip%2681x or tulip\u002681x""#);
        assert_eq!(shown, r#""no [redacted], /[redacted] or [redacted]""#, "{first}");
    }
}

#[test]
fn so_are_the_pieces_that_an_ellipsis_or_a_wrapped_line_leaves() {
    let first = r#"{"password":"wolf-correct-horse-b4ttery","secret":"Sunshine!Wolf","apiKey":"postgres-7Kq2xW9z","pwd":"Zq8nK4w9Xp2Lm7Rt"}"#;
    for (second, shown) in [
        (r#"{"e":"'an...-correct-horse-b4ttery'}"}"#, r#"{"e":"'an...[redacted]'}"}"#),
        (r#"{"e":"got=postgres-7Kq…, Sunshine!Wolf"}"#, r#"{"e":"got=[redacted]…, [redacted]"}"#),
        ("│ 8nK4w9Xp2L │", "│ [redacted] │"),
        (
            r#"{"e":"a\n...nK4w9Xp2Lm7Rt","f":"a\nK4w9Xp2Lm7Rt"}"#,
            r#"{"e":"a\n...[redacted]","f":"a[redacted]"}"#,
        ),
        (r#"{"t":"Loading...","p":"postgres-7Kq2"}"#, r#"{"t":"Loading...","p":"postgres-7Kq2"}"#),
        ("profile wolf-correct-horse", "profile wolf-correct-horse"),
        ("postgres is a correct-horse...", "postgres is a correct-horse..."),
    ] {
        assert_eq!(after(first, second), shown);
    }
}

#[test]
fn what_may_be_ordinary_data_teaches_nothing() {
    for (name, value) in [
        ("password", "postgres"),
        ("password", "At least 8 characters"),
        ("password", "current-password"),
        ("secret", "notifications/progress"),
        ("token", "punctuation.operator"),
        ("sessionId", "0f8fad5b-d9cb-469f-a165-70867728950e"),
        ("progressToken", "abc123def456"),
    ] {
        assert_eq!(after(&format!(r#"{{"key":1,"{name}":"{value}"}}"#), value), value);
    }
    assert_eq!(after(r#"{"key":1,"credentials":{"user":"ann1984x"}}"#, "ann1984x"), "ann1984x");
}

#[test]
fn a_secret_that_stays_under_its_name_needs_no_note() {
    let (mut echoes, payload) = (Echoes::default(), br#"{"password":"tulip-81x"}"#);
    echoes.learn(payload);
    assert_eq!(echoes.found_in(payload), [b""; 0]);
    assert_eq!(echoes.found_in(b"bad tulip-81x"), [b"tulip-81x"]);
}

#[test]
fn a_secret_that_came_bare_just_before_its_name_is_noted() {
    let named = br#"{"text":"+DB_PASSWORD=tulip-81x"}"#;
    for (earlier, is_noted) in [(r#"{"newText":"tulip-81x"}"#, true), (r#"{"token":"tulip-81x"}"#, false)] {
        for others in [0, 400] {
            let mut echoes = Echoes::default();
            (0..300).for_each(|_| echoes.learn(&[b'a'; 40]));
            echoes.learn(earlier.as_bytes());
            (0..others).for_each(|_| echoes.learn(&[b'a'; 30]));
            echoes.learn(named);
            assert_eq!(echoes.found_in(named) == [b"tulip-81x"], is_noted, "{earlier} {others}");
        }
    }
}

#[test]
fn few_and_many_known_values_are_found_alike() {
    for count in [2, 500] {
        let values: Vec<String> =
            (0..count).map(|at| format!("a\"{at}-tulip")).chain(["пароль!".into()]).collect();
        let known = KnownSecrets::exactly(values.iter().map(String::as_bytes));
        let masked = Masker::default().knowing(Arc::new(known));
        let text = r#"a\"1-tulip, a%220-tulip, a"x-tulip, пароль!"#;
        assert_eq!(masked.mask_str(text), r#"[redacted], [redacted], a"x-tulip, [redacted]"#);
    }
}

#[test]
fn the_projects_rules_say_what_a_text_names() {
    let rules = Rules { secret_names: vec!["tenant".into()], unmask: vec!["secret".into()], entropy: None };
    let text = r#"{"tenant":"tulip-81x","secret":"tulip-82x"}"#;
    assert!(Masker::new(rules).secrets_in(text).values().eq([b"tulip-81x"]));
    assert_eq!(Masker::off().secrets_in(text).values().len(), 0);
}
