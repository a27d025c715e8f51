//! The way into functions and classes, and out of them.

use oxc_ast::ast::{self, ClassElement, Expression};
use oxc_span::{GetSpan, Span};

use super::walk::{Walk, last_name, value};
use super::{Channel, Key, Node, Step};
use crate::syntax::Name;
use crate::syntax::lower::key_name;
use crate::syntax::writes::{MAX_LINKS, call_of};

pub(super) struct Function {
    span: Span,
    pub scope: usize,
    pub callers: Vec<Node>,
}

pub(super) fn method(name: Name) -> Node {
    Node::Shared(Channel::Arguments, name)
}

impl Walk<'_> {
    /// Where the arguments may go when `function` is called.
    pub fn callees(&self, function: &Expression) -> Vec<Node> {
        let (mut pending, mut callees) = (vec![function], Vec::new());
        for _ in 0..MAX_LINKS {
            let Some(function) = pending.pop() else { break };
            match function.get_inner_expression() {
                Expression::ArrowFunctionExpression(it) => callees.push(Node::Parameters(it.params.span)),
                Expression::FunctionExpression(it) => callees.push(Node::Parameters(it.params.span)),
                Expression::ClassExpression(it) => callees.push(Node::Parameters(it.span)),
                Expression::Identifier(it) => callees.push(Node::Callee(self.scope, it.name.as_str().into())),
                Expression::Super(_) => callees.extend(self.base.clone()),
                Expression::ConditionalExpression(it) => pending.extend([&it.consequent, &it.alternate]),
                Expression::LogicalExpression(it) => pending.extend([&it.left, &it.right]),
                // A function that returns one shares its arguments with it.
                Expression::CallExpression(it) => match it.callee.get_member_expr() {
                    Some(member) if member.static_property_name() == Some("bind") => {
                        pending.push(member.object())
                    }
                    _ => pending.push(&it.callee),
                },
                other => callees.extend(last_name(other).map(method)),
            }
        }
        callees
    }

    pub fn expect(&mut self, function: Span, caller: Node) {
        self.callers.entry(function).or_default().push(caller);
    }

    /// The arguments of `caller` reach `held`, if that is a function or stands for one.
    pub fn call_as(&mut self, held: &Expression, caller: Node) {
        let held = held.get_inner_expression();
        if held.is_function() {
            self.expect(held.span(), caller);
        } else {
            self.callees(held).iter().for_each(|callee| self.link(&caller, Step::Same, callee));
        }
    }

    pub fn function(&mut self, span: Span, visit: impl FnOnce(&mut Self)) {
        let callers = self.callers.remove(&span).unwrap_or_default();
        self.functions.push(Function { span, scope: self.next_scope(), callers });
        visit(self);
        self.functions.pop();
    }

    pub fn returned(&mut self, result: &Expression) {
        self.give(result, Step::Same);
        if result.get_inner_expression().is_function() {
            let callers = self.functions.last().map(|it| it.callers.clone());
            callers.into_iter().flatten().for_each(|caller| self.call_as(result, caller));
        }
    }

    /// To the callers of the function at hand.
    pub fn give(&mut self, result: &Expression, step: Step) {
        if let Some(function) = self.functions.last() {
            self.link(&value(result), step, &Node::Value(function.span));
        }
    }

    /// Those of the function at hand.
    pub fn parameters(&mut self, all: &ast::FormalParameters) {
        let (arguments, scope) = (&Node::Parameters(all.span), self.scope);
        let callers = self.functions.last().map(|it| it.callers.clone()).unwrap_or_default();
        callers.iter().for_each(|caller| self.link(caller, Step::Same, arguments));
        self.link(arguments, Step::Same, &self.variable("arguments"));
        self.declared.insert((scope, "arguments".into()));
        for (index, it) in all.items.iter().enumerate() {
            let own = &self.after(arguments, Step::Take(Key::Index(index)));
            self.declare(&it.pattern, own, None, scope);
            it.initializer.iter().for_each(|default| self.link(&value(default), Step::Same, own));
            let injected = it.decorators.iter().filter_map(|it| call_of(&it.expression)?.arguments.first());
            for token in injected.filter_map(|it| last_name(it.as_expression()?)) {
                self.link(&Node::Shared(Channel::Token, token), Step::Same, own);
            }
            let Some(variable) = it.pattern.get_identifier_name().map(|it| Name::from(it.as_str())) else {
                continue;
            };
            for name in callers.iter().filter_map(Node::name) {
                let filled = &Node::Shared(Channel::Filled, name.clone());
                self.link(&Node::Content(scope, variable.clone()), Step::Wrap(Key::Index(index)), filled);
            }
            if it.has_modifier() {
                self.store_in_this(variable, own);
            }
        }
        if let Some(it) = &all.rest {
            let others = self.after(arguments, Step::Copy);
            self.declare(&it.rest.argument, &others, None, scope);
        }
    }

    pub fn class_element(&mut self, element: &ClassElement, class: &Node) -> Option<()> {
        let name = key_name(element.property_key()?)?;
        let held = match element {
            ClassElement::MethodDefinition(it) if it.kind.is_constructor() => {
                self.expect(it.value.span, class.clone());
                return None;
            }
            ClassElement::MethodDefinition(it) if it.kind.is_set() => {
                for channel in [Channel::Own, Channel::Foreign] {
                    let arguments = Node::Parameters(it.value.params.span);
                    self.link(&Node::Shared(channel, name.clone()), Step::Wrap(Key::Index(0)), &arguments);
                }
                return None;
            }
            ClassElement::MethodDefinition(it) => {
                self.expect(it.value.span, method(name.clone()));
                Node::Value(it.value.span)
            }
            ClassElement::PropertyDefinition(it) => {
                self.call_as(it.value.as_ref()?, method(name.clone()));
                value(it.value.as_ref()?)
            }
            ClassElement::AccessorProperty(it) => value(it.value.as_ref()?),
            _ => return None,
        };
        self.store_in_this(name, &held);
        Some(())
    }
}
