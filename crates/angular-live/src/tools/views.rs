//! What a component looks like, and the blocks in its template.

use anyhow::{Result, ensure};
use oriel_tool::{Context, Tier, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::{page_tool, question_tool};
use crate::page::{PATIENCE, Page, Way};

pub(super) fn tools() -> Vec<Tool> {
    let tools = [
        page_tool("highlight", "Outline a component", Tier::Read, highlight),
        page_tool("screenshot_component", "Screenshot a component", Tier::Read, screenshot)
            .image_in("screenshot")
            .listed(),
        question_tool::<DeferBlocks>("defer_blocks", "List @defer blocks", Tier::Read, "deferBlocks"),
        question_tool::<Load>("load_defer_block", "Load a @defer block", Tier::Action, "loadDeferBlock"),
        question_tool::<ForBlocks>("for_blocks", "List @for blocks", Tier::Read, "forBlocks"),
    ];
    tools.map(|tool| tool.inspector("components")).into()
}

/// Scrolls to a live component or element and outlines it for the person, or switches the hydration overlay.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Highlight {
    /// Id, class or tag
    component: Option<String>,
    /// CSS
    selector: Option<String>,
    hydration: Option<bool>,
}

async fn highlight(_: Context, page: Page, target: Highlight) -> Result<Value> {
    let given = [target.component.is_some(), target.selector.is_some(), target.hydration.is_some()];
    ensure!(given.iter().filter(|&&it| it).count() == 1, "give one of component, selector and hydration");
    page.ask("highlight", target).await
}

/// A PNG of a live component or element, with secret fields covered.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Screenshot {
    component: Option<String>,
    selector: Option<String>,
}

async fn screenshot(_: Context, page: Page, target: Screenshot) -> Result<Value> {
    ensure!(target.component.is_some() != target.selector.is_some(), "give one of component and selector");
    let Way::Driven(driven) = &page.way else {
        let mut answer = page.ask("redraw", target).await?;
        ensure!(answer.is_object(), "the page's answer is not usable");
        answer["note"] =
            "Redrawn from the DOM, without images and web fonts. open_page gives true pixels.".into();
        return Ok(answer);
    };
    // One picture's covers must not come off during another.
    let _turn = driven.camera.lock().await;
    let mut answer = page.ask("cover", target).await?;
    ensure!(answer.is_object(), "the page's answer is not usable");
    let [is_in_view, is_covered] = ["isInView", "isCovered"]
        .map(|key| answer.as_object_mut().and_then(|it| it.shift_remove(key)) == Some(true.into()));
    // Going beyond the viewport lays out and paints the whole page again.
    let params =
        json!({ "clip": answer["clip"], "captureBeyondViewport": !is_in_view, "optimizeForSpeed": true });
    let shot = timeout(PATIENCE, driven.page.session().call("Page.captureScreenshot", params)).await;
    if is_covered {
        page.ask("uncover", ()).await?;
    }
    answer["screenshot"] = shot.map_err(|_| page.silence(PATIENCE))??["data"].take();
    Ok(answer)
}

/// The live page's @defer blocks: owner, state, triggers and sub-blocks, 50 at a time.
#[derive(Serialize, Deserialize, JsonSchema)]
struct DeferBlocks {
    offset: Option<u32>,
}

/// Loads a live @defer block by firing its placeholder's viewport, hover and interaction triggers.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Load {
    /// An id from defer_blocks
    block: String,
}

/// The live page's @for blocks: owner, item count, kind of track and @empty state, 50 at a time.
#[derive(Serialize, Deserialize, JsonSchema)]
struct ForBlocks {
    offset: Option<u32>,
}
