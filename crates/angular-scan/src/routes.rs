//! An app's route configuration, wherever it was read from, and what follows from it.

mod address;
mod complete;
mod leaks;
mod matcher;
mod rows;
mod shadows;
mod url;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use self::address::RouterUrl;
pub(crate) use self::address::{base_path, looks_hashed};
pub use self::complete::UNNAMED;
pub(crate) use self::leaks::leak_between;
pub use self::matcher::{Outcome, Prediction, guard_runs};
pub use self::rows::RouteRow;
pub(crate) use self::shadows::shadows;
pub use self::url::path_of;
use crate::Location;

/// The routes of one app, from its source or from a running page.
#[derive(Debug, Clone, Default)]
pub struct RouteTree {
    pub app: String,
    pub routes: Vec<Route>,
    /// Whether `withComponentInputBinding` is on.
    pub binds_inputs: bool,
    /// Whether titles are set another way too, so that a route needs none.
    pub has_other_titles: bool,
}

/// One entry of a `Routes` array, with those below it.
#[derive(Debug, Clone, Default)]
pub struct Route {
    pub path: Path,
    /// `pathMatch`, if it is given.
    pub matches_fully: Option<bool>,
    pub outlet: Option<String>,
    pub component: Option<Component>,
    pub redirect: Option<Redirect>,
    pub guards: Vec<Guard>,
    pub resolvers: Vec<Resolver>,
    pub title: Option<Title>,
    /// As it is written.
    pub data: Option<String>,
    /// `runGuardsAndResolvers: 'always'`.
    pub always_runs: bool,
    pub has_lazy_component: bool,
    pub has_lazy_children: bool,
    pub children: Vec<Route>,
    /// The test that decides at run time whether the route is there.
    pub condition: Option<String>,
    /// A spread whose fields are not known.
    pub unknown_fields: Option<String>,
    /// Whether it is made from a file's name. Its fields then sit on an empty-path child.
    pub is_file_route: bool,
    pub location: Option<Location>,
    /// The NgModules that bring it into its list, each importing the next.
    pub modules: Arc<[NgModule]>,
    /// If it was read from a running page.
    pub live: Option<Live>,
}

/// Its place tells it from a namesake.
#[derive(Debug, Clone, PartialEq)]
pub struct NgModule {
    pub name: String,
    pub location: Location,
}

/// What only a running page can tell of a route.
#[derive(Debug, Clone)]
pub struct Live {
    pub id: String,
    /// Whether its lazy part has been fetched.
    pub is_loaded: bool,
    /// Whether a new query runs its guards and resolvers again.
    pub reruns_on_query: bool,
}

/// A route's `path`, or what stands in its place.
#[derive(Debug, Clone, PartialEq)]
pub enum Path {
    Known(String),
    /// With the function's source.
    Matcher(String),
    /// With its expression.
    Unknown(String),
    /// Any number of routes that could not be read, with their expression.
    UnknownRoutes(String),
}

impl Default for Path {
    fn default() -> Self {
        Self::Known(String::new())
    }
}

/// The component that a route shows, whether eagerly or lazily.
#[derive(Debug, Clone, Default)]
pub struct Component {
    pub name: String,
    pub location: Option<Location>,
    /// Filled in when the app binds inputs.
    pub inputs: Vec<String>,
}

/// A route's `redirectTo`.
#[derive(Debug, Clone)]
pub enum Redirect {
    To(String),
    /// With its expression.
    Computed(String),
}

/// A route's `title`: its text, or the expression that computes it.
#[derive(Debug, Clone)]
pub enum Title {
    Text(String),
    Computed(String),
}

/// The key of a route under which a guard is listed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum GuardKind {
    CanMatch,
    CanLoad,
    CanActivate,
    CanActivateChild,
    CanDeactivate,
}

/// One function or class that guards a route.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Guard {
    pub kind: GuardKind,
    pub name: String,
    pub is_class: bool,
    /// Where it is declared.
    pub location: Option<Location>,
}

/// One entry of a route's `resolve`.
#[derive(Debug, Clone)]
pub struct Resolver {
    pub key: String,
    pub name: String,
    pub location: Option<Location>,
}

/// A route where it is mounted.
#[derive(Clone)]
pub struct Entry<'t> {
    pub route: &'t Route,
    pub full_path: Option<String>,
    /// From the root down.
    pub ancestors: Vec<&'t Route>,
    /// The routes of the same list that come before it.
    pub earlier: &'t [Route],
    pub later: &'t [Route],
}

impl Route {
    /// `None` for a matcher, and for a path that could not be read.
    pub fn known_path(&self) -> Option<&str> {
        if let Path::Known(path) = &self.path { Some(path) } else { None }
    }

    /// `primary` if the route names none.
    pub fn outlet_name(&self) -> &str {
        self.outlet.as_deref().unwrap_or(url::PRIMARY)
    }

    /// The first of that kind, among the route's own.
    pub fn guard(&self, kind: GuardKind) -> Option<&Guard> {
        self.guards.iter().find(|guard| guard.kind == kind)
    }

    /// Whether something that only running can tell may keep it from matching.
    pub fn may_step_aside(&self) -> bool {
        self.guard(GuardKind::CanMatch).is_some() || self.condition.is_some() || self.unknown_fields.is_some()
    }
}

impl<'t> Entry<'t> {
    /// Without its siblings.
    fn below(ancestors: &[&'t Route], route: &'t Route) -> Self {
        let full_path = full_path(ancestors, route);
        Self { route, full_path, ancestors: ancestors.to_vec(), earlier: &[], later: &[] }
    }

    /// From the root down to itself.
    pub fn branch(&self) -> Vec<Self> {
        let routes = self.ancestors.iter().chain([&self.route]).enumerate();
        routes.map(|(depth, route)| Self::below(&self.ancestors[..depth], route)).collect()
    }

    /// Whether it shows a component in the primary outlet, with no route below.
    pub fn is_page(&self) -> bool {
        self.route.component.is_some()
            && self.route.children.is_empty()
            && self.ancestors.iter().chain([&self.route]).all(|route| route.outlet_name() == url::PRIMARY)
    }

    /// Its full path, or its own as written.
    pub fn label(&self) -> &str {
        let (Path::Known(own) | Path::Matcher(own) | Path::Unknown(own) | Path::UnknownRoutes(own)) =
            &self.route.path;
        self.full_path.as_deref().unwrap_or(own)
    }
}

impl RouteTree {
    /// Depth first, in match order.
    pub fn entries(&self) -> Vec<Entry<'_>> {
        let mut entries = Vec::new();
        add_entries(&self.routes, &mut Vec::new(), &mut entries);
        entries
    }
}

fn add_entries<'t>(routes: &'t [Route], ancestors: &mut Vec<&'t Route>, entries: &mut Vec<Entry<'t>>) {
    for (index, route) in routes.iter().enumerate() {
        let (full_path, earlier, later) =
            (full_path(ancestors, route), &routes[..index], &routes[index + 1..]);
        entries.push(Entry { route, full_path, ancestors: ancestors.clone(), earlier, later });
        ancestors.push(route);
        add_entries(&route.children, ancestors, entries);
        ancestors.pop();
    }
}

/// Such as `/mail/(side:new)`. `None` if a part is not known.
pub fn full_path(ancestors: &[&Route], route: &Route) -> Option<String> {
    let (mut full, mut outlet, mut open) = (String::new(), None, 0);
    for route in ancestors.iter().chain([&route]) {
        let path = route.known_path()?;
        outlet = Some(route.outlet_name()).filter(|name| *name != url::PRIMARY).or(outlet);
        if !path.is_empty() {
            full.push('/');
            if let Some(outlet) = outlet.take() {
                full.extend(["(", outlet, ":"]);
                open += 1;
            }
            full.push_str(path);
        }
    }
    Some(if full.is_empty() { "/".into() } else { full + &")".repeat(open) })
}
