//! The `providers` properties outside decorators. Each takes the locals around it along, as their scopes end.

use oxc_ast::ast::{self, Expression, Statement};
use oxc_ast_visit::{VisitJs, walk_js};
use oxc_span::Span;

use super::Facts;
use crate::syntax::blocks::{bind, scoped};
use crate::syntax::changes::{Change, settle};
use crate::syntax::lower::Lower;
use crate::syntax::writes::ADDERS;
use crate::syntax::{Binding, Expr, Kind, ProviderList, find_binding};

/// Of a file's lists, since each keeps a copy of its locals.
const MAX_FOLLOWED: usize = 32;

/// Of a module, a route, an injector's options or a dialog's.
const NEIGHBOURS: &[&str] = &[
    "ngModule",
    "imports",
    "declarations",
    "component",
    "loadComponent",
    "loadChildren",
    "injector",
    "viewContainerRef",
];
const TAKERS: &[&str] = &[
    "Component",
    "Directive",
    "NgModule",
    "bootstrapApplication",
    "bootstrapModule",
    "configureTestingModule",
    "createApplication",
    "mergeApplicationConfig",
    "open",
];

impl<'a> Facts<'a, '_> {
    pub(super) fn note_object(&mut self, object: &ast::ObjectExpression) {
        let is_neighbour =
            |it: &ast::ObjectProperty| NEIGHBOURS.iter().any(|key| it.key.is_specific_static_name(key));
        self.for_injectors.extend(providers_of(object).filter(|_| properties(object).any(is_neighbour)));
    }

    pub(super) fn note_options(&mut self, call: &ast::CallExpression) {
        let is_taker = || match &call.callee {
            Expression::Identifier(it) => TAKERS.contains(&it.name.as_str()),
            other => {
                other.is_specific_member_access("Injector", "create")
                    || other
                        .get_member_expr()
                        .and_then(|it| it.static_property_name())
                        .is_some_and(|it| TAKERS.contains(&it))
            }
        };
        for argument in call.arguments.iter().filter_map(|it| it.as_expression()) {
            if let Expression::ObjectExpression(object) = argument.get_inner_expression() {
                self.for_injectors.extend(providers_of(object).filter(|_| is_taker()));
            }
        }
    }

    pub(super) fn note_providers(&mut self, property: &ast::ObjectProperty<'a>) {
        let hidden = if self.module.provider_lists.len() < MAX_FOLLOWED { &[] } else { &self.locals[..] };
        let site = self.site(Lower::new(hidden).expr(&property.value), "");
        let is_for_injector = self.for_injectors.contains(&property.span);
        self.module.provider_lists.push(ProviderList { site, is_for_injector });
    }

    /// Gives the lists from `first` on what the statements around them declare.
    pub(super) fn bind_locals(&mut self, first: usize, statements: &[Statement<'a>]) {
        if !self.scopes.is_empty() && self.follows_from(first) {
            let mut bindings = Vec::new();
            Lower::new(&[]).locals_of(statements, &mut bindings);
            let mut strays = Strays { bindings: &bindings, changes: Vec::new() };
            statements.iter().for_each(|it| strays.visit_statement(it));
            let changes = strays.changes;
            settle(&mut bindings, changes);
            self.enclose(first, &bindings);
        }
    }

    /// A scope's other names, such as parameters, are unknown, and hide those outside it.
    pub(super) fn hide_locals(&mut self, first: usize, first_local: usize) {
        if self.follows_from(first) {
            let locals = self.locals.iter().zip(&self.local_starts).skip(first_local);
            let mut bindings: Vec<_> = locals
                .map(|(name, &at)| bind(name, Expr::opaque(Span::sized(at, name.len() as u32))))
                .collect();
            settle(&mut bindings, Vec::new());
            self.enclose(first, &bindings);
        }
    }

    fn follows_from(&self, first: usize) -> bool {
        first < self.module.provider_lists.len().min(MAX_FOLLOWED)
    }

    fn enclose(&mut self, first: usize, bindings: &[Binding]) {
        for ProviderList { site, .. } in self.module.provider_lists.iter_mut().take(MAX_FOLLOWED).skip(first)
        {
            let inner = std::mem::replace(&mut site.expr, Expr::opaque(Span::default()));
            site.expr = scoped(bindings.to_vec(), inner);
        }
    }
}

/// Finds what may add to a local list where that is not followed: in a callback, or in a method that gets the list.
struct Strays<'b> {
    bindings: &'b [Binding],
    changes: Vec<Change>,
}

impl<'a> VisitJs<'a> for Strays<'_> {
    fn visit_call_expression(&mut self, call: &ast::CallExpression<'a>) {
        let lists = match call.callee.get_member_expr() {
            Some(it) if matches!(it.object(), Expression::ThisExpression(_)) => {
                call.arguments.iter().filter_map(|it| it.as_expression()).collect()
            }
            Some(it) if it.static_property_name().is_some_and(|it| ADDERS.contains(&it)) => vec![it.object()],
            _ => Vec::new(),
        };
        let bindings =
            lists.iter().filter_map(|it| find_binding(self.bindings, &it.get_identifier_reference()?.name));
        let is_stray = |it: &&Binding| {
            matches!(it.value.kind, Kind::Array(_))
                && !it.changes.iter().any(|it| it.span.contains_inclusive(call.span))
        };
        self.changes.extend(bindings.filter(is_stray).map(|it| Change::unknown(&it.name, call.span)));
        walk_js::walk_call_expression(self, call);
    }
}

fn properties<'o, 'a>(
    object: &'o ast::ObjectExpression<'a>,
) -> impl Iterator<Item = &'o ast::ObjectProperty<'a>> {
    object.properties.iter().filter_map(|it| it.as_property())
}

fn providers_of(object: &ast::ObjectExpression) -> Option<Span> {
    properties(object).find(|it| it.key.is_specific_static_name("providers")).map(|it| it.span)
}
