//! Pointing: an agent at a view of the panel, and a person at a component.

use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use oriel_tool::{Context, Tier, Tool, running};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{GROUP, page_tool};
use crate::page::{PATIENCE, Page};
use crate::{pages, remote};

const OPEN: &str = "open_in_panel";
const NO_PANEL: &str = "no panel is running for this project; have a person run `oriel serve --app URL` in it, with the dev server's URL";
const PICK_LIMIT: Duration = Duration::from_mins(1);

pub(super) fn tools() -> Vec<Tool> {
    let pick = page_tool("pick_component", "Have a person pick a component", Tier::Action, pick);
    vec![
        Tool::new(OPEN, "Show a person a view", Tier::Read, &GROUP, open),
        pick.inspector("components").only_observes(),
    ]
}

/// Points a person at a view of the web panel's Angular pane. Open panels follow, and the answer has the link.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Open {
    view: View,
    /// What to select there: a component, injector, form, store entry, query, call, error, cycle or server
    /// request by its id, a URL to test in routes, or the component whose signals to draw
    #[schemars(length(max = 2000))]
    id: Option<String>,
    page: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum View {
    Components,
    Signals,
    Injectors,
    Routes,
    Forms,
    Stores,
    Queries,
    Http,
    Ssr,
    Errors,
    Performance,
    Audit,
    Timeline,
    Source,
}

async fn open(context: Context, arguments: Open) -> Result<Value> {
    if running::own(&running::servers(context.home())).is_none() {
        // The server that holds the page, or else the newest.
        let servers = remote::servers(&context);
        let mut chosen = servers.first();
        for server in &servers {
            let ids = server.page_ids().await.unwrap_or_default();
            if arguments.page.as_ref().is_some_and(|page| ids.contains(page)) {
                chosen = Some(server);
            }
        }
        return chosen.context(NO_PANEL)?.call(OPEN, &json!(arguments)).await;
    }
    let Open { view, id, page } = arguments;
    let ids = pages::ids(&context).await?;
    ensure!(
        page.iter().all(|page| ids.contains(page)),
        "the panel has no such page: it shows only those of `oriel serve`, such as a person's tabs; leave out `page`"
    );
    let view = json!(view);
    let keys = [("inspect", view.as_str()), ("page", page.as_deref()), ("item", id.as_deref())];
    let pairs = keys
        .into_iter()
        .filter_map(|(key, value)| Some(format!("&{key}={}", utf8_percent_encode(value?, NON_ALPHANUMERIC))));
    let hash = format!("pane=angular{}", pairs.collect::<String>());
    oriel_server::point_panels_at(&context, &hash)?;
    Ok(json!({ "link": context.panel_link(&hash).context("the panel has stopped")? }))
}

/// Waits up to a minute for a person to click in the live page, and gives the component there. The app does not get
/// that click.
#[derive(Deserialize, JsonSchema)]
struct Pick {
    /// Ends a wait instead
    #[serde(default)]
    cancel: bool,
}

async fn pick(_: Context, page: Page, Pick { cancel }: Pick) -> Result<Value> {
    let ms = if cancel { 0 } else { PICK_LIMIT.as_millis() };
    page.ask_within(PICK_LIMIT + PATIENCE, "pick", json!({ "ms": ms })).await
}
