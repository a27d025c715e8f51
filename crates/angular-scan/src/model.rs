//! The project at one call. Each part is worked out when it is first asked for.

mod address;
pub mod build;
pub mod chunks;
pub mod components;
mod declarations;
mod migrations;
pub mod ngrx;
pub mod pipes;
mod ports;
pub mod providers;
pub mod route_config;
mod route_lists;
mod route_roots;
pub mod server_routes;
pub mod signals;
mod views;

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::fmt;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

pub use self::declarations::{Declaration, Role};
pub use self::route_roots::Routing;
pub use self::views::View;
use crate::eval::{Api, Evaluator, Record, Term};
use crate::files::{File, Files};
use crate::syntax::Site;
use crate::{analog, detect, paths};

/// A line in the project's source.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    /// Relative to the root.
    pub file: String,
    pub line: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}", self.file, self.line)
    }
}

/// Something that an answer could not take into account.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Skipped {
    #[serde(flatten)]
    pub location: Location,
    pub reason: String,
}

impl Skipped {
    /// Whether a whole script was lost, as opposed to one value that is not a constant.
    pub fn is_broken_file(&self) -> bool {
        self.reason.starts_with("does not parse") || self.reason.starts_with("cannot be read")
    }
}

/// What the source says, for the length of one `Workspace::read`.
pub struct Model<'p> {
    pub(crate) files: &'p Files<'p>,
    pub(crate) eval: Evaluator<'p>,
    declarations: OnceCell<declarations::Declarations<'p>>,
    /// By class.
    module_metadata: RefCell<FxHashMap<usize, Option<Rc<Record<'p>>>>>,
    module_parts: RefCell<FxHashMap<usize, route_lists::ModuleParts<'p>>>,
    views: OnceCell<Vec<View<'p>>>,
    has_parsed_views: OnceCell<()>,
    routing: OnceCell<Routing<'p>>,
    pub(crate) analog_apps: OnceCell<Vec<analog::App<'p>>>,
    skipped: RefCell<BTreeSet<Skipped>>,
}

/// A call to a library function.
pub(crate) struct ApiCall<'p> {
    pub file: &'p File,
    pub site: &'p Site,
    pub api: Api<'p>,
    pub arguments: Vec<Term<'p>>,
}

impl<'p> ApiCall<'p> {
    pub fn term(&self) -> Term<'p> {
        Term::top(self.file, &self.site.expr)
    }

    pub fn class_name(&self) -> Option<&'p str> {
        Some(&self.file.module().classes[self.site.class?].name)
    }
}

impl<'p> Model<'p> {
    pub(crate) fn new(files: &'p Files<'p>) -> Self {
        Self {
            files,
            eval: Evaluator::new(files),
            declarations: OnceCell::new(),
            module_metadata: RefCell::default(),
            module_parts: RefCell::default(),
            views: OnceCell::new(),
            has_parsed_views: OnceCell::new(),
            routing: OnceCell::new(),
            analog_apps: OnceCell::new(),
            skipped: RefCell::default(),
        }
    }

    /// What went wrong in the parts read so far, so ask last.
    pub fn skipped(&self) -> Vec<Skipped> {
        let mut skipped = self.skipped.borrow().clone();
        let at = |path: &str, line, reason| Skipped {
            location: Location { file: self.files.relative(path), line },
            reason,
        };
        for file in self.files.listed.iter().chain(self.eval.resolver.reached.borrow().values()) {
            skipped.extend(file.problem().map(|(line, reason)| at(&file.path, line, reason)));
        }
        skipped.extend(
            self.files.unreadable.iter().map(|(path, error)| at(path, 1, format!("cannot be read: {error}"))),
        );
        skipped.into_iter().collect()
    }

    pub(crate) fn skip(&self, term: &Term, reason: String) {
        self.skipped.borrow_mut().insert(Skipped { location: self.locate(term), reason });
    }

    pub(crate) fn locate(&self, term: &Term) -> Location {
        self.location(term.file(), term.expr.span.start)
    }

    pub(crate) fn location(&self, file: &File, offset: u32) -> Location {
        Location { file: self.files.relative(&file.path), line: file.line(offset) }
    }

    /// The calls whose function's name is wanted, in source order.
    fn sites(&self, is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = (&'p File, &'p Site)> {
        let sites =
            self.files.scripts().flat_map(|file| file.module().calls.iter().map(move |site| (file, site)));
        sites.filter(move |(_, site)| is_wanted(&site.api))
    }

    /// The calls to library functions whose imported name is wanted, in source order.
    pub(crate) fn calls(&self, is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = ApiCall<'p>> {
        self.sites(is_wanted).filter_map(|(file, site)| {
            let (api, arguments) = self.eval.called(file, &site.expr)?;
            Some(ApiCall { file, site, api, arguments })
        })
    }

    /// The version that the nearest package.json asks for.
    pub(crate) fn version_of(&self, package: &str, folder: &str) -> Option<&'p str> {
        let mut manifests =
            paths::ancestors(folder).filter_map(|folder| self.files.config(folder, "package.json"));
        manifests.find_map(|manifest| {
            detect::dependency(manifest.json(), package).filter(|it| major_of(it).is_some())
        })
    }

    /// Angular's major version. A project that does not say is taken for a current one.
    pub(crate) fn major(&self) -> u32 {
        let installed = || self.installed("@angular/core");
        let version = self.version_of("@angular/core", self.files.root).or_else(installed);
        version.and_then(major_of).unwrap_or(u32::MAX)
    }

    pub(crate) fn installed(&self, package: &str) -> Option<&'p str> {
        let manifest = |folder| self.files.get(&format!("{folder}/node_modules/{package}/package.json"));
        paths::ancestors(self.files.root).find_map(manifest)?.json()["version"].as_str()
    }

    /// The folder of the workspace's project that a file belongs to.
    pub(crate) fn project_folder(&self, file: &'p File) -> &'p str {
        let names = ["project.json", "tsconfig.app.json", "angular.json", "package.json"];
        let is_project = |it: &&str| {
            paths::name(it) != "src" && names.iter().any(|name| self.files.config(it, name).is_some())
        };
        paths::ancestors(file.folder()).find(is_project).unwrap_or(self.files.root)
    }
}

/// Of a range such as `^17.0.5`.
fn major_of(range: &str) -> Option<u32> {
    let from_digits = range.trim_start_matches(['^', '~', '>', '=', 'v', ' ']);
    from_digits.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok().filter(|&major| major > 0)
}
