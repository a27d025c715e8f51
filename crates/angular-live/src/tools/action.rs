//! `page_action`: what a person would do with the page.

use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use oriel_browser::{Act, Miss};
use oriel_tool::{Context, Tier, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::page_tool;
use crate::driven::Obstacle;
use crate::page::{Interrupted, PATIENCE, Page, Way};
use crate::pages::Pages;

/// For the app to be stable.
const SETTLE_LIMIT: Duration = Duration::from_secs(5);
const RELOAD_LIMIT: Duration = Duration::from_secs(30);

pub(super) fn tools() -> Vec<Tool> {
    vec![page_tool("page_action", "Use the page", Tier::Action, act).listed()]
}

/// Clicks, types, reloads or closes, and returns once the app is stable, with any new errors. type goes key by key,
/// for masks and pickers that ignore fill.
#[derive(Deserialize, JsonSchema)]
struct Arguments {
    action: Action,
}

#[derive(Deserialize, JsonSchema)]
struct Action {
    #[schemars(extend("enum" = Act::types_and(&["dialog", "reload", "close"])))]
    r#type: String,
    /// CSS, text=…, label=… or role=button[name="…"]
    selector: Option<String>,
    /// Text, key, option, boolean; text or ms to wait for
    #[serde(default)]
    value: Value,
}

async fn act(context: Context, page: Page, Arguments { action }: Arguments) -> Result<Value> {
    let done = match (&*action.r#type, &page.way) {
        ("close", Way::Driven(driven)) => {
            let saved = driven.save_profile().await;
            Pages::of(&context)?.remove(&page.id);
            return saved.map(|()| json!({ "closed": true }));
        }
        ("close" | "dialog", Way::Tab(_)) => {
            bail!("this tab is a person's, and only they can do that")
        }
        ("dialog", Way::Driven(driven)) => {
            driven.answer_dialog(action.value != false, action.value.as_str().unwrap_or_default()).await
        }
        ("reload", _) => {
            timeout(RELOAD_LIMIT, reload(&page)).await.map_err(|_| page.silence(RELOAD_LIMIT))?
        }
        _ => {
            // Also refuses a page that is outside the app.
            page.ask("mark", ()).await?;
            give_input(&page, action).await
        }
    };
    match done {
        Err(error) if !error.is::<Obstacle>() => Err(error),
        _ => settled(&page, SETTLE_LIMIT).await,
    }
}

/// The page's state once it is stable, or what is in the way.
pub(super) async fn settled(page: &Page, limit: Duration) -> Result<Value> {
    let state = match page.settle(limit).await {
        Err(error) => match error.downcast::<Obstacle>()? {
            Obstacle::Away(address) => {
                json!({ "url": address, "inspected": false, "note": Obstacle::Away(address).to_string() })
            }
            dialog => return Ok(json!({ "stable": false, "note": dialog.to_string() })),
        },
        Ok(state) => state,
    };
    if let Way::Driven(driven) = &page.way {
        driven.save_profile().await?;
    }
    Ok(state)
}

async fn reload(page: &Page) -> Result<()> {
    if let Way::Driven(driven) = &page.way {
        return driven.reload().await;
    }
    let old = page.ask("reload", ()).await?;
    while page.ask_through_reloads(RELOAD_LIMIT, "position", Value::Null).await?["document"] == old {
        sleep(Duration::from_millis(10)).await;
    }
    Ok(())
}

async fn give_input(page: &Page, Action { r#type, selector, value }: Action) -> Result<()> {
    let act = Act::parse(&r#type, selector.as_deref(), &value)?.context("this is no action")?;
    let (selector, input, patience) = match act {
        Act::Input { selector, input, patience } => (selector, input, patience),
        Act::Pause(time) => {
            sleep(time).await;
            return Ok(());
        }
    };
    let limit = patience + PATIENCE;
    let miss: Option<Miss> = match &page.way {
        Way::Tab(_) => {
            let order = json!([selector, input, patience.as_millis()]);
            serde_json::from_value(page.ask_within(limit, "input", order).await?)?
        }
        Way::Driven(driven) => {
            let given = driven.unless_dialog(async {
                let frame = driven.page.main_frame().await?;
                match driven.page.input(&frame, selector.as_deref(), &input, patience).await {
                    Err(oriel_browser::Error::Refused { method: "Runtime.callFunctionOn", .. }) => {
                        Err(Interrupted.into())
                    }
                    given => Ok(given?.err()),
                }
            });
            match timeout(limit, given).await.map_err(|_| page.silence(limit))?? {
                // It quotes the page, and only the probe knows what to blank.
                Some(Miss { reason, near_matches }) => {
                    let miss = json!({ "reason": reason, "nearMatches": near_matches });
                    serde_json::from_value(page.ask("echo", miss).await?)?
                }
                None => None,
            }
        }
    };
    match miss {
        Some(miss) if miss.near_matches.is_empty() => bail!("{}", miss.reason),
        Some(miss) => bail!("{}. Near matches: {}", miss.reason, miss.near_matches.join("; ")),
        None => Ok(()),
    }
}
