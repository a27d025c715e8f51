//! `hostCapabilities`: what the host grants.

use anyhow::{Result, bail, ensure};
use serde::Serialize;
use serde_json::{Map, Value, json};

const MAX_VIEW_STATE_BYTES: u64 = 1 << 20;

/// What the host tells the view that it may do. The default grants everything.
#[derive(Debug, Clone, Serialize)]
pub struct Capabilities(Value);

impl Default for Capabilities {
    /// Everything.
    fn default() -> Self {
        let kinds = json!({
            "text": {}, "image": {}, "audio": {}, "resource": {}, "resourceLink": {}, "structuredContent": {},
        });
        Self(json!({
            "serverTools": { "listChanged": true },
            "serverResources": { "listChanged": true },
            "openLinks": {},
            "downloadFile": {},
            "logging": {},
            "message": kinds,
            "updateModelContext": kinds,
            "sampling": { "tools": {} },
            "viewState": { "maxBytes": MAX_VIEW_STATE_BYTES },
        }))
    }
}

impl Capabilities {
    /// `true` stands for all of a capability, and `false` for none of it.
    pub fn parse(given: Map<String, Value>) -> Result<Self> {
        let Self(mut known) = Self::default();
        known["viewState"]["readOnly"] = false.into();
        let mut granted = Map::new();
        for (name, value) in given {
            let value = match name.as_str() {
                "sandbox" | "experimental" if value.is_object() => Some(value),
                _ => shaped("capabilities", &name, value, &known)?,
            };
            granted.extend(value.map(|value| (name, value)));
        }
        if let Some(Value::Object(view_state)) = granted.get_mut("viewState") {
            view_state.entry("maxBytes").or_insert(MAX_VIEW_STATE_BYTES.into());
        }
        Ok(Self(granted.into()))
    }

    /// `path` is such as `sampling.tools`.
    pub fn get(&self, path: &str) -> &Value {
        path.split('.').fold(&self.0, |value, key| &value[key])
    }

    /// Whether the value at a path such as `sampling.tools` is there, and not `false`.
    pub fn grants(&self, path: &str) -> bool {
        !matches!(self.get(path), Value::Null | Value::Bool(false))
    }
}

/// `value`, in the shape that `name` has in `known`. A view refuses a handshake in any other.
fn shaped(at: &str, name: &str, value: Value, known: &Value) -> Result<Option<Value>> {
    let at = format!("{at}.{name}");
    let Some(model) = known.get(name) else {
        let names: Vec<_> = known.as_object().into_iter().flat_map(Map::keys).map(String::as_str).collect();
        bail!("{at}: unknown key; the keys here are [{}]", names.join(", "));
    };
    match (value, model) {
        (Value::Null | Value::Bool(false), Value::Object(_)) => Ok(None),
        (Value::Bool(true), Value::Object(_)) => Ok(Some(model.clone())),
        (Value::Object(members), Value::Object(_)) => {
            let mut kept = Map::new();
            for (name, value) in members {
                kept.extend(shaped(&at, &name, value, model)?.map(|value| (name, value)));
            }
            Ok(Some(kept.into()))
        }
        (value, _) => {
            ensure!(
                std::mem::discriminant(&value) == std::mem::discriminant(model),
                "{at}: must be like {model}"
            );
            Ok(Some(value))
        }
    }
}
