//! What an expression can stand for.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHasher};

use crate::files::File;
use crate::syntax::{Binding, Block, Class, Expr, Member, is_framework};

#[derive(Clone)]
pub enum Value<'p> {
    Unknown,
    Undefined,
    Null,
    Bool(bool),
    Number(f64),
    Text(Cow<'p, str>),
    /// A spread that cannot be expanded stays as one item.
    List(Rc<Vec<Term<'p>>>),
    Record(Rc<Record<'p>>),
    Function(&'p Block, Scope<'p>),
    Class(ClassRef<'p>),
    Namespace(&'p File),
    External(Api<'p>),
    /// A call to something external.
    Call(Rc<Call<'p>>),
    Either(Rc<Either<'p>>),
}

/// An expression where it stands, evaluated on demand.
#[derive(Clone)]
pub struct Term<'p> {
    pub expr: &'p Expr,
    pub scope: Scope<'p>,
    pub known: Option<Value<'p>>,
}

#[derive(Clone)]
pub struct Scope<'p> {
    pub file: &'p File,
    pub frame: Option<Rc<Frame<'p>>>,
}

pub struct Frame<'p> {
    pub parent: Option<Rc<Frame<'p>>>,
    pub bindings: &'p [Binding],
    /// `None` for a block that is no function's.
    pub arguments: Option<Vec<Term<'p>>>,
    /// While a change is evaluated, its variable's value so far.
    pub so_far: Option<(&'p str, Term<'p>)>,
}

#[derive(Clone, Default)]
pub struct Record<'p> {
    /// A later field hides an earlier one of its name.
    pub fields: Vec<(Cow<'p, str>, Term<'p>)>,
    /// Spreads and keys that are not known, each with the number of fields before it.
    pub gaps: Vec<(usize, Term<'p>)>,
}

/// `module`'s export `name`, or a member of it. A global's module is empty, and so is a namespace's name.
#[derive(Clone, Copy, PartialEq)]
pub struct Api<'p> {
    pub module: &'p str,
    pub name: &'p str,
    pub member: Option<&'p str>,
}

pub struct Call<'p> {
    pub api: Api<'p>,
    pub arguments: Vec<Term<'p>>,
    pub site: Term<'p>,
}

/// One of two, by a test that only running the program can tell.
pub struct Either<'p> {
    pub test: Term<'p>,
    pub yes: Term<'p>,
    pub no: Term<'p>,
}

#[derive(Clone, Copy)]
pub struct ClassRef<'p> {
    pub file: &'p File,
    pub class: &'p Class,
}

impl<'p> ClassRef<'p> {
    pub fn id(self) -> usize {
        std::ptr::from_ref(self.class).addr()
    }

    pub fn name(self) -> &'p str {
        &self.class.name
    }

    pub fn term(self, expr: &'p Expr) -> Term<'p> {
        Term::top(self.file, expr)
    }

    pub fn member(self, name: &str) -> Option<&'p Member> {
        self.class.members.iter().find(|member| member.name == name)
    }
}

impl Api<'_> {
    pub fn is(self, module: &str, name: &str) -> bool {
        self.name == name && self.module == module
    }

    /// Neither a global nor the framework's.
    pub fn is_of_package(self) -> bool {
        !self.module.is_empty() && !is_framework(self.module)
    }

    /// Such as `input.required`.
    pub fn full_name(self) -> String {
        self.member.map_or_else(|| self.name.to_owned(), |member| format!("{}.{member}", self.name))
    }
}

impl<'p> Scope<'p> {
    /// From the innermost out.
    pub fn frames(&self) -> impl Iterator<Item = &Rc<Frame<'p>>> {
        std::iter::successors(self.frame.as_ref(), |frame| frame.parent.as_ref())
    }
}

impl<'p> Term<'p> {
    pub fn top(file: &'p File, expr: &'p Expr) -> Self {
        Self { expr, scope: Scope { file, frame: None }, known: None }
    }

    /// Another expression in the same scope.
    pub fn part(&self, expr: &'p Expr) -> Self {
        Self { expr, scope: self.scope.clone(), known: None }
    }

    pub fn with(&self, value: Value<'p>) -> Self {
        Self { known: Some(value), ..self.part(self.expr) }
    }

    pub fn file(&self) -> &'p File {
        self.scope.file
    }

    /// The same for every evaluation of one piece of source.
    pub fn place(&self) -> Place {
        (std::ptr::from_ref(self.file()).addr(), self.expr.span.start, self.expr.span.end)
    }

    /// The same for one piece of source with the same arguments around it.
    pub fn instance(&self) -> u64 {
        let mut hasher = FxHasher::default();
        self.hash_instance(&mut hasher, 3);
        hasher.finish()
    }

    fn hash_instance(&self, hasher: &mut FxHasher, levels: u32) {
        (self.place(), self.known.clone().and_then(Value::printed)).hash(hasher);
        let arguments = self.scope.frames().flat_map(|frame| frame.arguments.iter().flatten());
        arguments.filter(|_| levels > 0).for_each(|it| it.hash_instance(hasher, levels - 1));
    }

    /// The source text on one line, cut if long.
    pub fn source(&self) -> String {
        crate::text::one_line(self.file().slice(self.expr.span))
    }
}

pub type Place = (usize, u32, u32);

impl<'p> Record<'p> {
    pub fn get(&self, key: &str) -> Option<&Term<'p>> {
        self.fields.iter().rev().find(|(name, _)| name == key).map(|(_, term)| term)
    }

    /// The unknown spread or key that may set `key` last.
    pub fn gap_over(&self, key: &str) -> Option<&Term<'p>> {
        let (before, gap) = self.gaps.last()?;
        self.fields[*before..].iter().all(|(name, _)| name != key).then_some(gap)
    }

    /// Each key once, in order.
    pub fn entries(&self) -> Vec<(&Cow<'p, str>, &Term<'p>)> {
        let mut last: FxHashMap<_, _> = self.fields.iter().map(|(key, term)| (key, term)).collect();
        self.fields.iter().filter_map(|(key, _)| Some((key, last.remove(key)?))).collect()
    }
}

impl<'p> Value<'p> {
    pub fn list(items: Vec<Term<'p>>) -> Self {
        Self::List(Rc::new(items))
    }

    pub fn text(text: impl Into<Cow<'p, str>>) -> Self {
        Self::Text(text.into())
    }

    /// The address of a value that has parts.
    pub fn identity(&self) -> Option<usize> {
        match self {
            Self::List(it) => Some(Rc::as_ptr(it).addr()),
            Self::Record(it) => Some(Rc::as_ptr(it).addr()),
            Self::Either(it) => Some(Rc::as_ptr(it).addr()),
            _ => None,
        }
    }

    pub fn truth(&self) -> Option<bool> {
        match self {
            Self::Unknown | Self::External(_) | Self::Call(_) | Self::Either(_) => None,
            Self::Undefined | Self::Null => Some(false),
            Self::Bool(value) => Some(*value),
            Self::Number(value) => Some(*value != 0.0),
            Self::Text(text) => Some(!text.is_empty()),
            _ => Some(true),
        }
    }

    /// A string or a number, as `${}` would write it.
    pub fn printed(self) -> Option<Cow<'p, str>> {
        match self {
            Self::Text(text) => Some(text),
            Self::Number(number) => Some(number.to_string().into()),
            _ => None,
        }
    }
}
