//! The validator explains a failed `anyOf` by the faults of every choice. Where the choices nest, as in a schema
//! for a tree, those multiply with each level.

use serde_json::Value;

const STEPS: usize = 20_000;
const STEPS_PER_BYTE: usize = 2;

/// Whether listing the value's faults would visit few enough pairs of a subschema and a part of the value.
pub fn is_affordable(root: &Value, whole: &Value) -> bool {
    let mut pairs = vec![(root, whole)];
    for _ in 0..STEPS + STEPS_PER_BYTE * whole.to_string().len() {
        let Some((schema, value)) = pairs.pop() else { return true };
        let choices = ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|key| schema[key].as_array());
        let referred = schema["$ref"].as_str().and_then(|it| root.pointer(it.strip_prefix('#')?));
        pairs.extend(choices.flatten().chain(referred).map(|it| (it, value)));
        for (key, member) in value.as_object().into_iter().flatten() {
            let own = schema["properties"].get(key).or(schema.get("additionalProperties"));
            pairs.extend(own.map(|it| (it, member)));
        }
        for (index, item) in value.as_array().into_iter().flatten().enumerate() {
            let own = schema["prefixItems"].get(index).or(schema["items"].get(index)).or(schema.get("items"));
            pairs.extend(own.map(|it| (it, item)));
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::Schema;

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
        assert_eq!(
            problems(99, 12),
            ["some part fits none of the choices, which nest too deep to say which"]
        );
    }
}
