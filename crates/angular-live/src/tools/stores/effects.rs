//! Which effect made an action. NgRx dispatches it, so its stack has no line of the effect's, and the source must tell.

use std::collections::HashMap;

use oriel_tool::Context;

use super::entry::Entry;
use super::names::{Declared, declarations};
use super::reducers::is_replayed;

/// A line of an effect that names an action's creator.
struct Maker<'a> {
    creator: &'a str,
    effect: &'a Declared,
    line: usize,
}

/// Gives `effect` and `at` to each action that just one effect makes, unless its stack shows another line that does.
pub(super) async fn place(context: &Context, entries: &mut [Entry]) {
    // An effect that answers at once runs on the stack of the action before.
    let is_in_doubt =
        |it: &Entry| is_replayed(it) && (!it.facts.contains_key("at") || it.facts.contains_key("cause"));
    if !entries.iter().any(is_in_doubt) {
        return;
    }
    let declared = declarations(context).await;
    let mut sources = HashMap::new();
    for effect in declared.iter().filter(|it| it.kind == "effect") {
        sources.entry(&*effect.file).or_insert_with(|| {
            oriel_os::text::read_source(context.root().join(&effect.file)).unwrap_or_default()
        });
    }
    let mut makers = HashMap::new();
    for entry in entries.iter_mut().filter(|it| is_in_doubt(it)) {
        let maker = makers
            .entry(entry.r#type.clone())
            .or_insert_with(|| only_maker(&entry.r#type, &declared, &sources));
        let code = entry.facts.get("code").and_then(|it| it.as_str()).unwrap_or_default();
        if let Some(Maker { effect, line, .. }) = maker.as_ref().filter(|it| !names(code, it.creator)) {
            entry.facts.shift_remove("code");
            entry.facts.insert("at".into(), format!("{}:{line}", effect.file).into());
            entry.facts.extend(effect.name.clone().map(|name| ("effect".into(), name.into())));
        }
    }
}

fn only_maker<'a>(
    r#type: &str,
    declared: &'a [Declared],
    sources: &HashMap<&str, String>,
) -> Option<Maker<'a>> {
    let action = declared.iter().find(|it| it.kind == "action" && it.r#type.as_deref() == Some(r#type))?;
    let name = action.name.as_deref()?;
    // Two groups may each have a `loaded`. A creator that is in none may be reached through any namespace.
    let is_ambiguous = |it: &Declared| {
        it.kind == "action"
            && it.r#type != action.r#type
            && it.name.as_deref().is_some_and(|it| it == name || it.ends_with(&format!(".{name}")))
    };
    if declared.iter().any(is_ambiguous) {
        return None;
    }
    let mut makers = declared.iter().filter(|it| it.kind == "effect").filter_map(|effect| {
        let is_listening = effect.actions.iter().any(|it| names(it, name));
        let next = declared.iter().find(|it| it.file == effect.file && it.line > effect.line);
        let lines = (1..next.map_or(usize::MAX, |it| it.line)).zip(sources.get(&*effect.file)?.lines());
        let (line, _) =
            lines.skip(effect.line.saturating_sub(1)).find(|(_, text)| !is_listening && names(text, name))?;
        Some(Maker { creator: name, effect, line })
    });
    makers.next().filter(|_| makers.next().is_none())
}

/// Whether the code calls it or passes it on, as in `map(loaded)`.
fn names(code: &str, creator: &str) -> bool {
    code.match_indices(creator).any(|(at, _)| {
        let (before, after) = (&code[..at], &code[at + creator.len()..]);
        !before.ends_with(|it: char| it.is_alphanumeric() || it == '_' || it == '$')
            && (after.is_empty()
                || after.starts_with('(')
                || (before.ends_with("map(") && after.starts_with(')')))
    })
}
