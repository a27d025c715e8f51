//! What statements do to variables: `push` in a loop becomes a `flatMap`, and what is not followed a write.

use std::cell::LazyCell;

use oxc_ast::ast::{self, Declaration, Expression, Statement};
use oxc_span::{GetSpan, Span};
use rustc_hash::FxHashMap;

use super::blocks::{may_jump, scoped};
use super::lower::{Lower, root_name};
use super::writes::{Action, REMOVERS, Target, Write, call_of};
use super::{Binding, Block, Expr, Kind, Name};

/// How many variables in a row a write is traced back through.
const MAX_ALIASES: usize = 8;

/// What a statement does to a variable.
pub struct Change {
    name: Name,
    effect: Effect,
    /// For `Append` and `Prepend`, the list of new items.
    value: Expr,
}

#[derive(PartialEq)]
enum Effect {
    /// Gives the variable another value.
    Assign,
    /// Changes the value in place, to this.
    Replace,
    Append,
    Prepend,
    /// Appends to the list that these keys lead to, as in `routes[0].children.push(…)`.
    AppendAt(Vec<Option<Name>>),
    /// A write inside the variable's value. If the variable itself gets the exact change, it is for aliases only.
    Write {
        is_followed: bool,
    },
    /// A write inside the argument at this position.
    WriteArgument(usize),
}

impl Change {
    /// A change at `span` whose outcome is not known.
    pub fn unknown(name: &str, span: Span) -> Self {
        let value = Expr::new(span, Kind::Mutated(Box::new(Expr::name(span, name))));
        Self { name: name.into(), effect: Effect::Replace, value }
    }

    fn write((target, write): (Target, Write)) -> Self {
        let (name, effect) = match target {
            Target::Variable(name) => (name, Effect::Write { is_followed: false }),
            Target::Argument(index) => (Name::default(), Effect::WriteArgument(index)),
        };
        Self { name, effect, value: write.into_expr() }
    }

    /// The write, if it is one inside the variable `name`.
    pub fn write_to(self, name: &str) -> Option<Write> {
        let Kind::Written(write) = self.value.kind else { return None };
        (self.name == name).then_some(*write)
    }

    pub fn inside(name: &str, write: Write) -> Self {
        Self::write((Target::Variable(name.into()), write))
    }

    pub fn only_if(mut self, test: &Expr, holds: bool) -> Self {
        if self.value.is_write() {
            return self;
        }
        let span = self.value.span;
        let unchanged = match self.effect {
            Effect::Assign | Effect::Replace => Expr::name(span, &self.name),
            _ => Expr::new(span, Kind::Array(Box::new([]))),
        };
        let (yes, no) = if holds { (self.value, unchanged) } else { (unchanged, self.value) };
        self.value = Expr { span, ..Expr::conditional(test.clone(), yes, no) };
        self
    }

    fn for_each(mut self, list: &Expr, bindings: &[Binding]) -> Vec<Self> {
        let span = self.value.span;
        if let Kind::Written(write) = &self.value.kind {
            let writes = match self.effect {
                Effect::WriteArgument(0) => write.under(None).through(list),
                Effect::WriteArgument(2) => write.through(list),
                Effect::WriteArgument(_) => Vec::new(),
                _ => return vec![self],
            };
            return writes.into_iter().map(Self::write).collect();
        }
        if self.effect != Effect::Append {
            return vec![Self::unknown(&self.name, span)];
        }
        let body = Kind::Function(Box::new(Block {
            bindings: bindings.to_vec(),
            result: self.value,
            writes: Vec::new(),
        }));
        let flat_map = Expr::member(span, list.clone(), Expr::text(span, "flatMap"));
        self.value = Expr::new(span, Kind::Call(Box::new([flat_map, Expr::new(span, body)])));
        vec![self]
    }
}

/// Sorts the bindings and gives them their changes. Returns the changes to other variables.
pub fn settle(bindings: &mut [Binding], changes: Vec<Change>) -> Vec<Change> {
    bindings.sort_by(|a, b| a.name.cmp(&b.name));
    let mut outer = Vec::new();
    for change in changes {
        give(bindings, change, &mut Vec::new(), &mut outer);
    }
    outer
}

/// A write also goes to the variables that its own was taken from, once to each.
fn give(bindings: &mut [Binding], change: Change, seen: &mut Vec<usize>, outer: &mut Vec<Change>) {
    let Ok(index) = bindings.binary_search_by(|it| it.name.cmp(&change.name)) else {
        return outer.push(change);
    };
    if let Kind::Written(write) = &change.value.kind
        && seen.len() < MAX_ALIASES
        && !seen.contains(&index)
    {
        seen.push(index);
        for source in write.through(&bindings[index].value) {
            give(bindings, Change::write(source), seen, outer);
        }
        seen.pop();
    }
    let span = change.value.span;
    bindings[index].changes.push(match change.effect {
        Effect::Write { is_followed: true } => return,
        Effect::Append => joined(Expr::name(span, &change.name), vec![change.value]),
        Effect::Prepend => joined(change.value, vec![Expr::name(span, &change.name)]),
        Effect::AppendAt(steps) => {
            Write { span, steps, action: Action::Append(change.value.spread()) }.into_expr()
        }
        Effect::Assign => Expr::new(span, Kind::Assigned(Box::new(change.value))),
        _ => change.value,
    });
}

/// The items of one list, then those of the others.
fn joined(first: Expr, others: Vec<Expr>) -> Expr {
    let Some(last) = others.last() else { return first };
    let span = first.span.merge(last.span);
    Expr::new(span, Kind::Array(std::iter::once(first).chain(others).map(Expr::spread).collect()))
}

pub fn argument_writes(changes: Vec<Change>) -> Vec<(usize, Expr)> {
    let write =
        |it: Change| if let Effect::WriteArgument(at) = it.effect { Some((at, it.value)) } else { None };
    changes.into_iter().filter_map(write).collect()
}

impl Lower<'_> {
    pub fn changes(&self, statement: &Statement) -> Vec<Change> {
        let unknown = |inner: &[Statement]| -> Vec<Change> {
            let changes = self.block_changes(inner);
            let blur = |it: Change| {
                if it.value.is_write() { it } else { Change::unknown(&it.name, statement.span()) }
            };
            changes.into_iter().map(blur).collect()
        };
        let changes = || match statement {
            Statement::ExpressionStatement(it) => self.effects(&it.expression),
            Statement::BlockStatement(it) => self.block_changes(&it.body),
            Statement::IfStatement(it) => {
                let yes = self.changes(&it.consequent).into_iter().map(|change| (change, true));
                let no = it.alternate.iter().flat_map(|it| self.changes(it)).map(|change| (change, false));
                yes.chain(no).map(|(change, holds)| change.only_if(&self.expr(&it.test), holds)).collect()
            }
            Statement::ForOfStatement(it) => {
                let mut bindings = Vec::new();
                if let ast::ForStatementLeft::VariableDeclaration(left) = &it.left {
                    for item in &left.declarations {
                        self.pattern(&item.id, Expr::new(item.span, Kind::Argument(0)), &mut bindings);
                    }
                }
                let mut changes = settle(&mut bindings, self.changes(&it.body));
                if may_jump(&it.body, |jump| !matches!(jump, Statement::ContinueStatement(_))) {
                    let goes_on = Expr::opaque(it.span);
                    changes = changes.into_iter().map(|change| change.only_if(&goes_on, true)).collect();
                }
                self.repeated(changes, &it.right, &bindings)
            }
            Statement::ForStatement(it) => unknown(std::slice::from_ref(&it.body)),
            Statement::ForInStatement(it) => unknown(std::slice::from_ref(&it.body)),
            Statement::WhileStatement(it) => unknown(std::slice::from_ref(&it.body)),
            Statement::DoWhileStatement(it) => unknown(std::slice::from_ref(&it.body)),
            Statement::TryStatement(it) => unknown(&it.block.body),
            Statement::SwitchStatement(it) => {
                it.cases.iter().flat_map(|it| unknown(&it.consequent)).collect()
            }
            _ => Vec::new(),
        };
        self.nested(changes).unwrap_or_default()
    }

    fn block_changes(&self, statements: &[Statement]) -> Vec<Change> {
        let mut bindings = Vec::new();
        let changes = self.locals_of(statements, &mut bindings);
        let enclose = |it: Change| {
            if it.value.is_write() { it } else { Change { value: scoped(bindings.clone(), it.value), ..it } }
        };
        changes.into_iter().map(enclose).collect()
    }

    /// The changes in a declaration such as `const last = list.pop()` or `const all = prefix(list)`.
    pub fn initializer_changes(&self, statement: &Statement) -> Vec<Change> {
        let declaration = match statement {
            Statement::ExportDeclaration(it) => Some(&it.declaration),
            _ => statement.as_declaration(),
        };
        let Some(Declaration::VariableDeclaration(all)) = declaration else { return Vec::new() };
        let values = all.declarations.iter().filter_map(|it| it.init.as_ref());
        let may_write = |it: &&Expression| {
            let Some(call) = call_of(it) else { return false };
            let method = call.callee.get_member_expr().and_then(|it| it.static_property_name());
            method.map_or(call.callee.is_identifier_reference(), |method| REMOVERS.contains(&method))
        };
        values.filter(may_write).flat_map(|it| self.writes(it)).map(Change::write).collect()
    }

    pub fn effects(&self, node: &Expression) -> Vec<Change> {
        let inner = |node: &Expression| self.nested(|| self.effects(node)).unwrap_or_default();
        let only_if = |test: &Expression, node: &Expression, holds: bool| -> Vec<Change> {
            inner(node).into_iter().map(|it| it.only_if(&self.expr(test), holds)).collect()
        };
        let followed = match node.get_inner_expression() {
            Expression::SequenceExpression(it) => return it.expressions.iter().flat_map(inner).collect(),
            Expression::LogicalExpression(it) => {
                return only_if(&it.left, &it.right, it.operator == ast::LogicalOperator::And);
            }
            Expression::ConditionalExpression(it) => {
                let mut changes = only_if(&it.test, &it.consequent, true);
                changes.extend(only_if(&it.test, &it.alternate, false));
                return changes;
            }
            Expression::AssignmentExpression(it) => self.assignment(it),
            Expression::UpdateExpression(it)
                if let ast::SimpleAssignmentTarget::AssignmentTargetIdentifier(target) = &it.argument =>
            {
                Some(Change::unknown(&target.name, it.span))
            }
            _ => match call_of(node).and_then(|call| self.callback_effects(call)) {
                Some(changes) => return changes,
                None => call_of(node).and_then(|call| self.addition(call)),
            },
        };
        let mut changes: Vec<_> = self.writes(node).into_iter().map(Change::write).collect();
        if followed.is_some() {
            changes.iter_mut().for_each(|it| it.effect = Effect::Write { is_followed: true });
        }
        changes.extend(followed);
        changes
    }

    fn assignment(&self, node: &ast::AssignmentExpression) -> Option<Change> {
        let (span, is_plain) = (node.span, node.operator == ast::AssignmentOperator::Assign);
        if let ast::AssignmentTarget::AssignmentTargetIdentifier(it) = &node.left {
            let value = if is_plain { self.expr(&node.right) } else { Expr::opaque(span) };
            return Some(Change { name: it.name.as_str().into(), effect: Effect::Assign, value });
        }
        let member = node.left.as_member_expression()?;
        let (name, _) = root_name(member.object())?;
        match member.static_property_name() {
            Some(key) if is_plain && key != "length" && member.object().is_specific_id(name) => {
                let fields =
                    [(None, Expr::name(span, name)), (Some(Expr::text(span, key)), self.expr(&node.right))];
                let value = Expr::new(span, Kind::Object(Box::new(fields)));
                Some(Change { name: name.into(), effect: Effect::Replace, value })
            }
            _ => None,
        }
    }

    fn callback_effects(&self, call: &ast::CallExpression) -> Option<Vec<Change>> {
        let member = call.callee.get_member_expr()?;
        if !matches!(member.static_property_name()?, "forEach" | "map") {
            return None;
        }
        let (parameters, changes) = match call.arguments.first()?.as_expression()?.get_inner_expression() {
            Expression::ArrowFunctionExpression(each) => match &each.body {
                ast::ArrowFunctionBody::FunctionBody(body) => {
                    (&each.params, self.block_changes(&body.statements))
                }
                body => (&each.params, self.effects(body.to_expression())),
            },
            Expression::FunctionExpression(each) => {
                (&each.params, self.block_changes(&each.body.as_ref()?.statements))
            }
            named => {
                let action = Action::Pass(self.expr(named), 0);
                let write = Write { span: call.span, steps: vec![None], action };
                return Some(
                    write.through(&self.expr(member.object())).into_iter().map(Change::write).collect(),
                );
            }
        };
        let mut bindings = self.parameters(parameters);
        let changes = settle(&mut bindings, changes);
        Some(self.repeated(changes, member.object(), &bindings))
    }

    /// The changes of a loop's body, made for each item. Pushes to one list keep their order.
    fn repeated(&self, body: Vec<Change>, list: &Expression, bindings: &[Binding]) -> Vec<Change> {
        let mut changes: Vec<(Change, Vec<Expr>)> = Vec::new();
        let mut first_pushes = FxHashMap::default();
        for change in body {
            let first = (change.effect == Effect::Append)
                .then(|| *first_pushes.entry(change.name.clone()).or_insert(changes.len()));
            match first.and_then(|index| changes.get_mut(index)) {
                Some((_, more)) => more.push(change.value),
                None => changes.push((change, Vec::new())),
            }
        }
        let merged =
            |(first, more): (Change, Vec<Expr>)| Change { value: joined(first.value, more), ..first };
        let list = LazyCell::new(|| self.expr(list));
        changes.into_iter().map(merged).flat_map(|it| it.for_each(&list, bindings)).collect()
    }

    fn addition(&self, call: &ast::CallExpression) -> Option<Change> {
        let member = call.callee.get_member_expr()?;
        let method = member.static_property_name().filter(|it| matches!(*it, "push" | "unshift"))?;
        let (name, _) = root_name(member.object())?;
        let effect = match (method, member.object().is_specific_id(name)) {
            ("push", true) => Effect::Append,
            (_, true) => Effect::Prepend,
            ("push", false) => {
                let addition = Write { span: call.span, steps: Vec::new(), action: Action::Add };
                let (_, Write { steps, .. }) = addition.through(&self.expr(member.object())).pop()?;
                steps.iter().all(Option::is_some).then_some(Effect::AppendAt(steps))?
            }
            _ => return None,
        };
        let items = Kind::Array(call.arguments.iter().map(|it| self.argument(it)).collect());
        Some(Change { name: name.into(), effect, value: Expr::new(call.span, items) })
    }
}
