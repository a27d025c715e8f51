//! Masks a panel's HTML so that it still runs. In a minified script `token:e(t)` reads like a secret, and a
//! mask there is a syntax error, so of a script only the string literals that could be a credential are masked.

use std::sync::LazyLock;

use oriel_mask::Masker;
use regex::{Captures, Regex};

static PATTERNS: LazyLock<Result<(Regex, Regex), regex::Error>> = LazyLock::new(|| {
    let script = Regex::new(r"(?is)(<script(?-u:\b)[^>]*>)(.*?)</script")?;
    let named_literal =
        r#"(?-u)((?:[\w$-]+["']?\s*[:=]\s*)?)(["'`])((?:Bearer |Basic )?[\w.:/@+=?&%~-]{6,})["'`]"#;
    Ok((script, Regex::new(named_literal)?))
});

/// Shorter ones without a digit are words such as `same-origin`.
const LONG_LITERAL: usize = 16;

pub fn masked_html(html: &str, masker: &Masker) -> anyhow::Result<String> {
    let (script, named_literal) = PATTERNS.as_ref().map_err(Clone::clone)?;
    let mask_literal = |found: &Captures<'_>| {
        let (whole, [name, quote, value]) = found.extract();
        let is_word = value.len() < LONG_LITERAL && !value.contains(|it: char| it.is_ascii_digit());
        let masked = if is_word { whole.into() } else { masker.mask_str(whole) };
        let is_still_a_literal = masked.starts_with(&format!("{name}{quote}")) && masked.ends_with(quote);
        if is_still_a_literal { masked.into_owned() } else { whole.to_owned() }
    };
    let (mut masked, mut done) = (String::with_capacity(html.len()), 0);
    for found in script.captures_iter(html).filter(|found| !found[1].contains("json")) {
        let Some(code) = found.get(2) else { continue };
        masked += &masker.mask_str(&html[done..code.start()]);
        masked += &named_literal.replace_all(code.as_str(), mask_literal);
        done = code.end();
    }
    Ok(masked + &masker.mask_str(&html[done..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_credentials_and_leaves_code() {
        let key = format!("ghp_{}", "a1B2".repeat(9));
        let page = |key: &str, password: &str| {
            format!(
                r#"<p>{key}</p><script>f({{token:e(t),jwt:"JWT",credentials:"same-origin",password:"{password}"}},`{key}`)</script>"#
            )
        };
        let masked = masked_html(&page(&key, "hunter2"), &Masker::default()).unwrap();
        assert_eq!(masked, page(oriel_mask::MASK, oriel_mask::MASK));
    }
}
