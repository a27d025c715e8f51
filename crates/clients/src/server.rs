//! The servers that a config names.

use oriel_mask::{is_secret_name, scrub_server_url};

use crate::Launch;
use crate::tree::{Lines, Node};

/// The keys under which clients list servers.
const LISTS: [&str; 4] = ["mcpServers", "servers", "context_servers", "mcp_servers"];

/// One entry in a config's list of servers.
#[derive(Debug)]
pub struct Server {
    pub name: String,
    /// The one project that it applies to, in Claude Code's own file.
    pub project: Option<String>,
    pub kind: Kind,
}

/// How a client reaches a server.
#[derive(Debug)]
pub enum Kind {
    Stdio(Launch),
    Http(Remote),
    /// Why it can be neither tapped nor proxied.
    Unusable(String),
}

/// A server that is reached by URL.
#[derive(Debug)]
pub struct Remote {
    /// Without its secrets.
    pub url: String,
    pub sign_in: SignIn,
}

/// How a client proves itself to a remote server, as far as the config tells.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SignIn {
    /// The config holds a credential, which a proxy passes on.
    Header,
    OAuth,
    /// Clients find out from the server's first 401.
    Unknown,
}

impl Server {
    /// Its name for people, with its project if it has one.
    pub fn label(&self) -> String {
        self.project
            .as_ref()
            .map_or_else(|| self.name.clone(), |project| format!("{} (in {project})", self.name))
    }
}

pub(crate) fn all(text: &str, root: &Node) -> Vec<Server> {
    // VS Code's settings.json has them below `mcp`.
    let shared = [Some(root), root.get("mcp")].into_iter().flatten().map(|scope| (None, scope));
    let projects = root.get("projects").into_iter().flat_map(Node::members).map(|it| (Some(&it.0), &it.1));
    let (lines, mut servers) = (Lines::of(text), Vec::new());
    for (project, scope) in shared.chain(projects) {
        let entries = LISTS.iter().filter_map(|key| scope.get(key)).flat_map(Node::members);
        // A text among the entries is somebody's comment.
        for (name, entry) in entries.filter(|(_, entry)| entry.text().is_none()) {
            servers.push(Server {
                name: name.clone(),
                project: project.cloned(),
                kind: kind(text, &lines, entry),
            });
        }
    }
    servers
}

fn kind(text: &str, lines: &Lines, entry: &Node) -> Kind {
    let url = ["httpUrl", "url", "serverUrl"].iter().find_map(|key| entry.get(key)?.text());
    let is_remote = entry.get("type").and_then(Node::text).is_some_and(|it| it != "stdio");
    match (entry.get("command"), url) {
        (command, Some(url)) if is_remote || command.is_none() => {
            Kind::Http(Remote { url: scrub_server_url(url), sign_in: sign_in(entry) })
        }
        (Some(command), _) => Launch::read(text, lines, entry).map_or_else(
            |why| Kind::Unusable(format!("line {}: {why}", lines.at(command.span.start).number)),
            Kind::Stdio,
        ),
        (None, _) => Kind::Unusable("it has no command or URL".into()),
    }
}

fn sign_in(entry: &Node) -> SignIn {
    let has_any = |keys: &[&str]| keys.iter().any(|key| entry.get(key).is_some());
    let mut headers = ["headers", "http_headers", "env_http_headers"]
        .into_iter()
        .filter_map(|key| entry.get(key))
        .flat_map(Node::members);
    if has_any(&["bearer_token_env_var"]) || headers.any(|(name, _)| is_secret_name(name)) {
        SignIn::Header
    } else if has_any(&["oauth", "auth"]) {
        SignIn::OAuth
    } else {
        SignIn::Unknown
    }
}
