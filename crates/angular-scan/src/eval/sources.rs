//! Goes back from a value to the expressions that it is made from.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::{Evaluator, Term, enter};
use crate::syntax::{Expr, Kind};

/// Of the expressions that are looked at for one value.
const MAX_STEPS: usize = 5000;

pub(super) struct Source<'p> {
    pub term: Term<'p>,
    /// Whether the value only has its parts, as `[...source]` and `source.filter(f)` do.
    pub is_copied: bool,
}

impl<'p> Evaluator<'p> {
    /// Of a list or an object.
    pub(super) fn sources(&self, term: &Term<'p>) -> Vec<Source<'p>> {
        let (mut pending, mut sources) = (vec![(term.clone(), false)], Vec::new());
        let mut seen = FxHashSet::default();
        for _ in 0..MAX_STEPS {
            let Some((term, is_copied)) = pending.pop() else { break };
            let term = term.part(term.expr);
            let behind = self.behind(&term);
            pending.extend(behind.iter().map(|it| (it.clone(), is_copied)));
            if behind.is_empty() && seen.insert(term.place()) {
                pending.extend(copied_by(term.expr).into_iter().map(|it| (term.part(it), true)));
                sources.push(Source { term, is_copied });
            }
        }
        sources
    }

    /// Of a text: each object that a part of it is read from, with the key.
    pub(super) fn members_behind(&self, term: &Term<'p>) -> Vec<(Term<'p>, Cow<'p, str>)> {
        let (mut pending, mut members) = (vec![term.clone()], Vec::new());
        for _ in 0..MAX_STEPS {
            let Some(term) = pending.pop() else { break };
            match &term.expr.kind {
                _ if term.known.is_some() => continue,
                Kind::Concat(parts) | Kind::Call(parts) => {
                    pending.extend(parts.iter().map(|it| term.part(it)))
                }
                Kind::Member(parts) => {
                    let (object, key) = (term.part(&parts[0]), self.value(&term.part(&parts[1])).printed());
                    let key = key.filter(|_| self.value(&object).identity().is_some());
                    members.extend(key.map(|key| (object.clone(), key)));
                    pending.push(object);
                }
                _ => {}
            }
            pending.extend(self.behind(&term));
        }
        members
    }

    /// The expressions, one step back, that may give the same value.
    fn behind(&self, term: &Term<'p>) -> Vec<Term<'p>> {
        match &term.expr.kind {
            Kind::Conditional(parts) => parts[1..].iter().map(|it| term.part(it)).collect(),
            Kind::Binary(_, sides) => sides.iter().map(|it| term.part(it)).collect(),
            Kind::Scoped(block) => vec![enter(block, &term.scope, None)],
            Kind::Spread(list) => vec![term.part(list)],
            Kind::Call(_) => Vec::from_iter(self.returned(term)),
            _ => Vec::from_iter(self.referent(term).filter(|it| !std::ptr::eq(it.expr, term.expr))),
        }
    }

    /// The result of a call to one of the project's functions, or to `then`.
    fn returned(&self, call: &Term<'p>) -> Option<Term<'p>> {
        let (callee, arguments) = call.expr.as_call()?;
        let arguments = self.expand(call, arguments)?;
        match &callee.kind {
            Kind::Member(parts) if self.text(&call.part(&parts[1])).as_deref() == Some("then") => {
                self.apply(arguments.first()?, vec![call.part(&parts[0])])
            }
            _ => self.apply(&call.part(callee), arguments),
        }
    }
}

fn copied_by(expr: &Expr) -> Vec<&Expr> {
    match &expr.kind {
        Kind::Array(items) => items.iter().filter(|it| matches!(it.kind, Kind::Spread(_))).collect(),
        Kind::Object(fields) => fields.iter().filter(|(key, _)| key.is_none()).map(|(_, it)| it).collect(),
        Kind::Without(parts) => Vec::from_iter(parts.first()),
        // A built-in, such as `concat` or `Object.assign`.
        Kind::Call(parts) if let Kind::Member(callee) = &parts[0].kind => {
            callee[..1].iter().chain(&parts[1..]).collect()
        }
        _ => Vec::new(),
    }
}
