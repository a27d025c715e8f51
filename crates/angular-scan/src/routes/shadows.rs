//! Routes whose URLs an earlier sibling takes for certain.

use rustc_hash::FxHashMap;

use super::{Entry, Redirect, Route};

/// A list and a path in it. Paths with a parameter share `None`, since they may match any other.
type Key<'t> = (*const Route, Option<&'t str>);

pub struct Shadow<'e, 't> {
    pub entry: &'e Entry<'t>,
    /// The path of the earlier sibling.
    pub by: &'t str,
    pub earlier: &'t Route,
    /// Whether the two paths are the same, but for the names of parameters.
    pub is_duplicate: bool,
}

impl Shadow<'_, '_> {
    /// Where the earlier sibling is, unless it is in the same file. Modules that are imported together share a list.
    pub fn elsewhere(&self) -> String {
        let own = self.entry.route.location.as_ref().map(|it| &it.file);
        let other = self.earlier.location.as_ref().filter(|it| Some(&it.file) != own);
        other
            .map(|it| format!(" at {}:{}, where both files' routes are loaded together", it.file, it.line))
            .unwrap_or_default()
    }
}

/// Of the routes without children.
pub fn shadows<'e, 't>(entries: &'e [Entry<'t>]) -> Vec<Shadow<'e, 't>> {
    let mut takers: FxHashMap<Key<'t>, Vec<(&'t str, &'t Route)>> = FxHashMap::default();
    let mut shadows = Vec::new();
    for entry in entries.iter().filter(|it| it.route.children.is_empty()) {
        let (list, route) = (entry.earlier.as_ptr(), entry.route);
        let Some(own) = route.known_path() else { continue };
        let takes_all = |(path, it): &&(&'t str, &'t Route)| {
            let is_relative = matches!(&it.redirect, Some(Redirect::To(to)) if !to.starts_with('/'));
            it.outlet == route.outlet && !(is_relative && route.redirect.is_none() && *path != own)
        };
        let candidates = [Some(own), None].into_iter().filter_map(|key| takers.get(&(list, key))).flatten();
        let mut paths = candidates.filter(takes_all).copied();
        let shadow = |(by, earlier), is_duplicate| Shadow { entry, by, earlier, is_duplicate };
        let duplicate = paths.clone().find(|(path, _)| covers(path, own, |it| it.starts_with(':')));
        let found = duplicate.map(|by| shadow(by, true)).or_else(|| {
            paths
                .find(|(path, _)| covers(path, own, |it| !it.is_empty() && it != "**"))
                .map(|by| shadow(by, false))
        });
        shadows.extend(found.filter(|_| !route.is_file_route));
        if !route.may_step_aside() {
            takers.entry((list, Some(own).filter(|it| !it.contains(':')))).or_default().push((own, route));
        }
    }
    shadows
}

/// Whether each segment is the same, or is one that a parameter of `earlier` `takes`.
fn covers(earlier: &str, own: &str, takes: fn(&str) -> bool) -> bool {
    earlier.split('/').zip(own.split('/')).all(|(a, b)| a == b || (a.starts_with(':') && takes(b)))
        && earlier.split('/').count() == own.split('/').count()
}
