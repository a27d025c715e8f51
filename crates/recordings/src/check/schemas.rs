//! Compiles each distinct schema once: a server lists the same tools in every one of its sessions.

use std::cell::RefCell;
use std::rc::Rc;

use oriel_tool::{Schema, Unusable};
use rustc_hash::FxHashMap;
use serde_json::Value;

const MAX_KEPT: usize = 4096;

pub(super) type Compiled = Rc<Result<Schema, Unusable>>;

#[derive(Default)]
pub(super) struct Schemas(RefCell<FxHashMap<String, Compiled>>);

impl Schemas {
    pub fn compile(&self, json: &Value) -> Compiled {
        let mut kept = self.0.borrow_mut();
        if kept.len() >= MAX_KEPT {
            kept.clear();
        }
        kept.entry(json.to_string()).or_insert_with(|| Schema::foreign(json.clone()).into()).clone()
    }
}
