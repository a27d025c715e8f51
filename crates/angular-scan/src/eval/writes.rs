//! Takes the certainty from those parts of a value that a write may have changed.

use std::rc::Rc;

use super::names::is_exact;
use super::value::Either;
use super::{Evaluator, Record, Term, Value, enter};
use crate::syntax::{Action, Kind, Name};

/// A function's address and a position. One is open while its writes are applied to the value at hand.
type Parameter = (usize, usize);

impl<'p> Evaluator<'p> {
    /// The value after the write that `site` is, or `None` if that leaves it as it was.
    pub(super) fn written(
        &self,
        value: &Value<'p>,
        site: &Term<'p>,
        open: &[Parameter],
    ) -> Option<Value<'p>> {
        let Kind::Written(write) = &site.expr.kind else { return None };
        self.write(value, &write.steps, &write.action, &site.with(Value::Unknown), open)
    }

    pub(super) fn write(
        &self,
        value: &Value<'p>,
        steps: &'p [Option<Name>],
        action: &'p Action,
        site: &Term<'p>,
        open: &[Parameter],
    ) -> Option<Value<'p>> {
        let inside = |term: &Term<'p>, rest: &'p [Option<Name>]| {
            let open = if rest.len() == steps.len() { open } else { &[] };
            let after = self.bounded(|| self.write(&self.value(term), rest, action, site, open));
            let is_spread = matches!(term.expr.kind, Kind::Spread(_));
            let after = after.unwrap_or(Some(Value::Unknown))?;
            Some(if is_spread { term.with(after) } else { self.origin(term).with(after) })
        };
        match (value, steps.split_first(), action) {
            (Value::Either(either), ..) => {
                let (yes, no) = (inside(&either.yes, steps), inside(&either.no, steps));
                yes.as_ref().or(no.as_ref())?;
                let (yes, no) = (yes.unwrap_or(either.yes.clone()), no.unwrap_or(either.no.clone()));
                Some(Value::Either(Rc::new(Either { test: either.test.clone(), yes, no })))
            }
            (Value::List(items), Some((key, rest)), _) => {
                let only = key.as_ref().map(|key| key.parse::<usize>()).transpose().ok()?;
                let only = only.filter(|_| is_exact(items));
                if only.is_none() && matches!(action, Action::Append(_)) {
                    // Which item gets them is not known.
                    static ADD: Action = Action::Add;
                    return self.write(value, steps, &ADD, site, open);
                }
                let mut after: Option<Vec<Term<'p>>> = None;
                for (index, item) in items.iter().enumerate() {
                    let steps = if matches!(item.expr.kind, Kind::Spread(_)) { steps } else { rest };
                    if only.is_none_or(|only| only == index)
                        && let Some(item) = inside(item, steps)
                    {
                        after.get_or_insert_with(|| items.to_vec())[index] = item;
                    }
                }
                after.map(Value::list)
            }
            (Value::Record(record), Some((key, rest)), _) => {
                let mut after: Option<Record<'p>> = None;
                for (index, (name, field)) in record.fields.iter().enumerate() {
                    if key.as_ref().is_none_or(|key| key.as_str() == &**name)
                        && let Some(field) = inside(field, rest)
                    {
                        after.get_or_insert_with(|| Record::clone(record)).fields[index].1 = field;
                    }
                }
                after.map(|record| Value::Record(Rc::new(record)))
            }
            (Value::List(_) | Value::Record(_), None, Action::Pass(callee, index)) => {
                self.passed(value, site, &site.part(callee), *index, open)
            }
            (Value::List(items), None, Action::Append(more)) => {
                self.note_followed(site);
                Some(Value::list(items.iter().cloned().chain([site.part(more)]).collect()))
            }
            (Value::List(_) | Value::Record(_), None, Action::PassInList(callee, index)) => {
                let list = Value::list(vec![site.part(callee).with(value.clone())]);
                match self.passed(&list, site, &site.part(callee), *index, open)? {
                    // What happens to the list itself does not reach its item.
                    Value::List(items) => items
                        .first()
                        .map(|item| self.value(item))
                        .filter(|it| !matches!(it, Value::Either(_))),
                    other => Some(other),
                }
            }
            (Value::Record(record), None, Action::Set(key)) => {
                let mut record = Record::clone(record);
                match key {
                    Some(key) => record.fields.push((key.as_str().into(), site.clone())),
                    None => record.gaps.push((record.fields.len(), site.clone())),
                }
                Some(Value::Record(Rc::new(record)))
            }
            (Value::List(_), None, Action::Set(Some(key)))
                if key != "length" && key.parse::<usize>().is_err() =>
            {
                None
            }
            (Value::List(items), None, _) if items.iter().all(|it| it.place() != site.place()) => {
                let only = match action {
                    Action::Set(Some(key)) => key.parse::<usize>().ok().filter(|_| is_exact(items)),
                    _ => None,
                };
                let kept = |(index, item): (usize, &Term<'p>)| {
                    if matches!(action, Action::Add | Action::Reorder)
                        || only.is_some_and(|only| only != index)
                    {
                        return item.clone();
                    }
                    item.with(self.choose(site.clone(), item.clone(), item.with(Value::Undefined)))
                };
                Some(Value::list(items.iter().enumerate().map(kept).chain([site.clone()]).collect()))
            }
            _ => None,
        }
    }

    /// The value after what a function writes through one of its parameters.
    fn passed(
        &self,
        value: &Value<'p>,
        site: &Term<'p>,
        callee: &Term<'p>,
        index: usize,
        open: &[Parameter],
    ) -> Option<Value<'p>> {
        // The callee may be made from the very variable that it is given.
        let call = std::ptr::from_ref(callee.expr).addr();
        let is_new = self.open_calls.borrow_mut().insert(call);
        let (function, is_package) = is_new.then(|| (self.value(callee), self.is_package(callee)))?;
        self.open_calls.borrow_mut().remove(&call);
        let Value::Function(block, scope) = &function else {
            return is_package.then(|| self.with_unknown_paths(value, site))?;
        };
        let parameter = (std::ptr::from_ref(*block).addr(), index);
        if open.contains(&parameter) {
            return None;
        }
        let open = [open, &[parameter]].concat();
        let body = enter(block, scope, Some(vec![callee.with(Value::Unknown); 16]));
        let writes = block.writes.iter().filter(|(position, _)| *position == index);
        writes.fold(None, |after: Option<Value<'p>>, (_, write)| {
            let next =
                self.bounded(|| self.written(after.as_ref().unwrap_or(value), &body.part(write), &open));
            next.unwrap_or(Some(Value::Unknown)).or(after)
        })
    }
}
