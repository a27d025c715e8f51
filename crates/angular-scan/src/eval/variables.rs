//! A variable's value where it is read, after the changes that count there.

use std::rc::Rc;

use super::value::{Frame, Scope};
use super::{Api, Evaluator, Term, Value};
use crate::syntax::{Binding, Expr, Kind, find_binding};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    /// The reader keeps the value itself, so it sees a later `push`, but no later assignment.
    Shared,
    /// The reader takes parts out, as a spread does, so it sees nothing later.
    Now,
}

impl<'p> Evaluator<'p> {
    /// For an expression whose parts are taken out where it stands.
    pub(super) fn value_now(&self, term: &Term<'p>) -> Value<'p> {
        match &term.expr.kind {
            Kind::Name(name) if term.known.is_none() => {
                self.bounded(|| self.value(&self.lookup(term, name, Reading::Now))).unwrap_or(Value::Unknown)
            }
            _ => self.value(term),
        }
    }

    pub(super) fn lookup(&self, term: &Term<'p>, name: &'p str, reading: Reading) -> Term<'p> {
        let (file, mut is_in_function) = (term.file(), false);
        for frame in term.scope.frames() {
            if let Some((_, so_far)) = frame.so_far.as_ref().filter(|(changed, _)| *changed == name) {
                return so_far.clone();
            }
            if let Some(binding) = find_binding(frame.bindings, name) {
                let count = changes_before(binding, term.expr, reading).filter(|_| !is_in_function);
                return self.bound(binding, Scope { file, frame: Some(frame.clone()) }, count);
            }
            is_in_function |= frame.arguments.is_some();
        }
        let Some(binding) = file.module().binding(name) else {
            return term.with(Value::External(Api { module: "", name, member: None }));
        };
        let is_deferred = || {
            is_in_function || file.module().deferred.iter().any(|it| it.contains_inclusive(term.expr.span))
        };
        let scope = Scope { file, frame: None };
        self.bound(binding, scope, changes_before(binding, term.expr, reading).filter(|_| !is_deferred()))
    }

    /// After its first `count` changes, or all. Those that are not followed count wherever they stand.
    fn bound(&self, binding: &'p Binding, scope: Scope<'p>, count: Option<usize>) -> Term<'p> {
        let first = Term { expr: &binding.value, scope, known: None };
        if binding.changes.is_empty() {
            return first;
        }
        let (earlier, later) = binding.changes.split_at(count.unwrap_or(binding.changes.len()));
        let changes = earlier.iter().chain(later.iter().filter(|it| !is_followed(it)));
        let change = |so_far: Term<'p>, expr: &'p Expr| {
            if expr.is_write() {
                let before = self.value(&so_far);
                return so_far.with(self.written(&before, &first.part(expr), &[]).unwrap_or(before));
            }
            let so_far = Some((binding.name.as_str(), so_far));
            let frame = Frame { parent: first.scope.frame.clone(), bindings: &[], arguments: None, so_far };
            let term =
                Term { expr, scope: Scope { file: first.file(), frame: Some(Rc::new(frame)) }, known: None };
            term.with(self.value(&term))
        };
        let before = changes.clone().all(Expr::is_write).then(|| self.value(&first));
        if before.as_ref().is_some_and(|it| it.identity().is_none()) {
            return first;
        }
        let start = Term { known: before.clone(), ..first.clone() };
        let last = || {
            let exact =
                binding.changes.iter().filter(|it| !matches!(it.kind, Kind::Written(_) | Kind::Assigned(_)));
            exact.for_each(|it| self.note_followed(&first.part(it)));
            self.value(&changes.fold(start, change))
        };
        let is_top_level = first.scope.frame.is_none();
        let after = if is_top_level {
            self.once(binding.changes.as_ptr().addr() + earlier.len(), last)
        } else {
            last()
        };
        // A value that no write touched keeps the way to its origin.
        if before.is_some_and(|it| it.identity() == after.identity()) { first } else { first.with(after) }
    }
}

fn is_followed(change: &Expr) -> bool {
    !matches!(change.kind, Kind::Written(_) | Kind::Mutated(_))
}

/// How many of the variable's changes a read sees, unless it sees all.
fn changes_before(binding: &Binding, read: &Expr, reading: Reading) -> Option<usize> {
    let is_unseen = |change: &Expr| {
        let hides = if reading == Reading::Now {
            is_followed(change)
        } else {
            matches!(change.kind, Kind::Assigned(_))
        };
        hides && change.span.start >= read.span.end
    };
    // An export has the span of its declaration, and is read at the end.
    binding.changes.iter().position(is_unseen).filter(|_| read.span != binding.value.span)
}
