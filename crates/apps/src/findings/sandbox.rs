//! The panel used what a host's sandbox does not allow. The browser says so, but not what to do instead.

use super::{Facts, Finding};
use crate::host::List;

/// By the flag that the browser's message names.
const REFUSALS: [(&str, &str); 4] = [
    (
        "'allow-modals'",
        "calls alert, confirm, prompt or print, which a host's sandbox ignores. Ask in the page, as with <dialog>",
    ),
    ("'allow-popups'", "opens a new window, which a host's sandbox blocks. Use app.openLink()"),
    ("'allow-downloads'", "starts a download, which a host's sandbox blocks. Use app.downloadFile()"),
    ("'allow-top-navigation", "navigates the host's page, which its sandbox blocks. Use app.openLink()"),
];

pub fn check(facts: &Facts<'_>) -> Vec<Finding> {
    let errors = facts.host.activity.get(List::Errors);
    let describe = |(flag, words)| {
        Finding::error("sandbox", format!("The panel {words}."))
            .when(errors.iter().filter_map(|it| it.as_str()).any(|it| it.contains(flag)))
    };
    REFUSALS.into_iter().flat_map(describe).collect()
}
