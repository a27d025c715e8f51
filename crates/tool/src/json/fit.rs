//! Cuts JSON down to a size, so that it stays valid and each cut can be read on from.

use serde::Serialize;
use serde_json::Value;

use super::path::Level;
use super::{Path, Step};

/// A member that would get less than this is not worth starting.
const LEAST_SHARE: usize = 1000;
/// About what a [`Cut`] and the call that continues it take, beside the path, which appears twice.
const CUT_BYTES: usize = 150;
const MAX_DEPTH: usize = 24;

/// A string, array or object of which only a part is shown.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Cut {
    pub path: String,
    /// Where the rest starts: a count of characters, items or members.
    pub offset: usize,
    pub total: usize,
}

/// The value at `path`, from `offset` on, in about `bytes` bytes with its cuts.
pub fn fit(json: &str, path: &Path, offset: usize, bytes: usize) -> (String, Vec<Cut>) {
    let mut fitter = Fitter { out: String::new(), cuts: Vec::new() };
    fitter.write(json, path, offset, bytes, 0);
    (fitter.out, fitter.cuts)
}

struct Fitter {
    out: String,
    cuts: Vec<Cut>,
}

impl Fitter {
    fn write(&mut self, json: &str, path: &Path, offset: usize, bytes: usize, depth: usize) {
        if json.len() <= bytes && offset == 0 {
            return self.out.push_str(json);
        }
        let room = bytes.saturating_sub(CUT_BYTES + 2 * path.to_string().len());
        let (brackets, entries): (_, Vec<(Step, String, &str)>) = match Level::of(json) {
            Level::Text(text) => return self.write_text(&text, path, offset, room),
            // Such as a number of a million digits.
            Level::Scalar => return self.write_text(json, path, offset, room),
            Level::Array(items) => {
                let numbered = items.into_iter().enumerate();
                (
                    ['[', ']'],
                    numbered.map(|(index, item)| (Step::Index(index), String::new(), item.get())).collect(),
                )
            }
            Level::Object(members) => {
                let labelled = members.into_iter().map(|(key, value)| {
                    let label = format!("{}:", Value::from(key.as_str()));
                    (Step::Key(key), label, value.get())
                });
                (['{', '}'], labelled.collect())
            }
        };
        let rest = entries.get(offset..).unwrap_or_default();
        let sizes: Vec<usize> = rest.iter().map(|(_, label, value)| label.len() + value.len() + 1).collect();
        // An object keeps all its keys if it can. A list keeps whole items.
        let share =
            (brackets[0] == '{').then(|| fair_share(&sizes, bytes)).filter(|&share| share >= LEAST_SHARE);
        let mut used = 0;
        let whole = sizes.iter().take_while(|&size| {
            used += size;
            used <= room
        });
        let (count, share) = match (share, whole.count()) {
            _ if depth >= MAX_DEPTH => (0, 0),
            (Some(share), _) => (rest.len(), share),
            (None, 0) if room >= LEAST_SHARE / 2 || depth == 0 => (rest.len().min(1), room),
            (None, count) => (count, room),
        };

        self.out.push(brackets[0]);
        for (index, (step, label, value)) in rest[..count].iter().enumerate() {
            self.out.push_str(if index == 0 { "" } else { "," });
            self.out.push_str(label);
            self.write(value, &path.with(step.clone()), 0, share.saturating_sub(label.len() + 1), depth + 1);
        }
        self.out.push(brackets[1]);
        self.note_cut(path, offset.saturating_add(count), entries.len());
    }

    fn write_text(&mut self, text: &str, path: &Path, offset: usize, room: usize) {
        let mut used = 0;
        let fits = |character: &char| {
            used += match character {
                '"' | '\\' | '\n' | '\t' | '\r' => 2,
                ..' ' => 6,
                _ => character.len_utf8(),
            };
            used <= room.max(8)
        };
        let shown: String = text.chars().skip(offset).take_while(fits).collect();
        self.note_cut(path, offset.saturating_add(shown.chars().count()), text.chars().count());
        self.out.push_str(&Value::from(shown).to_string());
    }

    fn note_cut(&mut self, path: &Path, offset: usize, total: usize) {
        if offset < total {
            self.cuts.push(Cut { path: path.to_string(), offset, total });
        }
    }
}

/// The most that each may have, when those that need less leave their room to the others.
fn fair_share(sizes: &[usize], mut room: usize) -> usize {
    let mut sizes = sizes.to_vec();
    sizes.sort_unstable();
    for (index, &size) in sizes.iter().enumerate() {
        let share = room / (sizes.len() - index);
        if size > share {
            return share;
        }
        room -= size;
    }
    usize::MAX
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const BYTES: usize = 4000;

    /// Follows every cut, as a client would, and puts the pieces together.
    fn read_whole(json: &str, path: &Path, offset: usize) -> Value {
        let (shown, cuts) = fit(&path.select(json).unwrap(), path, offset, BYTES);
        assert!(
            shown.len() + cuts.iter().map(|cut| CUT_BYTES + 2 * cut.path.len()).sum::<usize>() <= BYTES + 200
        );
        let mut value: Value = serde_json::from_str(&shown).unwrap();
        for cut in cuts {
            let cut_path: Path = cut.path.parse().unwrap();
            let mut target = &mut value;
            for (depth, step) in cut_path.steps()[path.steps().len()..].iter().enumerate() {
                target = match step {
                    Step::Key(key) => &mut target[key],
                    Step::Index(index) => &mut target[index - if depth == 0 { offset } else { 0 }],
                };
            }
            match (target, read_whole(json, &cut_path, cut.offset)) {
                (Value::String(start), Value::String(rest)) => start.push_str(&rest),
                (Value::Array(start), Value::Array(rest)) => start.extend(rest),
                (Value::Object(start), Value::Object(rest)) => start.extend(rest),
                other => panic!("{other:?}"),
            }
        }
        value
    }

    fn any_json() -> impl Strategy<Value = Value> {
        let text =
            ("[a\"é\n😀]{1,3}", 0..1500usize).prop_map(|(piece, times)| Value::from(piece.repeat(times)));
        prop_oneof![text, any::<i32>().prop_map(Value::from)].prop_recursive(4, 40, 8, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..8).prop_map(Value::from),
                prop::collection::btree_map("[a-c. $]{0,3}", inner, 0..8)
                    .prop_map(|it| Value::Object(it.into_iter().collect())),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..ProptestConfig::default() })]

        #[test]
        fn each_part_fits_and_together_they_are_the_whole(value in any_json()) {
            prop_assert_eq!(read_whole(&value.to_string(), &Path::default(), 0), value);
        }
    }
}
