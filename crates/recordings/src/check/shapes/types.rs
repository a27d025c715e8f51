//! The types that messages are made of.

use super::Shape::{self, *};
use super::{Field, may, must};
use crate::revision::Revision::*;

pub(super) const OBJECT: Shape = Object(&[]);
pub(super) const ID: Shape = Either(&[Integer, Text]);
pub(super) const TEXTS: Shape = List(&Text);
pub(super) const ROLE: Shape = Word(&["user", "assistant"]);
pub(super) const LOG_LEVEL: Shape =
    Word(&["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"]);

pub(super) const META: Field = may("_meta", OBJECT).since(Jun2025);
pub(super) const DESCRIPTION: Field = may("description", Text);
pub(super) const TITLE: Field = may("title", Text).since(Jun2025);
const NAME: Field = must("name", Text);
const MIME_TYPE: Field = may("mimeType", Text);
const ICON: Shape =
    Object(&[must("src", Text), MIME_TYPE, may("sizes", TEXTS), may("theme", Word(&["light", "dark"]))]);
const ICONS: Field = may("icons", List(&ICON)).since(Nov2025);
const ANNOTATIONS: Field = may(
    "annotations",
    Object(&[
        may("audience", List(&ROLE)),
        may("priority", Fraction),
        may("lastModified", Text).since(Jun2025),
    ]),
);

/// What tools, prompts and resources have in common.
const NAMED: Shape = Object(&[NAME, TITLE, DESCRIPTION, ICONS, META]);

pub(super) const IMPLEMENTATION: Shape = Object(&[
    NAME,
    must("version", Text),
    TITLE,
    DESCRIPTION.since(Nov2025),
    ICONS,
    may("websiteUrl", Text).since(Nov2025),
]);

const LIST_CHANGED: Field = may("listChanged", Flag);
const OPEN_CAPABILITIES: Shape = Object(&[
    may("experimental", Map(&OBJECT)),
    may("extensions", Map(&OBJECT)).since(Jul2026),
    may("tasks", Object(&[may("list", OBJECT), may("cancel", OBJECT), may("requests", Map(&Map(&OBJECT)))]))
        .since(Nov2025)
        .until(Nov2025),
]);

pub(super) const CLIENT_CAPABILITIES: Shape = All(&[
    OPEN_CAPABILITIES,
    Object(&[
        may("roots", Object(&[LIST_CHANGED.until(Nov2025)])),
        may(
            "sampling",
            Object(&[may("context", OBJECT).since(Nov2025), may("tools", OBJECT).since(Nov2025)]),
        ),
        may("elicitation", Object(&[may("form", OBJECT).since(Nov2025), may("url", OBJECT).since(Nov2025)]))
            .since(Jun2025),
    ]),
]);

pub(super) const SERVER_CAPABILITIES: Shape = All(&[
    OPEN_CAPABILITIES,
    Object(&[
        may("tools", Object(&[LIST_CHANGED])),
        may("prompts", Object(&[LIST_CHANGED])),
        may("resources", Object(&[LIST_CHANGED, may("subscribe", Flag)])),
        may("logging", OBJECT),
        may("completions", OBJECT).since(Mar2025),
    ]),
]);

/// `tool-schema` looks inside the two schemas.
pub(super) const TOOL: Shape = All(&[
    NAMED,
    Object(&[
        must("inputSchema", OBJECT),
        may("outputSchema", OBJECT).since(Jun2025),
        may(
            "annotations",
            Object(&[
                may("title", Text),
                may("readOnlyHint", Flag),
                may("destructiveHint", Flag),
                may("idempotentHint", Flag),
                may("openWorldHint", Flag),
            ]),
        )
        .since(Mar2025),
        may("execution", Object(&[may("taskSupport", Word(&["forbidden", "optional", "required"]))]))
            .since(Nov2025)
            .until(Nov2025),
    ]),
]);

pub(super) const PROMPT: Shape = All(&[
    NAMED,
    Object(&[may("arguments", List(&Object(&[NAME, TITLE, DESCRIPTION, may("required", Flag)])))]),
]);

pub(super) const RESOURCE: Shape =
    All(&[NAMED, Object(&[must("uri", Text), MIME_TYPE, ANNOTATIONS, may("size", Integer)])]);
pub(super) const TEMPLATE: Shape =
    All(&[NAMED, Object(&[must("uriTemplate", Text), MIME_TYPE, ANNOTATIONS])]);

pub(super) const RESOURCE_CONTENTS: Shape = All(&[
    Object(&[must("uri", Text), MIME_TYPE, META]),
    Either(&[Object(&[must("text", Text)]), Object(&[must("blob", Base64)])]),
]);

const MEDIA: Shape = Object(&[must("data", Base64), must("mimeType", Text), ANNOTATIONS, META]);
const TEXT_BLOCK: Field = must("text", Object(&[must("text", Text), ANNOTATIONS, META]));
const IMAGE_BLOCK: Field = must("image", MEDIA);
const AUDIO_BLOCK: Field = must("audio", MEDIA).since(Mar2025);

pub(super) const BLOCK: Shape = Tagged(
    "type",
    &[
        TEXT_BLOCK,
        IMAGE_BLOCK,
        AUDIO_BLOCK,
        must("resource", Object(&[must("resource", RESOURCE_CONTENTS), ANNOTATIONS, META])),
        must("resource_link", RESOURCE).since(Jun2025),
    ],
);

pub(super) const TOOL_RESULT: Shape = Object(&[
    must("content", List(&BLOCK)),
    may("isError", Flag),
    may("structuredContent", OBJECT).since(Jun2025).until(Nov2025),
]);

const SAMPLED_BLOCK: Shape = Tagged(
    "type",
    &[
        TEXT_BLOCK,
        IMAGE_BLOCK,
        AUDIO_BLOCK,
        must("tool_use", Object(&[must("id", Text), NAME, must("input", OBJECT), META])).since(Nov2025),
        must("tool_result", All(&[TOOL_RESULT, Object(&[must("toolUseId", Text), META])])).since(Nov2025),
    ],
);

const SAMPLED_MESSAGE: Shape = Object(&[
    must("role", ROLE),
    META,
    must("content", SAMPLED_BLOCK).until(Jun2025),
    must("content", Either(&[SAMPLED_BLOCK, List(&SAMPLED_BLOCK)])).since(Nov2025),
]);

/// The root of a JSON Schema.
const SCHEMA: Shape = Object(&[
    must("type", Word(&["object"])),
    may("$schema", Text).since(Nov2025),
    may("properties", Map(&OBJECT)).until(Nov2025),
    may("required", TEXTS).until(Nov2025),
]);

pub(super) const SAMPLING: Shape = Object(&[
    must("messages", List(&SAMPLED_MESSAGE)),
    must("maxTokens", Integer),
    may("systemPrompt", Text),
    may("temperature", Number),
    may("stopSequences", TEXTS),
    may("metadata", OBJECT),
    may("includeContext", Word(&["none", "thisServer", "allServers"])),
    may(
        "modelPreferences",
        Object(&[
            may("hints", List(&Object(&[may("name", Text)]))),
            may("costPriority", Fraction),
            may("speedPriority", Fraction),
            may("intelligencePriority", Fraction),
        ]),
    ),
    may(
        "tools",
        List(&All(&[
            TOOL,
            Object(&[must("inputSchema", SCHEMA), may("outputSchema", SCHEMA).until(Nov2025)]),
        ])),
    )
    .since(Nov2025),
    may("toolChoice", Object(&[may("mode", Word(&["auto", "required", "none"]))])).since(Nov2025),
]);

pub(super) const SAMPLED: Shape =
    All(&[SAMPLED_MESSAGE, Object(&[must("model", Text), may("stopReason", Text)])]);

const NUMBER_INPUT: Shape =
    Object(&[may("minimum", Number), may("maximum", Number), may("default", Number).since(Nov2025)]);

/// A form is flat: it has no objects, and no arrays but of choices.
const FORM_INPUT: Shape = All(&[
    Object(&[TITLE, DESCRIPTION]),
    Tagged(
        "type",
        &[
            must(
                "string",
                Object(&[
                    may("format", Word(&["email", "uri", "date", "date-time"])),
                    may("minLength", Integer),
                    may("maxLength", Integer),
                    may("default", Text).since(Nov2025),
                ]),
            ),
            must("number", NUMBER_INPUT),
            must("integer", NUMBER_INPUT),
            must("boolean", Object(&[may("default", Flag)])),
            must(
                "array",
                Object(&[
                    must(
                        "items",
                        Either(&[
                            Object(&[must("type", Word(&["string"])), must("enum", TEXTS)]),
                            Object(&[must("anyOf", List(&OBJECT))]),
                        ]),
                    ),
                    may("minItems", Integer),
                    may("maxItems", Integer),
                    may("default", TEXTS),
                ]),
            )
            .since(Nov2025),
        ],
    ),
]);

pub(super) const ELICITATION: Shape = Either(&[
    Object(&[
        must("message", Text),
        may("mode", Word(&["form"])).since(Nov2025),
        must(
            "requestedSchema",
            All(&[SCHEMA, Object(&[must("properties", Map(&FORM_INPUT)), may("required", TEXTS)])]),
        ),
    ]),
    Object(&[
        must("mode", Word(&["url"])),
        must("message", Text),
        must("url", Text),
        must("elicitationId", Text).until(Nov2025),
    ]),
]);

/// The JSON form of the published schema allows only integers, and its source any number.
pub(super) const ELICITED: Shape = Object(&[
    must("action", Word(&["accept", "decline", "cancel"])),
    may("content", Map(&Either(&[Text, Number, Flag]))).until(Jun2025),
    may("content", Map(&Either(&[Text, Number, Flag, TEXTS]))).since(Nov2025),
]);

pub(super) const ROOTS: Shape =
    Object(&[must("roots", List(&Object(&[must("uri", Text), may("name", Text), META])))]);

pub(super) const TASK: Shape = Object(&[
    must("taskId", Text),
    must("status", Word(&["working", "input_required", "completed", "failed", "cancelled"])),
    must("createdAt", Text),
    must("lastUpdatedAt", Text),
    must("ttl", Either(&[Integer, Null])),
    may("pollInterval", Integer),
    may("statusMessage", Text),
]);

pub(super) const SUBSCRIBED: Shape = Object(&[must(
    "notifications",
    Object(&[
        may("toolsListChanged", Flag),
        may("promptsListChanged", Flag),
        may("resourcesListChanged", Flag),
        may("resourceSubscriptions", TEXTS),
    ]),
)]);
