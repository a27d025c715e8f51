//! Tool definitions, as servers listed them.

use indexmap::IndexMap;
use oriel_wire::message::{self, string};
use serde_json::value::RawValue;

use super::frames::Wanted;
use super::preview::Members;
use super::{Store, View};
use crate::{Result, units};

/// More pages than any server has.
const MAX_PAGES: u32 = 200;

impl Store {
    /// The definition of the tool that a call used: the last one listed before it, or else after it.
    pub fn tool_definition(&self, call: i64) -> Result<Option<Box<RawValue>>> {
        self.view(|view| {
            let row = view.entry(call)?.row;
            let Some(tool) = &row.tool else { return Ok(None) };
            for before in [call, i64::MAX] {
                if let Some(definition) = view.tool_list(row.session, before)?.swap_remove(tool) {
                    return Ok(
                        RawValue::from_string(view.mask(definition.get()).replace(['\n', '\r'], " ")).ok()
                    );
                }
            }
            Ok(None)
        })
    }
}

impl View<'_> {
    /// The session's newest list before that entry, with all its pages. Not masked.
    pub(super) fn tool_list(&self, session: i64, before: i64) -> Result<IndexMap<String, Box<RawValue>>> {
        let pages: Vec<(i64, u32, i64, u32)> = self.all(
            "SELECT frame, part, reply_frame, reply_part FROM entries INDEXED BY tool_lists
             WHERE session = ? AND method = 'tools/list' AND id < ? AND outcome = 1 AND reply_frame IS NOT NULL
             ORDER BY id DESC LIMIT ?",
            (session, before, MAX_PAGES),
        )?;
        let mut tools = IndexMap::new();
        for (request, request_part, reply, reply_part) in pages {
            let wanted = [(request, request_part), (reply, reply_part)];
            let wanted = wanted.map(|(frame, tag)| Wanted { session, frame: frame as u64, tag });
            let mut is_first_page = true;
            self.visit_frames(wanted.into(), |part, frame| {
                let text = message::text(frame);
                let members = Members::parse(message::parts(&text).get(part as usize).unwrap_or(&""));
                is_first_page &= Members::of(members.get("params")).get("cursor").is_none();
                let listed = Members::of(members.get("result")).get("tools");
                let listed: Vec<&RawValue> =
                    listed.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default();
                for tool in listed {
                    if let Some(name) = string(Members::of(Some(tool)).get("name")) {
                        tools.entry(name.into_owned()).or_insert_with(|| tool.to_owned());
                    }
                }
            })?;
            if is_first_page {
                break;
            }
        }
        Ok(tools)
    }
}

/// Clients give a model a tool's name, description and input schema, as compact JSON.
pub(super) fn tokens_of(definition: &RawValue) -> u64 {
    let members = Members::of(Some(definition));
    let size = |name: &str| {
        let raw = members.get(name)?.get();
        let compact =
            serde_json::from_str::<serde_json::Value>(raw).map_or(raw.len(), |value| value.to_string().len());
        Some(name.len() + compact + r#""":,"#.len())
    };
    units::approximate_tokens(
        ["name", "description", "inputSchema"].into_iter().filter_map(size).sum::<usize>() as u64,
    )
}
