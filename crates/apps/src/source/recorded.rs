//! A tool call that the tap recorded.

use anyhow::{Context, Result, ensure};
use oriel_mask::Masker;
use oriel_store::{CallDetail, CallQuery, CallRow, Cursor, Filter, Status, Store};
use oriel_wire::raw;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Call, Resource, resource_uri};
use crate::host::{Mock, Outcome, Push, RpcError};

/// How many calls on each side of this one may answer the panel.
const NEIGHBOURS: usize = 300;
const RELAYED: &str = "method:tools/call,resources/read,resources/list,resources/templates/list,prompts/list";

/// A call from the store, with its parameters and any outcome.
pub struct Recorded {
    store: Store,
    call: CallRow,
    params: Value,
    response: Option<Box<RawValue>>,
}

impl Recorded {
    /// Fails if there is no such call, or it is not a `tools/call`.
    pub fn load(store: &Store, id: i64) -> Result<Self> {
        let recorded = Self::any(store, id)?;
        let method = recorded.call.method.as_deref().unwrap_or("no request");
        ensure!(method == "tools/call", "call {id} is {method}, not tools/call");
        Ok(recorded)
    }

    /// The tool's CallToolResult as the server wrote it, with every digit of its numbers.
    pub fn exact_result(&self) -> Result<&str> {
        self.member("result").with_context(|| match self.error() {
            Some(error) => {
                format!("call {} failed with error {}: {}", self.call.id, error.code, error.message)
            }
            None => format!("call {} has no result: it is {}", self.call.id, self.call.status.name()),
        })
    }

    fn result(&self) -> Result<Value> {
        raw::parse(self.exact_result()?)
            .with_context(|| format!("cannot read the result of call {}", self.call.id))
    }

    fn error(&self) -> Option<RpcError> {
        raw::parse(self.member("error")?).ok()
    }

    fn outcome(&self) -> Result<Option<Outcome>> {
        Ok(if self.member("result").is_some() { Some(Ok(self.result()?)) } else { self.error().map(Err) })
    }

    fn member(&self, key: &str) -> Option<&str> {
        raw::raw_at(self.response.as_ref()?.get(), &[key])
    }

    pub(crate) fn into_call(self, masker: &Masker) -> Result<Call> {
        let definition = self.definition(self.call.id)?;
        let (answers, tools) = self.neighbours()?;
        Ok(Call {
            resource: Some(self.resource(definition.as_ref(), masker)),
            definition,
            arguments: self.params["arguments"].as_object().cloned().unwrap_or_default(),
            outcome: match self.outcome()? {
                Some(Ok(result)) => Some(Push::Result(result)),
                Some(Err(error)) => Some(Push::Cancel(Some(error.message))),
                None if self.call.status == Status::Pending => None,
                None => Some(Push::Cancel(Some(self.call.status.name().into()))),
            },
            tools,
            answers,
        })
    }

    /// A call that took several round trips has the outcome of its last.
    fn any(store: &Store, id: i64) -> Result<Self> {
        let CallDetail { call, request, mut response, related, .. } = store.call(id)?;
        if let Some(last) = related
            .iter()
            .rfind(|it| it.method == call.method || it.method.as_deref() == Some("tasks/result"))
        {
            response = store.call(last.id)?.response;
        }
        let params = parsed(request.as_deref()).get_mut("params").map(Value::take).unwrap_or_default();
        Ok(Self { store: store.clone(), call, params, response })
    }

    fn definition(&self, call: i64) -> Result<Option<Value>> {
        Ok(Some(parsed(self.store.tool_definition(call)?.as_deref())).filter(Value::is_object))
    }

    fn rows(&self, terms: &[&str], from: Cursor) -> Result<Vec<CallRow>> {
        let filter = Filter::from_args(&terms.iter().map(|&term| term.into()).collect::<Vec<_>>())?;
        Ok(self.store.calls(CallQuery { filter: &filter, from, limit: NEIGHBOURS, time_limit: None })?.calls)
    }

    /// Answers for the panel, and their tools' definitions. The calls after this one answer in their order; a
    /// request that is not among them gets its last answer from before.
    fn neighbours(&self) -> Result<(Vec<Mock>, Vec<Value>)> {
        let terms = [&format!("session:{}", self.call.session), RELAYED, "status:ok,error"];
        let later = self.rows(&terms, Cursor::After(self.call.id))?;
        let earlier = self.rows(&terms, Cursor::Before(self.call.id + 1))?;
        let (mut answers, mut tools) = (Vec::<Mock>::new(), Vec::<Value>::new());
        for row in later.iter().chain(&earlier).filter(|row| row.parent.is_none() && !is_ui_read(row)) {
            let recorded = Self::any(&self.store, row.id)?;
            let (Ok(Some(outcome)), params) = (recorded.outcome(), recorded.params) else {
                continue;
            };
            let method = row.method.as_deref().unwrap_or_default();
            if row.id > self.call.id || !answers.iter().any(|answer| answer.matches(method, &params)) {
                answers.push(Mock::recorded(method, &params, outcome));
            }
            if method == "tools/call" && tools.iter().all(|tool| tool["name"] != params["name"]) {
                tools.extend(self.definition(row.id)?);
            }
        }
        Ok((answers, tools))
    }

    fn resource(&self, definition: Option<&Value>, masker: &Masker) -> Result<Resource> {
        let id = self.call.id;
        let advice = "give the panel too, such as with panelPath";
        let definition =
            definition.with_context(|| format!("the tool of call {id} was never listed; {advice}"))?;
        let uri =
            resource_uri(definition).with_context(|| format!("the tool of call {id} has no UI; {advice}"))?;
        let read = self.nearest("method:resources/read", |it| it.params["uri"] == uri)?;
        let read = read.with_context(|| format!("no read of {uri} was recorded; {advice}"))?;
        let entry_in =
            |list: &Value| list["resources"].as_array()?.iter().find(|it| it["uri"] == uri).cloned();
        let list =
            self.nearest("method:resources/list", |it| it.result().is_ok_and(|it| entry_in(&it).is_some()))?;
        let resource = Resource::read(uri, &read, list.as_ref().and_then(entry_in).as_ref())?;
        Ok(Resource { html: masker.mask_str(&resource.html).into_owned(), ..resource })
    }

    /// The unmasked result of the nearest such call. Hosts cache a panel, so it may be in another of the server's sessions.
    fn nearest(&self, method: &str, is_wanted: impl Fn(&Self) -> bool) -> Result<Option<Value>> {
        let terms = [method, "status:ok"];
        let mut rows = self.rows(&terms, Cursor::Before(self.call.id))?;
        rows.extend(self.rows(&terms, Cursor::After(self.call.id))?);
        rows.retain(|row| row.server == self.call.server);
        rows.sort_by_key(|row| (row.session != self.call.session, row.id.abs_diff(self.call.id)));
        let unmasked = self.store.with_masker(Masker::off());
        for row in rows {
            let recorded = Self::any(&unmasked, row.id)?;
            if is_wanted(&recorded) {
                return Ok(recorded.result().ok());
            }
        }
        Ok(None)
    }
}

/// The host's own, and large.
fn is_ui_read(row: &CallRow) -> bool {
    row.method.as_deref() == Some("resources/read") && row.preview.contains("ui://")
}

fn parsed(json: Option<&RawValue>) -> Value {
    json.and_then(|json| raw::parse(json.get()).ok()).unwrap_or_default()
}
