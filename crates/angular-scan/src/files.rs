//! The files of a project, each read and parsed once until it changes.

mod file;
mod folder;

use std::io;

use elsa::FrozenMap;
use rustc_hash::FxHashMap;

pub use self::file::File;
use self::folder::Folder;
use crate::paths;

/// What is kept between calls.
pub struct Tree {
    root: Folder,
    /// Files that the walk does not list but something names, and names that lead nowhere.
    named: FrozenMap<String, Box<Option<File>>>,
}

impl Tree {
    pub fn new(root: String) -> Self {
        Self { root: Folder::new(root), named: FrozenMap::new() }
    }

    /// Checks everything that was read against the disk, and parses the scripts that are new or changed.
    pub fn refresh(&mut self) -> Files<'_> {
        self.root.refresh(None, false);
        self.named.as_mut().retain(|_, file| file.as_ref().as_ref().is_some_and(File::is_current));
        let (mut listed, mut unreadable) = (Vec::new(), Vec::new());
        self.root.collect(&mut listed, &mut unreadable);
        let by_path = listed.iter().map(|&file| (file.path.as_str(), file)).collect();
        Files { root: &self.root.path, listed, unreadable, by_path, named: &self.named }
    }
}

/// The files as they are at one call.
pub struct Files<'p> {
    pub root: &'p str,
    pub listed: Vec<&'p File>,
    pub unreadable: Vec<(&'p str, &'p io::Error)>,
    by_path: FxHashMap<&'p str, &'p File>,
    named: &'p FrozenMap<String, Box<Option<File>>>,
}

impl<'p> Files<'p> {
    pub fn get_listed(&self, path: &str) -> Option<&'p File> {
        self.by_path.get(path).copied()
    }

    /// Also finds a file that is ignored, behind a link or outside the root.
    pub fn get(&self, path: &str) -> Option<&'p File> {
        self.get_listed(path).or_else(|| {
            let look = || Box::new(std::path::Path::new(path).is_file().then(|| File::new(path.to_owned())));
            self.named.get(path).unwrap_or_else(|| self.named.insert(path.to_owned(), look())).as_ref()
        })
    }

    /// A config file that the walk would list, so that only folders outside the root cost a look at the disk.
    pub fn config(&self, folder: &str, name: &str) -> Option<&'p File> {
        let path = paths::join(folder, name);
        if paths::below(&path, self.root).is_some() { self.get_listed(&path) } else { self.get(&path) }
    }

    /// The TypeScript files that a scan covers.
    pub fn scripts(&self) -> impl Iterator<Item = &'p File> {
        self.listed.iter().copied().filter(|file| file.is_script())
    }

    pub fn under(&self, folder: &str) -> impl Iterator<Item = (&'p File, &'p str)> {
        self.listed.iter().filter_map(move |&file| Some((file, paths::below(&file.path, folder)?)))
    }

    pub fn relative(&self, path: &str) -> String {
        paths::relative(path, self.root)
    }
}

/// Every file below a folder of build output or caches, which the walk leaves out. Links are not followed.
pub fn all_under(folder: &str) -> impl Iterator<Item = String> + use<> {
    let entries = ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .filter_entry(|entry| entry.file_name() != "node_modules")
        .sort_by_file_name(Ord::cmp)
        .build()
        .flatten();
    let files = entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    files.filter_map(|entry| entry.into_path().into_os_string().into_string().ok())
}
