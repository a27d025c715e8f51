//! Which of the project's reducers owns a part of the Store's state, and which handle an action.

use std::collections::BTreeSet;

use anyhow::Result;
use oriel_tool::Context;
use serde_json::Value;

use super::entry::{Entry, step_text};
use super::names::{Declared, clear_best};
use super::session::Session;

/// How far `combineReducers` is followed.
const MAX_DEPTH: usize = 4;
/// An object with more keys that change is a map by id. Searching each of its members takes quadratic time.
const MAX_COMBINED: usize = 50;

pub(super) struct Slice<'a> {
    pub path: Vec<String>,
    pub reducer: Option<&'a Declared>,
}

struct Search<'a, 'b> {
    context: &'b Context,
    declared: &'a [Declared],
    entries: Vec<&'b Entry>,
    last_state: Value,
}

/// The parts of the state that the app's actions changed.
pub(super) fn slices<'a>(
    context: &Context,
    session: &Session,
    declared: &'a [Declared],
) -> Result<Vec<Slice<'a>>> {
    let mut last_state = session.state.clone();
    session.entries.iter().try_for_each(|entry| entry.apply(&mut last_state))?;
    let entries = session.entries.iter().filter(|it| is_replayed(it)).collect();
    Ok(Search { context, declared, entries, last_state }.below(&[]))
}

/// NgRx's own actions and restores only set where the next action starts from.
pub(super) fn is_replayed(entry: &Entry) -> bool {
    entry.kind == "action" && !entry.r#type.starts_with("@ngrx/")
}

pub(super) fn changes(entry: &Entry, path: &[String]) -> bool {
    entry.changes.iter().any(|change| overlap(&change.path, path))
}

fn overlap(changed: &[Value], path: &[String]) -> bool {
    changed
        .iter()
        .zip(path)
        .all(|(step, key)| step.as_str().map_or_else(|| step_text(step) == *key, |it| it == key))
}

pub(super) fn value_at<'a>(state: &'a Value, path: &[String]) -> Option<&'a Value> {
    path.iter().try_fold(state, |at, key| at.get(key))
}

/// The reducers that have an `on` for actions of that type.
pub(super) fn handlers<'a>(r#type: &str, declared: &'a [Declared]) -> Vec<&'a Declared> {
    let actions = || declared.iter().filter(|it| it.kind == "action");
    let is_it = |written: &String| {
        let mut exact = actions().filter(|it| it.name.as_ref() == Some(written)).peekable();
        let has_type = |it: &Declared| it.r#type.as_deref() == Some(r#type);
        if exact.peek().is_some() {
            return exact.any(has_type);
        }
        // Through a namespace import or an alias, only the last name is the same.
        let last_name = written.rsplit('.').next();
        actions().any(|it| has_type(it) && it.name.as_ref().and_then(|it| it.rsplit('.').next()) == last_name)
    };
    declared.iter().filter(|it| it.kind == "reducer" && it.actions.iter().any(is_it)).collect()
}

impl<'a> Search<'a, '_> {
    fn below(&self, parent: &[String]) -> Vec<Slice<'a>> {
        let path_to = |key| [parent, &[key]].concat();
        self.changed_keys(parent).into_iter().flat_map(|key| self.at(path_to(key))).collect()
    }

    fn at(&self, path: Vec<String>) -> Vec<Slice<'a>> {
        let feature = self.declared.iter().find(|it| it.kind == "feature" && it.key == path);
        let reducer = feature.or_else(|| self.likeliest(&path));
        // What `combineReducers` makes has only states in it, and no one reducer writes their keys.
        let members = value_at(&self.last_state, &path).and_then(Value::as_object);
        let keys = self.changed_keys(&path);
        if feature.is_none()
            && path.len() < MAX_DEPTH
            && keys.len() <= MAX_COMBINED
            && members.is_some_and(|it| it.values().all(Value::is_object))
            && reducer.is_none_or(|it| self.count_written(it, &keys) < keys.len())
        {
            let parts = self.below(&path);
            // In a map by id, one reducer would seem to own each member.
            let owners = parts.iter().filter_map(|it| Some((&it.reducer?.file, it.reducer?.line)));
            let is_owned = |part: &Slice| {
                part.reducer.is_some_and(|it| self.count_written(it, &self.changed_keys(&part.path)) > 0)
            };
            if owners.clone().count() == owners.collect::<BTreeSet<_>>().len() && parts.iter().any(is_owned) {
                return parts;
            }
        }
        vec![Slice { path, reducer }]
    }

    fn changed_keys(&self, path: &[String]) -> BTreeSet<String> {
        let inside = self.entries.iter().flat_map(|it| &it.changes).filter(|it| overlap(&it.path, path));
        inside.filter_map(|it| it.path.get(path.len())).map(step_text).collect()
    }

    /// The reducer that handles the most of the actions that changed the slice. Its name and its keys settle a tie.
    fn likeliest(&self, path: &[String]) -> Option<&'a Declared> {
        let types: BTreeSet<&str> =
            self.entries.iter().filter(|it| changes(it, path)).map(|it| &*it.r#type).collect();
        let handling: Vec<_> = types.iter().flat_map(|it| handlers(it, self.declared)).collect();
        let (key, keys) = (path.last()?.to_lowercase(), self.changed_keys(path));
        let scored = self.declared.iter().filter(|it| it.kind == "reducer").filter_map(|it| {
            let handled = handling.iter().filter(|&&other| std::ptr::eq(other, it)).count();
            let has_key = |text: &str| text.to_lowercase().contains(&key);
            let is_named =
                it.name.as_deref().is_some_and(has_key) || it.file.rsplit('/').next().is_some_and(has_key);
            let is_near = is_named || has_key(&it.file);
            (handled > 0 || is_near)
                .then(|| ((handled, is_named, self.count_written(it, &keys), is_near), it))
        });
        clear_best(scored)
    }

    /// How many of the keys the reducer's file has as a property.
    fn count_written(&self, reducer: &Declared, keys: &BTreeSet<String>) -> usize {
        let source = oriel_os::text::read_source(self.context.root().join(&reducer.file)).unwrap_or_default();
        let words = source.split(|it: char| it.is_whitespace() || matches!(it, '{' | ',' | '(' | ';'));
        let properties: BTreeSet<&str> = words.filter_map(|word| Some(word.split_once(':')?.0)).collect();
        keys.iter().filter(|key| properties.contains(key.as_str())).count()
    }
}
