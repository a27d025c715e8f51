//! Each component's template, inline or in a file.

use std::sync::{Arc, PoisonError};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{Declaration, Location, Model, Role};
use crate::files::File;
use crate::paths;
use crate::syntax::{Class, Kind};
use crate::template::{Dialect, Template};

pub struct View<'p> {
    /// An index into the declarations.
    component: usize,
    /// Where the template's text is.
    pub file: &'p File,
    source: Source<'p>,
    /// Whether an earlier component has the same template.
    pub is_repeat: bool,
}

enum Source<'p> {
    File(&'p Template),
    /// With where its text starts in the file, and whether it is written there character for character.
    Inline(Arc<Template>, oxc_span::Span, bool),
}

enum Unparsed<'p> {
    File,
    Inline(&'p Class, std::borrow::Cow<'p, str>, oxc_span::Span, bool),
}

impl View<'_> {
    pub fn template(&self) -> &Template {
        match &self.source {
            Source::File(template) => template,
            Source::Inline(template, ..) => template,
        }
    }

    /// From a position in the template to one in the file.
    pub fn offset(&self, at: usize) -> u32 {
        match &self.source {
            Source::File(_) => at as u32,
            Source::Inline(template, span, true) => {
                span.start
                    + 1
                    + written_length(&self.file.slice(*span)[1..], &template.text.as_bytes()[..at]) as u32
            }
            Source::Inline(_, span, false) => span.start,
        }
    }
}

/// How much of a literal's source it takes to spell `cooked`, with escapes and CRLF.
fn written_length(source: &str, cooked: &[u8]) -> usize {
    if source.as_bytes().starts_with(cooked) {
        return cooked.len();
    }
    let (mut left, mut chars) = (String::from_utf8_lossy(cooked).chars().count(), source.chars());
    while left > 0
        && let Some(next) = chars.next()
    {
        let rest = chars.as_str();
        let (extra, spelled) = match (next, rest.as_bytes()) {
            ('\r', [b'\n', ..]) => (1, 1),
            ('\\', [b'\n', ..]) => (1, 0),
            ('\\', [b'\r', b'\n', ..]) => (2, 0),
            ('\\', [b'u', b'{', ..]) => (rest.find('}').map_or(0, |end| end + 1), 1),
            ('\\', [b'u', ..]) => (5, 1),
            ('\\', [b'x', ..]) => (3, 1),
            ('\\', _) => (1, 1),
            _ => (0, 1),
        };
        chars.by_ref().take(extra).for_each(drop);
        left -= spelled;
    }
    source.len() - chars.as_str().len()
}

impl<'p> Model<'p> {
    pub(crate) fn views(&self) -> &[View<'p>] {
        self.views.get_or_init(|| {
            let dialect = if self.major() >= 17 { Dialect::Blocks } else { Dialect::Plain };
            let mut seen = FxHashSet::default();
            let components =
                self.declarations().iter().enumerate().filter(|(_, it)| it.role == Role::Component);
            let found = components.filter_map(|(component, declaration)| {
                let (file, text) = self.template_of(declaration)?;
                let start = if let Unparsed::Inline(_, _, span, _) = &text { span.start } else { 0 };
                Some((component, file, text, !seen.insert((file.path.as_str(), start))))
            });
            let parse = |(component, file, text, is_repeat): (usize, &'p File, Unparsed<'p>, bool)| {
                let source = match text {
                    Unparsed::File => Source::File(file.template(dialect)),
                    Unparsed::Inline(class, text, span, is_literal) => {
                        let mut kept = class.inline_template.lock().unwrap_or_else(PoisonError::into_inner);
                        kept.take_if(|kept| kept.text != text || kept.dialect != dialect);
                        let template = kept.get_or_insert_with(|| Arc::new(Template::parse(&text, dialect)));
                        Source::Inline(template.clone(), span, is_literal)
                    }
                };
                View { component, file, source, is_repeat }
            };
            found.collect::<Vec<_>>().into_par_iter().with_min_len(16).map(parse).collect()
        })
    }

    /// Each template once.
    pub(crate) fn distinct_views(&self) -> impl Iterator<Item = &View<'p>> {
        self.views().iter().filter(|view| !view.is_repeat)
    }

    pub(crate) fn component_of(&self, view: &View) -> &Declaration<'p> {
        &self.declarations()[view.component]
    }

    pub(crate) fn locate_in(&self, view: &View, at: usize) -> Location {
        self.location(view.file, view.offset(at))
    }

    fn template_of(&self, component: &Declaration<'p>) -> Option<(&'p File, Unparsed<'p>)> {
        if let Some(term) = component.metadata.get("templateUrl") {
            let url = self.constant(component, "templateUrl")?;
            let file = self.eval.resolver.reach(&paths::join(component.class.file.folder(), &url));
            if file.is_none() {
                self.skip(term, format!("the template of {} is not there: {url}", component.class.name()));
            }
            return Some((file?, Unparsed::File));
        }
        let term = component.metadata.get("template")?;
        let text = self.eval.text(term).or_else(|| self.constant(component, "template").map(Into::into))?;
        let origin = self.eval.origin(term);
        let is_literal = matches!(origin.expr.kind, Kind::Text(_))
            && origin.file().slice(origin.expr.span).starts_with(['`', '"', '\'']);
        let place = if is_literal { &origin } else { term };
        Some((place.file(), Unparsed::Inline(component.class.class, text, place.expr.span, is_literal)))
    }
}
