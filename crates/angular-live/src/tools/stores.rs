//! NgRx Store and SignalStore, and stores that speak the Redux DevTools API.

mod effects;
mod entry;
mod names;
mod reducers;
mod session;
mod spec;

use std::time::Duration;

use anyhow::{Result, ensure};
use oriel_angular_scan::uses_any;
use oriel_tool::{Context, Group, Tier, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::entry::History;
use self::names::{Family, Stores, declarations};
use super::page_tool;
use crate::masking::mask_value_by_path;
use crate::page::Page;

const SETTLE_LIMIT: Duration = Duration::from_secs(2);
const LISTED_CHANGES: u32 = 50;

static NGRX: Group = Group {
    applies: |context| uses_any(context.root(), &["@ngrx/store", "@ngrx/signals"]),
    ..Group::named("ngrx")
};

static REDUX: Group = Group {
    applies: |context| {
        let libraries = [
            "@ngxs/store",
            "@ngneat/elf",
            "@datorama/akita",
            "mini-rx-store",
            "@mini-rx/signal-store",
            "redux",
            "@reduxjs/toolkit",
        ];
        uses_any(context.root(), &libraries)
    },
    ..Group::named("redux")
};

pub(super) fn tools() -> Vec<Tool> {
    let ngrx = [
        page_tool("ngrx_inspect_store", "Inspect NgRx stores", Tier::Read, inspect).listed(),
        page_tool("ngrx_history", "NgRx history", Tier::Read, history).listed(),
        page_tool("ngrx_explain_change", "Find what changed a path", Tier::Read, explain),
        page_tool("ngrx_dispatch", "Dispatch an action", Tier::Action, dispatch).listed(),
        page_tool("ngrx_restore", "Restore a past state", Tier::Action, restore),
    ];
    let redux = page_tool("redux_inspect_stores", "Inspect Redux stores", Tier::Read, inspect_redux);
    let ngrx = ngrx.into_iter().chain(session::tools()).chain([spec::tool()]);
    ngrx.map(|tool| super::of_library(&NGRX, tool))
        .chain([super::of_library(&REDUX, redux.listed())])
        .collect()
}

/// State of the live page's NgRx Store and SignalStores.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Inspect {
    store: Option<String>,
    /// Such as cart.items.0
    path: Option<String>,
    #[schemars(range(min = 1, max = 20))]
    depth: Option<u32>,
    #[schemars(range(min = 1, max = 1000))]
    limit: Option<u32>,
}

async fn inspect(context: Context, page: Page, arguments: Inspect) -> Result<Value> {
    let stores = Stores::of(&context, &page, Family::Ngrx).await?;
    Ok(json!({ "stores": states(&context, &page, &stores, arguments).await? }))
}

async fn states(context: &Context, page: &Page, stores: &Stores, inspect: Inspect) -> Result<Vec<Value>> {
    let Inspect { store, path, depth, limit } = inspect;
    let meant = match (&store, &path) {
        (None, Some(path)) => stores.holding(path)?,
        (None, None) => stores.all().filter(|it| !it.destroyed).collect(),
        _ => stores.named(store.as_deref())?,
    };
    let ids: Vec<&str> = meant.iter().map(|it| &*it.id).collect();
    let depth = depth.unwrap_or(if ids.len() == 1 { 5 } else { 4 });
    let states =
        page.ask("storeStates", json!({ "ids": ids, "path": path, "depth": depth, "limit": limit })).await?;
    let rows = meant.iter().zip(states.as_array().into_iter().flatten()).map(|(store, state)| {
        let mut row = json!(store);
        if let (Value::Object(row), Value::Object(state)) =
            (&mut row, mask_value_by_path(context, state.clone()))
        {
            row.extend(state.into_iter().filter(|(key, value)| key != "entities" || value != &json!([])));
        }
        row
    });
    Ok(rows.collect())
}

/// Live NgRx actions and SignalStore calls, with diffs and file:line. ngrx_restore goes back to one.
#[derive(Deserialize, JsonSchema)]
struct ListHistory {
    store: Option<String>,
    /// What changed it
    path: Option<String>,
    /// A seq
    after: Option<u64>,
    #[schemars(range(min = 1, max = 200))]
    limit: Option<u32>,
}

async fn history(context: Context, page: Page, arguments: ListHistory) -> Result<History> {
    let ListHistory { store, path, after, limit } = arguments;
    let stores = Stores::of(&context, &page, Family::Ngrx).await?;
    let ids = ids_of(&stores, store.as_deref())?;
    let query = json!({ "ids": ids, "path": path, "after": after, "limit": limit.unwrap_or(20), "changes": LISTED_CHANGES });
    History::of(&context, &page, &stores, query).await
}

fn ids_of<'a>(stores: &'a Stores, name: Option<&str>) -> Result<Vec<&'a str>> {
    Ok(stores.named(name)?.into_iter().map(|it| &*it.id).collect())
}

/// Which NgRx actions or SignalStore methods changed a path of the state: the last five, newest first, each with
/// its file:line. With `seq`, what that entry changed.
#[derive(Deserialize, JsonSchema)]
struct Explain {
    /// Such as cart.items.0.quantity
    path: Option<String>,
    seq: Option<u64>,
    store: Option<String>,
}

async fn explain(context: Context, page: Page, Explain { path, seq, store }: Explain) -> Result<History> {
    ensure!(path.is_some() || seq.is_some(), "give a `path` or a `seq`");
    let stores = Stores::of(&context, &page, Family::Ngrx).await?;
    let ids = ids_of(&stores, store.as_deref())?;
    let query = json!({ "ids": ids, "path": path, "seq": seq, "limit": 5, "changes": LISTED_CHANGES });
    let mut history = History::of(&context, &page, &stores, query).await?;
    if let Some(path) = path.filter(|_| history.entries.is_empty()) {
        // "Nothing changed it" must not be the answer to a misspelt path.
        states(&context, &page, &stores, Inspect { store, path: Some(path), depth: Some(1), limit: Some(1) })
            .await?;
        history.note = Some("No entry that is kept replaced it. A change made in place is not seen.".into());
    }
    history.entries.reverse();
    let declared = declarations(&context).await;
    for entry in history.entries.iter_mut().filter(|it| reducers::is_replayed(it)) {
        let handlers = reducers::handlers(&entry.r#type, &declared);
        if !handlers.is_empty() {
            let places = handlers.iter().map(|it| format!("{}:{}", it.file, it.line));
            entry.facts.insert("reducers".into(), places.collect());
        }
    }
    Ok(history)
}

/// Dispatches an NgRx action on the live page, or entry `seq` again. Returns what changed.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Dispatch {
    r#type: Option<String>,
    /// Its props
    #[serde(default)]
    payload: Value,
    seq: Option<u64>,
    /// A SignalStore event
    event: Option<bool>,
}

async fn dispatch(context: Context, page: Page, arguments: Dispatch) -> Result<History> {
    ensure!(arguments.r#type.is_some() != arguments.seq.is_some(), "give either `type` or `seq`");
    ensure!(arguments.seq != Some(0), "the first entry is 1");
    write(&context, &page, "dispatch", json!(arguments)).await
}

/// Time travel: puts a store back to its state after entry `seq` of ngrx_history. Effects are not undone.
#[derive(Deserialize, JsonSchema)]
struct Restore {
    #[schemars(range(min = 1))]
    seq: Option<u64>,
    /// Returns each restored store to where it was
    latest: Option<bool>,
}

async fn restore(context: Context, page: Page, Restore { seq, latest }: Restore) -> Result<History> {
    ensure!(seq.is_some() != (latest == Some(true)), "give either `seq` or `latest: true`");
    write(&context, &page, "restore", json!({ "seq": seq })).await
}

/// Returns the entries that the write led to, those of its effects too.
async fn write(context: &Context, page: &Page, question: &str, arguments: Value) -> Result<History> {
    let after = page.ask(question, arguments).await?;
    page.settle(SETTLE_LIMIT).await?;
    let stores = Stores::of(context, page, Family::Ngrx).await?;
    let query =
        json!({ "ids": ids_of(&stores, None)?, "after": after, "limit": 20, "changes": LISTED_CHANGES });
    History::of(context, page, &stores, query).await
}

/// State, actions and diffs of live stores that report to Redux DevTools, such as NGXS.
#[derive(Deserialize, JsonSchema)]
struct InspectRedux {
    store: Option<String>,
    path: Option<String>,
    #[schemars(range(min = 1, max = 200))]
    limit: Option<u32>,
}

async fn inspect_redux(context: Context, page: Page, arguments: InspectRedux) -> Result<Value> {
    let InspectRedux { store, path, limit } = arguments;
    let stores = Stores::of(&context, &page, Family::Redux).await?;
    let ids = ids_of(&stores, store.as_deref())?;
    let query = json!({ "ids": ids, "path": path, "limit": limit.unwrap_or(20), "changes": LISTED_CHANGES });
    let mut answer = json!(History::of(&context, &page, &stores, query).await?);
    answer["stores"] =
        states(&context, &page, &stores, Inspect { store, path, depth: None, limit: None }).await?.into();
    Ok(answer)
}
