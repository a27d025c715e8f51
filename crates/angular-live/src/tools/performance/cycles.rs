//! `change_detection`: what a recording shows.

use std::collections::BTreeMap;

use anyhow::{Context as _, Result};
use oriel_tool::Context;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};

use super::{Place, how_to_start, rounded, trace, typed};
use crate::page::Page;
use crate::tools::export::deliver;

/// Records the live page's change detection, also across reloads.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Record {
    record: Option<Order>,
    flash: Option<bool>,
    track: Option<bool>,
    angular_profiling: Option<bool>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Order {
    Start,
    Stop,
    Clear,
}

/// Recorded cycles, and the slowest components. `cycle` gives one's tree; `trace` is for Perfetto.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Report {
    #[schemars(range(min = 1, max = 50))]
    limit: Option<usize>,
    export: Option<Export>,
    cycle: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Export {
    Json,
    Trace,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Recording {
    pub recording: bool,
    pub zoneless: bool,
    pub cycles: u64,
    note: Option<String>,
    ms: f64,
    pub slow: u64,
    pub slow_ms: f64,
    dropped: u64,
    dropped_sites: u64,
    pub kinds: Vec<Kind>,
    pub causes: Vec<Cause>,
    callbacks: Vec<Callback>,
    pub log: Vec<Cycle>,
}

/// All the instances of a component or directive.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Kind {
    pub name: String,
    #[serde(flatten)]
    pub place: Place,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strategy: Option<String>,
    pub checks: u64,
    pub changed: u64,
    #[serde(serialize_with = "round")]
    pub self_ms: f64,
    #[serde(skip_serializing)]
    pub zone_only: u64,
    /// By input, how often each fault was seen.
    #[serde(skip_serializing)]
    pub inputs: BTreeMap<String, BTreeMap<String, u64>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Cause {
    pub cause: String,
    #[serde(flatten)]
    pub place: Place,
    pub count: u64,
    /// Cycles that changed no binding.
    pub idle: u64,
    #[serde(serialize_with = "round")]
    pub ms: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Callback {
    name: String,
    kind: String,
    #[serde(flatten)]
    place: Place,
    count: u64,
    #[serde(serialize_with = "round")]
    ms: f64,
    #[serde(serialize_with = "round")]
    max_ms: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Cycle {
    pub id: u32,
    pub cause: String,
    time: i64,
    /// Since the navigation began.
    #[serde(skip_serializing)]
    pub start: f64,
    pub ms: f64,
    #[serde(default)]
    slow: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checked: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changed: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    omitted_frames: Option<u64>,
    /// Each after those inside it.
    #[serde(rename(serialize = "tree"), serialize_with = "as_tree", skip_serializing_if = "Option::is_none")]
    pub frames: Option<Vec<Frame>>,
}

/// The probe sends the fields as a list, in this order.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Frame {
    pub name: String,
    pub kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing)]
    pub depth: usize,
    /// Since the cycle began.
    pub start_ms: f64,
    pub ms: f64,
    self_ms: f64,
}

#[derive(Serialize)]
pub(super) struct Node<'a> {
    #[serde(flatten)]
    pub frame: &'a Frame,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub children: Vec<Node<'a>>,
}

/// JSON parsers refuse deep nesting, and each level of a tree is two. The frame above those left out has their time.
const MAX_DEPTH: usize = 55;

pub(super) fn tree(frames: &[Frame]) -> Vec<Node<'_>> {
    let mut roots: Vec<Node> = Vec::new();
    for frame in frames.iter().filter(|frame| frame.depth < MAX_DEPTH) {
        let inside = roots.iter().rev().take_while(|node| node.frame.depth > frame.depth).count();
        let children = roots.split_off(roots.len() - inside);
        roots.push(Node { frame, children });
    }
    roots
}

fn as_tree<S: Serializer>(frames: &Option<Vec<Frame>>, serializer: S) -> Result<S::Ok, S::Error> {
    frames.as_deref().map(tree).serialize(serializer)
}

fn round<S: Serializer>(ms: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(rounded(*ms))
}

impl Recording {
    /// `frames_of` is a cycle's id, or "all".
    pub async fn of(page: &Page, frames_of: Value) -> Result<Self> {
        let mut recording: Self = typed(page.ask("cycles", json!({ "framesOf": frames_of })).await?)?;
        for cycle in &mut recording.log {
            cycle.slow = cycle.ms >= recording.slow_ms;
            let too_deep = cycle.frames.iter().flatten().filter(|frame| frame.depth >= MAX_DEPTH).count();
            if too_deep > 0 {
                *cycle.omitted_frames.get_or_insert(0) += too_deep as u64;
            }
        }
        Ok(recording)
    }

    /// What every answer about it begins with.
    pub fn summary(&self, context: &Context) -> Value {
        let mut summary = json!({
            "recording": self.recording, "zoneless": self.zoneless, "cycles": self.cycles,
            "totalMs": rounded(self.ms), "slowCycles": self.slow, "slowMs": self.slow_ms, "dropped": self.dropped,
        });
        if self.dropped_sites > 0 {
            summary["droppedSites"] = self.dropped_sites.into();
        }
        if self.cycles == 0 && !self.recording {
            let start = how_to_start(context, "record_change_detection", json!({ "record": "start" }));
            summary["note"] =
                format!("Nothing is recorded but slow cycles; {start}, then use the page.").into();
        } else if let Some(note) = &self.note {
            summary["note"] = note.as_str().into();
        }
        summary
    }

    fn figures(&self, mut answer: Value, limit: usize) -> Value {
        let checked = self.kinds.iter().filter(|it| it.checks > 0);
        answer["slowestComponents"] = json!(top(&self.kinds, limit, |it| it.self_ms));
        answer["mostChecked"] = json!(top(checked, limit, |it| it.checks as f64));
        answer["callbacks"] = json!(top(&self.callbacks, limit, |it| it.ms));
        answer["recent"] = json!(self.log.iter().rev().take(limit).collect::<Vec<_>>());
        answer
    }
}

/// The `limit` largest.
pub(super) fn top<'a, T>(
    all: impl IntoIterator<Item = &'a T>,
    limit: usize,
    size: fn(&T) -> f64,
) -> Vec<&'a T> {
    let mut all: Vec<&T> = all.into_iter().collect();
    all.sort_by(|a, b| size(b).total_cmp(&size(a)));
    all.truncate(limit);
    all
}

pub(super) async fn report(
    context: Context,
    page: Page,
    Report { limit, export, cycle }: Report,
) -> Result<Value> {
    let frames_of = json!(cycle.map(Value::from).or(export.as_ref().map(|_| "all".into())));
    let mut recording = Recording::of(&page, frames_of).await?;
    let mut answer = recording.summary(&context);
    if let Some(id) = cycle {
        let newest = recording.log.last().map_or("none is".into(), |it| format!("the newest is {}", it.id));
        recording.log.retain(|it| it.id == id);
        let found = recording.log.first().with_context(|| format!("cycle {id} is not kept; {newest}"))?;
        if export.is_none() {
            answer["cycle"] = json!(found);
            return Ok(answer);
        }
    }
    let (kind, exported) = match export {
        Some(Export::Trace) => ("trace", json!({ "traceEvents": trace::events(&recording.log) })),
        Some(Export::Json) => ("export", recording.figures(answer.clone(), usize::MAX)),
        None => {
            let (limit, slow) = (limit.unwrap_or(10), recording.log.iter().filter(|it| it.slow));
            answer["next"] = json!(context.call_of("diagnose_change_detection", json!({ "page": page.id })));
            answer["slowestCycles"] = json!(top(slow, limit, |it| it.ms));
            return Ok(recording.figures(answer, limit));
        }
    };
    let (key, value) = deliver(&context, kind, &exported.to_string(), None)?;
    answer[key] = value;
    Ok(answer)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn flatten(nodes: &[Node], above: Option<usize>, into: &mut Vec<f64>) {
        for Node { frame, children } in nodes {
            assert!(Some(frame.depth) > above);
            flatten(children, Some(frame.depth), into);
            into.push(frame.start_ms);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), ..ProptestConfig::default() })]
        #[test]
        fn a_tree_holds_each_frame_once_below_a_shallower_one(depths in prop::collection::vec(0..6_usize, 0..40)) {
            let rows: Vec<_> = depths.iter().zip(0..).map(|(depth, at)| json!(["", "", null, depth, at, 0, 0])).collect();
            let frames: Vec<Frame> = typed(rows.into()).unwrap();
            let mut order = Vec::new();
            flatten(&tree(&frames), None, &mut order);
            prop_assert_eq!(order, frames.iter().map(|it| it.start_ms).collect::<Vec<_>>());
        }
    }
}
