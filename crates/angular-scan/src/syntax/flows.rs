//! Where the values of a script can go, in whatever order its code runs, and what is written to them there.

mod built_ins;
mod calls;
mod functions;
mod stores;
mod walk;

use oxc_span::Span;
use rustc_hash::FxHashMap;

pub(super) use self::stores::from_router;
use super::module::with_program;
use super::{Expr, Kind, Module, Name};

#[derive(Default)]
pub struct Flows {
    edges: FxHashMap<Node, Vec<Edge>>,
    /// Each is a [`Kind::Written`] with no steps.
    writes: FxHashMap<Node, Vec<Expr>>,
}

/// What can hold a value. A function, a promise, a signal and an observable stand for the value that they give.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Node {
    Value(Span),
    /// The list of arguments that the parameters at this place take.
    Parameters(Span),
    /// Halfway between two others.
    Part(u32),
    /// With its scope, of which 0 is the file's.
    Variable(usize, Name),
    /// What is put into a variable's value, and so into whatever that was taken from.
    Content(usize, Name),
    /// The list of arguments that a variable's function or class is given.
    Callee(usize, Name),
    /// The same for an import, by its specifier and exported name.
    ImportedCallee(Name, Name),
    ExportedCallee(Name),
    /// The namespace behind a specifier.
    Import(Name),
    Exports,
    /// An object whose members are copied to `this`.
    This,
    /// The routes that the running router has.
    Router,
    /// The same in every file, since types are not known.
    Shared(Channel, Name),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Channel {
    /// A member, as `other.name` reads it.
    Member,
    /// A member that is set and read on `this`. It is shared with related classes only.
    Own,
    /// A member that is set on another object, as `this.name` reads it.
    Foreign,
    /// The list of a method's arguments.
    Arguments,
    /// The list of any function's arguments, with what it put into them.
    Filled,
    /// What a function gives to its callbacks.
    Callback,
    /// What is provided for an injection token.
    Token,
}

pub struct Edge {
    pub step: Step,
    pub to: Node,
}

#[derive(Clone)]
pub enum Step {
    Same,
    /// To another list or object with the same parts.
    Copy,
    Wrap(Key),
    Take(Key),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Key {
    Name(Name),
    Index(usize),
    /// Any index.
    Item,
    Any,
}

impl Node {
    /// Of a function.
    fn name(&self) -> Option<&Name> {
        match self {
            Self::Callee(_, name) | Self::ExportedCallee(name) | Self::Shared(_, name) => Some(name),
            _ => None,
        }
    }
}

impl Key {
    pub fn may_be(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Any, _) | (_, Self::Any) => true,
            (Self::Item, Self::Index(_)) | (Self::Index(_), Self::Item) => true,
            _ => self == other,
        }
    }
}

impl Flows {
    pub fn parse(text: &str, module: &Module) -> Self {
        let mut flows = with_program(text, |program, _| walk::flows_of(program, module));
        flows.link_module(module);
        flows
    }

    pub fn edges(&self, from: &Node) -> &[Edge] {
        self.edges.get(from).map_or(&[], Vec::as_slice)
    }

    pub fn writes(&self, to: &Node) -> &[Expr] {
        self.writes.get(to).map_or(&[], Vec::as_slice)
    }

    fn link(&mut self, from: Node, step: Step, to: Node) {
        self.edges.entry(from).or_default().push(Edge { step, to });
    }

    fn link_module(&mut self, module: &Module) {
        for binding in &module.bindings {
            let name = || binding.name.clone();
            self.link_import(module, &binding.value, Node::Variable(0, name()), Node::Callee(0, name()));
        }
        for (exported, value) in &module.exports {
            let (own, callee) = (Node::Value(value.span), Node::ExportedCallee(exported.clone()));
            if let Kind::Name(name) = &value.kind {
                self.link(Node::Variable(0, name.clone()), Step::Same, own.clone());
                self.link(callee.clone(), Step::Same, Node::Callee(0, name.clone()));
            }
            self.link_import(module, value, own.clone(), callee.clone());
            self.link(own, Step::Wrap(Key::Name(exported.clone())), Node::Exports);
            // It is a method of the file's namespace.
            self.link(Node::Shared(Channel::Arguments, exported.clone()), Step::Same, callee);
        }
        for &request in &module.stars {
            self.link(Node::Import(module.requests[request as usize].clone()), Step::Same, Node::Exports);
        }
    }

    /// Values come from an import, and arguments go to it.
    fn link_import(&mut self, module: &Module, import: &Expr, own: Node, callee: Node) {
        let Kind::Imported(request, name) = &import.kind else { return };
        let specifier = &module.requests[*request as usize];
        let step = if name.is_empty() { Step::Same } else { Step::Take(Key::Name(name.clone())) };
        self.link(Node::Import(specifier.clone()), step, own);
        self.link(callee, Step::Same, Node::ImportedCallee(specifier.clone(), name.clone()));
    }
}
