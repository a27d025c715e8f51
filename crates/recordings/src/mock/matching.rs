//! Finds the recorded requests that a new one repeats.

use indexmap::IndexMap;
use oriel_mask::{MASK, may_stand_for};
use oriel_tool::json::Exact;
use rustc_hash::FxHashMap;

use crate::json::{self, question_of};
use crate::script::Script;

/// How much of two values is compared, and of how many requests, to name the nearest.
const COMPARED_CHARS: usize = 2000;
const MAX_COMPARED: usize = 10_000;

/// Recorded requests that ask the same, by fingerprint.
pub(super) struct Index {
    /// Indexes of exchanges, in recorded order.
    groups: IndexMap<u64, Vec<usize>>,
    /// The groups that hold a mask: by their method and the places of the masks, and then by all else that they ask.
    masked: IndexMap<(String, Places), FxHashMap<u64, Vec<MaskedGroup>>>,
}

/// Its position in `groups`, and its question.
type MaskedGroup = (usize, Exact);
/// JSON pointers into a question.
type Places = Vec<String>;

/// Clients differ in what they say of themselves, and get the same answer.
pub(super) fn is_handshake(method: &str) -> bool {
    matches!(method, "initialize" | "server/discover")
}

fn key_of(method: &str, request: &str) -> u64 {
    json::fingerprint(method, if is_handshake(method) { "{}" } else { request })
}

impl Index {
    pub fn new(script: &Script) -> Self {
        let mut index = Self { groups: IndexMap::new(), masked: IndexMap::new() };
        for (position, exchange) in script.exchanges.iter().enumerate() {
            let call = &exchange.call;
            // What the recorded client had to try first is not for the next one to suffer.
            if call.is_negotiation() || is_handshake(&call.method) && exchange.result().is_none() {
                continue;
            }
            let entry = index.groups.entry(key_of(&call.method, &call.request));
            let (group, exchanges) = (entry.index(), entry.or_default());
            if exchanges.is_empty() && call.request.contains(MASK) {
                let question = question_of(&call.request);
                let places = masked_places(&question, "");
                let rest = hash_apart_from(&places, &question);
                let alike = index.masked.entry((call.method.to_string(), places)).or_default();
                alike.entry(rest).or_default().push((group, question));
            }
            exchanges.push(position);
        }
        index
    }

    /// A group's key and its exchanges.
    pub fn find(&self, method: &str, request: &str) -> Option<(u64, &[usize])> {
        let first_that_fits = || {
            let asked = question_of(request);
            let fitting =
                self.masked.iter().filter(|it| it.0.0 == method).filter_map(|((_, places), alike)| {
                    let rivals = alike.get(&hash_apart_from(places, &asked))?;
                    Some(rivals.iter().find(|(_, recorded)| fits(recorded, &asked))?.0)
                });
            fitting.min()
        };
        let group = self.groups.get_index_of(&key_of(method, request)).or_else(first_that_fits)?;
        self.groups.get_index(group).map(|(key, exchanges)| (*key, &exchanges[..]))
    }

    /// The method and the params of the recorded request that is most like this one.
    pub fn nearest<'a>(&self, script: &'a Script, method: &str, request: &str) -> Option<(&'a str, Exact)> {
        let asked = question_of(request);
        let name = asked["name"].as_str().unwrap_or(method);
        let calls = self.groups.values().map(|group| &script.exchanges[group[0]].call);
        let kinship = |call: &crate::transcript::Call| {
            (strsim::sorensen_dice(&call.method, method), strsim::sorensen_dice(call.name(), name))
        };
        let closest =
            calls.clone().map(kinship).reduce(|best, next| if next > best { next } else { best })?;
        let rivals = calls.filter(|call| kinship(call) == closest).take(MAX_COMPARED).map(|call| {
            let question = question_of(&call.request);
            (likeness(&question, &asked), &*call.method, question)
        });
        rivals
            .reduce(|best, next| if next.0 > best.0 { next } else { best })
            .map(|(_, method, question)| (method, question))
    }
}

fn masked_places(value: &Exact, at: &str) -> Places {
    let below =
        |step: &str, it| masked_places(it, &format!("{at}/{}", step.replace('~', "~0").replace('/', "~1")));
    match value {
        Exact::Text(text) if text.contains(MASK) => vec![at.into()],
        Exact::Array(items) => items.iter().zip(0..).flat_map(|(it, n)| below(&n.to_string(), it)).collect(),
        Exact::Object(members) => members.iter().flat_map(|(key, it)| below(key, it)).collect(),
        _ => Vec::new(),
    }
}

/// Equal for a question and all that it [`fits`].
fn hash_apart_from(places: &Places, question: &Exact) -> u64 {
    let of_leaves = |value: &Exact| {
        let leaves =
            value.parts().filter(|it| matches!(it, Exact::Text(_) | Exact::Number(..) | Exact::Bool(_)));
        leaves.map(json::hash).fold(0, u64::wrapping_add)
    };
    places
        .iter()
        .filter_map(|it| question.pointer(it))
        .map(of_leaves)
        .fold(of_leaves(question), u64::wrapping_sub)
}

/// Up to 1. A member that was only recorded counts for little: leaving one out is the smaller slip.
fn likeness(recorded: &Exact, asked: &Exact) -> f64 {
    let (Exact::Object(members), Exact::Object(others)) = (recorded, asked) else {
        let [own, other] = [recorded, asked].map(|it| json::shortened(&it.to_string(), COMPARED_CHARS));
        return if fits(recorded, asked) { 1.0 } else { strsim::sorensen_dice(&own, &other) };
    };
    let shared: f64 = others.iter().filter_map(|(key, it)| Some(likeness(members.get(key)?, it))).sum();
    let left_out = members.keys().filter(|key| !others.contains_key(*key)).count();
    shared / (others.len() as f64 + 0.1 * left_out as f64).max(1.0)
}

/// A mask stands for any value that is given or, within a string, for any text.
fn fits(recorded: &Exact, asked: &Exact) -> bool {
    match (recorded, asked) {
        (Exact::Text(text), _) if text == MASK => !asked.is_null(),
        (Exact::Text(text), Exact::Text(asked)) => may_stand_for(text, asked),
        (Exact::Array(items), Exact::Array(asked)) => {
            items.len() == asked.len() && items.iter().zip(asked).all(|(item, asked)| fits(item, asked))
        }
        (Exact::Object(members), Exact::Object(others)) => {
            others.keys().all(|key| members.contains_key(key))
                && members.iter().all(|(key, it)| fits(it, &asked[key.as_str()]))
        }
        _ => recorded == asked,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_index_hides_nothing_that_fits(secret in "[a-c]{0,3}", key in "[a~/1]{0,3}", is_given: bool) {
            let recorded = serde_json::json!({ &key: [1, { "p": MASK }], "url": format!("?k={MASK}"), "none": null });
            let mut asked = serde_json::json!({ "url": format!("?k={secret}"), &key: [1.0, {}] });
            if is_given {
                asked[&key][1]["p"] = serde_json::json!({ "any": [secret] });
            }
            let [recorded, asked] = [recorded, asked].map(|it| Exact::parse(&it.to_string()));
            let places = masked_places(&recorded, "");
            prop_assert_eq!(fits(&recorded, &asked), is_given);
            prop_assert_eq!(hash_apart_from(&places, &recorded), hash_apart_from(&places, &asked));
        }

        #[test]
        fn a_mask_stands_for_any_text_and_the_rest_must_be_there(
            pairs in prop::collection::vec((prop::sample::select(vec!["", "a", "ab", "é"]), prop::sample::select(vec!["", "b", "aba"])), 1..5),
        ) {
            let recorded: String = pairs.iter().flat_map(|(kept, _)| [*kept, MASK]).chain(["!"]).collect();
            let asked: String = pairs.iter().flat_map(|(kept, secret)| [*kept, *secret]).collect();
            prop_assert!(may_stand_for(&recorded, &(asked.clone() + "!")));
            prop_assert!(!may_stand_for(&recorded, &asked));
            prop_assert!(!may_stand_for(&("?".to_owned() + &recorded), &(asked + "!")));
        }
    }
}
