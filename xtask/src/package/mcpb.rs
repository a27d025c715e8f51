//! The MCP Bundle, which a desktop client installs with a click.

use anyhow::Result;
use serde_json::json;

use super::{Release, SUMMARY, VERSION, put_licences, write};
use crate::shell::{npm_tool, run};

pub(super) fn pack(release: &Release) -> Result<()> {
    let folder = release.stage.join("mcpb");
    let entry_point = format!("server/{}", release.put_binary(&folder.join("server"))?);
    let manifest = json!({
        "manifest_version": "0.3",
        "name": "oriel",
        "display_name": "Oriel",
        "version": VERSION,
        "description": SUMMARY,
        "author": { "name": "The Oriel authors" },
        "license": "MIT",
        "server": {
            "type": "binary",
            "entry_point": entry_point,
            "mcp_config": {
                "command": format!("${{__dirname}}/{entry_point}"),
                "args": ["mcp", "--root", "${user_config.project}"],
            },
        },
        "user_config": {
            "project": {
                "type": "directory",
                "title": "Project folder",
                "description": "The project whose panels, Angular source and oriel.config.json Oriel reads.",
                "required": true,
            },
        },
        // Which ones are offered depends on the project.
        "tools_generated": true,
        "prompts_generated": true,
        "compatibility": { "platforms": [release.target.os] },
    });
    write(&folder.join("manifest.json"), format!("{manifest:#}\n"))?;
    put_licences(&folder)?;
    let bundle = release.out.join(format!("oriel-{VERSION}-{}.mcpb", release.target.name()));
    run(npm_tool("mcpb", &["validate"])?.arg(folder.join("manifest.json")))?;
    run(npm_tool("mcpb", &["pack"])?.args([folder, bundle]))
}
