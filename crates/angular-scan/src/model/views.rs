//! Each component's template, inline or in a file.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use oxc_span::Span;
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
    dialect: Dialect,
    inline: Option<Inline<'p>>,
    /// Whether an earlier component has the same template.
    pub is_repeat: bool,
}

struct Inline<'p> {
    class: &'p Class,
    text: Cow<'p, str>,
    span: Span,
    /// Whether it is written at `span` character for character.
    is_literal: bool,
    parsed: OnceLock<Arc<Template>>,
    shifts: OnceLock<Vec<(usize, usize)>>,
}

impl View<'_> {
    pub fn template(&self) -> &Template {
        let Some(inline) = &self.inline else { return self.file.template(self.dialect) };
        inline.parsed.get_or_init(|| {
            let mut kept = inline.class.inline_template.lock();
            kept.take_if(|kept| kept.text != inline.text || kept.dialect != self.dialect);
            kept.get_or_insert_with(|| Arc::new(Template::parse(&inline.text, self.dialect))).clone()
        })
    }

    /// From a position in the template to one in the file.
    pub fn offset(&self, at: usize) -> u32 {
        match &self.inline {
            None => at as u32,
            Some(inline @ Inline { span, is_literal: true, .. }) => {
                let all = inline.shifts.get_or_init(|| shifts(&self.file.slice(*span)[1..], &inline.text));
                let (cooked, written) = all[all.partition_point(|it| it.0 <= at) - 1];
                span.start + 1 + (written + at - cooked) as u32
            }
            Some(inline) => inline.span.start,
        }
    }
}

/// After each escape and CRLF in a literal's source, the position in `cooked` and the one in the source.
fn shifts(source: &str, cooked: &str) -> Vec<(usize, usize)> {
    let (mut shifts, mut at, mut written) = (vec![(0, 0)], 0, 0);
    while let Some(plain) = source.get(written..).and_then(|it| it.find(['\r', '\\'])) {
        let rest = &source[written + plain..];
        at += plain;
        let spelled = cooked.get(at..).and_then(|it| it.chars().next()).unwrap_or_default();
        let (from, to) = match rest.as_bytes() {
            [b'\r', b'\n', ..] => (2, 1),
            [b'\r', ..] => (1, 1),
            [_, b'\r', b'\n', ..] => (3, 0),
            [_, b'\r' | b'\n', ..] => (2, 0),
            [_, b'u', b'{', ..] => (rest.find('}').map_or(2, |end| end + 1), spelled.len_utf8()),
            [_, b'u', ..] => (6 * spelled.len_utf16(), spelled.len_utf8()),
            [_, b'x', ..] => (4, spelled.len_utf8()),
            _ => (1 + spelled.len_utf8(), spelled.len_utf8()),
        };
        (at, written) = (at + to, written + plain + from);
        shifts.push((at, written));
    }
    shifts
}

impl<'p> Model<'p> {
    /// With their templates parsed, in parallel.
    pub(crate) fn views(&self) -> &[View<'p>] {
        let views = self.unparsed_views();
        self.has_parsed_views
            .get_or_init(|| views.par_iter().with_min_len(16).for_each(|view| _ = view.template()));
        views
    }

    pub(super) fn unparsed_views(&self) -> &[View<'p>] {
        self.views.get_or_init(|| {
            let dialect = if self.major() >= 17 { Dialect::Blocks } else { Dialect::Plain };
            let mut seen = FxHashSet::default();
            let components =
                self.declarations().iter().enumerate().filter(|(_, it)| it.role == Role::Component);
            let views = components.filter_map(|(component, declaration)| {
                let (file, inline) = self.template_of(declaration)?;
                let is_repeat =
                    !seen.insert((std::ptr::from_ref(file), inline.as_ref().map(|it| it.span.start)));
                Some(View { component, file, dialect, inline, is_repeat })
            });
            views.collect()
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

    fn template_of(&self, component: &Declaration<'p>) -> Option<(&'p File, Option<Inline<'p>>)> {
        if let Some(term) = component.metadata.get("templateUrl") {
            let url = self.constant(component, "templateUrl")?;
            let file = self.eval.resolver.reach(&paths::join(component.class.file.folder(), &url));
            if file.is_none() {
                self.skip(term, format!("the template of {} is not there: {url}", component.class.name()));
            }
            return Some((file?, None));
        }
        let term = component.metadata.get("template")?;
        let text = self.eval.text(term).or_else(|| self.constant(component, "template").map(Into::into))?;
        let origin = self.eval.origin(term);
        let is_literal = matches!(origin.expr.kind, Kind::Text(_))
            && origin.file().slice(origin.expr.span).starts_with(['`', '"', '\'']);
        let place = if is_literal { &origin } else { term };
        let (class, span) = (component.class.class, place.expr.span);
        let (parsed, shifts) = Default::default();
        Some((place.file(), Some(Inline { class, text, span, is_literal, parsed, shifts })))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn escapes_and_line_ends_shift_what_follows() {
        let shifts = super::shifts("a\r\nb\\\r\n\\u{e9}\\ud83d\\ude00\\x41\\`c", "a\nbé😀A`c");
        assert_eq!(shifts, [(0, 0), (2, 3), (3, 7), (5, 13), (9, 25), (10, 29), (11, 31)]);
    }
}
