//! Follows names, imports and members to what they refer to.

use std::borrow::Cow;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::value::Either;
use super::variables::Reading;
use super::{Api, Evaluator, Term, Value};
use crate::files::File;
use crate::syntax::Kind;

impl<'p> Evaluator<'p> {
    /// One step along a reference. `None` for what is no reference, or leads nowhere.
    pub(super) fn referent(&self, term: &Term<'p>) -> Option<Term<'p>> {
        match &term.expr.kind {
            Kind::Name(name) => Some(self.lookup(term, name, Reading::Shared)),
            Kind::Argument(index) => {
                let arguments = term.scope.frame.as_ref()?.arguments.as_ref()?;
                let is_certain = is_exact(&arguments[..arguments.len().min(index + 1)]);
                is_certain
                    .then(|| arguments.get(*index).cloned().unwrap_or_else(|| term.with(Value::Undefined)))
            }
            Kind::Imported(request, name) => {
                let namespace =
                    self.namespace(term.file(), &term.file().module().requests[*request as usize]);
                if name.is_empty() {
                    Some(term.with(namespace))
                } else {
                    self.member(term, namespace, name.as_str().into())
                }
            }
            Kind::Member(parts) => {
                let key = self.value(&term.part(&parts[1])).printed()?;
                self.member(term, self.value_now(&term.part(&parts[0])), key)
            }
            _ => None,
        }
    }

    /// The expression that a chain of references ends at.
    pub fn origin(&self, term: &Term<'p>) -> Term<'p> {
        let chain =
            std::iter::successors(Some(term.clone()), |it| it.known.is_none().then(|| self.referent(it))?);
        chain.take(100).last().unwrap_or_else(|| term.clone())
    }

    pub(super) fn namespace(&self, from: &'p File, specifier: &'p str) -> Value<'p> {
        let external = Value::External(Api { module: specifier, name: "", member: None });
        self.resolver.resolve(from, specifier).map_or(external, Value::Namespace)
    }

    /// `at` is the expression that asks, and stands for a member that has no source of its own.
    pub(super) fn member(&self, at: &Term<'p>, object: Value<'p>, key: Cow<'p, str>) -> Option<Term<'p>> {
        match (object, key) {
            (Value::Record(record), key) if record.gap_over(&key).is_none() => {
                let is_complete = || !record.fields.iter().any(|(_, it)| it.file().is_environment());
                record.get(&key).cloned().or_else(|| is_complete().then(|| at.with(Value::Undefined)))
            }
            (Value::List(items), key) if is_exact(&items) => match key.parse::<usize>() {
                Ok(index) => items.get(index).cloned(),
                Err(_) => (key == "length").then(|| at.with(Value::Number(items.len() as f64))),
            },
            (Value::Namespace(file), key) => self.export(file, &key),
            (Value::Class(class), key) => self.lineage(class).into_iter().find_map(|class| {
                Some(class.term(class.member(&key).filter(|member| member.is_static)?.value.as_ref()?))
            }),
            (Value::External(api), Cow::Borrowed(key)) if api.member.is_none() => {
                let api = if api.name.is_empty() {
                    Api { name: key, ..api }
                } else {
                    Api { member: Some(key), ..api }
                };
                Some(at.with(Value::External(api)))
            }
            (Value::Either(either), key) => {
                let side = |side| self.bounded(|| self.member(at, self.value(side), key.clone()))?;
                let either =
                    Either { test: either.test.clone(), yes: side(&either.yes)?, no: side(&either.no)? };
                Some(at.with(Value::Either(Rc::new(either))))
            }
            (Value::Undefined | Value::Null, _) => Some(at.with(Value::Undefined)),
            _ => None,
        }
    }

    pub fn export(&self, file: &'p File, name: &str) -> Option<Term<'p>> {
        let own = |file: &'p File| Some(Term::top(file, file.module().export(name)?));
        own(file).or_else(|| own(self.starred(file).get(name).filter(|_| name != "default")?))
    }

    fn starred(&self, barrel: &'p File) -> Rc<FxHashMap<&'p str, &'p File>> {
        if let Some(known) = self.starred.borrow().get(barrel.path.as_str()) {
            return known.clone();
        }
        let (mut names, mut seen, mut pending) = (FxHashMap::default(), FxHashSet::default(), vec![barrel]);
        while let Some(file) = pending.pop() {
            let module = file.module();
            for (name, _) in &module.exports {
                names.entry(name.as_str()).or_insert(file);
            }
            let targets = module
                .stars
                .iter()
                .rev()
                .filter_map(|&it| self.resolver.resolve(file, &module.requests[it as usize]));
            pending.extend(targets.filter(|&target| seen.insert(std::ptr::from_ref(target))));
        }
        let names = Rc::new(names);
        self.starred.borrow_mut().insert(&barrel.path, names.clone());
        names
    }
}

/// Whether each item is one element, so that positions can be trusted.
pub(super) fn is_exact(items: &[Term]) -> bool {
    !items.iter().any(|item| matches!(item.expr.kind, Kind::Spread(_) | Kind::Mutated(_) | Kind::Written(_)))
}
