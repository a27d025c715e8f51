//! Oriel's prompts as Agent Skills, for agents that load those by themselves and prompts only when told to.

use std::path::PathBuf;

use anyhow::Result;
use oriel_tool::{Listing, Options, Prompt, Toolbox};
use serde_json::Value;

use super::project::Project;
use super::render::write_file;
use crate::terminal::Output;

const HOW_TO_CALL: &str = "Each call below is a tool of Oriel's MCP server, `oriel mcp`, with its arguments. If a tool \
    is not listed, `find_tools` says how to run it.";

#[derive(clap::Args)]
pub struct Skills {
    /// Where your agent looks for skills, such as .claude/skills [default: only list them]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    #[command(flatten)]
    project: Project,
}

impl Skills {
    pub fn run(self) -> Result<()> {
        // A skill outlives the listing of any one server, so it names each tool itself.
        let listing = Listing::Groups(vec!["all".into()]);
        let toolbox = self.project.open_with(Options { listing, ..Options::default() })?;
        let mut out = Output::new();
        for prompt in toolbox.prompts() {
            let name = format!("oriel-{}", prompt.name);
            let Some(folder) = &self.folder else {
                out.text(&format!("{name}: {}", prompt.title))?;
                continue;
            };
            let file = folder.join(&name).join("SKILL.md");
            write_file(&file, skill(&toolbox, prompt, &name).as_bytes())?;
            out.text(&format!("Wrote {}", file.display()))?;
        }
        out.flush()
    }
}

fn skill(toolbox: &Toolbox, prompt: &Prompt, name: &str) -> String {
    let Prompt { title, description, argument: (argument, meaning), .. } = prompt;
    // A JSON string is a YAML one.
    let summary = Value::from(format!("{title}, with Oriel. {description}"));
    let steps = toolbox.render_prompt(prompt, None);
    format!(
        "---\nname: {name}\ndescription: {summary}\n---\n\n# {title}\n\n{HOW_TO_CALL}\n\n{steps}\n\n\
         The user may give `{argument}`. {meaning}\n"
    )
}
