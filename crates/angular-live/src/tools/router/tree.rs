//! Fills the scan's route tree from the page, and completes it from the source.

use std::collections::HashMap;

use anyhow::{Context as _, Result};
use oriel_angular_scan::routes::{
    Component, Guard, GuardKind, Live, Path, Redirect, Resolver, Route, RouteTree, RouterUrl, Title, UNNAMED,
};
use oriel_angular_scan::{Location, Model};
use oriel_tool::Context;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value, json};

use super::text;
use crate::masking::masked;
use crate::page::Page;
use crate::sources::for_each_with;

/// In the probe's answers: the id of a route.
pub(super) const MARK: &str = "$route";
const FUNCTION: &str = "a function";

pub(super) struct LiveRoutes {
    pub tree: RouteTree,
    /// The URL, and the routes that are active.
    pub current: Value,
    /// Why routes have no `file:line`, if so.
    pub note: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Facts {
    current: Value,
    #[serde(default)]
    binds_inputs: bool,
    has_own_titles: bool,
    routes: Vec<RouteFacts>,
}

/// Of a field that may be text or a function, `Some(None)` is a function.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RouteFacts {
    id: String,
    path: Option<String>,
    path_match: Option<String>,
    outlet: Option<String>,
    component: Option<ComponentFacts>,
    #[serde(default, deserialize_with = "present")]
    redirect_to: Option<Option<String>>,
    #[serde(default, deserialize_with = "present")]
    title: Option<Option<String>>,
    guards: Vec<Guard>,
    resolvers: Vec<(String, String)>,
    reruns: Option<String>,
    loads_component: bool,
    loads_children: bool,
    is_loaded: bool,
    children: Vec<RouteFacts>,
}

#[derive(Deserialize)]
struct ComponentFacts {
    name: Option<String>,
    at: Option<String>,
    inputs: Vec<String>,
}

fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Option<String>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

impl From<RouteFacts> for Route {
    fn from(facts: RouteFacts) -> Self {
        let mut children: Vec<Self> = facts.children.into_iter().map(Self::from).collect();
        if facts.loads_children && !facts.is_loaded {
            children.push(Self { path: Path::UnknownRoutes("not loaded yet".into()), ..Self::default() });
        }
        let component = facts.component.map(|it| Component {
            name: it.name.unwrap_or(UNNAMED.into()),
            location: it.at.as_deref().and_then(location),
            inputs: it.inputs,
        });
        let unloaded = || Component { name: UNNAMED.into(), ..Component::default() };
        Self {
            path: facts.path.map_or(Path::Matcher(FUNCTION.into()), Path::Known),
            matches_fully: facts.path_match.map(|it| it == "full"),
            outlet: facts.outlet,
            component: component.or_else(|| facts.loads_component.then(unloaded)),
            redirect: facts
                .redirect_to
                .map(|it| it.map_or(Redirect::Computed(FUNCTION.into()), Redirect::To)),
            guards: facts.guards,
            resolvers: facts
                .resolvers
                .into_iter()
                .map(|(key, name)| Resolver { key, name, location: None })
                .collect(),
            title: facts.title.map(|it| it.map_or(Title::Computed(FUNCTION.into()), Title::Text)),
            always_runs: facts.reruns.as_deref() == Some("always"),
            has_lazy_component: facts.loads_component,
            has_lazy_children: facts.loads_children,
            children,
            live: Some(Live {
                id: facts.id,
                is_loaded: facts.is_loaded,
                reruns_on_query: facts.reruns.is_some_and(|it| it.ends_with("QueryParamsChange")),
            }),
            ..Self::default()
        }
    }
}

/// How a page's router reads the browser's address.
pub(super) struct Addressing {
    uses_hash: bool,
    base_href: String,
}

impl Addressing {
    pub async fn read(page: &Page, app: Option<u32>) -> Result<Self> {
        let setup = page.ask("routerSetup", json!({ "app": app })).await?;
        let base_href = text(&setup["baseHref"]).into();
        Ok(Self { uses_hash: setup["features"]["hashLocation"] == true, base_href })
    }

    /// Routes matter only to tell a base href from a route that starts like it.
    pub fn needs_routes(&self) -> bool {
        self.base_href != "/"
    }

    pub fn router_url(&self, tree: &RouteTree, address: &str) -> RouterUrl {
        tree.router_url(address, self.uses_hash, &[&self.base_href])
    }
}

pub(super) fn location(at: &str) -> Option<Location> {
    let (file, line) = at.rsplit_once(':')?;
    Some(Location { file: file.into(), line: line.parse().ok()? })
}

/// Fails when the root is no Angular project, or config has the scan off.
pub(super) async fn from_source<T: Send + 'static>(
    context: &Context,
    read: impl for<'p> FnOnce(&Context, &'p Model<'p>) -> Result<T> + Send + 'static,
) -> Result<T> {
    context.call_of("scan_routes", Value::Null).context("scan_routes is switched off")?;
    let context = context.clone();
    let scan = move || oriel_angular_scan::tools::workspace(&context)?.read(|model| read(&context, model));
    tokio::task::spawn_blocking(scan).await?
}

impl LiveRoutes {
    pub async fn read(context: &Context, page: &Page, app: Option<u32>) -> Result<Self> {
        let (facts, sources) = tokio::join!(
            page.ask("routes", json!({ "app": app })),
            from_source(context, |_, model| Ok(model.routing().apps.clone()))
        );
        let facts: Facts = serde_json::from_value(facts?).context("the page's routes are not usable")?;
        let mut tree = RouteTree {
            routes: facts.routes.into_iter().map(Route::from).collect(),
            binds_inputs: facts.binds_inputs,
            has_other_titles: facts.has_own_titles,
            ..RouteTree::default()
        };
        let note = match sources {
            Ok(sources) if tree.complete_from(&sources) => None,
            Ok(_) => {
                Some("Routes have no file:line: the project's source has other routes than this page.".into())
            }
            Err(error) => Some(format!("Routes have no file:line: {error:#}")),
        };
        Ok(Self { tree, current: masked(context, &facts.current), note })
    }

    /// Gives each route in an answer its place, and each guard and resolver its name in the source. Then masks
    /// it, so that filters and comparisons see no secret.
    pub fn complete(&self, context: &Context, mut answer: Value) -> Value {
        let entries = self.tree.entries();
        let by_id: HashMap<&str, &Route> =
            entries.iter().filter_map(|it| Some((it.route.live.as_ref()?.id.as_str(), it.route))).collect();
        for_each_with(&[MARK], &mut answer, &mut |holder| {
            if let Some(route) = holder.shift_remove(MARK).and_then(|id| by_id.get(text(&id))) {
                place(holder, route);
            }
        });
        masked(context, &answer)
    }
}

fn place(holder: &mut Map<String, Value>, route: &Route) {
    let at = route.location.as_ref().map(|it| Value::from(it.to_string()));
    let Some(key) = holder.shift_remove("key") else {
        holder.extend(at.map(|at| ("at".into(), at)));
        if let (Some(component), true) = (&route.component, holder.contains_key("depth")) {
            holder.insert("component".into(), component.name.as_str().into());
            holder
                .extend(component.location.as_ref().map(|it| ("componentAt".into(), it.to_string().into())));
        }
        return;
    };
    let declared = match holder.get("kind").and_then(|kind| GuardKind::deserialize(kind).ok()) {
        Some(kind) => {
            let mut guards = route.guards.iter().filter(|it| it.kind == kind);
            text(&key).parse().ok().and_then(|index| guards.nth(index)).map(|it| (&it.name, &it.location))
        }
        None => {
            holder.insert("dataKey".into(), key.clone());
            route.resolvers.iter().find(|it| key == it.key).map(|it| (&it.name, &it.location))
        }
    };
    if let Some((name, location)) = declared {
        holder.insert("name".into(), name.as_str().into());
        // The page finds no place without a source map, or for two guards of the same text.
        if let Some(location) = location {
            holder.entry("at").or_insert(location.to_string().into());
        }
    }
    holder.extend(at.map(|at| ("routeAt".into(), at)));
}
