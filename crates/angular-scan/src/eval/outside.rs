//! Changes to routes by other files, by methods and by packages.
//!
//! Only routes are traced this far: it takes a second reading of a file, or gives up what a package is given.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Api, Evaluator, Record, Term, Value};
use crate::files::File;
use crate::syntax::{Action, Binding, Expr, Kind, is_framework};

/// How many re-exports in a row are followed.
const MAX_LINKS: usize = 100;

/// By exported name, the files that write to an import or hand it on, and their bindings of it.
pub(super) type Touching<'p> = FxHashMap<&'p str, Vec<(&'p File, &'p Binding)>>;

pub(super) enum Callees<'p> {
    /// The functions that it may be.
    Known(Vec<Value<'p>>),
    Package,
}

impl<'p> Evaluator<'p> {
    /// A top-level variable after what the files that import it do to it. `own` is as its own file leaves it.
    pub(super) fn changed_by_importers(
        &self,
        file: &'p File,
        binding: &'p Binding,
        own: Term<'p>,
    ) -> Term<'p> {
        if matches!(binding.value.kind, Kind::Imported(..) | Kind::Class | Kind::Function(_) | Kind::Text(_))
        {
            return own;
        }
        let is_default = matches!(file.module().export("default"), Some(Expr { kind: Kind::Name(name), .. }) if *name == binding.name);
        let names = [binding.name.as_str()].into_iter().chain(is_default.then_some("default"));
        let mut importers = names.filter_map(|name| self.touching().get(name)).flatten().peekable();
        if importers.peek().is_none() {
            return own;
        }
        let changed = || {
            let before = Some(self.value(&own)).filter(|it| self.may_be_routes(it))?;
            let importers = importers.filter(|(from, import)| {
                self.declaring(from, import).is_some_and(|it| std::ptr::eq(it, binding))
            });
            let writes = importers.flat_map(|&(from, import)| {
                let changes = from.full_module().binding(&import.name).into_iter().flat_map(|it| &it.changes);
                // Whether that file runs first is not known, so what it appends counts only as some addition.
                let is_wanted = |it: &&Expr| matches!(&it.kind, Kind::Written(it) if !matches!(it.action, Action::Append(_)));
                changes.filter(is_wanted).map(move |write| Term::top(from, write))
            });
            writes.fold(None, |after: Option<Value<'p>>, write| {
                self.written(after.as_ref().unwrap_or(&before), &write).or(after)
            })
        };
        match self.once(std::ptr::from_ref(&binding.name).addr(), || changed().unwrap_or(Value::Unknown)) {
            Value::Unknown => own,
            after => own.with(after),
        }
    }

    fn touching(&self) -> &Touching<'p> {
        self.touching.get_or_init(|| {
            let mut touching = Touching::default();
            for file in
                self.files.scripts().filter(|it| !it.module().touched_imports.is_empty() && !it.is_test())
            {
                for binding in
                    file.module().touched_imports.iter().filter_map(|name| file.module().binding(name))
                {
                    if let Kind::Imported(_, name) = &binding.value.kind {
                        touching.entry(name).or_default().push((file, binding));
                    }
                }
            }
            touching
        })
    }

    /// The variable that an import leads to, found without evaluating it.
    fn declaring(&self, file: &'p File, import: &'p Binding) -> Option<&'p Binding> {
        let mut term = Term::top(file, &import.value);
        for _ in 0..MAX_LINKS {
            term = match &term.expr.kind {
                Kind::Imported(..) => self.referent(&term)?,
                Kind::Name(name) => match term.file().module().binding(name)? {
                    Binding { value: value @ Expr { kind: Kind::Imported(..), .. }, .. } => term.part(value),
                    declared => return Some(declared),
                },
                _ => break,
            };
        }
        None
    }

    fn may_be_routes(&self, value: &Value<'p>) -> bool {
        let inside = |term| self.bounded(|| self.may_be_routes(&self.value(term))).unwrap_or(false);
        match value {
            Value::Record(record) => record.get("path").is_some(),
            Value::List(items) => items.is_empty() || items.iter().any(inside),
            Value::Either(either) => inside(&either.yes) || inside(&either.no),
            _ => false,
        }
    }

    /// What may run when `argument` is given to `callee`. An object's method is any of that name.
    pub(super) fn callees(&self, callee: &Term<'p>, argument: &Value<'p>) -> Callees<'p> {
        let function = self.value(callee);
        if matches!(function, Value::Function(..)) || !self.may_be_routes(argument) {
            return Callees::Known(vec![function]);
        }
        let method = match &callee.expr.kind {
            Kind::Member(parts) => {
                self.text(&callee.part(&parts[1])).map(|name| (callee.part(&parts[0]), name))
            }
            _ => None,
        };
        let maker = || self.api(&self.type_of(&method.as_ref()?.0)?);
        match (self.api(callee).filter(|api| !api.module.is_empty()).or_else(maker), &method) {
            (Some(api), _) if may_change_arguments(api) => Callees::Package,
            (None, Some((_, name))) => Callees::Known(self.methods_named(name)),
            _ => Callees::Known(Vec::new()),
        }
    }

    /// The class in `new A()` or `inject(A)`, or the function in `make()`, behind a variable or a field of `this`.
    fn type_of(&self, object: &Term<'p>) -> Option<Term<'p>> {
        let mut value = self.origin(object);
        if let Kind::Member(parts) = &value.expr.kind
            && value.file().slice(parts[0].span) == "this"
        {
            let mut classes = value.file().module().classes.iter();
            let class = classes.rfind(|it| it.span.contains_inclusive(parts[0].span))?;
            let field = self.text(&value.part(&parts[1]))?;
            if let Some(parameter) = class.parameters.iter().find(|it| it.name == *field) {
                return Some(value.part(parameter.type_name.as_ref()?));
            }
            value = value.part(class.members.iter().find(|it| it.name == *field)?.value.as_ref()?);
        }
        let (callee, arguments) = value.expr.as_call()?;
        let is_inject = self.api(&value.part(callee)).is_some_and(|api| api.is("@angular/core", "inject"));
        Some(value.part(if is_inject { arguments.first()? } else { callee }))
    }

    fn methods_named(&self, name: &str) -> Vec<Value<'p>> {
        let is_it = |it: &&crate::syntax::Member| it.is_method && it.name == name;
        let has_one =
            |file: &&File| file.module().classes.iter().flat_map(|it| &it.members).any(|it| is_it(&it));
        let methods = self.files.scripts().filter(has_one).flat_map(|file| {
            let members = file.full_module().classes.iter().flat_map(|it| &it.members);
            members.filter(is_it).filter_map(move |it| Some(self.value(&Term::top(file, it.value.as_ref()?))))
        });
        methods.collect()
    }

    /// Routes after a package has had them, as one that translates paths would leave them.
    pub(super) fn with_unknown_paths(&self, value: &Value<'p>, site: &Term<'p>) -> Option<Value<'p>> {
        let inside = |term: &Term<'p>| {
            let after = self
                .bounded(|| self.with_unknown_paths(&self.value(term), site))
                .unwrap_or(Some(Value::Unknown));
            after.map_or_else(|| term.clone(), |after| self.origin(term).with(after))
        };
        match value {
            Value::Record(route) if route.get("path").is_some() => {
                let mut after = Record::clone(route);
                after.fields.push(("path".into(), site.clone()));
                after.fields.extend(route.get("children").map(|it| ("children".into(), inside(it))));
                Some(Value::Record(Rc::new(after)))
            }
            Value::List(items) => Some(Value::list(items.iter().map(inside).collect())),
            Value::Either(either) => {
                Some(self.choose(either.test.clone(), inside(&either.yes), inside(&either.no)))
            }
            _ => None,
        }
    }
}

fn may_change_arguments(api: Api) -> bool {
    let only_reads = matches!(api.member.unwrap_or(api.name), "cloneDeep" | "isEqual");
    !api.module.is_empty() && !is_framework(api.module) && !only_reads
}
