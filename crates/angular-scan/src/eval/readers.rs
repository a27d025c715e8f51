//! Which files get a value that is passed by a name, such as a member's. Imports stand in for types.

use std::cell::RefCell;
use std::rc::Rc;

use oxc_syntax::identifier::is_identifier_part;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{ClassRef, Evaluator};
use crate::files::File;
use crate::syntax::flows::{Channel, Node};
use crate::syntax::{Class, Kind, Name};

/// A name that more files have, such as `data`, says nothing by itself.
const MAX_NAMESAKES: usize = 20;

type FileList<'p> = Rc<[&'p File]>;

#[derive(Default)]
pub(super) struct Readers<'p> {
    mentioning: RefCell<FxHashMap<Name, FileList<'p>>>,
    known: RefCell<FxHashMap<(*const File, Channel, Name), FileList<'p>>>,
}

impl<'p> Evaluator<'p> {
    pub(super) fn readers(&self, giver: &'p File, channel: Channel, name: &Name) -> FileList<'p> {
        let key = (std::ptr::from_ref(giver), channel, name.clone());
        if let Some(known) = self.readers.known.borrow().get(&key) {
            return known.clone();
        }
        let mut files = self.mentioning(name).to_vec();
        let is_common = files.len() > MAX_NAMESAKES;
        files.retain(|&file| match channel {
            _ if std::ptr::eq(file, giver) => true,
            Channel::Own => self.extends_into(file, giver) || self.extends_into(giver, file),
            Channel::Token => true,
            Channel::Callback | Channel::Filled if file.module().binding(name).is_some() => true,
            Channel::Arguments | Channel::Foreign => !is_common || self.can_hold(giver, file),
            Channel::Callback | Channel::Filled | Channel::Member => !is_common || self.can_hold(file, giver),
        });
        let node = Node::Shared(channel, name.clone());
        let files: Vec<_> = files.into_par_iter().filter(|it| !it.flows().edges(&node).is_empty()).collect();
        self.readers.known.borrow_mut().entry(key).or_insert(files.into()).clone()
    }

    fn mentioning(&self, word: &Name) -> FileList<'p> {
        let search = || {
            let finder = memchr::memmem::Finder::new(word.as_bytes());
            let scripts: Vec<_> = self.files.scripts().filter(|it| !it.is_test()).collect();
            let has_it = |file: &&File| {
                let text = file.text();
                let is_whole = |at: usize| {
                    !text[..at].ends_with(is_identifier_part)
                        && !text[at + word.len()..].starts_with(is_identifier_part)
                };
                !word.is_empty() && finder.find_iter(text.as_bytes()).any(is_whole)
            };
            scripts.into_par_iter().filter(has_it).collect::<Vec<_>>().into()
        };
        self.readers.mentioning.borrow_mut().entry(word.clone()).or_insert_with(search).clone()
    }

    fn extends_into(&self, file: &'p File, base: &File) -> bool {
        let classes = file.module().classes.iter().filter(|it| it.extends.is_some());
        classes.flat_map(|class| self.lineage(ClassRef { file, class })).any(|it| std::ptr::eq(it.file, base))
    }

    /// Whether `user` imports a class of `home`, or what that extends or implements, other than to do the same.
    fn can_hold(&self, user: &'p File, home: &'p File) -> bool {
        let (user, home) = (user.module(), home.module());
        let is_sibling = |name| user.classes.iter().flat_map(bases_of).any(|it| it == name);
        let bases = home
            .classes
            .iter()
            .flat_map(bases_of)
            .filter(|it| !home.is_from_framework(it) && !is_sibling(*it));
        let mut types = home.classes.iter().map(|it| it.name.as_str()).chain(bases);
        types.any(|name| user.imports().any(|(_, imported, _)| imported == name))
    }
}

fn bases_of(class: &Class) -> impl Iterator<Item = &str> {
    let bases = class.extends.iter().chain(&class.implements);
    bases.filter_map(|it| if let Kind::Name(name) = &it.kind { Some(name.as_str()) } else { None })
}
