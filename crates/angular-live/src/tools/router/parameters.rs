//! The parameters of URLs.

use oriel_tool::Context;
use serde_json::Value;
use url::form_urlencoded::{byte_serialize, parse};

use crate::sources::for_each_with;

const LISTS: [&str; 2] = ["queryParams", "matrixParams"];

/// Masks parameters as they are masked inside a URL, where `code` and `key` are secret names too.
pub(super) fn mask(context: &Context, answer: &mut Value) {
    for_each_with(&LISTS, answer, &mut |holder| {
        let lists = holder.iter_mut().filter(|(key, _)| LISTS.contains(&key.as_str()));
        for (name, value) in lists.filter_map(|(_, list)| list.as_object_mut()).flatten() {
            mask_one(context, name, value);
        }
    });
    for_each_with(&["fragment"], answer, &mut |holder| {
        if let Some(Value::String(fragment)) = holder.get_mut("fragment") {
            *fragment = masked_after(context, "/#", fragment);
        }
    });
}

fn mask_one(context: &Context, name: &str, value: &mut Value) {
    let encoded = |text: &str| byte_serialize(text.as_bytes()).collect::<String>();
    match value {
        Value::Array(values) => values.iter_mut().for_each(|value| mask_one(context, name, value)),
        Value::String(text) => {
            let masked = masked_after(context, &format!("/?{}=", encoded(name)), &encoded(text));
            *text = parse(format!("={masked}").as_bytes()).map(|(_, value)| value).collect();
        }
        _ => {}
    }
}

fn masked_after(context: &Context, start: &str, rest: &str) -> String {
    let url = format!("{start}{rest}");
    context.masker().mask_str(&url).strip_prefix(start).unwrap_or(oriel_mask::MASK).into()
}

/// Decoded names and values.
pub(super) fn query_of(url: &str) -> Vec<(String, String)> {
    let query = url.split('#').next().and_then(|it| it.split_once('?')).map_or("", |(_, query)| query);
    parse(query.as_bytes()).into_owned().collect()
}
