//! Follows a value along the flows of the project's files, to every write that may reach it.

use std::cell::{OnceCell, RefCell};
use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::consumers::Consumers;
use super::{Evaluator, Place, Term};
use crate::files::File;
use crate::syntax::flows::{Channel, Edge, Key, Node, Step};
use crate::syntax::{Action, Kind};

/// For one value.
const MAX_HOLDERS: usize = 10_000;

/// What the traces of one answer share.
#[derive(Default)]
pub(super) struct Indexes<'p> {
    traced: RefCell<FxHashMap<Place, Trace<'p>>>,
    consumers: OnceCell<Consumers<'p>>,
}

#[derive(Clone)]
pub(super) struct Trace<'p> {
    /// Those to the value itself, and the calls that are given it.
    pub writes: Vec<Term<'p>>,
    /// Whether the value goes too far to follow it all the way.
    pub is_cut: bool,
}

/// Something that has the value, or has it inside.
#[derive(Clone)]
pub(super) struct Holder<'p> {
    pub file: &'p File,
    pub node: Node,
    /// The keys that lead to the value, the innermost first. Each has the address of the edge that added it.
    pub keys: Vec<(Key, usize)>,
}

impl<'p> Holder<'p> {
    fn along(&self, edge: &Edge, trusts_indexes: bool) -> Option<Self> {
        let (mut keys, id) = (Vec::new(), std::ptr::from_ref(edge).addr());
        match &edge.step {
            Step::Same => keys.clone_from(&self.keys),
            Step::Copy => {
                let ((key, id), inner) = self.keys.split_last()?;
                keys.extend_from_slice(inner);
                keys.push((if matches!(key, Key::Index(_)) { Key::Item } else { key.clone() }, *id));
            }
            Step::Take(wanted) => {
                keys.extend_from_slice(self.keys.split_last().filter(|((key, _), _)| key.may_be(wanted))?.1)
            }
            // Recursion could wrap it for ever.
            Step::Wrap(_) if self.keys.iter().any(|(_, by)| *by == id) => return None,
            Step::Wrap(key) => {
                keys.clone_from(&self.keys);
                let is_shifted =
                    !trusts_indexes && matches!((key, &edge.to), (Key::Index(_), Node::Value(_)));
                keys.push((if is_shifted { Key::Item } else { key.clone() }, id));
            }
        }
        Some(Self { file: self.file, node: edge.to.clone(), keys })
    }
}

impl<'p> Evaluator<'p> {
    /// Of what `source` makes.
    pub(super) fn trace_of(&self, source: &Term<'p>) -> Trace<'p> {
        if let Some(known) = self.indexes.traced.borrow().get(&source.place()) {
            return known.clone();
        }
        let start = Holder { file: source.file(), node: Node::Value(source.expr.span), keys: Vec::new() };
        let trace = self.trace(&[start], true);
        self.indexes.traced.borrow_mut().insert(source.place(), trace.clone());
        trace
    }

    /// Of the value that these have. After a list is reordered, its indexes are not trusted.
    pub(super) fn trace(&self, starts: &[Holder<'p>], trusts_indexes: bool) -> Trace<'p> {
        let (mut pending, mut seen, mut found) =
            (VecDeque::from(starts.to_vec()), FxHashSet::default(), Vec::new());
        while let Some(holder) = pending.pop_front() {
            let Holder { file, node, keys } = &holder;
            let plain_keys: Vec<_> = keys.iter().map(|(key, _)| key.clone()).collect();
            if !seen.insert((std::ptr::from_ref(*file), node.clone(), plain_keys)) {
                continue;
            } else if seen.len() > MAX_HOLDERS {
                break;
            }
            for site in file.flows().writes(node) {
                let Kind::Written(write) = &site.kind else { continue };
                match (&write.action, keys.last()) {
                    (Action::Pass(..), _) | (_, None) => found.push(Term::top(file, site)),
                    (Action::Add | Action::Remove | Action::Reorder, Some((Key::Index(_), _)))
                        if trusts_indexes =>
                    {
                        return self.trace(starts, false);
                    }
                    _ => {}
                }
            }
            for next in file.flows().edges(node).iter().filter_map(|it| holder.along(it, trusts_indexes)) {
                self.spread(next, &mut pending);
            }
        }
        found.sort_by_key(|it| (&it.file().path, it.expr.span.start, std::ptr::from_ref(it.expr)));
        found.dedup_by_key(|it| std::ptr::from_ref(it.expr));
        Trace { writes: found, is_cut: seen.len() > MAX_HOLDERS }
    }

    /// Adds the holder as each file that knows it has it.
    fn spread(&self, holder: Holder<'p>, pending: &mut VecDeque<Holder<'p>>) {
        match (&holder.node, holder.keys.last()) {
            (Node::Exports, Some((Key::Name(name), _))) => {
                let consumers = self.indexes.consumers.get_or_init(|| Consumers::new(self.files));
                let imports = consumers.of(holder.file, name, &self.resolver).into_iter();
                pending.extend(imports.map(|(file, specifier)| Holder {
                    file,
                    node: Node::Import(specifier.clone()),
                    keys: holder.keys.clone(),
                }));
            }
            (Node::This, Some((Key::Name(name), _))) => {
                for channel in [Channel::Own, Channel::Member] {
                    let keys = holder.keys[..holder.keys.len() - 1].to_vec();
                    self.spread(
                        Holder { file: holder.file, node: Node::Shared(channel, name.clone()), keys },
                        pending,
                    );
                }
            }
            (Node::ImportedCallee(specifier, name), _) => {
                let export =
                    self.resolver.resolve(holder.file, specifier).and_then(|it| self.export(it, name));
                let node = Node::ExportedCallee(name.clone());
                pending.extend(export.map(|it| Holder { file: it.file(), node, ..holder }));
            }
            (Node::Shared(channel, name), _) => {
                let readers = self.readers(holder.file, *channel, name);
                pending.extend(readers.iter().map(|&file| Holder { file, ..holder.clone() }));
            }
            _ => pending.push_back(holder),
        }
    }
}
