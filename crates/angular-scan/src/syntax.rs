//! What is kept of a script: small owned facts, and the expressions that a constant can be made of.

mod blocks;
mod changes;
mod facts;
pub mod flows;
mod lower;
mod module;
mod nesting;
mod tokens;
mod writes;

use std::hash::BuildHasher;
use std::sync::Arc;

pub use compact_str::CompactString as Name;
use oxc_span::Span;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;

pub use self::writes::{Action, Write};
use crate::template::Template;

#[derive(Default)]
pub struct Module {
    /// Every module that an import or a re-export names.
    pub requests: Vec<Name>,
    /// Top-level names, imports among them, sorted.
    pub bindings: Vec<Binding>,
    /// Each binding's hash and index, sorted. Looking a name up is the commonest step of all.
    by_hash: Vec<(u32, u32)>,
    /// Sorted.
    pub exports: Vec<(Name, Expr)>,
    /// The requests of `export *`.
    pub stars: Vec<u32>,
    /// The requests of `import()`.
    pub lazy_requests: Vec<u32>,
    /// Whether it names a router's `config`, or a `routeConfig`.
    pub reads_router: bool,
    /// In source order.
    pub classes: Vec<Class>,
    pub calls: Vec<Site>,
    /// The values of `providers` properties outside decorators.
    pub provider_lists: Vec<ProviderList>,
    /// The values of `loadChildren` properties.
    pub loaders: Vec<Expr>,
    /// The members that are assigned to, each with the index of the class if it is one of `this`.
    pub assigned: Vec<(Name, Option<usize>)>,
    /// The outermost functions and class bodies, whose code runs at no known time.
    pub deferred: Vec<Span>,
    pub error: Option<(u32, String)>,
}

#[derive(Clone)]
pub struct Binding {
    pub name: Name,
    pub value: Expr,
    /// Later assignments and pushes. In each, the name stands for the value so far.
    pub changes: Vec<Expr>,
}

/// A function's parameters and locals, sorted, and what it returns.
#[derive(Clone)]
pub struct Block {
    pub bindings: Vec<Binding>,
    pub result: Expr,
    /// What it writes through its parameters, by position.
    pub writes: Vec<(usize, Expr)>,
}

#[derive(Clone)]
pub struct Expr {
    pub span: Span,
    pub kind: Kind,
}

#[derive(Clone)]
pub enum Kind {
    /// Anything that only running the program can tell.
    Opaque,
    This,
    Undefined,
    Null,
    Bool(bool),
    Number(f64),
    Text(Name),
    Name(Name),
    /// A request's export; the empty name is the whole namespace.
    Imported(u32, Name),
    DynamicImport(Box<Expr>),
    Argument(usize),
    ArgumentsFrom(usize),
    Concat(Box<[Expr]>),
    Array(Box<[Expr]>),
    /// A property without a key is a spread.
    Object(Box<[(Option<Expr>, Expr)]>),
    Spread(Box<Expr>),
    /// The rest of a pattern: an object, then the keys that are taken out.
    Without(Box<[Expr]>),
    Member(Box<[Expr; 2]>),
    /// The callee, then the arguments.
    Call(Box<[Expr]>),
    New(Box<[Expr]>),
    Binary(Operator, Box<[Expr; 2]>),
    Not(Box<Expr>),
    Conditional(Box<[Expr; 3]>),
    Function(Box<Block>),
    /// A block that is evaluated in place.
    Scoped(Box<Block>),
    /// The class that starts where this expression does.
    Class,
    /// A value after a change that is not followed, such as a `push` in a `while`.
    Mutated(Box<Expr>),
    /// Among a binding's changes, one that gives it another value and leaves the old one as it was.
    Assigned(Box<Expr>),
    /// Among a binding's changes, one inside its value. As a term, the part that this made unknown.
    Written(Box<Write>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Add,
    And,
    Or,
    Nullish,
    /// A parameter's or a pattern's default.
    Default,
    Equal,
    Unequal,
}

pub struct Class {
    pub name: Name,
    pub span: Span,
    pub decorators: Vec<Expr>,
    pub extends: Option<Expr>,
    pub implements: Vec<Expr>,
    pub members: Vec<Member>,
    pub parameters: Vec<Parameter>,
    /// The calls without arguments on `this` in a method named `transform`: `this.a()` and `this.a.b()`.
    pub transform_calls: Vec<(Span, Name, Option<Name>)>,
    /// The last parse of its inline template, whose text may come from other files.
    pub inline_template: Mutex<Option<Arc<Template>>>,
}

pub struct Member {
    pub name: Name,
    pub is_static: bool,
    pub is_method: bool,
    pub decorators: Vec<Expr>,
    pub value: Option<Expr>,
}

/// Of a constructor.
pub struct Parameter {
    pub name: Name,
    pub span: Span,
    pub type_name: Option<Expr>,
    pub decorators: Vec<Expr>,
}

/// An expression of interest, wherever in the file it stands.
pub struct Site {
    pub expr: Expr,
    /// The name under which a call's function was imported.
    pub api: Name,
    /// The variable or property that it is assigned to.
    pub holder: Option<Name>,
    /// The class member or top-level name that it is part of.
    pub within: Option<Name>,
    /// An index into the module's classes.
    pub class: Option<usize>,
}

pub struct ProviderList {
    pub site: Site,
    /// Whether its object's other keys, or the function that gets the object, show that it is for an injector.
    pub is_for_injector: bool,
}

impl Module {
    pub fn binding(&self, name: &str) -> Option<&Binding> {
        let hash = hash_of(name);
        let from = &self.by_hash[self.by_hash.partition_point(|it| it.0 < hash)..];
        let alike = from.iter().take_while(|it| it.0 == hash);
        alike.map(|it| &self.bindings[it.1 as usize]).find(|it| it.name == name)
    }

    pub fn export(&self, name: &str) -> Option<&Expr> {
        let found = self.exports.binary_search_by(|(exported, _)| exported.as_str().cmp(name));
        Some(&self.exports[found.ok()?].1)
    }

    /// Each import's specifier and exported name.
    pub fn imports(&self) -> impl Iterator<Item = (&str, &str, &Expr)> {
        self.bindings.iter().filter_map(|binding| match &binding.value.kind {
            Kind::Imported(request, name) => {
                Some((self.requests[*request as usize].as_str(), name.as_str(), &binding.value))
            }
            _ => None,
        })
    }

    pub fn is_from_framework(&self, name: &str) -> bool {
        self.binding(name).is_some_and(|it| {
            matches!(it.value.kind, Kind::Imported(request, _) if is_framework(&self.requests[request as usize]))
        })
    }

    pub fn imports_from(&self, prefix: &str) -> bool {
        self.requests.iter().any(|request| request.starts_with(prefix))
    }
}

fn hash_of(name: &str) -> u32 {
    FxBuildHasher.hash_one(name) as u32
}

pub fn find_binding<'a>(bindings: &'a [Binding], name: &str) -> Option<&'a Binding> {
    Some(&bindings[bindings.binary_search_by(|binding| binding.name.as_str().cmp(name)).ok()?])
}

impl Expr {
    fn new(span: Span, kind: Kind) -> Self {
        Self { span, kind }
    }

    fn opaque(span: Span) -> Self {
        Self::new(span, Kind::Opaque)
    }

    fn text(span: Span, text: &str) -> Self {
        Self::new(span, Kind::Text(text.into()))
    }

    fn name(span: Span, name: &str) -> Self {
        Self::new(span, Kind::Name(name.into()))
    }

    fn member(span: Span, object: Self, key: Self) -> Self {
        Self::new(span, Kind::Member(Box::new([object, key])))
    }

    fn spread(self) -> Self {
        Self::new(self.span, Kind::Spread(Box::new(self)))
    }

    fn conditional(test: Self, yes: Self, no: Self) -> Self {
        Self::new(test.span, Kind::Conditional(Box::new([test, yes, no])))
    }

    pub fn is_write(&self) -> bool {
        matches!(self.kind, Kind::Written(_))
    }

    /// The callee and arguments of a call or a `new`.
    pub fn as_call(&self) -> Option<(&Self, &[Self])> {
        match &self.kind {
            Kind::Call(parts) | Kind::New(parts) => parts.split_first(),
            _ => None,
        }
    }
}

pub const SIGNAL_APIS: &[&str] = &[
    "signal",
    "computed",
    "linkedSignal",
    "effect",
    "afterRenderEffect",
    "resource",
    "input",
    "model",
    "output",
    "viewChild",
    "viewChildren",
    "contentChild",
    "contentChildren",
    "toSignal",
    "rxResource",
    "outputFromObservable",
    "httpResource",
];

/// The method by which a store makes a signal. Types are not known, so it goes by its name.
pub const SELECT_SIGNAL: &str = "selectSignal";

/// Packages that are known by name, even where a tsconfig maps them to source.
pub fn is_framework(specifier: &str) -> bool {
    ["@angular/", "@ngrx/", "@analogjs/", "rxjs/"].iter().any(|scope| specifier.starts_with(scope))
        || specifier == "rxjs"
}
