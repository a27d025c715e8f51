//! The checks. Of findings that are equally severe, those of an earlier one come first.

use oriel_tool::{Problem, Schema, Severity, Unusable};
use oriel_wire::Side;
use serde_json::Value;

use super::report::{Draft, Findings};
use super::{Check, Look, Rule};
use crate::json::{self, Json};
use crate::revision::Revision::*;
use crate::revision::{LIFECYCLE, OVERVIEW, Page, RESPONSES, STDIO, Sections, TOOLS, TRANSPORTS};
use crate::transcript::{Call, Event, Message, Role};

mod answered_twice;
mod crash;
mod duplicate_id;
mod encoding;
mod failed_call;
mod handshake;
mod id_type;
mod input_schema;
mod large_result;
mod message_schema;
mod missing_meta;
mod output_schema;
mod repeated_failure;
mod slow_call;
mod stdout_log;
mod tool_changed;
mod tool_name;
mod tool_schema;
mod unanswered;
mod undeclared_capability;

/// Every check. Their ids are what `check.skip` takes in config.
pub const RULES: [&Rule; 20] = [
    &crash::RULE,
    &handshake::RULE,
    &missing_meta::RULE,
    &stdout_log::RULE,
    &encoding::RULE,
    &unanswered::RULE,
    &id_type::RULE,
    &answered_twice::RULE,
    &duplicate_id::RULE,
    &message_schema::RULE,
    &undeclared_capability::RULE,
    &tool_name::RULE,
    &tool_schema::RULE,
    &output_schema::RULE,
    &input_schema::RULE,
    &repeated_failure::RULE,
    &tool_changed::RULE,
    &failed_call::RULE,
    &large_result::RULE,
    &slow_call::RULE,
];

const TOOL_ERRORS: Sections = &[(Nov2024, TOOLS, "Error Handling")];
const TOOL_DEFINITION: Sections = &[(Nov2024, TOOLS, "Tool")];
const REQUESTS: Sections =
    &[(Nov2024, crate::revision::MESSAGES, "Requests"), (Mar2025, OVERVIEW, "Requests")];

fn who(side: Side) -> &'static str {
    if side == Side::Client { "The client" } else { "The server" }
}

/// Such as `the call of search`, or `the tools/list request`.
fn named(call: &Call) -> String {
    call.tool
        .as_ref()
        .map_or_else(|| format!("the {} request", call.method), |tool| format!("the call of {tool}"))
}

fn capitalized(text: &str) -> String {
    let mut chars = text.chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect()
}

fn show_micros(micros: i64) -> String {
    oriel_store::units::show_duration(oriel_store::units::millis(micros))
}

/// Makes texts that differ only in their numbers fold.
fn without_digits(text: &str) -> String {
    text.replace(|it: char| it.is_ascii_digit(), "")
}

/// What is wrong with a tool's input or output: the key to fold by, and the words.
fn misfit(
    look: &Look<'_>,
    findings: &mut Findings,
    tool: &str,
    schema: &Result<Schema, Unusable>,
    value: &Value,
) -> Option<(String, String)> {
    let problems = match schema {
        Ok(schema) => schema.problems(value, false),
        // `tool-schema` reports it.
        Err(Unusable::Invalid(_)) => return None,
        Err(Unusable::Unsupported(why)) => {
            findings.note(look.session, &format!("a schema of {tool} could not be applied: {why}"));
            return None;
        }
    };
    let key = without_digits(&problems.first()?.path.to_string());
    Some((key, problems.iter().take(3).map(Problem::to_string).collect::<Vec<_>>().join("; ")))
}
