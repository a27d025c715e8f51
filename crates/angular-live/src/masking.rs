//! Masks values whose name is not their key in the answer, which the registry's own pass cannot see.

use oriel_tool::Context;
use serde_json::{Value, json};

/// Masks `value` as it would be masked at that path, such as `user.password`, inside an object.
pub(crate) fn mask_at(context: &Context, path: &str, value: &mut Value) {
    if value.is_null() {
        return;
    }
    let names: Vec<&str> = path.split(['.', '[', ']']).filter(|step| !step.is_empty()).collect();
    let is_index = |name: &str| name.bytes().all(|byte| byte.is_ascii_digit()) || name == "_value";
    let nested = names.iter().rev().fold(value.take(), |inner, &name| match is_index(name) {
        true => json!([inner]),
        false => json!({ name: inner }),
    });
    let mut masked = masked(context, &nested);
    for _ in names {
        masked = match masked {
            Value::Array(items) => items.into_iter().next().unwrap_or_default(),
            Value::Object(members) => members.into_values().next().unwrap_or_default(),
            blanked => blanked,
        };
    }
    *value = masked;
}

/// For an answer with the `value` at a `path`.
pub(crate) fn mask_value_by_path(context: &Context, mut answer: Value) -> Value {
    if let Some(path) = answer["path"].as_str().map(str::to_owned)
        && let Some(value) = answer.get_mut("value")
    {
        mask_at(context, &path, value);
    }
    answer
}

/// Filters go by this, so that a right guess at a secret and a wrong one get the same answer.
pub(crate) fn masked(context: &Context, value: &Value) -> Value {
    serde_json::from_str(&context.masker().mask_str(&value.to_string()))
        .unwrap_or_else(|_| oriel_mask::MASK.into())
}
