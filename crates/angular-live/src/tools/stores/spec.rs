//! `ngrx_generate_test`: a Vitest spec that replays a session against the project's own reducers or store.

use std::collections::BTreeSet;

use anyhow::{Context as _, Result, bail, ensure};
use oriel_tool::{Context, Tier, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::entry::{Entry, step_text};
use super::names::{Declared, clear_best, declarations};
use super::reducers::{changes, is_replayed, slices, value_at};
use super::session::{Range, Session};
use crate::tools::GROUP;

/// What stands in an export for a value that JSON, or masking, does not keep.
const STAND_INS: [&str; 4] = [oriel_mask::MASK, "\"$collapsed\"", "\"[function ", "\"[circular]\""];
const MAX_SPEC_BYTES: usize = 8 << 20;

pub(super) fn tool() -> Tool {
    Tool::new("ngrx_generate_test", "Generate a store test", Tier::Read, &GROUP, generate)
}

/// A Vitest spec that replays recorded NgRx actions through the reducers, or SignalStore methods through TestBed,
/// and expects the recorded states. It writes no file.
#[derive(Deserialize, JsonSchema)]
struct Generate {
    /// Id or name. Default: the NgRx Store
    store: Option<String>,
    /// The first seq
    from: Option<u64>,
    /// The last seq
    to: Option<u64>,
    /// An id from ngrx_import_session, or an export's file. Default: the live page
    session: Option<String>,
    page: Option<String>,
}

#[derive(Default)]
struct Spec {
    /// The first file that it imports, beside which it belongs.
    beside: Option<String>,
    imports: BTreeSet<String>,
    tests: Vec<String>,
    notes: Vec<String>,
}

async fn generate(context: Context, Generate { store, from, to, session, page }: Generate) -> Result<Value> {
    let session = Session::find(&context, session, page, Range { store, from, to }).await?;
    let declared = declarations(&context).await;
    let mut spec = Spec::default();
    match &*session.store.kind {
        "store" => spec.replay_reducers(&context, &session, &declared)?,
        "signalStore" => spec.replay_store(&context, &session, &declared)?,
        _ => bail!("a signalState has no class or reducer of its own to test"),
    }
    let Spec { beside, imports, tests, mut notes } = spec;
    let imports: String = imports.into_iter().collect();
    let text = format!(
        "{imports}import {{ describe, expect, it }} from 'vitest';\n\ndescribe({}, () => {{\n{}}});\n",
        json!(session.store.name),
        tests.join("\n")
    );
    if STAND_INS.iter().any(|it| text.contains(it)) {
        notes.push("Some values were masked or are not JSON, and have a stand-in such as [redacted].".into());
    }
    let file =
        format!("{}.replay.spec.ts", beside.as_deref().map_or("store", |it| it.trim_end_matches(".ts")));
    Ok(json!({ "saveAs": file, "notes": notes, "spec": text }))
}

impl Spec {
    /// A test for each slice that changed.
    fn replay_reducers(&mut self, context: &Context, session: &Session, declared: &[Declared]) -> Result<()> {
        let slices = slices(context, session, declared)?;
        ensure!(!slices.is_empty(), "no action in that range changed the state");
        for slice in slices {
            let (key, found) = (slice.path.join("."), slice.reducer);
            let changes_it = |it: &Entry| changes(it, &slice.path);
            let part = |state: &Value| value_at(state, &slice.path).map_or("undefined".into(), literal);
            let reducer = match found.and_then(|it| Some((self.import(context, it)?, it))) {
                Some((name, found)) if found.kind == "feature" => format!("{name}.reducer"),
                Some((name, _)) => name,
                None => {
                    self.notes.push(format!(
                        "No exported reducer was found for {key}: import it in place of REDUCER."
                    ));
                    "REDUCER".into()
                }
            };
            let mut lines = vec![
                format!("const reduce = {reducer} as (state: unknown, action: object) => unknown;"),
                "let state: unknown;".into(),
            ];
            let (mut state, mut is_current) = (session.state.clone(), false);
            for entry in &session.entries {
                let is_step = is_replayed(entry) && changes_it(entry);
                if is_step && !is_current {
                    lines.push(format!("state = {};", part(&state)));
                }
                entry.apply(&mut state)?;
                if is_step {
                    lines.push(format!("state = reduce(state, {});", action(entry)));
                    push_within_limit(&mut lines, format!("expect(state).toEqual({});", part(&state)))?;
                }
                is_current = is_step || (is_current && !changes_it(entry));
            }
            self.add_test(&format!("replays the actions that changed {key}"), &lines);
        }
        Ok(())
    }

    fn replay_store(&mut self, context: &Context, session: &Session, declared: &[Declared]) -> Result<()> {
        let is_it =
            |it: &&Declared| it.kind == "signalStore" && it.name.as_ref() == Some(&session.store.name);
        let is_there = |it: &Declared| session.store.at.as_ref().is_some_and(|at| at.starts_with(&it.file));
        let found = clear_best(declared.iter().filter(is_it).map(|it| (is_there(it), it)));
        let class = found.and_then(|it| self.import(context, it)).unwrap_or_else(|| {
            self.notes.push("No exported store was found: import it in place of STORE.".into());
            "STORE".into()
        });
        self.import_from("TestBed", "@angular/core/testing");
        self.import_from("getState, patchState", "@ngrx/signals");
        self.import_from("unprotected", "@ngrx/signals/testing");
        let mut lines = vec![
            format!(
                "const store = TestBed.configureTestingModule({{ providers: [{class}] }}).inject({class});"
            ),
            "const read = (key: string): unknown => (getState(store) as Record<string, unknown>)[key];"
                .into(),
            "const patch = (state: object): void => patchState(unprotected(store), state);".into(),
            format!("patch({});", literal(&session.state)),
        ];
        let (mut state, mut has_expectation) = (session.state.clone(), false);
        for entry in &session.entries {
            entry.apply(&mut state)?;
            let changed = changed_keys(entry).into_iter().map(|key| (state[&key].clone(), key));
            match &*entry.kind {
                // TypeScript hides a member that starts with `_`.
                "method" if is_identifier(&entry.r#type) && !entry.r#type.starts_with('_') => {
                    let arguments: Vec<_> =
                        entry.payload.as_array().into_iter().flatten().map(literal).collect();
                    lines.push(format!("store.{}({});", entry.r#type, arguments.join(", ")));
                }
                "event" => {
                    self.import_from("Dispatcher", "@ngrx/signals/events");
                    lines.push(format!("TestBed.inject(Dispatcher).dispatch({} as never);", action(entry)));
                }
                _ => {
                    let patch = changed.map(|(value, key)| (key, value)).collect();
                    push_within_limit(&mut lines, format!("patch({});", literal(&patch)))?;
                    continue;
                }
            }
            for (value, key) in changed {
                push_within_limit(
                    &mut lines,
                    format!("expect(read({})).toEqual({});", json!(key), literal(&value)),
                )?;
                has_expectation = true;
            }
        }
        ensure!(has_expectation, "no method or event in that range changed the state before it returned");
        self.add_test("replays the recorded calls", &lines);
        Ok(())
    }

    fn add_test(&mut self, title: &str, lines: &[String]) {
        self.tests.push(format!("  it({}, () => {{\n    {}\n  }});\n", json!(title), lines.join("\n    ")));
    }

    fn import_from(&mut self, names: &str, module: &str) {
        self.imports.insert(format!("import {{ {names} }} from {};\n", json!(module)));
    }

    /// Returns its name in the spec, if its file exports it.
    fn import(&mut self, context: &Context, declared: &Declared) -> Option<String> {
        let name = declared.name.as_deref().filter(|name| is_identifier(name))?;
        let source = oriel_os::text::read_source(context.root().join(&declared.file)).ok()?;
        let exports =
            |line: &str| line.contains("export ") && line.split(|it| !is_name_part(it)).any(|it| it == name);
        source.lines().any(exports).then_some(())?;
        let beside = self.beside.get_or_insert_with(|| declared.file.clone());
        let module = relative(beside, declared.file.trim_end_matches(".ts"));
        // Many a project calls each of its reducers `reducer`.
        let is_taken = self.imports.iter().any(|it| it.contains(&format!("{{ {name} }}")));
        let local = if is_taken { format!("{name}{}", self.imports.len()) } else { name.into() };
        self.import_from(&if is_taken { format!("{name} as {local}") } else { local.clone() }, &module);
        Some(local)
    }
}

fn push_within_limit(lines: &mut Vec<String>, line: String) -> Result<()> {
    lines.push(line);
    (lines.iter().map(String::len).sum::<usize>() <= MAX_SPEC_BYTES)
        .then_some(())
        .context("the spec would be over 8 MiB; narrow it with `from` and `to`")
}

fn changed_keys(entry: &Entry) -> BTreeSet<String> {
    entry.changes.iter().filter_map(|change| change.path.first()).map(step_text).collect()
}

fn action(entry: &Entry) -> String {
    let props = entry.payload.as_object().cloned().unwrap_or_default();
    literal(&[("type".to_owned(), json!(entry.r#type))].into_iter().chain(props).collect())
}

fn is_name_part(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '$')
}

fn is_identifier(text: &str) -> bool {
    text.chars().all(is_name_part) && text.starts_with(|first: char| !first.is_ascii_digit())
}

/// As TypeScript. Text from the page stays inside JSON's quotes.
fn literal(value: &Value) -> String {
    match value {
        Value::String(text) if matches!(&**text, "[undefined]" | "[NaN]" | "[Infinity]" | "[-Infinity]") => {
            text[1..text.len() - 1].into()
        }
        Value::Array(items) => format!("[{}]", items.iter().map(literal).collect::<Vec<_>>().join(", ")),
        Value::Object(members) if !members.is_empty() => {
            let member = |(key, value): (&String, &Value)| match &**key {
                "__proto__" => format!("[\"__proto__\"]: {}", literal(value)),
                _ if is_identifier(key) && key != "$collapsed" => format!("{key}: {}", literal(value)),
                _ => format!("{}: {}", json!(key), literal(value)),
            };
            format!("{{ {} }}", members.iter().map(member).collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

/// The specifier by which one file imports another.
fn relative(from: &str, to: &str) -> String {
    let (from, to): (Vec<_>, Vec<_>) = (from.split('/').collect(), to.split('/').collect());
    let folders = &from[..from.len() - 1];
    let shared = folders.iter().zip(&to[..to.len() - 1]).take_while(|(a, b)| a == b).count();
    let up = if shared == folders.len() { "./".into() } else { "../".repeat(folders.len() - shared) };
    up + &to[shared..].join("/")
}
