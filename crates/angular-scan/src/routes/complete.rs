//! Adds to a running page's tree what only the source knows: places, names, and routes that are not loaded yet.

use super::{Path, Redirect, Route, RouteTree, Title};

/// The name of a function or class that a page has none for.
pub const UNNAMED: &str = "(unnamed)";

impl RouteTree {
    /// From the app that is most like this one. False if none is like it.
    pub fn complete_from(&mut self, apps: &[Self]) -> bool {
        let likeness = |app: &Self| twins(&self.routes, &app.routes).iter().flatten().count();
        let is_like = |app: &&Self| 2 * likeness(app) >= self.routes.len().min(app.routes.len()).max(1);
        let Some(app) = apps.iter().rev().filter(is_like).max_by_key(|app| likeness(app)) else {
            return false;
        };
        self.has_other_titles |= app.has_other_titles;
        complete_list(&mut self.routes, &app.routes);
        true
    }
}

/// For each live route, the one in the source that it was made from.
fn twins<'s>(live: &[Route], source: &'s [Route]) -> Vec<Option<&'s Route>> {
    let mut free: Vec<&Route> = source.iter().collect();
    let mut take = |route: &Route| {
        let fits = |it: &Route| {
            it.outlet_name() == route.outlet_name()
                && (it.path == route.path
                    || matches!((&it.path, &route.path), (Path::Matcher(_), Path::Matcher(_))))
        };
        let shows_the_same = |it: &Route| {
            it.component.as_ref().zip(route.component.as_ref()).is_some_and(|(a, b)| a.name == b.name)
        };
        let index = (free.iter().position(|it| fits(it) && shows_the_same(it)))
            .or_else(|| free.iter().position(|it| fits(it)))
            .or_else(|| {
                free.iter().position(|it| matches!(it.path, Path::Unknown(_)) && shows_the_same(it))
            })?;
        Some(free.remove(index))
    };
    let mut twins: Vec<_> = live.iter().map(&mut take).collect();
    // In lists of one length, a route whose path is worked out at run time is known by its position.
    for (twin, route) in twins.iter_mut().zip(source).filter(|_| live.len() == source.len()) {
        if twin.is_none()
            && matches!(route.path, Path::Unknown(_))
            && free.iter().any(|it| std::ptr::eq(*it, route))
        {
            *twin = Some(route);
        }
    }
    twins
}

fn complete_list(live: &mut [Route], source: &[Route]) {
    let twins = twins(live, source);
    for (route, twin) in live.iter_mut().zip(twins) {
        twin.inspect(|twin| complete(route, twin));
    }
}

fn complete(route: &mut Route, twin: &Route) {
    route.location.clone_from(&twin.location);
    route.is_file_route = twin.is_file_route;
    route.modules.clone_from(&twin.modules);
    if let (Path::Matcher(own), Path::Matcher(source)) = (&mut route.path, &twin.path) {
        own.clone_from(source);
    }
    if let (Some(Redirect::Computed(own)), Some(Redirect::Computed(source))) =
        (&mut route.redirect, &twin.redirect)
    {
        own.clone_from(source);
    }
    if let (Some(Title::Computed(own)), Some(Title::Computed(source))) = (&mut route.title, &twin.title) {
        own.clone_from(source);
    }
    if let Some((own, source)) = route.component.as_mut().zip(twin.component.as_ref())
        && own.location.is_none()
    {
        own.clone_from(source);
    }
    if route.guards.iter().map(|it| it.kind).eq(twin.guards.iter().map(|it| it.kind)) {
        for (own, source) in route.guards.iter_mut().zip(&twin.guards) {
            own.location.clone_from(&source.location);
            if own.name == UNNAMED {
                own.name.clone_from(&source.name);
            }
        }
    }
    for own in &mut route.resolvers {
        let Some(source) = twin.resolvers.iter().find(|it| it.key == own.key) else { continue };
        own.location.clone_from(&source.location);
        // An inline function is named after its key.
        if own.name == UNNAMED || own.name == own.key {
            own.name.clone_from(&source.name);
        }
    }
    if route.has_lazy_children
        && twin.has_lazy_children
        && route.live.as_ref().is_some_and(|it| !it.is_loaded)
    {
        route.children.clone_from(&twin.children);
    } else {
        complete_list(&mut route.children, &twin.children);
    }
}
