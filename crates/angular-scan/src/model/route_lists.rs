//! Finds the lists of routes that providers and NgModules contribute.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::Model;
use super::address::Addressing;
use crate::eval::{ClassRef, Item, Place, Record, Term, Value};

const MAX_DEPTH: usize = 100;

/// Of an NgModule's imports and exports, then of its providers, the entries that may lead to routes.
pub type ModuleParts<'p> = Rc<[Vec<Item<'p>>; 2]>;

/// The route lists of one injector, in the order in which the router gets them.
#[derive(Default)]
pub struct Contributions<'p> {
    pub lists: Vec<List<'p>>,
    /// The calls that set up a router.
    pub routers: Vec<Term<'p>>,
    pub calls: Vec<Place>,
    pub binds_inputs: bool,
    pub addressing: Addressing,
    modules: FxHashSet<usize>,
    /// The NgModules from the injector's own down to the one that is being read.
    open: Vec<ClassRef<'p>>,
    depth: usize,
}

pub struct List<'p> {
    /// `None` stands for Analog's file routes.
    pub routes: Option<Term<'p>>,
    pub condition: Option<String>,
    /// Each imports the next.
    pub modules: Vec<ClassRef<'p>>,
}

impl<'p> Contributions<'p> {
    pub fn add(&mut self, routes: Option<Term<'p>>, condition: Option<String>) {
        self.lists.push(List { routes, condition, modules: self.open.clone() });
    }
}

impl<'p> Model<'p> {
    /// Takes providers, `imports` and app configs alike.
    pub(super) fn contribute(&self, term: &Term<'p>, found: &mut Contributions<'p>) {
        self.contribute_items(&self.eval.items(term), found);
    }

    fn contribute_items(&self, items: &[Item<'p>], found: &mut Contributions<'p>) {
        if found.depth > MAX_DEPTH {
            return;
        }
        found.depth += 1;
        for item in items {
            match &item.value {
                Value::Class(module) => self.contribute_module(*module, found),
                Value::Record(record) => {
                    record.get("ngModule").inspect(|module| self.contribute(module, found));
                }
                _ => {}
            }
        }
        // Angular adds the providers of `X.forRoot()` after all the plain modules of the same list.
        for item in items {
            match &item.value {
                Value::Record(record) => self.contribute_record(record, item, found),
                Value::Call(call) => self.contribute_call(call, item.condition.clone(), found),
                _ => {}
            }
        }
        found.depth -= 1;
    }

    pub(super) fn contribute_module(&self, class: ClassRef<'p>, found: &mut Contributions<'p>) {
        if found.modules.insert(class.id()) {
            found.open.push(class);
            self.parts_of(class).iter().for_each(|items| self.contribute_items(items, found));
            found.open.pop();
        }
    }

    /// Kept, since each lazy module leads through the same shared ones, with their hundreds of classes.
    fn parts_of(&self, class: ClassRef<'p>) -> ModuleParts<'p> {
        let read = || {
            let module = self.module_metadata(class).unwrap_or_default();
            let may_lead_on = |item: &Item<'p>| match &item.value {
                Value::Class(class) => self.module_metadata(*class).is_some(),
                other => matches!(other, Value::Record(_) | Value::Call(_)),
            };
            let items = |keys: &[&str]| {
                keys.iter().flat_map(|key| self.eval.items_at(&module, key)).filter(may_lead_on).collect()
            };
            Rc::new([items(&["imports", "exports"]), items(&["providers"])])
        };
        self.module_parts.borrow_mut().entry(class.id()).or_insert_with(read).clone()
    }

    fn contribute_record(&self, record: &Record<'p>, item: &Item<'p>, found: &mut Contributions<'p>) {
        let token = record.get("provide").and_then(|it| self.eval.api(it));
        if token.is_some_and(|token| token.is("@angular/router", "ROUTES")) {
            let list =
                record.get("useValue").cloned().or_else(|| self.eval.result_of(record.get("useFactory")?));
            found.add(Some(list.unwrap_or_else(|| item.term.with(Value::Unknown))), item.condition.clone());
        }
        token.inspect(|&token| self.note_address_provider(token, record, item, &mut found.addressing));
        record.get("providers").inspect(|providers| self.contribute(providers, found));
    }

    fn contribute_call(
        &self,
        call: &crate::eval::Call<'p>,
        condition: Option<String>,
        found: &mut Contributions<'p>,
    ) {
        let (api, arguments) = (call.api, &call.arguments);
        let all = || arguments.iter().flat_map(|it| self.eval.items(it));
        match (api.module, api.name, api.member) {
            (
                "@angular/core",
                "importProvidersFrom" | "makeEnvironmentProviders" | "mergeApplicationConfig",
                _,
            ) => {
                return self.contribute_items(&all().collect::<Vec<_>>(), found);
            }
            ("@angular/router", "provideRouter" | "provideRoutes" | "RouterModule", _)
            | ("@analogjs/router", "withExtraRoutes", _) => {
                arguments.first().inspect(|&list| found.add(Some(list.clone()), condition));
            }
            ("@analogjs/router", "provideFileRouter", _) => {
                self.contribute_items(&all().collect::<Vec<_>>(), found);
                found.add(None, condition);
            }
            // A package's provider may mount the routes that it is given, anywhere.
            _ if api.is_of_package() && all().any(|it| is_route(&it.value)) => {
                return found.add(Some(call.site.with(Value::Unknown)), condition);
            }
            _ => return,
        }
        found.calls.push(call.site.place());
        if matches!(api.name, "provideRouter" | "provideFileRouter") || api.member == Some("forRoot") {
            self.note_router_options(call, found.routers.is_empty(), &mut found.addressing);
            found.routers.push(call.site.clone());
            found.binds_inputs |= all().any(|option| match &option.value {
                Value::Call(feature) => feature.api.name == "withComponentInputBinding",
                Value::Record(options) => self.eval.flag_at(options, "bindToComponentInputs") == Some(true),
                _ => false,
            });
        }
    }
}

fn is_route(value: &Value) -> bool {
    let Value::Record(record) = value else { return false };
    let targets = ["component", "loadComponent", "children", "loadChildren", "redirectTo"];
    record.get("path").is_some() && targets.iter().any(|key| record.get(key).is_some())
}
