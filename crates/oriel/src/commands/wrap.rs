//! `oriel wrap` and `oriel unwrap`.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use oriel_clients::{CLIENTS, Change, ConfigFile, Kind, Place, Remote, Server, SignIn, Tap};
use oriel_mask::MASK;
use oriel_store::{Home, nearest};

use super::project::utf8;
use crate::terminal::{Cell, Output, counted, style, tell};

pub const BRIDGE_LIMITS: &str = "A recording of the bridge has every MCP message, but not the HTTP headers and status \
    codes, the sign-in, or your client's own OAuth.";

#[derive(clap::Args)]
pub struct Wrap {
    /// The servers, by their names in the config [default: all]
    #[arg(value_name = "SERVER")]
    servers: Vec<String>,
    /// Change this config file [default: those of every client that is found]
    #[arg(long = "file", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Change only this client's files, such as claude-code, cursor or vscode
    #[arg(long, value_name = "NAME", conflicts_with = "files", value_parser = parse_client)]
    client: Option<&'static str>,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    /// Show the changes, and make none
    #[arg(long)]
    dry_run: bool,
}

/// What to do to the chosen servers.
struct Job<'a> {
    /// `None` takes taps out.
    tap: Option<Tap>,
    names: &'a [String],
}

impl Wrap {
    pub fn wrap(self) -> Result<()> {
        self.run(&Job { tap: Some(own_tap()?), names: &self.servers })
    }

    pub fn unwrap(self) -> Result<()> {
        self.run(&Job { tap: None, names: &self.servers })
    }

    fn run(&self, job: &Job<'_>) -> Result<()> {
        let (mut files, mut failures) = (Vec::new(), Vec::new());
        for place in self.places()? {
            match ConfigFile::read(&place.path) {
                Ok(file) => files.push((place, file)),
                Err(error) => failures.push(format!("cannot read {}: {error:#}", place.path.display())),
            }
        }
        let outcome = job.check_names(&files).and_then(|()| self.change(job, &files, &mut failures));
        failures.extend(outcome.err().map(|error| format!("{error:#}")));
        ensure!(failures.is_empty(), "{}", failures.join("\noriel: "));
        Ok(())
    }

    fn change(&self, job: &Job<'_>, files: &[(Place, ConfigFile)], failures: &mut Vec<String>) -> Result<()> {
        let mut out = Output::new();
        let mut planned = Vec::new();
        for (place, file) in files {
            let changes = job.changes(file);
            job.show(&mut out, place, file, &changes)?;
            planned.extend((!changes.is_empty()).then_some((place, changes)));
        }
        let count = planned.iter().map(|(_, changes)| changes.len() as u64).sum();
        let summary = format!("{} in {}", counted(count, "server"), counted(planned.len() as u64, "file"));
        let verb = if job.tap.is_some() { "Wrap" } else { "Unwrap" };
        if count == 0 {
            out.text(&format!("Nothing to {}.", verb.to_lowercase()))?;
            return out.flush();
        }
        if job.tap.as_ref().is_some_and(|tap| tap.oriel.contains("_npx")) {
            out.warning("This binary is in npx's cache, and the servers stop starting when npm clears it. Install Oriel first.")?;
        }
        if self.dry_run {
            out.text(&format!("Would {} {summary}. Nothing was changed.", verb.to_lowercase()))?;
            return out.flush();
        }
        out.flush()?;
        if !self.yes && !agrees(&format!("{verb} {summary}?"))? {
            tell("Nothing was changed.");
            return Ok(());
        }

        let mut has_written = false;
        for (place, shown) in &planned {
            let path = place.path.display();
            match job.write(place, shown) {
                Ok(backup) => {
                    has_written = true;
                    out.text(&format!("Changed {path}; its backup is {}", backup.display()))?;
                }
                Err(error) => failures.push(format!("cannot change {path}: {error:#}")),
            }
        }
        if has_written {
            let next = if job.tap.is_some() {
                " Use it as before. Then `oriel check` says what is wrong, and `oriel calls` and `oriel serve` show its traffic."
            } else {
                ""
            };
            out.text(&format!("Restart your client, or reload its servers.{next}"))?;
        }
        out.flush()
    }

    fn places(&self) -> Result<Vec<Place>> {
        if !self.files.is_empty() {
            let named = |path: &PathBuf| Place { client: None, path: path.clone(), is_in_project: false };
            let mut seen = HashSet::new();
            let is_new = |path: &&PathBuf| path.canonicalize().map_or(true, |real| seen.insert(real));
            return Ok(self.files.iter().filter(is_new).map(named).collect());
        }
        let mut places = oriel_clients::find(&std::env::current_dir()?);
        places.retain(|place| self.client.is_none() || place.client == self.client);
        let clients = self.client.map_or_else(|| CLIENTS.join(", "), String::from);
        ensure!(!places.is_empty(), "found no config of {clients}. Name one with --file");
        Ok(places)
    }
}

impl Job<'_> {
    fn check_names(&self, files: &[(Place, ConfigFile)]) -> Result<()> {
        let mut known: Vec<&str> = files.iter().flat_map(|it| &it.1.servers).map(|it| &*it.name).collect();
        known.sort_unstable();
        known.dedup();
        let Some(name) = self.names.iter().find(|name| !known.contains(&name.as_str())) else {
            return Ok(());
        };
        match nearest(name, &known) {
            Some(near) => bail!("no config has a server \"{name}\". Did you mean {near}?"),
            None if known.is_empty() => bail!("no config has a server \"{name}\", or any other"),
            None => bail!("no config has a server \"{name}\". They have {}", known.join(", ")),
        }
    }

    fn chosen<'f>(&self, file: &'f ConfigFile) -> impl Iterator<Item = &'f Server> {
        file.servers.iter().filter(|server| self.names.is_empty() || self.names.contains(&server.name))
    }

    fn changes<'f>(&self, file: &'f ConfigFile) -> Vec<(&'f Server, Change)> {
        let change = |server: &Server| match (&server.kind, &self.tap) {
            (Kind::Stdio(launch), Some(_))
                if launch.is_oriel() && !launch.is_wrapped() && self.names.is_empty() =>
            {
                None
            }
            (Kind::Stdio(launch), Some(tap)) => launch.wrap(&file.text, &server.name, tap),
            (Kind::Stdio(launch), None) => launch.unwrap(&file.text),
            _ => None,
        };
        self.chosen(file).filter_map(|server| Some((server, change(server)?))).collect()
    }

    /// Reads the file again: a running client may have saved it while the user was deciding.
    fn write(&self, place: &Place, shown: &[(&Server, Change)]) -> Result<PathBuf> {
        let file = ConfigFile::read(&place.path)?;
        let changes = self.changes(&file);
        ensure!(
            changes.iter().map(|it| &it.1.after).eq(shown.iter().map(|it| &it.1.after)),
            "its servers have changed since they were shown; try again"
        );
        let text = oriel_clients::apply(&file.text, changes.iter().map(|it| &it.1));
        file.replace(&text, &Home::from_env()?.folder("backups")?)
    }

    fn show(
        &self,
        out: &mut Output,
        place: &Place,
        file: &ConfigFile,
        changes: &[(&Server, Change)],
    ) -> Result<()> {
        let is_changed = |server: &&Server| changes.iter().any(|it| std::ptr::eq(it.0, *server));
        let others: Vec<_> = self.chosen(file).filter(|it| self.tap.is_some() && !is_changed(it)).collect();
        if changes.is_empty() && others.is_empty() {
            return Ok(());
        }
        let client = place.client.map(|client| format!("  {client}")).unwrap_or_default();
        out.cell(&Cell::new(place.path.display(), style::STRONG).followed_by(client, style::DIM))?;
        for (server, change) in changes {
            out.note(&format!("@@ line {}: {}", change.line, server.label()))?;
            out.cell(&Cell::new(format!("- {}", shell_line(&change.before)), style::BAD))?;
            out.cell(&Cell::new(format!("+ {}", shell_line(&change.after)), style::GOOD))?;
        }
        for server in others {
            let why = match &server.kind {
                Kind::Stdio(launch) if launch.is_wrapped() => "already wrapped".into(),
                Kind::Stdio(_) => "Oriel's own server, which is wrapped only when you name it".into(),
                Kind::Http(remote) => advice(&server.name, remote),
                Kind::Unusable(why) => format!("left as it is: {why}"),
            };
            format!("{}: {why}", server.label())
                .lines()
                .try_for_each(|line| out.text(&format!("  {line}")))?;
        }
        if place.is_in_project && self.tap.is_some() && !changes.is_empty() {
            out.note("  The tap's path is this machine's: run `oriel unwrap` before you commit this file.")?;
        }
        out.text("")
    }
}

fn own_tap() -> Result<Tap> {
    let home = Home::from_env()?.chosen_path().map(utf8);
    Ok(Tap { oriel: utf8(&std::env::current_exe()?)?, home: home.transpose()? })
}

/// How to record an HTTP server.
fn advice(name: &str, Remote { url, sign_in }: &Remote) -> String {
    let proxy =
        format!("run this, and give your client the URL that it prints:\n    {}", proxy_line(name, url));
    let bridge =
        format!("make this stdio bridge its command:\n    {}\n  {BRIDGE_LIMITS}", bridge_line(name, url));
    let mut advice = match sign_in {
        SignIn::Header => format!("an HTTP server. To record it, {proxy}"),
        SignIn::OAuth => {
            format!("an HTTP server behind OAuth, which no proxy can pass. To record it, {bridge}")
        }
        SignIn::Unknown => format!(
            "an HTTP server. To record it, {proxy}\n  If it signs in with OAuth (`oriel doctor URL` tells), {bridge}"
        ),
    };
    if url.contains(MASK) {
        advice += &format!("\n  In place of {MASK}, write what your config has.");
    }
    advice
}

pub fn proxy_line(name: &str, url: &str) -> String {
    shell_line(&["oriel", "proxy", url, "--name", name])
}

/// A client runs this one, and has neither the shell's PATH nor its ORIEL_HOME.
pub fn bridge_line(name: &str, url: &str) -> String {
    let mut words = own_tap().unwrap_or_else(|_| Tap { oriel: "oriel".into(), home: None }).words(name, true);
    words.extend(["npx", "-y", "mcp-remote", url].map(String::from));
    shell_line(&words)
}

pub fn shell_line(words: &[impl AsRef<str>]) -> String {
    let quoter = shlex::Quoter::new().allow_nul(true);
    quoter.join(words.iter().map(AsRef::as_ref)).unwrap_or_default()
}

fn agrees(question: &str) -> Result<bool> {
    write!(io::stderr(), "{question} [y/N] ")?;
    let Some(answer) = io::stdin().lines().next().transpose()? else {
        tell("");
        bail!("got no answer, so nothing was changed. Use --yes to go ahead unasked");
    };
    Ok(["y", "yes"].contains(&&*answer.trim().to_lowercase()))
}

fn parse_client(text: &str) -> Result<&'static str> {
    let letters = |name: &str| name.to_lowercase().replace([' ', '-', '_'], "").replace("cli", "");
    let client = CLIENTS.into_iter().find(|client| letters(client) == letters(text));
    client.with_context(|| {
        format!("the clients are {}", CLIENTS.map(|it| it.to_lowercase().replace(' ', "-")).join(", "))
    })
}
