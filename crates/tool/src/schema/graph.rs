//! Which subschemas a schema applies, and to which parts of a value, with every `$ref` resolved.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use jsonschema::{Draft, Registry};
use serde_json::Value;

const BASE: &str = "json-schema:///";

/// The root, and every subschema that it reaches. They name each other by position.
#[derive(Debug, Default)]
pub struct Graph(pub Vec<Node>);

/// What one subschema applies. Where that depends on the value, all that it may.
#[derive(Debug, Default)]
pub struct Node {
    /// The same for all under one `$id`.
    pub resource: usize,
    /// To the value itself.
    pub here: Vec<usize>,
    pub properties: IndexMap<String, usize>,
    /// To the members that `properties` does not name.
    pub other_members: Vec<usize>,
    pub any_member: Vec<usize>,
    pub first_items: Vec<usize>,
    pub other_items: Vec<usize>,
    pub any_item: Vec<usize>,
}

impl Node {
    pub fn applied(&self) -> impl Iterator<Item = usize> {
        let lists = [
            &self.here,
            &self.other_members,
            &self.any_member,
            &self.first_items,
            &self.other_items,
            &self.any_item,
        ];
        lists.into_iter().flatten().chain(self.properties.values()).copied()
    }
}

impl Graph {
    /// What cannot be resolved is left out, since compiling the schema reports it.
    pub fn of(root: &Value) -> Self {
        Self::resolved(root).unwrap_or_default()
    }

    fn resolved(root: &Value) -> Option<Self> {
        let draft = Draft::default().detect(root);
        let registry = Registry::new().draft(draft).add(BASE, root).ok()?.prepare().ok()?;
        let resolver = registry.resolver(jsonschema::uri::from_str(BASE).ok()?);
        let mut found = vec![(root, resolver.in_subresource(draft.create_resource_ref(root)).ok()?)];
        let (mut positions, mut nodes) = (HashMap::from([(std::ptr::from_ref(root), 0)]), Vec::new());
        let mut resources = IndexSet::new();
        while let Some((schema, resolver)) = found.get(nodes.len()).cloned() {
            let resource = resources.insert_full(resolver.base_uri()).0;
            let mut node = Node { resource, ..Node::default() };
            for (keyword, value) in schema.as_object().into_iter().flatten() {
                let mut position = |schema, own: Option<_>| {
                    *positions.entry(std::ptr::from_ref(schema)).or_insert_with(|| {
                        let own =
                            own.or_else(|| resolver.in_subresource(draft.create_resource_ref(schema)).ok());
                        found.push((schema, own.unwrap_or_else(|| resolver.clone())));
                        found.len() - 1
                    })
                };
                let list = match keyword.as_str() {
                    "$ref" | "$dynamicRef" | "$recursiveRef" => {
                        let target = value.as_str().and_then(|it| resolver.lookup(it).ok());
                        node.here
                            .extend(target.map(|it| position(it.contents(), Some(it.resolver().clone()))));
                        continue;
                    }
                    "properties" => {
                        let members = value.as_object().into_iter().flatten();
                        node.properties.extend(members.map(|(name, it)| (name.clone(), position(it, None))));
                        continue;
                    }
                    "allOf" | "anyOf" | "oneOf" | "not" | "if" | "then" | "else" | "dependentSchemas"
                    | "dependencies" => &mut node.here,
                    "additionalProperties" | "unevaluatedProperties" => &mut node.other_members,
                    "patternProperties" | "propertyNames" => &mut node.any_member,
                    "prefixItems" | "items" if value.is_array() => &mut node.first_items,
                    "items" | "additionalItems" | "unevaluatedItems" => &mut node.other_items,
                    "contains" => &mut node.any_item,
                    _ => continue,
                };
                let is_map =
                    matches!(keyword.as_str(), "dependentSchemas" | "dependencies" | "patternProperties");
                match value {
                    Value::Array(items) => list.extend(items.iter().map(|it| position(it, None))),
                    Value::Object(members) if is_map => {
                        list.extend(members.values().map(|it| position(it, None)))
                    }
                    _ => list.push(position(value, None)),
                }
            }
            nodes.push(node);
        }
        Some(Self(nodes))
    }
}
