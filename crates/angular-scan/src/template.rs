//! Angular templates, read as the compiler's lexer reads them. Positions are byte ranges of the text.

mod expression;
mod html;
mod markup;
mod selector;

use std::ops::Range;

pub use self::selector::Selector;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Dialect {
    /// Before Angular 17, `@` and `}` in text are plain.
    Plain,
    #[default]
    Blocks,
}

#[derive(Default)]
pub struct Template {
    pub text: String,
    pub dialect: Dialect,
    pub elements: Vec<Element>,
    pub blocks: Vec<Block>,
    pub pipes: Vec<PipeUse>,
    pub errors: Vec<(usize, String)>,
    attributes: Vec<Attribute>,
}

pub struct Element {
    pub name: Range<usize>,
    /// From the start tag to the end tag.
    pub extent: Range<usize>,
    /// Whether it is below `ngNonBindable`, where nothing is bound.
    pub is_inert: bool,
    parent: Option<usize>,
    attributes: Range<usize>,
}

pub struct Attribute {
    pub name: Range<usize>,
    pub value: Range<usize>,
}

pub struct Block {
    /// Without its `@`.
    pub name: Range<usize>,
    pub parameters: Vec<Range<usize>>,
    pub body: Range<usize>,
}

pub struct PipeUse {
    pub name: Range<usize>,
    /// What is piped.
    pub input: Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Plain,
    Property,
    Event,
    Structural,
}

/// An attribute's name without its binding marks.
pub fn binding_of(name: &str) -> (Syntax, &str) {
    const FORMS: [(&str, &str, Syntax); 7] = [
        ("[(", ")]", Syntax::Property),
        ("[", "]", Syntax::Property),
        ("(", ")", Syntax::Event),
        ("*", "", Syntax::Structural),
        ("bind-", "", Syntax::Property),
        ("bindon-", "", Syntax::Property),
        ("on-", "", Syntax::Event),
    ];
    let found = FORMS
        .iter()
        .find_map(|(start, end, syntax)| Some((*syntax, name.strip_prefix(start)?.strip_suffix(end)?)));
    found.unwrap_or((Syntax::Plain, name))
}

/// An attribute, read.
#[derive(Clone, Copy)]
pub struct Bound<'t> {
    pub syntax: Syntax,
    pub name: &'t str,
    pub value: &'t str,
    pub at: usize,
}

impl Template {
    pub fn parse(text: &str, dialect: Dialect) -> Self {
        Self { text: text.to_owned(), dialect, ..markup::parse(text, dialect) }
    }

    pub fn at(&self, range: &Range<usize>) -> &str {
        self.text.get(range.clone()).unwrap_or("")
    }

    pub fn live_elements(&self) -> impl Iterator<Item = &Element> {
        self.elements.iter().filter(|element| !element.is_inert)
    }

    pub fn attributes(&self, element: &Element) -> impl Iterator<Item = Bound<'_>> + Clone + use<'_> {
        self.attributes[element.attributes.clone()].iter().map(|attribute| {
            let (syntax, name) = binding_of(self.at(&attribute.name));
            Bound { syntax, name, value: self.at(&attribute.value), at: attribute.name.start }
        })
    }

    /// Set or bound, as a property or as `attr.NAME`.
    pub fn attribute(&self, element: &Element, name: &str) -> Option<Bound<'_>> {
        let is_named =
            |it: &Bound| it.name.strip_prefix("attr.").unwrap_or(it.name).eq_ignore_ascii_case(name);
        self.attributes(element).find(|it| it.syntax != Syntax::Event && is_named(it))
    }

    /// The elements that hold the position, from the inside out.
    pub fn around(&self, at: usize) -> impl Iterator<Item = &Element> {
        let last_begun = self.elements[..self.begun_by(at)].last();
        std::iter::successors(last_begun, |it| it.parent.map(|parent| &self.elements[parent]))
            .filter(move |it| it.extent.contains(&at))
    }

    /// The elements below this one.
    pub fn within(&self, element: &Element) -> &[Element] {
        &self.elements[self.begun_by(element.extent.start)..self.begun_by(element.extent.end - 1)]
    }

    fn begun_by(&self, at: usize) -> usize {
        self.elements.partition_point(|it| it.extent.start <= at)
    }

    /// Whether assistive technology passes over the element.
    pub fn is_unannounced(&self, element: &Element) -> bool {
        let mut around = self.around(element.extent.start);
        self.attribute(element, "role").is_some_and(|role| matches!(role.value, "presentation" | "none"))
            || around
                .any(|it| self.attribute(it, "aria-hidden").is_some_and(|hidden| hidden.value != "false"))
    }

    pub fn has_element(&self, name: &str) -> bool {
        self.elements.iter().any(|element| self.at(&element.name) == name)
    }

    /// Whether the position is repeated by `@for` or `*ngFor`.
    pub fn is_in_loop(&self, at: usize) -> bool {
        let repeats = |element: &Element| {
            let own =
                self.attributes[element.attributes.clone()].iter().find(|it| self.at(&it.name) == "*ngFor");
            own.is_some_and(|own| !own.value.contains(&at))
        };
        self.blocks.iter().any(|block| block.body.contains(&at) && self.at(&block.name) == "for")
            || self.around(at).any(repeats)
    }
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')
}

#[cfg(test)]
mod tests;
