//! Names a server after its command, for as long as it has not named itself.

/// Words that run a server, and say nothing about it.
const RUNNERS: &[&str] = &[
    "sh", "bash", "zsh", "env", "exec", "npx", "npm", "pnpm", "yarn", "dlx", "bun", "bunx", "deno", "node",
    "tsx", "ts-node", "uv", "uvx", "pipx", "poetry", "python", "tool", "run", "docker", "podman", "java",
    "dotnet", "go", "cargo", "ruby", "start",
];
const FLAGS_WITH_VALUE: &[&str] = &[
    "-e",
    "--env",
    "--env-file",
    "-v",
    "--volume",
    "--mount",
    "--name",
    "--network",
    "-p",
    "--package",
    "--from",
    "--with",
    "--python",
    "--directory",
    "--project",
    "-r",
    "--require",
    "--import",
];
const SCRIPT_EXTENSIONS: &[&str] = &["js", "mjs", "cjs", "ts", "mts", "py", "sh", "rb", "jar", "dll"];
const GENERIC: &[&str] = &[
    "", ".", "..", "index", "main", "__main__", "server", "app", "cli", "dist", "build", "out", "src", "lib",
    "bin",
];

pub(super) fn from_command(command: &[String], cwd: &str) -> String {
    let program = command.first().map_or("server", |program| file_name(program));
    let is_shell = program.ends_with("sh");
    let mut words = command.iter().flat_map(|arg| arg.split(move |c| is_shell && c == ' '));
    while let Some(word) = words.next() {
        let is_runner =
            RUNNERS.contains(&file_name(word).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'));
        if FLAGS_WITH_VALUE.contains(&word) {
            words.next();
        } else if !is_runner && !word.starts_with('-') && (!word.contains('=') || word.contains("==")) {
            let folders = cwd.rsplit('/').filter(|_| !word.starts_with('/'));
            let name = word
                .rsplit('/')
                .map(without_version_or_extension)
                .chain(folders)
                .find(|it| !GENERIC.contains(it));
            let is_word = |name: &&str| name.chars().all(|c| c.is_alphanumeric() || "-_. ".contains(c));
            return name.filter(is_word).unwrap_or(program).to_owned();
        }
    }
    program.to_owned()
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn without_version_or_extension(name: &str) -> &str {
    let name = name.trim_start_matches('@').split(['@', ':', '=']).next().unwrap_or(name);
    name.rsplit_once('.')
        .filter(|(_, extension)| SCRIPT_EXTENSIONS.contains(extension))
        .map_or(name, |(stem, _)| stem)
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_the_server_not_its_runner() {
        for (command, name) in [
            ("npx|-y|@modelcontextprotocol/server-filesystem@1.2|/tmp", "server-filesystem"),
            ("uvx|--python|3.12|mcp-server-git==0.6", "mcp-server-git"),
            ("/usr/bin/python3.12|-m|weather", "weather"),
            ("node|/home/me/notes/dist/index.js", "notes"),
            ("uv|run|server.py", "project"),
            ("docker|run|-i|-e|TOKEN|ghcr.io/github/github-mcp-server:latest", "github-mcp-server"),
            ("sh|-c|DEBUG=1 exec ./search --stdio", "search"),
            ("python3|-c|print(1)", "python3"),
        ] {
            let command: Vec<String> = command.split('|').map(String::from).collect();
            assert_eq!(super::from_command(&command, "/home/me/project"), name);
        }
    }
}
