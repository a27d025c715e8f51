//! A small MCP client and two small servers, so that there is real traffic to look at.

mod client;
mod server;
mod tools;

use std::io;
use std::path::Path;

use serde_json::json;

use self::client::Client;
pub use self::server::serve;

/// The subcommand of `oriel` that calls [`serve`].
pub const SERVER_COMMAND: &str = "demo-server";
/// What the demo's client calls itself, which is how to find its recordings.
pub const CLIENT_NAME: &str = "oriel-demo";

/// A client that is connected to both demo servers, each behind a tap.
pub struct Demo {
    notes: Client,
    weather: Client,
    rounds: usize,
}

impl Demo {
    /// Starts both servers behind `oriel tap`, where `oriel` is the path of the binary.
    pub fn start(oriel: &Path) -> io::Result<Self> {
        Ok(Self {
            notes: Client::connect(oriel, "notes")?,
            weather: Client::connect(oriel, "weather")?,
            rounds: 0,
        })
    }

    /// About a second of an agent's work: fast, slow, failing and overlapping calls. Each round differs.
    pub fn round(&mut self) -> io::Result<()> {
        let pick = |choices: &[&'static str]| choices[self.rounds % choices.len()];
        let (topic, note) = (pick(&["train", "budget", "museum"]), pick(&["itinerary", "budget", "packing"]));
        let (city, missing) = (pick(&["Lisbon", "Porto", "Faro"]), pick(&["visa", "tickets"]));
        let Self { notes, weather, rounds } = self;
        *rounds += 1;

        notes.call("search_notes", json!({ "query": topic }))?.wait()?;
        notes.call("read_note", json!({ "title": note }))?.wait()?;
        let overlapping = [
            notes.call("rebuild_index", json!({}))?,
            weather
                .call("get_forecast", json!({ "city": city, "days": 3, "api_key": "demo-4f9a1c77e2b0" }))?,
            weather.call("get_forecast", json!({ "city": "Coimbra", "days": 7 }))?,
        ];
        notes.call("read_note", json!({ "title": missing }))?.wait()?;
        weather.call("get_forecast", json!({ "city": "Atlantis", "days": 1 }))?.wait()?;
        overlapping.into_iter().try_for_each(client::Reply::wait)?;
        weather.call("draw_chart", json!({ "city": city }))?.wait()?;
        if self.rounds % 3 == 1 {
            weather.call("get_tides", json!({ "city": city }))?.wait()?;
        }
        Ok(())
    }

    /// Returns once the taps have stored everything.
    pub fn finish(self) -> io::Result<()> {
        self.notes.close().and(self.weather.close())
    }
}
