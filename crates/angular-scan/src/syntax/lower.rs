//! From oxc's expressions to ours.

use std::cell::Cell;

use compact_str::format_compact;
use oxc_ast::ast::{self, BinaryOperator, Expression, LogicalOperator, UnaryOperator};
use oxc_span::{GetSpan, Span};

use super::{Expr, Kind, Name, Operator};

const MAX_DEPTH: u32 = 1000;

pub struct Lower<'s> {
    /// The names of the enclosing functions, which hide top-level ones and whose values are not known.
    locals: &'s [&'s str],
    keeps_functions: bool,
    depth: Cell<u32>,
}

impl<'s> Lower<'s> {
    pub fn new(locals: &'s [&'s str]) -> Self {
        Self { locals, keeps_functions: true, depth: Cell::new(0) }
    }

    pub fn without_functions(self) -> Self {
        Self { keeps_functions: false, ..self }
    }

    pub fn expr(&self, node: &Expression) -> Expr {
        let node = node.get_inner_expression();
        if let Expression::AwaitExpression(it) = node {
            return self.nested(|| self.expr(&it.argument)).unwrap_or(Expr::opaque(it.span));
        }
        Expr::new(node.span(), self.nested(|| self.kind(node)).unwrap_or(Kind::Opaque))
    }

    pub fn nested<T>(&self, lower: impl FnOnce() -> T) -> Option<T> {
        let depth = self.depth.replace(self.depth.get() + 1);
        let lowered = (depth < MAX_DEPTH).then(lower);
        self.depth.set(depth);
        lowered
    }

    fn kind(&self, node: &Expression) -> Kind {
        match node {
            Expression::BooleanLiteral(it) => Kind::Bool(it.value),
            Expression::ThisExpression(_) => Kind::This,
            Expression::NullLiteral(_) => Kind::Null,
            Expression::NumericLiteral(it) => Kind::Number(it.value),
            Expression::StringLiteral(it) => Kind::Text(it.value.as_str().into()),
            Expression::TemplateLiteral(it) => self.template(it, |text| text),
            Expression::TaggedTemplateExpression(it) if it.tag.is_specific_id("$localize") => {
                self.template(&it.quasi, without_metadata)
            }
            Expression::Identifier(it) => self.name(it.name.as_str()),
            Expression::ArrayExpression(it) => {
                let element = |element: &ast::ArrayExpressionElement| match element {
                    ast::ArrayExpressionElement::SpreadElement(it) => self.expr(&it.argument).spread(),
                    ast::ArrayExpressionElement::Elision(it) => Expr::new(it.span, Kind::Undefined),
                    _ => self.expr(element.to_expression()),
                };
                Kind::Array(it.elements.iter().map(element).collect())
            }
            Expression::ObjectExpression(it) => {
                let property = |property: &ast::ObjectPropertyKind| match property {
                    ast::ObjectPropertyKind::SpreadProperty(it) => (None, self.expr(&it.argument)),
                    ast::ObjectPropertyKind::ObjectProperty(it) if it.kind != ast::PropertyKind::Init => {
                        (Some(self.key(&it.key)), Expr::opaque(it.span))
                    }
                    ast::ObjectPropertyKind::ObjectProperty(it) => {
                        (Some(self.key(&it.key)), self.expr(&it.value))
                    }
                };
                Kind::Object(it.properties.iter().map(property).collect())
            }
            ast::match_member_expression!(Expression) => self.member(node.to_member_expression()),
            Expression::ChainExpression(it) => match &it.expression {
                ast::ChainElement::CallExpression(it) => Kind::Call(self.call(&it.callee, &it.arguments)),
                other => other.as_member_expression().map_or(Kind::Opaque, |it| self.member(it)),
            },
            Expression::CallExpression(it) => Kind::Call(self.call(&it.callee, &it.arguments)),
            Expression::NewExpression(it) => Kind::New(self.call(&it.callee, &it.arguments)),
            Expression::ImportExpression(it) => Kind::DynamicImport(Box::new(self.expr(&it.source))),
            Expression::BinaryExpression(it) => {
                let operator = match it.operator {
                    BinaryOperator::Addition => Operator::Add,
                    BinaryOperator::StrictEquality | BinaryOperator::Equality => Operator::Equal,
                    BinaryOperator::StrictInequality | BinaryOperator::Inequality => Operator::Unequal,
                    _ => return Kind::Opaque,
                };
                Kind::Binary(operator, Box::new([self.expr(&it.left), self.expr(&it.right)]))
            }
            Expression::LogicalExpression(it) => {
                let operator = match it.operator {
                    LogicalOperator::And => Operator::And,
                    LogicalOperator::Or => Operator::Or,
                    LogicalOperator::Coalesce => Operator::Nullish,
                };
                Kind::Binary(operator, Box::new([self.expr(&it.left), self.expr(&it.right)]))
            }
            Expression::UnaryExpression(it) if it.operator == UnaryOperator::LogicalNot => {
                Kind::Not(Box::new(self.expr(&it.argument)))
            }
            Expression::ConditionalExpression(it) => {
                Kind::Conditional(Box::new([&it.test, &it.consequent, &it.alternate].map(|it| self.expr(it))))
            }
            Expression::ArrowFunctionExpression(it) if self.keeps_functions => self.arrow(it),
            Expression::FunctionExpression(it) if self.keeps_functions => self.function(it).kind,
            Expression::ClassExpression(_) => Kind::Class,
            _ => Kind::Opaque,
        }
    }

    fn name(&self, name: &str) -> Kind {
        match name {
            "undefined" => Kind::Undefined,
            _ if self.locals.contains(&name) => Kind::Opaque,
            _ => Kind::Name(name.into()),
        }
    }

    pub fn key(&self, key: &ast::PropertyKey) -> Expr {
        key.as_expression().map_or_else(
            || Expr::new(key.span(), key_name(key).map_or(Kind::Opaque, Kind::Text)),
            |key| self.expr(key),
        )
    }

    pub fn type_name(&self, name: &ast::TSTypeName) -> Expr {
        match name {
            ast::TSTypeName::IdentifierReference(it) => Expr::name(it.span, &it.name),
            ast::TSTypeName::QualifiedName(it) => {
                Expr::member(it.span, self.type_name(&it.left), Expr::text(it.right.span, &it.right.name))
            }
            ast::TSTypeName::ThisExpression(it) => Expr::opaque(it.span),
        }
    }

    /// Each spans its `@`.
    pub fn decorators(&self, decorators: &[ast::Decorator]) -> Vec<Expr> {
        decorators.iter().map(|it| Expr::new(it.span, self.expr(&it.expression).kind)).collect()
    }

    pub fn call(&self, callee: &Expression, arguments: &[ast::Argument]) -> Box<[Expr]> {
        std::iter::once(self.expr(callee)).chain(arguments.iter().map(|it| self.argument(it))).collect()
    }

    pub fn argument(&self, argument: &ast::Argument) -> Expr {
        match argument {
            ast::Argument::SpreadElement(it) => self.expr(&it.argument).spread(),
            _ => self.expr(argument.to_expression()),
        }
    }

    pub fn member(&self, node: &ast::MemberExpression) -> Kind {
        let key = match node {
            ast::MemberExpression::StaticMemberExpression(it) => {
                Expr::text(it.property.span, &it.property.name)
            }
            ast::MemberExpression::ComputedMemberExpression(it) => self.expr(&it.expression),
            ast::MemberExpression::PrivateFieldExpression(it) => {
                Expr::text(it.field.span, &private_name(&it.field))
            }
        };
        Kind::Member(Box::new([self.expr(node.object()), key]))
    }

    fn template(&self, node: &ast::TemplateLiteral, clean: fn(&str) -> &str) -> Kind {
        let text =
            |it: &ast::TemplateElement| Name::from(clean(it.value.cooked.unwrap_or(it.value.raw).as_str()));
        if let [only] = node.quasis.as_slice() {
            return Kind::Text(text(only));
        }
        let parts = node.quasis.iter().enumerate().flat_map(|(index, quasi)| {
            let value = node.expressions.get(index).map(|it| self.expr(it));
            std::iter::once(Expr::new(quasi.span, Kind::Text(text(quasi)))).chain(value)
        });
        Kind::Concat(parts.collect())
    }
}

/// `$localize` takes `:meaning|description@@id:` off the start of each part.
fn without_metadata(text: &str) -> &str {
    text.strip_prefix(':').and_then(|rest| rest.split_once(':')).map_or(text, |(_, rest)| rest)
}

pub fn private_name(private: &ast::PrivateIdentifier) -> Name {
    format_compact!("#{}", private.name)
}

pub fn key_name(key: &ast::PropertyKey) -> Option<Name> {
    match key {
        ast::PropertyKey::PrivateIdentifier(it) => Some(private_name(it)),
        _ => key.static_name().map(Name::from),
    }
}

pub fn member_name(member: &ast::MemberExpression) -> Option<Name> {
    match member {
        ast::MemberExpression::PrivateFieldExpression(it) => Some(private_name(&it.field)),
        _ => member.static_property_name().map(Name::from),
    }
}

/// The variable that `a`, `a.b` or `a[0].c` starts from.
pub fn root_name<'a>(mut node: &Expression<'a>) -> Option<(&'a str, Span)> {
    loop {
        match node.get_inner_expression() {
            Expression::Identifier(it) => return Some((it.name.as_str(), it.span)),
            other => node = other.get_member_expr()?.object(),
        }
    }
}
