//! Pipes, and each place that a template uses one.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Declaration, Location, Model, Role, View};
use crate::template::PipeUse;

const PURE_BUILT_INS: [&str; 9] = [
    "currency",
    "date",
    "i18nPlural",
    "i18nSelect",
    "lowercase",
    "number",
    "percent",
    "titlecase",
    "uppercase",
];
const IMPURE_BUILT_INS: [&str; 4] = ["async", "json", "keyvalue", "slice"];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PipeRow {
    pub name: Option<String>,
    /// `project`, `built-in`, or `library` for one that is used but declared elsewhere.
    pub origin: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class_name: Option<String>,
    /// Not known for a library's.
    pub pure: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    standalone: Option<bool>,
    #[serde(flatten)]
    pub location: Option<Location>,
    use_count: usize,
    pub uses: Vec<Location>,
    #[serde(skip_serializing_if = "Option::is_none")]
    uses_left_out: Option<usize>,
}

impl PipeRow {
    /// Whether any were left out.
    pub fn cut_uses(&mut self, most: usize) -> bool {
        self.uses_left_out = crate::text::cut_to(&mut self.uses, most);
        self.uses_left_out.is_some()
    }
}

pub struct Use<'m, 'p> {
    pub view: &'m View<'p>,
    pub site: &'m PipeUse,
    pub name: &'m str,
    pub declaration: Option<&'m Declaration<'p>>,
}

impl Use<'_, '_> {
    pub fn input(&self) -> &str {
        self.view.template().at(&self.site.input).trim()
    }
}

impl<'p> Model<'p> {
    pub(crate) fn pipes(&self) -> impl Iterator<Item = &Declaration<'p>> {
        self.declarations().iter().filter(|it| it.role == Role::Pipe)
    }

    pub(crate) fn is_pure(&self, pipe: &Declaration<'p>) -> bool {
        self.eval.flag_at(&pipe.metadata, "pure") != Some(false)
    }

    pub(crate) fn pipe_uses(&self) -> Vec<Use<'_, 'p>> {
        let mut by_name: BTreeMap<String, Vec<&Declaration<'p>>> = BTreeMap::new();
        for pipe in self.pipes() {
            by_name.entry(self.constant(pipe, "name").unwrap_or_default()).or_default().push(pipe);
        }
        let mut uses = Vec::new();
        for view in self.distinct_views() {
            for site in &view.template().pipes {
                let name = view.template().at(&site.name);
                let mut candidates = by_name.get(name).into_iter().flatten().copied();
                let declaration = candidates.find(|pipe| self.may_use(self.component_of(view), pipe.class));
                uses.push(Use { view, site, name, declaration });
            }
        }
        uses
    }

    /// The project's own, then the others that its templates use.
    pub(crate) fn pipe_rows(&self) -> Vec<PipeRow> {
        let (mut own, mut others) = (BTreeMap::<usize, Vec<_>>::new(), BTreeMap::<&str, Vec<_>>::new());
        for it in self.pipe_uses() {
            let uses = match it.declaration {
                Some(pipe) => own.entry(pipe.class.id()).or_default(),
                None => others.entry(it.name).or_default(),
            };
            uses.push(self.locate_in(it.view, it.site.name.start));
        }
        let own = self.pipes().map(|pipe| {
            let uses = own.remove(&pipe.class.id()).unwrap_or_default();
            PipeRow {
                name: self.constant(pipe, "name"),
                origin: "project",
                class_name: Some(pipe.class.name().into()),
                pure: Some(self.is_pure(pipe)),
                standalone: Some(self.is_standalone(pipe)),
                location: Some(self.locate(&pipe.decorator)),
                use_count: uses.len(),
                uses,
                uses_left_out: None,
            }
        });
        let others = others.into_iter().map(|(name, uses)| {
            let is_pure = PURE_BUILT_INS.contains(&name);
            let pure = (is_pure || IMPURE_BUILT_INS.contains(&name)).then_some(is_pure);
            let origin = if pure.is_some() { "built-in" } else { "library" };
            let (name, use_count) = (Some(name.into()), uses.len());
            PipeRow {
                name,
                origin,
                class_name: None,
                pure,
                standalone: None,
                location: None,
                use_count,
                uses,
                uses_left_out: None,
            }
        });
        own.chain(others).collect()
    }
}
