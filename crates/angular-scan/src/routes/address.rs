//! From an address in the browser to the URL that the router gets, as Angular's `Location` works it out.

use super::RouteTree;
use super::url::{path_of, without_origin};

/// Where the strategy is not known, `#/` starts the router's URL.
pub(crate) fn looks_hashed(address: &str) -> bool {
    address.split_once('#').is_some_and(|(_, hash)| hash.starts_with('/'))
}

pub struct RouterUrl {
    pub path_and_query: String,
    /// With its `#`, or empty.
    pub fragment: String,
}

impl RouteTree {
    /// An address without an origin may be the router's URL already.
    pub fn router_url(&self, address: &str, uses_hash: bool, base_hrefs: &[impl AsRef<str>]) -> RouterUrl {
        let local = without_origin(address);
        let is_whole = local.len() < address.len();
        let (before, hash) = local.split_once('#').unwrap_or((local, ""));
        let is_in_hash = uses_hash && (is_whole || hash.starts_with('/') || matches!(before, "" | "/"));
        let own = if is_in_hash { hash } else { local };
        let (own, fragment) = own.split_at(own.find('#').unwrap_or(own.len()));
        let (path, query) = own.split_at(own.find('?').unwrap_or(own.len()));
        let path = format!("/{}", path_of(path).trim_start_matches('/'));
        let path = path.strip_suffix("/index.html").unwrap_or(&path);
        let bases: Vec<_> = base_hrefs.iter().map(|it| base_path(it.as_ref())).collect();
        // Where the base may be absent, a route that starts like it is what is meant.
        let may_be_absent = !(is_whole || is_in_hash) || bases.contains(&"");
        let starts_a_route = |base: &str| {
            self.entries().iter().filter_map(|it| it.full_path.as_ref()).any(|it| below(it, base).is_some())
        };
        let rests = bases
            .iter()
            .filter_map(|base| below(path, base).filter(|_| !(may_be_absent && starts_a_route(base))));
        let rest = rests.min_by_key(|rest| rest.len()).unwrap_or(path);
        let path_and_query = format!("/{}{query}", rest.trim_start_matches('/'));
        RouterUrl { path_and_query, fragment: fragment.into() }
    }
}

/// Without origin and last slash. A relative one depends on where the app is served, and is taken for the root.
pub(crate) fn base_path(href: &str) -> &str {
    let path = without_origin(href).trim_end_matches("/index.html").trim_end_matches('/');
    if path.starts_with('/') { path } else { "" }
}

fn below<'u>(path: &'u str, base: &str) -> Option<&'u str> {
    path.strip_prefix(base)
        .filter(|rest| !base.is_empty() && (rest.is_empty() || rest.starts_with(['/', ';'])))
}
