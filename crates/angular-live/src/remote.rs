//! Forwards calls to an `oriel serve` for the same root, which holds the person's tabs.
//!
//! Whole tool calls are forwarded, so that the server's config and masking apply as well as this process's.

use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use oriel_net::{Upstream, post_json};
use oriel_server::Token;
use oriel_store::Home;
use oriel_tool::{Context, running};
use serde_json::{Value, json};
use url::Url;

/// Longer than any live tool waits.
const CALL_LIMIT: Duration = Duration::from_secs(90);
const LIST_LIMIT: Duration = Duration::from_secs(5);

pub(crate) struct Server {
    url: String,
    home: Home,
}

/// Newest first. A server forwards only to the mounts that have joined it, so that calls cannot go round.
pub(crate) fn servers(context: &Context) -> Vec<Server> {
    let mut all = running::servers(context.home());
    if let Some(port) = running::own(&all).map(|own| own.port) {
        all.retain(|server| server.joined() == Some(port) && server.port != port);
    } else {
        all.retain(|server| server.root == context.root());
        let ports: Vec<u16> = all.iter().map(|server| server.port).collect();
        all.retain(|server| server.joined().is_none_or(|port| !ports.contains(&port)));
    }
    all.sort_by_key(|server| server.started_at);
    all.into_iter().rev().map(|server| Server { url: server.url, home: context.home().clone() }).collect()
}

impl Server {
    pub async fn call(&self, tool: &str, arguments: &Value) -> Result<Value> {
        self.call_within(CALL_LIMIT, tool, arguments).await
    }

    pub async fn pages(&self, ids_only: bool) -> Result<Vec<Value>> {
        let mut listed = self.call_within(LIST_LIMIT, "list_pages", &json!({ "idsOnly": ids_only })).await?;
        Ok(serde_json::from_value(listed["pages"].take())?)
    }

    pub async fn page_ids(&self) -> Result<Vec<String>> {
        Ok(self.pages(true).await?.iter().filter_map(|page| Some(page["id"].as_str()?.to_owned())).collect())
    }

    async fn call_within(&self, limit: Duration, tool: &str, arguments: &Value) -> Result<Value> {
        let headers = [
            format!("Authorization: Bearer {}", Token::from_env(&self.home)?.secret()?).parse()?,
            // Under `--no-auth` this is what lets a request in.
            format!("Origin: {}", Url::parse(&self.url)?.origin().ascii_serialization()).parse()?,
        ];
        let route = Upstream::new(&format!("{}api/tools/{tool}", self.url), headers)?;
        let unusable = || format!("`oriel serve` at {} gave no usable answer", self.url);
        let (status, text) = post_json(&route, arguments.to_string(), limit).await.with_context(unusable)?;
        let answer: Value = serde_json::from_str(&text).with_context(unusable)?;
        match status {
            200 => Ok(answer),
            401 => {
                bail!("`oriel serve` at {} has another token; give both the same ORIEL_MCP_TOKEN", self.url)
            }
            _ => {
                bail!("{}", answer["error"].as_str().unwrap_or(&text))
            }
        }
    }
}
