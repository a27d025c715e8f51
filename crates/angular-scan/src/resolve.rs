//! From an import's specifier to a file, as TypeScript's bundler resolution finds it.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde_json::{Map, Value};

use crate::files::{File, Files};
use crate::paths;
use crate::syntax::is_framework;

/// The configs of one folder, the most particular first.
const CONFIG_NAMES: [&str; 4] =
    ["tsconfig.app.json", "tsconfig.lib.json", "tsconfig.json", "tsconfig.base.json"];
const MAX_EXTENDS: usize = 100;

pub struct Resolver<'p> {
    files: &'p Files<'p>,
    /// For each folder, the aliases of its configs and of those above.
    aliases: RefCell<FxHashMap<&'p str, Rc<[Aliases<'p>]>>>,
    /// By the address of the aliases in force, and the specifier.
    bare: RefCell<FxHashMap<(usize, String), Option<&'p File>>>,
    packages: OnceCell<FxHashMap<&'p str, &'p File>>,
    /// The files outside the walk that were asked for, whose problems belong in an answer too.
    pub reached: RefCell<FxHashMap<&'p str, &'p File>>,
}

#[derive(Clone, Default)]
struct Aliases<'p> {
    base_url: Option<String>,
    /// With the folder of the config that gives them.
    paths: Option<(&'p Map<String, Value>, &'p str)>,
}

impl<'p> Resolver<'p> {
    pub fn new(files: &'p Files<'p>) -> Self {
        let (aliases, bare, reached) = Default::default();
        Self { files, aliases, bare, packages: OnceCell::new(), reached }
    }

    /// `None` for a package, and for a file that is not there.
    pub fn resolve(&self, from: &'p File, specifier: &str) -> Option<&'p File> {
        if specifier.starts_with('.') {
            return self.script_at(paths::join(from.folder(), specifier));
        }
        if is_framework(specifier) {
            return None;
        }
        let aliases = self.aliases_in(from.folder());
        let key = (Rc::as_ptr(&aliases).addr(), specifier.to_owned());
        if let Some(&known) = self.bare.borrow().get(&key) {
            return known;
        }
        let found =
            aliases.iter().find_map(|it| self.through(it, specifier)).or_else(|| self.in_package(specifier));
        self.bare.borrow_mut().insert(key, found);
        found
    }

    fn script_at(&self, mut path: String) -> Option<&'p File> {
        let endings: &[&str] = match path.rsplit_once('.') {
            Some((_, "ts" | "mts")) => &[""],
            Some((stem, "js" | "mjs")) => {
                path.truncate(stem.len());
                &[".ts", ".mts", ".js", ".mjs"]
            }
            _ => &[".ts", "/index.ts", ".mts", ".js"],
        };
        let stem = path.len();
        let mut find = |get: &dyn Fn(&str) -> Option<&'p File>| {
            endings.iter().find_map(|ending| {
                path.replace_range(stem.., ending);
                get(&path)
            })
        };
        find(&|path| self.files.get_listed(path)).or_else(|| find(&|path| self.reach(path)))
    }

    pub fn reach(&self, path: &str) -> Option<&'p File> {
        let file = self.files.get(path)?;
        if self.files.get_listed(path).is_none() {
            self.reached.borrow_mut().insert(&file.path, file);
        }
        Some(file)
    }

    fn through(&self, aliases: &Aliases<'p>, specifier: &str) -> Option<&'p File> {
        let mapped = aliases.paths.and_then(|(patterns, folder)| {
            let (targets, star) = best_match(patterns, specifier)?;
            let base = aliases.base_url.as_deref().unwrap_or(folder);
            strings(targets)
                .find_map(|target| self.script_at(paths::join(base, &target.replacen('*', star, 1))))
        });
        mapped.or_else(|| self.script_at(paths::join(aliases.base_url.as_ref()?, specifier)))
    }

    /// A package of an npm, pnpm or Yarn workspace, which needs no alias.
    fn in_package(&self, specifier: &str) -> Option<&'p File> {
        let packages = self.packages.get_or_init(|| {
            let manifests = self.files.listed.iter().filter(|file| file.path.ends_with("/package.json"));
            manifests.filter_map(|&file| Some((file.json()["name"].as_str()?, file))).collect()
        });
        let (name, manifest) =
            paths::ancestors(specifier).find_map(|name| Some((name, *packages.get(name)?)))?;
        let (json, subpath) = (manifest.json(), format!(".{}", &specifier[name.len()..]));
        let exported = json["exports"].as_object().and_then(|exports| best_match(exports, &subpath));
        let mut targets: Vec<String> = exported
            .iter()
            .flat_map(|(targets, star)| strings(targets).map(|it| it.replacen('*', star, 1)))
            .collect();
        if subpath == "." {
            targets.extend(["types", "main"].iter().flat_map(|key| strings(&json[key])).map(String::from));
            targets.extend(["src/index", "src/public-api"].map(String::from));
        }
        let mut sources = targets.iter().chain([&subpath]).filter(|target| !target.contains("dist/"));
        sources.find_map(|target| self.script_at(paths::join(manifest.folder(), target)))
    }

    fn aliases_in(&self, folder: &'p str) -> Rc<[Aliases<'p>]> {
        if let Some(known) = self.aliases.borrow().get(folder) {
            return known.clone();
        }
        let above = if folder.is_empty() { Rc::from([]) } else { self.aliases_in(paths::parent(folder)) };
        let configs = CONFIG_NAMES.iter().filter_map(|name| self.files.config(folder, name));
        let own: Vec<_> = configs.map(|config| self.aliases_of(config, config.folder(), &mut 0)).collect();
        let all = if own.is_empty() { above } else { own.into_iter().chain(above.iter().cloned()).collect() };
        self.aliases.borrow_mut().insert(folder, all.clone());
        all
    }

    fn aliases_of(&self, config: &'p File, config_dir: &str, extended: &mut usize) -> Aliases<'p> {
        let options = &config.json()["compilerOptions"];
        let base_url = options["baseUrl"].as_str().map(|url| url.replace("${configDir}", config_dir));
        let mut aliases = Aliases {
            base_url: base_url.map(|url| paths::join(config.folder(), &url)),
            paths: options["paths"].as_object().map(|paths| (paths, config.folder())),
        };
        let bases: Vec<_> = strings(&config.json()["extends"]).collect();
        for base in bases.iter().rev().filter_map(|base| self.base_config(config, base)) {
            *extended += 1;
            if *extended < MAX_EXTENDS {
                let base = self.aliases_of(base, config_dir, extended);
                aliases = Aliases {
                    base_url: aliases.base_url.or(base.base_url),
                    paths: aliases.paths.or(base.paths),
                };
            }
        }
        aliases
    }

    fn base_config(&self, config: &'p File, name: &str) -> Option<&'p File> {
        let at = |path: String| {
            ["", ".json", "/tsconfig.json"].iter().find_map(|end| self.reach(&(path.clone() + end)))
        };
        if name.starts_with(['.', '/']) {
            return at(paths::join(config.folder(), name));
        }
        paths::ancestors(config.folder()).find_map(|folder| at(format!("{folder}/node_modules/{name}")))
    }
}

/// The targets for a specifier, and what `*` stands for. An exact key wins, then the longest prefix.
fn best_match<'a, 's>(patterns: &'a Map<String, Value>, specifier: &'s str) -> Option<(&'a Value, &'s str)> {
    let wildcards = patterns.iter().filter_map(|(pattern, targets)| {
        let (prefix, suffix) = pattern.split_once('*')?;
        Some((prefix.len(), targets, specifier.strip_prefix(prefix)?.strip_suffix(suffix)?))
    });
    let exact = patterns.get(specifier).map(|targets| (targets, ""));
    exact.or_else(|| wildcards.max_by_key(|(prefix, ..)| *prefix).map(|(_, targets, star)| (targets, star)))
}

fn strings(value: &Value) -> Box<dyn Iterator<Item = &str> + '_> {
    match value {
        Value::Array(items) => Box::new(items.iter().flat_map(strings)),
        Value::Object(conditions) => Box::new(conditions.values().flat_map(strings)),
        other => Box::new(other.as_str().into_iter()),
    }
}
