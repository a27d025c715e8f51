//! The walk. A folder is listed again only when it or a `.gitignore` above it changed.

use std::collections::HashMap;
use std::sync::Arc;
use std::{fs, io};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rayon::prelude::*;

use super::file::{File, Stamp};

pub struct Folder {
    pub path: String,
    stamp: Option<Stamp>,
    ignore_file: Option<File>,
    rules: Option<Arc<Rules>>,
    folders: Vec<Folder>,
    files: Vec<File>,
    error: Option<io::Error>,
}

pub struct Rules {
    own: Gitignore,
    above: Option<Arc<Rules>>,
}

impl Rules {
    /// As in git, the deepest file with an opinion wins.
    fn ignores(&self, path: &str, is_folder: bool) -> bool {
        let verdict = self.own.matched(path, is_folder);
        let above = || self.above.as_ref().is_some_and(|above| above.ignores(path, is_folder));
        verdict.is_ignore() || (verdict.is_none() && above())
    }
}

impl Folder {
    pub fn new(path: String) -> Self {
        Self {
            path,
            stamp: None,
            ignore_file: None,
            rules: None,
            folders: vec![],
            files: vec![],
            error: None,
        }
    }

    pub fn refresh(&mut self, above: Option<&Arc<Rules>>, mut rules_changed: bool) {
        rules_changed |= self.ignore_file.as_ref().is_some_and(|file| !file.is_current());
        if rules_changed || !self.stamp.as_ref().is_some_and(|stamp| stamp.holds_for(&self.path)) {
            self.error = self.list(above, &mut rules_changed).err();
            if self.error.is_some() {
                (self.stamp, self.folders, self.files) = (None, vec![], vec![]);
            }
        }
        self.files.par_iter_mut().with_min_len(8).for_each(|file| {
            if !file.is_unread() && !file.is_current() {
                *file = File::new(std::mem::take(&mut file.path));
            }
            if file.is_script() {
                file.module();
            }
        });
        let rules = self.rules.as_ref();
        self.folders.par_iter_mut().for_each(|folder| folder.refresh(rules, rules_changed));
    }

    pub fn collect<'p>(&'p self, files: &mut Vec<&'p File>, unreadable: &mut Vec<(&'p str, &'p io::Error)>) {
        unreadable.extend(self.error.as_ref().map(|error| (self.path.as_str(), error)));
        files.extend(&self.files);
        for folder in &self.folders {
            folder.collect(files, unreadable);
        }
    }

    fn list(&mut self, above: Option<&Arc<Rules>>, rules_changed: &mut bool) -> io::Result<()> {
        self.stamp = Stamp::settled(&fs::metadata(&self.path)?);
        let (mut entries, mut has_ignore_file) = (Vec::new(), false);
        for entry in fs::read_dir(&self.path)? {
            let entry = entry?;
            let (name, kind) = (entry.file_name(), entry.file_type()?);
            let name = name.to_string_lossy();
            has_ignore_file |= name == ".gitignore" && kind.is_file();
            if (kind.is_dir() && wants_folder(&name)) || (kind.is_file() && wants_file(&name)) {
                entries.push(([&self.path, "/", &name].concat(), kind.is_dir()));
            }
        }
        entries.sort_unstable();
        *rules_changed |= has_ignore_file != self.ignore_file.is_some();
        if *rules_changed || self.rules.is_none() {
            self.read_rules(has_ignore_file, above);
        }
        let mut folders: HashMap<_, _> = self.folders.drain(..).map(|it| (it.path.clone(), it)).collect();
        let mut files: HashMap<_, _> = self.files.drain(..).map(|it| (it.path.clone(), it)).collect();
        for (path, is_folder) in entries {
            if self.rules.as_ref().is_some_and(|rules| rules.ignores(&path, is_folder)) {
                continue;
            }
            if is_folder {
                self.folders.push(folders.remove(&path).unwrap_or_else(|| Self::new(path)));
            } else {
                self.files.push(files.remove(&path).unwrap_or_else(|| File::new(path)));
            }
        }
        Ok(())
    }

    fn read_rules(&mut self, has_ignore_file: bool, above: Option<&Arc<Rules>>) {
        self.ignore_file = has_ignore_file.then(|| File::new(format!("{}/.gitignore", self.path)));
        let own = self.ignore_file.as_ref().and_then(|file| {
            let mut builder = GitignoreBuilder::new(&self.path);
            for line in file.text().lines() {
                // Git, too, passes over a pattern that it cannot read.
                let _ = builder.add_line(None, line);
            }
            builder.build().ok()
        });
        self.rules = own.map(|own| Arc::new(Rules { own, above: above.cloned() })).or_else(|| above.cloned());
    }
}

fn wants_folder(name: &str) -> bool {
    !name.starts_with('.') && name != "node_modules" && name != "dist"
}

fn wants_file(name: &str) -> bool {
    match name.rsplit_once('.') {
        Some((stem, "ts")) => ![".spec", ".stories", ".d"].iter().any(|end| stem.ends_with(end)),
        Some((_, "html" | "md")) | Some(("vite.config", _)) => true,
        Some((stem, "json")) => {
            stem.starts_with("tsconfig") || matches!(stem, "package" | "project" | "angular" | "nx")
        }
        _ => false,
    }
}
