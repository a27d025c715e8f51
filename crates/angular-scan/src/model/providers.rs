//! What is provided where, and who injects it.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::{Location, Model, Role};
use crate::eval::{ClassRef, Item, Place, Term, Value};
use crate::syntax::{Kind, ProviderList, is_framework};
use crate::text::is_false;

const MAX_HELPER_DEPTH: u32 = 6;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ProviderRow {
    /// `injectable`, `injection-token`, `provider`, `helper`, `unresolved`, `inject` or `parameter`.
    kind: &'static str,
    token: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    provided_in: Option<String>,
    /// How it is made, such as `useClass: Disk`.
    #[serde(skip_serializing_if = "Option::is_none")]
    recipe: Option<String>,
    #[serde(skip_serializing_if = "is_false")]
    multi: bool,
    /// The project's helper function that it comes from.
    #[serde(skip_serializing_if = "Option::is_none")]
    via: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    injected_by: Option<String>,
    #[serde(skip_serializing_if = "is_false")]
    optional: bool,
    #[serde(flatten)]
    location: Location,
}

impl ProviderRow {
    /// The fields that quote source.
    pub fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        let optional = [&mut self.provided_in, &mut self.recipe, &mut self.via, &mut self.injected_by];
        optional.into_iter().flatten().chain([&mut self.token])
    }
}

impl<'p> Model<'p> {
    /// Declarations first, then provider lists, then injections.
    pub(crate) fn provider_rows(&self) -> Vec<ProviderRow> {
        let mut lists = Lists { model: self, rows: self.injectables(), seen: FxHashSet::default() };
        for declaration in self.declarations() {
            for list in ["providers", "viewProviders"].iter().filter_map(|key| declaration.metadata.get(key))
            {
                lists.add(list, declaration.class.name(), None, MAX_HELPER_DEPTH);
            }
        }
        for (scope, list) in &self.routing().providers {
            lists.add(list, scope, None, MAX_HELPER_DEPTH);
        }
        let booted = self.booted_lists();
        for file in self.files.scripts().filter(|file| !file.module().provider_lists.is_empty()) {
            let is_angular =
                file.module().imports_from("@angular/") || file.module().imports_from("@analogjs/");
            let has_config = file.module().imports().any(|(_, name, _)| name == "ApplicationConfig");
            for ProviderList { site, is_for_injector } in
                file.module().provider_lists.iter().filter(|_| is_angular)
            {
                let list = self.eval.among_locals(file, &site.expr);
                let is_config = (has_config && site.class.is_none()) || booted.contains(&list.place());
                if lists.seen.contains(&list.place())
                    || !(*is_for_injector || is_config || self.has_provider(&list))
                {
                    continue;
                }
                let holder: Vec<_> = self
                    .eval
                    .owner(file, site)
                    .map(ClassRef::name)
                    .into_iter()
                    .chain(site.within.as_deref())
                    .collect();
                lists.add(
                    &list,
                    &if holder.is_empty() { "application".into() } else { holder.join(".") },
                    None,
                    MAX_HELPER_DEPTH,
                );
            }
        }
        lists.rows.extend(self.injections());
        lists.rows
    }

    fn booted_lists(&self) -> FxHashSet<Place> {
        let calls = self.calls(|name| matches!(name, "bootstrapApplication" | "createApplication"));
        let configs = calls.flat_map(|it| it.arguments).filter_map(|it| self.eval.record(&it));
        configs.filter_map(|it| Some(it.get("providers")?.place())).collect()
    }

    /// Whether a list shows by its entries that it is for an injector.
    fn has_provider(&self, list: &Term<'p>) -> bool {
        let is_helper =
            |term: &Term<'p>| helper_of(term).is_some_and(|it| it.source().starts_with("provide"));
        let is_provider = |item: &Item<'p>| match &item.value {
            _ if is_helper(&item.term) => true,
            Value::Record(record) => record.get("provide").is_some(),
            Value::Call(call) => call.api.name.starts_with("provide") || call.api.name.contains("Provider"),
            // One class that is in no list is a resolver, or the like.
            _ if item.term.place() == list.place() => false,
            Value::Class(class) => self.declarations_of(*class).any(|it| it.role != Role::Component),
            Value::External(api) => is_framework(api.module) || api.name.ends_with("Service"),
            _ => false,
        };
        self.eval.items_until(list, &is_helper).iter().any(is_provider)
    }

    fn injectables(&self) -> Vec<ProviderRow> {
        let scope = |record: &crate::eval::Record<'p>| {
            record
                .get("providedIn")
                .filter(|it| self.eval.value(it).truth() != Some(false))
                .map(|it| self.eval.label(it))
        };
        let classes = self.declarations().iter().filter_map(|it| {
            let provided_in = match it.role {
                Role::Injectable => scope(&it.metadata),
                Role::Service => {
                    (self.eval.flag_at(&it.metadata, "autoProvided") != Some(false)).then(|| "root".into())
                }
                _ => return None,
            };
            let (token, location) = (it.class.name().into(), self.locate(&it.decorator));
            Some(ProviderRow { kind: "injectable", token, provided_in, location, ..ProviderRow::default() })
        });
        let tokens = self
            .calls(|name| name == "InjectionToken")
            .filter(|it| it.api.module == "@angular/core")
            .map(|call| {
                let options = call.arguments.get(1).and_then(|it| self.eval.record(it));
                ProviderRow {
                    kind: "injection-token",
                    token: call
                        .site
                        .holder
                        .as_ref()
                        .map_or_else(|| call.term().source(), ToString::to_string),
                    provided_in: options.map(|it| scope(&it).unwrap_or("root".into())),
                    location: self.locate(&call.term()),
                    ..ProviderRow::default()
                }
            });
        classes.chain(tokens).collect()
    }

    fn injections(&self) -> Vec<ProviderRow> {
        let mut rows = Vec::new();
        for call in self.calls(|name| name == "inject").filter(|it| it.api.module == "@angular/core") {
            let options = call.arguments.get(1).and_then(|it| self.eval.record(it));
            rows.extend(call.arguments.first().map(|token| ProviderRow {
                kind: "inject",
                token: self.eval.label(token),
                injected_by: call.class_name().or(call.site.within.as_deref()).map(String::from),
                optional: options.is_some_and(|it| self.eval.flag_at(&it, "optional") == Some(true)),
                location: self.locate(&call.term()),
                ..ProviderRow::default()
            }));
        }
        for class in self.declarations().iter().map(|it| it.class) {
            for parameter in &class.class.parameters {
                let decorator = |name| self.eval.decorator(class.file, &parameter.decorators, name);
                let token =
                    decorator("Inject").flatten().or_else(|| Some(class.term(parameter.type_name.as_ref()?)));
                rows.extend(token.map(|token| ProviderRow {
                    kind: "parameter",
                    token: self.eval.label(&token),
                    injected_by: Some(class.name().into()),
                    optional: decorator("Optional").is_some(),
                    location: self.location(class.file, parameter.span.start),
                    ..ProviderRow::default()
                }));
            }
        }
        rows
    }
}

struct Lists<'m, 'p> {
    model: &'m Model<'p>,
    rows: Vec<ProviderRow>,
    seen: FxHashSet<Place>,
}

impl<'p> Lists<'_, 'p> {
    fn add(&mut self, list: &Term<'p>, scope: &str, via: Option<&str>, depth: u32) {
        let (model, eval) = (self.model, &self.model.eval);
        self.seen.insert(list.place());
        let row = |kind, token, term: &Term| ProviderRow {
            kind,
            token,
            provided_in: Some(scope.into()),
            via: via.map(String::from),
            location: model.locate(term),
            ..ProviderRow::default()
        };
        for item in eval.items_until(list, &|term| helper_of(term).is_some() && term.place() != list.place())
        {
            let term = &item.term;
            let helper = helper_of(term).map(|callee| callee.source());
            self.rows.extend(helper.clone().map(|name| row("helper", name, term)));
            match &item.value {
                Value::Call(call)
                    if call.api.is("@angular/core", "makeEnvironmentProviders") && depth > 0 =>
                {
                    call.arguments
                        .iter()
                        .for_each(|it| self.add(it, scope, helper.as_deref().or(via), depth - 1));
                }
                Value::List(_) | Value::Either(_) if depth > 0 => {
                    self.add(term, scope, helper.as_deref(), depth - 1)
                }
                Value::Record(record) if let Some(token) = record.get("provide") => {
                    let recipes = ["useClass", "useExisting", "useFactory", "useValue"];
                    // A value is left out unless it is a name: it may be a secret.
                    let made = |key: &str, it: &Term<'p>| match (key, &it.expr.kind) {
                        ("useValue", Kind::Name(_) | Kind::Member(_)) => format!("{key}: {}", it.source()),
                        ("useValue", _) => key.into(),
                        _ => format!("{key}: {}", eval.label(it)),
                    };
                    self.rows.push(ProviderRow {
                        recipe: recipes.iter().find_map(|key| Some(made(key, record.get(key)?))),
                        multi: eval.flag_at(record, "multi") == Some(true),
                        via: helper.or(via.map(String::from)),
                        ..row("provider", eval.label(token), term)
                    });
                }
                _ if helper.is_some() => {}
                Value::Call(call) => self.rows.push(row("helper", call.api.full_name(), term)),
                Value::Class(_) | Value::External(_) => {
                    self.rows.push(row("provider", eval.label(term), term))
                }
                _ => self.rows.push(row("unresolved", term.source(), term)),
            }
        }
    }
}

/// The function of an entry that is a plain call, such as `provideFoo()`.
fn helper_of<'p>(term: &Term<'p>) -> Option<Term<'p>> {
    let Kind::Call(parts) = &term.expr.kind else { return None };
    matches!(parts[0].kind, Kind::Name(_)).then(|| term.part(&parts[0]))
}
