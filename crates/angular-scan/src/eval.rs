//! Works out what an expression stands for without running anything. Whatever is not certain is unknown.

mod calls;
mod consumers;
mod escapes;
mod names;
mod packages;
mod read;
mod readers;
mod sources;
mod trace;
mod value;
mod variables;
mod writes;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::read::Item;
pub use self::value::{Api, Call, ClassRef, Place, Record, Term, Value};
use self::value::{Either, Frame, Scope};
use crate::files::{File, Files};
use crate::resolve::Resolver;
use crate::syntax::{Block, Expr, Kind, Operator};

const MAX_DEPTH: u32 = 4000;
/// For one question, so that a recursive helper ends.
const MAX_STEPS: u32 = 2_000_000;
/// Of a list's items, an object's fields and a string's bytes.
const MAX_LENGTH: usize = 1 << 20;

pub struct Evaluator<'p> {
    files: &'p Files<'p>,
    pub resolver: Resolver<'p>,
    /// Top-level expressions and bindings, by address. One that is being worked out is unknown, which ends cycles.
    memo: RefCell<FxHashMap<usize, Value<'p>>>,
    /// For a barrel, the file behind each name that its `export *` lines bring.
    starred: RefCell<FxHashMap<&'p str, Rc<FxHashMap<&'p str, &'p File>>>>,
    /// The callees that are being worked out to see what they write, by address.
    open_calls: RefCell<FxHashSet<usize>>,
    readers: readers::Readers<'p>,
    indexes: trace::Indexes<'p>,
    /// For each file, the spans of the changes whose outcome is part of their variable's value.
    followed: RefCell<FxHashMap<usize, FxHashSet<(u32, u32)>>>,
    depth: Cell<u32>,
    steps: Cell<u32>,
}

impl<'p> Evaluator<'p> {
    pub fn new(files: &'p Files<'p>) -> Self {
        let (memo, starred, open_calls, readers, indexes, followed, depth, steps) = Default::default();
        Self {
            files,
            resolver: Resolver::new(files),
            memo,
            starred,
            open_calls,
            readers,
            indexes,
            followed,
            depth,
            steps,
        }
    }

    pub fn value(&self, term: &Term<'p>) -> Value<'p> {
        if let Some(known) = &term.known {
            return known.clone();
        }
        let work = || self.bounded(|| self.compute(term)).unwrap_or(Value::Unknown);
        let is_costly = matches!(
            term.expr.kind,
            Kind::Array(_)
                | Kind::Object(_)
                | Kind::Call(_)
                | Kind::Scoped(_)
                | Kind::Imported(..)
                | Kind::Concat(_)
                | Kind::Binary(..)
        );
        if is_costly && term.scope.frame.is_none() {
            self.once(std::ptr::from_ref(term.expr).addr(), work)
        } else {
            work()
        }
    }

    fn once(&self, key: usize, work: impl FnOnce() -> Value<'p>) -> Value<'p> {
        if let Some(known) = self.memo.borrow().get(&key) {
            return known.clone();
        }
        self.memo.borrow_mut().insert(key, Value::Unknown);
        let value = work();
        self.memo.borrow_mut().insert(key, value.clone());
        value
    }

    fn bounded<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let depth = self.depth.replace(self.depth.get() + 1);
        self.steps.set(if depth == 0 { 0 } else { self.steps.get().saturating_add(1) });
        let done = (depth < MAX_DEPTH && self.steps.get() < MAX_STEPS).then(work);
        self.depth.set(depth);
        done
    }

    fn compute(&self, term: &Term<'p>) -> Value<'p> {
        let of = |expr: &'p Expr| self.value(&term.part(expr));
        match &term.expr.kind {
            Kind::Opaque | Kind::This | Kind::Written(_) => Value::Unknown,
            Kind::Undefined => Value::Undefined,
            Kind::Null => Value::Null,
            Kind::Bool(_) if term.file().is_environment() => Value::Unknown,
            Kind::Bool(value) => Value::Bool(*value),
            Kind::Number(value) => Value::Number(*value),
            Kind::Text(text) => Value::text(text.as_str()),
            Kind::Name(_) | Kind::Imported(..) | Kind::Argument(_) | Kind::Member(_) => {
                self.referent(term).map_or(Value::Unknown, |it| self.value(&it))
            }
            Kind::ArgumentsFrom(first) => {
                let arguments = term.scope.frame.iter().flat_map(|frame| frame.arguments.iter().flatten());
                Value::list(arguments.skip(*first).cloned().collect())
            }
            Kind::DynamicImport(specifier) => match of(specifier) {
                Value::Text(std::borrow::Cow::Borrowed(specifier)) => self.namespace(term.file(), specifier),
                Value::Text(built) => {
                    self.resolver.resolve(term.file(), &built).map_or(Value::Unknown, Value::Namespace)
                }
                _ => Value::Unknown,
            },
            Kind::Concat(parts) => concat(parts.iter().map(of)),
            Kind::Array(items) => self.expand(term, items).map_or(Value::Unknown, Value::list),
            Kind::Object(properties) => self.object(term, properties),
            Kind::Spread(inner) => self.value_now(&term.part(inner)),
            Kind::Without(parts) => self.without(term, parts).unwrap_or(Value::Unknown),
            Kind::Assigned(inner) => of(inner),
            Kind::Call(_) => self.call(term).unwrap_or(Value::Unknown),
            Kind::New(_) => Value::Unknown,
            Kind::Binary(operator, sides) => {
                self.binary(*operator, term.part(&sides[0]), term.part(&sides[1]))
            }
            Kind::Not(inner) => of(inner).truth().map_or(Value::Unknown, |truth| Value::Bool(!truth)),
            Kind::Conditional(parts) => {
                let [test, yes, no] = parts.each_ref().map(|part| term.part(part));
                self.choose(test, yes, no)
            }
            Kind::Function(block) => Value::Function(block, term.scope.clone()),
            Kind::Scoped(block) => self.value(&enter(block, &term.scope, None)),
            Kind::Class => {
                let class = term.file().module().classes.iter().find(|class| class.span == term.expr.span);
                class.map_or(Value::Unknown, |class| Value::Class(ClassRef { file: term.file(), class }))
            }
            Kind::Mutated(before) => match of(before) {
                Value::List(items) => {
                    Value::list(items.iter().cloned().chain([term.with(Value::Unknown)]).collect())
                }
                _ => Value::Unknown,
            },
        }
    }

    fn choose(&self, test: Term<'p>, yes: Term<'p>, no: Term<'p>) -> Value<'p> {
        match self.value(&test).truth() {
            Some(truth) => self.value(if truth { &yes } else { &no }),
            None => Value::Either(Rc::new(Either { test, yes, no })),
        }
    }

    /// The items of an array or of an argument list.
    fn expand(&self, term: &Term<'p>, exprs: &'p [Expr]) -> Option<Vec<Term<'p>>> {
        let mut items = Vec::with_capacity(exprs.len());
        for item in exprs.iter().map(|expr| term.part(expr)) {
            match matches!(item.expr.kind, Kind::Spread(_)).then(|| self.value(&item)) {
                Some(Value::List(inner)) if items.len() + inner.len() > MAX_LENGTH => return None,
                Some(Value::List(inner)) => items.extend(inner.iter().cloned()),
                _ => items.push(item),
            }
        }
        Some(items)
    }

    fn object(&self, term: &Term<'p>, properties: &'p [(Option<Expr>, Expr)]) -> Value<'p> {
        let mut record = Record { fields: Vec::with_capacity(properties.len()), gaps: Vec::new() };
        for (key, value) in properties {
            let value = term.part(value);
            match key.as_ref().map(|key| self.value(&term.part(key)).printed()) {
                Some(Some(key)) => record.fields.push((key, value)),
                Some(None) => record.gaps.push((record.fields.len(), value)),
                None => self.merge(&mut record, value),
            }
        }
        Value::Record(Rc::new(record))
    }

    fn without(&self, term: &Term<'p>, parts: &'p [Expr]) -> Option<Value<'p>> {
        let (object, keys) = parts.split_first()?;
        let Value::Record(whole) = self.value_now(&term.part(object)) else { return None };
        let keys: Vec<_> =
            keys.iter().map(|key| self.value(&term.part(key)).printed()).collect::<Option<_>>()?;
        let fields = whole.fields.iter().filter(|(key, _)| !keys.contains(key)).cloned().collect();
        whole.gaps.is_empty().then(|| Value::Record(Rc::new(Record { fields, gaps: Vec::new() })))
    }

    fn merge(&self, record: &mut Record<'p>, spread: Term<'p>) {
        let before = record.fields.len();
        match self.value_now(&spread) {
            Value::Record(inner) if before + inner.fields.len() + inner.gaps.len() < MAX_LENGTH => {
                record.gaps.extend(inner.gaps.iter().map(|(at, gap)| (before + at, gap.clone())));
                record.fields.extend(inner.fields.iter().cloned());
            }
            Value::Undefined | Value::Null | Value::Bool(_) => {}
            // Only the keys that either side has are in doubt.
            Value::Either(either) => {
                let mut sides = Record::default();
                self.bounded(|| [&either.yes, &either.no].map(|side| self.merge(&mut sides, side.clone())));
                record.gaps.extend(sides.gaps.into_iter().map(|(_, gap)| (before, gap)));
                record
                    .fields
                    .extend(sides.fields.into_iter().map(|(key, it)| (key, it.with(Value::Unknown))));
            }
            _ => record.gaps.push((before, spread)),
        }
    }

    fn binary(&self, operator: Operator, left: Term<'p>, right: Term<'p>) -> Value<'p> {
        let first = self.value(&left);
        match (operator, &first) {
            (Operator::And, _) if first.truth().is_none() => {
                self.choose(left.with(first), right, left.with(Value::Bool(false)))
            }
            (Operator::And, _) => self.choose(left.with(first.clone()), right, left.with(first)),
            (Operator::Or, _) => self.choose(left.with(first.clone()), left.with(first), right),
            (Operator::Nullish, Value::Null) | (Operator::Nullish | Operator::Default, Value::Undefined) => {
                self.value(&right)
            }
            (Operator::Nullish | Operator::Default, _) => first,
            (Operator::Add, _) => match (first, self.value(&right)) {
                (Value::Number(a), Value::Number(b)) => Value::Number(a + b),
                (a, b) => concat([a, b].into_iter()),
            },
            (Operator::Equal | Operator::Unequal, _)
                if [&left, &right].iter().any(|it| self.origin(it).file().is_environment()) =>
            {
                Value::Unknown
            }
            (Operator::Equal | Operator::Unequal, _) => {
                let is_equal = match (first, self.value(&right)) {
                    (Value::Text(a), Value::Text(b)) => a == b,
                    (Value::Number(a), Value::Number(b)) => a == b,
                    (Value::Bool(a), Value::Bool(b)) => a == b,
                    (Value::Undefined, Value::Undefined) | (Value::Null, Value::Null) => true,
                    (other, Value::Undefined | Value::Null) | (Value::Undefined | Value::Null, other)
                        if matches!(other, Value::Text(_)) || other.truth() == Some(true) =>
                    {
                        false
                    }
                    _ => return Value::Unknown,
                };
                Value::Bool(is_equal == (operator == Operator::Equal))
            }
        }
    }
}

fn concat<'p>(parts: impl Iterator<Item = Value<'p>>) -> Value<'p> {
    let text: Option<String> = parts.map(Value::printed).collect();
    text.filter(|text| text.len() <= MAX_LENGTH).map_or(Value::Unknown, Value::text)
}

/// A block's result, in a scope with the block's names.
fn enter<'p>(block: &'p Block, scope: &Scope<'p>, arguments: Option<Vec<Term<'p>>>) -> Term<'p> {
    let frame = Frame { parent: scope.frame.clone(), bindings: &block.bindings, arguments, so_far: None };
    Term { expr: &block.result, scope: Scope { file: scope.file, frame: Some(Rc::new(frame)) }, known: None }
}
