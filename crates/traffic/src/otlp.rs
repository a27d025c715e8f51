//! Sends calls to an OpenTelemetry collector as spans, over OTLP/HTTP. docs/telemetry.md describes them.
//!
//! Spans are made from the store, live ones too. So they are paired and masked like everything else, and a collector
//! that is slow or gone holds up nothing but its own thread.

mod exporter;
mod live;
mod proto;
mod sampler;
mod settings;
mod span;

use anyhow::{Result, bail};
use oriel_store::{Filter, Store};

use self::exporter::Exporter;
pub use self::exporter::Sent;
pub use self::live::Live;
pub use self::settings::{Asked, OtlpConfig, Settings};

const MAX_RETRIES: u32 = 4;

/// Sends the calls that match, in flat memory. `on_call` may stop it.
pub fn send_recorded(
    store: &Store,
    filter: &Filter,
    settings: Settings,
    mut on_call: impl FnMut(&Sent) -> Result<()>,
) -> Result<Sent> {
    if let Some(setting) = settings.switched_off_by {
        bail!("{setting} switches telemetry off");
    }
    if store.session_ids(filter, None, 1)?.is_empty() {
        bail!("no session matches");
    }
    let mut exporter = Exporter::new(store.clone(), settings);
    store.each_call_with_messages(filter, |call, messages| {
        exporter.add(call, &messages)?;
        if exporter.is_full() {
            deliver(&mut exporter)?;
        }
        on_call(&exporter.sent)
    })?;
    deliver(&mut exporter)?;
    Ok(exporter.sent)
}

fn deliver(exporter: &mut Exporter) -> Result<()> {
    let mut retries = 0;
    while let Err(failure) = exporter.flush() {
        match failure.wait(retries).filter(|_| retries < MAX_RETRIES) {
            Some(wait) => std::thread::sleep(wait),
            None if exporter.sent.spans == 0 => bail!("{failure}"),
            None => bail!("{failure}. It had taken {} spans by then", exporter.sent.spans),
        }
        retries += 1;
    }
    Ok(())
}
