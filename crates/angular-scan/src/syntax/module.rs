//! Parses a script and reads its top level.

use std::cell::RefCell;

use oxc_allocator::Allocator;
use oxc_ast::ast::{self, ExportDefaultDeclarationKind, ImportDeclarationSpecifier, Statement};
use oxc_parser::{ParseOptions, Parser};
use oxc_span::{GetSpan, SourceType};

use super::blocks::bind;
use super::changes::settle;
use super::lower::Lower;
use super::{Expr, Kind, Module, facts, hash_of, nesting};

thread_local! {
    static ARENA: RefCell<Allocator> = RefCell::default();
}

/// Gives `read` the script's tree, and its first error. The tree of a script that nests too deeply is empty.
pub fn with_program<T>(text: &str, read: impl FnOnce(&ast::Program, Option<(u32, String)>) -> T) -> T {
    let (text, refusal) = match nesting::checked(text) {
        Ok(text) => (text, None),
        Err(offset) => ("".into(), Some((offset as u32, "it nests too deeply".into()))),
    };
    ARENA.with_borrow_mut(|arena| {
        arena.reset();
        let options =
            ParseOptions { preserve_parens: false, enable_ident_hashes: false, ..ParseOptions::default() };
        let parsed =
            Parser::new(arena, &text, SourceType::ts().with_module(true)).with_options(options).parse();
        let error = parsed.diagnostics.iter().next().map(|error| {
            let offset = error.labels.iter().next().map_or(0, |label| label.offset());
            (offset, error.message.to_string())
        });
        read(&parsed.program, refusal.or(error))
    })
}

impl Module {
    pub fn parse(text: &str) -> Self {
        with_program(text, |program, error| {
            let mut module = Self { error, ..Self::default() };
            module.read(program);
            module
        })
    }

    fn read(&mut self, program: &ast::Program) {
        let lower = Lower::new(&[]);
        let mut changes = Vec::new();
        for statement in &program.body {
            changes.extend(lower.initializer_changes(statement));
            match statement.as_declaration() {
                Some(declaration) => lower.declaration(declaration, &mut self.bindings),
                None if statement.is_module_declaration() => self.import_or_export(statement, &lower),
                None => changes.extend(lower.changes(statement)),
            }
        }
        settle(&mut self.bindings, changes);
        self.bindings.shrink_to_fit();
        self.requests.shrink_to_fit();
        self.by_hash = self.bindings.iter().zip(0..).map(|(it, index)| (hash_of(&it.name), index)).collect();
        self.by_hash.sort_unstable();
        self.exports.sort_by(|a, b| a.0.cmp(&b.0));
        let changes = facts::collect(program, self);
        settle(&mut self.bindings, changes);
    }

    pub(super) fn request(&mut self, source: &ast::StringLiteral) -> u32 {
        self.requests.push(source.value.as_str().into());
        self.requests.len() as u32 - 1
    }

    fn import_or_export(&mut self, statement: &Statement, lower: &Lower) {
        match statement {
            Statement::ImportDeclaration(it) => {
                let request = self.request(&it.source);
                for specifier in it.specifiers.iter().flatten() {
                    let name = match specifier {
                        ImportDeclarationSpecifier::ImportSpecifier(it) => it.imported.name().as_str(),
                        ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => "default",
                        ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => "",
                    };
                    let value = Expr::new(specifier.span(), Kind::Imported(request, name.into()));
                    self.bindings.push(bind(&specifier.local().name, value));
                }
            }
            Statement::ExportDeclaration(it) => {
                let before = self.bindings.len();
                lower.declaration(&it.declaration, &mut self.bindings);
                let added = self.bindings[before..].iter();
                self.exports.extend(added.map(|it| (it.name.clone(), Expr::name(it.value.span, &it.name))));
            }
            Statement::ExportNamedDeclaration(it) => {
                for it in &it.specifiers {
                    self.exports
                        .push((it.exported.name().as_str().into(), Expr::name(it.span, &it.local.name())));
                }
            }
            Statement::ExportFromDeclaration(it) => {
                let request = self.request(&it.source);
                for it in &it.specifiers {
                    let value = Expr::new(it.span, Kind::Imported(request, it.local.name().as_str().into()));
                    self.exports.push((it.exported.name().as_str().into(), value));
                }
            }
            Statement::ExportAllDeclaration(it) => {
                let request = self.request(&it.source);
                let namespace = Expr::new(it.span, Kind::Imported(request, "".into()));
                match &it.exported {
                    Some(name) => self.exports.push((name.name().as_str().into(), namespace)),
                    None => self.stars.push(request),
                }
            }
            Statement::ExportDefaultDeclaration(it) => {
                let (id, value) = match &it.declaration {
                    ExportDefaultDeclarationKind::FunctionDeclaration(it) => {
                        (it.id.as_ref(), lower.function(it))
                    }
                    ExportDefaultDeclarationKind::ClassDeclaration(it) => {
                        (it.id.as_ref(), Expr::new(it.span, Kind::Class))
                    }
                    ExportDefaultDeclarationKind::TSInterfaceDeclaration(_) => return,
                    other => (None, lower.expr(other.to_expression())),
                };
                self.bindings.extend(id.map(|id| bind(&id.name, value.clone())));
                self.exports.push(("default".into(), value));
            }
            _ => {}
        }
    }
}
