//! A route as answers show it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Entry, GuardKind, Path, Redirect, Title};
use crate::Location;

/// One route without its children, ready to be written as JSON.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RouteRow<'t> {
    full_path: Option<String>,
    path: Option<&'t str>,
    /// `page`, `group`, `redirect`, `wildcard` or `unresolved`.
    kind: &'static str,
    depth: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    component: Option<&'t str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    redirect_to: Option<&'t str>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    guards: BTreeMap<GuardKind, Vec<&'t str>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    resolvers: BTreeMap<&'t str, &'t str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<&'t str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<&'t str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    outlet: Option<&'t str>,
    lazy: bool,
    #[serde(skip_serializing_if = "crate::text::is_false")]
    has_children: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    condition: Option<&'t str>,
    /// By field, the expression that could not be worked out.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    unresolved: BTreeMap<&'static str, &'t str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    app: Option<&'t str>,
    #[serde(flatten)]
    location: Option<&'t Location>,
}

impl<'t> RouteRow<'t> {
    /// For a workspace with several apps.
    pub fn in_app(self, app: Option<&'t str>) -> Self {
        Self { app, ..self }
    }
}

impl<'t> Entry<'t> {
    /// For a route that a URL reaches, whose guards may read its `data`.
    pub fn row_with_data(&self) -> RouteRow<'t> {
        RouteRow { data: self.route.data.as_deref(), ..self.row() }
    }

    /// The route as answers show it, with no app named.
    pub fn row(&self) -> RouteRow<'t> {
        let route = self.route;
        let mut row = RouteRow {
            full_path: self.full_path.clone(),
            path: route.known_path(),
            kind: match &route.path {
                Path::UnknownRoutes(_) => "unresolved",
                _ if route.redirect.is_some() => "redirect",
                Path::Known(path) if path == "**" => "wildcard",
                _ if route.component.is_some() => "page",
                _ => "group",
            },
            depth: self.ancestors.len(),
            component: route.component.as_ref().map(|it| it.name.as_str()),
            redirect_to: None,
            guards: BTreeMap::new(),
            resolvers: route.resolvers.iter().map(|it| (it.key.as_str(), it.name.as_str())).collect(),
            title: None,
            data: None,
            outlet: route.outlet.as_deref(),
            lazy: route.has_lazy_component || route.has_lazy_children,
            has_children: !route.children.is_empty(),
            condition: route.condition.as_deref(),
            unresolved: route.unknown_fields.iter().map(|it| ("fields", it.as_str())).collect(),
            app: None,
            location: route.location.as_ref(),
        };
        for guard in &route.guards {
            row.guards.entry(guard.kind).or_default().push(&guard.name);
        }
        row.unresolved.extend(match &route.path {
            Path::Known(_) => None,
            Path::Matcher(source) => Some(("matcher", source.as_str())),
            Path::Unknown(source) => Some(("path", source.as_str())),
            Path::UnknownRoutes(source) => Some(("routes", source.as_str())),
        });
        match &route.redirect {
            Some(Redirect::To(target)) => row.redirect_to = Some(target),
            Some(Redirect::Computed(source)) => row.unresolved.extend([("redirectTo", source.as_str())]),
            None => {}
        }
        match &route.title {
            Some(Title::Text(text)) => row.title = Some(text),
            Some(Title::Computed(source)) => row.unresolved.extend([("title", source.as_str())]),
            None => {}
        }
        row
    }
}
