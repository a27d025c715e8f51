//! Calls: the project's own functions, and the built-in ones that constants are made with.

use std::rc::Rc;

use super::names::is_exact;
use super::{Api, Call, Evaluator, MAX_LENGTH, Record, Term, Value, enter};
use crate::syntax::Kind;

impl<'p> Evaluator<'p> {
    pub(super) fn call(&self, term: &Term<'p>) -> Option<Value<'p>> {
        let (callee, arguments) = term.expr.as_call()?;
        let (callee, arguments) = (term.part(callee), self.expand(term, arguments)?);
        let function = match &callee.expr.kind {
            Kind::Member(parts) => {
                let object = term.part(&parts[0]);
                let (receiver, name) =
                    (self.value_now(&object), self.value(&term.part(&parts[1])).printed()?);
                match (&receiver, &*name) {
                    // A promise is taken for its value.
                    (_, "then") => {
                        return Some(
                            self.value(&self.apply(arguments.first()?, vec![object.with(receiver)])?),
                        );
                    }
                    (_, "catch" | "finally") => return Some(receiver),
                    (Value::List(items), _) => return self.list_method(term, items, &name, &arguments),
                    (Value::Text(text), _) => return self.text_method(term, text, &name, &arguments),
                    _ => self.value(&self.member(&callee, receiver, name)?),
                }
            }
            _ => self.value(&callee),
        };
        match function {
            Value::Function(block, scope) => Some(self.value(&enter(block, &scope, Some(arguments)))),
            Value::External(api) => self.external(term, api, arguments),
            _ => None,
        }
    }

    /// What a function of the project returns for these arguments.
    pub fn apply(&self, function: &Term<'p>, arguments: Vec<Term<'p>>) -> Option<Term<'p>> {
        let Value::Function(block, scope) = self.value(function) else { return None };
        Some(enter(block, &scope, Some(arguments)))
    }

    /// What it returns whatever it is given.
    pub fn result_of(&self, function: &Term<'p>) -> Option<Term<'p>> {
        self.apply(function, vec![function.with(Value::Unknown); 16])
    }

    fn external(&self, term: &Term<'p>, api: Api<'p>, arguments: Vec<Term<'p>>) -> Option<Value<'p>> {
        let first = || Some(self.value(arguments.first()?));
        match (api.module, api.name, api.member) {
            ("", "Object", Some("freeze"))
            | ("", "Promise", Some("resolve"))
            | ("rxjs", "of", None)
            | ("@analogjs/router", "defineRouteMeta", None) => first(),
            ("", "Array", Some("from")) if arguments.len() == 1 => first(),
            ("", "String", None) => first()?.printed().map(Value::Text),
            ("", "Object", Some("assign")) => {
                let mut record = Record::default();
                arguments.into_iter().for_each(|part| self.merge(&mut record, part));
                Some(Value::Record(Rc::new(record)))
            }
            ("", "Object", Some(part @ ("keys" | "values" | "entries"))) => {
                let record = self.record(arguments.first()?).filter(|record| record.gaps.is_empty())?;
                let mut entries = record.entries();
                // JavaScript puts whole numbers first.
                entries.sort_by_key(|(key, _)| {
                    key.parse().ok().filter(|it: &u32| it.to_string() == **key).unwrap_or(u32::MAX)
                });
                let items = entries.into_iter().map(|(key, value)| {
                    let key = value.with(Value::Text(key.clone()));
                    match part {
                        "keys" => key,
                        "values" => value.clone(),
                        _ => value.with(Value::list(vec![key, value.clone()])),
                    }
                });
                Some(Value::list(items.collect()))
            }
            ("@angular/core", "forwardRef", None) => Some(self.value(&self.result_of(arguments.first()?)?)),
            _ => Some(Value::Call(Rc::new(Call { api, arguments, site: term.clone() }))),
        }
    }

    fn list_method(
        &self,
        term: &Term<'p>,
        items: &[Term<'p>],
        name: &str,
        arguments: &[Term<'p>],
    ) -> Option<Value<'p>> {
        let is_exact = is_exact(items);
        let mapped = || -> Option<Vec<Term<'p>>> {
            let position =
                |index: usize| term.with(if is_exact { Value::Number(index as f64) } else { Value::Unknown });
            let each = |(index, item): (usize, &Term<'p>)| {
                self.apply(arguments.first()?, vec![item.clone(), position(index)])
            };
            items.iter().enumerate().map(each).collect()
        };
        let flat = |nested: &[Term<'p>]| -> Option<Vec<Term<'p>>> {
            let mut all = Vec::new();
            for item in nested {
                match self.value(item) {
                    Value::List(inner) if all.len() + inner.len() > MAX_LENGTH => return None,
                    Value::List(inner) => all.extend(inner.iter().cloned()),
                    other => all.push(item.with(other)),
                }
            }
            Some(all)
        };
        Some(Value::list(match name {
            "map" => mapped()?,
            "flatMap" => flat(&mapped()?)?,
            "flat" => flat(items)?,
            "concat" => [items, &flat(arguments)?].concat(),
            "slice" if arguments.is_empty() => items.to_vec(),
            "filter" => {
                let tests = mapped().unwrap_or_else(|| items.to_vec());
                let by_truth = arguments.first().is_some_and(|it| it.source() == "Boolean");
                let kept = |(item, test): (&Term<'p>, Term<'p>)| match self.value(&test).truth() {
                    Some(truth) => truth.then(|| item.clone()),
                    None if by_truth => Some(item.clone()),
                    None => Some(item.with(self.choose(test, item.clone(), item.with(Value::Undefined)))),
                };
                (by_truth || mapped().is_some())
                    .then(|| items.iter().zip(tests).filter_map(kept).collect())?
            }
            "join" if is_exact => {
                let separator = arguments.first().map_or(Some(",".into()), |it| self.text(it))?;
                let parts: Option<Vec<_>> = items.iter().map(|item| self.value(item).printed()).collect();
                return Some(Value::text(parts?.join(&separator)));
            }
            _ => return None,
        }))
    }

    fn text_method(
        &self,
        term: &Term<'p>,
        text: &str,
        name: &str,
        arguments: &[Term<'p>],
    ) -> Option<Value<'p>> {
        let arguments: Vec<_> = arguments.iter().map(|it| self.value(it)).collect();
        let changed = match (name, arguments.as_slice()) {
            ("toString", []) => text.to_owned(),
            ("toLowerCase", []) => text.to_lowercase(),
            ("toUpperCase", []) => text.to_uppercase(),
            ("trim", []) => text.trim().to_owned(),
            ("concat", [Value::Text(more)]) => [text, more].concat(),
            ("replace", [Value::Text(from), Value::Text(to)]) if !to.contains('$') => {
                text.replacen(&**from, to, 1)
            }
            ("slice" | "substring" | "substr", [Value::Number(from)]) if text.is_ascii() => {
                text.get(*from as usize..)?.to_owned()
            }
            ("split", [Value::Text(separator)]) if !separator.is_empty() => {
                let parts = text.split(&**separator).map(|part| term.with(Value::text(part.to_owned())));
                return Some(Value::list(parts.collect()));
            }
            _ => return None,
        };
        (changed.len() <= MAX_LENGTH).then(|| Value::text(changed))
    }
}
