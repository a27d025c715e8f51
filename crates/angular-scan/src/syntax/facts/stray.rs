//! The changes to top-level variables that are no statement of the top level: in functions, and nested calls.

use oxc_ast::ast::{self, Expression, Statement};
use oxc_span::Span;

use super::{Facts, Mention};
use crate::syntax::Kind;
use crate::syntax::changes::Change;
use crate::syntax::lower::{Lower, root_name};
use crate::syntax::writes::{Action, Write, call_of, member_set_by, source_of};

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
                        if let Some(source) = source_of(value).filter(|it| !aliased.contains(it)) {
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

    /// Notes what is written inside the file's own top-level variable that `subject` is taken from, if there is one.
    fn note_writes(
        &mut self,
        subject: &Expression<'a>,
        changes: impl Fn(&Lower) -> Vec<Change>,
    ) -> Option<()> {
        let name = source_of(subject)?;
        let binding = self.module.binding(name).filter(|it| {
            !matches!(it.value.kind, Kind::Class | Kind::Text(_) | Kind::Function(_) | Kind::Imported(..))
        })?;
        let is_followed = |write: &Write| {
            let is_noted = binding.changes.iter().any(|it| it.span.contains_inclusive(write.span));
            match write.action {
                Action::Add | Action::Reorder => write.steps.is_empty() || is_noted || self.functions == 0,
                Action::Pass(..) | Action::PassInList(..) => is_noted,
                _ => is_noted || self.functions == 0,
            }
        };
        let writes = changes(&Lower::new(&self.locals)).into_iter().filter_map(|it| it.write_to(name));
        let strays: Vec<_> = writes.filter(|it| !is_followed(it)).collect();
        self.mentions.extend(strays.into_iter().map(|it| (name, Mention::Change(Change::inside(name, it)))));
        Some(())
    }
}
