//! Which files import an export. A named import is resolved only when its name is asked for.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::files::{File, Files};
use crate::resolve::Resolver;
use crate::syntax::{Kind, Name};

/// A file, and a specifier in it.
type Import<'p> = (&'p File, &'p Name);

#[derive(Default)]
pub(super) struct Consumers<'p> {
    /// By the name that they take, which is empty for a whole namespace.
    unresolved: RefCell<FxHashMap<&'p str, Vec<Import<'p>>>>,
    /// By that name, and the file that they lead to.
    resolved: RefCell<FxHashMap<(Name, *const File), Vec<Import<'p>>>>,
}

impl<'p> Consumers<'p> {
    pub fn new(files: &Files<'p>) -> Self {
        let mut all: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for file in files.scripts().filter(|it| !it.is_test()) {
            let module = file.module();
            let values =
                module.bindings.iter().map(|it| &it.value).chain(module.exports.iter().map(|it| &it.1));
            let named = values.filter_map(|it| match &it.kind {
                Kind::Imported(request, name) => Some((name.as_str(), request)),
                _ => None,
            });
            let whole = module.stars.iter().chain(&module.lazy_requests).map(|request| ("", request));
            for (name, request) in named.chain(whole) {
                all.entry(name).or_default().push((file, &module.requests[*request as usize]));
            }
        }
        Self { unresolved: all.into(), ..Self::default() }
    }

    pub fn of(&self, file: &'p File, export: &str, resolver: &Resolver<'p>) -> Vec<Import<'p>> {
        let mut resolved = self.resolved.borrow_mut();
        let mut imports = Vec::new();
        for name in [export, ""] {
            for import in self.unresolved.borrow_mut().remove(name).unwrap_or_default() {
                if let Some(target) = resolver.resolve(import.0, import.1) {
                    resolved.entry((name.into(), target)).or_default().push(import);
                }
            }
            imports.extend(resolved.get(&(name.into(), std::ptr::from_ref(file))).into_iter().flatten());
        }
        imports
    }
}
