//! The warm state of one project.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::files::Tree;
use crate::{Model, detect};

/// The parser and the evaluator recurse as deep as the source nests. Only the pages in use are backed by memory.
const STACK_BYTES: usize = 256 << 20;
const MAX_THREADS: usize = 12;

/// A project's files, kept between calls. Reads take turns.
pub struct Workspace {
    root: PathBuf,
    tree: Mutex<Tree>,
    pool: ThreadPool,
}

impl Workspace {
    /// Fails for a folder that is not an Angular project.
    pub fn open(root: &Path) -> Result<Self> {
        let root = oriel_os::canonicalize(root).with_context(|| format!("cannot read {}", root.display()))?;
        detect::require_angular(&root)?;
        let path = root.to_str().with_context(|| format!("{} is not named in UTF-8", root.display()))?;
        let threads = std::thread::available_parallelism().map_or(1, |count| count.get().min(MAX_THREADS));
        let pool = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build()?;
        Ok(Self { tree: Mutex::new(Tree::new(path.replace(std::path::MAIN_SEPARATOR, "/"))), root, pool })
    }

    /// Answers from the files as they are now.
    pub fn read<T: Send>(&self, answer: impl for<'p> FnOnce(&'p Model<'p>) -> Result<T> + Send) -> Result<T> {
        detect::require_angular(&self.root)?;
        let tree = &mut *self.tree.lock();
        self.pool.install(|| answer(&Model::new(&tree.refresh())))
    }
}
