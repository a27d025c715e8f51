//! Where each page is rendered, by the Vite config.

use serde::Serialize;

use super::App;
use crate::eval::{Term, Value};
use crate::model::server_routes::specificity;
use crate::routes::{Outcome, RouteTree};
use crate::{Model, paths};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Mode {
    /// `redirect`, `client`, `prerendered`, `cached` or `server`.
    render_mode: &'static str,
    decided_by: String,
}

impl<'p> App<'p> {
    pub fn has_ssr(&self, model: &Model<'p>) -> bool {
        model.eval.flag_at(&self.options, "ssr") != Some(false)
    }

    pub fn tree<'m>(&self, model: &'m Model<'p>) -> Option<&'m RouteTree> {
        Some(&model.routing().apps[self.index(model)?])
    }

    /// Its place among the routed apps.
    pub fn index(&self, model: &Model<'p>) -> Option<usize> {
        model.routing().folders.iter().position(|folder| *folder == self.folder)
    }

    /// Whether a page or an endpoint may answer at the URL.
    pub fn serves(&self, model: &Model<'p>, url: &str) -> bool {
        self.tree(model).is_some_and(|tree| tree.predict(url).outcome != Outcome::NoMatch)
            || self.has_endpoint_at(model, url)
    }

    pub fn has_endpoint_at(&self, model: &Model<'p>, url: &str) -> bool {
        self.endpoints(model).iter().any(|it| it.kind == "route" && specificity(&it.url, url).is_some())
    }

    /// The entries of `prerender.routes`, each with its URL if that is a constant.
    pub fn prerendered(&self, model: &Model<'p>) -> Option<Vec<(Option<String>, Term<'p>)>> {
        let routes = self.option(model, &["prerender", "routes"])?;
        let items = model.eval.items(&model.eval.result_of(&routes).unwrap_or(routes));
        let url = |value: &Value<'p>| match value {
            Value::Text(url) => Some(url.to_string()),
            Value::Record(entry) => model.eval.text_at(entry, "route"),
            _ => None,
        };
        Some(items.into_iter().map(|item| (url(&item.value), item.term)).collect())
    }

    pub fn mode_of(&self, model: &Model<'p>, url: &str) -> Mode {
        let rules = self
            .option(model, &["nitro", "routeRules"])
            .and_then(|it| model.eval.record(&it))
            .unwrap_or_default();
        let mut rules: Vec<_> = rules
            .entries()
            .into_iter()
            .filter_map(|(pattern, rule)| {
                Some((specificity(pattern, url)?, pattern, model.eval.record(rule)?))
            })
            .collect();
        rules.sort_by(|a, b| a.0.cmp(&b.0));
        let rule = |key: &str, wanted: bool| {
            let (_, pattern, rule) = rules.iter().find(|(.., rule)| rule.get(key).is_some())?;
            (model.eval.flag_at(rule, key).unwrap_or(true) == wanted)
                .then(|| format!("nitro.routeRules['{pattern}'].{key}"))
        };
        let listed = self.prerendered(model);
        let is_listed =
            listed.map_or(url == "/", |listed| listed.iter().any(|(it, _)| it.as_deref() == Some(url)));
        let redirects = self.tree(model).is_some_and(|tree| !tree.predict(url).redirects.is_empty());
        let modes = [
            ("redirect", rule("redirect", true).or(redirects.then(|| "routeMeta.redirectTo".into()))),
            ("client", rule("ssr", false).or((!self.has_ssr(model)).then(|| "ssr: false".into()))),
            ("prerendered", rule("prerender", true).or(is_listed.then(|| "prerender.routes".into()))),
            ("cached", ["isr", "swr", "cache"].iter().find_map(|key| rule(key, true))),
        ];
        let decided =
            modes.into_iter().find_map(|(render_mode, by)| Some(Mode { render_mode, decided_by: by? }));
        decided.unwrap_or(Mode { render_mode: "server", decided_by: "the default".into() })
    }

    /// A folder of the last build, such as `client` or `analog/public`.
    pub fn output(&self, model: &Model<'p>, part: &str) -> Option<String> {
        let workspace = model.workspace_folder(self.folder);
        let in_workspace = format!("{workspace}/dist/{}/{part}", paths::relative(self.folder, workspace));
        [format!("{}/dist/{part}", self.folder), in_workspace]
            .into_iter()
            .find(|it| std::path::Path::new(it).is_dir())
    }
}
