//! The router as it is now: `inspect_route` and `router_config`.

use anyhow::Result;
use oriel_tool::Context;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::tree::{LiveRoutes, MARK};
use super::{compact, items};
use crate::page::Page;
use crate::sources::for_each_with;

/// What a feature provides, by its name in a development build.
const FEATURE_TOKENS: [(&str, &str); 5] = [
    ("Router Scroller", "inMemoryScrolling"),
    ("RouteInjectorCleanup", "autoCleanupInjectors"),
    ("Router Resources Feature", "routerResources"),
    ("Router Error Boundary Handler", "errorBoundaries"),
    ("NavigationStateManager", "platformNavigation"),
];

/// The live URL, active routes and outlets.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Inspect {
    /// Or a link's text
    component: Option<String>,
    app: Option<u32>,
}

pub(super) async fn inspect(context: Context, page: Page, arguments: Inspect) -> Result<Value> {
    let mut answer = page.ask("route", &arguments).await?;
    let routes = LiveRoutes::read(&context, &page, arguments.app).await?;
    let entries = routes.tree.entries();
    for_each_with(&[MARK], &mut answer, &mut |active| {
        let entry = entries.iter().find(|it| it.route.live.as_ref().is_some_and(|it| active[MARK] == it.id));
        let row = json!(entry.map(|it| it.row()));
        for key in ["title", "guards", "resolvers"] {
            active.extend(row.get(key).map(|it| (key.into(), it.clone())));
        }
    });
    let unshown = |it: &&Value| it["isRendered"] == false && it["route"].is_string();
    let missing = items(&answer["outlets"]).iter().find(unshown).map(|it| {
        format!("{} is active, but no <router-outlet> named {} is there to show it.", it["route"], it["name"])
    });
    let is_outside = answer["component"].is_object() && items(&answer["active"]).is_empty();
    let outside = is_outside.then(|| "The component is outside every router outlet.".to_owned());
    let notes: Vec<_> = [missing, outside, routes.note.clone()].into_iter().flatten().collect();
    if let Value::Object(members) = &mut answer {
        members.insert("notes".into(), notes.into());
    }
    Ok(compact(routes.complete(&context, answer)))
}

/// How the live router is set up: its options as they apply, features, strategies, base href and hydration.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Setup {
    /// Of several Angular apps on the page, from 0
    app: Option<u32>,
}

pub(super) async fn setup(_: Context, page: Page, arguments: Setup) -> Result<Value> {
    let facts = page.ask("routerSetup", arguments).await?;
    let provides = |token: &str| items(&facts["provided"]).iter().any(|it| it == token);
    let switches = facts["features"].as_object().into_iter().flatten();
    let mut features: Vec<&str> =
        switches.filter(|(_, is_on)| **is_on == true).map(|(name, _)| name.as_str()).collect();
    features.extend(FEATURE_TOKENS.iter().filter(|(token, _)| provides(token)).map(|(_, name)| name));
    let has_names = facts["provided"].is_array();
    let style = if provides("Router Initializer") { "RouterModule.forRoot" } else { "provideRouter" };
    Ok(compact(json!({
        "setup": has_names.then_some(style),
        "options": facts["options"],
        "features": features,
        "strategies": facts["strategies"],
        "baseHref": facts["baseHref"],
        "renderedOn": facts["renderedOn"],
        "hydration": has_names.then(|| provides("IS_HYDRATION_DOM_REUSE_ENABLED")),
        "note": (!has_names).then_some("A production build has no names for the setup, the strategies and some features."),
    })))
}
