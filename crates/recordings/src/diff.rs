//! How two sessions differ: in their tools, their results, their error rates and their latency.

mod pairs;
mod references;
mod schema;
mod side;
mod tools;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::sync_channel;

use anyhow::{Result, anyhow};
use indexmap::IndexSet;
use serde::Serialize;

use self::pairs::{Answered, Pair};
pub use self::side::{Figures, Summary};
pub use self::tools::{ToolChange, ToolStatus};
use crate::compare::{Difference, Ignore, is_zero};
use crate::{Source, Watch};

const MAX_LISTED: usize = 100;
const MAX_UNPAIRED: usize = 10;
const QUEUED_BATCHES: usize = 4;

/// Two sessions side by side. Changes are told from left to right.
#[derive(Debug, Serialize)]
pub struct Report {
    pub left: Summary,
    pub right: Summary,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// Breaking ones first. Null if a session has no list of tools.
    pub tools: Option<Vec<ToolChange>>,
    pub results: Results,
    /// For each tool, and each other method.
    pub figures: Vec<Row>,
}

/// Of the calls, paired by what they ask and then by their order.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Results {
    pub same: u64,
    pub different: u64,
    /// Alike but for masked values, so neither the same nor different.
    pub not_compared: u64,
    pub only_left: u64,
    pub only_right: u64,
    /// The earliest of those that only one session has.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unpaired: Vec<Unpaired>,
    /// Where alike ones had masked values, as a tool's name and a path.
    pub masked: IndexSet<(String, String)>,
    pub differences: Vec<Differing>,
    /// Different results beyond those listed.
    #[serde(skip_serializing_if = "is_zero")]
    pub omitted: u64,
}

/// A request that both sessions made, and that got different replies.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Differing {
    pub name: String,
    pub preview: String,
    /// Left, then right.
    pub frames: [u64; 2],
    pub calls: [Option<i64>; 2],
    #[serde(flatten)]
    pub difference: Difference,
}

/// A request that the other session did not make, or not as often.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Unpaired {
    pub is_left: bool,
    pub name: String,
    pub preview: String,
    pub frame: u64,
    pub call: Option<i64>,
}

/// The figures of one tool or method. A side is `None` if that session has none for it.
#[derive(Debug, Serialize)]
pub struct Row {
    pub name: String,
    pub left: Option<Figures>,
    pub right: Option<Figures>,
}

/// Reads both at once, each on a thread of its own.
pub fn diff(left: Source, right: Source, ignore: &Ignore, watch: Watch<'_>) -> Result<Report> {
    let sources = [left.single()?, right.single()?];
    let thousandths = [AtomicU64::new(0), AtomicU64::new(0)];
    let mut results = Results::default();
    let [left, right] = std::thread::scope(|scope| {
        let [(left, lefts), (right, rights)] = [0, 1].map(|index| {
            let ((sender, batches), source, thousandths) =
                (sync_channel(QUEUED_BATCHES), &sources[index], &thousandths);
            let watch = move |done: u64, total| {
                thousandths[index].store((done * 1000).checked_div(total).unwrap_or(0), Relaxed);
                watch(thousandths.iter().map(|it| it.load(Relaxed)).sum(), 2000)
            };
            (scope.spawn(move || side::read(source, &watch, &sender)), batches)
        });
        let streams = [lefts, rights].map(|it| Box::new(it.into_iter().flatten().map(Ok)) as pairs::Stream);
        pairs::pair(streams, &mut |pair| results.add(pair, ignore))?;
        anyhow::Ok(
            [left, right].map(|it| it.join().unwrap_or_else(|_| Err(anyhow!("a session could not be read")))),
        )
    })?;
    let (left, right) = (left?, right?);
    results.differences.sort_by_key(|it| it.frames);

    let mut notes = Vec::new();
    for summary in [&left, &right] {
        let name = format!("Session {} ({})", summary.session, summary.server);
        notes.extend(
            summary
                .tools
                .is_none()
                .then(|| format!("{name} has no list of tools, so tools are not compared.")),
        );
        notes.extend((!summary.is_whole).then(|| format!("{name} lacks frames, so it may lack calls.")));
        if let cut @ 1.. = summary.cut_calls {
            notes.push(format!(
                "{name}: {cut} of its calls were too long to be stored whole, and are not compared."
            ));
        }
    }
    if results.same + results.different + results.not_compared == 0 && !results.unpaired.is_empty() {
        notes.push("No call asks the same in both sessions, so no result is compared.".into());
    }
    let names: IndexSet<&String> = left.figures.keys().chain(right.figures.keys()).collect();
    let figures = names.into_iter().map(|name| {
        let [left, right] = [&left, &right].map(|it| it.figures.get(name).copied());
        Row { name: name.clone(), left, right }
    });
    let tools =
        left.tools.as_ref().zip(right.tools.as_ref()).map(|(left, right)| tools::changes(left, right));
    Ok(Report { figures: figures.collect(), tools, results, notes, left, right })
}

impl Results {
    fn add(&mut self, pair: Pair, ignore: &Ignore) {
        let [left, right]: [Answered; 2] = match pair {
            [Some(left), Some(right)] => [left, right],
            [Some(left), None] => return self.add_unpaired(&left, true),
            [None, Some(right)] => return self.add_unpaired(&right, false),
            [None, None] => return,
        };
        let mut difference = Difference::of_replies(&left.method, &left.reply, &right.reply, ignore);
        // Two requests that only look alike may rightly differ in their results.
        if left.request.contains(oriel_mask::MASK) {
            difference.not_compared.insert(0, "params".into());
        }
        let name = left.tool.as_ref().unwrap_or(&left.method);
        if difference.is_empty() {
            let room = MAX_LISTED - self.masked.len();
            let masked = difference.not_compared.iter().map(|path| (name.to_string(), path.clone()));
            self.masked.extend(masked.take(room));
            return *if difference.not_compared.is_empty() {
                &mut self.same
            } else {
                &mut self.not_compared
            } += 1;
        }
        self.different += 1;
        if self.differences.len() == MAX_LISTED {
            return self.omitted += 1;
        }
        self.differences.push(Differing {
            name: name.to_string(),
            preview: crate::transcript::preview(&left.method, &left.request),
            frames: [left.frame, right.frame],
            calls: [left.call, right.call],
            difference,
        });
    }

    fn add_unpaired(&mut self, call: &Answered, is_left: bool) {
        *if is_left { &mut self.only_left } else { &mut self.only_right } += 1;
        let place = self.unpaired.partition_point(|it| (it.frame, !it.is_left) < (call.frame, !is_left));
        if place < MAX_UNPAIRED {
            let name = call.tool.as_ref().unwrap_or(&call.method).to_string();
            let preview = crate::transcript::preview(&call.method, &call.request);
            self.unpaired
                .insert(place, Unpaired { is_left, name, preview, frame: call.frame, call: call.call });
            self.unpaired.truncate(MAX_UNPAIRED);
        }
    }
}

impl Report {
    /// A client that worked with the left server may not work with the right.
    pub fn is_at_fault(&self) -> bool {
        self.results.different > 0 || self.tools.iter().flatten().any(|it| it.breaking)
    }
}
