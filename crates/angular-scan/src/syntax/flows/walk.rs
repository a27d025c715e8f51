//! Links each expression to those that take its value.

use std::cell::Cell;

use oxc_ast::ast::{self, Expression};
use oxc_ast_visit::{VisitJs, walk_js};
use oxc_span::{GetSpan, Span};
use oxc_syntax::scope::{ScopeFlags, ScopeId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::functions::{Function, method};
use super::{Channel, Edge, Flows, Key, Node, Step};
use crate::syntax::lower::{key_name, member_name};
use crate::syntax::{Action, Expr, Module, Name, Write};

const MAX_DEPTH: u32 = 1000;

pub fn flows_of(program: &ast::Program, module: &Module) -> Flows {
    let (edges, writes, declared, functions, callers) = Default::default();
    let mut walk = Walk {
        module,
        edges,
        writes,
        parents: vec![0],
        scope: 0,
        declared,
        functions,
        callers,
        base: None,
        parts: 0,
        depth: 0,
    };
    walk.visit_statements(&program.body);
    let mut flows = Flows::default();
    for (from, edge) in std::mem::take(&mut walk.edges) {
        flows.link(walk.resolved(from), edge.step, walk.resolved(edge.to));
    }
    walk.writes.into_iter().for_each(|(node, write)| flows.writes.entry(node).or_default().push(write));
    flows
}

pub(super) struct Walk<'m> {
    pub module: &'m Module,
    /// Here a variable has the scope that names it, since its declaration may come later.
    edges: Vec<(Node, Edge)>,
    writes: Vec<(Node, Expr)>,
    /// Of each scope.
    parents: Vec<usize>,
    pub scope: usize,
    pub declared: FxHashSet<(usize, Name)>,
    /// The open ones.
    pub functions: Vec<Function>,
    /// Where the arguments come from, for the functions that are still to be visited.
    pub callers: FxHashMap<Span, Vec<Node>>,
    /// What the class at hand extends.
    pub base: Option<Node>,
    parts: u32,
    depth: u32,
}

pub(super) fn value(node: &Expression) -> Node {
    Node::Value(node.get_inner_expression().span())
}

/// `a` for `a` and for `b.a`.
pub(super) fn last_name(node: &Expression) -> Option<Name> {
    match node.get_inner_expression() {
        Expression::Identifier(it) => Some(it.name.as_str().into()),
        other => member_name(other.get_member_expr()?),
    }
}

pub(super) fn key_of(member: &ast::MemberExpression) -> Key {
    match member {
        ast::MemberExpression::ComputedMemberExpression(it)
            if let Expression::NumericLiteral(index) = &it.expression =>
        {
            Key::Index(index.value as usize)
        }
        _ => member_name(member).map_or(Key::Any, Key::Name),
    }
}

pub(super) fn property_key(key: &ast::PropertyKey) -> Key {
    key_name(key).map_or(Key::Any, |name| name.parse().map_or(Key::Name(name), Key::Index))
}

impl Walk<'_> {
    pub fn link(&mut self, from: &Node, step: Step, to: &Node) {
        self.edges.push((from.clone(), Edge { step, to: to.clone() }));
    }

    pub fn new_part(&mut self) -> Node {
        self.parts += 1;
        Node::Part(self.parts)
    }

    /// A new node, one step from `from`.
    pub fn after(&mut self, from: &Node, step: Step) -> Node {
        let part = self.new_part();
        self.link(from, step, &part);
        part
    }

    pub fn write(&mut self, to: Node, span: Span, action: Action) {
        self.writes.push((to, Write { span, steps: Vec::new(), action }.into_expr()));
    }

    /// That of the next function or block to be visited.
    pub fn next_scope(&self) -> usize {
        self.parents.len()
    }

    pub fn variable(&self, name: &str) -> Node {
        Node::Variable(self.scope, name.into())
    }

    pub fn declaring_scope(&self, mut scope: usize, name: &Name) -> usize {
        while scope > 0 && !self.declared.contains(&(scope, name.clone())) {
            scope = self.parents[scope];
        }
        scope
    }

    fn resolved(&self, node: Node) -> Node {
        match node {
            Node::Variable(scope, name) => Node::Variable(self.declaring_scope(scope, &name), name),
            Node::Content(scope, name) => Node::Content(self.declaring_scope(scope, &name), name),
            Node::Callee(scope, name) => Node::Callee(self.declaring_scope(scope, &name), name),
            other => other,
        }
    }

    fn expression(&mut self, node: &Expression) {
        let own = &value(node);
        let mut same =
            |parts: &[&Expression]| parts.iter().for_each(|it| self.link(&value(it), Step::Same, own));
        match node {
            Expression::AwaitExpression(it) => same(&[&it.argument]),
            Expression::LogicalExpression(it) => same(&[&it.left, &it.right]),
            Expression::ConditionalExpression(it) => same(&[&it.consequent, &it.alternate]),
            Expression::SequenceExpression(it) => same(it.expressions.last().as_slice()),
            Expression::AssignmentExpression(it) => {
                same(&[&it.right]);
                if let Some(name) = it.left.get_identifier_name().map(Name::from) {
                    let is_member = it.left.is_member_expression();
                    self.call_as(
                        &it.right,
                        if is_member { method(name) } else { Node::Callee(self.scope, name) },
                    );
                }
                self.assign(&it.left, own, it.span);
            }
            Expression::UpdateExpression(it) => self.set(it.argument.as_member_expression(), it.span),
            Expression::UnaryExpression(it) if it.operator == ast::UnaryOperator::Delete => {
                self.set(it.argument.get_member_expr(), it.span);
            }
            Expression::YieldExpression(it) if let Some(given) = &it.argument => {
                self.give(given, if it.delegate { Step::Copy } else { Step::Wrap(Key::Item) });
            }
            Expression::Identifier(it) => self.link(&self.variable(&it.name), Step::Same, own),
            Expression::ImportExpression(it) if let Expression::StringLiteral(specifier) = &it.source => {
                self.link(&Node::Import(specifier.value.as_str().into()), Step::Same, own);
            }
            Expression::ArrayExpression(it) => {
                let items = it.elements.iter().map(|it| match it {
                    ast::ArrayExpressionElement::SpreadElement(it) => Some((&it.argument, true)),
                    other => Some((other.as_expression()?, false)),
                });
                self.list(items, own);
            }
            Expression::ObjectExpression(it) => self.object(it, own),
            _ => {}
        }
    }

    /// Each item comes with whether it is spread.
    pub fn list<'n, 'a: 'n>(
        &mut self,
        items: impl Iterator<Item = Option<(&'n Expression<'a>, bool)>>,
        own: &Node,
    ) {
        let mut is_exact = true;
        for (index, item) in items.enumerate() {
            let Some((item, is_spread)) = item else { continue };
            is_exact &= !is_spread;
            let key = if is_exact { Key::Index(index) } else { Key::Item };
            self.link(&value(item), if is_spread { Step::Copy } else { Step::Wrap(key) }, own);
        }
    }

    fn object(&mut self, node: &ast::ObjectExpression, own: &Node) {
        let properties = || node.properties.iter().filter_map(|it| it.as_property());
        let token = properties()
            .find(|it| it.key.is_specific_static_name("provide"))
            .and_then(|it| last_name(&it.value));
        let has_this = properties().any(|it| matches!(it.value, Expression::FunctionExpression(_)));
        for property in &node.properties {
            let it = match property {
                ast::ObjectPropertyKind::ObjectProperty(it) => it,
                ast::ObjectPropertyKind::SpreadProperty(it) => {
                    self.link(&value(&it.argument), Step::Copy, own);
                    continue;
                }
            };
            let (name, part) = (key_name(&it.key), &value(&it.value));
            match (name.as_deref(), &token) {
                // Only the router calls it.
                (Some("loadChildren"), _) => continue,
                (Some("useValue" | "useFactory"), Some(token)) => {
                    let (token, multi) = (Node::Shared(Channel::Token, token.clone()), Step::Wrap(Key::Item));
                    [Step::Same, multi].into_iter().for_each(|step| self.link(part, step, &token));
                    continue;
                }
                (Some(name), _) if has_this => {
                    self.link(part, Step::Same, &Node::Shared(Channel::Own, name.into()))
                }
                _ => {}
            }
            name.into_iter().for_each(|name| self.call_as(&it.value, method(name)));
            self.link(part, Step::Wrap(property_key(&it.key)), own);
        }
    }
}

impl<'a> VisitJs<'a> for Walk<'_> {
    fn enter_scope(&mut self, _: ScopeFlags, _: &Cell<Option<ScopeId>>) {
        self.parents.push(self.scope);
        self.scope = self.parents.len() - 1;
    }

    fn leave_scope(&mut self) {
        self.scope = self.parents[self.scope];
    }

    fn visit_expression(&mut self, it: &Expression<'a>) {
        self.depth += 1;
        if self.depth < MAX_DEPTH {
            self.expression(it);
            walk_js::walk_expression(self, it);
        }
        self.depth -= 1;
    }

    fn visit_statement(&mut self, it: &ast::Statement<'a>) {
        self.depth += 1;
        if self.depth < MAX_DEPTH {
            walk_js::walk_statement(self, it);
        }
        self.depth -= 1;
    }

    fn visit_member_expression(&mut self, it: &ast::MemberExpression<'a>) {
        let own = &Node::Value(it.span());
        self.read(Some(it.object()), &value(it.object()), key_of(it), own);
        walk_js::walk_member_expression(self, it);
    }

    fn visit_call_expression(&mut self, it: &ast::CallExpression<'a>) {
        self.call(it.span, &it.callee, &it.arguments);
        walk_js::walk_call_expression(self, it);
    }

    fn visit_new_expression(&mut self, it: &ast::NewExpression<'a>) {
        self.call(it.span, &it.callee, &it.arguments);
        walk_js::walk_new_expression(self, it);
    }

    fn visit_variable_declaration(&mut self, all: &ast::VariableDeclaration<'a>) {
        for it in &all.declarations {
            let scope =
                if all.kind.is_var() { self.functions.last().map_or(0, |it| it.scope) } else { self.scope };
            self.declare(&it.id, &Node::Value(it.span), it.init.as_ref(), scope);
            if let Some(init) = &it.init {
                self.link(&value(init), Step::Same, &Node::Value(it.span));
                if let Some(name) = it.id.get_identifier_name().map(|it| Name::from(it.as_str())) {
                    self.store_inside(init, &Node::Content(scope, name.clone()));
                    self.call_as(init, Node::Callee(scope, name));
                }
            }
        }
        walk_js::walk_variable_declaration(self, all);
    }

    fn visit_for_of_statement(&mut self, it: &ast::ForOfStatement<'a>) {
        let item = self.after(&value(&it.right), Step::Take(Key::Item));
        match &it.left {
            ast::ForStatementLeft::VariableDeclaration(left) => {
                left.declarations.iter().for_each(|it| self.link(&item, Step::Same, &Node::Value(it.span)));
            }
            left => self.assign(left.to_assignment_target(), &item, left.span()),
        }
        walk_js::walk_for_of_statement(self, it);
    }

    fn visit_return_statement(&mut self, it: &ast::ReturnStatement<'a>) {
        it.argument.iter().for_each(|result| self.returned(result));
        walk_js::walk_return_statement(self, it);
    }

    fn visit_formal_parameters(&mut self, it: &ast::FormalParameters<'a>) {
        self.parameters(it);
        walk_js::walk_formal_parameters(self, it);
    }

    fn visit_export_default_declaration(&mut self, it: &ast::ExportDefaultDeclaration<'a>) {
        let (caller, span) = (Node::ExportedCallee("default".into()), it.declaration.span());
        self.link(&caller, Step::Same, &Node::Parameters(span));
        self.expect(span, caller);
        walk_js::walk_export_default_declaration(self, it);
    }

    fn visit_function(&mut self, it: &ast::Function<'a>, flags: ScopeFlags) {
        if let Some(name) = it.id.as_ref().map(|id| Name::from(id.name.as_str())) {
            self.link(&Node::Value(it.span), Step::Same, &self.variable(&name));
            self.declared.insert((self.scope, name.clone()));
            self.expect(it.span, Node::Callee(self.scope, name.clone()));
            // It may be in a namespace.
            self.expect(it.span, method(name));
        }
        self.function(it.span, |walk| walk_js::walk_function(walk, it, flags));
    }

    fn visit_arrow_function_expression(&mut self, it: &ast::ArrowFunctionExpression<'a>) {
        self.function(it.span, |walk| {
            it.body.as_expression().inspect(|result| walk.returned(result));
            walk_js::walk_arrow_function_expression(walk, it);
        });
    }

    fn visit_class(&mut self, it: &ast::Class<'a>) {
        let class = &Node::Parameters(it.span);
        it.id
            .iter()
            .for_each(|id| self.link(&Node::Callee(self.scope, id.name.as_str().into()), Step::Same, class));
        let base = it.heritage.as_ref().and_then(|it| self.callees(&it.expression).pop());
        // Its constructor may be the inherited one.
        base.iter().for_each(|base| self.link(class, Step::Same, base));
        let outer = std::mem::replace(&mut self.base, base);
        self.visit_decorators(&it.decorators);
        for element in &it.body.body {
            self.class_element(element, class);
            self.visit_class_element(element);
        }
        self.base = outer;
    }
}
