//! Source text in answers.

const MAX_CHARS: usize = 160;

/// With white space folded, and cut if long.
pub fn one_line(source: &str) -> String {
    let mut line = String::new();
    for word in source.split_whitespace() {
        line.extend([if line.is_empty() { "" } else { " " }, word]);
        if let Some((end, _)) = (line.len() > MAX_CHARS).then(|| line.char_indices().nth(MAX_CHARS)).flatten()
        {
            line.truncate(end);
            line.push('…');
            break;
        }
    }
    line
}

/// For `skip_serializing_if`.
pub fn is_false(value: &bool) -> bool {
    !value
}

/// Cuts a list, and gives the number of items that are left out, if any are.
pub fn cut_to<T>(list: &mut Vec<T>, most: usize) -> Option<usize> {
    let left_out = list.len().checked_sub(most).filter(|&count| count > 0);
    list.truncate(most);
    left_out
}
