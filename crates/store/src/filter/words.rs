//! Splits a filter into words.

use super::KEYS;
use crate::{Error, Result};

#[derive(Debug, PartialEq)]
pub(super) struct Word {
    pub negated: bool,
    /// In lower case. Text has none.
    pub key: Option<String>,
    pub values: Vec<String>,
}

pub(super) fn split(text: &str) -> Result<Vec<Word>> {
    let mut words = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let word;
        (word, rest) = take_word(rest, char::is_whitespace)?;
        words.extend(word);
        rest = rest.trim_start();
    }
    Ok(words)
}

/// An argument with spaces is a whole filter (`'tool:a slower:1s'`) or one term (`"some text"`).
pub(super) fn split_argument(arg: &str, is_alone: bool) -> Result<Vec<Word>> {
    let is_term =
        |word: &str| split_key(word.trim_start_matches('-')).is_some_and(|(key, _)| KEYS.contains(&&*key));
    let terms = arg.split_whitespace().filter(|word| is_term(word)).count();
    let has_spaces = arg.trim().contains(char::is_whitespace);
    if !has_spaces || arg.contains('"') || terms > 1 || (terms == 1 && (is_alone || !is_term(arg))) {
        return split(arg);
    }
    if terms == 0 {
        return Ok(vec![Word { negated: false, key: None, values: vec![arg.into()] }]);
    }
    Ok(take_word(arg, |_| false)?.0.into_iter().collect())
}

fn take_word(text: &str, ends_word: impl Fn(char) -> bool) -> Result<(Option<Word>, &str)> {
    // "-32601" is an error code, not a negation.
    let negated =
        text.strip_prefix('-').filter(|rest| rest.starts_with(|c: char| c.is_alphabetic() || c == '"'));
    let text = negated.unwrap_or(text);
    let (key, text) = split_key(text).map_or((None, text), |(key, rest)| (Some(key), rest));

    let (mut values, mut value) = (Vec::new(), String::new());
    let mut chars = text.chars();
    let mut has_quotes = false;
    while let Some(next) = chars.next().filter(|&next| !ends_word(next)) {
        match next {
            '"' if value.is_empty() && !is_json_key(chars.as_str()) => {
                has_quotes = true;
                take_quoted(&mut chars, &mut value)?;
            }
            ',' if key.is_some() => values.push(std::mem::take(&mut value)),
            _ => value.push(next),
        }
    }
    let key = key.or_else(|| (value == "last" && !has_quotes).then(|| "session".into()));
    let is_blank = key.is_none() && value.is_empty();
    values.push(value);
    Ok(((!is_blank).then_some(Word { negated: negated.is_some(), key, values }), chars.as_str()))
}

/// Whether a quote opens pasted JSON, as in `"isError":true`, which is searched for as it stands.
fn is_json_key(after_quote: &str) -> bool {
    after_quote.split_once('"').is_some_and(|(key, rest)| !key.ends_with('\\') && rest.starts_with(':'))
}

fn take_quoted(chars: &mut std::str::Chars<'_>, value: &mut String) -> Result<()> {
    loop {
        match chars.next() {
            Some('"') => return Ok(()),
            Some('\\') if chars.as_str().starts_with(['"', '\\']) => value.extend(chars.next()),
            Some(next) => value.push(next),
            None => return Err(Error::Invalid("a quote in the filter is not closed".into())),
        }
    }
}

/// `https://…` and `C:\…` are text.
fn split_key(word: &str) -> Option<(String, &str)> {
    let (key, rest) = word.split_once(':')?;
    let is_key =
        key.len() > 1 && key.bytes().all(|byte| byte.is_ascii_alphabetic()) && !rest.starts_with("//");
    is_key.then(|| (key.to_ascii_lowercase(), rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn show(words: Result<Vec<Word>>) -> Vec<String> {
        let show = |word: Word| {
            format!(
                "{}{}={}",
                if word.negated { "-" } else { "" },
                word.key.unwrap_or_default(),
                word.values.join("|")
            )
        };
        words.unwrap().into_iter().map(show).collect()
    }

    #[test]
    fn splits_keys_lists_quotes_and_negations() {
        assert_eq!(
            show(split(r#"last -Tool:a,"b, c" "last" -"x y" -32601 https://a.test/?b,c "isError":true"#)),
            [
                "session=last",
                "-tool=a|b, c",
                "=last",
                "-=x y",
                "=-32601",
                "=https://a.test/?b,c",
                "=\"isError\":true"
            ]
        );
    }

    #[test]
    fn an_argument_is_a_phrase_a_term_or_a_whole_filter() {
        assert_eq!(show(split_argument("error: no such file", true)), ["=error: no such file"]);
        assert_eq!(show(split_argument("server:my notes", false)), ["server=my notes"]);
        assert_eq!(show(split_argument("tool:a oops", true)), ["tool=a", "=oops"]);
        assert_eq!(show(split_argument("tool:a slower:1s", false)), ["tool=a", "slower=1s"]);
    }
}
