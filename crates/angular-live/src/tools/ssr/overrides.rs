//! Overrides, which change how the server answers the pages that match them.

use std::sync::Arc;

use anyhow::{Result, ensure};
use oriel_tool::{Context, Tier, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::server_tool;
use crate::hook::Hook;
use crate::masking::mask_at;
use crate::tools::without_nulls;

const SETTING: &str = "overrides";
const MAX_OVERRIDES: usize = 20;
const MAX_VALUE_BYTES: usize = 100_000;

pub(super) fn tools() -> [Tool; 3] {
    [
        server_tool("list_ssr_overrides", "List SSR overrides", Tier::Read, list),
        server_tool("set_ssr_override", "Override a server render", Tier::Action, set),
        server_tool("remove_ssr_override", "Remove an SSR override", Tier::Action, remove),
    ]
    .map(|tool| tool.inspector("http"))
}

/// The SSR overrides in force: id, kind, pattern and effect.
#[derive(Serialize, Deserialize, JsonSchema)]
struct List {}

/// From the next load, makes the server's render throw, serves the client shell instead, or edits TransferState.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Override {
    kind: Kind,
    /// A part of the page's URL; * is any text, and a first ^ is the start of the path
    #[schemars(length(min = 1, max = 500))]
    pattern: String,
    /// Replaces the override with this id
    #[schemars(length(min = 1, max = 100))]
    id: Option<String>,
    /// For render-error
    #[schemars(length(max = 2000))]
    message: Option<String>,
    /// For state-edit: the TransferState key
    #[schemars(length(min = 1, max = 2000))]
    key: Option<String>,
    /// For state-edit: any JSON. Without it, the key is removed
    value: Option<Value>,
    enabled: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    RenderError,
    ClientRender,
    StateEdit,
}

/// Removes an SSR override, and returns those that remain.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Remove {
    id: String,
}

impl Override {
    fn check(&self) -> Result<()> {
        let is_edit = self.kind == Kind::StateEdit;
        ensure!(!is_edit || self.key.is_some(), "state-edit needs `key`");
        ensure!(
            is_edit || (self.key.is_none() && self.value.is_none()),
            "`key` and `value` are for state-edit"
        );
        ensure!(self.kind == Kind::RenderError || self.message.is_none(), "`message` is for render-error");
        ensure!(
            json!(self.value).to_string().len() <= MAX_VALUE_BYTES,
            "`value` is over {MAX_VALUE_BYTES} bytes"
        );
        Ok(())
    }

    fn row(mut self, context: &Context) -> Value {
        let effect = match (self.kind, &self.value) {
            (Kind::RenderError, _) => "throws in the render",
            (Kind::ClientRender, _) => "serves the client shell",
            (Kind::StateEdit, Some(_)) => "sets the key",
            (Kind::StateEdit, None) => "removes the key",
        };
        if let (Some(key), Some(value)) = (&self.key, &mut self.value) {
            mask_at(context, key, value);
        }
        let mut row = without_nulls(json!(self));
        row["effect"] = effect.into();
        row
    }
}

fn parse(setting: &Value) -> Result<Vec<Override>> {
    Ok(Option::deserialize(setting)?.unwrap_or_default())
}

async fn list(context: Context, hook: Arc<Hook>, _: List) -> Result<Value> {
    let rows: Value = parse(&hook.setting(SETTING))?.into_iter().map(|it| it.row(&context)).collect();
    Ok(json!({ "overrides": rows }))
}

async fn edit(
    context: Context,
    hook: Arc<Hook>,
    change: impl FnOnce(&mut Vec<Override>) -> Result<()>,
) -> Result<Value> {
    let change = |setting: &mut Value| {
        let mut all = parse(setting)?;
        change(&mut all)?;
        *setting = all.iter().map(|it| without_nulls(json!(it))).collect();
        Ok(())
    };
    let is_confirmed = hook.change(SETTING, change).await?;
    let mut answer = list(context, hook, List {}).await?;
    if !is_confirmed {
        answer["note"] = "The server is busy, and will take this when it is free.".into();
    }
    Ok(answer)
}

async fn set(context: Context, hook: Arc<Hook>, mut new: Override) -> Result<Value> {
    new.check()?;
    drop(hook.heard()?);
    new.enabled.get_or_insert(true);
    let mut saved = None;
    let save = |all: &mut Vec<Override>| {
        let is_free = |id: &String| all.iter().all(|it| it.id.as_ref() != Some(id));
        new.id = new.id.or_else(|| (1..=all.len() + 1).map(|number| format!("o{number}")).find(is_free));
        saved.clone_from(&new.id);
        match all.iter_mut().find(|it| it.id == new.id) {
            Some(old) => *old = new,
            None => all.push(new),
        }
        ensure!(all.len() <= MAX_OVERRIDES, "there are {MAX_OVERRIDES} overrides already; remove one first");
        Ok(())
    };
    let mut answer = edit(context, hook, save).await?;
    answer["id"] = saved.into();
    Ok(answer)
}

async fn remove(context: Context, hook: Arc<Hook>, Remove { id }: Remove) -> Result<Value> {
    let remove = |all: &mut Vec<Override>| {
        let ids: Vec<String> = all.iter().filter_map(|it| it.id.clone()).collect();
        ensure!(ids.contains(&id), "there is no override {id:?}; the ids are {ids:?}");
        all.retain(|it| it.id.as_ref() != Some(&id));
        Ok(())
    };
    edit(context, hook, remove).await
}
