//! Everything about one call.

use oriel_wire::{HttpEvent, Kind, Micros};
use serde::de::IgnoredAny;
use serde_json::value::{RawValue, to_raw_value};

use super::calls::Located;
use super::frames::Wanted;
use super::{Store, View};
use crate::{CallDetail, CallRow, Error, Result, Status, StderrLine};

const MAX_RELATED: usize = 200;
const MAX_STDERR_LINES: usize = 100;
/// Stderr is a pipe of its own, so a line about a call may arrive just outside it.
const NEARBY: Micros = 100_000;

impl Store {
    pub fn call(&self, id: i64) -> Result<CallDetail> {
        let (mut detail, exchange) = self.view(|view| view.detail(id))?;
        if let Some((exchange, frames)) = exchange {
            self.each_frame::<Error>(detail.call.session, frames, |stored| {
                let event = stored.frame.http_event().filter(|_| stored.call == Some(exchange));
                detail
                    .http
                    .extend(event.filter(|event| !matches!(event, HttpEvent::Closed { error: None, .. })));
                Ok(())
            })?;
        }
        Ok(detail)
    }
}

type ExchangeFrames = (i64, std::ops::RangeInclusive<u64>);

impl View<'_> {
    pub(super) fn entry(&self, id: i64) -> Result<Located> {
        self.rows_where(format!("e.id = {id}"), 1)?
            .pop()
            .ok_or_else(|| Error::NotFound(format!("there is no call {id}")))
    }

    fn detail(&self, id: i64) -> Result<(CallDetail, Option<ExchangeFrames>)> {
        let Located { row: call, request, reply, exchange } = self.entry(id)?;
        let mut messages = [None, None];
        let wanted = [Some(request), reply].into_iter().enumerate().filter_map(|(index, place)| {
            place.map(|(frame, part)| Wanted { session: call.session, frame, tag: (index, part) })
        });
        self.visit_frames(wanted.collect(), |(index, part), frame| {
            messages[index] = as_json(self.masked_text(frame, part));
        })?;

        let related = self.rows_where(format!("e.parent = {id}"), MAX_RELATED)?;
        let all_related = self.number("SELECT count(*) FROM entries WHERE parent = ?", [id])?.unwrap_or(0);
        let (stderr, stderr_omitted) = self.nearby_stderr(&call)?;
        let exchange =
            exchange.or((call.kind == Kind::Http).then_some(id)).and_then(|id| self.entry(id).ok());
        let exchange = exchange.map(|it| (it.row.id, it.request.0..=it.reply.unwrap_or(it.request).0));
        let [request_message, response] = messages;
        let detail = CallDetail {
            call,
            request: request_message,
            response,
            request_frame: request.0,
            response_frame: reply.map(|(frame, _)| frame),
            related_omitted: (all_related as usize - related.len()) as u64,
            related: related.into_iter().map(|it| it.row).collect(),
            stderr,
            stderr_omitted,
            http: Vec::new(),
        };
        Ok((detail, exchange))
    }

    /// The last lines logged while the call was open, and how many earlier ones are left out.
    fn nearby_stderr(&self, call: &CallRow) -> Result<(Vec<StderrLine>, u64)> {
        if call.status == Status::Abandoned {
            return Ok((self.last_stderr(call.session)?, 0));
        }
        let start = call.started_at.0;
        let end = match call.duration_ms {
            _ if call.status.is_open() => self.now,
            duration => start.saturating_add((duration.unwrap_or(0.0) * 1000.0) as Micros),
        };
        let mut frames = Vec::new();
        for (side, order) in [("<", "DESC"), (">=", "ASC")] {
            let mut statement = self.sql.prepare_cached(&format!(
                "SELECT frame, at FROM entries INDEXED BY stderr_lines
                 WHERE session = ? AND kind = 2 AND id {side} ? ORDER BY id {order}"
            ))?;
            let mut lines = statement.query((call.session, call.id))?;
            while let Some(line) = lines.next()? {
                let (frame, at): (i64, Micros) = line.try_into()?;
                if !(start.saturating_sub(NEARBY)..=end.saturating_add(NEARBY)).contains(&at) {
                    break;
                }
                frames.push(frame);
            }
        }
        frames.sort_unstable();
        let shown = frames.split_off(frames.len().saturating_sub(MAX_STDERR_LINES));
        Ok((self.stderr_lines(call.session, shown)?, frames.len() as u64))
    }
}

/// JSON stays as it was written, but for line breaks, so that one row is one line.
fn as_json(text: String) -> Option<Box<RawValue>> {
    if serde_json::from_str::<IgnoredAny>(&text).is_err() {
        return to_raw_value(&text).ok();
    }
    RawValue::from_string(if text.contains(['\n', '\r']) { text.replace(['\n', '\r'], " ") } else { text })
        .ok()
}
