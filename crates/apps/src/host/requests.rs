//! The view's requests, and the host's answer to each.

use serde_json::{Map, Value, json};

use super::{Effect, Forwarded, Host, List, Outcome, PROTOCOL_VERSION, Phase, RpcError};

const METHOD_NOT_FOUND: i64 = -32601;
const INVALID_PARAMS: i64 = -32602;
/// Who answers a request that its mock leaves open.
const NOBODY: &str = "nobody";

type Check = fn(&Value) -> bool;

impl Host {
    pub(super) fn request(&mut self, id: Value, method: &str, mut params: Value) {
        if self.phase == Phase::Silent && !matches!(method, "ui/initialize" | "ping") {
            self.fault(format!("it sent {method} before ui/initialize"));
        }
        let token_holder = params.as_object_mut().and_then(|params| params.shift_remove("_meta"));
        let answer = self.check_params(method, &params).and_then(|()| self.answer(method, &params));
        let entry = self.record(method, &params, &answer);
        match answer.transpose() {
            Some(Ok(Answer { by: NOBODY, .. })) => {}
            Some(outcome) => self.reply(id, outcome.map(|answer| answer.result)),
            None => {
                // Progress would go to a token that the server's client has never heard of.
                if let Some(Value::Object(mut meta)) = token_holder {
                    meta.shift_remove("progressToken");
                    params["_meta"] = meta.into();
                }
                self.forwarded.insert(id.to_string(), Forwarded { method: method.into(), entry });
                self.effects.push(Effect::Forward { id, method: method.into(), params });
            }
        }
    }

    fn check_params(&mut self, method: &str, params: &Value) -> Result<(), RpcError> {
        let required: &[(&str, Check)] = match method {
            "ui/initialize" => &[
                ("/appInfo/name", Value::is_string),
                ("/appInfo/version", Value::is_string),
                ("/appCapabilities", Value::is_object),
                ("/protocolVersion", Value::is_string),
            ],
            "tools/call" => {
                &[("/name", Value::is_string), ("/arguments", |it| it.is_null() || it.is_object())]
            }
            "resources/read" => &[("/uri", Value::is_string)],
            "sampling/createMessage" => &[("/messages", Value::is_array), ("/maxTokens", Value::is_number)],
            "ui/open-link" => &[("/url", Value::is_string)],
            "ui/download-file" => &[("/contents", Value::is_array)],
            "ui/message" => {
                &[("/role", |it| it == "user"), ("/content", |it| it.is_array() || it.is_object())]
            }
            "ui/set-view-state" => &[("/state", |it| it.is_null() || it.is_object())],
            "ui/request-display-mode" => {
                &[("/mode", |it| matches!(it.as_str(), Some("inline" | "fullscreen" | "pip")))]
            }
            _ => &[],
        };
        let wrong =
            required.iter().filter(|(at, is_right)| !is_right(params.pointer(at).unwrap_or_default()));
        let mut wrong: Vec<_> = wrong.map(|(at, _)| at[1..].replace('/', ".")).collect();
        if wrong.is_empty() && !params.is_object() {
            wrong.push("params".into());
        }
        if wrong.is_empty() {
            return Ok(());
        }
        if method == "ui/initialize" && self.phase == Phase::Silent {
            self.phase = Phase::Refused;
        }
        let problem = format!("{method} lacks a valid {}", wrong.join(", "));
        self.fault(format!("its {problem}"));
        Err(error(INVALID_PARAMS, problem))
    }

    /// `None` leaves it to the live server.
    fn answer(&mut self, method: &str, params: &Value) -> Result<Option<Answer>, RpcError> {
        let result = match method {
            "ping" => json!({}),
            "ui/initialize" => self.greet(params),
            "tools/call" => {
                self.require(method, "serverTools")?;
                self.check_visibility(&params["name"])?;
                return self.relay(method, params);
            }
            "resources/read" | "resources/list" | "resources/templates/list" => {
                self.require(method, "serverResources")?;
                return self.relay(method, params);
            }
            "prompts/list" => return self.relay(method, params),
            "sampling/createMessage" => {
                let has_tools = params.get("tools").or(params.get("toolChoice")).is_some();
                self.require(method, if has_tools { "sampling.tools" } else { "sampling" })?;
                return self.relay(method, params);
            }
            "ui/open-link" => self.accept(method, "openLinks")?,
            "ui/download-file" => self.accept(method, "downloadFile")?,
            "ui/message" => self.accept_content(method, "message", params)?,
            "ui/update-model-context" => self.accept_content(method, "updateModelContext", params)?,
            "ui/set-view-state" => self.keep_view_state(method, &params["state"])?,
            "ui/request-display-mode" => self.switch_display_mode(&params["mode"]),
            _ => {
                self.fault(format!("it sent {method}, which is not a request of MCP Apps"));
                return Err(error(METHOD_NOT_FOUND, "Method not found".into()));
            }
        };
        Ok(Some(Answer { result, by: "host" }))
    }

    fn greet(&mut self, params: &Value) -> Value {
        self.phase = Phase::Greeted;
        self.app_capabilities = params["appCapabilities"].clone();
        json!({
            "protocolVersion": PROTOCOL_VERSION,
            "hostInfo": { "name": "oriel", "version": env!("CARGO_PKG_VERSION") },
            "hostCapabilities": self.setup.capabilities,
            "hostContext": self.context,
        })
    }

    pub(super) fn require(&mut self, method: &str, capability: &str) -> Result<(), RpcError> {
        if self.setup.capabilities.grants(capability) {
            return Ok(());
        }
        self.ungranted.entry(capability.into()).or_insert_with(|| method.into());
        Err(error(METHOD_NOT_FOUND, format!("{method} needs the host capability {capability}")))
    }

    fn accept(&mut self, method: &str, capability: &str) -> Outcome {
        self.require(method, capability).map(|()| json!({}))
    }

    /// A capability that lists no kinds of content takes them all.
    fn accept_content(&mut self, method: &str, capability: &str, params: &Value) -> Outcome {
        if self.setup.capabilities.get(capability).as_object().is_some_and(|kinds| !kinds.is_empty()) {
            let blocks =
                params["content"].as_array().map_or(std::slice::from_ref(&params["content"]), |it| it);
            let kinds = blocks.iter().filter_map(|block| block["type"].as_str());
            for kind in kinds.chain(params.get("structuredContent").map(|_| "structuredContent")) {
                self.require(
                    method,
                    &format!("{capability}.{}", kind.replace("resource_link", "resourceLink")),
                )?;
            }
        }
        self.accept(method, capability)
    }

    fn check_visibility(&mut self, name: &Value) -> Result<(), RpcError> {
        let tool = self.setup.tools.iter().find(|tool| tool["name"] == *name);
        let visibility = tool.and_then(|tool| tool["_meta"]["ui"]["visibility"].as_array());
        if visibility.is_none_or(|visibility| visibility.contains(&"app".into())) {
            return Ok(());
        }
        self.fault(format!("it called {name}, whose _meta.ui.visibility lacks \"app\""));
        Err(error(INVALID_PARAMS, format!("The tool {name} is not visible to apps")))
    }

    fn keep_view_state(&mut self, method: &str, state: &Value) -> Outcome {
        self.require(method, "viewState")?;
        let granted = self.setup.capabilities.get("viewState");
        if granted["readOnly"] == true {
            return Err(error(INVALID_PARAMS, "The view state is read-only".into()));
        }
        if granted["maxBytes"].as_f64().is_some_and(|max| state.to_string().len() as f64 > max) {
            return Err(error(
                INVALID_PARAMS,
                format!("The view state is over {} bytes", granted["maxBytes"]),
            ));
        }
        self.context.insert("viewState".into(), state.clone());
        Ok(json!({}))
    }

    fn switch_display_mode(&mut self, mode: &Value) -> Value {
        let offers = |modes: &Value| modes.as_array().is_none_or(|modes| modes.contains(mode));
        let sides = [&self.context["availableDisplayModes"], &self.app_capabilities["availableDisplayModes"]];
        if sides.into_iter().all(offers) {
            self.change_context(Map::from_iter([("displayMode".into(), mode.clone())]));
        }
        json!({ "mode": self.context["displayMode"] })
    }

    /// What a real host would pass on to its server or its model.
    fn relay(&mut self, method: &str, params: &Value) -> Result<Option<Answer>, RpcError> {
        if let Some((outcome, by)) = self.mocks.answer(method, params) {
            let (outcome, by) = outcome.map_or((Ok(Value::Null), NOBODY), |it| (it, by));
            return outcome.map(|result| Some(Answer { result, by }));
        }
        if self.setup.has_server && method != "sampling/createMessage" {
            return Ok(None);
        }
        let result = match method {
            "resources/list" => json!({ "resources": self.mocks.resources() }),
            "resources/templates/list" => json!({ "resourceTemplates": [] }),
            "prompts/list" => json!({ "prompts": [] }),
            _ => return Err(self.unmapped(method, params)),
        };
        Ok(Some(Answer { result, by: "host" }))
    }

    fn unmapped(&mut self, method: &str, params: &Value) -> RpcError {
        let (list, mut entry, ready) = match method {
            "tools/call" => {
                (List::UnmappedToolCalls, tool_call(params), json!({ "tool": params["name"], "result": {} }))
            }
            "resources/read" => (
                List::UnmappedRequests,
                json!({ "method": method }),
                json!({ "resource": params["uri"], "result": "" }),
            ),
            _ => (
                List::UnmappedRequests,
                json!({ "method": method }),
                json!({ "method": method, "result": "" }),
            ),
        };
        let what = ready["tool"].as_str().or(ready["resource"].as_str()).unwrap_or(method).to_owned();
        entry["respondWith"] = ready;
        self.activity.add(list, entry);
        RpcError::internal(format!("Oriel has no mock for {what}"))
    }

    /// Returns the place of its entry, if such requests are listed.
    fn record(
        &mut self,
        method: &str,
        params: &Value,
        answer: &Result<Option<Answer>, RpcError>,
    ) -> Option<(List, usize)> {
        let list = match method {
            "tools/call" => List::ToolCalls,
            "resources/read" => List::ResourceReads,
            "sampling/createMessage" => List::SamplingRequests,
            "ui/open-link" => List::OpenLinkAttempts,
            "ui/download-file" => List::Downloads,
            "ui/message" => List::Messages,
            "ui/update-model-context" => List::ModelContextUpdates,
            "ui/set-view-state" => List::ViewStates,
            "ui/request-display-mode" => List::DisplayModeRequests,
            _ => return None,
        };
        let entry = if list == List::ToolCalls { tool_call(params) } else { params.clone() };
        let mut entry = if entry.is_object() { entry } else { json!({ "params": entry }) };
        match answer {
            Err(error) => entry["error"] = error.message.as_str().into(),
            Ok(None) => entry["answeredBy"] = "server".into(),
            Ok(Some(answer)) if list == List::DisplayModeRequests => {
                entry["granted"] = (answer.result["mode"] == params["mode"]).into()
            }
            Ok(Some(answer)) if answer.by != "host" => entry["answeredBy"] = answer.by.into(),
            Ok(Some(_)) => {}
        }
        let index = self.activity.get(list).len();
        self.activity.add(list, entry);
        Some((list, index))
    }
}

struct Answer {
    result: Value,
    by: &'static str,
}

/// What the server said, if it refused or its tool failed.
pub fn failure(outcome: &Outcome) -> Option<String> {
    match outcome {
        Err(error) => Some(error.message.clone()),
        Ok(result) if result["isError"] == true => {
            let texts =
                result["content"].as_array().into_iter().flatten().filter_map(|it| it["text"].as_str());
            Some(texts.collect::<Vec<_>>().join("\n"))
        }
        Ok(_) => None,
    }
}

fn tool_call(params: &Value) -> Value {
    json!({ "name": params["name"], "arguments": params.get("arguments").unwrap_or(&json!({})) })
}

fn error(code: i64, message: String) -> RpcError {
    RpcError { code, message }
}
