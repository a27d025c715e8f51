//! The tools that keep the list short: they find, run and read on from the others.

use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use crate::{Context, Group, Pane, Tier, Tool};

pub(crate) const FIND_TOOLS: &str = "find_tools";
pub(crate) const READ_MORE: &str = "read_more";
const BEST_MATCHES: usize = 5;
static GROUP: Group = Group::named("oriel");

pub(crate) fn pane() -> Pane {
    let titles = ["Run a read tool", "Run an action tool", "Run a destructive tool"];
    let gateway = |tier: Tier| {
        Tool::blocking(tier.gateway(), titles[tier as usize], tier, &GROUP, |_, _: Gateway| -> Result<()> {
            bail!("the toolbox runs a gateway's tool in its place")
        })
    };
    let mut tools = vec![
        Tool::blocking(READ_MORE, "Read more of an answer", Tier::Read, &GROUP, read_more).masks_itself(),
        Tool::blocking(FIND_TOOLS, "Find tools", Tier::Read, &GROUP, find_tools).masks_itself(),
    ];
    tools.extend(Tier::ALL.map(gateway));
    Pane { tools, ..Pane::default() }
}

pub(crate) fn is_builtin(tool: &Tool) -> bool {
    tool.group.name == GROUP.name
}

pub(crate) fn is_gateway(tool: &Tool) -> bool {
    tool.name == tool.tier.gateway()
}

/// Runs an unlisted tool of this tier, from find_tools.
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the toolbox reads these from the checked JSON")]
struct Gateway {
    name: String,
    arguments: Option<Map<String, Value>>,
}

/// Continues an answer that was cut; its `_cut` gives the arguments.
#[derive(Deserialize, JsonSchema)]
struct ReadMore {
    answer: u64,
    #[serde(default)]
    path: String,
    offset: Option<usize>,
}

fn read_more(context: &Context, arguments: ReadMore) -> Result<Box<RawValue>> {
    let json =
        context.toolbox.read_on(arguments.answer, &arguments.path.parse()?, arguments.offset.unwrap_or(0))?;
    Ok(RawValue::from_string(json)?)
}

/// Finds Oriel's tools, listed or not, with their arguments and how to run them.
#[derive(Deserialize, JsonSchema)]
struct FindTools {
    /// Words or a tool's name. Without it, every name.
    #[serde(default)]
    query: String,
}

#[derive(Serialize)]
struct Found {
    tools: Vec<Value>,
    /// Weaker matches or, with no query, every tool. Ask for one by name to see its arguments.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    others: Vec<Value>,
}

fn find_tools(context: &Context, arguments: FindTools) -> Result<Found> {
    let toolbox = &context.toolbox;
    let query = words(&arguments.query[..arguments.query.floor_char_boundary(1000)]);
    let exact = toolbox.tool(arguments.query.trim()).ok().map(|tool| tool.name);
    let mut ranked: Vec<(usize, &Tool)> = toolbox
        .feature_tools()
        .map(|tool| (score(tool, &query) + if exact == Some(tool.name) { 1000 } else { 0 }, tool))
        .filter(|(score, _)| *score > 0 || query.is_empty())
        .collect();
    ranked.sort_by_key(|&(score, tool)| std::cmp::Reverse((score, toolbox.applies(tool.group))));
    if ranked.is_empty() && !query.is_empty() {
        return find_tools(context, FindTools { query: String::new() });
    }

    let name = |tool: &Tool| json!({ "name": tool.name, "title": tool.title, "tier": toolbox.tier_of(tool) });
    let describe = |&(_, tool): &(usize, &Tool)| {
        let mut described = toolbox.describe(tool);
        described["run"] = json!(context.call_of(tool.name, json!({})));
        described
    };
    let best = ranked
        .iter()
        .take(BEST_MATCHES)
        .take_while(|(score, _)| *score > 0 && 2 * score > ranked[0].0)
        .count();
    Ok(Found {
        tools: ranked[..best].iter().map(describe).collect(),
        others: ranked[best..].iter().map(|(_, tool)| name(tool)).collect(),
    })
}

fn score(tool: &Tool, query: &[String]) -> usize {
    let places = [(4, tool.name), (3, tool.title), (2, tool.group.name), (1, tool.description())];
    let score_in = |(weight, text): (usize, &str)| {
        let known = words(text);
        // A shared start joins "pin" and "pinned", "routes" and "router".
        let is_like = |a: &str, b: &str| {
            a.chars().zip(b.chars()).take_while(|(x, y)| x == y).count() >= a.len().min(b.len()).min(5)
        };
        weight * query.iter().filter(|word| known.iter().any(|it| is_like(it, word))).count()
    };
    places.into_iter().map(score_in).sum()
}

fn words(text: &str) -> Vec<String> {
    const FILLER: [&str; 8] = ["the", "and", "for", "with", "that", "how", "what", "its"];
    let all = text.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase);
    all.filter(|word| word.len() > 2 && !FILLER.contains(&&**word)).collect()
}
