//! Values without quotes, after a secret name. Here configuration and logs (`password: hunter2`) have to
//! be told from source code (`password: string`) and prose (`token: the token to use`).

use std::ops::Range;

use crate::MASK;
use crate::code::{TYPES, is_expression, is_minified, is_type_name, is_variable_name};
use crate::names::{Kind, is_extension_header, is_plain_name, last_word};
use crate::separators::Separator;
use crate::text::{
    byte_at, byte_before, contains, has_digit, is_among, is_blank, is_identifier, is_line_end, is_upper_case,
    is_word, skip, skip_back,
};
use crate::values::{
    is_folder, is_literal, is_number, is_random, is_reference, is_secret_number, scheme_length, secret_part,
};

/// A value is judged by this many bytes, which keeps a run of near misses linear.
const SAMPLE: usize = 96;

const PROSE: &str = "a an the this that your our its is are was be to of for in if or and not with from as by \
    when will can must should may use used uses flag option options argument parameter instead required optional \
    missing invalid expired expected unexpected incorrect empty set unset found failed error new await \
    async function typeof mut impl dyn yield lambda";

pub(crate) struct Assignment<'a> {
    pub text: &'a [u8],
    pub name: Range<usize>,
    pub separator: Separator,
    pub value: usize,
    pub kind: Kind,
}

impl Assignment<'_> {
    /// The secret, if the value is one.
    pub fn secret(&self) -> Option<Range<usize>> {
        let text = self.text;
        let sampled = &text[..text.len().min(self.value + SAMPLE)];
        let start = self.value + scheme_length(&sampled[self.value..]);
        if text[start..].starts_with(MASK.as_bytes()) {
            return None;
        }
        if let Some(block) = self.yaml_block() {
            return Some(block);
        }
        let word = &text[start..self.word_end(sampled, start)];
        if word.is_empty()
            || is_literal(word)
            || is_reference(word)
            || self.is_computed(&sampled[start..], word)
        {
            return None;
        }
        if self.kind == Kind::Header && self.separator == Separator::Colon {
            let is_credential = start > self.value && !is_among(word, PROSE) && !is_among(word, "token")
                || word.contains(&b'=') && word[0] != b'=';
            if is_credential {
                return Some(start..header_end(text, start));
            }
        }
        let is_secret = if is_number(word) {
            is_secret_number(self.kind, word)
                && (word.len() >= 4 + usize::from(self.separator == Separator::Is) || self.is_variable())
        } else {
            let is_setting = self.is_variable() || self.separator == Separator::Space;
            let kind = if self.kind == Kind::Token && is_setting { Kind::Secret } else { self.kind };
            secret_part(kind, word).is_some() && self.is_data(word, start + word.len())
        };
        is_secret.then(|| start..self.phrase_end(self.word_end(text, start)))
    }

    fn name(&self) -> &[u8] {
        &self.text[self.name.clone()]
    }

    /// An environment variable or a flag, whose value is data whatever it looks like.
    fn is_variable(&self) -> bool {
        self.separator == Separator::Equals && (is_upper_case(self.name()) || self.name().starts_with(b"-"))
    }

    /// A variable's value may start with any sign. Only a shell's substitution or a call computes it.
    fn is_computed(&self, rest: &[u8], word: &[u8]) -> bool {
        let is_call =
            word.ends_with(b"(") || word.ends_with(b"[") || contains(word, "()") || contains(word, "${");
        let may_be_code = !self.is_variable() || is_call || b"$`{<%".contains(&word[0]);
        word == b"void"
            || may_be_code
                && (is_expression(rest, word) || is_minified(self.text, self.name.start..self.value))
    }

    fn starts_line(&self) -> bool {
        is_line_end(byte_before(self.text, skip_back(self.text, self.name.start, is_indent)))
    }

    fn ends_line(&self, at: usize) -> bool {
        let next = byte_at(self.text, skip(self.text, at, is_blank));
        is_line_end(next) || next == b'#'
    }

    /// The end of the value's first word, less the punctuation of what surrounds it.
    fn word_end(&self, text: &[u8], start: usize) -> usize {
        let is_whole_line = self.starts_line() && (self.is_variable() || self.separator == Separator::Colon);
        let mut end = start;
        while let Some(&byte) = text.get(end).filter(|&&byte| byte > b' ') {
            let is_boundary = match byte {
                b'"' | b'\'' | b'`' => !is_whole_line || !is_identifier(byte_at(text, end + 1)),
                b',' if self.text[..self.value].ends_with(b":") && starts_member(text, end + 1) => true,
                b'&' | b';' | b',' => !is_whole_line && starts_assignment(text, end + 1),
                b'<' => byte_at(text, end + 1) == b'/',
                _ => false,
            };
            if is_boundary {
                break;
            }
            end += 1;
        }
        let word = &text[start..end];
        let closes_outer = |byte| match byte {
            b')' => !word.starts_with(b"$(") && !is_whole_line,
            b']' | b'}' => !matches!(word[0], b'$' | b'{') && !is_whole_line,
            _ => matches!(byte, b',' | b';' | b'\\'),
        };
        start + skip_back(word, word.len(), closes_outer)
    }

    /// Whether a word that could be a secret is one, rather than a type, a variable or prose.
    fn is_data(&self, word: &[u8], end: usize) -> bool {
        if self.is_variable() {
            return !word.starts_with(b"process.env") && !is_ellipsis(word);
        }
        // No word of a sentence and no name in code is this long.
        if word.len() > SAMPLE / 2 && !word.iter().copied().all(is_word) {
            return true;
        }
        if self.separator == Separator::Is {
            return has_digit(word)
                && (is_random(word)
                    || word.len() >= 7 && !word.contains(&b'-') && !contains(word, "base64"));
        }
        if self.separator == Separator::Space {
            let is_placeholder = is_upper_case(word) && is_plain_name(word) || b"-<[|".contains(&word[0]);
            return !is_placeholder && !is_among(word, PROSE) && !is_ellipsis(word) && !is_folder(word);
        }
        let stem = &word[..skip_back(word, word.len(), |byte| b".:!?)".contains(&byte))];
        if is_among(stem, TYPES) || is_among(stem, PROSE) || is_literal(stem) || self.is_declared(stem, end) {
            return false;
        }
        if word.len() >= 20 && is_random(word) && !is_variable_name(word) {
            return true;
        }
        let is_laid_out = match self.separator {
            Separator::Equals => !b",)".contains(&byte_at(self.text, end)) && !is_variable_name(word),
            Separator::Colon => {
                let is_spaced = self.value > self.name.end + 1 || is_extension_header(self.name());
                is_spaced && self.starts_line() && self.ends_line(self.phrase_end(end))
            }
            // `self.password` is code, and `spring.datasource.password` a property.
            _ => {
                self.starts_line()
                    && self.ends_line(end)
                    && memchr::memchr_iter(b'.', self.name()).count() != 1
            }
        };
        if !stem.iter().any(u8::is_ascii_alphabetic) && !is_laid_out {
            return false;
        }
        if has_digit(word) && !is_variable_name(stem) {
            return is_laid_out || self.separator != Separator::SpacedEquals || self.ends_line(end);
        }
        // Without digits it is a name in code or a word in a sentence, unless it is laid out as a setting.
        let is_code = is_variable_name(stem) && stem.contains(&b'.')
            || is_type_name(word)
            || self.repeats_name(word)
            || !stem.iter().any(u8::is_ascii_alphanumeric) && stem.is_ascii();
        is_laid_out
            && !is_code
            && (self.kind != Kind::Token || is_upper_case(self.name()) || word.len() >= 12)
    }

    /// A name in a declaration, a parameter list or a statement: `token: Sha256,` or `KEY: Id2 = 1;`.
    fn is_declared(&self, stem: &[u8], end: usize) -> bool {
        let name = &stem[..skip(stem, 0, |byte| is_identifier(byte) || byte == b'.')];
        let ends_object = byte_at(self.text, skip(self.text, end, |byte| byte.is_ascii_whitespace())) == b'}';
        let ends_statement = b",;".contains(&byte_at(self.text, end)) && self.ends_line(end + 1)
            || ends_object && self.ends_line(end) && !has_digit(name);
        let is_operand = ends_statement && self.separator != Separator::Equals && !is_random(name);
        name.len() == stem.len() && (is_operand || self.text[end..].starts_with(b" = "))
            || stem[name.len()..].starts_with(b")") && !has_digit(name)
            || stem.starts_with(b"0x") && stem.len() <= 10
    }

    /// `token = token`, `password = new_password`
    fn repeats_name(&self, word: &[u8]) -> bool {
        self.separator != Separator::Colon
            && (last_word(word).eq_ignore_ascii_case(last_word(self.name())) && !word.contains(&b'-')
                || self.separator == Separator::SpacedEquals && word.contains(&b'_'))
    }

    /// A password that has a line to itself may go on for several words.
    fn phrase_end(&self, word_end: usize) -> usize {
        let is_password = is_among(last_word(self.name()), "password passwd passphrase phrase pass secret");
        if !is_password || !self.starts_line() || self.separator == Separator::Space {
            return word_end;
        }
        let is_phrase =
            |byte: u8| byte.is_ascii_alphanumeric() || b" !@*?".contains(&byte) || !byte.is_ascii();
        let end = skip(self.text, word_end, is_phrase);
        let mut words = self.text[word_end..end].split(|&byte| byte == b' ');
        let is_sentence = self.separator == Separator::Colon && words.any(|word| is_among(word, PROSE));
        if self.ends_line(end) && !is_sentence { skip_back(self.text, end, is_blank) } else { word_end }
    }

    /// The indented lines after `password: |`.
    fn yaml_block(&self) -> Option<Range<usize>> {
        let text = self.text;
        if self.separator != Separator::Colon || !matches!(byte_at(text, self.value), b'|' | b'>') {
            return None;
        }
        let mut end = skip(text, self.value + 1, |byte| b"+- ".contains(&byte));
        if !is_line_end(byte_at(text, end)) || !self.starts_line() || self.kind == Kind::Opaque {
            return None;
        }
        let indent = self.name.start - skip_back(text, self.name.start, |byte| !is_line_end(byte));
        // A diff or a listing has a gutter on every line. A list's dash is none.
        let margin = &text[self.name.start - indent..self.name.start];
        let has_gutter = margin.starts_with(b"-") || margin.iter().any(|byte| !b" \t-".contains(byte));
        let is_margin = if has_gutter { is_indent } else { is_blank };
        let mut start = None;
        loop {
            let line = skip(text, end, is_line_end);
            let column = line + indent;
            if !is_blank(byte_at(text, column)) || !text[line..column].iter().copied().all(is_margin) {
                return start.map(|start| start..end);
            }
            start.get_or_insert(skip(text, column, is_blank));
            end = skip(text, column, |byte| !is_line_end(byte));
        }
    }
}

/// Line numbers and the signs of lists, diffs, comments and traces may start a line too.
fn is_indent(byte: u8) -> bool {
    b" \t-+#<>|".contains(&byte) || byte.is_ascii_digit() || !byte.is_ascii()
}

/// The end of a header's line, less a quote that closes around the header.
fn header_end(text: &[u8], start: usize) -> usize {
    let word_end = skip(text, start, |byte| byte > b' ' && !b"\"'`".contains(&byte));
    let unpadded = &text[start..skip_back(text, word_end, |byte| byte == b'=').max(start)];
    let has_parameters =
        unpadded.contains(&b'=') || byte_at(text, word_end) == b'"' && text[word_end - 1] == b'=';
    if !has_parameters {
        return skip_back(text, word_end, |byte| b",;)]}".contains(&byte)).max(start);
    }
    skip_back(text, skip(text, word_end, |byte| !is_line_end(byte) && byte != b'`'), is_blank)
}

fn starts_assignment(text: &[u8], at: usize) -> bool {
    let end = skip(text, at, |byte| is_word(byte) || byte == b' ');
    end > at && byte_at(text, end) == b'=' || byte_at(text, at) == b'&'
}

fn starts_member(text: &[u8], at: usize) -> bool {
    let end = skip(text, at, |byte| is_identifier(byte) || byte == b'$');
    end > at && byte_at(text, end) == b':'
}

fn is_ellipsis(word: &[u8]) -> bool {
    word == b"..." || word == "…".as_bytes()
}
