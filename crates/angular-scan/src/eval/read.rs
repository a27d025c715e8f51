//! The questions that the model asks of an expression.

use std::borrow::Cow;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value as Json, json};

use super::value::Either;
use super::{Api, ClassRef, Evaluator, Record, Term, Value, enter};
use crate::files::File;
use crate::syntax::{Expr, Kind, Site};

/// One entry of a list that may nest.
#[derive(Clone)]
pub struct Item<'p> {
    pub term: Term<'p>,
    pub value: Value<'p>,
    /// The test that decides at run time whether it is there.
    pub condition: Option<String>,
}

#[derive(Default)]
struct Flattening<'p> {
    /// The lists from the top down to here.
    open: Vec<*const Vec<Term<'p>>>,
    /// Each choice once: after every `if (test) list = [...list, item]`, both sides hold the one before.
    choices: FxHashMap<*const Either<'p>, (Rc<Either<'p>>, Vec<Item<'p>>)>,
}

impl<'p> Evaluator<'p> {
    /// An expression that took its locals along, in their scope.
    pub fn among_locals(&self, file: &'p File, expr: &'p Expr) -> Term<'p> {
        let mut term = Term::top(file, expr);
        while let Kind::Scoped(block) = &term.expr.kind {
            term = enter(block, &term.scope, None);
        }
        term
    }

    pub fn text(&self, term: &Term<'p>) -> Option<Cow<'p, str>> {
        if let Value::Text(text) = self.value(term) { Some(text) } else { None }
    }

    pub fn record(&self, term: &Term<'p>) -> Option<Rc<Record<'p>>> {
        if let Value::Record(record) = self.value(term) { Some(record) } else { None }
    }

    pub fn class(&self, term: &Term<'p>) -> Option<ClassRef<'p>> {
        if let Value::Class(class) = self.value(term) { Some(class) } else { None }
    }

    pub fn api(&self, term: &Term<'p>) -> Option<Api<'p>> {
        if let Value::External(api) = self.value(term) { Some(api) } else { None }
    }

    pub fn text_at(&self, record: &Record<'p>, key: &str) -> Option<String> {
        self.text(record.get(key)?).map(Cow::into_owned)
    }

    pub fn flag_at(&self, record: &Record<'p>, key: &str) -> Option<bool> {
        self.value(record.get(key)?).truth()
    }

    pub fn record_at(&self, record: &Record<'p>, key: &str) -> Option<Rc<Record<'p>>> {
        self.record(record.get(key)?)
    }

    pub fn items_at(&self, record: &Record<'p>, key: &str) -> Vec<Item<'p>> {
        record.get(key).map(|list| self.items(list)).unwrap_or_default()
    }

    /// The library function that a call or a decorator names, and its arguments.
    pub fn called(&self, file: &'p File, expr: &'p Expr) -> Option<(Api<'p>, Vec<Term<'p>>)> {
        let (callee, arguments) = expr.as_call()?;
        let api = self.api(&Term::top(file, callee))?;
        Some((api, arguments.iter().map(|it| Term::top(file, it)).collect()))
    }

    /// The first argument of one of Angular's decorators, if it is among these.
    pub fn decorator(&self, file: &'p File, all: &'p [Expr], name: &str) -> Option<Option<Term<'p>>> {
        let mut calls = all.iter().filter_map(|it| self.called(file, it));
        calls
            .find(|(api, _)| api.is("@angular/core", name))
            .map(|(_, arguments)| arguments.into_iter().next())
    }

    pub fn owner(&self, file: &'p File, site: &Site) -> Option<ClassRef<'p>> {
        Some(ClassRef { file, class: &file.module().classes[site.class?] })
    }

    /// The class, then those that it extends, as far as they are in the project.
    pub fn lineage(&self, class: ClassRef<'p>) -> Vec<ClassRef<'p>> {
        let mut lineage = vec![class];
        while let Some(last) = lineage.last()
            && let Some(base) = last.class.extends.as_ref().and_then(|base| self.class(&last.term(base)))
            && lineage.iter().all(|known| known.id() != base.id())
        {
            lineage.push(base);
        }
        lineage
    }

    /// The entries of nested lists, from both sides of each open test, without the empty ones.
    pub fn items(&self, term: &Term<'p>) -> Vec<Item<'p>> {
        self.items_until(term, &|_| false)
    }

    /// The same, but a list that `is_whole` picks stays one entry.
    pub fn items_until(&self, term: &Term<'p>, is_whole: &dyn Fn(&Term<'p>) -> bool) -> Vec<Item<'p>> {
        let mut items = Vec::new();
        self.flatten(term, &mut items, &mut Flattening::default(), is_whole);
        items
    }

    fn flatten(
        &self,
        term: &Term<'p>,
        items: &mut Vec<Item<'p>>,
        state: &mut Flattening<'p>,
        is_whole: &dyn Fn(&Term<'p>) -> bool,
    ) {
        let item = |value| Item { term: term.clone(), value, condition: None };
        let mut add = || match self.value(term) {
            Value::Undefined | Value::Null | Value::Bool(false) => {}
            value if is_whole(term) => items.push(item(value)),
            Value::List(list) if state.open.contains(&Rc::as_ptr(&list)) => items.push(item(Value::Unknown)),
            Value::List(list) => {
                state.open.push(Rc::as_ptr(&list));
                list.iter().for_each(|inner| self.flatten(inner, items, state, is_whole));
                state.open.pop();
            }
            Value::Either(either) if let Some((_, known)) = state.choices.get(&Rc::as_ptr(&either)) => {
                items.extend_from_slice(known);
            }
            Value::Either(either) => {
                let [yes, no] = [&either.yes, &either.no].map(|side| {
                    let mut items = Vec::new();
                    self.flatten(side, &mut items, state, is_whole);
                    items
                });
                let prefix = if either.test.expr.is_write() { "not removed by " } else { "" };
                let merged = merge_sides(&format!("{prefix}{}", either.test.source()), yes, no);
                items.extend_from_slice(&merged);
                state.choices.insert(Rc::as_ptr(&either), (either, merged));
            }
            value => items.push(item(value)),
        };
        if self.bounded(&mut add).is_none() {
            items.push(item(Value::Unknown));
        }
    }

    /// What to call a class, token or function in an answer.
    pub fn label(&self, term: &Term<'p>) -> String {
        match self.value(term) {
            Value::Class(class) if class.name() != "default" => class.name().to_owned(),
            Value::External(api) if !matches!(api.name, "" | "default") => api.full_name(),
            Value::Text(text) => text.into_owned(),
            _ => {
                // A helper's parameter is named by what the caller passed.
                let outward = |it: &Term<'p>| {
                    let is_local =
                        it.scope.frame.is_some() && matches!(it.expr.kind, Kind::Name(_) | Kind::Argument(_));
                    self.referent(it).filter(|next| {
                        is_local && (next.scope.frame.is_some() || matches!(it.expr.kind, Kind::Argument(_)))
                    })
                };
                std::iter::successors(Some(term.clone()), outward)
                    .take(20)
                    .last()
                    .map(|it| it.source())
                    .unwrap_or_default()
            }
        }
    }

    /// As JSON, with `{ "unresolved": source }` for each part that is not a constant.
    pub fn json(&self, term: &Term<'p>, levels: u32) -> Json {
        match self.value(term) {
            Value::Undefined | Value::Null => Json::Null,
            Value::Bool(value) => value.into(),
            Value::Number(value) if value.fract() == 0.0 => (value as i64).into(),
            Value::Number(value) => value.into(),
            Value::Text(text) => text.into(),
            Value::List(items) if levels > 0 => {
                items.iter().map(|item| self.json(item, levels - 1)).collect()
            }
            Value::Record(record) if levels > 0 => {
                let fields = record
                    .entries()
                    .into_iter()
                    .map(|(key, it)| (key.to_string(), self.json(it, levels - 1)));
                let gaps = record
                    .gaps
                    .iter()
                    .map(|(_, gap)| (format!("...{}", gap.source()), json!({ "unresolved": gap.source() })));
                fields.chain(gaps).collect()
            }
            _ => json!({ "unresolved": term.source() }),
        }
    }
}

/// An entry that both sides have is there whatever the test says.
fn merge_sides<'p>(test: &str, yes: Vec<Item<'p>>, no: Vec<Item<'p>>) -> Vec<Item<'p>> {
    let places = |items: &[Item]| items.iter().map(|item| item.term.instance()).collect::<FxHashSet<_>>();
    let (in_yes, in_no) = (places(&yes), places(&no));
    let under = |test: String, mut item: Item<'p>| {
        item.condition = Some(
            item.condition
                .filter(|inner| *inner != test)
                .map_or(test.clone(), |inner| crate::text::one_line(&format!("{test} && {inner}"))),
        );
        item
    };
    let yes = yes
        .into_iter()
        .map(|it| if in_no.contains(&it.term.instance()) { it } else { under(test.to_owned(), it) });
    let no = no.into_iter().filter(|it| !in_yes.contains(&it.term.instance()));
    yes.chain(no.map(|it| under(format!("!({test})"), it))).collect()
}
