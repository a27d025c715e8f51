//! The workspace's projects and versions, from angular.json, Nx's project.json and package.json.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::Model;
use crate::paths;

const PACKAGES: [&str; 7] =
    ["@angular/cli", "@angular/ssr", "@ngrx/store", "@ngrx/signals", "nx", "rxjs", "zone.js"];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Build<'p> {
    name: &'p str,
    angular_version: Option<&'p str>,
    typescript_version: Option<&'p str>,
    analog_version: Option<&'p str>,
    ssr: bool,
    built_at: Option<String>,
    packages: BTreeMap<&'static str, &'p str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Project<'p> {
    pub name: &'p str,
    project_type: Option<&'p str>,
    pub root: String,
    builder: Option<&'p str>,
    pub ssr: bool,
    built_at: Option<String>,
    /// Where the browser's files are built.
    #[serde(skip)]
    pub output: Option<String>,
    #[serde(skip)]
    pub config: &'p Value,
}

impl<'p> Model<'p> {
    pub(crate) fn build(&self) -> Build<'p> {
        let root = self.files.root;
        let version = |package| self.installed(package).or_else(|| self.version_of(package, root));
        let (manifest, projects) = (self.files.config(root, "package.json"), self.projects());
        let only = projects.first().filter(|_| projects.len() == 1).map(|it| it.name);
        Build {
            name: only.or_else(|| manifest?.json()["name"].as_str()).unwrap_or(paths::name(root)),
            angular_version: version("@angular/core"),
            typescript_version: version("typescript"),
            analog_version: version("@analogjs/platform").or_else(|| version("@analogjs/router")),
            ssr: projects.iter().any(|it| it.ssr) || self.analog_apps().iter().any(|app| app.has_ssr(self)),
            built_at: projects.iter().filter_map(|it| it.built_at.clone()).max(),
            packages: PACKAGES.into_iter().filter_map(|name| Some((name, version(name)?))).collect(),
        }
    }

    pub(crate) fn projects(&self) -> Vec<Project<'p>> {
        let mut projects = Vec::new();
        for file in self.files.listed.iter().filter(|file| file.path.ends_with(".json")) {
            if file.name() == "angular.json" {
                for (name, config) in file.json()["projects"].as_object().into_iter().flatten() {
                    let folder = paths::join(file.folder(), config["root"].as_str().unwrap_or(""));
                    projects.extend(
                        config.is_object().then(|| self.project(name, config, &folder, file.folder())),
                    );
                }
            } else if file.name() == "project.json" {
                let name = file.json()["name"].as_str().unwrap_or(paths::name(file.folder()));
                projects.push(self.project(
                    name,
                    file.json(),
                    file.folder(),
                    self.workspace_folder(file.folder()),
                ));
            }
        }
        projects
    }

    pub(crate) fn workspace_folder(&self, folder: &'p str) -> &'p str {
        let is_top =
            |it: &&str| ["nx.json", "angular.json"].iter().any(|name| self.files.config(it, name).is_some());
        paths::ancestors(folder).find(is_top).unwrap_or(folder)
    }

    fn project(&self, name: &'p str, config: &'p Value, folder: &str, workspace: &str) -> Project<'p> {
        let targets = config.get("architect").unwrap_or(&config["targets"]);
        let build = &targets["build"];
        let production = &build["configurations"]["production"];
        let option = |key: &str| production.get(key).unwrap_or(&build["options"][key]);
        let path = option("outputPath");
        let base = paths::join(
            workspace,
            path.as_str().or(path["base"].as_str()).unwrap_or(&format!("dist/{name}")),
        );
        let browser = paths::join(&base, path["browser"].as_str().unwrap_or("browser"));
        let output = [browser, base].into_iter().find(|it| std::path::Path::new(it).is_dir());
        Project {
            name,
            project_type: config["projectType"].as_str(),
            root: self.files.relative(folder),
            builder: build["builder"].as_str().or(build["executor"].as_str()),
            ssr: !matches!(option("ssr"), Value::Null | Value::Bool(false))
                || targets.get("server").is_some(),
            built_at: output.as_deref().and_then(modified_at),
            output,
            config,
        }
    }
}

pub fn modified_at(path: &str) -> Option<String> {
    let time = jiff::Timestamp::try_from(std::fs::metadata(path).ok()?.modified().ok()?).ok()?;
    Some(time.strftime("%FT%TZ").to_string())
}
