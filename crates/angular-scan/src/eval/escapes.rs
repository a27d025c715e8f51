//! What happens to routes where evaluation does not follow them: in members, callbacks, signals and other files.

use super::trace::Holder;
use super::{Evaluator, Term, Value};
use crate::syntax::flows::{Key, Node};
use crate::syntax::{Action, Kind};

/// Of the expressions that one value is looked for in.
const MAX_SOURCES: usize = 200;

impl<'p> Evaluator<'p> {
    /// A route, or a list of routes or guards, after the writes that may reach it.
    pub fn after_escapes(&self, term: &Term<'p>) -> Term<'p> {
        let value = self.value(term);
        term.with(self.changed_elsewhere(term, &value).unwrap_or(value))
    }

    /// `None` if nothing reaches `value`, which is that of `term`.
    pub fn changed_elsewhere(&self, term: &Term<'p>, value: &Value<'p>) -> Option<Value<'p>> {
        value.identity()?;
        let Some(writes) = self.trace(&self.sources(term)) else {
            return self.with_unknown_paths(value, &term.with(Value::Unknown));
        };
        writes.iter().fold(None, |after: Option<Value<'p>>, site| {
            let value = after.as_ref().unwrap_or(value);
            let Kind::Written(write) = &site.expr.kind else { return after };
            match &write.action {
                Action::Pass(callee, _) if self.is_package(&site.part(callee)) => {
                    self.with_unknown_paths(value, &site.with(Value::Unknown))
                }
                Action::Pass(..) => None,
                _ if self.is_followed(site) => None,
                _ => self.written(value, site),
            }
            .or(after)
        })
    }

    /// The writes to routes that are taken from the running router.
    pub fn writes_through_router(&self) -> Vec<Term<'p>> {
        let below = [Key::Item, Key::Name("children".into()), Key::Item].map(|key| (key, 0));
        let files = self.files.scripts().filter(|it| !it.is_test() && it.module().reads_router);
        let holders = files.flat_map(|file| {
            let holder = move |keys: &[_]| Holder { file, node: Node::Router, keys: keys.to_vec() };
            [holder(&[]), holder(&below[2..]), holder(&below[1..]), holder(&below)]
        });
        let is_pass = |it: &Term| matches!(&it.expr.kind, Kind::Written(write) if matches!(write.action, Action::Pass(..)));
        self.trace(&holders.collect::<Vec<_>>()).into_iter().flatten().filter(|it| !is_pass(it)).collect()
    }

    /// Notes a change whose outcome is part of its variable's value.
    pub(super) fn note_followed(&self, change: &Term<'p>) {
        let (file, start, end) = change.place();
        self.followed.borrow_mut().entry(file).or_default().insert((start, end));
    }

    fn is_followed(&self, write: &Term<'p>) -> bool {
        let (file, start, end) = write.place();
        self.followed.borrow().get(&file).is_some_and(|all| all.iter().any(|it| it.0 <= start && end <= it.1))
    }

    /// The expressions that make the value.
    fn sources(&self, term: &Term<'p>) -> Vec<Holder<'p>> {
        let (mut pending, mut sources) = (vec![term.clone()], Vec::new());
        for _ in 0..MAX_SOURCES {
            let Some(term) = pending.pop().map(|it| it.part(it.expr)) else { break };
            let behind = match &term.expr.kind {
                Kind::Conditional(parts) => parts[1..].iter().map(|it| term.part(it)).collect(),
                Kind::Binary(_, sides) => sides.iter().map(|it| term.part(it)).collect(),
                Kind::Scoped(block) => vec![super::enter(block, &term.scope, None)],
                Kind::Call(_) => Vec::from_iter(self.returned(&term)),
                _ => Vec::from_iter(self.referent(&term).filter(|it| !std::ptr::eq(it.expr, term.expr))),
            };
            if behind.is_empty() {
                sources.push(Holder {
                    file: term.file(),
                    node: Node::Value(term.expr.span),
                    keys: Vec::new(),
                });
            }
            pending.extend(behind);
        }
        sources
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
