//! What has happened to forms: each event, or the net change.

use anyhow::Result;
use oriel_tool::Context;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::facts::{Change, Changes};
use super::{is_below, join, some};
use crate::page::Page;

const MAX_CHANGED_FIELDS: usize = 100;

/// What has happened to the live page's forms, oldest first: values, status, submits, and who caused each. Pass its
/// `marker` as `after` later on.
#[derive(Deserialize, JsonSchema)]
pub(super) struct List {
    form: Option<String>,
    path: Option<String>,
    r#type: Option<Kind>,
    origin: Option<Origin>,
    after: Option<u64>,
    #[schemars(range(min = 1, max = 200))]
    limit: Option<usize>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Kind {
    Value,
    Status,
    Touched,
    Dirty,
    Added,
    Removed,
    Click,
    Submit,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Origin {
    User,
    Code,
    Devtools,
    Binding,
    Agent,
}

pub(super) async fn list(context: Context, page: Page, it: List) -> Result<Value> {
    let changes = Changes::ask(&context, &page, it.form.as_deref()).await?;
    let is_wanted = |change: &&Change| {
        it.path.iter().all(|top| is_below(&change.path, top))
            && it.r#type.iter().all(|kind| json!(kind) == change.r#type)
            && it.origin.iter().all(|origin| json!(origin) == change.origin)
    };
    let mut events: Vec<_> = changes.after(it.after).filter(is_wanted).collect();
    let left_out = events.len().saturating_sub(it.limit.unwrap_or(50));
    // From a marker the log is read forwards, page by page.
    let marker = match it.after {
        Some(_) if left_out > 0 => {
            events.truncate(events.len() - left_out);
            events.last().map_or(changes.marker, |last| last.marker)
        }
        _ => {
            events.drain(..left_out);
            changes.marker
        }
    };
    let mut answer = join(json!({ "marker": marker, "more": some(left_out) }), changes.gaps(it.after));
    answer["events"] = events.into_iter().map(Change::row).collect();
    Ok(answer)
}

/// The net change of each field's value and status on the live page since a marker from list_form_changes.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Net {
    form: Option<String>,
    after: Option<u64>,
}

pub(super) async fn net(context: Context, page: Page, Net { form, after }: Net) -> Result<Value> {
    let changes = Changes::ask(&context, &page, form.as_deref()).await?;
    let mut fields: Vec<Vec<&Change>> = Vec::new();
    for change in changes.after(after) {
        match fields.iter_mut().find(|it| (it[0].since, &it[0].path) == (change.since, &change.path)) {
            Some(events) => events.push(change),
            None => fields.push(vec![change]),
        }
    }
    let mut rows: Vec<_> = fields.iter().filter_map(|events| net_change(events)).collect();
    let more = some(rows.len().saturating_sub(MAX_CHANGED_FIELDS));
    rows.truncate(MAX_CHANGED_FIELDS);
    let mut answer = join(json!({ "marker": changes.marker, "moreFields": more }), changes.gaps(after));
    answer["changes"] = rows.into();
    Ok(answer)
}

/// Of one field's events. Nothing if it is back where it was.
fn net_change(events: &[&Change]) -> Option<Value> {
    let ends = |kinds: &[&str]| {
        let is_of_kind = |it: &&&Change| kinds.contains(&it.r#type.as_str());
        Some((*events.iter().find(is_of_kind)?, *events.iter().rfind(is_of_kind)?))
    };
    // Two masked values look alike.
    let differs = |(first, last): &(&Change, &Change)| first.from != last.to || last.to == oriel_mask::MASK;
    let (value, status) = (ends(&["value"]).filter(differs), ends(&["status"]).filter(differs));
    let presence = ends(&["added", "removed"]).filter(|(first, last)| first.r#type == last.r#type);
    let (_, last) = value.or(presence).or(status)?;
    let mut row = json!({ "form": last.form, "path": last.path });
    for (key, ends) in [("value", value), ("status", status)] {
        if let Some((first, last)) = ends {
            row[key] = json!({ "from": first.from, "to": last.to });
        }
    }
    Some(join(
        row,
        json!({ "was": presence.map(|it| &it.1.r#type), "origin": last.origin, "at": last.place.at }),
    ))
}

impl Changes {
    pub fn after(&self, marker: Option<u64>) -> impl Iterator<Item = &Change> {
        self.events.iter().filter(move |change| Some(change.marker) > marker)
    }

    /// What the log no longer has of the time after a marker.
    pub fn gaps(&self, after: Option<u64>) -> Value {
        let is_older = after.is_some_and(|marker| (1..self.loaded_at).contains(&marker));
        json!({
            "dropped": some(self.dropped).filter(|_| after < Some(self.oldest)),
            "note": is_older.then_some("The page has loaded since that marker. This is what followed the load."),
        })
    }
}

impl Change {
    pub fn row(&self) -> Value {
        let mut row = json!({ "marker": self.marker, "form": self.form, "type": self.r#type });
        match self.r#type.as_str() {
            "click" => row["selector"] = json!(self.input.as_ref().map(|input| &input.selector)),
            "submit" => {
                row = join(
                    row,
                    json!({ "outcome": self.outcome, "failing": self.failing, "error": self.error }),
                )
            }
            "added" | "removed" => row["path"] = self.path.as_str().into(),
            _ => row = join(row, json!({ "path": self.path, "from": self.from, "to": self.to })),
        }
        // The line that set a value is the one that set off the rest.
        let place = matches!(self.r#type.as_str(), "value" | "added" | "removed").then_some(&self.place);
        join(row, join(json!({ "origin": self.origin, "at": self.place.at }), json!(place)))
    }
}
