//! The render modes of `@angular/ssr`.

use serde::Serialize;

use super::{Location, Model};
use crate::eval::Value;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ServerRoute {
    pub path: String,
    pub render_mode: String,
    #[serde(skip)]
    pub has_prerender_params: bool,
    #[serde(flatten)]
    pub location: Location,
}

impl<'p> Model<'p> {
    pub(crate) fn server_routes(&self, app_folder: &str) -> Vec<ServerRoute> {
        let calls = self.calls(|name| name == "withRoutes" || name.starts_with("provideServerRout"));
        let lists =
            calls.filter(|it| it.api.module == "@angular/ssr" && self.project_folder(it.file) == app_folder);
        let items =
            lists.filter_map(|it| it.arguments.into_iter().next()).flat_map(|list| self.eval.items(&list));
        let routes = items.filter_map(|item| {
            let read = || {
                let Value::Record(record) = &item.value else { return None };
                Some(ServerRoute {
                    path: self.eval.text_at(record, "path")?,
                    render_mode: self.eval.api(record.get("renderMode")?)?.member?.into(),
                    has_prerender_params: record.get("getPrerenderParams").is_some(),
                    location: self.locate(&item.term),
                })
            };
            read().or_else(|| {
                self.skip(&item.term, format!("a server route is not a constant: {}", item.term.source()));
                None
            })
        });
        routes.collect()
    }
}

/// Order is irrelevant: at each segment a literal beats a parameter, which beats `**`.
pub fn best_for<'r>(routes: &'r [ServerRoute], path: &str) -> Option<&'r ServerRoute> {
    routes
        .iter()
        .rev()
        .filter_map(|route| Some((specificity(&route.path, path)?, route)))
        .min_by(|a, b| a.0.cmp(&b.0))
        .map(|(_, route)| route)
}

/// Lower is more specific. `None` if the pattern does not match.
pub fn specificity(pattern: &str, path: &str) -> Option<Vec<u8>> {
    let (mut segments, mut ranks) = (path.split('/').filter(|it| !it.is_empty()), Vec::new());
    for part in pattern.split('/').filter(|it| !it.is_empty()) {
        if part.starts_with("**") {
            ranks.push(2);
            return Some(ranks);
        }
        let (segment, is_parameter) = (segments.next()?, part.starts_with(':') || part == "*");
        ranks.push((is_parameter || part == segment).then_some(u8::from(is_parameter))?);
    }
    segments.next().is_none().then_some(ranks)
}
