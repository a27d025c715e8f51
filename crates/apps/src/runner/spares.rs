//! Keeps the next page ready, and with it the browser warm. A page is never used twice.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use oriel_browser::{Browser, Browsers, Launch, Reach};
use oriel_tool::Context;
use parking_lot::{Mutex, MutexGuard};
use tokio_util::task::AbortOnDropHandle;

use super::chromium::Spare;
use crate::config::Apps;

/// Each set of declared hosts has a browser of its own.
const MAX_KEPT: usize = 3;
const IN_A_ROW: Duration = Duration::from_millis(100);

pub struct Spares {
    browsers: Arc<Browsers>,
    idle_limit: Duration,
    kept: Mutex<Vec<Kept>>,
}

struct Kept {
    reach: Reach,
    since: Instant,
    spare: AbortOnDropHandle<Result<Spare>>,
    browser: Arc<Browser>,
}

impl Spares {
    pub fn of(context: &Context) -> Result<Arc<Self>> {
        context.service(|| {
            Ok(Self {
                browsers: context.service(|| Ok(Browsers::default()))?,
                idle_limit: Duration::from_secs(context.config().section::<Apps>().idle_seconds.into()),
                kept: Mutex::default(),
            })
        })
    }

    pub(super) async fn take(self: &Arc<Self>, reach: Reach) -> Result<Spare> {
        let mut kept = self.kept().extract_if(.., |kept| kept.reach == reach).next();
        let is_in_a_row = kept.as_ref().is_some_and(|kept| kept.since.elapsed() < IN_A_ROW);
        if let Some(kept) = &mut kept
            && let Ok(Ok(spare)) = (&mut kept.spare).await
            && spare.answers().await
        {
            // Renders in a row leave no pause in which to make the next page, so it is made meanwhile.
            if is_in_a_row {
                self.restock(reach, kept.browser.clone());
            }
            return Ok(spare);
        }
        Spare::prepare(self.browsers.get(&Launch { reach, is_visible: false }).await?).await
    }

    /// Starts on the next page, in the browser that has just been used.
    pub fn restock(self: &Arc<Self>, reach: Reach, browser: Arc<Browser>) {
        let since = Instant::now();
        let mut kept = self.kept();
        let begun = kept.extract_if(.., |kept| kept.reach == reach).next();
        let spare = match begun.filter(|begun| Arc::ptr_eq(&begun.browser, &browser)) {
            Some(begun) => begun.spare,
            None => AbortOnDropHandle::new(tokio::spawn(Spare::prepare(browser.clone()))),
        };
        kept.insert(0, Kept { reach, since, spare, browser });
        kept.truncate(MAX_KEPT);

        let (spares, idle_limit) = (Arc::downgrade(self), self.idle_limit);
        tokio::spawn(async move {
            tokio::time::sleep(idle_limit).await;
            if let Some(spares) = spares.upgrade() {
                spares.kept().retain(|kept| kept.since != since);
            }
        });
    }

    fn kept(&self) -> MutexGuard<'_, Vec<Kept>> {
        self.kept.lock()
    }
}
