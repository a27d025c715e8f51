//! Values that go into variables and members, and come out of them.

use oxc_ast::ast::{self, AssignmentTarget, BindingPattern, Expression};
use oxc_span::Span;

use super::walk::{Walk, key_of, last_name, property_key, value};
use super::{Channel, Key, Node, Step};
use crate::syntax::writes::{MAX_LINKS, call_of};
use crate::syntax::{Action, Name};

fn is_this(node: &Expression) -> bool {
    matches!(node.get_inner_expression(), Expression::ThisExpression(_) | Expression::Super(_))
}

/// The step from the running router's routes to a member, if that is `router.config` or a `routeConfig`.
pub fn from_router(object: &Expression, member: &str) -> Option<Step> {
    // As in `inject(Router)`.
    let named = || call_of(object).and_then(|it| it.arguments.first()?.as_expression()).unwrap_or(object);
    match member {
        "config" => last_name(named())?.ends_with("outer").then_some(Step::Same),
        "routeConfig" => Some(Step::Take(Key::Item)),
        _ => None,
    }
}

impl Walk<'_> {
    /// `object` is the source of `whole`, if it has one.
    pub fn read(&mut self, object: Option<&Expression>, whole: &Node, key: Key, part: &Node) {
        if let Key::Name(name) = &key {
            let is_own = object.is_some_and(is_this);
            for &channel in if is_own { &[Channel::Own, Channel::Foreign][..] } else { &[Channel::Member] } {
                self.link(&Node::Shared(channel, name.clone()), Step::Same, part);
            }
            if let Some(step) = object.and_then(|object| from_router(object, name)) {
                self.link(&Node::Router, step, part);
            } else if name == "value" {
                // Of a subject.
                self.link(whole, Step::Same, part);
            }
        }
        self.link(whole, Step::Take(key), part);
    }

    pub fn store_in_this(&mut self, name: Name, held: &Node) {
        for channel in [Channel::Own, Channel::Member] {
            self.link(held, Step::Same, &Node::Shared(channel, name.clone()));
        }
    }

    /// The value of `target` gets the parts of `held`.
    pub fn store_inside(&mut self, target: &Expression, held: &Node) {
        self.store_along(target, held.clone(), MAX_LINKS);
    }

    fn store_along(&mut self, target: &Expression, held: Node, links: usize) -> Option<()> {
        let links = links.checked_sub(1)?;
        match target.get_inner_expression() {
            Expression::Identifier(it) => {
                self.link(&held, Step::Same, &Node::Content(self.scope, it.name.as_str().into()));
            }
            Expression::ThisExpression(_) => self.link(&held, Step::Same, &Node::This),
            other if let Some(member) = other.get_member_expr() => self.store_in_member(member, held, links),
            other => {
                self.store_along(&call_of(other).filter(|it| it.arguments.is_empty())?.callee, held, links)?
            }
        }
        Some(())
    }

    fn store_in_member(&mut self, member: &ast::MemberExpression, held: Node, links: usize) {
        let key = key_of(member);
        match &key {
            Key::Name(name) if is_this(member.object()) => return self.store_in_this(name.clone(), &held),
            // Every tree has `children`, so that name says nothing of who reads it.
            Key::Name(name) if name != "children" => {
                for channel in [Channel::Member, Channel::Foreign] {
                    self.link(&held, Step::Same, &Node::Shared(channel, name.clone()));
                }
            }
            _ => {}
        }
        let whole = self.after(&held, Step::Wrap(key));
        self.store_along(member.object(), whole, links);
    }

    pub fn set(&mut self, member: Option<&ast::MemberExpression>, span: Span) {
        let Some(member) = member else { return };
        let key = match key_of(member) {
            Key::Name(name) => Some(name),
            Key::Index(index) => Some(index.to_string().into()),
            _ => None,
        };
        self.write(value(member.object()), span, Action::Set(key));
    }

    pub fn assign(&mut self, target: &AssignmentTarget, held: &Node, span: Span) {
        let (parts, rest): (Vec<_>, _) = match target {
            AssignmentTarget::AssignmentTargetIdentifier(it) => {
                return self.link(held, Step::Same, &self.variable(&it.name));
            }
            AssignmentTarget::ArrayAssignmentTarget(it) => {
                let parts = it.elements.iter().enumerate();
                (parts.filter_map(|(index, it)| Some((Key::Index(index), it.as_ref()?))).collect(), &it.rest)
            }
            AssignmentTarget::ObjectAssignmentTarget(it) => {
                let parts = it.properties.iter().filter_map(|property| match property {
                    ast::AssignmentTargetProperty::AssignmentTargetPropertyProperty(it) => {
                        Some((property_key(&it.name), &it.binding))
                    }
                    ast::AssignmentTargetProperty::AssignmentTargetPropertyIdentifier(it) => {
                        let name = it.binding.name.as_str();
                        self.read(None, held, Key::Name(name.into()), &self.variable(name));
                        None
                    }
                });
                (parts.collect(), &it.rest)
            }
            _ => {
                let member =
                    target.as_member_expression().or_else(|| target.get_expression()?.get_member_expr());
                member.inspect(|it| self.store_in_member(it, held.clone(), MAX_LINKS));
                return self.set(member, span);
            }
        };
        for (key, target) in parts {
            let part = self.part(None, held, key);
            match target {
                ast::AssignmentTargetMaybeDefault::AssignmentTargetWithDefault(it) => {
                    self.assign(&it.binding, &part, span)
                }
                _ => self.assign(target.to_assignment_target(), &part, span),
            }
        }
        if let Some(rest) = rest {
            let copy = self.after(held, Step::Copy);
            self.assign(&rest.target, &copy, span);
        }
    }

    fn part(&mut self, object: Option<&Expression>, whole: &Node, key: Key) -> Node {
        let part = self.new_part();
        self.read(object, whole, key, &part);
        part
    }

    /// `object` is the source of `held`, if it has one.
    pub fn declare(
        &mut self,
        pattern: &BindingPattern,
        held: &Node,
        object: Option<&Expression>,
        scope: usize,
    ) {
        let (parts, rest): (Vec<_>, _) = match pattern {
            BindingPattern::BindingIdentifier(it) => {
                let name = Name::from(it.name.as_str());
                let variable = &Node::Variable(scope, name.clone());
                self.link(held, Step::Same, variable);
                self.link(&Node::Content(scope, name.clone()), Step::Same, variable);
                self.declared.insert((scope, name));
                return;
            }
            BindingPattern::AssignmentPattern(it) => {
                self.link(&value(&it.right), Step::Same, held);
                return self.declare(&it.left, held, None, scope);
            }
            BindingPattern::ObjectPattern(it) => {
                (it.properties.iter().map(|it| (property_key(&it.key), &it.value)).collect(), &it.rest)
            }
            BindingPattern::ArrayPattern(it) => {
                let parts = it.elements.iter().enumerate();
                (parts.filter_map(|(index, it)| Some((Key::Index(index), it.as_ref()?))).collect(), &it.rest)
            }
        };
        for (key, pattern) in parts {
            let part = self.part(object, held, key);
            self.declare(pattern, &part, None, scope);
        }
        if let Some(rest) = rest {
            let copy = self.after(held, Step::Copy);
            self.declare(&rest.argument, &copy, None, scope);
        }
    }
}
