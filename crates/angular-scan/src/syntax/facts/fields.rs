//! The members of a class that stand for a top-level variable, so that a write through `this` reaches it.

use oxc_ast::ast::{self, ClassElement, Expression, Statement};

use super::Facts;
use super::stray::Source;
use crate::syntax::lower::{Lower, key_name, member_name};
use crate::syntax::writes::{RESULT, THIS, Target, Write};
use crate::syntax::{Expr, Name};

pub(super) struct Field<'a> {
    pub name: Name,
    pub source: Source<'a>,
    value: Expr,
    /// Whether `value` is what it returns.
    is_method: bool,
}

impl Field<'_> {
    /// A write inside `this`, as the variable behind this field sees it.
    pub fn pass_on(&self, write: &Write) -> Vec<Write> {
        let way = [self.name.clone(), RESULT.into()].map(Some);
        let Some(steps) = write.steps.strip_prefix(&way[..1 + usize::from(self.is_method)]) else {
            return Vec::new();
        };
        let writes = Write { steps: steps.to_vec(), ..write.clone() }.through(&self.value).into_iter();
        let is_source = |it: &Target| matches!(it, Target::Variable(name) if name == self.source.variable);
        writes.filter(|(target, _)| is_source(target)).map(|(_, write)| write).collect()
    }
}

impl<'a> Facts<'a, '_> {
    pub(super) fn fields_of(&self, class: &ast::Class<'a>) -> Vec<Field<'a>> {
        let mut fields = Vec::new();
        let mut note = |name: &dyn Fn() -> Option<Name>, value: &Expression<'a>, is_method| {
            let source = Source::of(value).filter(|it| self.traced_binding(it.variable).is_some())?;
            let value = Lower::new(&self.locals).without_functions().expr(value);
            fields.push(Field { name: name()?, source, value, is_method });
            Some(())
        };
        for element in &class.body.body {
            let own_name = || key_name(element.property_key()?);
            match element {
                ClassElement::PropertyDefinition(it) => {
                    it.value.as_ref().and_then(|value| note(&own_name, value, false));
                }
                ClassElement::MethodDefinition(method) => {
                    for statement in method.value.body.iter().flat_map(|it| &it.statements) {
                        if let Statement::ReturnStatement(it) = statement {
                            it.argument.as_ref().and_then(|it| note(&own_name, it, method.kind.is_method()));
                        } else if let Some((field, value)) = field_set_by(statement) {
                            note(&|| member_name(field), value, false);
                        }
                    }
                }
                _ => {}
            }
        }
        fields
    }

    pub(super) fn fields_behind(&self, source: &Source<'a>) -> impl Iterator<Item = &Field<'a>> {
        let name = source.member.as_ref().filter(|_| source.variable == THIS);
        self.fields.iter().filter(move |it| Some(&it.name) == name)
    }
}

fn field_set_by<'n, 'a>(
    statement: &'n Statement<'a>,
) -> Option<(&'n ast::MemberExpression<'a>, &'n Expression<'a>)> {
    let Statement::ExpressionStatement(it) = statement else { return None };
    let Expression::AssignmentExpression(it) = &it.expression else { return None };
    let field = it.left.as_member_expression()?;
    matches!(field.object(), Expression::ThisExpression(_)).then_some((field, &it.right))
}
