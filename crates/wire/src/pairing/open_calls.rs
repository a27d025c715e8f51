//! The calls that later frames may still refer to, and the ways to refer to them.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::chains::Round;
use crate::message::Id;
use crate::{Outcome, Side, State};

/// Past this, the older half is forgotten, and replies to it show as unmatched.
const MAX_OPEN_CALLS: usize = 1_000_000;
/// How many calls with one id a lookup compares, which bounds its cost when a peer never varies its id.
const MAX_COMPARED: usize = 1024;

/// The side is the one that made the call: each side numbers its own.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Request(Side, Id),
    Progress(Side, Id),
    Task(Side, Id),
}

#[derive(Debug)]
pub(super) struct OpenCall {
    pub ordinal: u64,
    /// The first call of its chain.
    pub root: u64,
    pub state: State,
    pub exchange: Option<u64>,
    pub keys: SmallVec<[Key; 1]>,
    pub method: Arc<str>,
    pub is_modern: bool,
    pub round: Option<Round>,
    /// The call whose task this one asks about.
    pub task: Option<u64>,
}

#[derive(Debug, Default)]
pub(super) struct OpenCalls {
    calls: FxHashMap<u64, OpenCall>,
    /// Over HTTP, several open calls may share an id.
    by_key: FxHashMap<Key, SmallVec<[u64; 2]>>,
}

impl OpenCalls {
    pub fn insert(&mut self, call: OpenCall) {
        if self.calls.len() >= MAX_OPEN_CALLS {
            self.forget_older_half();
        }
        for key in &call.keys {
            self.by_key.entry(key.clone()).or_default().push(call.ordinal);
        }
        self.calls.insert(call.ordinal, call);
    }

    pub fn remove(&mut self, ordinal: u64) -> Option<OpenCall> {
        let call = self.calls.remove(&ordinal)?;
        for key in &call.keys {
            if let Entry::Occupied(mut sharing) = self.by_key.entry(key.clone()) {
                if let Some(index) = sharing.get().iter().position(|&other| other == ordinal) {
                    sharing.get_mut().remove(index);
                }
                if sharing.get().is_empty() {
                    sharing.remove();
                }
            }
        }
        Some(call)
    }

    /// Prefers the call made in the same HTTP exchange, then the oldest that is still waiting.
    pub fn find(&self, key: &Key, exchange: Option<u64>) -> Option<u64> {
        let sharing = self.by_key.get(key)?;
        if let [only] = sharing[..] {
            return Some(only);
        }
        let calls = || sharing.iter().filter_map(|ordinal| self.calls.get(ordinal));
        exchange
            .and_then(|_| calls().rev().take(MAX_COMPARED).find(|call| call.exchange == exchange))
            .or_else(|| calls().take(MAX_COMPARED).find(|call| call.state.outcome == Outcome::Open))
            .or_else(|| calls().next_back())
            .map(|call| call.ordinal)
    }

    pub fn get(&self, ordinal: u64) -> Option<&OpenCall> {
        self.calls.get(&ordinal)
    }

    pub fn get_mut(&mut self, ordinal: u64) -> Option<&mut OpenCall> {
        self.calls.get_mut(&ordinal)
    }

    pub fn iter(&self) -> impl Iterator<Item = &OpenCall> {
        self.calls.values()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut OpenCall> {
        self.calls.values_mut()
    }

    fn forget_older_half(&mut self) {
        let mut ordinals: Vec<u64> = self.calls.keys().copied().collect();
        let (_, &mut middle, _) = ordinals.select_nth_unstable(self.calls.len() / 2);
        self.calls.retain(|&ordinal, _| ordinal >= middle);
        self.by_key.retain(|_, sharing| {
            sharing.retain(|ordinal| *ordinal >= middle);
            !sharing.is_empty()
        });
    }
}
