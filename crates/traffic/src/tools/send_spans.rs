use anyhow::{Result, ensure};
use oriel_store::Filter;
use oriel_tool::{Context, Tier, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::otlp::{self, Asked, OtlpConfig, Sent, Settings};

pub const NAME: &str = "send_spans";

pub(super) fn tool() -> Tool {
    Tool::blocking(
        NAME,
        "Send a session as OpenTelemetry spans",
        Tier::Destructive,
        &super::GROUP,
        send_spans,
    )
}

/// Exports a recorded session's calls as traces to the OTLP collector that the environment or project config names.
#[derive(Deserialize, JsonSchema)]
struct SendSpans {
    /// The newest, unless given.
    session: Option<i64>,
}

#[derive(Serialize)]
struct Answer {
    session: i64,
    endpoint: String,
    payloads: bool,
    #[serde(flatten)]
    sent: Sent,
}

fn send_spans(context: &Context, arguments: SendSpans) -> Result<Answer> {
    let (settings, store) = (collector(context)?, super::store(context)?);
    ensure!(store.is_masking(), "spans are always masked, so --reveal does not apply");
    let newest = || Ok::<_, anyhow::Error>(store.session_ids(&super::agent_filter("")?, None, 1)?.pop());
    let session = arguments.session.map_or_else(newest, |id| Ok(Some(id)))?;
    let session = session.ok_or_else(|| anyhow::anyhow!(super::NOTHING_YET))?;
    let (endpoint, payloads) = (settings.endpoint.clone(), settings.payloads);
    Ok(Answer { session, endpoint, payloads, sent: send(context, session, settings)? })
}

/// The one that the environment or project config names.
pub fn collector(context: &Context) -> Result<Settings> {
    let settings = Settings::new(&Asked::default(), &context.config().section::<OtlpConfig>())?;
    ensure!(
        !settings.is_default_endpoint,
        "no collector is named. Set OTEL_EXPORTER_OTLP_ENDPOINT for Oriel, or otlp.endpoint in oriel.config.json"
    );
    Ok(settings)
}

pub fn send(context: &Context, session: i64, settings: Settings) -> Result<Sent> {
    let mut reported = 0;
    let mut sent =
        otlp::send_recorded(&super::store(context)?, &Filter::session(session), settings, |sent| {
            ensure!(!context.is_cancelled(), "cancelled");
            if std::mem::replace(&mut reported, sent.spans) < sent.spans {
                context.report_progress(sent.spans as f64, None, "spans sent");
            }
            Ok(())
        })?;
    sent.rejection = sent.rejection.map(|why| context.masker().mask_str(&why).into_owned());
    Ok(sent)
}
