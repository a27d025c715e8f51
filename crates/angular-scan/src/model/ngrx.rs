//! NgRx: actions in each of their forms, reducers, effects, selectors, setup and signal stores.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::{ApiCall, Location, Model};
use crate::eval::{ClassRef, Term, Value};
use crate::syntax::Kind;

const MAX_FEATURE_DEPTH: u32 = 8;

#[derive(Default, Serialize)]
pub struct NgrxRow {
    kind: &'static str,
    name: Option<String>,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    action_type: Option<String>,
    /// Lists by what they are: `state`, `computed`, `methods`, `actions`, `unresolved` and so on.
    #[serde(flatten)]
    parts: BTreeMap<&'static str, Vec<String>>,
    #[serde(rename = "providedIn", skip_serializing_if = "Option::is_none")]
    provided_in: Option<String>,
    #[serde(flatten)]
    location: Location,
}

impl NgrxRow {
    fn add(&mut self, part: &'static str, name: String) {
        self.parts.entry(part).or_default().push(name);
    }
}

impl<'p> Model<'p> {
    pub(crate) fn ngrx_rows(&self) -> Vec<NgrxRow> {
        let calls: Vec<_> =
            self.calls(|name| name != "inject").filter(|it| it.api.module.starts_with("@ngrx/")).collect();
        let mut rows: Vec<_> =
            (0..calls.len()).flat_map(|index| self.rows_of(&calls[index], &calls[index + 1..])).collect();
        let mut seen = FxHashSet::default();
        let reducers = calls.iter().flat_map(|call| self.reducers_given(call));
        rows.extend(
            reducers
                .filter_map(|it| self.plain_reducer(&it))
                .filter(|it| seen.insert((it.location.clone(), it.name.clone()))),
        );
        for file in self.files.scripts() {
            rows.extend(
                file.module().classes.iter().filter_map(|class| self.class_action(ClassRef { file, class })),
            );
        }
        rows.sort_by(|a, b| a.location.cmp(&b.location));
        rows
    }

    fn rows_of(&self, call: &ApiCall<'p>, later: &[ApiCall<'p>]) -> Vec<NgrxRow> {
        let holder = call.site.holder.as_deref().or(call.site.within.as_deref());
        let name = holder
            .map(|name| call.class_name().map_or_else(|| name.into(), |class| format!("{class}.{name}")));
        let mut row = NgrxRow { name, location: self.locate(&call.term()), ..NgrxRow::default() };
        let first = call.arguments.first();
        let config = first.and_then(|it| self.eval.record(it)).unwrap_or_default();
        row.kind = match call.api.name {
            "createActionGroup" | "eventGroup" => return self.action_group(call, &config),
            "createAction" | "event" => {
                first.inspect(|it| self.set_type(&mut row, it));
                "action"
            }
            "createReducer" | "createEffect" => {
                let is_inside = |it: &&ApiCall| {
                    std::ptr::eq(it.file, call.file) && it.site.expr.span.end <= call.site.expr.span.end
                };
                for inner in
                    later.iter().take_while(is_inside).filter(|it| matches!(it.api.name, "on" | "ofType"))
                {
                    let count = inner.arguments.len().saturating_sub(usize::from(inner.api.name == "on"));
                    inner.arguments[..count].iter().for_each(|it| row.add("actions", it.source()));
                }
                if call.api.name == "createEffect" { "effect" } else { "reducer" }
            }
            "createSelector" | "createFeatureSelector" => "selector",
            "createFeature" => {
                row.parts.extend(self.eval.text_at(&config, "name").map(|key| ("key", vec![key])));
                "feature"
            }
            "signalStore" | "signalStoreFeature" => {
                row.provided_in = self.eval.text_at(&config, "providedIn");
                call.arguments
                    .iter()
                    .for_each(|feature| self.add_feature(&mut row, feature, MAX_FEATURE_DEPTH));
                if call.api.name == "signalStore" { "signalStore" } else { "signalStoreFeature" }
            }
            "signalState" => {
                first.inspect(|it| self.add_keys(&mut row, "state", it));
                "signalState"
            }
            "signalMethod" => "signalMethod",
            "rxMethod" => "rxMethod",
            name if name.starts_with("provide") || name.ends_with("Module") => {
                row.name = Some(call.api.full_name());
                call.arguments
                    .iter()
                    .flat_map(|it| self.eval.items(it))
                    .for_each(|it| row.add("arguments", self.eval.label(&it.term)));
                "setup"
            }
            _ => return Vec::new(),
        };
        vec![row]
    }

    /// Alone, in a map, or in a feature's `{ name, reducer }`.
    fn reducers_given(&self, call: &ApiCall<'p>) -> Vec<Term<'p>> {
        let first = call.arguments.first();
        let given = match (call.api.name, call.api.member) {
            ("StoreModule", Some("forRoot")) | ("provideStore" | "combineReducers", _) => first.cloned(),
            ("StoreModule", Some("forFeature")) | ("provideState" | "createFeature", _) => {
                match first.and_then(|it| self.eval.record(it)) {
                    Some(feature) => feature.get("reducer").cloned(),
                    None => call.arguments.get(1).cloned(),
                }
            }
            _ => None,
        };
        match given.as_ref().and_then(|it| self.eval.record(it)) {
            Some(map) => map.entries().into_iter().map(|(_, it)| it.clone()).collect(),
            None => Vec::from_iter(given),
        }
    }

    /// `None` for a function that only hands over to `createReducer` or `combineReducers`, whose reducers have rows.
    fn plain_reducer(&self, given: &Term<'p>) -> Option<NgrxRow> {
        let result = self.eval.result_of(given)?;
        let callee = result.expr.as_call().map(|(callee, _)| self.eval.value(&result.part(callee)));
        if matches!(callee, Some(Value::Call(call)) if matches!(call.api.name, "createReducer" | "combineReducers"))
        {
            return None;
        }
        let function = self.eval.origin(given);
        let binding = function.file().module().bindings.iter().find(|it| it.value.span == function.expr.span);
        let name = binding.map(|it| it.name.to_string());
        Some(NgrxRow { kind: "reducer", name, location: self.locate(&function), ..NgrxRow::default() })
    }

    fn set_type(&self, row: &mut NgrxRow, term: &Term<'p>) {
        row.action_type = self.eval.text(term).map(String::from);
        if row.action_type.is_none() {
            row.add("unresolved", term.source());
        }
    }

    fn action_group(&self, call: &ApiCall<'p>, config: &crate::eval::Record<'p>) -> Vec<NgrxRow> {
        let group = call.site.holder.as_deref().map(|name| format!("{name}.")).unwrap_or_default();
        let action =
            |term: &Term| NgrxRow { kind: "action", location: self.locate(term), ..NgrxRow::default() };
        let events = self.eval.record_at(config, "events").filter(|it| it.gaps.is_empty());
        let Some((source, events)) = self.eval.text_at(config, "source").zip(events) else {
            return vec![NgrxRow {
                parts: [("unresolved", vec![call.term().source()])].into(),
                ..action(&call.term())
            }];
        };
        let rows = events.entries().into_iter().map(|(event, term)| NgrxRow {
            name: Some(format!("{group}{}", camel_case(event))),
            action_type: Some(format!("[{source}] {event}")),
            ..action(term)
        });
        rows.collect()
    }

    fn class_action(&self, class: ClassRef<'p>) -> Option<NgrxRow> {
        let value = class.member("type").filter(|member| !member.is_static)?.value.as_ref()?;
        let implements = |it: &ClassRef<'p>| {
            let mut apis = it.class.implements.iter().filter_map(|name| self.eval.api(&it.term(name)));
            apis.any(|api| api.is("@ngrx/store", "Action"))
        };
        // The interface may be one of the project's own that extends `Action`.
        let is_named_so = |it: &ClassRef| {
            it.class.implements.iter().any(|name| it.file.slice(name.span).ends_with("Action"))
        };
        self.eval
            .lineage(class)
            .iter()
            .find(|it| implements(it) || (is_named_so(it) && it.file.module().imports_from("@ngrx/")))?;
        let mut row = NgrxRow {
            kind: "action",
            name: Some(class.name().into()),
            location: self.class_location(class),
            ..NgrxRow::default()
        };
        self.set_type(&mut row, &class.term(value));
        Some(row)
    }

    fn add_feature(&self, row: &mut NgrxRow, feature: &Term<'p>, depth: u32) {
        let call = match self.eval.value(feature) {
            Value::Record(_) => return,
            Value::Call(call) if call.api.module.starts_with("@ngrx/signals") && depth > 0 => call,
            _ => return row.add("unresolved", feature.source()),
        };
        let part = match call.api.name {
            "signalStoreFeature" => {
                return call.arguments.iter().for_each(|it| self.add_feature(row, it, depth - 1));
            }
            "withState" | "withLinkedState" => "state",
            "withComputed" => "computed",
            "withMethods" => "methods",
            "withProps" => "props",
            "withHooks" => "hooks",
            other => return row.add("features", other.into()),
        };
        call.arguments.iter().for_each(|it| self.add_keys(row, part, it));
    }

    /// The keys of an object, or of the one that a function returns.
    fn add_keys(&self, row: &mut NgrxRow, part: &'static str, term: &Term<'p>) {
        let object = self.eval.result_of(term).unwrap_or_else(|| term.clone());
        let Some(record) = self.eval.record(&object) else {
            return row.add(
                "unresolved",
                if matches!(term.expr.kind, Kind::Function(_)) { object.source() } else { term.source() },
            );
        };
        record.entries().into_iter().for_each(|(key, _)| row.add(part, key.to_string()));
        record.gaps.iter().for_each(|(_, gap)| row.add("unresolved", gap.source()));
    }
}

/// `Load Done` is `loadDone`.
fn camel_case(event: &str) -> String {
    let words = event.split_whitespace().enumerate().map(|(index, word)| {
        let (first, rest) = word.split_at(word.ceil_char_boundary(1));
        (if index == 0 { first.to_lowercase() } else { first.to_uppercase() }) + rest
    });
    words.collect()
}
