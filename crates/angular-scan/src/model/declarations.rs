//! The classes that Angular's decorators mark, and which of them a template can see.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Location, Model};
use crate::eval::{ClassRef, Record, Term, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Component,
    Directive,
    Pipe,
    Injectable,
    Service,
    NgModule,
}

pub struct Declaration<'p> {
    pub role: Role,
    pub class: ClassRef<'p>,
    pub decorator: Term<'p>,
    pub metadata: Rc<Record<'p>>,
}

/// Classes by id. `None` if some are not known.
type Classes = Option<Rc<FxHashSet<usize>>>;

/// What a template can see: these classes, and those that the NgModules among them export.
struct Scope {
    own: FxHashSet<usize>,
    exported: Vec<Rc<FxHashSet<usize>>>,
}

pub struct Declarations<'p> {
    all: Vec<Declaration<'p>>,
    major: u32,
    /// The NgModule that declares each class.
    modules: OnceCell<FxHashMap<usize, ClassRef<'p>>>,
    /// By NgModule, since a shared one is part of nearly every scope.
    exports: RefCell<FxHashMap<usize, Classes>>,
    /// By standalone component or NgModule. `None` where part of the scope is unknown.
    scopes: RefCell<FxHashMap<usize, Option<Scope>>>,
}

impl<'p> Model<'p> {
    fn declared(&self) -> &Declarations<'p> {
        self.declarations.get_or_init(|| {
            let classes = self
                .files
                .scripts()
                .flat_map(|file| file.module().classes.iter().map(move |class| ClassRef { file, class }));
            let all = classes.flat_map(|class| self.declarations_of(class)).collect();
            Declarations {
                all,
                major: self.major(),
                modules: OnceCell::new(),
                exports: RefCell::default(),
                scopes: RefCell::default(),
            }
        })
    }

    pub(crate) fn declarations(&self) -> &[Declaration<'p>] {
        &self.declared().all
    }

    pub(crate) fn declarations_of(&self, class: ClassRef<'p>) -> impl Iterator<Item = Declaration<'p>> {
        class.class.decorators.iter().filter_map(move |decorator| {
            let (api, arguments) = self.eval.called(class.file, decorator)?;
            let role = match (api.module, api.name) {
                ("@angular/core", "Component") => Role::Component,
                ("@angular/core", "Directive") => Role::Directive,
                ("@angular/core", "Pipe") => Role::Pipe,
                ("@angular/core", "Injectable") => Role::Injectable,
                ("@angular/core", "Service") => Role::Service,
                ("@angular/core", "NgModule") => Role::NgModule,
                _ => return None,
            };
            let metadata = arguments.first().and_then(|it| self.eval.record(it)).unwrap_or_default();
            Some(Declaration { role, class, decorator: class.term(decorator), metadata })
        })
    }

    /// The metadata of an NgModule.
    pub(crate) fn module_metadata(&self, class: ClassRef<'p>) -> Option<Rc<Record<'p>>> {
        let read = || self.declarations_of(class).find(|it| it.role == Role::NgModule).map(|it| it.metadata);
        self.module_metadata.borrow_mut().entry(class.id()).or_insert_with(read).clone()
    }

    /// That of its decorator, if it has one.
    pub(crate) fn class_location(&self, class: ClassRef) -> Location {
        self.location(class.file, class.class.decorators.first().map_or(class.class.span, |it| it.span).start)
    }

    /// A field that should be a string, such as a selector.
    pub(crate) fn constant(&self, declaration: &Declaration<'p>, key: &str) -> Option<String> {
        let term = declaration.metadata.get(key)?;
        let text = self.eval.text(term).map(String::from);
        if text.is_none() {
            self.skip(
                term,
                format!("the {key} of {} is not a constant: {}", declaration.class.name(), term.source()),
            );
        }
        text
    }

    pub(crate) fn is_standalone(&self, declaration: &Declaration<'p>) -> bool {
        let by_default = || self.declared().major >= 19 && self.module_of(declaration.class).is_none();
        self.eval.flag_at(&declaration.metadata, "standalone").unwrap_or_else(by_default)
    }

    pub(crate) fn module_of(&self, class: ClassRef<'p>) -> Option<ClassRef<'p>> {
        let modules = self.declared().modules.get_or_init(|| {
            let modules = self.declarations().iter().filter(|it| it.role == Role::NgModule);
            let pairs = modules.flat_map(|module| {
                let declared = self.eval.items_at(&module.metadata, "declarations").into_iter();
                declared.filter_map(|item| Some((self.eval.class(&item.term)?.id(), module.class)))
            });
            pairs.collect()
        });
        modules.get(&class.id()).copied()
    }

    /// False only if it is certain that the user's template cannot see the target.
    pub(crate) fn may_use(&self, user: &Declaration<'p>, target: ClassRef<'p>) -> bool {
        let owner = if self.is_standalone(user) { Some(user.class) } else { self.module_of(user.class) };
        let Some(owner) = owner else { return true };
        let mut scopes = self.declared().scopes.borrow_mut();
        let scope = scopes.entry(owner.id()).or_insert_with(|| {
            let metadata = self.module_metadata(owner).unwrap_or_else(|| user.metadata.clone());
            let mut scope = Scope { own: FxHashSet::from_iter([owner.id()]), exported: Vec::new() };
            scope.own.extend(self.classes_in(&metadata, "declarations")?.into_iter().map(ClassRef::id));
            for class in self.classes_in(&metadata, "imports")? {
                scope.own.insert(class.id());
                if self.module_metadata(class).is_some() {
                    scope.exported.push(self.exports_of(class)?);
                }
            }
            Some(scope)
        });
        let sees = |it: &Scope| {
            std::iter::once(&it.own)
                .chain(it.exported.iter().map(Rc::as_ref))
                .any(|it| it.contains(&target.id()))
        };
        scope.as_ref().is_none_or(sees)
    }

    /// With what the NgModules among them export.
    fn exports_of(&self, module: ClassRef<'p>) -> Classes {
        let read = || {
            let (mut all, mut pending) = (FxHashSet::default(), vec![module]);
            while let Some(class) = pending.pop() {
                let Some(metadata) = self.module_metadata(class) else { continue };
                pending.extend(
                    self.classes_in(&metadata, "exports")?.into_iter().filter(|it| all.insert(it.id())),
                );
            }
            Some(Rc::new(all))
        };
        self.declared().exports.borrow_mut().entry(module.id()).or_insert_with(read).clone()
    }

    /// `None` for a list with a part that is not known.
    fn classes_in(&self, metadata: &Record<'p>, key: &str) -> Option<Vec<ClassRef<'p>>> {
        let mut classes = Vec::new();
        for item in self.eval.items_at(metadata, key) {
            match item.value {
                Value::Class(class) => classes.push(class),
                Value::Record(with_providers) => {
                    classes.extend(with_providers.get("ngModule").and_then(|it| self.eval.class(it)))
                }
                Value::Unknown => return None,
                _ => {}
            }
        }
        Some(classes)
    }
}
