//! Routes that are given to a package, whose code is not read.

use std::rc::Rc;

use super::{Api, Evaluator, Record, Term, Value};
use crate::syntax::Kind;

impl<'p> Evaluator<'p> {
    /// Whether `callee` is a package's function or method that may change its arguments.
    pub(super) fn is_package(&self, callee: &Term<'p>) -> bool {
        let maker = || {
            let Kind::Member(parts) = &callee.expr.kind else { return None };
            self.api(&self.type_of(&callee.part(&parts[0]))?)
        };
        self.api(callee).filter(|api| !api.module.is_empty()).or_else(maker).is_some_and(may_change_arguments)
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

    /// Routes after a package has had them, as one that translates paths would leave them.
    pub(super) fn with_unknown_paths(&self, value: &Value<'p>, site: &Term<'p>) -> Option<Value<'p>> {
        let inside = |term: &Term<'p>| {
            let after = self
                .bounded(|| self.with_unknown_paths(&self.value(term), site))
                .unwrap_or(Some(Value::Unknown));
            Some(self.origin(term).with(after?))
        };
        let all = |terms: &[Term<'p>]| {
            let after: Vec<_> = terms.iter().map(inside).collect();
            let is_changed = after.iter().any(Option::is_some);
            is_changed.then(|| {
                after
                    .into_iter()
                    .zip(terms)
                    .map(|(after, it)| after.unwrap_or_else(|| it.clone()))
                    .collect::<Vec<_>>()
            })
        };
        match value {
            Value::Record(route) if route.get("path").is_some() => {
                let mut after = Record::clone(route);
                after.fields.push(("path".into(), site.clone()));
                after.fields.extend(route.get("children").and_then(inside).map(|it| ("children".into(), it)));
                Some(Value::Record(Rc::new(after)))
            }
            Value::List(items) => all(items).map(Value::list),
            Value::Either(either) => {
                let [yes, no] = all(&[either.yes.clone(), either.no.clone()])?.try_into().ok()?;
                Some(self.choose(either.test.clone(), yes, no))
            }
            _ => None,
        }
    }
}

fn may_change_arguments(api: Api) -> bool {
    let only_reads = matches!(api.member.unwrap_or(api.name), "cloneDeep" | "isEqual");
    api.is_of_package() && !only_reads
}
