//! Makes the two ends of a cut frame parse, so that its call still pairs.

const START_BYTES: usize = 16 << 10;

/// The first members of the message, closed off, and its last top-level members.
pub(crate) fn outline(start: &[u8], tail: &[u8]) -> String {
    let start = String::from_utf8_lossy(&start[..start.len().min(START_BYTES)]);
    let mut outline = unclosed_start(start.trim_start_matches('\u{feff}'));
    outline.push_str(last_members(&String::from_utf8_lossy(tail)).unwrap_or("}"));
    outline
}

/// Cuts at the last member boundary, and closes every bracket but the outermost.
fn unclosed_start(text: &str) -> String {
    let mut closers = String::new();
    let (mut end, mut closers_at_end) = (0, String::new());
    let (mut in_string, mut escaped) = (false, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' if in_string => escaped = true,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'{' | b'[' | b',' => {
                if byte != b',' {
                    closers.push(if byte == b'{' { '}' } else { ']' });
                }
                end = at + usize::from(byte != b',');
                closers_at_end.clone_from(&closers);
            }
            b'}' | b']' => drop(closers.pop()),
            _ => {}
        }
    }
    text[..end].chars().chain(closers_at_end.chars().skip(1).collect::<Vec<_>>().into_iter().rev()).collect()
}

fn last_members(tail: &str) -> Option<&str> {
    tail.match_indices(',')
        .map(|(at, _)| &tail[at..])
        .find(|rest| serde_json::from_str::<serde::de::IgnoredAny>(&format!("{{{}", &rest[1..])).is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_id_at_either_end() {
        assert_eq!(
            outline(br#"{"result":{"content":[{"type":"text","text":"a,\"{"#, br#"b, c"}]},"id":7}"#),
            r#"{"result":{"content":[{"type":"text"}]},"id":7}"#
        );
        assert_eq!(outline(br#"{"id":7,"result":{"text":"a"#, b"b\"}}\n"), r#"{"id":7,"result":{}}"#);
    }
}
