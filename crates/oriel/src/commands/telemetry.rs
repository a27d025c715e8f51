//! The options that `tap`, `proxy` and `export` share for OpenTelemetry.

use anyhow::{Result, ensure};
use oriel_store::{Filter, Home, Store, Writer};
use oriel_tool::{Context, Options};
use oriel_traffic::otlp::{self, Asked, Live, OtlpConfig, Settings};

use super::project::Project;
use crate::terminal::{Progress, counted, tell};

#[derive(clap::Args)]
pub struct Telemetry {
    /// Send calls as OpenTelemetry spans [default: OTEL_EXPORTER_OTLP_ENDPOINT, config, or localhost:4318]
    #[arg(long, value_name = "URL", num_args = 0..=1, default_missing_value = "")]
    otlp: Option<String>,
    /// Put arguments and results in the spans, masked
    #[arg(long, requires = "otlp")]
    otlp_payloads: bool,
}

impl Telemetry {
    pub fn is_asked_for(&self) -> bool {
        self.otlp.is_some()
    }

    /// In `--otlp last` and `--otlp node server.js`, clap has taken a word that belongs to what follows.
    pub fn give_back_word(&mut self) -> Option<String> {
        self.otlp.as_mut().filter(|word| !word.is_empty() && !word.contains("://")).map(std::mem::take)
    }

    /// Runs a recorder, and sends its calls if that was asked for. It starts no thread before `record` stores.
    pub fn around<T>(&self, home: Home, record: impl FnOnce(Writer) -> Result<T>) -> Result<T> {
        let (mut writer, mut live) = (Writer::new(home.clone(), oriel_store::max_store_size()?), None);
        if self.is_asked_for() {
            let (context, settings) = self.open()?;
            match settings.switched_off_by {
                Some(setting) => tell(&format!("oriel: no spans are sent, since {setting}.")),
                None => {
                    live = Some(Live::attach(&mut writer, home, context.masker().clone(), settings));
                }
            }
        }
        let outcome = record(writer);
        live.into_iter().for_each(Live::finish);
        outcome
    }

    pub fn send(&self, store: &Store, filter: &Filter) -> Result<()> {
        let (_, settings) = self.open()?;
        let payloads = if settings.payloads { "with masked payloads" } else { "without payloads" };
        let endpoint = settings.endpoint.clone();
        let calls = |id| store.session(Some(id)).map(|session| session.calls);
        let total =
            store.session_ids(filter, None, usize::MAX)?.into_iter().map(calls).sum::<Result<u64, _>>()?;
        let progress = Progress::new("Sending");
        let sent = otlp::send_recorded(store, filter, settings, move |sent| {
            progress.set(sent.total(), total);
            Ok(())
        })?;
        tell(&format!("Sent {} to {endpoint}, {payloads}.", counted(sent.spans, "span")));
        for (count, why) in [(sent.still_open, "still open"), (sent.not_sampled, "not sampled")] {
            if count > 0 {
                tell(&format!("Left out {}: {why}.", counted(count, "call")));
            }
        }
        let why = sent.rejection.unwrap_or_default();
        ensure!(sent.rejected == 0, "the collector rejected {}: {why}", counted(sent.rejected, "span"));
        Ok(())
    }

    fn open(&self) -> Result<(Context, Settings)> {
        let context = Project::from_env().open_with(Options::default())?.context();
        let asked =
            Asked { endpoint: self.otlp.clone().filter(|url| !url.is_empty()), payloads: self.otlp_payloads };
        let settings = Settings::new(&asked, &context.config().section::<OtlpConfig>())?;
        Ok((context, settings))
    }
}
