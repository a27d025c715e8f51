//! The CSP blocked a URL that the resource does not declare.

use std::collections::BTreeMap;

use serde_json::json;
use url::Url;

use super::{Facts, Finding, some_of};
use crate::csp;
use crate::runner::SANDBOX_ORIGIN;

pub fn check(facts: &Facts<'_>) -> Vec<Finding> {
    let mut by_cure = BTreeMap::<_, Vec<&str>>::new();
    for violation in facts.seen.violations.iter().filter(|it| !it.blocked.ends_with("eval")) {
        let origin =
            Url::parse(&violation.blocked).ok().map(|url| url.origin()).filter(url::Origin::is_tuple);
        let origin = origin.map(|origin| origin.ascii_serialization());
        let cure = csp::key_for(&violation.directive).zip(origin.filter(|origin| origin != SANDBOX_ORIGIN));
        by_cure.entry(cure.ok_or(&violation.directive)).or_default().push(&violation.blocked);
    }
    let describe = |(cure, urls): (Result<(&str, String), &String>, Vec<&str>)| match cure {
        Ok((key, origin)) => {
            let entry = json!({ key: [origin] });
            let message =
                format!("The CSP blocked {}. Add {entry} to the resource's _meta.ui.csp.", some_of(urls));
            Finding { csp: Some(entry), ..Finding::error("blocked-url", message) }
        }
        Err(directive) => {
            let message = format!(
                "The CSP's {directive} blocked {}, and no origin in csp would allow it: hosts need not allow \
                 blob: URLs, data: fonts and scripts, plugins or requests to relative URLs.",
                some_of(urls)
            );
            Finding::error("blocked-url", message)
        }
    };
    by_cure.into_iter().map(describe).collect()
}
