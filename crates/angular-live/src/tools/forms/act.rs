//! Filling a form, and the other things that an agent may do to one.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use oriel_tool::Context;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::explain::{faults, faulty};
use super::facts::{Changes, Forms};
use super::join;
use super::reading::is_secret;
use crate::notes::spelled_out;
use crate::page::Page;
use crate::tools::action::settled;

const FILL_LIMIT: Duration = Duration::from_secs(30);
const SETTLE_LIMIT: Duration = Duration::from_secs(5);

/// Fills a form through its inputs, and tells what still fails. Not secret fields.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Fill {
    form: Option<String>,
    /// Path to value
    values: Map<String, Value>,
    mode: Option<Mode>,
    submit: Option<bool>,
    /// Needed to submit
    confirm: Option<bool>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Mode {
    Code,
    User,
}

pub(super) async fn fill(context: Context, page: Page, it: Fill) -> Result<Value> {
    let action = (it.submit == Some(true)).then_some(Action::Submit);
    ensure!(
        action.is_none() || it.confirm == Some(true),
        "submit runs the app's handler, and needs confirm: true"
    );
    let order = json!({ "form": it.form, "action": action, "mode": it.mode.unwrap_or(Mode::User) });
    perform(&context, &page, order, it.values.into_iter().collect()).await
}

/// Changes a form on the live page: sets a value, marks, revalidates, resets, enables, submits, focuses, or saves and
/// restores its state.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Run {
    action: Action,
    form: Option<String>,
    /// Such as items.0.qty; without it, the whole form
    path: Option<String>,
    /// For set-value and reset
    #[serde(default)]
    value: Value,
    /// For set-value: code unless set. user goes through the input
    mode: Option<Mode>,
    /// Needed for reset, submit and restore
    confirm: Option<bool>,
    /// Sets a disabled control, or submits past a disabled button
    force: Option<bool>,
    /// For restore: the name that the action snapshot gave
    snapshot: Option<String>,
}

#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Action {
    SetValue,
    MarkTouched,
    MarkUntouched,
    MarkDirty,
    MarkPristine,
    TouchAll,
    Revalidate,
    Reset,
    Enable,
    Disable,
    Submit,
    Focus,
    FocusFirstInvalid,
    StoreAsGlobal,
    Snapshot,
    Restore,
    Instrument,
}

pub(super) async fn run(context: Context, page: Page, it: Run) -> Result<Value> {
    let Run { action, form, path, value, mode, confirm, force, snapshot } = it;
    let is_drastic = matches!(action, Action::Reset | Action::Submit | Action::Restore);
    ensure!(!is_drastic || confirm == Some(true), "{} needs confirm: true", json!(action));
    ensure!(action != Action::Restore || snapshot.is_some(), "restore needs `snapshot`");
    let mut order = json!({ "form": form, "path": path, "mode": mode, "force": force, "snapshot": snapshot });
    let path = path.unwrap_or_default();
    match action {
        Action::SetValue => return perform(&context, &page, order, vec![(path, value)]).await,
        // Recording is always on, so there is only the marker to give.
        Action::Instrument => {}
        _ => {
            refuse_secret(&context, &path, &value)?;
            (order["action"], order["value"]) = (json!(action), value);
        }
    }
    perform(&context, &page, order, Vec::new()).await
}

fn refuse_secret(context: &Context, path: &str, value: &Value) -> Result<()> {
    ensure!(
        !is_secret(context, path, value),
        "the value for \"{path}\" is or holds a secret, which only page_action fills"
    );
    Ok(())
}

/// A fill that ended at a field which did not take its value.
#[derive(Deserialize)]
struct Stopped {
    path: String,
    obstacle: String,
    filled: Vec<String>,
}

async fn perform(
    context: &Context,
    page: &Page,
    mut order: Value,
    values: Vec<(String, Value)>,
) -> Result<Value> {
    for (path, value) in &values {
        refuse_secret(context, path, value)?;
    }
    order["values"] = json!(values);
    page.ask("mark", ()).await?;
    let done = page.ask_within(FILL_LIMIT, "formAction", &order).await?;
    if let Ok(Stopped { path, obstacle, filled }) = Stopped::deserialize(&done) {
        let filled = if filled.is_empty() { "nothing".into() } else { filled.join(", ") };
        bail!("{path}: {}. Filled before it: {filled}", spelled_out(&obstacle));
    }
    let page_state = settled(page, SETTLE_LIMIT).await?;
    let (id, marker) = (done["form"].as_str(), done["marker"].as_u64());
    // A submit may take the form off the page, or the page away.
    let submit = match order["action"] == "submit" {
        true => Changes::ask(context, page, id).await.ok().and_then(|changes| {
            changes.after(marker).filter(|it| it.r#type == "submit").last().map(|it| it.row())
        }),
        false => None,
    };
    let state = match Forms::one(context, page, faulty(id, None)).await {
        Ok(form) => join(json!({ "status": form.summary.status }), faults(&form)),
        Err(error) => json!({ "url": page_state["url"], "note": format!("Afterwards, {error:#}") }),
    };
    Ok(join(join(&done, json!({ "submit": submit, "newErrors": page_state["newErrors"] })), state))
}
