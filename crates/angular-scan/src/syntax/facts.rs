//! One pass over a whole script, for its classes and for the calls that matter wherever they stand.

mod providers;
mod stray;

use std::cell::Cell;

use oxc_ast::ast::{self, ClassElement, Expression};
use oxc_ast_visit::{VisitJs, walk_js};
use oxc_span::{GetSpan, Span};
use oxc_syntax::scope::{ScopeFlags, ScopeId};
use rustc_hash::FxHashSet;

use super::changes::Change;
use super::flows::from_router;
use super::lower::{Lower, key_name, member_name, private_name, root_name};
use super::writes::ADDERS;
use super::{Class, Expr, Kind, Member, Module, Name, Parameter, SELECT_SIGNAL, SIGNAL_APIS, Site};

const MAX_DEPTH: u32 = 10_000;

/// Besides these, every call into NgRx and Analog is kept.
const KEPT_APIS: &[&str] = &[
    "inject",
    "InjectionToken",
    "RouterModule",
    "provideRouter",
    "bootstrapApplication",
    "createApplication",
    "withRoutes",
    "provideServerRouting",
    "provideServerRoutesConfig",
];

/// Fills in the module's classes and sites. Returns the changes that functions make to top-level variables.
pub fn collect(program: &ast::Program, module: &mut Module) -> Vec<Change> {
    let mut facts = Facts {
        module,
        locals: Vec::new(),
        local_starts: Vec::new(),
        scopes: Vec::new(),
        for_injectors: FxHashSet::default(),
        mentions: Vec::new(),
        holder: None,
        within: None,
        class: None,
        depth: 0,
        functions: 0,
        in_decorator: false,
    };
    facts.visit_statements(&program.body);
    let mut changes = Vec::new();
    for (_, mention) in facts.mentions {
        match mention {
            Mention::Call(site) => facts.module.calls.push(site),
            Mention::Change(change) => changes.push(change),
        }
    }
    facts.module.classes.shrink_to_fit();
    changes
}

/// A use of a top-level name, unless an enclosing scope turns out to declare that name.
enum Mention {
    Call(Site),
    Change(Change),
}

struct Facts<'a, 'm> {
    module: &'m mut Module,
    locals: Vec<&'a str>,
    /// Where each local is declared.
    local_starts: Vec<u32>,
    /// How many locals, mentions and provider lists there were when each open scope began.
    scopes: Vec<(usize, usize, usize)>,
    /// The `providers` properties that are known to be for an injector.
    for_injectors: FxHashSet<Span>,
    mentions: Vec<(&'a str, Mention)>,
    /// The latest value to be given a name.
    holder: Option<(Span, Name)>,
    within: Option<Name>,
    class: Option<usize>,
    depth: u32,
    functions: u32,
    in_decorator: bool,
}

impl<'a> Facts<'a, '_> {
    fn hold(&mut self, value: &Expression, name: impl FnOnce() -> Option<Name>) {
        let value = value.get_inner_expression();
        if matches!(value, Expression::CallExpression(_) | Expression::NewExpression(_)) {
            self.holder = name().map(|name| (value.span(), name));
        }
    }

    fn site(&self, expr: Expr, api: &str) -> Site {
        let holder =
            self.holder.as_ref().filter(|(span, _)| *span == expr.span).map(|(_, name)| name.clone());
        Site { expr, api: api.into(), holder, within: self.within.clone(), class: self.class }
    }

    fn note_call(
        &mut self,
        span: Span,
        callee: &Expression<'a>,
        arguments: &[ast::Argument<'a>],
    ) -> Option<()> {
        let callee = callee.get_inner_expression();
        let member = callee.as_member_expression();
        let method = member.and_then(|it| it.static_property_name());
        let (local, api) = if method == Some("bootstrapModule") {
            ("", "bootstrapModule")
        } else if method == Some(SELECT_SIGNAL) {
            ("", SELECT_SIGNAL)
        } else if !arguments.is_empty() && method == Some("resetConfig") && self.imports_any(&["Router"]) {
            ("", "resetConfig")
        } else {
            let (local, _) = root_name(callee)?;
            if method.is_some_and(|method| ADDERS.contains(&method)) {
                // One to a list inside the variable is a write.
                return member?.object().is_specific_id(local).then(|| self.note_change(local, span))?;
            }
            let Kind::Imported(request, name) = &self.module.binding(local)?.value.kind else { return None };
            let through_namespace = || member?.object().get_member_expr().or(member)?.static_property_name();
            let api = if name.is_empty() { through_namespace()? } else { name };
            let package = &self.module.requests[*request as usize];
            let is_kept = package.starts_with("@ngrx/") || package.starts_with("@analogjs/");
            (is_kept || KEPT_APIS.contains(&api) || SIGNAL_APIS.contains(&api)).then_some((local, api))?
        };
        let arguments = if SIGNAL_APIS.contains(&api) || api == SELECT_SIGNAL { &[] } else { arguments };
        let lower = Lower::new(&self.locals);
        let site = self.site(Expr::new(span, Kind::Call(lower.call(callee, arguments))), api);
        self.mentions.push((local, Mention::Call(site)));
        Some(())
    }

    fn note_deferred(&mut self, span: Span) {
        if self.module.deferred.last().is_none_or(|outer| !outer.contains_inclusive(span)) {
            self.module.deferred.push(span);
        }
    }

    fn imports_any(&self, names: &[&str]) -> bool {
        self.module.imports().any(|(from, name, _)| from == "@angular/router" && names.contains(&name))
    }

    fn note_transform_call(&mut self, call: &ast::CallExpression) -> Option<()> {
        let member = call.callee.get_member_expr()?;
        let is_on_this = |it: &ast::MemberExpression| matches!(it.object(), Expression::ThisExpression(_));
        let (field, method) = match member.object().get_member_expr() {
            _ if is_on_this(member) => (member_name(member)?, None),
            Some(field) if is_on_this(field) => (member_name(field)?, member_name(member)),
            _ => return None,
        };
        self.module.classes[self.class?].transform_calls.push((call.span, field, method));
        Some(())
    }

    fn class_of(&self, node: &ast::Class) -> Class {
        let (lower, shallow) = (Lower::new(&self.locals), Lower::new(&self.locals).without_functions());
        let (mut members, mut parameters) = (Vec::with_capacity(node.body.body.len()), Vec::new());
        for element in &node.body.body {
            let (decorators, value, is_method) = match element {
                ClassElement::MethodDefinition(it) if it.kind.is_constructor() => {
                    parameters = it.value.params.items.iter().map(|it| parameter_of(it, &lower)).collect();
                    continue;
                }
                ClassElement::MethodDefinition(it) => {
                    let is_method = it.kind.is_method();
                    let is_kept = is_method && it.r#static;
                    (&it.decorators, is_kept.then(|| lower.function(&it.value)), is_method)
                }
                ClassElement::PropertyDefinition(it) => {
                    let lower = if it.r#static { &lower } else { &shallow };
                    (&it.decorators, it.value.as_ref().map(|it| lower.expr(it)), false)
                }
                ClassElement::AccessorProperty(it) => (&it.decorators, None, false),
                _ => continue,
            };
            let Some(name) = element.property_key().and_then(key_name) else { continue };
            let (decorators, is_static) = (shallow.decorators(decorators), element.r#static());
            members.push(Member { name, is_static, is_method, decorators, value });
        }
        Class {
            name: node.id.as_ref().map_or("default", |id| id.name.as_str()).into(),
            span: node.span,
            decorators: lower.decorators(&node.decorators),
            extends: node.heritage.as_ref().map(|it| lower.expr(&it.expression)),
            implements: node.implements.iter().map(|it| lower.type_name(&it.expression)).collect(),
            members,
            parameters,
            transform_calls: Vec::new(),
            inline_template: Default::default(),
        }
    }

    fn within(&mut self, name: Option<Name>, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.within, name);
        visit(self);
        self.within = outer;
    }
}

fn parameter_of(node: &ast::FormalParameter, lower: &Lower) -> Parameter {
    let types = match node.type_annotation.as_ref().map(|it| &it.type_annotation) {
        Some(ast::TSType::TSUnionType(union)) => union.types.as_slice(),
        other => other.map(std::slice::from_ref).unwrap_or_default(),
    };
    let type_name = types.iter().find_map(|it| match it {
        ast::TSType::TSTypeReference(it) => Some(lower.type_name(&it.type_name)),
        _ => None,
    });
    let name = node.pattern.get_identifier_name().map(|name| name.as_str().into()).unwrap_or_default();
    Parameter { name, span: node.span, type_name, decorators: lower.decorators(&node.decorators) }
}

impl<'a> VisitJs<'a> for Facts<'a, '_> {
    fn enter_scope(&mut self, _: ScopeFlags, _: &Cell<Option<ScopeId>>) {
        self.scopes.push((self.locals.len(), self.mentions.len(), self.module.provider_lists.len()));
    }

    fn leave_scope(&mut self) {
        let Some((locals, mentions, lists)) = self.scopes.pop() else { return };
        self.hide_locals(lists, locals);
        let declared = &self.locals[locals..];
        if !declared.is_empty() {
            self.mentions.extract_if(mentions.., |(name, _)| declared.contains(name)).for_each(drop);
        }
        self.locals.truncate(locals);
        self.local_starts.truncate(locals);
    }

    fn visit_binding_identifier(&mut self, it: &ast::BindingIdentifier<'a>) {
        if !self.scopes.is_empty() {
            self.locals.push(it.name.as_str());
            self.local_starts.push(it.span.start);
        }
    }

    fn visit_import_declaration(&mut self, _: &ast::ImportDeclaration<'a>) {}

    fn visit_expression(&mut self, it: &Expression<'a>) {
        self.note_expression(it);
        self.depth += 1;
        if self.depth < MAX_DEPTH {
            walk_js::walk_expression(self, it);
        }
        self.depth -= 1;
    }

    fn visit_statements(&mut self, it: &oxc_allocator::Vec<'a, ast::Statement<'a>>) {
        self.note_statements(it);
        let lists = self.module.provider_lists.len();
        walk_js::walk_statements(self, it);
        self.bind_locals(lists, it);
    }

    fn visit_function(&mut self, it: &ast::Function<'a>, flags: ScopeFlags) {
        let declared = it.id.as_ref().filter(|_| it.is_declaration());
        declared.inspect(|id| self.visit_binding_identifier(id));
        let name = self.within.clone().or_else(|| declared.map(|id| id.name.as_str().into()));
        self.note_deferred(it.span);
        self.functions += 1;
        self.within(name, |facts| walk_js::walk_function(facts, it, flags));
        self.functions -= 1;
    }

    fn visit_arrow_function_expression(&mut self, it: &ast::ArrowFunctionExpression<'a>) {
        self.note_deferred(it.span);
        self.functions += 1;
        walk_js::walk_arrow_function_expression(self, it);
        self.functions -= 1;
    }

    fn visit_class(&mut self, it: &ast::Class<'a>) {
        let class = self.class_of(it);
        let outer = self.class.replace(self.module.classes.len());
        self.module.classes.push(class);
        self.in_decorator = true;
        self.visit_decorators(&it.decorators);
        self.in_decorator = false;
        it.heritage.iter().for_each(|heritage| self.visit_expression(&heritage.expression));
        self.note_deferred(it.body.span);
        for element in &it.body.body {
            let name = element.property_key().and_then(key_name);
            if let ClassElement::PropertyDefinition(property) = element {
                property.value.iter().for_each(|value| self.hold(value, || name.clone()));
            }
            self.within(name, |facts| facts.visit_class_element(element));
        }
        self.class = outer;
    }

    fn visit_variable_declarator(&mut self, it: &ast::VariableDeclarator<'a>) {
        let name = || it.id.get_identifier_name().map(|name| Name::from(name.as_str()));
        it.init.iter().for_each(|value| self.hold(value, name));
        let within = self.within.clone().or_else(name);
        self.within(within, |facts| walk_js::walk_variable_declarator(facts, it));
    }

    fn visit_formal_parameter(&mut self, it: &ast::FormalParameter<'a>) {
        let name = || it.pattern.get_identifier_name().map(|name| Name::from(name.as_str()));
        it.initializer.iter().for_each(|value| self.hold(value, name));
        walk_js::walk_formal_parameter(self, it);
    }

    fn visit_object_expression(&mut self, it: &ast::ObjectExpression<'a>) {
        self.note_object(it);
        walk_js::walk_object_expression(self, it);
    }

    fn visit_object_property(&mut self, it: &ast::ObjectProperty<'a>) {
        self.hold(&it.value, || key_name(&it.key));
        if !self.in_decorator && it.key.is_specific_static_name("providers") {
            self.note_providers(it);
        } else if it.key.is_specific_static_name("loadChildren") {
            self.module.loaders.push(Lower::new(&self.locals).expr(&it.value));
        }
        walk_js::walk_object_property(self, it);
    }

    fn visit_assignment_expression(&mut self, it: &ast::AssignmentExpression<'a>) {
        if let Some(member) = it.left.as_member_expression() {
            let is_own = matches!(member.object().get_inner_expression(), Expression::ThisExpression(_));
            self.module
                .assigned
                .extend(member_name(member).map(|name| (name, self.class.filter(|_| is_own))));
        }
        match &it.left {
            ast::AssignmentTarget::AssignmentTargetIdentifier(target) => {
                self.note_change(target.name.as_str(), it.span);
                self.hold(&it.right, || Some(target.name.as_str().into()));
            }
            ast::AssignmentTarget::StaticMemberExpression(target) => {
                self.hold(&it.right, || Some(target.property.name.as_str().into()));
            }
            ast::AssignmentTarget::PrivateFieldExpression(target) => {
                self.hold(&it.right, || Some(private_name(&target.field)));
            }
            _ => {}
        }
        walk_js::walk_assignment_expression(self, it);
    }

    fn visit_update_expression(&mut self, it: &ast::UpdateExpression<'a>) {
        if let ast::SimpleAssignmentTarget::AssignmentTargetIdentifier(target) = &it.argument {
            self.note_change(target.name.as_str(), it.span);
        }
        walk_js::walk_update_expression(self, it);
    }

    fn visit_call_expression(&mut self, it: &ast::CallExpression<'a>) {
        self.note_call(it.span, &it.callee, &it.arguments);
        self.note_options(it);
        if it.arguments.is_empty() && self.within.as_deref() == Some("transform") {
            self.note_transform_call(it);
        }
        walk_js::walk_call_expression(self, it);
    }

    fn visit_import_expression(&mut self, it: &ast::ImportExpression<'a>) {
        if let Expression::StringLiteral(source) = &it.source {
            let request = self.module.request(source);
            self.module.lazy_requests.push(request);
        }
        walk_js::walk_import_expression(self, it);
    }

    fn visit_static_member_expression(&mut self, it: &ast::StaticMemberExpression<'a>) {
        self.module.reads_router |= from_router(&it.object, &it.property.name).is_some();
        walk_js::walk_static_member_expression(self, it);
    }

    fn visit_new_expression(&mut self, it: &ast::NewExpression<'a>) {
        self.note_call(it.span, &it.callee, &it.arguments);
        walk_js::walk_new_expression(self, it);
    }
}
