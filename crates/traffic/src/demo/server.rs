//! Just enough of an MCP server for the demo. Each request gets a thread, so calls overlap.

use std::io::{self, BufRead, Write};

use oriel_wire::LEGACY_VERSION;
use serde_json::{Value, json};

use super::tools::{self, Tool};

/// Serves `notes` or `weather` over stdio until stdin closes.
pub fn serve(name: &str) -> io::Result<()> {
    let tools = if name == "notes" { tools::notes() } else { tools::weather() };
    log(&format!("{name}: ready, with {} tools", tools.len()));
    std::thread::scope(|scope| {
        for line in io::stdin().lock().lines() {
            let request: Value = serde_json::from_str(&line?)?;
            if request.get("id").is_some() {
                let tools = &tools;
                scope.spawn(move || {
                    let (member, value) = match answer(name, tools, &request) {
                        Ok(result) => ("result", result),
                        Err((code, message)) => ("error", json!({ "code": code, "message": message })),
                    };
                    send(&json!({ "jsonrpc": "2.0", "id": request["id"], member: value }));
                });
            }
        }
        Ok(())
    })
}

fn answer(name: &str, tools: &[Tool], request: &Value) -> Result<Value, (i32, String)> {
    let params = &request["params"];
    match request["method"].as_str().unwrap_or_default() {
        "initialize" => Ok(json!({
            "protocolVersion": LEGACY_VERSION,
            "capabilities": { "tools": {} },
            "serverInfo": { "name": format!("demo-{name}"), "version": env!("CARGO_PKG_VERSION") },
        })),
        "ping" => Ok(json!({})),
        "tools/list" => Ok(json!({ "tools": tools.iter().map(|tool| &tool.definition).collect::<Vec<_>>() })),
        "tools/call" => {
            let tool = tools.iter().find(|tool| tool.definition["name"] == params["name"]);
            let tool = tool.ok_or_else(|| {
                (-32602, format!("Unknown tool: {}", params["name"].as_str().unwrap_or_default()))
            })?;
            let report = |progress, total| {
                if let Some(token) = params["_meta"].get("progressToken") {
                    let params = json!({ "progressToken": token, "progress": progress, "total": total });
                    send(&json!({ "jsonrpc": "2.0", "method": "notifications/progress", "params": params }));
                }
            };
            Ok((tool.run)(&params["arguments"], &report).unwrap_or_else(|why| {
                log(&format!("{name}: error: {why}"));
                json!({ "content": [{ "type": "text", "text": why }], "isError": true })
            }))
        }
        method => Err((-32601, format!("Method not found: {method}"))),
    }
}

// A client that has left needs no answer, so failed writes are ignored.
fn send(message: &Value) {
    let _ = io::stdout().write_all(format!("{message}\n").as_bytes());
}

fn log(line: &str) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}
