//! Which changes a client has asked to be told of.

use serde_json::{Value, json};

use crate::json;

const RESOURCES: &str = "resourceSubscriptions";
/// What a filter may ask for, the capability and the flag that this takes, and the notification that it brings.
pub(super) const KINDS: [(&str, &str, &str, &str); 4] = [
    ("toolsListChanged", "tools", "listChanged", "notifications/tools/list_changed"),
    ("promptsListChanged", "prompts", "listChanged", "notifications/prompts/list_changed"),
    ("resourcesListChanged", "resources", "listChanged", "notifications/resources/list_changed"),
    (RESOURCES, "resources", "subscribe", "notifications/resources/updated"),
];

/// The filter of a `subscriptions/listen`.
pub(super) struct Interests(Value);

impl From<Value> for Interests {
    fn from(filter: Value) -> Self {
        Self(filter)
    }
}

impl Interests {
    /// What a legacy client is told without asking.
    pub fn all_lists() -> Self {
        Self(
            KINDS
                .into_iter()
                .map(|(key, ..)| (key, if key == RESOURCES { json!([]) } else { json!(true) }))
                .collect(),
        )
    }

    /// Takes a legacy `resources/subscribe` or `resources/unsubscribe`.
    pub fn set_resource(&mut self, request: &str, is_wanted: bool) {
        let uri = Value::from(json::parse(request).unwrap_or_default().get("params").get("uri"));
        if let Some(uris) = self.0.get_mut(RESOURCES).and_then(Value::as_array_mut) {
            uris.retain(|it| *it != uri);
            uris.extend(is_wanted.then_some(uri));
        }
    }

    /// An update may name a resource below the one asked for. An extension's notification is for everyone.
    pub fn cover(&self, notification: &json::Json<'_>) -> bool {
        let uri = notification.get("params").get("uri").as_str().unwrap_or_default();
        let kind = KINDS.into_iter().find(|it| notification.get("method").as_str() == Some(it.3));
        kind.is_none_or(|(key, ..)| match &self.0[key] {
            Value::Array(uris) => uris.iter().filter_map(Value::as_str).any(|it| uri.starts_with(it)),
            flag => *flag == true,
        })
    }
}
