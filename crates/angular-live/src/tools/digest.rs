//! Tools that span all collectors: `snapshot`, `wait_for` and `clear_recordings`.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use oriel_tool::{Context, Tier, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tokio::time::{Instant, sleep};

use super::{GROUP, errors, naming_page, page_tool, router, signals, ssr};
use crate::masking::masked;
use crate::notes::spell_out;
use crate::page::{PATIENCE, Page};
use crate::pages::{Found, find};

const MAX_SECTION_BYTES: usize = 4000;
const POLL_EVERY: Duration = Duration::from_millis(25);

/// Each section, and the tool that shows all of it. A section is off when its tool is.
const SECTIONS: [(&str, &str); 11] = [
    ("page", "list_pages"),
    ("components", "list_components"),
    ("route", "inspect_route"),
    ("navigations", "explain_navigation"),
    ("http", "list_http_calls"),
    ("errors", "list_errors"),
    ("console", "list_console"),
    ("forms", "inspect_forms"),
    ("signals", "inspect_signals"),
    ("stores", "ngrx_inspect_store"),
    ("queries", "tanstack_list_queries"),
];

pub(super) fn tools() -> Vec<Tool> {
    vec![
        page_tool("snapshot", "Digest of the page", Tier::Read, snapshot).listed(),
        page_tool("wait_for", "Wait for the page", Tier::Read, wait_for).listed(),
        Tool::new("clear_recordings", "Clear the page's recordings", Tier::Destructive, &GROUP, clear),
    ]
}

/// Start here: a digest of the live page's components, route, requests, errors, forms and signals.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Snapshot {
    #[schemars(extend("items" = { "enum": SECTIONS.map(|(name, _)| name) }))]
    sections: Option<Vec<String>>,
    /// Rows in each list
    #[schemars(range(min = 1, max = 50))]
    limit: Option<u32>,
    #[schemars(range(min = 2000, max = 50000))]
    max_chars: Option<usize>,
}

async fn snapshot(context: Context, page: Page, arguments: Snapshot) -> Result<Value> {
    let is_wanted =
        |name: &str| arguments.sections.as_ref().is_none_or(|all| all.iter().any(|it| it == name));
    let wanted = SECTIONS.into_iter().filter(|(name, _)| is_wanted(name));
    let (on, off): (Vec<_>, Vec<_>) =
        wanted.partition(|(_, tool)| context.call_of(tool, Value::Null).is_some());
    let names: Vec<&str> = on.iter().map(|(name, _)| *name).collect();
    let mut facts =
        page.ask("snapshot", json!({ "names": names, "limit": arguments.limit.unwrap_or(10) })).await?;
    if let Some(section) = facts.pointer_mut("/digest/signals") {
        signals::explain_nodes(&context, section);
    }
    if let Some(section) = facts.pointer_mut("/digest/route") {
        router::finish_section(section);
    }
    for note in ["/digest/page/note", "/digest/components/note"] {
        spell_out(facts.pointer_mut(note));
    }
    let mut skipped = facts["skipped"].as_object().cloned().unwrap_or_default();
    skipped.values_mut().map(Some).for_each(spell_out);
    skipped
        .extend(off.iter().map(|(name, tool)| (name.to_string(), format!("{tool} is not available").into())));
    let mut room =
        arguments.max_chars.unwrap_or(20_000).saturating_sub(json!(skipped).to_string().len() + 500);
    let (mut answer, mut cut) = (Map::new(), Map::new());
    // Masked before it is cut: half a secret would not be recognised.
    let digest = masked(&context, &facts["digest"]);
    for (index, (name, tool)) in on.iter().enumerate() {
        let Some(section) = digest.get(name) else { continue };
        let share = if names.len() == 1 {
            room
        } else {
            (2 * room / (names.len() - index)).min(room).min(MAX_SECTION_BYTES)
        };
        let (text, cuts) =
            oriel_tool::json::fit(&section.to_string(), &Default::default(), 0, share.max(200));
        room = room.saturating_sub(text.len() + name.len());
        cut.extend((!cuts.is_empty()).then(|| (name.to_string(), format!("{tool} has more").into())));
        // `page` is the id, in every answer.
        answer.insert(if *name == "page" { "about" } else { name }.into(), serde_json::from_str(&text)?);
    }
    for (key, notes) in [("skipped", skipped), ("cut", cut)] {
        answer.extend((!notes.is_empty()).then(|| (key.into(), notes.into())));
    }
    Ok(answer.into())
}

/// Returns when a condition holds on the live page. Navigations, calls and errors count from the start of the wait.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Wait {
    condition: Condition,
    component: Option<String>,
    /// A part of it; * is any text
    url: Option<String>,
    code: Option<String>,
    form: Option<String>,
    until: Option<Until>,
    /// The position that an earlier wait gave
    after: Option<u64>,
    #[schemars(range(max = 30000))]
    timeout_ms: Option<u64>,
}

#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Condition {
    Component,
    ComponentGone,
    Navigation,
    HttpCall,
    Error,
    Form,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Until {
    Settled,
    Valid,
    NotPending,
    Submitted,
}

async fn wait_for(context: Context, page: Page, wait: Wait) -> Result<Value> {
    let needs_component = matches!(wait.condition, Condition::Component | Condition::ComponentGone);
    ensure!(!needs_component || wait.component.is_some(), "this condition needs `component`");
    let (began, limit) = (Instant::now(), Duration::from_millis(wait.timeout_ms.unwrap_or(5000)));
    let position = || page.ask_through_reloads(PATIENCE, "position", Value::Null);
    let start = position().await?;
    let mut question = json!(wait);
    question["after"] = wait.after.map_or(start["position"].clone(), Value::from);
    question["document"] = start["document"].clone();
    question["ngCode"] = json!(errors::ng_code(wait.code.as_deref())?);
    loop {
        let mut check =
            masked(&context, &page.ask_through_reloads(PATIENCE, "condition", question.clone()).await?);
        ensure!(check.is_object(), "the page's answer is not usable");
        if let (Condition::HttpCall | Condition::Navigation, Some(pattern)) = (&wait.condition, &wait.url) {
            let is_meant = |call: &&Value| {
                ["url", "finalUrl"]
                    .iter()
                    .filter_map(|key| call[key].as_str())
                    .any(|url| holds_glob(url, pattern))
            };
            let calls: Vec<_> =
                check["state"].as_array().into_iter().flatten().filter(is_meant).cloned().collect();
            check["holds"] = (check["holds"] == true && !calls.is_empty()).into();
            if !calls.is_empty() {
                check["state"] = calls.into();
            }
        }
        if check["holds"] == true {
            let waited = began.elapsed().as_millis();
            return Ok(
                json!({ "waitedMs": waited, "state": check["state"], "position": position().await?["position"] }),
            );
        }
        if began.elapsed() >= limit {
            let is_event =
                matches!(wait.condition, Condition::Navigation | Condition::HttpCall | Condition::Error);
            let hint = if is_event && wait.after.is_none() {
                " Only what came after the wait began counts; `after: 0` counts all since the page loaded."
            } else {
                ""
            };
            bail!(
                "the condition did not hold within {} ms.{hint} The last state: {}",
                limit.as_millis(),
                check["state"]
            );
        }
        sleep(POLL_EVERY).await;
    }
}

pub(super) fn holds_glob(text: &str, pattern: &str) -> bool {
    pattern.split('*').try_fold(text, |rest, piece| Some(rest.split_once(piece)?.1)).is_some()
}

/// Erases what the live page has recorded. `analog` is the app's server's requests and errors. `all` also covers errors, the console, forms and watched signals.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Clear {
    target: Target,
    page: Option<String>,
}

async fn clear(context: Context, Clear { target, page }: Clear) -> Result<Value> {
    if let Target::Analog = target {
        return ssr::clear(&context).await;
    }
    let page = match find(&context, page.as_deref()).await? {
        Found::Here(page) => page,
        Found::Elsewhere(server, id) => {
            return server.call("clear_recordings", &json!({ "target": target, "page": id })).await;
        }
    };
    let mut answer = naming_page(&page.id, page.ask("clear", json!({ "target": target })).await?);
    if let (Target::All, Some(erased)) = (target, answer["erased"].as_object_mut())
        && let Ok(mut of_server) = ssr::clear(&context).await
    {
        erased.append(of_server["erased"].as_object_mut().unwrap_or(&mut Map::new()));
    }
    Ok(answer)
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Target {
    Http,
    Router,
    Analog,
    All,
}
