//! Changes to routes by other files, by methods and by packages.
//!
//! Only routes are traced this far: it takes a second reading of a file, or gives up what a package is given.

use std::borrow::Cow;
use std::rc::Rc;

use super::importers::{Importer, Touching};
use super::{Api, Evaluator, Record, Term, Value};
use crate::files::File;
use crate::syntax::{Action, Binding, Expr, Kind, Target, Write};

pub(super) enum Callees<'p> {
    /// The functions that it may be.
    Known(Vec<Value<'p>>),
    Package,
}

impl<'p> Evaluator<'p> {
    /// A top-level variable after what the files that import it do to it. `own` is as its own file leaves it.
    pub(super) fn changed_by_importers(&self, binding: &'p Binding, own: Term<'p>) -> Term<'p> {
        if matches!(binding.value.kind, Kind::Imported(..) | Kind::Class | Kind::Function(_) | Kind::Text(_))
        {
            return own;
        }
        let importers = self.touching().of(&binding.name);
        if importers.is_empty() {
            return own;
        }
        let changed = || {
            let before = Some(self.value(&own)).filter(|it| self.may_be_routes(it))?;
            let writes = importers.iter().flat_map(|it| self.writes_by(it, binding));
            writes.fold(None, |after: Option<Value<'p>>, (write, depth)| {
                self.written_below(after.as_ref().unwrap_or(&before), &write, depth, &[]).or(after)
            })
        };
        match self.once(std::ptr::from_ref(&binding.name).addr(), || changed().unwrap_or(Value::Unknown)) {
            Value::Unknown => own,
            after => own.with(after),
        }
    }

    fn touching(&self) -> &Touching<'p> {
        self.touching.get_or_init(|| Touching::new(self.files))
    }

    /// What an importer writes inside `variable`, each with how many of its steps lead there.
    fn writes_by(&self, importer: &Importer<'p>, variable: &Binding) -> Vec<(Term<'p>, usize)> {
        let Importer { file, import, member } = *importer;
        let imported = Term::top(file, &import.value);
        let exported = match member {
            Some(member) => self.member(&imported, self.value(&imported), member.into()),
            None => Some(imported),
        };
        let is_variable =
            |home, name: &str| self.declaring(home, name).is_some_and(|it| std::ptr::eq(it.1, variable));
        let Some((home, declared)) = exported.and_then(|it| self.declaration_of(it)) else {
            return Vec::new();
        };
        let is_itself = std::ptr::eq(declared, variable);
        if !is_itself && !matches!(declared.value.kind, Kind::Function(_)) {
            return Vec::new();
        }
        let depth_of = |write: &Write| {
            let steps = match member {
                Some(member) => write.steps.strip_prefix(&[Some(member.into())])?,
                None => &write.steps[..],
            };
            let (depth, write) =
                (usize::from(member.is_some()), Write { steps: steps.into(), ..write.clone() });
            let is_returned = |(target, returned): &(Target, Write)| {
                matches!(target, Target::Variable(name) if is_variable(home, name))
                    && returned.steps.len() + 1 == steps.len()
            };
            if is_itself {
                Some(depth)
            } else {
                write.through(&declared.value).iter().any(is_returned).then_some(depth + 1)
            }
        };
        let changes = file.full_module().binding(&import.name).into_iter().flat_map(|it| &it.changes);
        let reaching = |change: &'p Expr| match &change.kind {
            // Whether that file runs first is not known, so what it appends counts only as some addition.
            Kind::Written(write) if !matches!(write.action, Action::Append(_)) => {
                Some((Term::top(file, change), depth_of(write)?))
            }
            _ => None,
        };
        changes.filter_map(reaching).collect()
    }

    fn declaring(&self, file: &'p File, name: &str) -> Option<(&'p File, &'p Binding)> {
        match file.module().binding(name)? {
            Binding { value: value @ Expr { kind: Kind::Imported(..), .. }, .. } => {
                self.declaration_of(Term::top(file, value))
            }
            declared => Some((file, declared)),
        }
    }

    /// The variable that an import or an export leads to, found without evaluating it.
    fn declaration_of(&self, term: Term<'p>) -> Option<(&'p File, &'p Binding)> {
        let follow = || match &term.expr.kind {
            Kind::Imported(..) => self.declaration_of(self.referent(&term)?),
            Kind::Name(name) => self.declaring(term.file(), name),
            _ => None,
        };
        self.bounded(follow)?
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
        match (self.library_of(callee), self.as_method(callee)) {
            (Some(api), _) if may_change_arguments(api) => Callees::Package,
            (None, Some((_, name))) => Callees::Known(self.methods_named(&name)),
            _ => Callees::Known(Vec::new()),
        }
    }

    pub(super) fn is_package(&self, callee: &Term<'p>) -> bool {
        self.library_of(callee).is_some_and(may_change_arguments)
    }

    /// The import that a function is, or that makes a method's object.
    fn library_of(&self, callee: &Term<'p>) -> Option<Api<'p>> {
        let maker = || self.api(&self.type_of(&self.as_method(callee)?.0)?);
        self.api(callee).filter(|api| !api.module.is_empty()).or_else(maker)
    }

    fn as_method(&self, callee: &Term<'p>) -> Option<(Term<'p>, Cow<'p, str>)> {
        let Kind::Member(parts) = &callee.expr.kind else { return None };
        Some((callee.part(&parts[0]), self.text(&callee.part(&parts[1]))?))
    }

    /// The class in `new A()` or `inject(A)`, or the function in `make()`, behind a variable or a field of `this`.
    fn type_of(&self, object: &Term<'p>) -> Option<Term<'p>> {
        let mut value = self.origin(object);
        if let Kind::Member(parts) = &value.expr.kind
            && matches!(parts[0].kind, Kind::This)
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
    api.is_of_package() && !only_reads
}
