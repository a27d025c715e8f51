//! How two replies to the same request differ.

use anyhow::Result;
use indexmap::IndexMap;
use oriel_mask::MASK;
use oriel_tool::json::{ChangeKind, Path, Step, compare_ignoring};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::json::{self, with_member};
use crate::revision::SERVER_KEY;

const MAX_SHOWN: usize = 20;

/// Members of a result that are made anew for each session.
const FRESH: [&str; 6] = ["requestState", "nextCursor", "task", "taskId", "createdAt", "lastUpdatedAt"];
/// Members that only modern results have.
const MODERN: [&str; 4] = ["resultType", "ttlMs", "cacheScope", "_meta"];

/// Paths whose values may differ. `*` stands for any one step, and `**` for any number.
#[derive(Debug, Default)]
pub struct Ignore(Vec<Vec<String>>);

/// Where two replies disagree, apart from the paths that are ignored.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Difference {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
    /// Changes beyond those listed.
    #[serde(skip_serializing_if = "is_zero")]
    pub omitted: u64,
    /// The paths of masked values.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub not_compared: Vec<String>,
}

/// The two values are JSON text, shortened if it is long.
#[derive(Debug, Serialize)]
pub struct Change {
    pub path: String,
    pub left: Option<String>,
    pub right: Option<String>,
}

#[derive(Deserialize)]
struct Reply<'a> {
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

impl Ignore {
    /// Takes paths such as `items[*].id` or `**.time`. Fails for one that is empty or does not parse.
    pub fn parse(patterns: &[String]) -> Result<Self> {
        let parse = |pattern: &String| {
            // Only outside quotes would these be wildcards, and JSONPath's are the ones that people know.
            let plain = if pattern.contains(['"', '\'']) {
                pattern.replace("[*]", ".*")
            } else {
                pattern.replace("[*]", ".*").replace("..", ".**.")
            };
            let path: Path = plain.parse()?;
            anyhow::ensure!(!path.is_empty(), "a path to ignore is empty");
            Ok(path.steps().iter().map(name_of).collect())
        };
        Ok(Self(patterns.iter().map(parse).collect::<Result<_>>()?))
    }

    /// A pattern may leave out the leading `result`.
    fn takes(&self, path: &[Step]) -> bool {
        let within_result = path.split_first().filter(|(first, _)| is_key(first, "result")).map(|it| it.1);
        self.0
            .iter()
            .any(|pattern| matches(pattern, path) || within_result.is_some_and(|it| matches(pattern, it)))
    }
}

fn matches(pattern: &[String], path: &[Step]) -> bool {
    match (pattern.split_first(), path.split_first()) {
        (Some((any, rest)), Some((_, below))) if any == "**" => {
            matches(rest, path) || matches(pattern, below)
        }
        (Some((name, rest)), Some((step, below))) => {
            (name == "*" || *name == name_of(step)) && matches(rest, below)
        }
        (None, None) => true,
        _ => false,
    }
}

fn name_of(step: &Step) -> String {
    match step {
        Step::Key(key) => key.clone(),
        Step::Index(index) => index.to_string(),
    }
}

fn is_key(step: &Step, name: &str) -> bool {
    matches!(step, Step::Key(key) if key == name)
}

impl Difference {
    /// Of two masked JSON texts.
    pub(crate) fn of(left: &str, right: &str, ignores: &dyn Fn(&[Step]) -> bool) -> Self {
        let comparison = compare_ignoring(Some(left), Some(right), ignores);
        let mut difference = Self { omitted: comparison.omitted, ..Self::default() };
        for change in comparison.changes {
            let path = Path::from_iter(change.path).to_string();
            match change.kind {
                ChangeKind::Masked => difference.not_compared.push(path),
                _ if difference.changes.len() == MAX_SHOWN => difference.omitted += 1,
                _ => difference.changes.push(Change { path, left: change.left, right: change.right }),
            }
        }
        difference.not_compared.truncate(MAX_SHOWN);
        difference
    }

    /// Of two masked responses to this method. What a server makes anew each time does not count.
    pub(crate) fn of_replies(method: &str, left: &str, right: &str, ignore: &Ignore) -> Self {
        let body = |text| {
            serde_json::from_str::<Reply<'_>>(text)
                .ok()
                .map(|it| [it.result, it.error].map(|it| it.map(RawValue::get)))
        };
        if body(left).is_some_and(|it| Some(it) == body(right)) && !left.contains(MASK) {
            return Self::default();
        }
        let parsed = [left, right].map(|it| json::parse(it).unwrap_or_default());
        let [left_result, right_result] = [parsed[0].get("result"), parsed[1].get("result")];
        let is_across_eras =
            left_result.get("resultType").is_null() != right_result.get("resultType").is_null();
        let has_only_server = |result: &json::Json<'_>| {
            result.get("_meta").iter_object().into_iter().flatten().all(|(key, _)| key == SERVER_KEY)
        };
        let is_noise = |path: &[Step]| match path {
            [Step::Key(key)] => key == "id" || key == "jsonrpc",
            [first, Step::Key(key)] if is_key(first, "result") => match &**key {
                "_meta" => has_only_server(left_result) && has_only_server(right_result),
                key => FRESH.contains(&key) || is_across_eras && MODERN.contains(&key),
            },
            [_, meta, Step::Key(key)] if is_key(meta, "_meta") => {
                key == SERVER_KEY || key == "io.modelcontextprotocol/related-task"
            }
            _ => false,
        };
        let ignores = |path: &[Step]| is_noise(path) || ignore.takes(path);
        match keyed(method, left).zip(keyed(method, right)) {
            Some((left, right)) => Self::of(&left, &right, &ignores),
            None => Self::of(left, right, &ignores),
        }
    }

    /// Whether nothing is known to differ. Masked values do not count.
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty() && self.omitted == 0
    }
}

/// A list's reply with its items under their names, so that one more does not shift all the others.
fn keyed(method: &str, reply: &str) -> Option<String> {
    let (list, key) = match method {
        "tools/list" => ("tools", "name"),
        "prompts/list" => ("prompts", "name"),
        "resources/list" => ("resources", "uri"),
        "resources/templates/list" => ("resourceTemplates", "uriTemplate"),
        _ => return None,
    };
    let items = json::raw_at(reply, &["result", list])?;
    let items: Vec<&RawValue> = serde_json::from_str(items).ok()?;
    let name = |item: &RawValue| serde_json::from_str::<String>(json::raw_at(item.get(), &[key])?).ok();
    let named: IndexMap<String, &RawValue> =
        items.iter().map(|&it| Some((name(it)?, it))).collect::<Option<_>>()?;
    (named.len() == items.len()).then_some(with_member(
        reply,
        &["result", list],
        &serde_json::to_string(&named).ok()?,
    ))
}

pub(crate) fn is_zero(count: &u64) -> bool {
    *count == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changed(method: &str, left: &str, right: &str, ignore: &[&str]) -> Vec<String> {
        let ignore = Ignore::parse(&ignore.iter().map(ToString::to_string).collect::<Vec<_>>()).unwrap();
        let reply = |id, result| format!(r#"{{"id":{id},"result":{result}}}"#);
        let difference = Difference::of_replies(method, &reply(1, left), &reply(2, right), &ignore);
        difference.changes.into_iter().map(|it| it.path).collect()
    }

    #[test]
    fn an_ignored_path_can_be_written_in_any_common_way() {
        let result = |at| format!(r#"{{"content":[{{"text":"{{\"at\":{at},\"n\":{at}}}"}}]}}"#);
        for path in
            ["result.content[0].text.at", "content[*].text.at", "$..at", "**.at", "/content/0/text/at"]
        {
            assert_eq!(
                changed("tools/call", &result(1), &result(2), &[path]),
                ["result.content[0].text.n"],
                "{path}"
            );
        }
        assert_eq!(changed("tools/call", &result(1), &result(2), &["at", "text"]).len(), 2);
    }

    #[test]
    fn lists_are_compared_by_name_and_eras_by_what_both_have() {
        let (old, new) = (
            r#"{"tools":[{"name":"b"}]}"#,
            r#"{"resultType":"complete","ttlMs":0,"tools":[{"name":"a"},{"name":"b"}]}"#,
        );
        assert_eq!(changed("tools/list", old, new, &[]), ["result.tools.a"]);
    }
}
