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

oriel_tool::listed_modules! {
    /// Every check. Their ids are what `check.skip` takes in config.
    pub const RULES: &[Rule] = RULE in [
        crash,
        surroundings,
        handshake,
        missing_meta,
        stdout_log,
        encoding,
        unanswered,
        id_type,
        answered_twice,
        duplicate_id,
        message_schema,
        undeclared_capability,
        tool_name,
        tool_schema,
        output_schema,
        input_schema,
        repeated_failure,
        tool_changed,
        failed_call,
        large_result,
        slow_call,
    ];
}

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

/// The message in a line that has other text in front of it.
fn buried(line: &str) -> Option<&str> {
    let message = &line[line.find("{\"").filter(|&at| at > 0)?..];
    oriel_wire::message::Message::parse(message).map(|_| message)
}

/// The message as it would be with null for each NaN and Infinity, if those are all that is wrong with it.
fn without_non_finite(line: &str) -> Option<String> {
    let mended =
        ["-Infinity", "Infinity", "NaN"].iter().fold(line.to_owned(), |it, word| it.replace(word, "null"));
    (mended != line && oriel_wire::message::Message::parse(&mended).is_some()).then_some(mended)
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
        Err(Unusable::Invalid(_) | Unusable::Costly(_)) => return None,
        Err(Unusable::Unsupported(why)) => {
            findings.note(look.session, &format!("a schema of {tool} could not be applied: {why}"));
            return None;
        }
    };
    let key = without_digits(&problems.first()?.path.to_string());
    Some((key, problems.iter().take(3).map(Problem::to_string).collect::<Vec<_>>().join("; ")))
}
