use std::sync::LazyLock;

use oriel_store::About;
use oriel_wire::Channel;
use regex::Regex;

use super::*;

pub(super) const RULE: Rule = Rule {
    id: "surroundings",
    severity: Severity::Warning,
    finds: "A server that misses a file, variable or program which it would have in your shell",
    fix: "Build the path from the server's own file (import.meta.dirname, __file__), or give an absolute one: a client starts a server in a folder of its own choice.",
    spec: &[(Nov2024, TRANSPORTS, "stdio"), (Jul2026, STDIO, "")],
    start,
};

const PASS_VARIABLE: &str =
    "Set it under \"env\" in the client's config: a client passes on only a few of your shell's variables.";
const NAME_PROGRAM: &str =
    "Give the program's absolute path, or set PATH under \"env\" in the client's config.";
/// How much of a request is searched for a path that the client itself named.
const ASKED_BYTES: usize = 4096;

/// As Node, Python and Go say that something is not there. Each group is named for what it captures.
static MISSING: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
    Regex::new(
        r#"(?x)
          spawn(?:Sync)?\ (?<program>[\w.-]+)\ ENOENT
        | exec:\ "(?<program_go>[\w.-]+)":\ executable\ file\ not\ found
        | [Nn]o\ such\ file\ or\ directory(?::|,\ \w+)\ '(?<path>[^']+)'
        | cannot\ find\ the\ (?:file|path)\ specified:\ '(?<path_windows>[^']+)'
        | (?:open|stat)\ (?<path_go>\S+):\ no\ such\ file
        | (?:Cannot\ find\ module|can't\ open\ file)\ '(?<path_script>[^']+)'
        | ^KeyError:\ '(?<key>[A-Z][A-Z0-9_]+)'
        | (?i:env(?:ironment)?\ var(?:iable)?s?)\W+(?<variable>[A-Z][A-Z0-9]*_[A-Z0-9_]+)
        | (?<variable_first>[A-Z][A-Z0-9]*_[A-Z0-9_]+)\W+(?i:env(?:ironment)?\ var|(?:is\ not|must\ be)\ set)
        "#,
    )
});

fn start() -> Check {
    let mut asked = String::new();
    Box::new(move |look, findings| {
        let (spot, said) = match look.event {
            _ if !look.session.is_stdio() => return,
            Event::Message(Message { role: Role::Request(_), from: Side::Client, text, .. }) => {
                return text[..text.floor_char_boundary(ASKED_BYTES)].clone_into(&mut asked);
            }
            Event::Frame(spot, frame) if frame.channel == Channel::Stderr => {
                (spot, String::from_utf8_lossy(frame.bytes))
            }
            Event::Finished(call, spot, reply) if call.has_failed() => (spot, call.reason(reply).into()),
            _ => return,
        };
        if let Some((message, fix)) = missed(look, &said, &asked) {
            findings.add(look, spot, &message, || Draft::new(message.clone(), said.trim()).fix(fix));
        }
    })
}

/// What the server says that it lacks, if the way in which it was started is the cause.
fn missed(look: &Look<'_>, said: &str, asked: &str) -> Option<(String, &'static str)> {
    let pattern = MISSING.as_ref().ok()?;
    let found = pattern.captures(said)?;
    let (kind, name) =
        pattern.capture_names().flatten().find_map(|it| Some((it, found.name(it)?.as_str())))?;
    let about = &look.session.facts.about;
    let follows = |word: &str| look.known.stderr.after(0).iter().any(|line| line.contains(word));
    match kind {
        _ if asked.contains(name) => None,
        "key" if !follows("environ") => None,
        "key" | "variable" | "variable_first" => {
            let is_lacking = !about.env_names.is_empty() && !about.env_names.iter().any(|it| it == name);
            let message = format!("The server asks for the variable {name}, which the client did not pass");
            is_lacking.then_some((message, PASS_VARIABLE))
        }
        "program" | "program_go" => missed_program(about, name),
        // Python words both alike.
        "path" if !name.contains(['/', '.']) && follows("subprocess") => missed_program(about, name),
        _ => {
            let (path, cwd) = (relative(about, name, kind == "path_script")?, about.cwd.as_ref()?);
            let message =
                format!("The server did not find {path} in {cwd}, the folder where the client started it");
            Some((message, RULE.fix))
        }
    }
}

fn missed_program(about: &About, name: &str) -> Option<(String, &'static str)> {
    let path = about.path.as_ref()?;
    Some((
        format!("The server did not find the program {name} on the PATH that the client gave it: {path}"),
        NAME_PROGRAM,
    ))
}

/// A runtime names its script by the whole path, so that is looked for in the command.
fn relative<'a>(about: &'a About, path: &'a str, is_script: bool) -> Option<&'a str> {
    let is_relative = |path: &str| !path.starts_with(['/', '\\', '~']) && !path.contains(':');
    if !is_script {
        return Some(path).filter(|it| is_relative(it));
    }
    let rest = path.strip_prefix(about.cwd.as_deref()?)?.trim_start_matches(['/', '\\']);
    let is_it = |word: &&String| word.trim_start_matches("./").replace('\\', "/") == rest.replace('\\', "/");
    about.command.iter().find(is_it).map(String::as_str)
}
