//! Routes that are in a list by mistake, since their lazily loaded module is imported as well.

use super::{Entry, NgModule, Route};

/// The fix, if such an import is why `entry` shares its list with `other`.
pub fn leak_between(entries: &[Entry], entry: &Entry, other: &Route) -> Option<String> {
    let is_lazy = |it: &Entry| it.ancestors.last().is_some_and(|parent| parent.has_lazy_children);
    let loader_of = |module: &NgModule| {
        let loaded = entries.iter().find(|it| it.route.modules.first() == Some(module) && is_lazy(it))?;
        loaded.branch().into_iter().nth_back(1)
    };
    [(entry.route, other), (other, entry.route)].into_iter().find_map(|(route, other)| {
        // The first module of a lazy list is the one that is loaded.
        let imported = route.modules.iter().enumerate().skip(usize::from(is_lazy(entry)));
        imported.filter(|(_, module)| !other.modules.contains(module)).find_map(|(index, module)| {
            let (name, loader) = (&module.name, loader_of(module)?);
            let importer = route.modules[..index]
                .last()
                .map_or("`importProvidersFrom`".into(), |it| format!("{} ({})", it.name, it.location));
            Some(format!(
                "{name} is lazily loaded at {}, but {importer} imports it too, which adds its routes to this \
                 list. Remove that import, and move what is needed from {name} to a module without routes.",
                loader.label()
            ))
        })
    })
}
