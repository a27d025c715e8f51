//! From statements to names and a result: `if` becomes a conditional, and `push` in a loop a `flatMap`.

use oxc_ast::ast::{self, BindingPattern, Declaration, Expression, Statement};
use oxc_span::{GetSpan, Span};

use super::lower::{Lower, root_name};
use super::{Binding, Block, Expr, Kind, Name, Operator};

pub const MUTATORS: &[&str] = &["push", "unshift", "splice", "pop", "shift", "sort", "reverse"];

/// What a statement does to a variable.
pub struct Change {
    name: Name,
    effect: Effect,
    /// For `Append` and `Prepend`, the list of new items.
    value: Expr,
}

#[derive(PartialEq)]
enum Effect {
    Replace,
    Append,
    Prepend,
}

impl Change {
    /// A change at `span` whose outcome is not known.
    pub fn unknown(name: &str, span: Span) -> Self {
        let value = Expr::new(span, Kind::Mutated(Box::new(Expr::name(span, name))));
        Self { name: name.into(), effect: Effect::Replace, value }
    }

    fn only_if(mut self, test: &Expr, holds: bool) -> Self {
        let span = self.value.span;
        let unchanged = match self.effect {
            Effect::Replace => Expr::name(span, &self.name),
            _ => Expr::new(span, Kind::Array(Box::new([]))),
        };
        let (yes, no) = if holds { (self.value, unchanged) } else { (unchanged, self.value) };
        self.value = Expr::conditional(test.clone(), yes, no);
        self
    }

    fn for_each(mut self, list: &Expr, bindings: &[Binding]) -> Self {
        let span = self.value.span;
        if self.effect != Effect::Append {
            return Self::unknown(&self.name, span);
        }
        let body = Kind::Function(Box::new(Block { bindings: bindings.to_vec(), result: self.value }));
        let flat_map = Expr::member(span, list.clone(), Expr::text(span, "flatMap"));
        self.value = Expr::new(span, Kind::Call(Box::new([flat_map, Expr::new(span, body)])));
        self
    }
}

/// Sorts the bindings and gives them their changes. Returns the changes to other variables.
pub fn settle(bindings: &mut [Binding], changes: Vec<Change>) -> Vec<Change> {
    bindings.sort_by(|a, b| a.name.cmp(&b.name));
    let mut outer = Vec::new();
    for change in changes {
        let Ok(index) = bindings.binary_search_by(|it| it.name.cmp(&change.name)) else {
            outer.push(change);
            continue;
        };
        let span = change.value.span;
        let list = |a: Expr, b: Expr| Expr::new(span, Kind::Array(Box::new([a.spread(), b.spread()])));
        bindings[index].changes.push(match change.effect {
            Effect::Replace => change.value,
            Effect::Append => list(Expr::name(span, &change.name), change.value),
            Effect::Prepend => list(change.value, Expr::name(span, &change.name)),
        });
    }
    outer
}

pub fn bind(name: &str, value: Expr) -> Binding {
    Binding { name: name.into(), value, changes: Vec::new() }
}

fn scoped(bindings: Vec<Binding>, result: Expr) -> Expr {
    if bindings.is_empty() {
        return result;
    }
    Expr::new(result.span, Kind::Scoped(Box::new(Block { bindings, result })))
}

impl Lower<'_> {
    pub fn function(&self, node: &ast::Function) -> Expr {
        let body = node.body.as_ref().filter(|_| !node.generator);
        let block = body.map(|body| self.body(self.parameters(&node.params), &body.statements, node.span));
        Expr::new(node.span, block.map_or(Kind::Opaque, |block| Kind::Function(Box::new(block))))
    }

    pub fn arrow(&self, node: &ast::ArrowFunctionExpression) -> Kind {
        let bindings = self.parameters(&node.params);
        Kind::Function(Box::new(match &node.body {
            ast::ArrowFunctionBody::FunctionBody(body) => self.body(bindings, &body.statements, node.span),
            body => Block { bindings, result: self.expr(body.to_expression()) },
        }))
    }

    fn body(&self, mut bindings: Vec<Binding>, statements: &[Statement], span: Span) -> Block {
        self.locals_of(statements, &mut bindings);
        let result = self.result(statements).unwrap_or(Expr::new(span, Kind::Undefined));
        Block { bindings, result }
    }

    fn parameters(&self, parameters: &ast::FormalParameters) -> Vec<Binding> {
        let mut bindings = Vec::new();
        for (index, it) in parameters.items.iter().enumerate() {
            let value = self.or_default(Expr::new(it.span, Kind::Argument(index)), it.initializer.as_deref());
            self.pattern(&it.pattern, value, &mut bindings);
        }
        if let Some(it) = &parameters.rest {
            let value = Expr::new(it.span, Kind::ArgumentsFrom(parameters.items.len()));
            self.pattern(&it.rest.argument, value, &mut bindings);
        }
        settle(&mut bindings, Vec::new());
        bindings
    }

    fn or_default(&self, value: Expr, default: Option<&Expression>) -> Expr {
        let Some(default) = default else { return value };
        Expr::new(value.span, Kind::Binary(Operator::Default, Box::new([value, self.expr(default)])))
    }

    fn pattern(&self, pattern: &BindingPattern, value: Expr, bindings: &mut Vec<Binding>) {
        let mut part = |inner: &BindingPattern, key: Expr| {
            self.pattern(inner, Expr::member(inner.span(), value.clone(), key), bindings);
        };
        let rest = match pattern {
            BindingPattern::BindingIdentifier(it) => return bindings.push(bind(&it.name, value)),
            BindingPattern::AssignmentPattern(it) => {
                return self.pattern(&it.left, self.or_default(value, Some(&it.right)), bindings);
            }
            BindingPattern::ObjectPattern(it) => {
                it.properties.iter().for_each(|it| part(&it.value, self.key(&it.key)));
                &it.rest
            }
            BindingPattern::ArrayPattern(it) => {
                for (index, inner) in it.elements.iter().enumerate() {
                    inner
                        .iter()
                        .for_each(|inner| part(inner, Expr::new(it.span, Kind::Number(index as f64))));
                }
                &it.rest
            }
        };
        if let Some(rest) = rest {
            self.pattern(&rest.argument, Expr::opaque(rest.span), bindings);
        }
    }

    pub fn declaration(&self, declaration: &Declaration, bindings: &mut Vec<Binding>) {
        match declaration {
            Declaration::VariableDeclaration(all) => {
                for it in &all.declarations {
                    let unset =
                        || Expr::new(it.span, if all.declare { Kind::Opaque } else { Kind::Undefined });
                    self.pattern(&it.id, it.init.as_ref().map_or_else(unset, |it| self.expr(it)), bindings);
                }
            }
            Declaration::FunctionDeclaration(it) if it.body.is_some() => {
                bindings.extend(it.id.as_ref().map(|id| bind(&id.name, self.function(it))));
            }
            Declaration::ClassDeclaration(it) => {
                bindings.extend(it.id.as_ref().map(|id| bind(&id.name, Expr::new(it.span, Kind::Class))));
            }
            Declaration::TSEnumDeclaration(it) => {
                let mut members: Vec<Binding> = Vec::new();
                for member in &it.body.members {
                    let counted = match members.last().map(|last| &last.value.kind) {
                        None => Kind::Number(0.0),
                        Some(Kind::Number(last)) => Kind::Number(last + 1.0),
                        Some(_) => Kind::Opaque,
                    };
                    let value = member.initializer.as_ref().map(|it| self.expr(it));
                    members.push(bind(
                        &member.id.static_name(),
                        value.unwrap_or(Expr::new(member.span, counted)),
                    ));
                }
                bindings.push(bind(&it.id.name, object_of(members, it.span)));
            }
            Declaration::TSNamespaceDeclaration(it) => {
                if let ast::TSNamespaceDeclarationBody::TSModuleBlock(block) = &it.body {
                    let mut members = Vec::new();
                    self.nested(|| self.locals_of(&block.body, &mut members));
                    // A namespace of types may share its name with a class or a constant.
                    if !members.is_empty() && !bindings.iter().any(|other| other.name == it.id.name.as_str())
                    {
                        bindings.push(bind(&it.id.name, object_of(members, it.span)));
                    }
                }
            }
            _ => {}
        }
    }

    /// Adds what the statements declare, and returns their changes to other variables.
    fn locals_of(&self, statements: &[Statement], bindings: &mut Vec<Binding>) -> Vec<Change> {
        let mut changes = Vec::new();
        for statement in statements {
            match (statement, statement.as_declaration()) {
                (Statement::ExportDeclaration(it), _) => self.declaration(&it.declaration, bindings),
                (_, Some(declaration)) => self.declaration(declaration, bindings),
                _ => changes.extend(self.changes(statement)),
            }
        }
        settle(bindings, changes)
    }

    /// What the statements return, if any of them returns.
    fn result(&self, statements: &[Statement]) -> Option<Expr> {
        let mut result: Option<Expr> = None;
        for statement in statements.iter().take(500).rev().filter(|it| returns(it)) {
            result = self.nested(|| self.result_of(statement, result.take()));
        }
        result
    }

    fn result_of(&self, statement: &Statement, later: Option<Expr>) -> Expr {
        let span = statement.span();
        let nothing = || Expr::new(span, Kind::Undefined);
        // A branch that may fall through to the later statements is not followed.
        let branch =
            |it: &Statement| if always_returns(it) { self.result_of(it, None) } else { Expr::opaque(span) };
        match statement {
            Statement::ReturnStatement(it) => it.argument.as_ref().map_or_else(nothing, |it| self.expr(it)),
            Statement::BlockStatement(it) if always_returns(statement) => {
                let block = self.body(Vec::new(), &it.body, span);
                scoped(block.bindings, block.result)
            }
            Statement::IfStatement(it) => {
                let side = |side: Option<&Statement>, later: Option<Expr>| match side.filter(|it| returns(it))
                {
                    Some(side @ Statement::IfStatement(_)) => self.result_of(side, later),
                    Some(side) => branch(side),
                    None => later.unwrap_or_else(nothing),
                };
                let for_yes = if always_returns(&it.consequent) { None } else { Some(Expr::opaque(span)) };
                let (yes, no) = (side(Some(&it.consequent), for_yes), side(it.alternate.as_ref(), later));
                Expr::conditional(self.expr(&it.test), yes, no)
            }
            _ => Expr::opaque(span),
        }
    }

    pub fn changes(&self, statement: &Statement) -> Vec<Change> {
        let unknown = |inner: &[Statement]| -> Vec<Change> {
            let changes = self.block_changes(inner);
            changes.iter().map(|change| Change::unknown(&change.name, statement.span())).collect()
        };
        let changes = || match statement {
            Statement::ExpressionStatement(it) => self.effects(&it.expression),
            Statement::BlockStatement(it) => self.block_changes(&it.body),
            Statement::IfStatement(it) => {
                let yes = self.changes(&it.consequent).into_iter().map(|change| (change, true));
                let no = it.alternate.iter().flat_map(|it| self.changes(it)).map(|change| (change, false));
                yes.chain(no).map(|(change, holds)| change.only_if(&self.expr(&it.test), holds)).collect()
            }
            Statement::ForOfStatement(it) => {
                let mut bindings = Vec::new();
                if let ast::ForStatementLeft::VariableDeclaration(left) = &it.left {
                    for item in &left.declarations {
                        self.pattern(&item.id, Expr::new(item.span, Kind::Argument(0)), &mut bindings);
                    }
                }
                let changes = settle(&mut bindings, self.changes(&it.body));
                changes.into_iter().map(|change| change.for_each(&self.expr(&it.right), &bindings)).collect()
            }
            Statement::ForStatement(it) => unknown(std::slice::from_ref(&it.body)),
            Statement::ForInStatement(it) => unknown(std::slice::from_ref(&it.body)),
            Statement::WhileStatement(it) => unknown(std::slice::from_ref(&it.body)),
            Statement::DoWhileStatement(it) => unknown(std::slice::from_ref(&it.body)),
            Statement::TryStatement(it) => unknown(&it.block.body),
            Statement::SwitchStatement(it) => {
                it.cases.iter().flat_map(|it| unknown(&it.consequent)).collect()
            }
            _ => Vec::new(),
        };
        self.nested(changes).unwrap_or_default()
    }

    fn block_changes(&self, statements: &[Statement]) -> Vec<Change> {
        let mut bindings = Vec::new();
        let changes = self.locals_of(statements, &mut bindings);
        changes.into_iter().map(|it| Change { value: scoped(bindings.clone(), it.value), ..it }).collect()
    }

    fn effects(&self, node: &Expression) -> Vec<Change> {
        match node.get_inner_expression() {
            Expression::AssignmentExpression(it) => self.assignment(it).into_iter().collect(),
            Expression::CallExpression(it) => self.method_effects(it).unwrap_or_default(),
            _ => Vec::new(),
        }
    }

    fn assignment(&self, node: &ast::AssignmentExpression) -> Option<Change> {
        let (span, is_plain) = (node.span, node.operator == ast::AssignmentOperator::Assign);
        let replace = |name: &str, value| Change { name: name.into(), effect: Effect::Replace, value };
        if let ast::AssignmentTarget::AssignmentTargetIdentifier(it) = &node.left {
            return Some(replace(
                &it.name,
                if is_plain { self.expr(&node.right) } else { Expr::opaque(span) },
            ));
        }
        let member = node.left.as_member_expression()?;
        let (name, _) = root_name(member.object())?;
        Some(match member.static_property_name() {
            Some(key) if is_plain && member.object().is_specific_id(name) => {
                let fields =
                    [(None, Expr::name(span, name)), (Some(Expr::text(span, key)), self.expr(&node.right))];
                replace(name, Expr::new(span, Kind::Object(Box::new(fields))))
            }
            _ => Change::unknown(name, span),
        })
    }

    fn method_effects(&self, call: &ast::CallExpression) -> Option<Vec<Change>> {
        let member = call.callee.get_member_expr()?;
        let method = member.static_property_name()?;
        if let ("forEach", Some(ast::Argument::ArrowFunctionExpression(each))) =
            (method, call.arguments.first())
        {
            let changes = match &each.body {
                ast::ArrowFunctionBody::FunctionBody(body) => self.block_changes(&body.statements),
                body => self.effects(body.to_expression()),
            };
            let (list, mut bindings) = (self.expr(member.object()), self.parameters(&each.params));
            let changes = settle(&mut bindings, changes);
            return Some(changes.into_iter().map(|it| it.for_each(&list, &bindings)).collect());
        }
        let (name, _) = root_name(member.object()).filter(|_| MUTATORS.contains(&method))?;
        let effect = match method {
            "push" if member.object().is_specific_id(name) => Effect::Append,
            "unshift" if member.object().is_specific_id(name) => Effect::Prepend,
            _ => return Some(vec![Change::unknown(name, call.span)]),
        };
        let items = Kind::Array(call.arguments.iter().map(|it| self.argument(it)).collect());
        Some(vec![Change { name: name.into(), effect, value: Expr::new(call.span, items) }])
    }
}

/// An enum or a namespace, whose members can name each other.
fn object_of(mut members: Vec<Binding>, span: Span) -> Expr {
    let field = |it: &Binding| (Some(Expr::text(span, &it.name)), Expr::name(it.value.span, &it.name));
    let object = Expr::new(span, Kind::Object(members.iter().map(field).collect()));
    settle(&mut members, Vec::new());
    scoped(members, object)
}

fn returns(statement: &Statement) -> bool {
    match statement {
        Statement::ReturnStatement(_) => true,
        Statement::BlockStatement(it) => it.body.iter().any(returns),
        Statement::IfStatement(it) => returns(&it.consequent) || it.alternate.as_ref().is_some_and(returns),
        Statement::SwitchStatement(it) => it.cases.iter().flat_map(|it| &it.consequent).any(returns),
        Statement::TryStatement(it) => it.block.body.iter().any(returns),
        Statement::ForStatement(it) => returns(&it.body),
        Statement::ForOfStatement(it) => returns(&it.body),
        Statement::ForInStatement(it) => returns(&it.body),
        Statement::WhileStatement(it) => returns(&it.body),
        _ => false,
    }
}

fn always_returns(statement: &Statement) -> bool {
    match statement {
        Statement::ReturnStatement(_) => true,
        Statement::BlockStatement(it) => it.body.iter().any(always_returns),
        Statement::IfStatement(it) => {
            always_returns(&it.consequent) && it.alternate.as_ref().is_some_and(always_returns)
        }
        _ => false,
    }
}
