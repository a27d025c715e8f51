//! From statements to names and a result: `if` becomes a conditional.

use oxc_ast::ast::{self, BindingPattern, Declaration, Expression, Statement};
use oxc_span::{GetSpan, Span};

use super::changes::{Change, argument_writes, settle};
use super::lower::Lower;
use super::{Binding, Block, Expr, Kind, Operator};

/// Past so many early exits from a block, one unknown test stands for the others.
const MAX_EXITS: usize = 8;

pub fn bind(name: &str, value: Expr) -> Binding {
    Binding { name: name.into(), value, changes: Vec::new() }
}

pub fn scoped(bindings: Vec<Binding>, result: Expr) -> Expr {
    if bindings.is_empty() {
        return result;
    }
    Expr::new(result.span, Kind::Scoped(Box::new(Block { bindings, result, writes: Vec::new() })))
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
            body => {
                let body = body.to_expression();
                let writes = argument_writes(settle(&mut bindings.clone(), self.effects(body)));
                Block { bindings, result: self.expr(body), writes }
            }
        }))
    }

    fn body(&self, mut bindings: Vec<Binding>, statements: &[Statement], span: Span) -> Block {
        let writes = argument_writes(self.locals_of(statements, &mut bindings));
        let result = self.result(statements).unwrap_or(Expr::new(span, Kind::Undefined));
        Block { bindings, result, writes }
    }

    pub fn parameters(&self, parameters: &ast::FormalParameters) -> Vec<Binding> {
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

    pub fn pattern(&self, pattern: &BindingPattern, value: Expr, bindings: &mut Vec<Binding>) {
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
                let parts =
                    || std::iter::once(value.clone()).chain(it.properties.iter().map(|it| self.key(&it.key)));
                it.rest.as_ref().map(|rest| (rest, Kind::Without(parts().collect())))
            }
            BindingPattern::ArrayPattern(it) => {
                for (index, inner) in it.elements.iter().enumerate() {
                    inner
                        .iter()
                        .for_each(|inner| part(inner, Expr::new(it.span, Kind::Number(index as f64))));
                }
                it.rest.as_ref().map(|rest| (rest, Kind::Opaque))
            }
        };
        if let Some((rest, kind)) = rest {
            self.pattern(&rest.argument, Expr::new(rest.span, kind), bindings);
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
                bindings.push(bind(&it.id.name, object_of(members, it.span, true)));
            }
            Declaration::TSNamespaceDeclaration(it) => {
                if let ast::TSNamespaceDeclarationBody::TSModuleBlock(block) = &it.body {
                    let mut members = Vec::new();
                    self.nested(|| self.locals_of(&block.body, &mut members));
                    // A namespace of types may share its name with a class or a constant.
                    if !members.is_empty() && !bindings.iter().any(|other| other.name == it.id.name.as_str())
                    {
                        bindings.push(bind(&it.id.name, object_of(members, it.span, false)));
                    }
                }
            }
            _ => {}
        }
    }

    /// Adds what the statements declare, and returns their changes to other variables.
    pub fn locals_of(&self, statements: &[Statement], bindings: &mut Vec<Binding>) -> Vec<Change> {
        let (mut changes, mut exits) = (Vec::new(), Vec::new());
        for statement in statements {
            let mut own = self.initializer_changes(statement);
            match (statement, statement.as_declaration()) {
                (Statement::ExportDeclaration(it), _) => self.declaration(&it.declaration, bindings),
                (_, Some(declaration)) => self.declaration(declaration, bindings),
                _ => own.extend(self.changes(statement)),
            }
            changes.extend(own.into_iter().map(|change| self.after_exits(change, &exits)));
            if may_jump(statement, |_| true) {
                exits.push(statement);
            }
        }
        settle(bindings, changes)
    }

    /// A change after `if (test) return` or `continue` is made only if the test fails.
    fn after_exits(&self, change: Change, exits: &[&Statement]) -> Change {
        let test = |(index, exit): (usize, &&Statement)| match exit {
            Statement::IfStatement(it)
                if index < MAX_EXITS && it.alternate.is_none() && always_jumps(&it.consequent) =>
            {
                self.expr(&it.test)
            }
            _ => Expr::opaque(exit.span()),
        };
        let tests = exits.iter().enumerate().take(MAX_EXITS + 1).map(test);
        tests.fold(change, |change, test| change.only_if(&test, false))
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
}

/// An enum or a namespace, whose members can name each other.
fn object_of(mut members: Vec<Binding>, span: Span, is_enum: bool) -> Expr {
    let field = |it: &Binding| (Some(Expr::text(span, &it.name)), Expr::name(it.value.span, &it.name));
    // An enum also maps each number back to its name.
    let back = |it: &Binding| (Some(it.value.clone()), Expr::text(it.value.span, &it.name));
    let numbers = members.iter().filter(|it| is_enum && matches!(it.value.kind, Kind::Number(_)));
    let object = Expr::new(span, Kind::Object(members.iter().map(field).chain(numbers.map(back)).collect()));
    settle(&mut members, Vec::new());
    scoped(members, object)
}

fn returns(statement: &Statement) -> bool {
    may_jump(statement, |jump| matches!(jump, Statement::ReturnStatement(_)))
}

fn is_jump(statement: &Statement) -> bool {
    matches!(
        statement,
        Statement::ReturnStatement(_) | Statement::BreakStatement(_) | Statement::ContinueStatement(_)
    )
}

/// Whether a `return`, `break` or `continue` that counts may leave the statement.
pub fn may_jump(statement: &Statement, counts: fn(&Statement) -> bool) -> bool {
    let inside = |it: &Statement| may_jump(it, counts);
    match statement {
        Statement::BlockStatement(it) => it.body.iter().any(inside),
        Statement::IfStatement(it) => inside(&it.consequent) || it.alternate.as_ref().is_some_and(inside),
        Statement::TryStatement(it) => it.block.body.iter().any(inside),
        Statement::SwitchStatement(it) => it.cases.iter().flat_map(|it| &it.consequent).any(returns),
        Statement::ForStatement(it) => returns(&it.body),
        Statement::ForOfStatement(it) => returns(&it.body),
        Statement::ForInStatement(it) => returns(&it.body),
        Statement::WhileStatement(it) => returns(&it.body),
        _ => is_jump(statement) && counts(statement),
    }
}

fn always_jumps(statement: &Statement) -> bool {
    match statement {
        Statement::BlockStatement(it) => it.body.last().is_some_and(is_jump),
        _ => is_jump(statement),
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
