use super::*;

use oriel_tool::json::{ChangeKind, Path, compare};

use crate::check::known::MAX_TOOLS;

pub(super) const RULE: Rule = Rule {
    id: "tool-changed",
    severity: Severity::Warning,
    finds: "A tool whose definition changed in mid-session",
    fix: "Keep a tool's definition as the user approved it. If it must change, send notifications/tools/list_changed; if the server is not yours, read the new text before trusting it.",
    spec: &[(Nov2024, TOOLS, "List Changed Notification")],
    start,
};

fn start() -> Check {
    // Whether a change was announced since the last page of the last list.
    let mut is_announced = false;
    // As they were written, since parsing rounds long numbers.
    let mut definitions = rustc_hash::FxHashMap::<String, String>::default();
    Box::new(move |look, findings| {
        if let Event::Message(Message {
            role: Role::Notification("notifications/tools/list_changed", _),
            ..
        }) = look.event
        {
            is_announced = true;
        }
        let Some(message) = look.result_of("tools/list") else { return };
        for (name, tool) in json::tools_in(message.text).unwrap_or_default() {
            if definitions.len() == MAX_TOOLS && !definitions.contains_key(&name) {
                continue;
            }
            let Some(known) = definitions.insert(name.clone(), tool.into()) else { continue };
            let changes = compare(Some(&known), Some(tool)).changes;
            let Some(change) = changes.into_iter().find(|it| it.kind != ChangeKind::Masked) else { continue };
            let [before, after] = json::where_they_part(
                [&change.left, &change.right].map(|it| it.as_deref().unwrap_or("nothing")),
                140,
            );
            let quote = format!("{before} → {after}");
            findings.add(look, message.spot, &name, || {
                let notice = if is_announced { "" } else { ", with no notification" };
                let words = format!(
                    "The definition of {name} changed in mid-session{notice}: {}",
                    Path::from_iter(change.path)
                );
                Draft::new(words, &quote)
            });
        }
        is_announced &= look.result().get("nextCursor").is_string();
    })
}
