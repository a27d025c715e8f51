//! Writes sessions as JSON Lines, frame by frame.

use std::io::{self, Write};

use oriel_store::{Ending, Filter, SessionRow, Store};
use serde::Serialize;

use super::{Exported, FORMAT, Header, Line, Session, TransferError, VERSION, write_json};

/// A filter about calls exports those calls alone, with the handshake and tool lists that explain them.
pub fn export_jsonl(store: &Store, filter: &Filter, out: &mut impl Write) -> Result<Exported, TransferError> {
    let ids = store.session_ids(filter, None, usize::MAX)?;
    if ids.is_empty() {
        return Err(oriel_store::Error::NotFound("no session matches".into()).into());
    }
    let context: Filter = "method:initialize,notifications/initialized,server/discover,tools/list".parse()?;
    let mut exported = Exported::default();
    write_line(
        out,
        "header",
        Header { format: FORMAT.into(), version: VERSION, masked: store.is_masking() },
    )?;
    for &id in ids.iter().rev() {
        let session = store.session(Some(id))?;
        // Why a server died is in its stderr, which no filter about calls would match.
        let stderr: Filter = "kind:stderr".parse()?;
        let mut filters = vec![filter, &context];
        filters.extend(session.crashed.then_some(&stderr));

        write_line(out, "session", session_line(session, filter))?;
        exported.sessions += 1;
        store.each_matching_frame(id, &filters, |frame| {
            exported.items += 1;
            exported.masked_values += frame.masks.len() as u64;
            write_line(out, "frame", frame.to_row()).map_err(TransferError::from)
        })?;
    }
    write_line(out, "end", serde_json::json!({ "sessions": exported.sessions, "frames": exported.items }))?;
    Ok(exported)
}

/// The session as an export describes it: partial, if pruning or the filter leaves frames out.
pub fn session_line(session: SessionRow, filter: &Filter) -> Session {
    let SessionRow { exit_code, signal, crashed, .. } = session;
    let ending = session.ended_by.zip(session.ending);
    Session {
        id: session.id,
        server: session.server,
        started_at: session.started_at,
        ended_at: session.ended_at,
        ending: ending.map(|(ended_by, reason)| Ending { ended_by, reason, exit_code, signal, crashed }),
        notes: session.notes,
        missed_frames: session.missed_frames,
        partial: session.pruned_frames > 0 || !filter.takes_whole_sessions(),
        about: session.about,
    }
}

fn write_line(out: &mut impl Write, r#type: &'static str, fields: impl Serialize) -> io::Result<()> {
    write_json(out, &Line { r#type, fields })?;
    out.write_all(b"\n")
}
