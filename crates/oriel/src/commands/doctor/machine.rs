//! The browser, the store, the ports, the project and the clients' configs. Nothing is started, and
//! nothing changed but that a damaged store is set aside, as by any reader.

use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;

use anyhow::{Context, Result};
use oriel_clients::{CLIENTS, ConfigFile, Kind, Launch, Server, SignIn};
use oriel_mask::Masker;
use oriel_store::{Filter, Home, SetAside, Store, units};
use oriel_tool::{Options, running};

use super::{Check, Status};
use crate::commands::project::Project;
use crate::commands::wrap::{bridge_line, proxy_line, shell_line};
use crate::terminal::counted;

pub fn examine(project: &Project) -> Result<Vec<Check>> {
    let home = Home::from_env()?;
    let failed = |check| move |error: anyhow::Error| Status::Error.of(check, format!("{error:#}"));
    let mut checks = vec![browser(), store(&home).unwrap_or_else(failed("store"))];
    checks.extend(kept_files(&home));
    checks.extend(ports(&home));
    checks.push(config(project).unwrap_or_else(failed("project")));
    checks.extend(clients(&std::path::absolute(project.given_root().unwrap_or_else(|| ".".into()))?));
    Ok(checks)
}

fn browser() -> Check {
    match oriel_browser::find() {
        Ok(path) => Status::Ok.of("browser", path.display().to_string()),
        Err(error @ oriel_browser::Error::NotFound) => Status::Warning
            .of("browser", error.to_string())
            .fix("Only rendering panels and driving Angular pages need one."),
        Err(error) => Status::Error.of("browser", error.to_string()),
    }
}

fn store(home: &Home) -> Result<Check> {
    let (file, limit) = (home.store_file(), units::show_size(oriel_store::max_store_size()?));
    let folder = home.path().ancestors().find(|it| it.exists()).unwrap_or(home.path());
    tempfile::tempfile_in(folder).with_context(|| format!("cannot write in {}", folder.display()))?;
    if !file.exists() {
        return Ok(Status::Ok.of("store", format!("{}: nothing has been recorded yet", file.display())));
    }
    Home::private_file().open(&file).with_context(|| format!("cannot write {}", file.display()))?;
    let store = Store::open(home.clone(), Masker::default())?;
    let sessions = counted(store.session_ids(&Filter::default(), None, usize::MAX)?.len() as u64, "session");
    let size = units::show_size(store.size()?);
    Ok(Status::Ok.of("store", format!("{}: {sessions}, {size} of {limit}", file.display())))
}

/// What takes room beside the store, and only a person deletes.
fn kept_files(home: &Home) -> Vec<Check> {
    let size_of = |folder: &Path| {
        let files = folder.read_dir().into_iter().flatten().flatten();
        files.filter_map(|file| file.metadata().ok()).map(|about| about.len()).sum::<u64>()
    };
    let advice = |folder: &Path| {
        format!("{} holds {}, until you delete it.", folder.display(), units::show_size(size_of(folder)))
    };
    let damaged = SetAside::all(home).into_iter();
    let damaged = damaged.map(|it| Status::Warning.of("store", it.to_string()).fix(advice(it.folder())));
    let others = ["exports", "backups"].map(|name| home.path().join(name));
    damaged
        .chain(others.iter().filter(|it| size_of(it) > 0).map(|it| Status::Info.of("store", advice(it))))
        .collect()
}

fn ports(home: &Home) -> Vec<Check> {
    let servers = running::servers(home);
    let serving = |it: &running::RunningServer| format!("oriel serve is at {} (process {})", it.url, it.pid);
    let mut checks: Vec<Check> = servers.iter().map(|it| Status::Ok.of("ports", serving(it))).collect();
    let defaults = [(oriel_server::DEFAULT_PORT, "serve"), (oriel_angular_live::DEFAULT_PORT, "serve --app")];
    for (port, user) in defaults.into_iter().filter(|(port, _)| servers.iter().all(|it| it.port != *port)) {
        checks.push(match TcpListener::bind((Ipv4Addr::LOCALHOST, port)) {
            Ok(_) => Status::Ok.of("ports", format!("{port} is free for oriel {user}")),
            Err(error) => {
                Status::Info.of("ports", format!("{port}: {error}; oriel {user} will pick another"))
            }
        });
    }
    checks
}

fn config(project: &Project) -> Result<Check> {
    let context = project.open_with(Options::default())?.context();
    let kind = if oriel_angular_scan::is_angular(context.root()) { "an" } else { "not an" };
    let config =
        context.config().file().map_or("no config file".into(), |it| format!("config {}", it.display()));
    Ok(Status::Ok.of("project", format!("{}: {kind} Angular project, {config}", context.root().display())))
}

fn clients(folder: &Path) -> Vec<Check> {
    let mut checks = Vec::new();
    let places = oriel_clients::find(folder);
    for place in &places {
        let (client, path) = (place.client.unwrap_or_default(), place.path.display());
        match ConfigFile::read(&place.path) {
            Ok(file) => {
                checks.push(
                    Status::Ok
                        .of(client, format!("{path}: {}", counted(file.servers.len() as u64, "server"))),
                );
                checks.extend(file.servers.iter().map(|it| server(client, it)));
            }
            Err(error) => checks.push(Status::Error.of(client, format!("cannot read {path}: {error:#}"))),
        }
    }
    let mut missing = CLIENTS.to_vec();
    missing.retain(|client| places.iter().all(|place| place.client != Some(client)));
    if !missing.is_empty() {
        checks.push(Status::Info.of("clients", format!("found no config of {}", missing.join(", "))));
    }
    checks
}

fn server(client: &'static str, server: &Server) -> Check {
    let say = |status: Status, what: &str| status.of(client, format!("  {}: {what}", server.label()));
    let wrap = shell_line(&["oriel", "wrap", &server.name]);
    match &server.kind {
        Kind::Stdio(launch) if launch.has_lost_its_tap() => {
            say(Status::Error, &format!("cannot start, since its tap {} is gone", launch.command()))
                .fix(format!("    {wrap}"))
        }
        Kind::Stdio(launch) if is_missing(launch) => {
            say(Status::Warning, &format!("its program {} is not found", launch.program()))
        }
        Kind::Stdio(launch) if launch.is_wrapped() => say(Status::Ok, "wrapped"),
        Kind::Stdio(launch) if launch.is_oriel() => say(Status::Ok, "Oriel's own server"),
        Kind::Stdio(_) => say(Status::Info, &format!("not wrapped; to record it, run {wrap}")),
        Kind::Http(remote) if remote.sign_in == SignIn::OAuth => say(
            Status::Info,
            &format!(
                "HTTP behind OAuth; to record it, make its command {}",
                bridge_line(&server.name, &remote.url)
            ),
        ),
        Kind::Http(remote) => {
            say(Status::Info, &format!("HTTP; to record it, run {}", proxy_line(&server.name, &remote.url)))
        }
        Kind::Unusable(why) => say(Status::Info, &format!("cannot be wrapped: {why}")),
    }
}

/// Only the client knows what its variables and relative paths stand for.
fn is_missing(launch: &Launch) -> bool {
    // Some clients expand it, and for the others no such program is there either.
    let in_home = launch.program().strip_prefix("~/").zip(std::env::home_dir());
    if let Some((below, home)) = in_home {
        return which::which(home.join(below)).is_err();
    }
    let program = launch.program();
    let path =
        launch.variable("PATH").map(Into::into).or_else(|| std::env::var_os("PATH")).unwrap_or_default();
    let is_relative = Path::new(program).is_relative() && program.contains(['/', '\\']);
    let has_variable = program.contains('$') || path.as_encoded_bytes().contains(&b'$');
    !is_relative && !has_variable && which::which_in(program, Some(path), ".").is_err()
}
