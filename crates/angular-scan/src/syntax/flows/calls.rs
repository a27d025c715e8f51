//! From a call's arguments to whatever may be called.

use oxc_ast::ast::{self, Expression};
use oxc_span::Span;

use super::built_ins::ITERATORS;
use super::walk::{Walk, last_name, value};
use super::{Channel, Key, Node, Step};
use crate::syntax::Action;
use crate::syntax::lower::{Lower, root_name};
use crate::syntax::writes::{MAX_LINKS, links_of};

/// So common that they are not looked for in the project.
const ONLY_BUILT_IN: &[&str] = &["concat", "includes", "indexOf", "push", "splice", "stringify", "unshift"];

pub(super) struct Call<'n, 'a> {
    pub span: Span,
    pub result: Node,
    /// The list of its arguments.
    pub all: Node,
    pub arguments: Vec<&'n Expression<'a>>,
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
    pub fn call_back(&mut self, function: &Expression, from: &Node, step: Step) {
        if let Expression::Identifier(it) = function.get_inner_expression() {
            // It may be a parameter.
            let scope = self.declaring_scope(self.scope, &it.name.as_str().into());
            let owner = self.functions.iter().find(|it| it.scope == scope).map(|it| it.callers.clone());
            for name in owner.iter().flatten().filter_map(Node::name) {
                self.link(from, step.clone(), &Node::Shared(Channel::Callback, name.clone()));
            }
        }
        self.callees(function).iter().for_each(|to| self.link(from, step.clone(), to));
    }
}
