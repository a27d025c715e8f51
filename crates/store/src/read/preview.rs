//! One masked line about a message.

use std::borrow::Cow;

use indexmap::IndexMap;
use oriel_mask::Masker;
use oriel_wire::message::{self, Message, Raw, string};
use oriel_wire::{Frame, HttpEvent, Kind, Side};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::SessionRow;

const PREVIEW_CHARS: usize = 200;
const ERROR_CHARS: usize = 500;
/// Masking comes before cutting, and this much is plenty to show the start of a huge value.
const MASKED_BYTES: usize = 16 << 10;

/// The preview of an entry's first frame, and its JSON-RPC id.
pub(super) fn of_opening(
    frame: &Frame<'_>,
    part: u32,
    kind: Kind,
    masker: &Masker,
) -> (String, Option<Box<RawValue>>) {
    if let Some(HttpEvent::Request { url, .. }) = frame.http_event() {
        return (line(&url, PREVIEW_CHARS, masker), None);
    }
    if !matches!(kind, Kind::Call | Kind::Notification) {
        return (line(&start_of(frame), ERROR_CHARS, masker), None);
    }
    let text = message::text(frame);
    let json = message::parts(&text).get(part as usize).copied().unwrap_or_default();
    let Some(message) = Message::parse(json) else { return (String::new(), None) };
    let params = &message.params.fields;
    let arguments = params.arguments.map(RawValue::get).filter(|json| *json != "{}").unwrap_or_default();
    let shown: Cow<'_, str> = match (string(message.method).as_deref(), string(params.uri)) {
        (Some("tools/call"), _) => readable(arguments),
        (Some("prompts/get"), _) => {
            format!("{} {}", string(params.name).unwrap_or_default(), readable(arguments)).into()
        }
        (Some("initialize"), _) => {
            let client = Members::of(params.client_info);
            let words = [client.get("name"), client.get("version"), params.protocol_version].map(string);
            words.into_iter().flatten().collect::<Vec<_>>().join(" ").into()
        }
        (_, Some(uri)) => uri,
        _ => readable(&Members::of(Members::parse(json).get("params")).without_meta()).into_owned().into(),
    };
    let id = message.id.and_then(|id| RawValue::from_string(masker.mask_str(id.get()).into_owned()).ok());
    (line(&shown, PREVIEW_CHARS, masker), id)
}

/// What went wrong, from the frame that ended a call badly.
pub(super) fn of_failure(frame: &Frame<'_>, part: u32, http_status: Option<u16>, masker: &Masker) -> String {
    let text = message::text(frame);
    let json = message::parts(&text).get(part as usize).copied().unwrap_or_default();
    let why = match frame.http_event() {
        Some(HttpEvent::Closed { error: Some(error), .. }) => error,
        Some(HttpEvent::Closed { by: Side::Server, .. }) => {
            "the server ended its response without a reply".into()
        }
        Some(_) => String::new(),
        None => Message::parse(json).and_then(|_| reason_in(json)).unwrap_or_else(|| start_of(frame).into()),
    };
    let why = line(&why, ERROR_CHARS, masker);
    match http_status.filter(|&status| status >= 300) {
        Some(status) if why.is_empty() => format!("HTTP {status}"),
        Some(status) => format!("HTTP {status}: {why}"),
        None => why,
    }
}

pub(super) fn of_abandonment(session: &SessionRow) -> String {
    let ending = session.ending.as_deref().unwrap_or("the session ended");
    match session.telling_stderr() {
        Some(text) => format!("no reply: {ending}; stderr: {}", line(text, ERROR_CHARS, &Masker::off())),
        None => format!("no reply: {ending}"),
    }
}

/// The message of an error, an `isError` result or a failed task, which holds a result of its own.
pub fn reason_in(json: &str) -> Option<String> {
    let message = Members::parse(json);
    let body = Members::of(message.get("result").or(message.get("params")));
    let task_result = Members::of(body.get("result"));
    if let Some(error) = message.get("error").or(body.get("error").filter(|_| body.get("taskId").is_some())) {
        let fields = Members::of(Some(error));
        let Some(text) = string(fields.get("message")) else { return Some(error.get().into()) };
        // The TypeScript SDK puts the code in its messages.
        let code = fields.get("code").filter(|code| !text.contains(code.get()));
        return Some(code.map_or_else(|| text.to_string(), |code| format!("{text} ({code})")));
    }
    let content = body.get("content").or(task_result.get("content"));
    let blocks: Vec<&RawValue> =
        content.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default();
    let first_text = blocks.into_iter().find_map(|block| string(Members::of(Some(block)).get("text")));
    first_text.or_else(|| string(body.get("statusMessage"))).map(String::from)
}

/// Shows `\u00e9` as `é`. Only strings are spelled anew, so that big numbers stay exact.
fn readable(json: &str) -> Cow<'_, str> {
    if json.len() > MASKED_BYTES || !json.contains("\\u") {
        return json.into();
    }
    let (mut shown, mut rest) = (String::new(), json);
    while let Some(start) = rest.find('"') {
        let mut strings = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<String>();
        let Some(Ok(text)) = strings.next() else { break };
        shown.extend([&rest[..start], &Value::from(text).to_string()]);
        rest = &rest[start + strings.byte_offset()..];
    }
    (shown + rest).into()
}

fn start_of<'a>(frame: &Frame<'a>) -> Cow<'a, str> {
    String::from_utf8_lossy(&frame.bytes[..frame.bytes.len().min(MASKED_BYTES)])
}

fn line(text: &str, max_chars: usize, masker: &Masker) -> String {
    let masked = masker.mask_str(&text[..text.floor_char_boundary(MASKED_BYTES)]);
    let mut line = String::new();
    for word in masked.split_ascii_whitespace().take(max_chars) {
        if !line.is_empty() {
            line.push(' ');
        }
        line.push_str(&word[..word.floor_char_boundary(4 * max_chars + 4)]);
    }
    if let Some((end, _)) = line.char_indices().nth(max_chars) {
        line.truncate(end);
        line.push('…');
    }
    line
}

/// An object's members in order, with their values as written. Anything else has none.
#[derive(Default)]
pub(super) struct Members<'a>(IndexMap<String, &'a RawValue>);

impl<'a> Members<'a> {
    pub fn parse(json: &'a str) -> Self {
        Self(serde_json::from_str(json).unwrap_or_default())
    }

    pub fn of(raw: Raw<'a>) -> Self {
        raw.map(|raw| Self::parse(raw.get())).unwrap_or_default()
    }

    pub fn get(&self, name: &str) -> Raw<'a> {
        self.0.get(name).copied().filter(|value| value.get() != "null")
    }

    fn without_meta(&self) -> String {
        let members = self.0.iter().filter(|(key, _)| *key != "_meta").map(|(key, value)| {
            format!(
                "{}:{}",
                Value::from(key.as_str()),
                &value.get()[..value.get().floor_char_boundary(MASKED_BYTES)]
            )
        });
        let members: Vec<String> = members.take(PREVIEW_CHARS).collect();
        if members.is_empty() { String::new() } else { format!("{{{}}}", members.join(",")) }
    }
}
