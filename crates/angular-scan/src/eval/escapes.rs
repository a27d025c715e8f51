//! What happens to routes where evaluation does not follow them: in members, callbacks, signals and other files.

use std::borrow::Cow;
use std::rc::Rc;

use super::sources::Source;
use super::trace::{Holder, Trace};
use super::{Evaluator, Record, Term, Value};
use crate::syntax::flows::{Key, Node};
use crate::syntax::{Action, Kind};

impl<'p> Evaluator<'p> {
    /// A route, or a list of routes or guards, after the writes that may reach it.
    pub fn after_escapes(&self, term: &Term<'p>) -> Term<'p> {
        let value = self.value(term);
        term.with(self.changed_elsewhere(term, &value).unwrap_or(value))
    }

    /// `None` if nothing reaches `value`, which is that of `term`.
    pub fn changed_elsewhere(&self, term: &Term<'p>, value: &Value<'p>) -> Option<Value<'p>> {
        value.identity()?;
        let mut after = None;
        for Source { term: source, is_copied } in self.sources(term) {
            let Trace { writes, is_cut: false } = self.trace_of(&source) else {
                return self.with_unknown_paths(value, &term.with(Value::Unknown));
            };
            for site in writes {
                let (now, site) = (after.as_ref().unwrap_or(value), site.with(Value::Unknown));
                after = self.after_write(now, &site, is_copied).or(after);
            }
        }
        self.with_changed_texts(after.as_ref().unwrap_or(value)).or(after)
    }

    fn after_write(&self, value: &Value<'p>, site: &Term<'p>, is_copied: bool) -> Option<Value<'p>> {
        match action_of(site)? {
            Action::Pass(callee, _) if self.is_package(&site.part(callee)) && !is_copied => {
                self.with_unknown_paths(value, site)
            }
            Action::Pass(..) => None,
            Action::Reorder if is_copied => None,
            _ if self.is_followed(site) => None,
            // The index is one into another list.
            Action::Set(Some(key)) if is_copied && key.parse::<usize>().is_ok() => {
                static REMOVE: Action = Action::Remove;
                self.write(value, &[], &REMOVE, site, &[])
            }
            _ => self.written(value, site, &[]),
        }
    }

    /// A route whose path or redirect is read from a member that may be written.
    fn with_changed_texts(&self, value: &Value<'p>) -> Option<Value<'p>> {
        let Value::Record(route) = value else { return None };
        let write_to = |(object, key): (Term<'p>, Cow<'p, str>)| {
            let sets_it = |site: &Term<'p>| match action_of(site) {
                Some(Action::Pass(..)) => false,
                Some(Action::Set(Some(other))) if *other != key => false,
                _ => !self.is_followed(site),
            };
            let writes = |it: Source<'p>| self.trace_of(&it.term).writes;
            self.sources(&object).into_iter().flat_map(writes).find(sets_it)
        };
        let changed = |key: &'static str| {
            let site = self.members_behind(route.get(key)?).into_iter().find_map(write_to)?;
            Some((key.into(), site.with(Value::Unknown)))
        };
        let fields: Vec<_> = ["path", "redirectTo"].into_iter().filter_map(changed).collect();
        let all = || route.fields.iter().chain(&fields).cloned().collect();
        (!fields.is_empty())
            .then(|| Value::Record(Rc::new(Record { fields: all(), gaps: route.gaps.clone() })))
    }

    /// The writes to routes that are taken from the running router.
    pub fn writes_through_router(&self) -> Vec<Term<'p>> {
        let below = [Key::Item, Key::Name("children".into()), Key::Item].map(|key| (key, 0));
        let files = self.files.scripts().filter(|it| !it.is_test() && it.module().reads_router);
        let holders = files.flat_map(|file| {
            let holder = move |keys: &[_]| Holder { file, node: Node::Router, keys: keys.to_vec() };
            [holder(&[]), holder(&below[2..]), holder(&below[1..]), holder(&below)]
        });
        let writes = self.trace(&holders.collect::<Vec<_>>(), true).writes.into_iter();
        writes.filter(|it| !matches!(action_of(it), Some(Action::Pass(..)))).collect()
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
}

fn action_of<'p>(site: &Term<'p>) -> Option<&'p Action> {
    if let Kind::Written(write) = &site.expr.kind { Some(&write.action) } else { None }
}
