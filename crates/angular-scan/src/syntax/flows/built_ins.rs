//! What JavaScript, signals and RxJS do with values. They are known by name, which a project's function may have too.

use oxc_ast::ast::{self, Expression};

use super::calls::Call;
use super::walk::{Walk, last_name, property_key, value};
use super::{Channel, Key, Node, Step};
use crate::syntax::Action;
use crate::syntax::writes::{COPIERS, call_of};

/// Methods that call back with each item.
pub(super) const ITERATORS: &[&str] = &[
    "every",
    "filter",
    "find",
    "findIndex",
    "findLast",
    "flatMap",
    "forEach",
    "map",
    "reduce",
    "reduceRight",
    "some",
    "sort",
];
/// Functions whose result stands for their first argument.
const HOLDERS: &[&str] = &[
    "BehaviorSubject",
    "Proxy",
    "all",
    "combineLatest",
    "computed",
    "firstValueFrom",
    "forkJoin",
    "freeze",
    "input",
    "lastValueFrom",
    "linkedSignal",
    "model",
    "resolve",
    "seal",
    "signal",
    "toSignal",
];

/// Of a key and a value.
const IN_PAIR: Step = Step::Wrap(Key::Index(1));
const OF_PAIR: Step = Step::Take(Key::Index(1));

impl Walk<'_> {
    /// Links `from` to `to` by several steps.
    fn chain<const N: usize>(&mut self, from: &Node, steps: [Step; N], to: &Node) {
        let last = steps.into_iter().fold(from.clone(), |node, step| self.after(&node, step));
        self.link(&last, Step::Same, to);
    }

    pub fn function_call(&mut self, call: &Call, name: &str) -> Option<()> {
        let (subject, result) = (*call.arguments.first()?, &call.result);
        let first = &value(subject);
        match name {
            "inject" => self.link(&Node::Shared(Channel::Token, last_name(subject)?), Step::Same, result),
            _ if HOLDERS.contains(&name) => self.link(first, Step::Same, result),
            "from" | "Set" | "create" => self.link(first, Step::Copy, result),
            "Array" => self.link(&call.all, Step::Copy, result),
            // An array's or an observable's.
            "of" => [Step::Copy, Step::Take(Key::Item)]
                .into_iter()
                .for_each(|step| self.link(&call.all, step, result)),
            "values" => self.chain(first, [Step::Take(Key::Any), Step::Wrap(Key::Item)], result),
            "entries" => self.chain(first, [Step::Take(Key::Any), IN_PAIR, Step::Wrap(Key::Item)], result),
            "fromEntries" => {
                self.chain(first, [Step::Take(Key::Item), OF_PAIR, Step::Wrap(Key::Any)], result)
            }
            "groupBy" => self.chain(first, [Step::Copy, Step::Wrap(Key::Any)], result),
            "Map" => {
                self.link(first, Step::Copy, result);
                self.chain(first, [Step::Take(Key::Item), OF_PAIR, Step::Wrap(Key::Item)], result);
            }
            "Promise" | "Observable" if let Expression::ArrowFunctionExpression(start) = subject => {
                let name = start.params.items.first()?.pattern.get_identifier_name()?.as_str();
                self.link(&Node::Callee(self.next_scope(), name.into()), Step::Take(Key::Index(0)), result);
                self.link(&Node::Content(self.next_scope(), name.into()), Step::Same, result);
            }
            "assign" => {
                self.link(first, Step::Same, result);
                call.arguments[1..].iter().for_each(|source| self.assign_all(call, subject, source));
            }
            "set" | "defineProperty" | "defineProperties" | "deleteProperty" => {
                let key = match call.arguments.get(1)? {
                    Expression::StringLiteral(key) => Some(key.value.as_str().into()),
                    _ => None,
                };
                self.write(first.clone(), call.span, Action::Set(key));
            }
            _ => {}
        }
        Some(())
    }

    fn assign_all(&mut self, call: &Call, target: &Expression, source: &Expression) {
        let copy = self.after(&value(source), Step::Copy);
        self.link(&copy, Step::Same, &call.result);
        self.store_inside(target, &copy);
        let name = |it: &ast::ObjectPropertyKind| match property_key(&it.as_property()?.key) {
            Key::Name(name) => Some(name),
            _ => None,
        };
        let keys = match source.get_inner_expression() {
            Expression::ObjectExpression(it) => it.properties.iter().map(name).collect(),
            _ => vec![None],
        };
        keys.into_iter().for_each(|key| self.write(value(target), call.span, Action::Set(key)));
    }

    pub fn method_call(&mut self, call: &Call, object: &Expression, name: &str) {
        let (receiver, result) = (&value(object), &call.result);
        if let Some(action) = Action::of_method(name) {
            self.write(receiver.clone(), call.span, action);
        }
        if COPIERS.contains(&name) || matches!(name, "flat" | "splice" | "toSpliced" | "values" | "with") {
            self.link(receiver, Step::Copy, result);
        }
        if ITERATORS.contains(&name) {
            self.iteration(call, receiver, name);
        }
        match name {
            "at" | "find" | "findLast" | "get" | "pop" | "shift" => {
                self.link(receiver, Step::Take(Key::Item), result)
            }
            "asObservable" | "asReadonly" | "getValue" | "reverse" | "sort" => {
                self.link(receiver, Step::Same, result)
            }
            "concat" | "flat" => {
                let nested = if name == "flat" { receiver } else { &call.all };
                let item = self.after(nested, Step::Take(Key::Item));
                [Step::Copy, Step::Wrap(Key::Item)]
                    .into_iter()
                    .for_each(|step| self.link(&item, step, result));
            }
            "entries" => {
                self.chain(receiver, [Step::Take(Key::Item), IN_PAIR, Step::Wrap(Key::Item)], result)
            }
            "add" | "push" | "splice" | "unshift" => {
                let items = self.after(&call.all, Step::Copy);
                self.store_inside(object, &items);
            }
            // A map's.
            "set" if let [_, held] = call.arguments[..] => {
                let items = self.after(&value(held), Step::Wrap(Key::Item));
                self.chain(&value(held), [IN_PAIR, Step::Wrap(Key::Item)], &items);
                self.store_inside(object, &items);
            }
            "emit" | "next" | "set" if let [held] = call.arguments[..] => {
                self.store_inside(object, &value(held))
            }
            "subscribe" | "then" | "update" if let Some(callback) = call.arguments.first() => {
                self.observe(callback, receiver, result);
                if name == "update" {
                    self.store_inside(object, &value(callback));
                }
            }
            "pipe" => {
                self.link(receiver, Step::Same, result);
                let callbacks =
                    call.arguments.iter().filter_map(|it| call_of(it)?.arguments.first()?.as_expression());
                callbacks.for_each(|callback| self.observe(callback, result, result));
            }
            "apply"
                if let ([list, items], Some("push" | "unshift")) =
                    (&call.arguments[..], last_name(object).as_deref()) =>
            {
                let items = self.after(&value(items), Step::Copy);
                self.store_inside(list, &items);
            }
            "apply" | "bind" | "call" => {
                self.call_back(
                    object,
                    &call.all,
                    if name == "apply" { Step::Take(Key::Index(1)) } else { Step::Copy },
                );
                self.link(receiver, Step::Same, result);
            }
            _ => {}
        }
    }

    /// `callback` is given the value of `source`, and gives that of `result`.
    fn observe(&mut self, callback: &Expression, source: &Node, result: &Node) {
        if let Expression::ObjectExpression(observer) = callback {
            let callbacks = observer.properties.iter().filter_map(|it| it.as_property());
            return callbacks.for_each(|it| self.call_back(&it.value, source, Step::Wrap(Key::Index(0))));
        }
        self.call_back(callback, source, Step::Wrap(Key::Index(0)));
        self.link(&value(callback), Step::Same, result);
    }

    fn iteration(&mut self, call: &Call, list: &Node, name: &str) {
        let Some(&callback) = call.arguments.first() else { return };
        let (item, given) = (&self.after(list, Step::Take(Key::Item)), &value(callback));
        let position = usize::from(name.starts_with("reduce"));
        self.call_back(callback, item, Step::Wrap(Key::Index(position)));
        self.call_back(callback, list, Step::Wrap(Key::Index(position + 2)));
        match name {
            "map" => self.link(given, Step::Wrap(Key::Item), &call.result),
            "flatMap" => [Step::Copy, Step::Wrap(Key::Item)]
                .into_iter()
                .for_each(|step| self.link(given, step, &call.result)),
            "reduce" | "reduceRight" => {
                self.link(&call.all, Step::Take(Key::Item), &call.result);
                self.call_back(callback, &call.result, Step::Wrap(Key::Index(0)));
            }
            _ => {}
        }
    }
}
