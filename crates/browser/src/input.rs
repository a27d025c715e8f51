//! Real input: the locator finds an element and waits until it can be used, and the browser's own mouse and
//! keyboard do the rest.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Chord, Frame, Page, Result};

const LOCATOR: &str = include_str!("../bundle/locator.js");

/// What a person might do to an element.
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "type", content = "value", rename_all = "camelCase")]
pub enum Input {
    Click,
    Hover,
    Fill(String),
    /// Replaces a field's text key by key, for a control that acts on keys.
    Type(Vec<Chord>),
    /// Without a selector, the key goes to whatever has the focus.
    Press(Chord),
    /// Options by value or label.
    Select(Vec<String>),
    Check(bool),
    /// Until the element is visible, and holds this text if any is given.
    Wait(Option<String>),
}

/// Why an input was not given.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Miss {
    pub reason: String,
    /// Selectors of elements like the one asked for.
    pub near_matches: Vec<String>,
}

/// What is left to do once the locator has the element in view or in focus.
#[derive(Deserialize)]
#[serde(tag = "next", rename_all = "camelCase")]
enum Prepared {
    Point { x: f64, y: f64 },
    Keyboard,
    Nothing,
    Miss(Miss),
}

impl Page {
    /// `selector` is CSS, `text=…`, `label=…` or `role=button[name="…"]`, and reaches into shadow roots.
    pub async fn input(
        &self,
        frame: &Frame,
        selector: Option<&str>,
        input: &Input,
        patience: Duration,
    ) -> Result<Result<(), Miss>> {
        let world = self.isolated_world(frame).await?;
        world.run(LOCATOR).await?;
        let args = json!([selector, input, patience.as_millis()]);
        match (world.call("orielLocator", "prepare", args).await?, input) {
            (Prepared::Miss(miss), _) => return Ok(Err(miss)),
            (Prepared::Point { x, y }, _) => {
                let (left, top) = self.origin_of(frame).await?;
                self.point(left + x, top + y, !matches!(input, Input::Hover)).await?;
            }
            (Prepared::Keyboard, Input::Press(chord)) => self.press(chord).await?,
            (Prepared::Keyboard, Input::Type(chords)) => {
                for chord in chords {
                    self.press(chord).await?;
                }
            }
            (Prepared::Keyboard, Input::Fill(text)) if text.is_empty() => {
                self.press(&"Delete".parse()?).await?
            }
            (Prepared::Keyboard, Input::Fill(text)) => {
                self.session().call("Input.insertText", json!({ "text": text })).await?;
            }
            _ => {}
        }
        if let Input::Check(_) = input {
            let miss: Option<Miss> = world.call("orielLocator", "confirm", json!([selector, input])).await?;
            return Ok(miss.map_or(Ok(()), Err));
        }
        Ok(Ok(()))
    }

    /// Where the frame's viewport starts in the page's.
    async fn origin_of(&self, frame: &Frame) -> Result<(f64, f64)> {
        if self.main_frame().await?.id == frame.id {
            return Ok((0.0, 0.0));
        }
        let owner = self.session().call("DOM.getFrameOwner", json!({ "frameId": frame.id })).await?;
        let model = self
            .session()
            .call("DOM.getBoxModel", json!({ "backendNodeId": owner["backendNodeId"] }))
            .await?;
        let corner = |axis: usize| model["model"]["content"][axis].as_f64().unwrap_or_default();
        Ok((corner(0), corner(1)))
    }

    async fn point(&self, x: f64, y: f64, is_click: bool) -> Result<()> {
        let mouse = |event: Value| self.session().call("Input.dispatchMouseEvent", event);
        mouse(json!({ "type": "mouseMoved", "x": x, "y": y })).await?;
        if is_click {
            for (kind, buttons) in [("mousePressed", 1), ("mouseReleased", 0)] {
                mouse(json!({ "type": kind, "x": x, "y": y, "button": "left", "buttons": buttons, "clickCount": 1 }))
                    .await?;
            }
        }
        Ok(())
    }

    async fn press(&self, chord: &Chord) -> Result<()> {
        for kind in ["keyDown", "keyUp"] {
            let mut event = json!(chord);
            event["type"] = kind.into();
            self.session().call("Input.dispatchKeyEvent", event).await?;
        }
        Ok(())
    }
}
