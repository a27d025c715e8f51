//! Rules that fail, slow or mock requests. The probe applies them: see `web/probe/src/core/http-rules.ts`.
//!
//! A rule is saved in this process, for its own pages, and in each `oriel serve` for the same root, for theirs.

use std::sync::Arc;

use anyhow::{Context as _, Result, bail, ensure};
use oriel_tool::{Context, Tier, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::hook::Hook;
use crate::remote::{self, Server};
use crate::settings::{self, Settings};
use crate::tools::GROUP;

const SETTING: &str = "httpRules";
const MAX_RULES: usize = 50;
const MAX_BODY_CHARS: usize = 100_000;

pub(super) fn tools() -> [Tool; 3] {
    [
        Tool::new("list_http_rules", "List HTTP rules", Tier::Read, &GROUP, list),
        Tool::new("set_http_rule", "Fault or mock HTTP calls", Tier::Action, &GROUP, set),
        Tool::new("remove_http_rule", "Remove an HTTP rule", Tier::Action, &GROUP, remove),
    ]
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Rule {
    id: String,
    pattern: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    method: Option<String>,
    target: Target,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    delay_ms: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    chance: Option<u8>,
    enabled: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Target {
    Client,
    Server,
    Both,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
enum Preset {
    #[serde(rename = "offline")]
    Offline,
    #[serde(rename = "slow-3g")]
    Slow3g,
    #[serde(rename = "flaky")]
    Flaky,
}

/// This process's rules, in match order. As JSON they are what `effectOf` in the probe takes.
fn rules(context: &Context) -> Result<Vec<Rule>> {
    Ok(Option::deserialize(&Settings::of(context)?.now()[SETTING])?.unwrap_or_default())
}

/// Tells the pages and the app's server. Returns those that did not confirm it.
async fn save(context: &Context, rules: &[Rule]) -> Result<Vec<String>> {
    let mut unconfirmed = settings::share(context, SETTING, json!(rules)).await?;
    let replace = |setting: &mut Value| {
        *setting = json!(rules);
        Ok(())
    };
    if !Hook::of(context)?.change("rules", replace).await? {
        unconfirmed.push("the app's server".into());
    }
    Ok(unconfirmed)
}

/// Held from reading the rules to saving them.
#[derive(Default)]
struct Editing(Mutex<()>);

fn editing(context: &Context) -> Result<Arc<Editing>> {
    context.service(|| Ok(Editing::default()))
}

/// The rules of this process and of the servers.
struct Everywhere {
    own: Vec<Rule>,
    servers: Vec<(Server, Vec<Rule>)>,
}

impl Everywhere {
    async fn read(context: &Context) -> Result<Self> {
        let mut servers = Vec::new();
        for server in remote::servers(context) {
            let mut listed = server.call("list_http_rules", &json!({})).await?;
            servers.push((server, serde_json::from_value(listed["rules"].take())?));
        }
        Ok(Self { own: rules(context)?, servers })
    }

    fn all(&self) -> Vec<Rule> {
        let mut all = self.own.clone();
        for rule in self.servers.iter().flat_map(|(_, rules)| rules) {
            if !has(&all, &rule.id) {
                all.push(rule.clone());
            }
        }
        all
    }
}

fn has(rules: &[Rule], id: &str) -> bool {
    rules.iter().any(|rule| rule.id == id)
}

/// The rules that fault, delay or mock the app's HTTP calls, in match order.
#[derive(Deserialize, JsonSchema)]
struct List {}

async fn list(context: Context, _: List) -> Result<Value> {
    Ok(json!({ "rules": Everywhere::read(&context).await?.all() }))
}

/// Fails, delays or mocks matching HTTP calls in all live pages, also at boot, until remove_http_rule.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Set {
    /// Part of the URL; * is any text, and a first ^ the start of the path
    #[schemars(length(max = 500))]
    pattern: Option<String>,
    /// Replaces that rule or, with no status, delay, body or preset, edits it
    id: Option<String>,
    method: Option<String>,
    target: Option<Target>,
    /// 0: network error
    status: Option<u16>,
    #[schemars(range(max = 10000))]
    delay_ms: Option<u32>,
    /// JSON, or text as it stands
    #[serde(default)]
    body: Value,
    /// Per cent
    #[schemars(range(min = 1, max = 100))]
    chance: Option<u8>,
    enabled: Option<bool>,
    preset: Option<Preset>,
}

impl Set {
    fn has_effect(&self) -> bool {
        self.status.is_some() || self.delay_ms > Some(0) || !self.body.is_null() || self.preset.is_some()
    }

    /// With no effect of its own, it changes the rule that has its id and keeps the rest of that.
    fn rule(&self, saved: &[Rule]) -> Result<Rule> {
        let old = saved.iter().find(|rule| self.id.as_ref() == Some(&rule.id));
        let kept = old.filter(|_| !self.has_effect());
        ensure!(self.has_effect() || kept.is_some(), "a rule needs a status, delayMs, body or preset");
        let (status, delay_ms, chance) = match (self.preset, kept) {
            (Some(Preset::Offline), _) => (Some(0), None, None),
            (Some(Preset::Slow3g), _) => (None, Some(2000), None),
            (Some(Preset::Flaky), _) => (Some(503), None, Some(30)),
            (None, Some(kept)) => (kept.status, kept.delay_ms, kept.chance),
            (None, None) => (None, None, None),
        };
        let pattern =
            self.pattern.clone().or(old.map(|it| it.pattern.clone())).or(self.preset.map(|_| "*".into()));
        let body = Some(self.body.clone()).filter(|it| !it.is_null()).or(kept.and_then(|it| it.body.clone()));
        let method = self.method.as_ref().or(old.and_then(|it| it.method.as_ref()));
        let mut rule = Rule {
            id: self.id.clone().unwrap_or_default(),
            pattern: pattern
                .filter(|it| !it.is_empty())
                .context("a rule needs a pattern, such as /api/cart or *")?,
            method: method.map(|it| it.trim().to_uppercase()).filter(|it| !matches!(&**it, "" | "*")),
            target: self.target.or(old.map(|it| it.target)).unwrap_or(Target::Both),
            status: self.status.or(status).or(body.is_some().then_some(200)),
            delay_ms: self.delay_ms.or(delay_ms).filter(|&ms| ms > 0),
            body,
            chance: self.chance.or(chance).filter(|&chance| chance < 100),
            enabled: self.enabled.or(kept.map(|it| it.enabled)).unwrap_or(true),
        };
        rule.check()?;
        if rule.id.is_empty() {
            // A second rule for the same calls would never be reached.
            let same = saved.iter().find(|it| it.scope() == rule.scope()).map(|it| it.id.clone());
            let numbers = saved.iter().filter_map(|it| it.id.strip_prefix('r')?.parse::<u32>().ok());
            rule.id = same.unwrap_or_else(|| format!("r{}", numbers.max().map_or(0, u64::from) + 1));
        }
        ensure!(
            has(saved, &rule.id) || saved.len() < MAX_RULES,
            "there are {MAX_RULES} rules already; remove one"
        );
        Ok(rule)
    }
}

impl Rule {
    fn scope(&self) -> (&str, Option<&str>, Target, Option<u8>, bool) {
        (&self.pattern, self.method.as_deref(), self.target, self.chance, self.status.is_some())
    }

    fn check(&self) -> Result<()> {
        ensure!(self.id.len() <= 100, "an id has 100 characters at most");
        ensure!(self.status.is_some() || self.delay_ms.is_some(), "this would leave the rule with no effect");
        ensure!(
            matches!(self.status, None | Some(0 | 200..=599)),
            "status is 200 to 599, or 0 for a network error"
        );
        let is_word = |it: &String| it.len() <= 20 && it.bytes().all(|byte| byte.is_ascii_uppercase());
        ensure!(self.method.as_ref().is_none_or(is_word), "method is one word, such as GET");
        let Some(body) = &self.body else { return Ok(()) };
        let length = body.as_str().map_or_else(|| body.to_string().chars().count(), |it| it.chars().count());
        ensure!(
            length <= MAX_BODY_CHARS,
            "the body has {length} characters, and {MAX_BODY_CHARS} is the most"
        );
        if let Some(status @ (0 | 204 | 205 | 304)) = self.status {
            bail!("a response with status {status} has no body");
        }
        Ok(())
    }
}

async fn set(context: Context, mut set: Set) -> Result<Value> {
    let editing = editing(&context)?;
    let _turn = editing.0.lock().await;
    let everywhere = Everywhere::read(&context).await?;
    let rule = set.rule(&everywhere.all())?;
    let id = rule.id.clone();
    set.id = Some(id.clone());
    // Each holder changes its own copy: what a server lists is masked.
    let is_for = |rules: &[Rule]| set.has_effect() || has(rules, &id);
    let mut unconfirmed = Vec::new();
    for (server, _) in everywhere.servers.iter().filter(|(_, rules)| is_for(rules)) {
        let mut arguments = json!(set);
        if set.has_effect() {
            arguments["pattern"] = rule.pattern.clone().into();
        }
        unconfirmed.extend(forward(server, "set_http_rule", &arguments).await?);
    }
    let mut own = everywhere.own;
    if is_for(&own) {
        match own.iter_mut().find(|it| it.id == id) {
            Some(old) => *old = rule,
            None => own.push(rule),
        }
        unconfirmed.extend(save(&context, &own).await?);
    }
    outcome(&context, json!({ "id": id }), unconfirmed).await
}

/// Removes a rule of set_http_rule, and returns those that remain.
#[derive(Deserialize, JsonSchema)]
struct Remove {
    id: String,
}

async fn remove(context: Context, Remove { id }: Remove) -> Result<Value> {
    let editing = editing(&context)?;
    let _turn = editing.0.lock().await;
    let mut everywhere = Everywhere::read(&context).await?;
    let ids: Vec<String> = everywhere.all().into_iter().map(|rule| rule.id).collect();
    ensure!(ids.contains(&id), "there is no rule {id:?}; the rules are {ids:?}");
    everywhere.own.retain(|rule| rule.id != id);
    let mut unconfirmed = save(&context, &everywhere.own).await?;
    for (server, _) in everywhere.servers.iter().filter(|(_, rules)| has(rules, &id)) {
        unconfirmed.extend(forward(server, "remove_http_rule", &json!({ "id": id })).await?);
    }
    outcome(&context, json!({ "removed": id }), unconfirmed).await
}

/// Returns the server's pages that did not confirm the change.
async fn forward(server: &Server, tool: &str, arguments: &Value) -> Result<Vec<String>> {
    let answer = server.call(tool, arguments).await.context("in `oriel serve`")?;
    Ok(Option::deserialize(&answer["unconfirmedPages"])?.unwrap_or_default())
}

async fn outcome(context: &Context, mut answer: Value, unconfirmed: Vec<String>) -> Result<Value> {
    answer["rules"] = json!(Everywhere::read(context).await?.all());
    if !unconfirmed.is_empty() {
        answer["unconfirmedPages"] = unconfirmed.into();
    }
    Ok(answer)
}
