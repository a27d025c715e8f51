//! The demo servers' tools. Their data is made up, and their waits stand in for disks and networks.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

const NOTES: [(&str, &str); 3] = [
    (
        "itinerary",
        "Day 1: Lisbon, tile museum.\nDay 2: morning train to Coimbra.\nDay 3: train to Porto, river walk.",
    ),
    ("budget", "Train tickets 86 €, rooms 410 €, museum passes 32 €. Keep the budget under 700 €."),
    ("packing", "Rain jacket, walking shoes, adapter, something to read on the train."),
];
const CITIES: [(&str, i64); 4] = [("Lisbon", 17), ("Porto", 14), ("Faro", 19), ("Coimbra", 15)];

/// Takes the progress so far, and the total.
type Report<'a> = &'a dyn Fn(usize, usize);

pub(super) struct Tool {
    pub definition: Value,
    pub run: fn(&Value, Report<'_>) -> Result<Value, String>,
}

pub(super) fn notes() -> Vec<Tool> {
    let text = |description| json!({ "type": "string", "description": description });
    vec![
        Tool {
            definition: define(
                "search_notes",
                "Finds notes that hold a word.",
                json!({ "query": text("Any letter case") }),
            ),
            run: search_notes,
        },
        Tool {
            definition: define(
                "read_note",
                "Returns one note whole.",
                json!({ "title": text("From search_notes") }),
            ),
            run: read_note,
        },
        Tool {
            definition: define("rebuild_index", "Reads every note again. Slow.", json!({})),
            run: rebuild_index,
        },
    ]
}

pub(super) fn weather() -> Vec<Tool> {
    let city = json!({ "type": "string", "enum": CITIES.map(|(name, _)| name) });
    let days = json!({ "type": "integer", "minimum": 1, "maximum": 14 });
    let forecast = json!({ "city": city, "days": days, "api_key": { "type": "string" } });
    vec![
        Tool {
            definition: define("get_forecast", "Made-up daily highs for a city, in °C.", forecast),
            run: get_forecast,
        },
        Tool {
            definition: define("draw_chart", "A week's highs as a bar chart.", json!({ "city": city })),
            run: draw_chart,
        },
    ]
}

fn define(name: &str, description: &str, properties: Value) -> Value {
    json!({
        "name": name,
        "description": description,
        "inputSchema": { "type": "object", "properties": properties },
        "annotations": { "readOnlyHint": true },
    })
}

fn search_notes(arguments: &Value, _: Report<'_>) -> Result<Value, String> {
    let query = arguments["query"].as_str().unwrap_or_default().to_lowercase();
    let found = NOTES.iter().filter(|(_, body)| body.to_lowercase().contains(&query));
    let matches: Vec<Value> =
        found.map(|(title, body)| json!({ "title": title, "start": body.lines().next() })).collect();
    Ok(structured(json!({ "matches": matches })))
}

fn read_note(arguments: &Value, _: Report<'_>) -> Result<Value, String> {
    let title = &arguments["title"];
    let (_, body) =
        NOTES.iter().find(|(known, _)| title == known).ok_or(format!("No note is titled {title}"))?;
    Ok(json!({ "content": [{ "type": "text", "text": body }] }))
}

fn rebuild_index(_: &Value, report: Report<'_>) -> Result<Value, String> {
    let mut words = 0;
    for (index, (_, body)) in NOTES.iter().enumerate() {
        wait(240);
        words += body.split_whitespace().count();
        report(index + 1, NOTES.len());
    }
    Ok(structured(json!({ "notes": NOTES.len(), "words": words })))
}

fn get_forecast(arguments: &Value, _: Report<'_>) -> Result<Value, String> {
    let days = arguments["days"].as_i64().unwrap_or(3).clamp(1, 14);
    wait(40 + 35 * days as u64);
    let forecast: Vec<Value> =
        highs(arguments, days)?.zip(1..).map(|(high, day)| json!({ "day": day, "high": high })).collect();
    Ok(structured(json!({ "city": arguments["city"], "forecast": forecast })))
}

fn draw_chart(arguments: &Value, _: Report<'_>) -> Result<Value, String> {
    wait(25);
    let bar = |(high, day): (i64, i64)| {
        format!(
            r##"<rect x="{}" y="{}" width="28" height="{}" rx="3" fill="#e8924a"/>"##,
            8 + 36 * day,
            120 - 5 * high,
            5 * high
        )
    };
    let bars: String = highs(arguments, 7)?.zip(0..).map(bar).collect();
    let svg = format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="260" height="120">{bars}</svg>"#);
    Ok(
        json!({ "content": [{ "type": "image", "mimeType": "image/svg+xml", "data": BASE64_STANDARD.encode(svg) }] }),
    )
}

fn highs(arguments: &Value, days: i64) -> Result<impl Iterator<Item = i64>, String> {
    let city = &arguments["city"];
    let &(_, usual) =
        CITIES.iter().find(|(name, _)| city == name).ok_or(format!("No weather station in {city}"))?;
    Ok((0..days).map(move |day| usual + (day * 3 + usual) % 7 - 3))
}

fn structured(content: Value) -> Value {
    json!({ "content": [{ "type": "text", "text": content.to_string() }], "structuredContent": content })
}

fn wait(millis: u64) {
    std::thread::sleep(Duration::from_millis(millis));
}
