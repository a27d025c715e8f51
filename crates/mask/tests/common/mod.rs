//! Case notation, and pieces from which keys are put together so that no literal looks like a live one.
#![allow(dead_code)]

pub const RANDOM: &str = "q7Zp2LmX9vKd4RtB8nWc3YhF6sJg1AeU5oTi";
pub const PEM_LINE: &str = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7abcdEFGH1234";
pub const JWT: [&str; 3] = ["eyJhbGciOiJIUzI1NiJ9", "eyJzdWIiOiJhbm4ifQ", "c2lnbmF0dXJl-_x"];

/// The input and the expected output of a case, in which `«…»` marks a secret and `‹…›` a secret number.
pub fn split(case: &str) -> (String, String) {
    let mut expected = String::new();
    for part in case.split_inclusive(['«', '»', '‹', '›']) {
        expected += match part.chars().last() {
            Some('»') => "[redacted]",
            Some('›') => "\"[redacted]\"",
            _ => part.trim_end_matches(['«', '‹']),
        };
    }
    (case.replace(['«', '»', '‹', '›'], ""), expected)
}
