//! The query, fragment and matrix parameters of URLs and form bodies.

use super::Scanner;
use crate::escapes::Escaping;
use crate::policy::Purpose;
use crate::text::{byte_at, is_word, skip_back};
use crate::url;
use crate::values::secret_part;

impl Scanner<'_> {
    /// Whether the `;` at `at` follows a URL's path, with or without a scheme, and so starts a matrix parameter.
    pub(super) fn is_in_path(&self, at: usize) -> bool {
        if at == self.path_end || self.policy.purpose == Purpose::Address {
            return true;
        }
        let rest = &self.text[self.path_end.min(at)..at];
        let start = skip_back(rest, rest.len(), |byte| is_word(byte) || matches!(byte, b'/' | b'%' | b'~'));
        byte_at(rest, start) == b'/'
    }

    pub(super) fn parameter(&mut self, start: usize) -> usize {
        let text = self.text;
        let Some(equals) = url::parameter_name_end(text, start) else { return start };
        if matches!(byte_at(text, equals + 1), b'"' | b'\'' | b'=') {
            return start;
        }
        let is_matrix = text[start - 1] == b';';
        let kind = Escaping::Percent
            .with_decoded(&text[start..equals], |name| url::parameter_kind(self.policy, name));
        let stops: &[u8] = if is_matrix { b"&#?;/" } else { b"&#" };
        let value = equals + 1..url::value_end(text, equals + 1, stops, self.policy.purpose);
        if is_matrix {
            self.path_end = value.end;
        }
        let raw = &text[value.clone()];
        if kind.is_some_and(|kind| secret_part(kind, raw).is_some())
            || url::encodes_secret(self.policy, raw, self.depth)
        {
            return self.add(value);
        }
        self.descend(Escaping::Percent, value.clone());
        value.end
    }
}
