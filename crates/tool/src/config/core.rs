//! The config keys that apply to every tool.

use std::collections::BTreeMap;

use oriel_mask::Rules;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::schema::Schema;
use crate::{Registry, Tier, Tool};

/// Names that are not set are on.
type Switches = BTreeMap<String, bool>;

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Core {
    /// For editors: where this file's schema is.
    #[serde(rename = "$schema")]
    _schema: String,
    /// What agents may do.
    pub agent: Agent,
    /// Switches a group or an inspector off, for agents and in the panel.
    inspectors: Switches,
    /// Switches off what changes something: all of it with `false`, or by group, inspector or tool.
    actions: Actions,
    /// Changes what is masked.
    redaction: Redaction,
    /// Sizes past which Oriel cuts or refuses.
    pub limits: Limits,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Agent {
    /// Offers only tools that read.
    pub read_only: bool,
    /// Hides a group, an inspector or one tool from agents.
    tools: Switches,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Actions {
    All(bool),
    Each(Switches),
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct Redaction {
    /// More names whose values are secret.
    #[schemars(length(max = 100), inner(length(min = 1)))]
    secret_names: Vec<String>,
    /// Names whose values are not secret, whatever they are called.
    #[schemars(length(max = 100), inner(length(min = 1)))]
    unmask: Vec<String>,
    /// Also masks random-looking words.
    entropy: Option<EntropySetting>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum EntropySetting {
    Switch(bool),
    Tuned {
        /// 24 unless set.
        #[schemars(range(min = 8, max = 1000))]
        min_length: Option<usize>,
        /// Bits per character; 4.5 unless set.
        #[schemars(range(min = 1, max = 8))]
        threshold: Option<f64>,
    },
}

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Limits {
    /// An answer over MCP is cut to about this; 20,000 unless set.
    #[schemars(range(min = 4000, max = 1_000_000))]
    pub answer_bytes: usize,
    /// The largest request body that `oriel serve` takes; 16 MiB unless set.
    #[schemars(range(min = 1024, max = 268_435_456))]
    pub body_bytes: usize,
    #[serde(flatten)]
    pub recordings: Recordings,
}

/// How much a live page records.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Recordings {
    /// The navigations that a live page keeps; 50 unless set.
    #[schemars(range(min = 5, max = 500))]
    pub navigations: u32,
    /// The form changes that a live page keeps; 200 unless set.
    #[schemars(range(min = 10, max = 2000))]
    pub form_timeline: u32,
    /// The HTTP calls that a live page keeps; 200 unless set.
    #[schemars(range(min = 10, max = 2000))]
    pub http_calls: u32,
    /// The store changes that a live page keeps; 200 unless set.
    #[schemars(range(min = 10, max = 2000))]
    pub change_log: u32,
    /// The change-detection cycles that a live page keeps; 200 unless set.
    #[schemars(range(min = 10, max = 2000))]
    pub cd_cycles: u32,
    /// A change-detection cycle of this many milliseconds is slow; 16 unless set.
    #[schemars(range(min = 1, max = 10_000))]
    pub cd_slow_ms: u32,
}

impl Default for Recordings {
    fn default() -> Self {
        Self {
            navigations: 50,
            form_timeline: 200,
            http_calls: 200,
            change_log: 200,
            cd_cycles: 200,
            cd_slow_ms: 16,
        }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self { answer_bytes: 20_000, body_bytes: 16 << 20, recordings: Recordings::default() }
    }
}

impl Default for Actions {
    fn default() -> Self {
        Self::All(true)
    }
}

impl Core {
    /// Switches take only the names that the registry has, so that a typo cannot leave something on.
    pub fn schema(registry: &Registry) -> Value {
        let mut schema = Schema::of::<Self>().json;
        let mut restrict = |pointer: &str, names: Vec<&str>| {
            let properties: Map<_, _> =
                names.into_iter().map(|name| (name.into(), json!({ "type": "boolean" }))).collect();
            if let Some(switches) = schema.pointer_mut(pointer) {
                (switches["properties"], switches["additionalProperties"]) =
                    (properties.into(), false.into());
            }
        };
        let tools = || registry.feature_tools();
        let coarse = |tool: &Tool| [Some(tool.group.name), tool.inspector];
        restrict("/properties/inspectors", tools().flat_map(coarse).flatten().collect());
        restrict("/properties/agent/properties/tools", tools().flat_map(Tool::names).collect());
        restrict(
            "/properties/actions/anyOf/1",
            tools().filter(|it| it.tier != Tier::Read).flat_map(Tool::names).collect(),
        );
        schema
    }

    pub fn inspects(&self, name: &str) -> bool {
        is_on(&self.inspectors, [name])
    }

    pub fn shows_to_agents(&self, tool: &Tool) -> bool {
        is_on(&self.inspectors, tool.names()) && is_on(&self.agent.tools, tool.names())
    }

    pub fn allows_actions_of(&self, tool: &Tool) -> bool {
        match &self.actions {
            Actions::All(allowed) => *allowed,
            Actions::Each(switches) => is_on(switches, tool.names()),
        }
    }

    pub fn masking_rules(&self) -> Rules {
        let Redaction { secret_names, unmask, entropy } = &self.redaction;
        let usual = oriel_mask::Entropy::default();
        let entropy = match *entropy {
            None | Some(EntropySetting::Switch(false)) => None,
            Some(EntropySetting::Switch(true)) => Some(usual),
            Some(EntropySetting::Tuned { min_length, threshold }) => Some(oriel_mask::Entropy {
                min_length: min_length.unwrap_or(usual.min_length),
                threshold: threshold.unwrap_or(usual.threshold),
            }),
        };
        Rules { secret_names: secret_names.clone(), unmask: unmask.clone(), entropy }
    }
}

fn is_on<'a>(switches: &Switches, names: impl IntoIterator<Item = &'a str>) -> bool {
    names.into_iter().all(|name| switches.get(name) != Some(&false))
}
