//! Which routes a URL reaches, by the rules of Angular's recognizer. Guards are taken to pass.

use std::collections::BTreeMap;

use serde::Serialize;

use super::url::{Group, PRIMARY};
use super::{Entry, GuardKind, Path, Redirect, Route, RouteRow, RouteTree, full_path};

/// Angular gives up after as many.
const MAX_REDIRECTS: usize = 31;

/// How the search for a URL's routes ended.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Match,
    NoMatch,
    RedirectLoop,
    /// A redirect is computed at run time.
    Unknown,
}

/// What the router would do with a URL.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Prediction<'t> {
    pub url: String,
    pub outcome: Outcome,
    pub redirects: Vec<Hop<'t>>,
    /// The routes that become active, from the root down.
    #[serde(rename = "matched")]
    rows: Vec<RouteRow<'t>>,
    pub params: BTreeMap<&'t str, String>,
    /// In the order in which they run.
    guards: Vec<GuardRun<'t>>,
    /// Routes that were passed over because their path is not known, and might match first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unless: Vec<RouteRow<'t>>,
    #[serde(skip)]
    pub active: Vec<Entry<'t>>,
    /// The routes of `unless`.
    #[serde(skip)]
    pub passed_over: Vec<Entry<'t>>,
}

#[derive(Serialize)]
pub struct Hop<'t> {
    pub from: Option<String>,
    pub to: &'t str,
    #[serde(skip)]
    pub route: &'t Route,
}

#[derive(Serialize)]
pub struct GuardRun<'t> {
    pub kind: GuardKind,
    pub name: &'t str,
    pub route: Option<String>,
    #[serde(skip)]
    pub owner: &'t Route,
}

enum Stop {
    NoMatch,
    Absolute(Group),
    Computed,
}

#[derive(Default)]
struct Search<'t> {
    ancestors: Vec<&'t Route>,
    active: Vec<Entry<'t>>,
    params: Vec<(&'t str, String)>,
    redirects: Vec<Hop<'t>>,
    passed_over: Vec<Entry<'t>>,
}

impl RouteTree {
    /// Follows redirects, and takes guards to pass. Unless the URL matches, no route is active.
    pub fn predict(&self, url: &str) -> Prediction<'_> {
        let (mut search, mut root) = (Search::default(), Group::parse(url));
        let outcome = loop {
            match search.below(&self.routes, &root, &[]) {
                Ok(()) => break Outcome::Match,
                Err(Stop::NoMatch) => break Outcome::NoMatch,
                Err(Stop::Computed) => break Outcome::Unknown,
                Err(Stop::Absolute(_)) if search.redirects.len() > MAX_REDIRECTS => {
                    break Outcome::RedirectLoop;
                }
                Err(Stop::Absolute(target)) => root = target,
            }
            (search.active, search.params) = Default::default();
        };
        if outcome != Outcome::Match {
            (search.active, search.params) = Default::default();
        }
        Prediction {
            url: url.into(),
            outcome,
            redirects: search.redirects,
            rows: search.active.iter().map(Entry::row_with_data).collect(),
            params: search.params.into_iter().collect(),
            guards: guard_runs(&search.active),
            unless: search.passed_over.iter().map(Entry::row).collect(),
            active: search.active,
            passed_over: search.passed_over,
        }
    }
}

/// The guards on the way into these routes, in the order in which they run.
pub fn guard_runs<'t>(active: &[Entry<'t>]) -> Vec<GuardRun<'t>> {
    let mut runs = Vec::new();
    let mut add = |ancestors: &[&'t Route], route: &'t Route, kind| {
        let guards = route.guards.iter().filter(|guard| guard.kind == kind);
        runs.extend(guards.map(|guard| GuardRun {
            kind,
            name: &guard.name,
            route: full_path(ancestors, route),
            owner: route,
        }));
    };
    for entry in active {
        add(&entry.ancestors, entry.route, GuardKind::CanMatch);
        add(&entry.ancestors, entry.route, GuardKind::CanLoad);
    }
    for entry in active {
        for (depth, ancestor) in entry.ancestors.iter().enumerate().rev() {
            add(&entry.ancestors[..depth], ancestor, GuardKind::CanActivateChild);
        }
        add(&entry.ancestors, entry.route, GuardKind::CanActivate);
    }
    runs
}

impl<'t> Search<'t> {
    fn entry(&self, route: &'t Route) -> Entry<'t> {
        Entry::below(&self.ancestors, route)
    }

    /// Matches what is left of a group against a route's children. Empty paths open their outlets unasked.
    fn below(&mut self, routes: &'t [Route], group: &Group, rest: &[String]) -> Result<(), Stop> {
        let mut outlets = match rest {
            [] => group.children.clone(),
            _ => vec![(PRIMARY.into(), Group { segments: rest.to_vec(), children: group.children.clone() })],
        };
        for route in routes.iter().filter(|route| is_empty_match(route, group, rest)) {
            if outlets.iter().all(|(name, _)| name != route.outlet_name()) {
                outlets.push((route.outlet_name().into(), Group::default()));
            }
        }
        if outlets.is_empty() {
            outlets.push((PRIMARY.into(), Group::default()));
        }
        outlets.sort_by_key(|(name, _)| name != PRIMARY);
        outlets
            .iter()
            .try_for_each(|(outlet, group)| self.among(routes, group, &group.segments, outlet, true))
    }

    fn among(
        &mut self,
        routes: &'t [Route],
        group: &Group,
        segments: &[String],
        outlet: &str,
        may_redirect: bool,
    ) -> Result<(), Stop> {
        let is_left = !segments.is_empty() || !group.children.is_empty();
        let own = routes.iter().filter(|route| route.outlet_name() == outlet);
        // A named outlet's route may sit below an empty path of another outlet.
        let through = routes.iter().filter(|route| {
            route.outlet_name() != outlet
                && outlet != PRIMARY
                && is_left
                && !route.children.is_empty()
                && is_empty_match(route, group, segments)
        });
        for route in own.chain(through).filter(|route| may_redirect || route.redirect.is_none()) {
            let before = (self.active.len(), self.params.len(), self.redirects.len());
            match self.attempt(routes, route, group, segments, outlet) {
                Err(Stop::NoMatch) => {}
                decided => return decided,
            }
            self.active.truncate(before.0);
            self.params.truncate(before.1);
            self.redirects.truncate(before.2);
        }
        if is_left { Err(Stop::NoMatch) } else { Ok(()) }
    }

    fn attempt(
        &mut self,
        siblings: &'t [Route],
        route: &'t Route,
        group: &Group,
        segments: &[String],
        outlet: &str,
    ) -> Result<(), Stop> {
        let Path::Known(path) = &route.path else {
            if self.passed_over.iter().all(|it| !std::ptr::eq(it.route, route)) {
                self.passed_over.push(self.entry(route));
            }
            return Err(Stop::NoMatch);
        };
        let known = self.params.len();
        let rest =
            &segments[consume(route, path, group, segments, &mut self.params).ok_or(Stop::NoMatch)?..];
        if let Some(redirect) = &route.redirect {
            let (Redirect::To(to) | Redirect::Computed(to)) = redirect;
            self.redirects.push(Hop { from: full_path(&self.ancestors, route), to, route });
            if matches!(redirect, Redirect::Computed(_)) {
                return Err(Stop::Computed);
            }
            let (mut target, params) = (Group::parse(to), self.params.split_off(known));
            for segment in target.all_segments() {
                if let Some((_, value)) =
                    params.iter().find(|(name, _)| segment.strip_prefix(':') == Some(name))
                {
                    segment.clone_from(value);
                }
            }
            if to.starts_with('/') {
                return Err(Stop::Absolute(target));
            }
            let replaced = target.child(PRIMARY).map_or(&[][..], |it| &it.segments);
            let siblings = if route.is_file_route { &[] } else { siblings };
            return self.among(siblings, group, &[replaced, rest].concat(), outlet, false);
        }
        if !self.active.iter().any(|it| std::ptr::eq(it.route, route)) {
            self.active.push(self.entry(route));
        }
        self.ancestors.push(route);
        let result = match path.as_str() {
            "**" => self.below(&route.children, &Group::default(), &[]),
            _ if route.outlet_name() == outlet => self.below(&route.children, group, rest),
            _ => self.among(&route.children, group, rest, outlet, true),
        };
        self.ancestors.pop();
        result
    }
}

fn is_empty_match(route: &Route, group: &Group, segments: &[String]) -> bool {
    route.known_path() == Some("")
        && (route.matches_fully != Some(true) || (segments.is_empty() && group.children.is_empty()))
}

/// How many segments the path takes.
fn consume<'t>(
    route: &Route,
    path: &'t str,
    group: &Group,
    segments: &[String],
    params: &mut Vec<(&'t str, String)>,
) -> Option<usize> {
    if path.is_empty() {
        return is_empty_match(route, group, segments).then_some(0);
    }
    let parts: Vec<&str> = path.split('/').collect();
    let wildcard = parts.iter().position(|part| *part == "**");
    let (start, end) = wildcard.map_or((&parts[..], &[][..]), |at| (&parts[..at], &parts[at + 1..]));
    let spare = segments.len().checked_sub(start.len() + end.len())?;
    let is_left = !group.children.is_empty() || (wildcard.is_none() && spare > 0);
    if route.matches_fully == Some(true) && is_left && path != "**" {
        return None;
    }
    for (part, segment) in start.iter().zip(segments).chain(end.iter().zip(&segments[start.len() + spare..]))
    {
        match part.strip_prefix(':') {
            Some(name) => params.push((name, segment.clone())),
            None if part == segment => {}
            None => return None,
        }
    }
    Some(if wildcard.is_some() { segments.len() } else { start.len() })
}
