//! A directive's selector, and whether an element matches it.

use super::{Element, Syntax, Template};

/// One of a selector's comma-separated choices.
#[derive(Default)]
pub struct Selector<'s> {
    element: Option<&'s str>,
    /// An empty value matches any.
    attributes: Vec<(&'s str, &'s str)>,
    classes: Vec<&'s str>,
    unless: Vec<Selector<'s>>,
}

impl<'s> Selector<'s> {
    pub fn choices(text: &'s str) -> impl Iterator<Item = Self> {
        text.split(',').map(|choice| {
            let mut parts = choice.split(":not(");
            let mut selector = Self::default();
            selector.read(parts.next().unwrap_or(""));
            for (negated, after) in parts.filter_map(|part| part.split_once(')')) {
                let mut unless = Self::default();
                unless.read(negated);
                selector.unless.push(unless);
                selector.read(after);
            }
            selector
        })
    }

    fn read(&mut self, text: &'s str) {
        let mut rest = text.trim();
        while let Some(first) = rest.chars().next() {
            let after = &rest[first.len_utf8()..];
            let (inner, later) = match first {
                '[' => after.split_once(']').unwrap_or((after, "")),
                _ => after.split_at(after.find(['[', '.']).unwrap_or(after.len())),
            };
            let (name, value) = inner.split_once('=').unwrap_or((inner, ""));
            match first {
                '[' => self.attributes.push((name, value.trim_matches(['"', '\'']))),
                '.' => self.classes.push(inner),
                _ => self.element = Some(rest[..rest.len() - later.len()].trim()),
            }
            rest = later.trim_start();
        }
    }

    /// An element's or an attribute's name that every match has.
    pub fn key(&self) -> &'s str {
        let class = || (!self.classes.is_empty()).then_some("class");
        self.attributes.first().map(|(name, _)| *name).or_else(class).or(self.element).unwrap_or("")
    }

    pub fn matches(&self, template: &Template, element: &Element) -> bool {
        let mut attributes = template.attributes(element);
        // `*a="let b of c"` stands for an `<ng-template a [aOf]="c">` around the element.
        let structural = attributes.clone().find(|it| it.syntax == Syntax::Structural);
        let is_implied = |name: &str| structural.is_some_and(|it| name.starts_with(it.name));
        let has = |&(name, value): &(&str, &str)| {
            is_implied(name)
                || template
                    .attributes(element)
                    .any(|it| it.name == name && (value.is_empty() || it.value.eq_ignore_ascii_case(value)))
        };
        let classes =
            attributes.find(|it| it.name == "class" && it.syntax == Syntax::Plain).map_or("", |it| it.value);
        self.element.is_none_or(|name| {
            name == template.at(&element.name) || (name == "ng-template" && is_implied(self.key()))
        }) && self.attributes.iter().all(has)
            && self.classes.iter().all(|class| classes.split_whitespace().any(|it| it == *class))
            && !self.unless.iter().any(|unless| unless.matches(template, element))
    }
}
