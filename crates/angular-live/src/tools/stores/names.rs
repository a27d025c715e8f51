//! The page's stores by name. `signalStore()` makes a class with no name of its own, so that comes from the source.

use anyhow::{Context as _, Result, bail, ensure};
use oriel_tool::Context;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::page::Page;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Family {
    Ngrx,
    Redux,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Store {
    pub id: String,
    pub kind: String,
    pub name: String,
    #[serde(skip_serializing)]
    keys: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    scope: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    held_by: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    methods: Vec<Value>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub destroyed: bool,
}

/// A row of `ngrx_scan`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Declared {
    pub kind: String,
    pub name: Option<String>,
    pub r#type: Option<String>,
    pub key: Vec<String>,
    pub actions: Vec<String>,
    state: Vec<String>,
    methods: Vec<String>,
    pub file: String,
    pub line: usize,
}

/// Empty when the root is no Angular project, or config has the scan off.
pub(super) async fn declarations(context: &Context) -> Vec<Declared> {
    let (mut all, mut offset) = (Vec::new(), json!(0));
    while !offset.is_null()
        && let Ok(text) = context.call("ngrx_scan", json!({ "offset": offset, "limit": 1000 })).await
    {
        let mut scan: Value = serde_json::from_str(&text).unwrap_or_default();
        all.extend(Vec::deserialize(&scan["items"]).unwrap_or_else(|_| Vec::<Declared>::new()));
        offset = scan["nextOffset"].take();
    }
    all
}

/// The one with the highest score, if no other has as much.
pub(super) fn clear_best<T, S: Ord>(scored: impl Iterator<Item = (S, T)>) -> Option<T> {
    let mut scored: Vec<_> = scored.collect();
    scored.sort_by(|a, b| a.0.cmp(&b.0));
    let (score, best) = scored.pop()?;
    scored.last().is_none_or(|(next, _)| *next < score).then_some(best)
}

impl Store {
    /// Goes by its members: the declaration that has the most of them, and none that the store lacks.
    fn find_in(&mut self, declared: &[Declared]) {
        let has_method = |name: &String| self.methods.iter().any(|it| it["name"] == **name);
        let fits = |it: &&Declared| {
            it.kind == self.kind
                && it.state.iter().all(|key| self.keys.contains(key))
                && it.methods.iter().all(has_method)
        };
        let score = |it: &Declared| (it.name.as_ref() == Some(&self.name), it.state.len() + it.methods.len());
        let scored = declared.iter().filter(fits).map(|it| (score(it), it));
        if let Some(found) = clear_best(scored.filter(|(score, _)| *score > (false, 0))) {
            self.at = Some(format!("{}:{}", found.file, found.line));
            if let Some(name) = &found.name {
                self.name.clone_from(name);
            }
        }
    }
}

pub(super) struct Stores(Vec<Store>);

impl Stores {
    pub async fn of(context: &Context, page: &Page, family: Family) -> Result<Self> {
        let mut stores: Vec<Store> = serde_json::from_value(page.ask("stores", ()).await?)
            .context("the page's answer is not usable")?;
        stores.retain(|store| (store.kind == "redux") == (family == Family::Redux));
        match family {
            _ if !stores.is_empty() => {}
            Family::Ngrx => bail!("the app has created no NgRx Store or SignalStore yet"),
            Family::Redux => bail!(
                "no store has connected to the Redux DevTools API; NGXS needs withNgxsReduxDevtoolsPlugin(), and Elf devTools()"
            ),
        }
        if stores.iter().any(|store| store.kind.starts_with("signal")) {
            let declared = declarations(context).await;
            stores.iter_mut().for_each(|store| store.find_in(&declared));
        }
        Ok(Self(stores))
    }

    pub fn all(&self) -> impl Iterator<Item = &Store> {
        self.0.iter()
    }

    /// Those with that id or name, or all.
    pub fn named(&self, name: Option<&str>) -> Result<Vec<&Store>> {
        let is_meant =
            |it: &&Store| name.is_none_or(|name| it.id == name || it.name.eq_ignore_ascii_case(name));
        let found: Vec<_> = self.all().filter(is_meant).collect();
        ensure!(
            !found.is_empty(),
            "there is no store {:?}; the stores are {}",
            name.unwrap_or_default(),
            self.listed()
        );
        Ok(found)
    }

    /// Those whose state has the path's first key.
    pub fn holding(&self, path: &str) -> Result<Vec<&Store>> {
        let first = crate::path::steps_of(path).next().unwrap_or_default();
        let found: Vec<_> = self.all().filter(|it| it.keys.iter().any(|key| key == first)).collect();
        let keys: Vec<&str> = self.all().flat_map(|it| &it.keys).map(|key| &**key).take(60).collect();
        ensure!(!found.is_empty(), "no store has {first:?}. They have: {}", keys.join(", "));
        Ok(found)
    }

    pub fn listed(&self) -> String {
        self.all().take(40).map(|it| format!("{} ({})", it.name, it.id)).collect::<Vec<_>>().join(", ")
    }
}
