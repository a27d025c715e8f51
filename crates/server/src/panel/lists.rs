//! Lists and counts, and how the page learns that they have changed.
//!
//! The server keeps nothing for a page. The page pulls when it is ready, and says where it had got to, so a
//! slow page is never flooded and a restart loses nothing.

use std::time::{Duration, Instant};

use anyhow::Result;
use axum::Json;
use axum::response::Response;
use oriel_store::{CallQuery, CallRow, Cursor, Filter, Place, Pulse, units};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{Filters, answer, store};
use crate::http::State;
use crate::http::error::{ApiError, blocking};

const MAX_ROWS: usize = 5000;
/// A search answers this often with what it has, so that the page can show progress and stop it.
const SEARCH_STEP: Duration = Duration::from_millis(50);
const PULSE_WAIT: Duration = Duration::from_secs(1);
const PULSE_CHECK: Duration = Duration::from_millis(40);
const ACTIVITY_BUCKETS: usize = 160;

/// A call's row or detail, with what its result, or else its only message, costs in context.
#[derive(Serialize)]
pub(super) struct WithTokens<T> {
    #[serde(flatten)]
    pub fields: T,
    pub tokens: u64,
}

pub(super) fn tokens_of(row: &CallRow) -> u64 {
    units::approximate_tokens(row.response_bytes.unwrap_or(row.request_bytes))
}

fn with_tokens(rows: Vec<CallRow>) -> Vec<WithTokens<CallRow>> {
    rows.into_iter().map(|row| WithTokens { tokens: tokens_of(&row), fields: row }).collect()
}

/// A status is something that only calls have.
fn of_entries(filters: &Filters) -> Result<Filter> {
    let filter = filters.parse()?;
    Ok(if filter.names_status() { filter } else { filter.or_every_kind() })
}

/// The writes that this server has noticed, counted from its start time so that no two servers agree.
struct Writes(Mutex<(Pulse, u64)>);

impl Writes {
    fn count(&self) -> Result<u64> {
        let (pulse, count) = &mut *self.0.lock();
        *count += u64::from(pulse.has_changed()?);
        Ok(*count)
    }
}

#[derive(Deserialize)]
pub(super) struct Seen {
    stamp: Option<(u64, u64, u64, u64)>,
}

/// Waits a moment for a write. The stamp that it answers with changes whenever any other answer may have.
pub(super) async fn pulse(shared: State, Json(Seen { stamp }): Json<Seen>) -> Result<Response, ApiError> {
    let owner = shared.clone();
    let start = move || Ok(Writes(Mutex::new((Pulse::new(&store(&owner)?)?, units::now() as u64))));
    let context = shared.toolbox.context();
    let writes = blocking(move || context.service(start)).await?;
    let context = shared.toolbox.context();
    answer(shared, move |store| {
        let began = Instant::now();
        while Some(writes.count()?) == stamp.map(|(writes, ..)| writes) && began.elapsed() < PULSE_WAIT {
            std::thread::sleep(PULSE_CHECK);
        }
        Ok((
            writes.count()?,
            store.silent_changes()?,
            super::angular::last_pointed(&context)?.0,
            store.file()?,
        ))
    })
    .await
}

#[derive(Deserialize)]
pub(super) struct Limit {
    limit: usize,
}

pub(super) async fn runs(shared: State, Json(Limit { limit }): Json<Limit>) -> Result<Response, ApiError> {
    answer(shared, move |store| Ok(store.runs(limit.min(MAX_ROWS))?)).await
}

#[derive(Deserialize)]
pub(super) struct List {
    filters: Filters,
    limit: usize,
    before: Option<i64>,
    after: Option<i64>,
    /// Also tell the place from which `changes` goes on.
    #[serde(default)]
    follow: bool,
}

pub(super) async fn sessions(shared: State, Json(list): Json<List>) -> Result<Response, ApiError> {
    answer(shared, move |store| {
        Ok(store.sessions(&list.filters.parse()?, list.before, list.limit.min(MAX_ROWS))?)
    })
    .await
}

pub(super) async fn rows(shared: State, Json(list): Json<List>) -> Result<Response, ApiError> {
    #[derive(Serialize)]
    struct Page {
        rows: Vec<WithTokens<CallRow>>,
        next: Option<i64>,
        unsearched: u64,
        place: Option<Place>,
    }
    answer(shared, move |store| {
        let filter = of_entries(&list.filters)?;
        // Taken first, so that nothing falls between the page and the changes.
        let place = list.follow.then(|| store.follow(Filter::default())).transpose()?.map(|it| it.place());
        let from =
            list.after.map(Cursor::After).or(list.before.map(Cursor::Before)).unwrap_or(Cursor::NEWEST);
        let limit = list.limit.min(MAX_ROWS);
        let page = store.calls(CallQuery { filter: &filter, from, limit, time_limit: Some(SEARCH_STEP) })?;
        let next = page.next.map(|(Cursor::Before(id) | Cursor::After(id))| id);
        Ok(Page { rows: with_tokens(page.calls), next, unsearched: page.unsearched, place })
    })
    .await
}

#[derive(Deserialize)]
pub(super) struct Since {
    filters: Filters,
    place: Place,
}

pub(super) async fn changes(shared: State, Json(since): Json<Since>) -> Result<Response, ApiError> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Changes {
        rows: Vec<WithTokens<CallRow>>,
        place: Place,
        is_behind: bool,
    }
    answer(shared, move |store| {
        let mut follower = store.follow_from(of_entries(&since.filters)?, since.place);
        let rows = with_tokens(follower.poll()?);
        Ok(Changes { rows, place: follower.place(), is_behind: follower.is_behind() })
    })
    .await
}

#[derive(Deserialize)]
pub(super) struct Matching {
    filters: Filters,
}

pub(super) async fn activity(shared: State, Json(matching): Json<Matching>) -> Result<Response, ApiError> {
    answer(shared, move |store| Ok(store.activity(&matching.filters.parse()?, ACTIVITY_BUCKETS)?)).await
}

pub(super) async fn stats(shared: State, Json(matching): Json<Matching>) -> Result<Response, ApiError> {
    answer(shared, move |store| Ok(store.stats(&matching.filters.parse()?)?)).await
}
