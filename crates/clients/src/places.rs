//! Where each client keeps its config, on Linux, macOS and Windows.

use std::collections::HashSet;
use std::env;
use std::path::{Path, PathBuf};

/// The clients whose configs are looked for, named as people know them.
pub const CLIENTS: [&str; 8] =
    ["Claude Code", "Claude Desktop", "Cursor", "VS Code", "Windsurf", "Codex", "Gemini CLI", "Zed"];

/// A config file, and whose it is.
#[derive(Debug, Clone)]
pub struct Place {
    /// `None` for a file that the user named.
    pub client: Option<&'static str>,
    pub path: PathBuf,
    /// It may be under version control.
    pub is_in_project: bool,
}

/// The files that exist, the user's before the project's. One that two paths lead to is listed once.
pub fn find(folder: &Path) -> Vec<Place> {
    let place = |is_in_project| move |(client, path)| Place { client: Some(client), path, is_in_project };
    let of_user = env::home_dir().into_iter().flat_map(|home| of_user(&home)).map(place(false));
    // Clients look upwards from their working folder, within a repository.
    let depth = folder.ancestors().position(|it| it.join(".git").exists()).unwrap_or(0);
    let of_project = folder.ancestors().take(depth + 1).flat_map(of_project).map(place(true));
    let mut seen = HashSet::new();
    of_user
        .chain(of_project)
        .filter(|it| it.path.canonicalize().is_ok_and(|real| seen.insert(real)))
        .collect()
}

fn of_user(home: &Path) -> Vec<(&'static str, PathBuf)> {
    let [claude_code, claude_desktop, cursor, vs_code, windsurf, codex, gemini, zed] = CLIENTS;
    let folder = |variable, default: &str| {
        env::var_os(variable).filter(|it| !it.is_empty()).map_or_else(|| home.join(default), PathBuf::from)
    };
    let (settings, zed_folder) = match env::consts::OS {
        "macos" => (home.join("Library/Application Support"), home.join(".config/zed")),
        "windows" => (folder("APPDATA", "AppData/Roaming"), folder("APPDATA", "AppData/Roaming").join("Zed")),
        _ => (folder("XDG_CONFIG_HOME", ".config"), folder("XDG_CONFIG_HOME", ".config").join("zed")),
    };
    let mut files = vec![
        (claude_code, folder("CLAUDE_CONFIG_DIR", "").join(".claude.json")),
        (claude_desktop, settings.join("Claude/claude_desktop_config.json")),
        (cursor, home.join(".cursor/mcp.json")),
        (windsurf, home.join(".codeium/windsurf/mcp_config.json")),
        (codex, folder("CODEX_HOME", ".codex").join("config.toml")),
        (gemini, home.join(".gemini/settings.json")),
        (zed, zed_folder.join("settings.json")),
    ];
    for user in ["Code", "Code - Insiders", "VSCodium"].map(|build| settings.join(build).join("User")) {
        let others = user.join("profiles").read_dir().into_iter().flatten().flatten();
        let mut profiles: Vec<PathBuf> = others.map(|entry| entry.path()).chain([user]).collect();
        profiles.sort();
        for profile in profiles {
            files.extend(["mcp.json", "settings.json"].map(|name| (vs_code, profile.join(name))));
        }
    }
    files
}

fn of_project(folder: &Path) -> [(&'static str, PathBuf); 7] {
    let [claude_code, _, cursor, vs_code, _, codex, gemini, zed] = CLIENTS;
    [
        (claude_code, ".mcp.json"),
        (cursor, ".cursor/mcp.json"),
        (vs_code, ".vscode/mcp.json"),
        (vs_code, ".vscode/settings.json"),
        (codex, ".codex/config.toml"),
        (gemini, ".gemini/settings.json"),
        (zed, ".zed/settings.json"),
    ]
    .map(|(client, file)| (client, folder.join(file)))
}
