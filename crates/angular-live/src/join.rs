//! Finds a component in the project's source when the page cannot say where it is, as in a production build.
//!
//! The probe marks such a component with `$selector`, which becomes `at`.

use std::collections::HashMap;

use oriel_tool::Context;
use serde_json::{Value, json};

use crate::sources::for_each_with;

const MARK: &str = "$selector";

pub(crate) async fn place_components(context: &Context, answer: &mut Value) {
    let mut is_needed = false;
    for_each_with(&[MARK], answer, &mut |_| is_needed = true);
    if !is_needed {
        return;
    }
    let places = places_by_selector(context).await;
    for_each_with(&[MARK], answer, &mut |component| {
        let selector = component.shift_remove(MARK).unwrap_or_default();
        // Of two classes with one selector, either may be on the page.
        if let Some([place]) = selector.as_str().and_then(|it| places.get(it)).map(Vec::as_slice) {
            component.insert("at".into(), place.as_str().into());
        }
    });
}

/// Empty when the root is no Angular project, or config has the scan off.
async fn places_by_selector(context: &Context) -> HashMap<String, Vec<String>> {
    let mut places: HashMap<String, Vec<String>> = HashMap::new();
    let mut offset = json!(0);
    while !offset.is_null()
        && let Ok(text) = context.call("scan_components", json!({ "offset": offset, "limit": 1000 })).await
    {
        let mut scan: Value = serde_json::from_str(&text).unwrap_or_default();
        for row in scan["components"].as_array().into_iter().flatten() {
            if let Some((selector, file)) = row["selector"].as_str().zip(row["file"].as_str()) {
                let first = selector.split(',').next().unwrap_or_default().trim();
                places.entry(first.into()).or_default().push(format!("{file}:{}", row["line"]));
            }
        }
        offset = scan["nextOffset"].take();
    }
    places
}
