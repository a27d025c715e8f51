//! What calls do with values. A built-in is known by its name, which one of the project's functions may have too.

use oxc_ast::ast::{self, Expression};
use oxc_span::Span;

use super::walk::{Walk, last_name, property_key, value};
use super::{Channel, Key, Node, Step};
use crate::syntax::Action;
use crate::syntax::lower::{Lower, root_name};
use crate::syntax::writes::{COPIERS, MAX_LINKS, call_of, links_of};

/// Methods that call back with each item.
const ITERATORS: &[&str] = &[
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
/// So common that they are not looked for in the project.
const ONLY_BUILT_IN: &[&str] = &["concat", "includes", "indexOf", "push", "splice", "stringify", "unshift"];

struct Call<'n, 'a> {
    span: Span,
    result: Node,
    /// The list of its arguments.
    all: Node,
    arguments: Vec<&'n Expression<'a>>,
}

impl Walk<'_> {
    pub fn call(&mut self, span: Span, callee: &Expression, arguments: &[ast::Argument]) {
        let each = arguments.iter().map(|it| match it {
            ast::Argument::SpreadElement(it) => (&it.argument, true),
            _ => (it.to_expression(), false),
        });
        let all = self.new_part();
        self.list(each.clone().map(Some), &all);
        let call = &Call { span, result: Node::Value(span), all, arguments: each.map(|it| it.0).collect() };
        let name = last_name(callee);
        let name = name.as_deref().unwrap_or_default();
        self.link(&value(callee), Step::Same, &call.result);
        match callee.get_member_expr().map(|it| it.object()) {
            Some(object)
                if ["Object", "Reflect", "Array", "Promise"].iter().any(|it| object.is_specific_id(it)) =>
            {
                return self.function_call(call, name).unwrap_or_default();
            }
            Some(object) => self.method_call(call, object, name),
            None => self.function_call(call, name).unwrap_or_default(),
        }
        let is_trusted = |(root, _)| root == "console" || self.module.is_from_framework(root);
        let is_built_in =
            call.arguments.first().is_none_or(|it| it.is_function() && ITERATORS.contains(&name));
        if !is_built_in && !ONLY_BUILT_IN.contains(&name) && !root_name(callee).is_some_and(is_trusted) {
            self.call_back(callee, &call.all, Step::Same);
            self.hand_over(call, callee, name);
        }
    }

    /// What a function of the project or of a package may do besides taking its arguments.
    fn hand_over(&mut self, call: &Call, callee: &Expression, name: &str) {
        if links_of(callee).nth(MAX_LINKS).is_none() {
            let callee = Lower::new(&[]).without_functions().expr(callee);
            self.write(call.all.clone(), call.span, Action::Pass(callee, 0));
        }
        for (index, argument) in call.arguments.iter().enumerate() {
            if argument.get_inner_expression().is_function() {
                self.call_back(argument, &Node::Shared(Channel::Callback, name.into()), Step::Same);
            } else if last_name(argument).is_some() {
                let filled =
                    self.after(&Node::Shared(Channel::Filled, name.into()), Step::Take(Key::Index(index)));
                self.store_inside(argument, &filled);
            }
        }
    }

    /// Calls `function` with the list of arguments that `step` makes of `from`.
    fn call_back(&mut self, function: &Expression, from: &Node, step: Step) {
        if let Expression::Identifier(it) = function.get_inner_expression() {
            // It may be a parameter.
            let scope = self.declaring_scope(self.scope, &it.name.as_str().into());
            let owner = self.functions.iter().find(|it| it.scope == scope).map(|it| it.callers.clone());
            for name in owner.iter().flatten().filter_map(Node::name) {
                self.link(from, step.clone(), &Node::Shared(Channel::Callback, name.clone()));
            }
        }
        self.callee(function).inspect(|to| self.link(from, step, to));
    }

    fn function_call(&mut self, call: &Call, name: &str) -> Option<()> {
        let (subject, result) = (*call.arguments.first()?, &call.result);
        let first = &value(subject);
        match name {
            "inject" => self.link(&Node::Shared(Channel::Token, last_name(subject)?), Step::Same, result),
            "BehaviorSubject" | "computed" | "firstValueFrom" | "freeze" | "input" | "lastValueFrom"
            | "linkedSignal" | "model" | "of" | "resolve" | "seal" | "signal" | "toSignal" => {
                self.link(first, Step::Same, result)
            }
            "from" | "Set" => self.link(first, Step::Copy, result),
            "values" | "entries" => {
                let part = self.after(first, Step::Take(Key::Any));
                let item = if name == "values" { part } else { self.after(&part, Step::Wrap(Key::Index(1))) };
                self.link(&item, Step::Wrap(Key::Item), result);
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

    fn method_call(&mut self, call: &Call, object: &Expression, name: &str) {
        let (receiver, result) = (&value(object), &call.result);
        if let Some(action) = Action::of_method(name) {
            self.write(receiver.clone(), call.span, action);
        }
        if COPIERS.contains(&name) || matches!(name, "flat" | "splice" | "values") {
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
                let item = self.after(receiver, Step::Take(Key::Item));
                let pair = self.after(&item, Step::Wrap(Key::Index(1)));
                self.link(&pair, Step::Wrap(Key::Item), result);
            }
            "add" | "push" | "splice" | "unshift" => {
                let items = self.after(&call.all, Step::Copy);
                self.store_inside(object, &items);
            }
            // A map's.
            "set" if let [_, held] = call.arguments[..] => {
                let items = self.after(&value(held), Step::Wrap(Key::Item));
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
            "call" => self.call_back(object, &call.all, Step::Copy),
            "apply" => self.call_back(object, &call.all, Step::Take(Key::Index(1))),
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
