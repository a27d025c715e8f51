//! How a config starts a stdio server.

use std::ops::Range;
use std::path::Path;

use oriel_mask::{KnownSecrets, scrub_command};

use crate::tree::{Line, Lines, Node, Syntax, Value};

/// The flags of `oriel tap` that always take a value.
const FLAGS_WITH_VALUE: [&str; 3] = ["--name", "--call-timeout", "--home"];

/// Programs that, in front of Oriel, do nothing but fetch or run it.
const LAUNCHERS: [&str; 11] = [
    "npx",
    "bunx",
    "pnpx",
    "uvx",
    "node",
    "bun",
    "npm exec",
    "pnpm dlx",
    "yarn dlx",
    "pipx run",
    "uv tool run",
];
const LAUNCHER_FLAGS_WITH_VALUE: [&str; 6] =
    ["-p", "--package", "--from", "--spec", "--python", "--registry"];

/// A server's command and environment, with where the command stands in the file, so that it can be edited.
#[derive(Debug)]
pub struct Launch {
    /// The command, then its arguments, each with where it is spelled.
    pub(crate) words: Vec<String>,
    pub(crate) spans: Vec<Range<usize>>,
    /// The list of arguments, with its brackets.
    pub(crate) list: Option<Range<usize>>,
    /// The command's.
    pub(crate) line: Line,
    pub(crate) syntax: Syntax,
    env: Vec<(String, String)>,
}

impl Launch {
    pub(crate) fn read(text: &str, lines: &Lines, entry: &Node) -> Result<Self, &'static str> {
        // Zed's older form is `command: { path, args, env }`.
        let nested = entry.get("command").filter(|command| command.get("path").is_some());
        let (holder, key) = nested.map_or((entry, "command"), |command| (command, "path"));
        let command = holder.get(key).filter(|it| it.text().is_some_and(|text| !text.trim().is_empty()));
        let (Some(command), Value::Table(table)) = (command, &holder.value) else {
            return Err("its command is not a program's name");
        };
        let (args, list) = match holder.get("args") {
            None => (&[][..], None),
            Some(Node { span, value: Value::List(args) }) => (&args[..], Some(span.clone())),
            Some(_) => return Err("its args are not a list"),
        };
        let nodes = || [command].into_iter().chain(args);
        let word = |node: &Node| node.text().unwrap_or(&text[node.span.clone()]).to_owned();
        let variables = holder.get("env").into_iter().flat_map(Node::members);
        let launch = Self {
            words: nodes().map(word).collect(),
            spans: nodes().map(|node| node.span.clone()).collect(),
            list,
            line: lines.at(command.span.start),
            syntax: table.syntax.clone(),
            env: variables.map(|(name, value)| (name.clone(), word(value))).collect(),
        };
        if is_command_line(&launch.words[0]) {
            return Err("its command is a whole command line; move the arguments into args");
        }
        Ok(launch)
    }

    /// What the client starts: Oriel, if the server is wrapped.
    pub fn command(&self) -> &str {
        &self.words[0]
    }

    /// The server's own program.
    pub fn program(&self) -> &str {
        &self.words[self.own_start().unwrap_or(0)]
    }

    /// From the server's own entry in the config. Of two with one name, the last counts.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.env.iter().rfind(|(key, _)| key == name).map(|(_, value)| &**value)
    }

    /// Whether the command already runs behind `oriel tap`.
    pub fn is_wrapped(&self) -> bool {
        self.own_start().is_some()
    }

    /// Whether the server is Oriel's own.
    pub fn is_oriel(&self) -> bool {
        self.after_oriel("mcp").is_some()
    }

    /// Where the server's own command starts, behind a tap.
    pub(crate) fn own_start(&self) -> Option<usize> {
        let mut index = self.after_oriel("tap")?;
        loop {
            let (word, next) = (self.words.get(index)?, self.words.get(index + 1));
            index += match &**word {
                "--" => return next.map(|_| index + 1),
                "--otlp" if next.is_some_and(|it| it.contains("://")) => 2,
                flag if FLAGS_WITH_VALUE.contains(&flag) => 2,
                flag if flag.starts_with('-') => 1,
                _ => return Some(index),
            };
        }
    }

    /// Where the tap starts, with its launcher. What comes before, such as `env A=1` or `docker run`, is the server's.
    pub(crate) fn tap_start(&self) -> Option<usize> {
        let oriel = self.after_oriel("tap")? - 2;
        Some((0..oriel).find(|&start| is_launcher(&self.words[start..oriel])).unwrap_or(oriel))
    }

    /// `words` without their secrets, or those of this server's environment.
    pub(crate) fn scrubbed(&self, words: &[String]) -> Vec<String> {
        let known = KnownSecrets::from_process(self.env.iter().cloned(), &[]);
        let scrub = |word: &String| String::from_utf8_lossy(&known.scrub(word.as_bytes())).into_owned();
        scrub_command(words).iter().map(scrub).collect()
    }

    /// The index after `oriel SUBCOMMAND`, be it run directly or by a launcher such as `npx -y`.
    fn after_oriel(&self, subcommand: &str) -> Option<usize> {
        let is_oriel = |word: &str| {
            word.rsplit(['/', '\\']).next().is_some_and(|it| it.starts_with("oriel"))
                || std::env::current_exe().is_ok_and(|own| own == Path::new(word))
        };
        let mut pairs = self.words.windows(2);
        pairs.position(|pair| pair[1] == subcommand && is_oriel(&pair[0])).map(|index| index + 2)
    }
}

/// A launcher and its flags, and nothing more.
fn is_launcher(words: &[String]) -> bool {
    let file = words[0].rsplit(['/', '\\']).next().unwrap_or_default();
    let program = file.split('.').next().unwrap_or_default();
    LAUNCHERS.iter().any(|launcher| {
        let length = launcher.split(' ').count();
        let given = [program].into_iter().chain(words[1..].iter().map(String::as_str));
        let is_flag =
            |pair: &[String]| pair[1].starts_with('-') || LAUNCHER_FLAGS_WITH_VALUE.contains(&&*pair[0]);
        launcher.split(' ').eq(given.take(length)) && words[length - 1..].windows(2).all(is_flag)
    })
}

/// Some clients split `npx -y server` themselves. The tap would look for a program of that name.
fn is_command_line(command: &str) -> bool {
    let Some((first, rest)) = command.trim().split_once(' ') else { return false };
    let has_arguments =
        !first.contains(['/', '\\']) || rest.split(' ').any(|it| it.starts_with(['-', '/', '.']));
    has_arguments && !Path::new(command).is_file()
}
