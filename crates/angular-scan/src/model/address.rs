//! An app's location strategy and base href, from its providers and its build's options.

use serde_json::Value as Json;

use super::Model;
use crate::eval::{Api, Call, Item, Record, Value};
use crate::paths;
use crate::routes::{base_path, looks_hashed, path_of};
use crate::template::Dialect;

/// What an app's providers say of its addresses. The last provider of a token wins.
#[derive(Default)]
pub struct Addressing {
    /// `None` if it is not known.
    pub uses_hash: Option<bool>,
    has_own_strategy: bool,
    /// `APP_BASE_HREF`, if it is a constant.
    base: Option<String>,
}

impl<'p> Model<'p> {
    pub(super) fn note_address_provider(
        &self,
        token: Api,
        record: &Record<'p>,
        item: &Item<'p>,
        app: &mut Addressing,
    ) {
        if token.is("@angular/common", "APP_BASE_HREF") {
            let value =
                record.get("useValue").cloned().or_else(|| self.eval.result_of(record.get("useFactory")?));
            app.base = value.and_then(|it| self.eval.text(&it)).map(String::from);
        } else if token.is("@angular/common", "LocationStrategy") {
            // A class of the project's own may read the address in any way.
            let class = record.get("useClass").and_then(|it| self.eval.api(it));
            let class = class.filter(|it| it.module == "@angular/common" && item.condition.is_none());
            (app.uses_hash, app.has_own_strategy) = (class.map(|it| it.name == "HashLocationStrategy"), true);
        }
    }

    pub(super) fn note_router_options(&self, call: &Call<'p>, is_first: bool, app: &mut Addressing) {
        let is_module = call.api.name == "RouterModule";
        let options = call.arguments.iter().skip(usize::from(call.api.name != "provideFileRouter"));
        let asks = |option: Item<'p>| {
            let asks = match &option.value {
                Value::Call(feature) if !is_module => Some(feature.api.name == "withHashLocation"),
                Value::Record(options) if options.gap_over("useHash").is_none() => {
                    options.get("useHash").map_or(Some(false), |it| self.eval.value(it).truth())
                }
                _ => None,
            };
            asks.filter(|&asks| !asks || option.condition.is_none())
        };
        let all: Vec<_> = options.flat_map(|it| self.eval.items(it)).map(asks).collect();
        let uses_hash =
            if all.contains(&Some(true)) { Some(true) } else { (!all.contains(&None)).then_some(false) };
        // `forRoot` always provides a strategy, and `provideRouter` only that of the hash.
        if is_module || uses_hash != Some(false) || (is_first && !app.has_own_strategy) {
            app.uses_hash = uses_hash;
        }
    }

    /// The path that the router of the app at this index gets. One without an origin may be that already.
    pub(crate) fn router_path(&self, index: usize, url: &str) -> String {
        let routing = self.routing();
        let app = &routing.addressings[index];
        let uses_hash = app.uses_hash.unwrap_or_else(|| looks_hashed(url));
        let bases = match &app.base {
            Some(base) => vec![base.clone()],
            None if uses_hash => Vec::new(),
            None => self.document_bases(routing.folders[index]),
        };
        path_of(&routing.apps[index].router_url(url, uses_hash, &bases).path_and_query).into()
    }

    /// Each `<base href>` that a build may have: by its configuration and locale, or else from index.html.
    fn document_bases(&self, folder: &'p str) -> Vec<String> {
        let project = self.projects().into_iter().find(|it| it.root == self.files.relative(folder));
        let config = project.map_or(&Json::Null, |it| it.config);
        let build = &config.get("architect").unwrap_or(&config["targets"])["build"];
        let options = &build["options"];
        let own = options["baseHref"].as_str().or_else(|| self.index_base(folder, &options["index"]));
        let configurations = build["configurations"].as_object().into_iter().flatten();
        let bases: Vec<_> = configurations
            .filter_map(|(_, it)| it["baseHref"].as_str())
            .chain([own.unwrap_or("/")])
            .collect();
        let source = &config["i18n"]["sourceLocale"];
        let locales = config["i18n"]["locales"].as_object().into_iter().flatten();
        let folders = locales
            .map(|(code, it)| (code.as_str(), it))
            .chain(source.as_str().or(source["code"].as_str()).map(|code| (code, source)))
            .map(|(code, it)| it["baseHref"].as_str().or(it["subPath"].as_str()).unwrap_or(code));
        let localized = folders.flat_map(|folder| {
            bases.iter().map(move |base| format!("{}/{}", base_path(base), folder.trim_start_matches('/')))
        });
        localized.chain(bases.iter().map(|it| it.to_string())).collect()
    }

    fn index_base(&self, folder: &'p str, option: &Json) -> Option<&'p str> {
        let named = option
            .as_str()
            .or(option["input"].as_str())
            .map(|it| paths::join(self.workspace_folder(folder), it));
        let usual = ["src/index.html", "index.html"].map(|it| paths::join(folder, it));
        let page =
            named.into_iter().chain(usual).find_map(|it| self.files.get(&it))?.template(Dialect::Plain);
        let base = page.elements.iter().find(|it| page.at(&it.name) == "base")?;
        Some(page.attribute(base, "href")?.value)
    }
}
