//! Limits that keep the validator's work in proportion to the schema and the value.

use indexmap::IndexSet;
use serde_json::Value;

use super::graph::{Graph, Node};

/// Of subschemas that apply one another to the same value. The validator's time grows with its square, and its
/// stack with it.
const MAX_CHAIN: usize = 32;
/// Each `$dynamicAnchor` may double the times that a subschema is compiled; the 2020-12 meta-schema has 8. Each
/// `$id` may lengthen every lookup.
const MAX_KEYWORDS: [(&str, usize); 3] = [("$dynamicAnchor", 10), ("$id", 1000), ("$ref", 10_000)];
const MAX_RECOMPILED: usize = 20_000;
const SHALLOW_LEVELS: usize = 12;
const DEEP_STACK_BYTES: usize = 64 << 20;
const STEPS: usize = 20_000;
const STEPS_PER_BYTE: usize = 2;

/// The schema's graph, or else what it has that is past a limit, in words.
pub fn within_limits(schema: &Value) -> Result<Graph, String> {
    if let Some((keyword, most)) =
        MAX_KEYWORDS.into_iter().find(|&(keyword, most)| count(keyword, schema) > most)
    {
        return Err(format!("more than {most} {keyword}s"));
    }
    let Graph(nodes) = Graph::of(schema);
    if !can_compile(&nodes) {
        return Err(format!("more than {MAX_RECOMPILED} ways through its $ids"));
    }
    // After each round, only the subschemas that start a chain of that length are left.
    let mut is_left = vec![true; nodes.len()];
    for _ in 0..=MAX_CHAIN {
        is_left = nodes.iter().map(|node| node.here.iter().any(|&it| is_left[it])).collect();
        if !is_left.contains(&true) {
            return Ok(Graph(nodes));
        }
    }
    Err(format!("a circle of $refs, or more than {MAX_CHAIN} $refs and combinators in a row, for one value"))
}

/// The validator compiles a subschema anew for each sequence of `$id`s that leads to it.
fn can_compile(nodes: &[Node]) -> bool {
    // A sequence is known by its position here, as the one before it and its last `$id`.
    let mut sequences = IndexSet::from([(0, 0)]);
    let (mut compiled, mut is_open) = (IndexSet::new(), vec![false; nodes.len()]);
    // A subschema to enter after a sequence or, with none, to leave.
    let mut steps = Vec::from_iter(nodes.first().map(|_| (0, Some(0))));
    while let Some((position, before)) = steps.pop() {
        let Some(before) = before else {
            is_open[position] = false;
            continue;
        };
        let node = &nodes[position];
        let is_same = sequences[before].1 == node.resource;
        let sequence = if is_same { before } else { sequences.insert_full((before, node.resource)).0 };
        if !is_open[position] && compiled.insert((position, sequence)) {
            is_open[position] = true;
            steps.push((position, None));
            steps.extend(node.applied().map(|it| (it, Some(sequence))));
        }
        if compiled.len() > nodes.len() + MAX_RECOMPILED {
            return false;
        }
    }
    true
}

fn count(keyword: &str, value: &Value) -> usize {
    match value {
        Value::Array(items) => items.iter().map(|it| count(keyword, it)).sum(),
        Value::Object(members) => members
            .iter()
            .map(|(key, it)| usize::from(key == keyword && it.is_string()) + count(keyword, it))
            .sum(),
        _ => 0,
    }
}

/// The validator may recurse through a whole chain at each level of a value, which a thread's usual stack holds
/// only for a shallow one.
pub fn with_stack_for<T: Send>(value: &Value, work: impl Fn() -> T + Sync) -> T {
    if !is_deeper(value, SHALLOW_LEVELS) {
        return work();
    }
    std::thread::scope(|scope| {
        match std::thread::Builder::new().stack_size(DEEP_STACK_BYTES).spawn_scoped(scope, &work) {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(_) => work(),
        }
    })
}

fn is_deeper(value: &Value, levels: usize) -> bool {
    let members = value.as_object().into_iter().flat_map(|it| it.values());
    members.chain(value.as_array().into_iter().flatten()).any(|it| levels == 0 || is_deeper(it, levels - 1))
}

/// Whether listing the value's faults would visit few enough pairs of a subschema and a part of the value. The
/// validator lists them once for each way that leads to a subschema, and ways multiply with each level.
pub fn can_list_faults(Graph(nodes): &Graph, whole: &Value) -> bool {
    let (mut pairs, mut steps) = (vec![(0, whole)], 0);
    let most = STEPS + STEPS_PER_BYTE * whole.to_string().len();
    while let Some((position, value)) = pairs.pop() {
        let (Some(node), before) = (nodes.get(position), pairs.len()) else { continue };
        pairs.extend(node.here.iter().map(|&it| (it, value)));
        for (key, member) in value.as_object().into_iter().flatten() {
            let own = node.properties.get(key).map_or(&node.other_members[..], std::slice::from_ref);
            pairs.extend(own.iter().chain(&node.any_member).map(|&it| (it, member)));
        }
        for (index, item) in value.as_array().into_iter().flatten().enumerate() {
            let own = node.first_items.get(index).map_or(&node.other_items[..], std::slice::from_ref);
            pairs.extend(own.iter().chain(&node.any_item).map(|&it| (it, item)));
        }
        steps += pairs.len() - before;
        if steps > most {
            return false;
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::{Schema, Unusable};

    const TOO_MANY: &str = "some part does not fit, but the schema branches too much to say which";

    /// `link` makes each part from a reference to the next.
    fn chain(length: usize, link: impl Fn(Value) -> Value, last: Value) -> Value {
        let parts = (1..length).map(|next| link(json!({ "$ref": format!("#n{next}") }))).chain([last]);
        let named = parts.zip(0..).map(|(mut part, index)| {
            part["$anchor"] = format!("n{index}").into();
            (index.to_string(), part)
        });
        json!({ "$ref": "#n0", "$defs": Value::from_iter(named) })
    }

    fn verdict(schema: Value, value: &Value) -> Vec<String> {
        match Schema::foreign(schema) {
            Ok(schema) => schema.problems(value, false).iter().map(ToString::to_string).collect(),
            Err(Unusable::Costly(why)) => vec![why],
            Err(other) => panic!("{other:?}"),
        }
    }

    #[test]
    fn a_chain_is_applied_up_to_the_limit_and_a_circle_never() {
        let (text, one) = (json!({ "type": "string" }), json!(1));
        assert_eq!(verdict(chain(32, |it| it, text.clone()), &one), ["must be string, not 1"]);
        for schema in
            [chain(33, |it| it, text.clone()), chain(2, |it| json!({ "not": it }), json!({ "$ref": "#" }))]
        {
            assert!(verdict(schema, &one)[0].contains("more than 32 $refs"));
        }
        let downwards = chain(500, |it| json!({ "type": "array", "items": it }), text);
        assert_eq!(verdict(downwards, &json!([[1]])), ["[0][0]: must be array, not 1"]);
    }

    #[test]
    fn many_dynamic_anchors_are_refused() {
        let anchored = (0..11).map(|it| json!({ "$id": format!("urn:part:{it}"), "$dynamicAnchor": "a" }));
        assert_eq!(
            verdict(json!({ "allOf": Value::from_iter(anchored) }), &json!(1)),
            ["more than 10 $dynamicAnchors"]
        );
    }

    #[test]
    fn ids_that_all_refer_to_each_other_are_refused_once_they_are_many() {
        let schema = |count: usize| {
            let all = Value::from_iter(
                (0..count).map(|it| (it.to_string(), json!({ "$ref": format!("urn:part:{it}") }))),
            );
            let part = |it| json!({ "$id": format!("urn:part:{it}"), "type": "object", "properties": all });
            json!({ "$ref": "urn:part:0", "$defs": Value::from_iter((0..count).map(|it| (it.to_string(), part(it)))) })
        };
        assert_eq!(verdict(schema(4), &json!(1)), [r#"1 is not of type "object""#]);
        assert_eq!(verdict(schema(12), &json!(1)), ["more than 20000 ways through its $ids"]);
    }

    #[test]
    fn faults_are_not_listed_where_the_ways_to_them_multiply() {
        let links: [fn(Value) -> Value; 3] = [
            |it| json!({ "allOf": [it, it, it, it] }),
            |it| json!({ "dependentSchemas": { "a": it, "b": it, "c": it, "d": it } }),
            |it| json!({ "if": it, "then": it, "else": it, "allOf": [it, it, it] }),
        ];
        let value = json!({ "a": 1, "b": 1, "c": 1, "d": 1 });
        for link in links {
            assert_eq!(verdict(chain(16, link, json!({ "type": "string" })), &value), [TOO_MANY]);
            assert_eq!(verdict(chain(16, link, json!({ "type": "object" })), &value), [""; 0]);
            assert_eq!(
                verdict(chain(3, link, json!({ "type": "string" })), &value),
                ["must be string, not an object"]
            );
        }
        let twice = json!({ "type": "object", "patternProperties": { "^p": { "$ref": "#" }, "p$": { "$ref": "#" } } });
        assert_eq!(verdict(twice, &(0..40).fold(json!(1), |it, _| json!({ "p": it }))), [TOO_MANY]);
    }

    #[test]
    fn a_choice_of_constants_is_told_as_an_enum_is() {
        let schema = json!({ "anyOf": [{ "type": "string", "const": "north" }, { "const": "south" }, { "type": "null" }] });
        assert_eq!(verdict(schema, &json!("up")), ["\"up\" is not allowed; use one of north, south"]);
    }

    #[test]
    fn a_deep_tree_of_choices_is_judged_without_listing_its_faults() {
        let node = |kind| json!({ "properties": { "kind": { "const": kind }, "below": { "items": { "$ref": "#" } } } });
        let schema = Schema::foreign(json!({ "anyOf": Vec::from_iter((0..10).map(node)) })).unwrap();
        let problems = |leaf, depth| {
            let tree = (0..depth).fold(json!({ "kind": leaf }), |it, _| json!({ "kind": 3, "below": [it] }));
            Vec::from_iter(schema.problems(&tree, false).iter().map(ToString::to_string))
        };
        assert_eq!(problems(0, 12), [""; 0]);
        assert!(problems(99, 1)[0].starts_with("below[0].kind: "));
        assert_eq!(problems(99, 12), [TOO_MANY]);
    }
}
