//! Everything about one call.

use oriel_wire::{Channel, HttpEvent, Kind, Micros};
use serde::de::IgnoredAny;
use serde_json::value::{RawValue, to_raw_value};

use super::calls::Located;
use super::frames::Wanted;
use super::{Store, View};
use crate::{CallDetail, CallRow, Error, Filter, Messages, Result, Status, StderrLine};

const MAX_RELATED: usize = 200;
const MAX_STRAYS: usize = 10;
/// How many entries away from a call others are looked for.
const NEIGHBOURS: i64 = 10_000;
const MAX_STDERR_LINES: usize = 100;
/// Stderr is a pipe of its own, so a line about a call may arrive this long after its end.
pub const STDERR_LAG: Micros = 100_000;
/// Of that, the part in which it is about this call even though the next has begun.
const CERTAIN_LAG: Micros = 1000;
/// How much payload is held at once while calls are streamed.
const MESSAGES_BYTES: u64 = 4 << 20;

impl Store {
    /// The call with its messages and what happened around it. Fails with `NotFound` for an unknown id.
    pub fn call(&self, id: i64) -> Result<CallDetail> {
        self.view(|view| {
            let located = view.entry(id)?;
            let mut messages = view.messages(std::slice::from_ref(&located))?.pop().unwrap_or_default();
            let (http, (request, response)) = (std::mem::take(&mut messages.http), messages.into_json());
            let mut related = view.rows_where(format!("e.parent = {id}"), MAX_RELATED)?;
            let all_related =
                view.number("SELECT count(*) FROM entries WHERE parent = ?", [id])?.unwrap_or(0);
            let related_omitted = (all_related as usize - related.len()) as u64;
            if located.row.failed && located.reply.is_none() {
                related.extend(view.strays_during(&located.row)?);
                related.sort_by_key(|it| it.row.id);
            }
            let (stderr, stderr_omitted) = view.nearby_stderr(&located.row)?;
            Ok(CallDetail {
                call: located.row,
                request,
                response,
                request_frame: located.request.0,
                response_frame: located.reply.map(|(frame, _)| frame),
                related_omitted,
                related: related.into_iter().map(|it| it.row).collect(),
                stderr,
                stderr_omitted,
                http,
            })
        })
    }

    /// Every match with its messages, oldest first, in flat memory. `visit` may block.
    pub fn each_call_with_messages<E: From<Error>>(
        &self,
        filter: &Filter,
        mut visit: impl FnMut(&CallRow, Messages) -> Result<(), E>,
    ) -> Result<(), E> {
        self.each_page(filter, |page| self.with_messages(&page, &mut visit))
    }

    pub(super) fn with_messages<E: From<Error>>(
        &self,
        mut rest: &[Located],
        mut visit: impl FnMut(&CallRow, Messages) -> Result<(), E>,
    ) -> Result<(), E> {
        while !rest.is_empty() {
            let mut bytes = 0;
            let fitting = rest.iter().take_while(|it| {
                bytes += it
                    .row
                    .request_bytes
                    .saturating_add(it.row.response_bytes.unwrap_or(0))
                    .min(MESSAGES_BYTES);
                bytes <= MESSAGES_BYTES
            });
            let calls;
            (calls, rest) = rest.split_at(fitting.count());
            for (call, messages) in calls.iter().zip(self.view(|view| view.messages(calls))?) {
                visit(&call.row, messages)?;
            }
        }
        Ok(())
    }
}

impl View<'_> {
    pub(super) fn entry(&self, id: i64) -> Result<Located> {
        self.rows_where(format!("e.id = {id}"), 1)?
            .pop()
            .ok_or_else(|| Error::NotFound(format!("there is no call {id}")))
    }

    fn messages(&self, calls: &[Located]) -> Result<Vec<Messages>> {
        let mut wanted = Vec::new();
        let mut all = Vec::new();
        for (index, call) in calls.iter().enumerate() {
            for (is_reply, place) in [(false, Some(call.request)), (true, call.reply)] {
                let session = call.row.session;
                wanted.extend(place.map(|(frame, part)| Wanted {
                    session,
                    frame,
                    tag: (index, part, is_reply),
                }));
            }
            all.push(Messages { http: self.http_heads(call)?, ..Messages::default() });
        }
        self.visit_frames(wanted, |(index, part, is_reply), frame| {
            let Messages { request, response, .. } = &mut all[index];
            *(if is_reply { response } else { request }) = Some(self.masked_text(frame, part));
        })?;
        Ok(all)
    }

    fn http_heads(&self, call: &Located) -> Result<Vec<HttpEvent>> {
        let Some(exchange) = call.exchange.or((call.row.kind == Kind::Http).then_some(call.row.id)) else {
            return Ok(Vec::new());
        };
        let sql = "SELECT frame, coalesce(reply_frame, frame) FROM entries WHERE id = ?";
        let frames =
            self.all::<(i64, i64)>(sql, [exchange])?.into_iter().flat_map(|(first, last)| first..=last);
        let wanted = frames.map(|frame| Wanted { session: call.row.session, frame: frame as u64, tag: () });
        let (mut heads, mut number) = (Vec::new(), None);
        self.visit_frames(wanted.collect(), |(), frame| {
            if frame.channel == Channel::Http && *number.get_or_insert(frame.exchange) == frame.exchange {
                heads.extend(serde_json::from_slice::<HttpEvent>(&self.masker.mask(frame.bytes)));
            }
        })?;
        Ok(heads)
    }

    /// The reply to an unanswered call may be in a line that is not JSON-RPC.
    fn strays_during(&self, call: &CallRow) -> Result<Vec<Located>> {
        let CallRow { id, session, .. } = call;
        let (stray, last) = (Kind::Stray as u8, id.saturating_add(NEIGHBOURS));
        let end =
            call.duration_ms.map_or(self.now, |ms| call.started_at.0.saturating_add((ms * 1000.0) as Micros));
        let condition = format!(
            "e.id BETWEEN {id} AND {last} AND e.session = {session} AND e.kind = {stray} AND e.at <= {end}"
        );
        self.rows_where(condition, MAX_STRAYS)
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
        // What follows a cancellation is about the next call.
        let lag = if call.status == Status::Cancelled { 0 } else { STDERR_LAG };
        let next = self.number(
            "SELECT at FROM entries WHERE session = ?1 AND id > ?2 AND id < ?2 + ?3 AND kind = 0 AND at >= ?4 ORDER BY id LIMIT 1",
            (call.session, call.id, NEIGHBOURS, end),
        )?;
        let until =
            end.saturating_add(next.map_or(lag, |next| next.saturating_sub(end).max(CERTAIN_LAG).min(lag)));
        let mut statement = self.sql.prepare_cached(
            "SELECT frame, at FROM entries INDEXED BY stderr_lines WHERE session = ? AND kind = 2 AND id >= ? ORDER BY id",
        )?;
        let (mut lines, mut frames) = (statement.query((call.session, call.id))?, Vec::new());
        while let Some(line) = lines.next()?
            && let (frame, at) = <(i64, Micros)>::try_from(line)?
            && at <= until
        {
            frames.push(frame);
        }
        let shown = frames.split_off(frames.len().saturating_sub(MAX_STDERR_LINES));
        Ok((self.stderr_lines(call.session, shown)?, frames.len() as u64))
    }
}

impl Messages {
    /// The request and the response. One that is not JSON becomes a JSON string.
    pub fn into_json(self) -> (Option<Box<RawValue>>, Option<Box<RawValue>>) {
        (self.request.and_then(as_json), self.response.and_then(as_json))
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
