//! The frame's size, which follows the view's reports where the container does not fix it.
//!
//! A panel as tall as its frame plus a margin grows each time the frame does. So does one that is merely
//! animating, so after a few growths the frame is held still. Once the view is quiet the frame is resized on
//! trial: growth that follows every trial is caused by it.

use serde::Serialize;
use serde_json::{Map, Value};

use crate::request::Viewport;

const GROWTHS_BEFORE_HOLDING: u32 = 3;
const TRIALS: u32 = 3;
const MAX_SIDE: f64 = 16_000.0;
const MAX_TRIAL_HEIGHT: f64 = 1_000_000.0;

/// How the view's frame is shown. Sizes are in CSS pixels.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Layout {
    pub width: u32,
    pub height: u32,
    pub theme: String,
    /// The page around the frame.
    #[serde(skip)]
    pub viewport: Viewport,
}

#[derive(Default)]
pub(super) struct Sizing {
    width: Option<f64>,
    height: Option<f64>,
    state: State,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Following { growths: u32 },
    Holding { height: f64, trials: u32 },
    Endless,
}

impl Default for State {
    fn default() -> Self {
        Self::Following { growths: 0 }
    }
}

impl Sizing {
    pub fn report(&mut self, width: Option<f64>, height: Option<f64>) {
        if let (State::Following { growths }, Some(old), Some(new)) = (self.state, self.height, height) {
            self.state = match growths + u32::from(new > old) {
                _ if new < old => State::default(),
                GROWTHS_BEFORE_HOLDING => State::Holding { height: old, trials: 0 },
                growths => State::Following { growths },
            };
        }
        self.width = width.or(self.width);
        self.height = height.or(self.height);
    }

    pub fn settled(&mut self) {
        self.state = match (self.state, self.height) {
            (State::Endless, _) => State::Endless,
            (State::Holding { height, trials }, Some(asked)) if asked > height => match trials {
                TRIALS => State::Endless,
                _ => State::Holding { height: asked, trials: trials + 1 },
            },
            _ => State::default(),
        };
    }

    pub fn has_report(&self) -> bool {
        self.height.is_some()
    }

    pub fn is_endless(&self) -> bool {
        self.state == State::Endless
    }

    pub fn layout(&self, context: &Map<String, Value>, viewport: Viewport) -> Layout {
        let given = |key: &str| context["containerDimensions"][key].as_f64().map(|side| side.min(MAX_SIDE));
        let max_width = given("maxWidth").unwrap_or(viewport.width.into());
        let max_height = given("maxHeight").unwrap_or(MAX_SIDE);
        let first_height = max_height.min(viewport.height.into());
        let height = match self.state {
            State::Following { .. } => self.height.map_or(first_height, |height| height.min(max_height)),
            State::Holding { height, trials: 0 } => height.min(max_height),
            State::Holding { height, .. } => height.min(MAX_TRIAL_HEIGHT),
            State::Endless => first_height,
        };
        Layout {
            width: given("width").unwrap_or(self.width.map_or(max_width, |it| it.min(max_width))).ceil()
                as u32,
            height: given("height").unwrap_or(height).ceil() as u32,
            theme: context["theme"].as_str().unwrap_or_default().into(),
            viewport,
        }
    }
}
