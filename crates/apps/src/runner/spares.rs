//! Keeps the next page ready, and with it the browser warm. A page is never used twice.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use oriel_browser::{Browser, Browsers, Launch, Reach};
use oriel_tool::Context;
use tokio_util::task::AbortOnDropHandle;

use super::chromium::Spare;
use crate::config::Apps;

/// Each set of declared hosts has a browser of its own.
const MAX_KEPT: usize = 3;

pub struct Spares {
    browsers: Arc<Browsers>,
    idle_limit: Duration,
    kept: Mutex<Vec<Kept>>,
}

struct Kept {
    reach: Reach,
    since: Instant,
    spare: AbortOnDropHandle<Result<Spare>>,
    _browser: Arc<Browser>,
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

    pub(super) async fn take(&self, reach: Reach) -> Result<Spare> {
        let mut kept = self.kept().extract_if(.., |kept| kept.reach == reach).next();
        if let Some(kept) = &mut kept
            && let Ok(Ok(spare)) = (&mut kept.spare).await
            && spare.answers().await
        {
            return Ok(spare);
        }
        Spare::prepare(self.browsers.get(&Launch { reach, is_visible: false }).await?).await
    }

    /// Starts on the next page, in the browser that has just been used.
    pub fn restock(self: &Arc<Self>, reach: Reach, browser: Arc<Browser>) {
        let since = Instant::now();
        let spare = AbortOnDropHandle::new(tokio::spawn(Spare::prepare(browser.clone())));
        let mut kept = self.kept();
        kept.retain(|kept| kept.reach != reach);
        kept.insert(0, Kept { reach, since, spare, _browser: browser });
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
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
