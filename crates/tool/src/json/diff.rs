//! How two JSON values differ, by structure: key order, spacing and escapes do not count.

use oriel_mask::{MASK, may_stand_for};
use serde::Serialize;

use super::Decimal;
use super::path::{Level, Step};

const MAX_CHANGES: usize = 500;
/// Below this, two values that are written differently are one change.
const MAX_DEPTH: usize = 64;
const SHOWN_BYTES: usize = 600;
/// How much of two strings' common start is shown before the place where they part.
const LEAD_BYTES: usize = 80;

type Ignores<'a> = &'a dyn Fn(&[Step]) -> bool;

/// The differences between two values, up to a limit.
#[derive(Debug, Default, Serialize)]
pub struct Comparison {
    pub changes: Vec<Change>,
    /// Differences beyond those listed.
    pub omitted: u64,
}

/// One place where two values differ. A side that has nothing there is `None`.
#[derive(Debug, Serialize)]
pub struct Change {
    pub kind: ChangeKind,
    /// It leads into JSON inside strings too.
    pub path: Vec<Step>,
    /// JSON text, shortened if it is long.
    pub left: Option<String>,
    pub right: Option<String>,
}

/// What became of a value between the left and the right.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum ChangeKind {
    Added,
    Removed,
    Changed,
    /// The two look alike only because a secret is masked, so whether they are equal is not known.
    Masked,
}

/// Compares masked JSON texts. `None` is a value that is absent.
pub fn compare(left: Option<&str>, right: Option<&str>) -> Comparison {
    compare_ignoring(left, right, &|_| false)
}

/// Leaves out the paths that `ignores` takes, with all that is below them.
pub fn compare_ignoring(left: Option<&str>, right: Option<&str>, ignores: Ignores<'_>) -> Comparison {
    let mut comparison = Comparison::default();
    comparison.visit(&mut Vec::new(), left, right, ignores);
    comparison
}

impl Comparison {
    fn visit(&mut self, path: &mut Vec<Step>, left: Option<&str>, right: Option<&str>, ignores: Ignores<'_>) {
        let (a, b) = match (left, right) {
            (None, None) => return,
            _ if ignores(path) => return,
            (None, _) => return self.note(ChangeKind::Added, path, left, right),
            (_, None) => return self.note(ChangeKind::Removed, path, left, right),
            (Some(a), Some(b)) if a == b && !a.contains(MASK) => return,
            (Some(a), Some(b)) => (a, b),
        };
        let unsure = if a == b { ChangeKind::Masked } else { ChangeKind::Changed };
        if path.len() >= MAX_DEPTH {
            return self.note(unsure, path, left, right);
        }
        let mut descend = |step, left, right| {
            path.push(step);
            self.visit(path, left, right, ignores);
            path.pop();
        };
        match (Level::of(a), Level::of(b)) {
            (Level::Object(a), Level::Object(b)) => {
                for key in a.keys().chain(b.keys().filter(|key| !a.contains_key(*key))) {
                    descend(
                        Step::Key(key.clone()),
                        a.get(key).map(|it| it.get()),
                        b.get(key).map(|it| it.get()),
                    );
                }
            }
            (Level::Array(a), Level::Array(b)) => {
                for index in 0..a.len().max(b.len()) {
                    descend(
                        Step::Index(index),
                        a.get(index).map(|it| it.get()),
                        b.get(index).map(|it| it.get()),
                    );
                }
            }
            (Level::Text(a), Level::Text(b)) if is_container(&a) && is_container(&b) => {
                self.visit(path, Some(a.trim()), Some(b.trim()), ignores);
            }
            (Level::Text(a), Level::Text(b)) if a == b && !a.contains(MASK) => {}
            (Level::Text(a), Level::Text(b)) if a == MASK || b == MASK || are_alike_but_for_masks(&a, &b) => {
                self.note(ChangeKind::Masked, path, left, right);
            }
            (Level::Scalar, Level::Scalar)
                if Decimal::parse(a).is_some_and(|a| Some(a) == Decimal::parse(b)) => {}
            _ => self.note(unsure, path, left, right),
        }
    }

    fn note(&mut self, kind: ChangeKind, path: &[Step], left: Option<&str>, right: Option<&str>) {
        if self.changes.len() >= MAX_CHANGES {
            self.omitted += u64::from(kind != ChangeKind::Masked);
            return;
        }
        let bytes = left.unwrap_or_default().bytes().zip(right.unwrap_or_default().bytes());
        let common = bytes.take_while(|(a, b)| a == b).count();
        let from = if common + LEAD_BYTES > SHOWN_BYTES { common - LEAD_BYTES } else { 0 };
        let [left, right] = [left, right].map(|json| json.map(|json| excerpt(json, from)));
        self.changes.push(Change { kind, path: path.to_vec(), left, right });
    }
}

/// Word by word, so that a mask at the end does not stand for the rest of another sentence.
fn are_alike_but_for_masks(a: &str, b: &str) -> bool {
    let [own, other] = [a, b].map(|it| it.split_inclusive(char::is_whitespace));
    own.clone().count() == other.clone().count()
        && own.zip(other).all(|(a, b)| may_stand_for(a, b) || may_stand_for(b, a))
}

fn is_container(text: &str) -> bool {
    matches!(Level::of(text), Level::Object(_) | Level::Array(_))
}

fn excerpt(json: &str, from: usize) -> String {
    let (from, to) = (json.floor_char_boundary(from), json.floor_char_boundary(from + SHOWN_BYTES));
    let dots = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{}{}", dots(from > 0), &json[from..to], dots(to < json.len()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::Path;

    fn changes(left: &str, right: &str) -> Vec<String> {
        let line = |change: Change| format!("{:?} {}", change.kind, Path::from_iter(change.path));
        compare(Some(left), Some(right)).changes.into_iter().map(line).collect()
    }

    #[test]
    fn order_spacing_escapes_and_number_forms_do_not_count() {
        assert_eq!(changes(r#"{"a":1,"b":["é"]}"#, r#"{ "b": ["\u00e9"], "a": 1.0 }"#), [""; 0]);
        assert_eq!(changes("[12345678901234567890123]", "[12345678901234567890124]"), ["Changed [0]"]);
        assert_eq!(changes("[1e21,1e-400]", "[1000000000000000000000,0]"), ["Changed [1]"]);
    }

    #[test]
    fn names_each_change_even_in_json_inside_a_string() {
        assert_eq!(
            changes(r#"{"a":1,"t":"{\"x\":[1]}","n":null}"#, r#"{"t":"{\"x\":[2,3]}","n":{},"b":1}"#),
            ["Removed a", "Changed t.x[0]", "Added t.x[1]", "Changed n", "Added b"]
        );
    }

    #[test]
    fn masked_values_are_neither_equal_nor_different() {
        let masked = r#"{"key":"[redacted]","url":"a?key=[redacted]","n":1}"#;
        assert_eq!(changes(masked, masked), ["Masked key", "Masked url"]);
        let refusal = r#"["no tenant '[redacted]', try [redacted]"]"#;
        assert_eq!(changes(refusal, r#"["no tenant 'acme', try other"]"#), ["Masked [0]"]);
        for other in [r#"["no region 'acme', try other"]"#, r#"["no tenant 'acme', try again later"]"#] {
            assert_eq!(changes(other, refusal), ["Changed [0]"]);
        }
    }

    #[test]
    fn long_strings_show_where_they_part_and_long_lists_say_what_is_left_out() {
        let text = |end| format!("\"{}{end}\"", "é".repeat(5000));
        let shown = compare(Some(&text("a")), Some(&text("b"))).changes.remove(0);
        assert!(shown.left.unwrap().ends_with("éa\"") && shown.right.unwrap().starts_with("…é"));

        let many = compare(Some("[]"), Some(&format!("[{}0]", "0,".repeat(599))));
        assert_eq!((many.changes.len(), many.omitted), (500, 100));
        let deep = |leaf| format!("{}{leaf}{}", "[".repeat(10_000), "]".repeat(10_000));
        assert_eq!(compare(Some(&deep(1)), Some(&deep(2))).changes.len(), 1);
    }
}
