//! An entry of a store's history, and what it does to the state.

use anyhow::{Context as _, Result};
use oriel_tool::Context;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use super::names::Stores;
use crate::masking::{mask_angular_shapes, mask_at, mask_below};
use crate::page::Page;

#[derive(Serialize, Deserialize)]
pub(super) struct History {
    total: u64,
    dropped: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    pub entries: Vec<Entry>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    pub seq: u64,
    pub kind: String,
    pub r#type: String,
    /// An action's or an event's members but `type`, or a method's arguments.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub payload: Value,
    /// What is only passed on, such as `store`, `time` and `at`.
    #[serde(flatten)]
    pub facts: Map<String, Value>,
    pub changes: Vec<Change>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Change {
    op: Op,
    pub path: Vec<Value>,
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    before: Option<Value>,
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    after: Option<Value>,
}

/// Null is a value too.
fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Op {
    Add,
    Remove,
    Replace,
}

impl History {
    pub async fn of(context: &Context, page: &Page, stores: &Stores, query: Value) -> Result<Self> {
        let answer = page.ask("storeHistory", query).await?;
        let mut history: Self = serde_json::from_value(answer).context("the page's answer is not usable")?;
        for entry in &mut history.entries {
            entry.mask(context);
            if let Some(store) =
                stores.all().find(|it| entry.facts.get("store").is_some_and(|id| *id == *it.id))
            {
                entry.facts.insert("storeName".into(), store.name.as_str().into());
            }
        }
        super::effects::place(context, &mut history.entries).await;
        Ok(history)
    }
}

pub(super) fn step_text(step: &Value) -> String {
    step.as_str().map_or_else(|| step.to_string(), str::to_owned)
}

impl Entry {
    /// Masks each value by its path, and then wherever else the entry has it: an argument has no name to go by.
    pub fn mask(&mut self, context: &Context) {
        let mut secrets = Vec::new();
        mask_angular_shapes(context, &mut self.payload);
        for change in &mut self.changes {
            let steps: Vec<_> = change.path.iter().map(step_text).collect();
            for value in [&mut change.before, &mut change.after].into_iter().flatten() {
                let plain = value.clone();
                mask_below(context, steps.iter().map(String::as_str), value);
                collect_masked(&plain, value, &mut secrets);
            }
        }
        if self.kind == "method" {
            // As for `setPassword`.
            mask_at(context, &self.r#type, &mut self.payload);
        }
        if !secrets.is_empty() {
            blank(&mut self.payload, &secrets);
        }
    }

    pub fn apply(&self, state: &mut Value) -> Result<()> {
        self.changes.iter().try_for_each(|change| {
            change.apply(state).with_context(|| {
                format!(
                    "entry {} changes {}, which the state before it lacks",
                    self.seq,
                    Value::from(&*change.path)
                )
            })
        })
    }
}

fn collect_masked(plain: &Value, masked: &Value, secrets: &mut Vec<Value>) {
    match plain {
        _ if plain == masked => {}
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(at, it)| collect_masked(it, &masked[at], secrets));
        }
        Value::Object(members) => {
            members.iter().for_each(|(key, it)| collect_masked(it, &masked[key], secrets))
        }
        secret => secrets.push(secret.clone()),
    }
}

fn blank(value: &mut Value, secrets: &[Value]) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|it| blank(it, secrets)),
        Value::Object(members) => members.values_mut().for_each(|it| blank(it, secrets)),
        _ if secrets.contains(value) => *value = oriel_mask::MASK.into(),
        _ => {}
    }
}

impl Change {
    fn apply(&self, state: &mut Value) -> Option<()> {
        let after = self.after.clone().unwrap_or_default();
        let Some((last, steps)) = self.path.split_last() else {
            *state = after;
            return Some(());
        };
        let index = |step: &Value| usize::try_from(step.as_u64()?).ok();
        let holder = steps.iter().try_fold(state, |at, step| match step {
            Value::String(key) => at.get_mut(key),
            _ => at.get_mut(index(step)?),
        })?;
        match (holder, self.op) {
            (Value::Object(members), Op::Remove) => drop(members.shift_remove(last.as_str()?)),
            (Value::Object(members), _) => drop(members.insert(last.as_str()?.into(), after)),
            (Value::Array(items), Op::Add) => {
                items.insert(index(last).filter(|&at| at <= items.len())?, after)
            }
            (Value::Array(items), Op::Remove) => {
                drop(items.remove(index(last).filter(|&at| at < items.len())?))
            }
            (Value::Array(items), Op::Replace) => *items.get_mut(index(last)?)? = after,
            _ => return None,
        }
        Some(())
    }
}
