//! The inputs and outputs of components and directives.

use super::{Declaration, Model};
use crate::eval::{ClassRef, Item, Record, Value};
use crate::syntax::{Expr, Member};

const MAX_HOST_DEPTH: u32 = 8;

#[derive(Clone, PartialEq)]
pub struct Port {
    pub property: String,
    pub name: String,
    pub is_input: bool,
    pub is_required: bool,
}

impl<'p> Model<'p> {
    pub(super) fn host_class(&self, item: &Item<'p>) -> Option<ClassRef<'p>> {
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
    fn listed_ports(&self, record: &Record<'p>) -> Vec<Port> {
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
        let may_be_port = |value: &&Expr| {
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
