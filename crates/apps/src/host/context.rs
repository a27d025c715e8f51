//! `hostContext`: its defaults, and the shape without which a view refuses the handshake.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use regex::Regex;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Setup;
use crate::parse;

/// How far an inline frame follows its content.
const MAX_HEIGHT: u32 = 4000;
const PIP: (u32, u32) = (400, 300);

/// The specification's 76 names.
static STYLE_VARIABLE: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
    Regex::new(
        "(?x)^--(
          color-(background|text|border)-(primary|secondary|tertiary|inverse|ghost|info|danger|success|warning|disabled)
        | color-ring-(primary|secondary|inverse|info|danger|success|warning)
        | font-(sans|mono|weight-(normal|medium|semibold|bold))
        | font-(text-(xs|sm|md|lg)|heading-(xs|sm|md|lg|xl|2xl|3xl))-(size|line-height)
        | border-(radius-(xs|sm|md|lg|xl|full)|width-regular)
        | shadow-(hairline|sm|md|lg)
        )$",
    )
});

pub(super) fn initial(setup: &Setup) -> Map<String, Value> {
    let mode = setup.context.get("displayMode").cloned().unwrap_or("inline".into());
    let defaults = [
        ("theme", json!("light")),
        ("availableDisplayModes", json!(["inline", "fullscreen", "pip"])),
        ("containerDimensions", dimensions(&mode, setup)),
        ("displayMode", mode),
        ("locale", json!("en-US")),
        ("timeZone", json!("UTC")),
        ("userAgent", json!("oriel")),
        ("platform", json!("web")),
        ("deviceCapabilities", json!({ "touch": false, "hover": true })),
        ("safeAreaInsets", json!({ "top": 0, "right": 0, "bottom": 0, "left": 0 })),
    ];
    defaults.into_iter().map(|(key, value)| (key.into(), value)).chain(setup.context.clone()).collect()
}

pub(super) fn dimensions(mode: &Value, Setup { viewport, context, .. }: &Setup) -> Value {
    match (mode.as_str(), context.get("containerDimensions")) {
        (Some("fullscreen"), _) => json!({ "width": viewport.width, "height": viewport.height }),
        (Some("pip"), _) => {
            json!({ "width": PIP.0.min(viewport.width), "height": PIP.1.min(viewport.height) })
        }
        (_, Some(given)) => given.clone(),
        _ => json!({ "width": viewport.width, "maxHeight": MAX_HEIGHT.max(viewport.height) }),
    }
}

/// Other keys are the host's own, and pass.
pub fn checked_context(mut fields: Map<String, Value>) -> Result<Map<String, Value>> {
    fields.retain(|_, value| !value.is_null());
    let shape: Shape = parse("hostContext", fields.clone().into())?;
    for name in shape.styles.variables.keys() {
        ensure!(
            STYLE_VARIABLE.as_ref().map_err(Clone::clone)?.is_match(name),
            "hostContext: styles.variables: {name} is not one of the specification's variables"
        );
    }
    Ok(fields)
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Shape {
    theme: Option<Theme>,
    styles: Styles,
    display_mode: Option<DisplayMode>,
    available_display_modes: Vec<DisplayMode>,
    container_dimensions: BTreeMap<Dimension, f64>,
    locale: String,
    time_zone: String,
    user_agent: String,
    platform: Option<Platform>,
    device_capabilities: BTreeMap<String, bool>,
    safe_area_insets: Option<Insets>,
    view_state: Map<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Styles {
    variables: BTreeMap<String, String>,
    #[serde(rename = "css")]
    _css: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[expect(dead_code, reason = "deserializing it is the check")]
struct Insets {
    top: f64,
    right: f64,
    bottom: f64,
    left: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Theme {
    Light,
    Dark,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum DisplayMode {
    Inline,
    Fullscreen,
    Pip,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Platform {
    Web,
    Desktop,
    Mobile,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Dimension {
    Width,
    MaxWidth,
    Height,
    MaxHeight,
}
