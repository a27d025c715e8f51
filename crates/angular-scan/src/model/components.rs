//! Components and directives: their inputs and outputs, and who uses them.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{Declaration, Location, Model, Role, View};
use crate::eval::{ClassRef, Item, Value};
use crate::syntax::Member;
use crate::template::Selector;

const MAX_HOST_DEPTH: u32 = 8;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ComponentRow {
    kind: &'static str,
    class_name: String,
    selector: Option<String>,
    standalone: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    module: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    change_detection: Option<String>,
    /// By the names that templates use.
    inputs: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    required_inputs: Vec<String>,
    outputs: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extends: Option<String>,
    used_by: Vec<User>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    routes: Vec<String>,
    #[serde(flatten)]
    location: Location,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct User {
    class_name: String,
    #[serde(flatten)]
    location: Location,
}

#[derive(Clone, PartialEq)]
pub struct Port {
    property: String,
    pub name: String,
    pub is_input: bool,
    is_required: bool,
}

impl<'p> Model<'p> {
    pub(crate) fn directives(&self) -> impl Iterator<Item = &Declaration<'p>> {
        self.declarations().iter().filter(|it| matches!(it.role, Role::Component | Role::Directive))
    }

    pub(crate) fn component_rows(&self, declarations: &[&Declaration<'p>]) -> Vec<ComponentRow> {
        let selectors: Vec<_> = declarations.iter().map(|it| self.constant(it, "selector")).collect();
        let users = self.users(declarations, &selectors);
        let mut routes: FxHashMap<&Location, Vec<String>> = FxHashMap::default();
        for entry in self.routing().apps.iter().flat_map(|app| app.entries()) {
            if let Some((location, path)) =
                entry.route.component.as_ref().and_then(|it| it.location.as_ref()).zip(entry.full_path)
            {
                routes.entry(location).or_default().push(path);
            }
        }
        let row = |((declaration, selector), used_by): ((&&Declaration<'p>, Option<String>), Vec<User>)| {
            let (class, ports) = (declaration.class, self.ports(declaration.class));
            let names = |keep: fn(&Port) -> bool| {
                ports.iter().filter(|it| keep(it)).map(|it| it.name.clone()).collect()
            };
            let strategy = declaration.metadata.get("changeDetection").map(|it| self.eval.label(it));
            ComponentRow {
                kind: if declaration.role == Role::Component { "component" } else { "directive" },
                class_name: class.name().into(),
                selector,
                standalone: self.is_standalone(declaration),
                module: self.module_of(class).map(|module| module.name().into()),
                change_detection: strategy.map(|it| it.replace("ChangeDetectionStrategy.", "")),
                inputs: names(|port| port.is_input),
                required_inputs: names(|port| port.is_required),
                outputs: names(|port| !port.is_input),
                extends: class.class.extends.as_ref().map(|base| self.eval.label(&class.term(base))),
                used_by,
                routes: routes.remove(&self.class_location(class)).unwrap_or_default(),
                location: self.locate(&declaration.decorator),
            }
        };
        declarations.iter().zip(selectors).zip(users).map(row).collect()
    }

    /// For each target, the first use in each component that has it in scope.
    fn users(&self, targets: &[&Declaration<'p>], selectors: &[Option<String>]) -> Vec<Vec<User>> {
        let mut by_key: FxHashMap<&str, Vec<(usize, Selector)>> = FxHashMap::default();
        for (index, selector) in selectors.iter().enumerate() {
            for choice in selector.iter().flat_map(|it| Selector::choices(it)) {
                by_key.entry(choice.key()).or_default().push((index, choice));
            }
        }
        let first_matches = |view: &View| {
            let (template, mut found) = (view.template(), Vec::<(usize, u32)>::new());
            for element in template.live_elements() {
                let keys = template.attributes(element).map(|it| it.name).chain([template.at(&element.name)]);
                for (index, selector) in keys.filter_map(|key| by_key.get(key)).flatten() {
                    if found.iter().all(|(known, _)| known != index) && selector.matches(template, element) {
                        found.push((*index, view.file.line(view.offset(element.extent.start))));
                    }
                }
            }
            found
        };
        let matches: Vec<_> = self.views().par_iter().with_min_len(16).map(first_matches).collect();
        let mut users: Vec<Vec<User>> = targets.iter().map(|_| Vec::new()).collect();
        for (view, found) in self.views().iter().zip(matches) {
            let user = self.component_of(view);
            for (index, line) in found.into_iter().filter(|it| self.may_use(user, targets[it.0].class)) {
                let location = Location { file: self.files.relative(&view.file.path), line };
                users[index].push(User { class_name: user.class.name().into(), location });
            }
        }
        let by_class: FxHashMap<_, _> =
            targets.iter().enumerate().map(|(index, it)| (it.class.id(), index)).collect();
        for user in self.directives() {
            for item in self.eval.items_at(&user.metadata, "hostDirectives") {
                if let Some(&index) = self.host_class(&item).and_then(|class| by_class.get(&class.id())) {
                    users[index].push(User {
                        class_name: user.class.name().into(),
                        location: self.locate(&item.term),
                    });
                }
            }
        }
        users
    }

    fn host_class(&self, item: &Item<'p>) -> Option<ClassRef<'p>> {
        match &item.value {
            Value::Record(record) => self.eval.class(record.get("directive")?),
            _ => self.eval.class(&item.term),
        }
    }

    /// Inputs and outputs, with inherited ones and those that host directives expose.
    pub(crate) fn ports(&self, class: ClassRef<'p>) -> Vec<Port> {
        let mut ports = Vec::new();
        for class in self.eval.lineage(class).into_iter().rev() {
            let mut own: Vec<Port> =
                class.class.members.iter().flat_map(|it| self.member_ports(class, it)).collect();
            for declaration in self.declarations_of(class) {
                own.extend(self.listed_ports(&declaration.metadata));
                self.exposed_ports(&declaration, &mut own, MAX_HOST_DEPTH);
            }
            for port in own {
                ports.retain(|it: &Port| {
                    it.is_input != port.is_input || (it.property != port.property && it.name != port.name)
                });
                ports.push(port);
            }
        }
        ports
    }

    fn exposed_ports(&self, declaration: &Declaration<'p>, ports: &mut Vec<Port>, depth: u32) {
        for item in self.eval.items_at(&declaration.metadata, "hostDirectives").iter().filter(|_| depth > 0) {
            if let Value::Record(host) = &item.value {
                let exposed = self.listed_ports(host).into_iter();
                ports.extend(exposed.map(|port| Port { property: format!("host {}", port.name), ..port }));
            }
            for host in self.host_class(item).into_iter().flat_map(|class| self.declarations_of(class)) {
                self.exposed_ports(&host, ports, depth - 1);
            }
        }
    }

    /// `inputs: ['a', 'b: alias', { name, alias, required }]`, and `outputs`.
    fn listed_ports(&self, record: &crate::eval::Record<'p>) -> Vec<Port> {
        let port = |item: Item<'p>, is_input| match item.value {
            Value::Text(text) => {
                let (property, name) = text.split_once(':').unwrap_or((&text, &text));
                Some(Port {
                    property: property.trim().into(),
                    name: name.trim().into(),
                    is_input,
                    is_required: false,
                })
            }
            Value::Record(options) => {
                let property = self.eval.text_at(&options, "name")?;
                let name = self.eval.text_at(&options, "alias").unwrap_or_else(|| property.clone());
                Some(Port {
                    property,
                    name,
                    is_input,
                    is_required: self.eval.flag_at(&options, "required") == Some(true),
                })
            }
            _ => None,
        };
        let list = |key| {
            self.eval.items_at(record, key).into_iter().filter_map(move |item| port(item, key == "inputs"))
        };
        list("inputs").chain(list("outputs")).collect()
    }

    fn member_ports(&self, class: ClassRef<'p>, member: &'p Member) -> Vec<Port> {
        let may_be_port = |value: &&crate::syntax::Expr| {
            let calls = &class.file.module().calls;
            let site = calls.binary_search_by_key(&value.span.start, |site| site.expr.span.start);
            site.is_ok_and(|index| calls[index].api != "inject")
        };
        let calls = member.decorators.iter().chain(member.value.iter().filter(may_be_port));
        let mut ports = Vec::new();
        for (api, arguments) in calls.filter_map(|it| self.eval.called(class.file, it)) {
            let options = match (api.name, api.member) {
                _ if !api.module.starts_with("@angular/core") => continue,
                ("Input" | "Output" | "output", _) | ("input" | "model", Some("required")) => {
                    arguments.first()
                }
                ("input" | "model" | "outputFromObservable", _) => arguments.get(1),
                _ => continue,
            };
            let record = options.and_then(|it| self.eval.record(it)).unwrap_or_default();
            let alias = options
                .and_then(|it| self.eval.text(it))
                .map(String::from)
                .or_else(|| self.eval.text_at(&record, "alias"));
            let port = Port {
                property: member.name.to_string(),
                name: alias.unwrap_or_else(|| member.name.to_string()),
                is_input: matches!(api.name, "Input" | "input" | "model"),
                is_required: api.member.is_some() || self.eval.flag_at(&record, "required") == Some(true),
            };
            if api.name == "model" {
                ports.push(Port {
                    name: format!("{}Change", port.name),
                    is_input: false,
                    is_required: false,
                    ..port.clone()
                });
            }
            ports.push(port);
        }
        ports
    }
}
