//! Walks an HTTP server's OAuth discovery as a client would, and stops before anything is registered.

mod discovery;

use std::time::Duration;

use anyhow::Result;
use http::{Method, StatusCode};
use oriel_mask::scrub_server_url;
use oriel_net::{Http, Reply, Upstream, is_event_stream};
use oriel_wire::{LEGACY_VERSION, SESSION_HEADER, VERSION_HEADER};
use serde_json::{Value, json};
use url::Url;

use self::discovery::{Challenge, Match};
use super::{Check, Status};
use crate::commands::wrap::{BRIDGE_LIMITS, bridge_line, proxy_line};

const SERVER: &str = "server";
const CHALLENGE: &str = "challenge";
const RESOURCE: &str = "resource metadata";
const ISSUER: &str = "issuer metadata";
const PKCE: &str = "PKCE";
const REGISTRATION: &str = "registration";
const STEPS: [&str; 6] = [SERVER, CHALLENGE, RESOURCE, ISSUER, PKCE, REGISTRATION];

const ANSWER_LIMIT: Duration = Duration::from_secs(10);
const MAX_BYTES: usize = 1 << 20;

/// A step's result, or the check that says how it is broken.
type Step<T> = Result<T, Check>;

struct Walk {
    server: Url,
    checks: Vec<Check>,
}

pub async fn walk(url: &str) -> Result<Vec<Check>> {
    let upstream = Upstream::new(url, [])?;
    let mut walk = Walk { server: upstream.url().clone(), checks: Vec::new() };
    if let Err(broken) = walk.run(&Http::new(&upstream)?).await {
        let rest = STEPS.into_iter().skip_while(|step| *step != broken.check).skip(1);
        let skipped: Vec<_> = rest.map(|step| Status::Skipped.of(step, "not reached")).collect();
        walk.checks.extend([broken].into_iter().chain(skipped));
    }
    Ok(walk.checks)
}

impl Walk {
    async fn run(&mut self, http: &Http) -> Step<()> {
        let (name, url) = (self.server.host_str().unwrap_or_default().to_owned(), shown(&self.server));
        let named = match self.knock(http).await? {
            Some(refusal) => self.challenge(&refusal)?,
            // A server may ask for sign-in only when a tool is called.
            None if self.first_document(&discovery::resource_urls(&self.server)).await.is_ok() => {
                self.note(
                    Status::Info.of(CHALLENGE, "none at the start; the server may ask for sign-in later"),
                );
                None
            }
            None => {
                self.note(Status::Ok.of(CHALLENGE, "none: the server asks for no sign-in"));
                self.note(Status::Info.of("recording", proxy_line(&name, &url)));
                return Ok(());
            }
        };
        let issuer = self.resource(named).await?;
        let metadata = self.issuer(&issuer).await?;
        self.pkce(&metadata)?;
        self.registration(&metadata);
        let bridge = format!("OAuth cannot pass a proxy, so tap a bridge: {}", bridge_line(&name, &url));
        self.note(Status::Info.of("recording", bridge).fix(BRIDGE_LIMITS));
        Ok(())
    }

    /// The 401, or `None` from a server that lets anyone in.
    async fn knock(&mut self, http: &Http) -> Step<Option<Reply>> {
        let url = shown(&self.server);
        let unreachable = |error| Status::Error.of(SERVER, format!("cannot reach {url}: {error}"));
        let client = json!({ "name": "oriel-doctor", "version": env!("CARGO_PKG_VERSION") });
        let params = json!({ "protocolVersion": LEGACY_VERSION, "capabilities": {}, "clientInfo": client });
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params }).to_string();
        let headers =
            [("content-type", "application/json"), ("accept", "application/json, text/event-stream")];
        let mut reply =
            http.send(Method::POST, &headers, body.into(), ANSWER_LIMIT).await.map_err(unreachable)?;
        let mut is_mcp = speaks_mcp(&mut reply).await;
        if !is_mcp && matches!(reply.status().as_u16(), 400 | 404 | 405) {
            // An HTTP+SSE server takes only a GET at this URL.
            let stream =
                http.send(Method::GET, &[("accept", "text/event-stream")], Vec::new(), ANSWER_LIMIT).await;
            let is_door =
                |it: &Reply| it.status() == StatusCode::UNAUTHORIZED || is_event_stream(it.headers());
            if let Some(stream) = stream.ok().filter(is_door) {
                (reply, is_mcp) = (stream, true);
            }
        }
        if let Some(session) = reply.header(SESSION_HEADER) {
            let _ = http.send(Method::DELETE, &[(SESSION_HEADER, session)], Vec::new(), ANSWER_LIMIT).await;
        }

        let (status, answered) = (reply.status(), format!("{url} answered {}", reply.status()));
        let is_refusal = matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN);
        if let Some(target) = reply.header("location").filter(|_| status.is_redirection()) {
            let message = format!("{answered}, a redirect to {}", scrub_server_url(target));
            return Err(Status::Error.of(SERVER, message).fix(
                "Use that URL, if it is the MCP endpoint. A client cannot follow a redirect to a login page.",
            ));
        }
        if !is_refusal && (!is_mcp || status.is_server_error()) {
            return Err(Status::Error
                .of(SERVER, format!("{answered}, which is neither an MCP reply nor a challenge"))
                .fix("Check the URL's path, which often ends in /mcp or /sse, and the server's log."));
        }
        self.note(Status::Ok.of(SERVER, answered));
        if status == StatusCode::FORBIDDEN {
            return Err(Status::Error.of(CHALLENGE, "a request with no token got 403")
                .fix("Answer it with 401, at which clients start to sign in. A Host check or a firewall may be in the way."));
        }
        Ok(is_refusal.then_some(reply))
    }

    /// The URL of the resource metadata, if the challenge names one.
    fn challenge(&mut self, refusal: &Reply) -> Step<Option<Url>> {
        let lines = refusal.headers().get_all("www-authenticate").iter().filter_map(|it| it.to_str().ok());
        let challenges: Vec<Challenge> = lines.flat_map(discovery::challenges).collect();
        let fix = format!(
            "Send WWW-Authenticate: Bearer resource_metadata=\"{}\" with the 401.",
            discovery::resource_urls(&self.server)[0]
        );
        let oauth = challenges.iter().filter(|it| ["bearer", "dpop"].contains(&&*it.scheme.to_lowercase()));
        let Some(named) = oauth.clone().find_map(|it| it.parameter("resource_metadata")) else {
            let lack = match challenges.first() {
                None => "the 401 has no WWW-Authenticate header",
                Some(_) if oauth.count() > 0 => "WWW-Authenticate names no resource_metadata",
                Some(Challenge { scheme, .. }) => {
                    return Err(Status::Error
                        .of(CHALLENGE, format!("it asks for {scheme} authentication, not OAuth"))
                        .fix(fix));
                }
            };
            self.note(
                Status::Warning
                    .of(CHALLENGE, format!("{lack}, so clients must try the well-known URLs"))
                    .fix(fix),
            );
            return Ok(None);
        };
        let url = self
            .address("resource_metadata", named)
            .map_err(|why| Status::Error.of(CHALLENGE, why).fix(fix))?;
        self.note(Status::Ok.of(CHALLENGE, format!("it names {url}")));
        Ok(Some(url))
    }

    /// The issuer that clients will use, as the metadata spells it.
    async fn resource(&mut self, named: Option<Url>) -> Step<String> {
        let broken = |why: String| Status::Error.of(RESOURCE, why);
        let urls = named.map_or_else(|| discovery::resource_urls(&self.server), |url| vec![url]);
        let (url, metadata) = self.first_document(&urls).await.map_err(|why| {
            broken(why).fix("Serve JSON with resource and authorization_servers there, to anyone (RFC 9728). A server that takes only a fixed token needs none: set the token in the client.")
        })?;
        let expected = discovery::resource_name(&self.server);
        let fix = format!("Set resource to {expected}, or give clients the URL that it names.");
        let resource = metadata["resource"]
            .as_str()
            .ok_or_else(|| broken(format!("{url} has no resource")).fix(&fix))?;
        let differs = format!("{url} is about {resource}, and the server is at {expected}");
        match discovery::compare_resource(resource, &self.server) {
            Match::Exact => {}
            Match::Loose => {
                self.note(Status::Warning.of(RESOURCE, differs + "; strict clients stop here").fix(fix))
            }
            Match::None => return Err(broken(differs).fix(fix)),
        }
        let issuer = metadata["authorization_servers"][0].as_str().ok_or_else(|| {
            broken(format!("{url} lists no authorization_servers"))
                .fix("Make it a list with the issuer's URL.")
        })?;
        self.note(Status::Ok.of(RESOURCE, format!("{url} names the issuer {issuer}")));
        Ok(issuer.into())
    }

    async fn issuer(&mut self, issuer: &str) -> Step<Value> {
        let broken = |why: String| Status::Error.of(ISSUER, why);
        let address = self.address("the issuer", issuer).map_err(broken)?;
        let (url, metadata) = self.first_document(&discovery::issuer_urls(&address)).await.map_err(|why| {
            broken(why).fix("authorization_servers must hold the issuer's own URL, and the issuer must publish its metadata (RFC 8414).")
        })?;
        let field = |key: &str| metadata[key].as_str().ok_or_else(|| broken(format!("{url} has no {key}")));
        let own = field("issuer")?;
        if own != issuer {
            let is_slash = own.trim_end_matches('/') == issuer.trim_end_matches('/');
            let check = if is_slash { Status::Warning } else { Status::Error }
                .of(ISSUER, format!("{url} says that its issuer is {own}, not {issuer}"))
                .fix("Spell it alike here and in authorization_servers: clients must refuse any difference.");
            if is_slash { self.note(check) } else { return Err(check) }
        }
        for key in ["authorization_endpoint", "token_endpoint"] {
            self.address(key, field(key)?).map_err(broken)?;
        }
        if !lists(&metadata, "response_types_supported", "code") {
            return Err(broken(format!("{url} does not list code in response_types_supported")));
        }
        self.note(Status::Ok.of(ISSUER, format!("{url} names the authorization and token endpoints")));
        Ok(metadata)
    }

    fn pkce(&mut self, metadata: &Value) -> Step<()> {
        if !lists(metadata, "code_challenge_methods_supported", "S256") {
            return Err(Status::Error
                .of(PKCE, "the issuer does not list S256 in code_challenge_methods_supported")
                .fix("Support it, and list it: MCP clients must refuse to sign in without."));
        }
        self.note(Status::Ok.of(PKCE, "S256"));
        Ok(())
    }

    fn registration(&mut self, metadata: &Value) {
        let ways = [
            (metadata["client_id_metadata_document_supported"] == true, "client ID metadata documents"),
            (metadata["registration_endpoint"].is_string(), "dynamic client registration"),
        ];
        let offered: Vec<&str> = ways.into_iter().filter(|way| way.0).map(|way| way.1).collect();
        self.note(match offered[..] {
            [] => Status::Warning
                .of(
                    REGISTRATION,
                    "the issuer takes neither client ID metadata documents nor dynamic registration",
                )
                .fix("Register each client with the issuer, and put the client ID in its config."),
            _ => Status::Ok.of(REGISTRATION, offered.join(" and ")),
        });
    }

    /// The first of these that is a JSON object, or what each answered.
    async fn first_document(&self, urls: &[Url]) -> Result<(Url, Value), String> {
        let mut failures = Vec::new();
        for url in urls {
            match document(url).await {
                Ok(json) => return Ok((url.clone(), json)),
                Err(why) => failures.push(format!("{url}: {why}")),
            }
        }
        Err(failures.join("\n"))
    }

    fn address(&self, what: &str, text: &str) -> Result<Url, String> {
        discovery::address(text, &self.server).map_err(|why| format!("{what} is {text}, which {why}"))
    }

    fn note(&mut self, check: Check) {
        self.checks.push(check);
    }
}

async fn document(url: &Url) -> Result<Value> {
    let headers = [("accept", "application/json"), (VERSION_HEADER, LEGACY_VERSION)];
    let http = Http::new(&Upstream::new(url.as_str(), [])?)?;
    let mut reply = http.send(Method::GET, &headers, Vec::new(), ANSWER_LIMIT).await?;
    reply.require_success()?;
    let json = serde_json::from_slice(&reply.body(MAX_BYTES).await?).ok().filter(Value::is_object);
    json.ok_or_else(|| anyhow::anyhow!("it is not a JSON object"))
}

/// A server with no `initialize` refuses it in JSON-RPC, which shows as much.
async fn speaks_mcp(reply: &mut Reply) -> bool {
    is_event_stream(reply.headers())
        || reply.body(MAX_BYTES).await.is_ok_and(|body| {
            serde_json::from_slice::<Value>(&body).is_ok_and(|json| json["jsonrpc"].is_string())
        })
}

fn lists(metadata: &Value, key: &str, item: &str) -> bool {
    metadata[key].as_array().is_some_and(|items| items.iter().any(|it| it == item))
}

fn shown(url: &Url) -> String {
    scrub_server_url(url.as_str())
}
