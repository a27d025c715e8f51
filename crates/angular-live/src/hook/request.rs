//! A request that the app's server answered, and the calls that it made for it.

use std::collections::BTreeMap;

use oriel_store::units::Time;
use oriel_tool::Context;
use serde::Deserialize;
use serde_json::{Value, json};
use url::{Position, Url};

use crate::tools::without_nulls;

const MAX_FAILURE_CHARS: usize = 1000;

type Headers = BTreeMap<String, String>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Request {
    pub id: String,
    pub method: String,
    /// Its path and query.
    pub url: String,
    pub host: String,
    /// Milliseconds since 1970.
    pub began: f64,
    pub ms: f64,
    /// `None` while it is pending, and if the client left first.
    pub status: Option<u16>,
    pub bytes: u64,
    /// The `message` of an answer in JSON with a status from 400.
    pub failure: Option<String>,
    pub request_headers: Headers,
    pub response_headers: Headers,
    pub calls: Vec<ServerCall>,
    is_pending: bool,
    wants_page: bool,
    /// The hook could read the body: there was one, and it was not compressed.
    is_readable: bool,
    context: Option<String>,
    render_ms: Option<f64>,
    state_bytes: Option<u64>,
    cache_options: Option<BTreeMap<String, bool>>,
    dropped_calls: u64,
    navigations: Vec<Value>,
    overrides: Vec<String>,
    matched_overrides: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ServerCall {
    pub method: String,
    /// Without the server's own origin.
    pub url: String,
    pub via: String,
    pub began: f64,
    pub ms: Option<f64>,
    pub status: Option<u16>,
    pub state_key: Option<String>,
    cancelled: bool,
    rules: Option<Vec<String>>,
    is_replaced: bool,
    traits: Traits,
}

/// What Angular's transfer cache goes by.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Traits {
    opted_out: bool,
    credential_header: Option<String>,
    with_credentials: bool,
    cache_control: String,
    sets_cookie: bool,
}

/// The render mode that a root's `ng-server-context` stands for.
pub(crate) fn mode_in(context: Option<&str>) -> &'static str {
    match context {
        None => "client",
        Some("ssg" | "app-shell") => "prerendered",
        Some(_) => "server",
    }
}

impl Request {
    /// Credentials are removed before it is kept, and filters see its URLs as answers show them.
    pub(super) fn masked(mut self, context: &Context) -> Self {
        let mask = |text: &str| context.masker().mask_str(text).into_owned();
        self.url = mask(&self.url);
        self.failure = self.failure.map(|it| mask(&it).chars().take(MAX_FAILURE_CHARS).collect());
        for call in &mut self.calls {
            let own = Url::parse(&call.url)
                .ok()
                .filter(|it| it[Position::BeforeHost..Position::AfterPort] == self.host);
            call.url =
                mask(own.as_ref().map_or(&*call.url, |it| &it[Position::BeforePath..Position::AfterQuery]));
        }
        for (name, value) in self.request_headers.iter_mut().chain(&mut self.response_headers) {
            *value = oriel_mask::scrub_header(name, value).into_owned();
        }
        self
    }

    pub fn is_page(&self) -> bool {
        let content_type = self.response_headers.get("content-type");
        let is_html = content_type.is_some_and(|it| it.contains("html"));
        let is_for_a_page = self.wants_page && (is_html || content_type.is_none() || self.is_redirect());
        is_for_a_page || !self.navigations.is_empty() || (is_html && self.status == Some(200))
    }

    pub fn is_redirect(&self) -> bool {
        self.response_headers.contains_key("location") && matches!(self.status, Some(300..400))
    }

    pub fn render_mode(&self) -> &'static str {
        match (&self.context, self.status) {
            _ if self.is_pending => "pending",
            _ if self.is_redirect() => "redirect",
            // It was rendered, but not for this request.
            (Some(_), _) if self.render_ms.is_none() => "prerendered",
            (Some(context), _) => mode_in(Some(context)),
            (None, None | Some(400..)) => "failed",
            // A streaming server sends its status before the render ends.
            (None, _) if !self.navigations.is_empty() => "failed",
            (None, _) if self.is_readable => "client",
            (None, _) => "unknown",
        }
    }

    pub fn started_at(&self) -> Time {
        Time((self.began * 1000.0) as i64)
    }

    pub fn row(&self) -> Value {
        without_nulls(json!({
            "id": self.id, "method": self.method, "url": self.url, "status": self.status,
            "aborted": (self.status.is_none() && !self.is_pending).then_some(true), "renderMode": self.render_mode(),
            "startedAt": self.started_at(), "ms": self.ms, "renderMs": self.render_ms, "bytes": self.bytes,
            "serverCalls": self.calls.len() as u64 + self.dropped_calls.min(u32::MAX.into()),
            "overrides": Some(&self.overrides).filter(|it| !it.is_empty()),
        }))
    }

    pub fn explained(&self) -> Value {
        let call_row = |call: &ServerCall| {
            without_nulls(json!({
                "method": call.method, "url": call.url, "via": call.via, "began": call.began.round(),
                "ms": call.ms, "status": call.status, "cancelled": call.cancelled.then_some(true),
                "rules": call.rules, "isReplaced": call.is_replaced.then_some(true),
                "transferred": call.state_key.is_some(), "stateEntry": call.state_key,
                "whyNot": self.why_not_transferred(call),
            }))
        };
        let unused: Vec<_> =
            self.matched_overrides.iter().filter(|id| !self.overrides.contains(id)).collect();
        let mut answer = self.row();
        answer["stateBytes"] = json!(self.state_bytes);
        answer["unusedOverrides"] = json!(Some(unused).filter(|it| !it.is_empty()));
        answer["navigations"] = json!(self.navigations);
        answer["calls"] = self.calls.iter().map(call_row).collect();
        answer["droppedCalls"] = json!(Some(self.dropped_calls).filter(|&it| it > 0));
        answer["requestHeaders"] = json!(self.request_headers);
        answer["responseHeaders"] = json!(self.response_headers);
        without_nulls(answer)
    }

    /// Why the answer to a call was not handed to the browser, in the order in which Angular decides.
    pub fn why_not_transferred(&self, call: &ServerCall) -> Option<String> {
        if call.state_key.is_some() {
            return None;
        }
        let traits = &call.traits;
        let is_on =
            |option: &str| self.cache_options.as_ref().is_some_and(|it| it.get(option) == Some(&true));
        let mut directives =
            traits.cache_control.split(',').map(|it| it.split('=').next().unwrap_or(it).trim());
        let uncacheable = directives
            .find(|it| ["no-store", "no-cache", "private"].iter().any(|name| it.eq_ignore_ascii_case(name)));
        let is_strict = !is_on("includeNonCacheableRequests");
        Some(match (&*call.via, &*call.method) {
            _ if call.ms.is_none() && self.is_pending => "it has no answer yet".into(),
            _ if call.ms.is_none() => "the render did not wait for it".into(),
            _ if !matches!(call.status, Some(200..300)) => "it failed or was cancelled".into(),
            ("serverFn", _) => "only injectServerFn hands a server function's result over".into(),
            ("fetch" | "nitro", _) => "only HttpClient's calls are handed over".into(),
            _ if self.cache_options.is_none() => {
                "the app has no transfer cache, which provideClientHydration() adds".into()
            }
            _ if traits.opted_out => "the request sets transferCache: false".into(),
            (_, "POST") if !is_on("includePostRequests") => {
                "it is a POST, and includePostRequests is off".into()
            }
            (_, method @ ("PUT" | "PATCH" | "DELETE")) => format!("a {method} is never handed over"),
            _ if traits.credential_header.is_some() && !is_on("includeRequestsWithAuthHeaders") => format!(
                "the request has the header {}, and includeRequestsWithAuthHeaders is off",
                traits.credential_header.as_deref().unwrap_or_default()
            ),
            _ if traits.with_credentials && !is_on("includeRequestsWithCredentials") => {
                "the request sends credentials, and includeRequestsWithCredentials is off".into()
            }
            _ if is_strict && uncacheable.is_some() => {
                format!("its Cache-Control says {}", uncacheable.unwrap_or_default())
            }
            _ if is_strict && traits.sets_cookie => "the response sets a cookie".into(),
            _ if is_on("filter") => "the transfer cache's filter leaves it out".into(),
            _ => "it began after the app was stable, or an interceptor kept it from the cache".into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(facts: Value) -> Request {
        serde_json::from_value(facts).unwrap()
    }

    #[test]
    fn names_the_render_mode() {
        for (facts, mode) in [
            (json!({ "status": 200, "context": "ssr", "renderMs": 1 }), "server"),
            (json!({ "status": 404, "context": "ssr", "renderMs": 1 }), "server"),
            (json!({ "status": 200, "context": "ssg", "renderMs": 1 }), "prerendered"),
            (json!({ "status": 200, "context": "ssr-analog" }), "prerendered"),
            (json!({ "status": 200, "isReadable": true }), "client"),
            (json!({ "status": 200, "isReadable": true, "navigations": [{}] }), "failed"),
            (json!({ "status": 304 }), "unknown"),
            (json!({ "status": 302, "responseHeaders": { "location": "/" } }), "redirect"),
            (json!({ "status": 500, "isReadable": true }), "failed"),
        ] {
            assert_eq!(request(facts).render_mode(), mode);
        }
    }

    #[test]
    fn a_reason_counts_only_while_its_option_is_off() {
        let call = json!({
            "via": "HttpClient", "method": "POST", "ms": 1, "status": 200,
            "traits": { "credentialHeader": "cookie", "withCredentials": true, "cacheControl": ",max-age=0, Private" },
        });
        let mut options = json!({ "filter": true });
        for (reason, option) in [
            ("a POST", "includePostRequests"),
            ("header cookie", "includeRequestsWithAuthHeaders"),
            ("sends credentials", "includeRequestsWithCredentials"),
            ("says Private", "includeNonCacheableRequests"),
            ("filter", "isCacheActive"),
        ] {
            let request = request(json!({ "cacheOptions": options, "calls": [call] }));
            assert!(request.why_not_transferred(&request.calls[0]).unwrap().contains(reason), "{reason}");
            options[option] = true.into();
        }
    }
}
