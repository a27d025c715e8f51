//! The changes to top-level variables that are no statement of the top level: in functions, and nested calls.

use oxc_ast::ast::{self, Expression, Statement};
use oxc_span::Span;

use super::{Facts, Mention};
use crate::syntax::changes::Change;
use crate::syntax::lower::{Lower, member_name, root_name};
use crate::syntax::writes::{Action, THIS, Write, call_of, member_set_by, returned_by};
use crate::syntax::{Binding, Detail, Kind, Name, is_framework};

/// Of a chain of members and calls.
const MAX_LINKS: usize = 16;
/// Of a list that is written in a call, since the call is lowered again for each.
const MAX_ITEMS: usize = 100;

impl<'a> Facts<'a, '_> {
    pub(super) fn note_change(&mut self, name: &'a str, span: Span) -> Option<()> {
        let binding = self.module.binding(name).filter(|_| self.functions > 0)?;
        let is_followed = binding.changes.iter().any(|change| match &change.kind {
            Kind::Written(write) => write.span == span,
            _ => change.span.contains_inclusive(span),
        });
        if !is_followed && !matches!(binding.value.kind, Kind::Imported(..) | Kind::Class) {
            self.mentions.push((name, Mention::Change(Change::unknown(name, span))));
        }
        Some(())
    }

    pub(super) fn note_expression(&mut self, node: &Expression<'a>) {
        let effects = |lower: &Lower| lower.effects(node);
        match node {
            Expression::AssignmentExpression(_)
            | Expression::UpdateExpression(_)
            | Expression::UnaryExpression(_) => {
                member_set_by(node).and_then(|(member, _)| self.note_writes(member.object(), effects));
            }
            Expression::CallExpression(_) | Expression::ChainExpression(_) => {
                let Some(call) = call_of(node).filter(|call| !self.is_framework_call(call)) else { return };
                let receiver = call.callee.get_member_expr().map(|it| it.object());
                for subject in call.arguments.iter().filter_map(|it| it.as_expression()).chain(receiver) {
                    let items = if let Expression::ArrayExpression(list) = subject {
                        &list.elements[..]
                    } else {
                        &[]
                    };
                    for subject in
                        items.iter().filter_map(|it| it.as_expression()).take(MAX_ITEMS).chain([subject])
                    {
                        self.note_writes(subject, effects);
                    }
                }
            }
            _ => {}
        }
    }

    /// The writes through a loop's variable, and through a local one: `const first = routes[0]`.
    pub(super) fn note_statements(&mut self, statements: &[Statement<'a>]) {
        let mut aliased = Vec::new();
        for statement in statements {
            match statement {
                Statement::ForOfStatement(each) => {
                    self.note_writes(&each.right, |lower| lower.changes(statement));
                }
                Statement::VariableDeclaration(all) if self.functions > 0 => {
                    for value in all.declarations.iter().filter_map(|it| it.init.as_ref()) {
                        if let Some(source) = Source::of(value).filter(|it| !aliased.contains(it)) {
                            let changes = |lower: &Lower| lower.locals_of(statements, &mut Vec::new());
                            aliased.extend(self.note_writes(value, changes).map(|()| source));
                        }
                    }
                }
                _ => {}
            }
        }
    }

    /// The framework changes nothing that it is given.
    fn is_framework_call(&self, call: &ast::CallExpression) -> bool {
        root_name(&call.callee).is_some_and(|(name, _)| self.module.is_from_framework(name))
    }

    /// A top-level name whose value may be routes, or give them.
    pub(super) fn traced_binding(&self, name: &str) -> Option<&Binding> {
        self.module.binding(name).filter(|it| match it.value.kind {
            Kind::Class | Kind::Text(_) => false,
            Kind::Function(_) => returned_by(&it.value).next().is_some(),
            Kind::Imported(request, _) => !is_framework(&self.module.requests[request as usize]),
            _ => true,
        })
    }

    /// Notes what is written inside the top-level variable that `subject` is taken from, if there is one.
    fn note_writes(
        &mut self,
        subject: &Expression<'a>,
        changes: impl Fn(&Lower) -> Vec<Change>,
    ) -> Option<()> {
        let source = Source::of(subject)?;
        let writes = |facts: &Self| -> Vec<Write> {
            let changes = changes(&Lower::new(&facts.locals));
            changes.into_iter().filter_map(|it| it.write_to(source.variable)).collect()
        };
        let behind: Vec<_> = self.fields_behind(&source).map(|it| it.source.clone()).collect();
        if behind.is_empty() {
            return self.note_writes_to(&source, false, writes);
        }
        for (index, variable) in behind.iter().enumerate() {
            self.note_writes_to(variable, true, |facts| {
                let field = facts.fields_behind(&source).nth(index);
                writes(facts).iter().filter_map(|it| Some(field?.pass_on(it))).flatten().collect()
            });
        }
        Some(())
    }

    fn note_writes_to(
        &mut self,
        source: &Source<'a>,
        is_through_field: bool,
        writes: impl FnOnce(&Self) -> Vec<Write>,
    ) -> Option<()> {
        let name = source.variable;
        let binding = self.traced_binding(name)?;
        let is_import = matches!(binding.value.kind, Kind::Imported(..));
        if let (Kind::Imported(_, exported), Detail::Usual) = (&binding.value.kind, self.detail) {
            let member = source.member.clone().filter(|_| exported.is_empty());
            self.module.touched_imports.push((name.into(), member));
            return Some(());
        }
        let is_followed = |write: &Write| {
            let is_noted = binding.changes.iter().any(|it| it.span.contains_inclusive(write.span));
            match write.action {
                _ if is_through_field => false,
                // A file that mounts an imported list sees its own additions.
                Action::Add if is_import => {
                    (is_noted || self.functions == 0) && self.imports_any(&["provideRouter", "RouterModule"])
                }
                Action::Add => write.steps.is_empty() || is_noted || self.functions == 0,
                Action::Pass(..) | Action::PassInList(..) => is_noted && !is_import,
                _ => (is_noted || self.functions == 0) && !is_import,
            }
        };
        let strays: Vec<_> = writes(self).into_iter().filter(|it| !is_followed(it)).collect();
        self.mentions.extend(strays.into_iter().map(|it| (name, Mention::Change(Change::inside(name, it)))));
        Some(())
    }
}

/// What `a.b[0]`, `a()[0]` or `a.filter(f).at(0)` starts from.
#[derive(Clone, PartialEq)]
pub(super) struct Source<'a> {
    pub variable: &'a str,
    /// The first that is taken.
    pub member: Option<Name>,
}

impl<'a> Source<'a> {
    pub fn of(mut node: &Expression<'a>) -> Option<Self> {
        let mut taken = None;
        for _ in 0..MAX_LINKS {
            let variable = match node.get_inner_expression() {
                Expression::Identifier(it) => it.name.as_str(),
                Expression::ThisExpression(_) => THIS,
                _ => {
                    taken = node.get_member_expr();
                    node = taken.map(|it| it.object()).or_else(|| Some(&call_of(node)?.callee))?;
                    continue;
                }
            };
            return Some(Self { variable, member: taken.and_then(member_name) });
        }
        None
    }
}
