//! Every call that makes a signal, an effect, a resource or a signal-based input, output or query.

use oxc_span::Span;
use serde::Serialize;

use super::{Location, Model};
use crate::eval::{Api, ClassRef, Term};
use crate::files::File;
use crate::syntax::{Expr, Kind, SELECT_SIGNAL, SIGNAL_APIS};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SignalRow<'p> {
    name: Option<&'p str>,
    kind: String,
    class_name: Option<&'p str>,
    #[serde(flatten)]
    location: Location,
}

fn is_signal_api(api: Api) -> bool {
    let package = match api.name {
        "toSignal" | "rxResource" | "outputFromObservable" => "@angular/core/rxjs-interop",
        "httpResource" => "@angular/common/http",
        _ => "@angular/core",
    };
    api.module == package
        && SIGNAL_APIS.contains(&api.name)
        && api.member.is_none_or(|form| matches!(form, "required" | "text" | "blob" | "arrayBuffer"))
}

impl<'p> Model<'p> {
    pub(crate) fn signal_rows(&self) -> Vec<SignalRow<'p>> {
        let sites = self.sites(|name| name == SELECT_SIGNAL || SIGNAL_APIS.contains(&name));
        let rows = sites.filter_map(|(file, site)| {
            Some(SignalRow {
                name: site.holder.as_deref(),
                kind: self.signal_kind(file, &site.expr)?,
                class_name: self.eval.owner(file, site).map(ClassRef::name).filter(|name| *name != "default"),
                location: self.locate(&Term::top(file, &site.expr)),
            })
        });
        rows.collect()
    }

    fn signal_kind(&self, file: &'p File, call: &'p Expr) -> Option<String> {
        if let Kind::Member(parts) = &call.as_call()?.0.kind
            && matches!(&parts[1].kind, Kind::Text(method) if method == SELECT_SIGNAL)
        {
            return Some(SELECT_SIGNAL.into());
        }
        self.eval.called(file, call).filter(|(api, _)| is_signal_api(*api)).map(|(api, _)| api.full_name())
    }

    /// The member and the class that declares it.
    pub(crate) fn inherited(
        &self,
        class: ClassRef<'p>,
        name: &str,
    ) -> Option<(ClassRef<'p>, &'p crate::syntax::Member)> {
        self.eval.lineage(class).into_iter().find_map(|class| Some((class, class.member(name)?)))
    }

    pub(crate) fn is_signal_field(&self, class: ClassRef<'p>, name: &str) -> bool {
        let Some((class, member)) = self.inherited(class, name) else { return false };
        member.value.as_ref().is_some_and(|value| {
            self.signal_kind(class.file, value).is_some()
                || class.file.slice(value.span).ends_with(".asReadonly()")
        })
    }

    /// The signals that a pipe's `transform` reads, and whether each is its own or a service's.
    pub(crate) fn signal_reads(&self, pipe: ClassRef<'p>) -> impl Iterator<Item = (Span, bool)> {
        pipe.class.transform_calls.iter().filter_map(move |(span, field, member)| {
            let owner = if member.is_some() { self.injected_class(pipe, field)? } else { pipe };
            self.is_signal_field(owner, member.as_ref().unwrap_or(field)).then_some((*span, member.is_none()))
        })
    }

    /// The project's class behind a field that is injected, by `inject()` or as a constructor parameter.
    pub(crate) fn injected_class(&self, class: ClassRef<'p>, field: &str) -> Option<ClassRef<'p>> {
        if let Some(parameter) = class.class.parameters.iter().find(|it| it.name == field) {
            return self.eval.class(&class.term(parameter.type_name.as_ref()?));
        }
        let (class, member) = self.inherited(class, field)?;
        let (api, arguments) = self.eval.called(class.file, member.value.as_ref()?)?;
        self.eval.class(arguments.first().filter(|_| api.is("@angular/core", "inject"))?)
    }
}
