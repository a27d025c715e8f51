//! A stretch of one store's history that stands alone: a first state, and the entries that follow it.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::{Context as _, Result, bail, ensure};
use oriel_tool::{Context, Tier, Tool};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::entry::{Entry, History};
use super::names::{Family, Stores};
use crate::masking::{mask, mask_angular_shapes, remasked};
use crate::page::Page;
use crate::pages::{self, Found};
use crate::tools::{GROUP, export, page_tool};

const FORMAT: &str = "oriel-store-session";
const VERSION: u64 = 1;
const MAX_BYTES: u64 = 32 << 20;
const MAX_ENTRIES: usize = 2000;
const MAX_KEPT: usize = 5;
const MAX_SHOWN_CHANGES: usize = 500;

pub(super) fn tools() -> [Tool; 3] {
    [
        page_tool("ngrx_export_session", "Export a store's history", Tier::Read, export_session),
        Tool::blocking("ngrx_import_session", "Import a store's history", Tier::Read, &GROUP, import),
        Tool::new("ngrx_inspect_entry", "Inspect an NgRx history entry", Tier::Read, &GROUP, inspect_entry),
    ]
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Session {
    format: String,
    version: u64,
    pub store: About,
    pub state: Value,
    pub entries: Vec<Entry>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct About {
    pub name: String,
    pub kind: String,
    pub at: Option<String>,
}

pub(super) struct Range {
    pub store: Option<String>,
    pub from: Option<u64>,
    pub to: Option<u64>,
}

/// Exports an NgRx store's history as JSON: a first state, and each entry with its changes. Secrets are masked. One
/// too big for an answer goes to a file.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Export {
    /// Id or name. Default: the NgRx Store
    store: Option<String>,
    /// The first seq
    from: Option<u64>,
    /// The last seq
    to: Option<u64>,
    /// True always writes a file in Oriel's home, and false never does
    to_file: Option<bool>,
}

async fn export_session(
    context: Context,
    page: Page,
    Export { store, from, to, to_file }: Export,
) -> Result<Value> {
    let session = of_page(&context, &page, Range { store, from, to }).await?;
    let (key, value) = export::deliver(&context, "session", &serde_json::to_string(&session)?, to_file)?;
    Ok(json!({ "store": session.store.name, "entries": session.entries.len(), key: value }))
}

/// Masked only where a value's name is not its key.
async fn of_page(context: &Context, page: &Page, Range { store, from, to }: Range) -> Result<Session> {
    let stores = Stores::of(context, page, Family::Ngrx).await?;
    let mut name = store;
    if let (None, Some(seq)) = (&name, to.filter(|&to| from == Some(to))) {
        let history =
            History::of(context, page, &stores, json!({ "seq": seq, "limit": 1, "changes": 0 })).await?;
        name = history.entries.first().and_then(|it| Some(it.facts.get("store")?.as_str()?.to_owned()));
    }
    let store = match &*stores.named(name.as_deref())? {
        [one] => *one,
        [first, ..] if name.is_none() && first.kind == "store" => *first,
        _ => bail!("name one store by its id: {}", stores.listed()),
    };
    let mut facts = page.ask("storeSession", json!({ "id": store.id, "from": from, "to": to })).await?;
    let mut session = Session {
        format: FORMAT.into(),
        version: VERSION,
        store: About { name: store.name.clone(), kind: store.kind.clone(), at: store.at.clone() },
        state: facts["state"].take(),
        entries: serde_json::from_value(facts["entries"].take())
            .context("the page's answer is not usable")?,
    };
    session.entries.iter_mut().for_each(|entry| entry.mask(context));
    Ok(session)
}

/// Reads what ngrx_export_session gave, for ngrx_inspect_entry and ngrx_generate_test. It changes no page.
#[derive(Deserialize, JsonSchema)]
struct Import {
    /// The export, its JSON text, or its file in the project or in Oriel's exports
    session: Value,
}

#[derive(Default)]
struct Imported(Mutex<VecDeque<(u64, Arc<Session>)>>);

fn imported(context: &Context) -> Result<Arc<Imported>> {
    context.service(|| Ok(Imported::default()))
}

fn import(context: &Context, Import { session }: Import) -> Result<Value> {
    let session = match session {
        Value::String(text) if text.trim_start_matches('\u{feff}').trim_start().starts_with('{') => {
            parse(&text)?
        }
        Value::String(path) => read(context, &path)?,
        value => parse(&value.to_string())?,
    };
    let row = |it: &Entry| json!({ "seq": it.seq, "kind": it.kind, "type": it.r#type, "changes": it.changes.len() });
    let (store, entries) = (session.store.clone(), session.entries.iter().map(row).collect::<Value>());
    let imported = imported(context)?;
    let mut kept = imported.0.lock();
    let number = kept.back().map_or(1, |(last, _)| last + 1);
    kept.push_back((number, session.into()));
    if kept.len() > MAX_KEPT {
        kept.pop_front();
    }
    Ok(json!({ "session": format!("import{number}"), "store": store, "entries": entries }))
}

fn read(context: &Context, path: &str) -> Result<Session> {
    let exports = context.home().path().join("exports").canonicalize().ok();
    let is_allowed = |file: &std::path::PathBuf| {
        file.is_file() && (file.starts_with(context.root()) || exports.is_some_and(|it| file.starts_with(it)))
    };
    let file = context.root().join(path).canonicalize().ok().filter(is_allowed).with_context(|| {
        format!("{path:.200} is neither an import that is still kept, nor a file in the project or in Oriel's exports")
    })?;
    ensure!(file.metadata()?.len() <= MAX_BYTES, "a session has 32 MiB at most");
    parse(&oriel_os::text::read(file)?)
}

fn parse(text: &str) -> Result<Session> {
    ensure!(text.len() as u64 <= MAX_BYTES, "a session has 32 MiB at most");
    let mut value: Value =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).context("the session is not JSON")?;
    // The export's whole answer is taken too.
    if let Some(inner) = value.get_mut("session") {
        value = inner.take();
    }
    ensure!(value["format"] == FORMAT, "this is not from ngrx_export_session: its format is not {FORMAT}");
    ensure!(
        value["version"] == VERSION,
        "this Oriel reads version {VERSION} of a session, not {}",
        value["version"]
    );
    let session: Session = serde_json::from_value(value).context("the session is damaged")?;
    ensure!(session.entries.len() <= MAX_ENTRIES, "a session has {MAX_ENTRIES} entries at most");
    ensure!(session.entries.is_sorted_by(|a, b| a.seq < b.seq), "the session's entries are out of order");
    let mut state = session.state.clone();
    session.entries.iter().try_for_each(|entry| entry.apply(&mut state))?;
    Ok(session)
}

impl Session {
    /// That range of the named import or file or, with neither, of a page's history.
    pub async fn find(
        context: &Context,
        name: Option<String>,
        page: Option<String>,
        range: Range,
    ) -> Result<Self> {
        let Some(name) = name else {
            if let Found::Here(page) = pages::find(context, page.as_deref()).await? {
                let mut session = of_page(context, &page, range).await?;
                mask_angular_shapes(context, &mut session.state);
                return Ok(remasked(context, session)?);
            }
            let Range { store, from, to } = range;
            let arguments = json!({ "page": page, "store": store, "from": from, "to": to, "toFile": false });
            let mut answer: Value =
                serde_json::from_str(&context.call("ngrx_export_session", arguments).await?)?;
            return Ok(serde_json::from_value(answer["session"].take())?);
        };
        let kept = imported(context)?.0.lock().clone();
        let mut session = match kept.iter().find(|(number, _)| format!("import{number}") == name) {
            Some((_, session)) => Self::clone(session),
            None => read(context, &name)?,
        };
        session.entries.retain(|entry| range.to.is_none_or(|to| entry.seq <= to));
        let skipped = session.entries.partition_point(|entry| Some(entry.seq) < range.from);
        session.entries.drain(..skipped).try_for_each(|entry| entry.apply(&mut session.state))?;
        ensure!(!session.entries.is_empty(), "the session has no entry in that range");
        // A file may not have come from an export, and a spec is text in which names are harder to see.
        mask(context, &mut session.state);
        session.entries.iter_mut().for_each(|entry| entry.mask(context));
        Ok(session)
    }
}

/// One entry of ngrx_history in full: its whole action, its changes, and the state after it.
#[derive(Deserialize, JsonSchema)]
struct InspectEntry {
    seq: u64,
    /// An id from ngrx_import_session, or an export's file. Default: the live page
    session: Option<String>,
    page: Option<String>,
}

#[derive(Serialize)]
struct Inspected {
    store: About,
    entry: Entry,
    state: Value,
}

async fn inspect_entry(
    context: Context,
    InspectEntry { seq, session, page }: InspectEntry,
) -> Result<Inspected> {
    let range = Range { store: None, from: Some(seq), to: Some(seq) };
    let Session { store, mut state, mut entries, .. } = Session::find(&context, session, page, range).await?;
    let mut entry = entries.pop().context("the session has no such entry")?;
    entry.apply(&mut state)?;
    if entry.changes.len() > MAX_SHOWN_CHANGES {
        entry.facts.insert("moreChanges".into(), (entry.changes.len() - MAX_SHOWN_CHANGES).into());
        entry.changes.truncate(MAX_SHOWN_CHANGES);
    }
    Ok(Inspected { store, entry, state })
}
