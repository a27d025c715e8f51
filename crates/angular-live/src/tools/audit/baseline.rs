//! Audits that were kept as "before", and what has changed since.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use oriel_tool::Context;
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Map, Value, json};

use super::{Entry, Finding, Report};

const MAX_KEPT: usize = 20;

#[derive(Clone)]
pub(super) struct Baseline {
    pub page: String,
    pub url: Value,
    pub report: Report,
}

/// Oldest first. They last as long as the process.
#[derive(Default)]
pub(super) struct Baselines(Mutex<Vec<Baseline>>);

impl Baselines {
    pub fn of(context: &Context) -> Result<Arc<Self>> {
        context.service(|| Ok(Self::default()))
    }

    pub fn keep(&self, baseline: Baseline) {
        let mut all = self.all();
        all.retain(|it| it.page != baseline.page);
        all.push(baseline);
        if all.len() > MAX_KEPT {
            all.remove(0);
        }
    }

    /// Its own, or else the newest: a fix is often checked in a page that was opened anew.
    pub fn for_page(&self, page: &str) -> Result<Baseline> {
        let all = self.all();
        let found = all.iter().find(|it| it.page == page).or(all.last());
        found.cloned().context("there is no baseline; call audit with session \"before\" first")
    }

    pub fn clear(&self) -> usize {
        self.all().drain(..).count()
    }

    fn all(&self) -> MutexGuard<'_, Vec<Baseline>> {
        self.0.lock()
    }
}

impl Baseline {
    /// Only what was looked for both times can be fixed or new.
    pub fn compare(&self, now: &Report, is_shown: impl Fn(&&Entry) -> bool, limit: usize) -> Value {
        let before = &self.report;
        let is_comparable =
            |it: &&Entry| before.complete.contains(it.source) && now.complete.contains(it.source);
        let [(old, unchecked), (new, _)]: [(Vec<_>, Vec<_>); 2] =
            [before, now].map(|report| report.findings.iter().filter(&is_shown).partition(is_comparable));
        let (fixed, added) = (without(&old, &new), without(&new, &old));
        let numbers: Map<_, _> = now
            .numbers
            .iter()
            .filter_map(|(name, after)| {
                Some((name.clone(), json!({ "before": before.numbers.get(name)?, "after": after })))
            })
            .collect();
        let brief = |all: &[&Entry]| -> Vec<Value> {
            let row = |it: &&Entry| {
                let Finding { severity, rule, message, place, .. } = &it.finding;
                json!({ "severity": severity, "area": it.area, "rule": rule, "message": message, "at": place.at })
            };
            all.iter().take(limit).map(row).collect()
        };
        json!({
            "baseline": { "page": self.page, "url": self.url },
            "counts": {
                "fixed": fixed.len(), "new": added.len(), "remaining": old.len() - fixed.len(), "notRechecked": unchecked.len(),
            },
            "fixed": brief(&fixed), "new": brief(&added), "numbers": numbers,
        })
    }
}

/// Each of `others` cancels one that is the same.
fn without<'a>(all: &[&'a Entry], others: &[&'a Entry]) -> Vec<&'a Entry> {
    let mut counts: HashMap<_, isize> = HashMap::new();
    others.iter().for_each(|it| *counts.entry(identity(it)).or_default() += 1);
    let is_left = |it: &&'a Entry| {
        let count = counts.entry(identity(it)).or_default();
        *count -= 1;
        *count < 0
    };
    all.iter().copied().filter(is_left).collect()
}

/// An edit moves lines, and a second run changes times, counts and so plurals.
fn identity(Entry { finding, .. }: &Entry) -> (&str, &str, String) {
    let file = finding.place.at.as_deref().and_then(|at| at.rsplit_once(':')).map_or("", |(file, _)| file);
    (&finding.rule, file, finding.message.replace(|c: char| c.is_ascii_digit() || matches!(c, '.' | 's'), ""))
}
