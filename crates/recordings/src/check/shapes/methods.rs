//! Each method: who sends it, in which revisions, its params and its result.

use oriel_wire::Side;

use super::Shape::{self, *};
use super::types::*;
use super::{Field, may, must};
use crate::revision::Revision::{self, *};
use crate::revision::{CAPABILITIES_KEY, SERVER_KEY, SUBSCRIPTION_KEY};

#[derive(Clone, Copy)]
pub(super) struct Method {
    pub name: &'static str,
    /// `None` if either side may send it.
    pub from: Option<Side>,
    pub params: Shape,
    /// `None` for a notification.
    pub result: Option<Shape>,
    since: Revision,
    until: Revision,
}

const CLIENT: Option<Side> = Some(Side::Client);
const SERVER: Option<Side> = Some(Side::Server);

const fn request(from: Option<Side>, name: &'static str, params: Shape, result: Shape) -> Method {
    Method { result: Some(result), ..notice(from, name, params) }
}

const fn notice(from: Option<Side>, name: &'static str, params: Shape) -> Method {
    Method { name, from, params, result: None, since: Nov2024, until: Jul2026 }
}

impl Method {
    const fn since(self, since: Revision) -> Self {
        Self { since, ..self }
    }

    const fn legacy(self) -> Self {
        Self { until: Nov2025, ..self }
    }

    pub fn is_in(&self, revision: Revision) -> bool {
        (self.since..=self.until).contains(&revision)
    }
}

/// What all params have. `missing-meta` reports what a modern request lacks.
pub(super) const PARAMS: Shape = Object(&[may(
    "_meta",
    Object(&[
        may("progressToken", ID),
        may(CAPABILITIES_KEY, CLIENT_CAPABILITIES).since(Jul2026),
        may("io.modelcontextprotocol/clientInfo", IMPLEMENTATION).since(Jul2026),
        may("io.modelcontextprotocol/logLevel", LOG_LEVEL).since(Jul2026),
        may(SUBSCRIPTION_KEY, ID).since(Jul2026),
    ]),
)]);

/// What all results have.
pub(super) const RESULT: Shape = Object(&[
    must("resultType", Text).since(Jul2026),
    may("_meta", Object(&[may(SERVER_KEY, IMPLEMENTATION).since(Jul2026)])),
]);

pub(super) const ERROR: Shape = Object(&[must("code", Integer), must("message", Text)]);
pub(super) const TASK_CREATED: Shape = Object(&[must("task", TASK)]);

const INPUT_REQUEST: Shape = Tagged(
    "method",
    &[
        must("elicitation/create", Object(&[must("params", ELICITATION)])),
        must("sampling/createMessage", Object(&[must("params", SAMPLING)])),
        must("roots/list", Object(&[may("params", OBJECT)])),
    ],
);

pub(super) const INPUT_REQUIRED: Shape = All(&[
    Object(&[may("inputRequests", Map(&INPUT_REQUEST)), may("requestState", Text)]),
    Either(&[Object(&[must("inputRequests", Any)]), Object(&[must("requestState", Any)])]),
]);

const STATE: Field = may("requestState", Text).since(Jul2026);
const ANSWERS: Field = may("inputResponses", Map(&Either(&[ELICITED, SAMPLED, ROOTS]))).since(Jul2026);
const TTL: Field = must("ttlMs", Count).since(Jul2026);
const SCOPE: Field = must("cacheScope", Word(&["public", "private"])).since(Jul2026);
const NEXT: Field = may("nextCursor", Text);
const PAGED: Shape = Object(&[may("cursor", Text)]);
const URI: Shape = Object(&[must("uri", Text)]);
const TASK_ID: Shape = Object(&[must("taskId", Text)]);

const REFERENCE: Shape =
    Tagged("type", &[must("ref/prompt", Object(&[must("name", Text), TITLE])), must("ref/resource", URI)]);

/// The most frequent come first.
pub(super) const METHODS: &[Method] = &[
    request(
        CLIENT,
        "tools/call",
        Object(&[
            must("name", Text),
            may("arguments", OBJECT),
            may("task", Object(&[may("ttl", Integer)])).since(Nov2025).until(Nov2025),
            STATE,
            ANSWERS,
        ]),
        TOOL_RESULT,
    ),
    notice(
        None,
        "notifications/progress",
        Object(&[
            must("progressToken", ID),
            must("progress", Number),
            may("total", Number),
            may("message", Text).since(Mar2025),
        ]),
    ),
    notice(
        SERVER,
        "notifications/message",
        Object(&[must("level", LOG_LEVEL), must("data", Any), may("logger", Text)]),
    ),
    request(None, "ping", OBJECT, OBJECT).legacy(),
    request(
        CLIENT,
        "initialize",
        Object(&[
            must("protocolVersion", Text),
            must("capabilities", CLIENT_CAPABILITIES),
            must("clientInfo", IMPLEMENTATION),
        ]),
        Object(&[
            must("protocolVersion", Text),
            must("capabilities", SERVER_CAPABILITIES),
            must("serverInfo", IMPLEMENTATION),
            may("instructions", Text),
        ]),
    )
    .legacy(),
    notice(CLIENT, "notifications/initialized", OBJECT).legacy(),
    request(
        CLIENT,
        "server/discover",
        OBJECT,
        Object(&[
            must("supportedVersions", TEXTS),
            must("capabilities", SERVER_CAPABILITIES),
            may("instructions", Text),
            TTL,
            SCOPE,
        ]),
    )
    .since(Jul2026),
    request(CLIENT, "tools/list", PAGED, Object(&[must("tools", List(&TOOL)), NEXT, TTL, SCOPE])),
    request(CLIENT, "prompts/list", PAGED, Object(&[must("prompts", List(&PROMPT)), NEXT, TTL, SCOPE])),
    request(CLIENT, "resources/list", PAGED, Object(&[must("resources", List(&RESOURCE)), NEXT, TTL, SCOPE])),
    request(
        CLIENT,
        "resources/templates/list",
        PAGED,
        Object(&[must("resourceTemplates", List(&TEMPLATE)), NEXT, TTL, SCOPE]),
    ),
    request(
        CLIENT,
        "resources/read",
        Object(&[must("uri", Text), STATE, ANSWERS]),
        Object(&[must("contents", List(&RESOURCE_CONTENTS)), TTL, SCOPE]),
    ),
    request(CLIENT, "resources/subscribe", URI, OBJECT).legacy(),
    request(CLIENT, "resources/unsubscribe", URI, OBJECT).legacy(),
    request(
        CLIENT,
        "prompts/get",
        Object(&[must("name", Text), may("arguments", Map(&Text)), STATE, ANSWERS]),
        Object(&[
            must("messages", List(&Object(&[must("role", ROLE), must("content", BLOCK)]))),
            DESCRIPTION,
        ]),
    ),
    request(
        CLIENT,
        "completion/complete",
        Object(&[
            must("ref", REFERENCE),
            must("argument", Object(&[must("name", Text), must("value", Text)])),
            may("context", Object(&[may("arguments", Map(&Text))])).since(Jun2025),
        ]),
        Object(&[must(
            "completion",
            Object(&[must("values", TEXTS), may("total", Integer), may("hasMore", Flag)]),
        )]),
    ),
    request(CLIENT, "logging/setLevel", Object(&[must("level", LOG_LEVEL)]), OBJECT).legacy(),
    request(
        CLIENT,
        "subscriptions/listen",
        SUBSCRIBED,
        Object(&[must("_meta", Object(&[must(SUBSCRIPTION_KEY, ID)]))]),
    )
    .since(Jul2026),
    notice(SERVER, "notifications/subscriptions/acknowledged", SUBSCRIBED).since(Jul2026),
    request(SERVER, "sampling/createMessage", SAMPLING, SAMPLED).legacy(),
    request(SERVER, "elicitation/create", ELICITATION, ELICITED).since(Jun2025).legacy(),
    request(SERVER, "roots/list", OBJECT, ROOTS).legacy(),
    request(None, "tasks/get", TASK_ID, TASK).since(Nov2025).legacy(),
    request(None, "tasks/result", TASK_ID, OBJECT).since(Nov2025).legacy(),
    request(None, "tasks/cancel", TASK_ID, TASK).since(Nov2025).legacy(),
    request(None, "tasks/list", PAGED, Object(&[must("tasks", List(&TASK)), NEXT])).since(Nov2025).legacy(),
    notice(None, "notifications/tasks/status", TASK).since(Nov2025).legacy(),
    notice(
        None,
        "notifications/cancelled",
        Object(&[
            must("requestId", ID).until(Jun2025),
            may("requestId", ID),
            must("requestId", ID).since(Jul2026),
            may("reason", Text),
        ]),
    ),
    notice(SERVER, "notifications/resources/updated", URI),
    notice(SERVER, "notifications/resources/list_changed", OBJECT),
    notice(SERVER, "notifications/tools/list_changed", OBJECT),
    notice(SERVER, "notifications/prompts/list_changed", OBJECT),
    notice(CLIENT, "notifications/roots/list_changed", OBJECT).legacy(),
    notice(SERVER, "notifications/elicitation/complete", Object(&[must("elicitationId", Text)]))
        .since(Nov2025)
        .legacy(),
];
