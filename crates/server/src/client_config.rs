//! Ready config for MCP clients. It refers to the token, and never holds it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::{Value, json};
use url::{Host, Url};

use crate::http::MCP_PATH;
use crate::token::VARIABLE;

const STDIO_NAME: &str = "oriel";
const HTTP_NAME: &str = "oriel-live";

/// Where clients will reach `oriel serve`.
#[derive(Debug, Clone)]
pub struct Endpoint {
    pub host: String,
    pub port: u16,
    pub base: String,
    pub https: bool,
}

/// What to give each client so that it reaches Oriel, over stdio or HTTP.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ClientConfigs {
    #[serde(skip_serializing_if = "Option::is_none")]
    warning: Option<String>,
    stdio: Vec<Entry>,
    /// `None` when the token comes from the environment.
    export_token: Option<String>,
    serve: String,
    http: Vec<Entry>,
}

#[derive(Debug, Serialize)]
struct Entry {
    client: &'static str,
    #[serde(rename = "where")]
    place: &'static str,
    /// A shell line, or the JSON for a file.
    config: Value,
}

impl ClientConfigs {
    /// `flags` are those that `oriel mcp` and `oriel serve` share; `env` is what a client must pass on.
    pub fn new(
        oriel: &str,
        flags: &[String],
        env: &BTreeMap<&str, String>,
        endpoint: &Endpoint,
        token_file: Option<&Path>,
    ) -> Result<Self> {
        let url = endpoint.url()?;
        let warning = (!oriel_net::is_loopback(&url) && !endpoint.https).then(|| {
            format!("Warning: {url} is not loopback and not HTTPS, so the token and all answers would cross the network in clear text. Put a TLS front before it, and use --https.")
        });
        let export = |file: &Path| {
            Ok::<_, anyhow::Error>(format!(
                "export {VARIABLE}=\"$({})\"",
                shell(&["cat", &file.to_string_lossy()])?
            ))
        };
        Ok(Self {
            warning,
            stdio: stdio_entries(oriel, flags, env)?,
            export_token: token_file.map(export).transpose()?,
            serve: serve_line(oriel, flags, endpoint, &url)?,
            http: http_entries(&url)?,
        })
    }
}

impl Endpoint {
    fn url(&self) -> Result<Url> {
        let host = if self.host.parse::<std::net::Ipv6Addr>().is_ok() {
            format!("[{}]", self.host)
        } else {
            self.host.clone()
        };
        let host = Host::parse(&host)
            .with_context(|| format!("--host: {host:?} is not a host name or an address"))?;
        let scheme = if self.https { "https" } else { "http" };
        Ok(format!("{scheme}://{host}:{}{}{MCP_PATH}", self.port, self.base).parse()?)
    }
}

fn stdio_entries(oriel: &str, flags: &[String], env: &BTreeMap<&str, String>) -> Result<Vec<Entry>> {
    let args: Vec<&str> = ["mcp"].into_iter().chain(flags.iter().map(String::as_str)).collect();
    let mut server = json!({ "command": oriel, "args": args });
    if !env.is_empty() {
        server["env"] = json!(env);
    }
    let mut typed = server.clone();
    typed["type"] = "stdio".into();
    let settings: Vec<String> = env.iter().map(|(name, value)| format!("{name}={value}")).collect();
    let mut words = vec![STDIO_NAME];
    words.extend(settings.iter().flat_map(|setting| ["-e", setting]).chain(["--", oriel]).chain(args));

    let mut entries = claude_code_lines(&words)?;
    entries.extend([
        Entry {
            client: "Claude Code",
            place: ".mcp.json",
            config: json!({ "mcpServers": { STDIO_NAME: server } }),
        },
        Entry {
            client: "Cursor",
            place: ".cursor/mcp.json",
            config: json!({ "mcpServers": { STDIO_NAME: server } }),
        },
        Entry {
            client: "VS Code",
            place: ".vscode/mcp.json",
            config: json!({ "servers": { STDIO_NAME: typed } }),
        },
        Entry {
            client: "Claude Desktop",
            place: "claude_desktop_config.json",
            config: json!({ "mcpServers": { STDIO_NAME: server } }),
        },
    ]);
    Ok(entries)
}

fn http_entries(url: &Url) -> Result<Vec<Entry>> {
    let origin = url.origin().ascii_serialization();
    let headers = |token: &str| json!({ "Authorization": format!("Bearer ${{{token}}}"), "Origin": origin });
    let typed = |token: &str| json!({ "type": "http", "url": url.as_str(), "headers": headers(token) });
    let cursor = json!({ "url": url.as_str(), "headers": headers(&format!("env:{VARIABLE}")) });
    let prompt = json!({ "type": "promptString", "id": "oriel-token", "description": format!("Oriel's token ({VARIABLE})"), "password": true });
    // Quoted, so that Claude Code stores the variable's name, not the shell its value.
    let (bearer, origin_line) =
        (format!("Authorization: Bearer ${{{VARIABLE}}}"), format!("Origin: {origin}"));

    let mut entries = claude_code_lines(&[
        "--transport",
        "http",
        HTTP_NAME,
        url.as_str(),
        "--header",
        &bearer,
        "--header",
        &origin_line,
    ])?;
    entries.extend([
        Entry {
            client: "Claude Code",
            place: ".mcp.json",
            config: json!({ "mcpServers": { HTTP_NAME: typed(VARIABLE) } }),
        },
        Entry {
            client: "Cursor",
            place: ".cursor/mcp.json",
            config: json!({ "mcpServers": { HTTP_NAME: cursor } }),
        },
        Entry {
            client: "VS Code",
            place: ".vscode/mcp.json",
            config: json!({ "inputs": [prompt], "servers": { HTTP_NAME: typed("input:oriel-token") } }),
        },
    ]);
    Ok(entries)
}

fn claude_code_lines(words: &[&str]) -> Result<Vec<Entry>> {
    let rest = shell(words)?;
    Ok(vec![
        Entry {
            client: "Claude Code",
            place: "this project",
            config: format!("claude mcp add {rest}").into(),
        },
        Entry {
            client: "Claude Code",
            place: "all your projects",
            config: format!("claude mcp add -s user {rest}").into(),
        },
    ])
}

fn serve_line(oriel: &str, flags: &[String], endpoint: &Endpoint, url: &Url) -> Result<String> {
    let (port, origin) = (endpoint.port.to_string(), url.origin().ascii_serialization());
    let mut words = vec![oriel, "serve"];
    match endpoint.https {
        // The host and port are those of the TLS front.
        true => words.extend(["--allowed-origin", &origin]),
        false if endpoint.host == "127.0.0.1" => words.extend(["--port", &port]),
        false => words.extend(["--host", &endpoint.host, "--port", &port]),
    }
    if endpoint.base != "/" {
        words.extend(["--base", &endpoint.base]);
    }
    words.extend(flags.iter().map(String::as_str));
    shell(&words)
}

fn shell(words: &[&str]) -> Result<String> {
    Ok(shlex::try_join(words.iter().copied())?)
}

impl fmt::Display for ClientConfigs {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(warning) = &self.warning {
            writeln!(out, "{warning}\n")?;
        }
        writeln!(
            out,
            "One entry is enough: both have the same tools. Choose {STDIO_NAME} (stdio), which your client starts itself.\n\
             Choose {HTTP_NAME} (HTTP) when the client is in a container or on another machine, or when several\n\
             agents should share one running `oriel serve`.\n\n# {STDIO_NAME}: stdio"
        )?;
        self.stdio.iter().try_for_each(|entry| write!(out, "{entry}"))?;
        writeln!(out, "\n# {HTTP_NAME}: HTTP\n\nStart the server:\n{}\n", self.serve)?;
        match &self.export_token {
            Some(line) => writeln!(
                out,
                "Set the token in the shell that starts your client (VS Code asks for it instead):\n{line}"
            ),
            None => writeln!(
                out,
                "Start your client with the same {VARIABLE} that is set here (VS Code asks for it instead)."
            ),
        }?;
        self.http.iter().try_for_each(|entry| write!(out, "{entry}"))
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "\n## {}, {}", self.client, self.place)?;
        match &self.config {
            Value::String(line) => writeln!(out, "{line}"),
            json => writeln!(out, "{json:#}"),
        }
    }
}
