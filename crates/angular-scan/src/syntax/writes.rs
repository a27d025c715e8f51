//! Changes made inside a value, and the variables that they reach.

use std::cell::LazyCell;

use oxc_ast::ast::{self, Expression};
use oxc_span::Span;

use super::lower::Lower;
use super::{Expr, Kind, Name, Operator};

/// Methods that add to a list or reorder it.
pub const ADDERS: &[&str] = &["push", "unshift", "sort", "reverse"];
pub const REMOVERS: &[&str] = &["splice", "pop", "shift", "fill", "copyWithin"];
/// Methods that give a list of the same objects.
pub const COPIERS: &[&str] = &["filter", "slice", "concat", "sort", "reverse", "toSorted", "toReversed"];

/// Of a chain of members and calls.
pub const MAX_LINKS: usize = 16;

#[derive(Clone)]
pub struct Write {
    pub span: Span,
    /// The keys that lead to the object or list that is changed. `None` is any key.
    pub steps: Vec<Option<Name>>,
    pub action: Action,
}

#[derive(Clone)]
pub enum Action {
    /// Assigns or deletes this key, or any.
    Set(Option<Name>),
    Add,
    Reorder,
    /// Adds these items, a spread, at the end.
    Append(Expr),
    Remove,
    /// Gives it to this function, as the argument at this position.
    Pass(Expr, usize),
    /// The same, as an item of a list written in the call: `prefix([a, b])`.
    PassInList(Expr, usize),
}

#[derive(Clone)]
pub enum Target {
    Variable(Name),
    Argument(usize),
}

impl Action {
    /// What a list's method does to it.
    pub fn of_method(name: &str) -> Option<Self> {
        match name {
            "reverse" | "sort" => Some(Self::Reorder),
            _ if ADDERS.contains(&name) => Some(Self::Add),
            _ => REMOVERS.contains(&name).then_some(Self::Remove),
        }
    }
}

impl Write {
    pub fn into_expr(self) -> Expr {
        Expr::new(self.span, Kind::Written(Box::new(self)))
    }

    /// The same write, seen from what holds the value under `key`.
    pub fn under(&self, key: Option<Name>) -> Self {
        let mut write = self.clone();
        write.steps.insert(0, key);
        write
    }

    /// The write as each variable that `value` is taken from sees it.
    pub fn through(&self, value: &Expr) -> Vec<(Target, Self)> {
        let in_item = || {
            let steps = self.steps.get(1..)?.to_vec();
            Some(Self { steps, ..self.clone() })
        };
        // A copy shares its items with the original, and nothing else.
        let in_copy_of = |list: &Expr| match in_item() {
            Some(write) => write.under(None).through(list),
            None if matches!(self.action, Action::Pass(..)) => self.through(list),
            None => Vec::new(),
        };
        match &value.kind {
            Kind::Name(name) => vec![(Target::Variable(name.clone()), self.clone())],
            Kind::Argument(index) => vec![(Target::Argument(*index), self.clone())],
            Kind::Member(parts) => self.under(key_of(&parts[1])).through(&parts[0]),
            Kind::Binary(Operator::Default | Operator::Or | Operator::Nullish, sides) => {
                sides.iter().flat_map(|side| self.through(side)).collect()
            }
            Kind::Conditional(parts) => parts[1..].iter().flat_map(|side| self.through(side)).collect(),
            Kind::Array(items) => {
                let is_any = matches!(self.steps.first(), Some(None));
                let each = |item: &Expr| match &item.kind {
                    Kind::Spread(list) => in_copy_of(list),
                    Kind::Name(_) | Kind::Member(_) if is_any => {
                        in_item().map(|write| write.through(item)).unwrap_or_default()
                    }
                    Kind::Name(_) | Kind::Member(_)
                        if let ([], Action::Pass(callee, index)) = (&self.steps[..], &self.action) =>
                    {
                        Self { action: Action::PassInList(callee.clone(), *index), ..self.clone() }
                            .through(item)
                    }
                    _ => Vec::new(),
                };
                items.iter().flat_map(each).collect()
            }
            Kind::Call(parts) => {
                let Kind::Member(callee) = &parts[0].kind else { return Vec::new() };
                match (key_of(&callee[1]).as_deref(), parts.get(1)) {
                    (Some("find" | "findLast" | "at"), _) => self.under(None).through(&callee[0]),
                    (Some("values"), Some(object)) => in_copy_of(object),
                    (Some(method), _) if COPIERS.contains(&method) => in_copy_of(&callee[0]),
                    _ => Vec::new(),
                }
            }
            _ => Vec::new(),
        }
    }
}

/// The variable that `a.b[0]` or `a.filter(f).at(0)` starts from.
pub fn source_of<'a>(node: &Expression<'a>) -> Option<&'a str> {
    let start = links_of(node).take(MAX_LINKS).last()?;
    Some(start.get_identifier_reference()?.name.as_str())
}

/// A chain of members and calls, from its end to its start.
pub fn links_of<'n, 'a>(node: &'n Expression<'a>) -> impl Iterator<Item = &'n Expression<'a>> {
    std::iter::successors(Some(node), |it| {
        it.get_member_expr().map(|it| it.object()).or_else(|| Some(&call_of(it)?.callee))
    })
}

fn key_of(key: &Expr) -> Option<Name> {
    match &key.kind {
        Kind::Text(text) => Some(text.clone()),
        Kind::Number(number) => Some(number.to_string().into()),
        _ => None,
    }
}

/// The call that an expression is, with or without `?.`.
pub fn call_of<'n, 'a>(node: &'n Expression<'a>) -> Option<&'n ast::CallExpression<'a>> {
    match node.get_inner_expression() {
        Expression::CallExpression(it) => Some(&**it),
        Expression::ChainExpression(it) => match &it.expression {
            ast::ChainElement::CallExpression(it) => Some(&**it),
            _ => None,
        },
        _ => None,
    }
}

/// The member that an expression assigns or deletes.
pub fn member_set_by<'n, 'a>(node: &'n Expression<'a>) -> Option<(&'n ast::MemberExpression<'a>, Span)> {
    match node.get_inner_expression() {
        Expression::AssignmentExpression(it) => Some((it.left.as_member_expression()?, it.span)),
        Expression::UpdateExpression(it) => Some((it.argument.as_member_expression()?, it.span)),
        Expression::UnaryExpression(it) if it.operator == ast::UnaryOperator::Delete => {
            Some((it.argument.get_member_expr()?, it.span))
        }
        _ => None,
    }
}

impl Lower<'_> {
    /// What the expression itself writes, without its callbacks.
    pub fn writes(&self, node: &Expression) -> Vec<(Target, Write)> {
        let lower = Lower::new(&[]).without_functions();
        let write = |span, action, value: &Expr| Write { span, steps: Vec::new(), action }.through(value);
        if let Some((member, span)) = member_set_by(node) {
            let Kind::Member(parts) = lower.member(member) else { return Vec::new() };
            return write(span, Action::Set(key_of(&parts[1])), &parts[0]);
        }
        let Some(call) = call_of(node) else { return Vec::new() };
        let member = call.callee.get_member_expr();
        let method = member.and_then(|it| it.static_property_name()).unwrap_or_default();
        let mut arguments = call.arguments.iter().map(|it| lower.argument(it));
        match member.map(|it| it.object()) {
            Some(list) if let Some(action) = Action::of_method(method) => {
                write(call.span, action, &lower.expr(list))
            }
            Some(object) if object.is_specific_id("Object") && method == "assign" => {
                let Some(target) = arguments.next() else { return Vec::new() };
                let keys = arguments.flat_map(|source| match &source.kind {
                    Kind::Object(fields) => fields.iter().map(|(key, _)| key_of(key.as_ref()?)).collect(),
                    _ => vec![None],
                });
                keys.flat_map(|key| write(call.span, Action::Set(key), &target)).collect()
            }
            _ if matches!(method, "concat" | "includes" | "indexOf") => Vec::new(),
            _ => {
                // A chain's callee is long, and most calls are given no variable.
                let callee = LazyCell::new(|| lower.expr(&call.callee));
                let may_be_shared = |it: &Expr| {
                    !matches!(it.kind, Kind::Opaque | Kind::This | Kind::Text(_) | Kind::Object(_))
                };
                let pass = |(index, it)| write(call.span, Action::Pass(Expr::clone(&callee), index), &it);
                arguments.enumerate().filter(|(_, it)| may_be_shared(it)).flat_map(pass).collect()
            }
        }
    }
}
