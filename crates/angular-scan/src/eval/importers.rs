//! Which files may change a variable of another file. It goes by names alone, so that no import is resolved for it.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use crate::files::{File, Files};
use crate::syntax::{Binding, Kind};

/// A file that writes to an import, or hands it on.
#[derive(Clone, Copy)]
pub(super) struct Importer<'p> {
    pub file: &'p File,
    pub import: &'p Binding,
    /// If the import is a namespace.
    pub member: Option<&'p str>,
}

#[derive(Default)]
pub(super) struct Touching<'p> {
    by_export: FxHashMap<&'p str, Vec<Importer<'p>>>,
    other_names: FxHashMap<&'p str, Vec<&'p str>>,
}

impl<'p> Touching<'p> {
    pub fn new(files: &Files<'p>) -> Self {
        let mut all = Self::default();
        for file in files.scripts().filter(|it| !it.is_test()) {
            let module = file.module();
            for (name, member) in &module.touched_imports {
                let Some(import) = module.binding(name) else { continue };
                let Kind::Imported(_, exported) = &import.value.kind else { continue };
                let member = member.as_deref();
                all.by_export.entry(member.unwrap_or(exported)).or_default().push(Importer {
                    file,
                    import,
                    member,
                });
            }
            for (name, other) in &module.other_names {
                all.other_names.entry(name).or_default().push(other);
            }
        }
        all
    }

    pub fn of(&self, variable: &'p str) -> Vec<Importer<'p>> {
        if !self.other_names.contains_key(variable) {
            return self.by_export.get(variable).cloned().unwrap_or_default();
        }
        let mut names = IndexSet::from([variable]);
        let mut importers = Vec::new();
        for index in 0.. {
            let Some(&name) = names.get_index(index) else { break };
            names.extend(self.other_names.get(name).into_iter().flatten());
            importers.extend(self.by_export.get(name).into_iter().flatten());
        }
        importers
    }
}
