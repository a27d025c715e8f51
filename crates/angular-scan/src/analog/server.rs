//! Nitro's endpoints and Analog's server functions.

use serde::Serialize;

use super::App;
use crate::eval::Value;
use crate::{Location, Model, paths};

pub const METHODS: [&str; 9] =
    ["get", "post", "put", "patch", "delete", "head", "options", "connect", "trace"];

#[derive(Serialize)]
pub struct Endpoint {
    /// `route` or `middleware`.
    pub kind: &'static str,
    pub method: String,
    pub url: String,
    #[serde(flatten)]
    pub location: Location,
}

#[derive(Serialize)]
pub struct ServerFunction<'p> {
    name: &'p str,
    method: String,
    pub id: String,
    #[serde(flatten)]
    location: Location,
}

impl<'p> App<'p> {
    pub fn api_prefix(&self, model: &Model<'p>) -> String {
        model.eval.text_at(&self.options, "apiPrefix").unwrap_or("api".into())
    }

    pub fn endpoints(&self, model: &Model<'p>) -> Vec<Endpoint> {
        let prefix = self.api_prefix(model);
        // Without a folder of the prefix's name, every route is served below the prefix.
        let has_own_folder = !self.files(model, &format!("src/server/routes/{prefix}")).is_empty();
        let base = if has_own_folder { String::new() } else { format!("/{prefix}") };
        let added = self
            .added_files(model, "additionalAPIDirs")
            .into_iter()
            .filter_map(|(file, path)| Some((file, path.strip_prefix("routes/")?)));
        let routes =
            self.files(model, "src/server/routes").into_iter().chain(added).filter_map(|(file, path)| {
                let stem = path.strip_suffix(".ts")?;
                let stem = stem.strip_suffix(".dev").or(stem.strip_suffix(".prod")).unwrap_or(stem);
                let (stem, method) =
                    stem.rsplit_once('.').filter(|(_, it)| METHODS.contains(it)).unwrap_or((stem, "any"));
                let stem = if paths::name(stem) == "index" { paths::parent(stem) } else { stem };
                let parts = stem.split('/').filter(|part| !part.is_empty() && !part.starts_with('('));
                let path: String = parts
                    .map(|part| {
                        format!(
                            "/{}",
                            part.replace("[...]", "**")
                                .replace("[...", "**:")
                                .replace('[', ":")
                                .replace(']', "")
                        )
                    })
                    .collect();
                let url = Some(format!("{base}{path}")).filter(|url| !url.is_empty()).unwrap_or("/".into());
                Some(Endpoint {
                    kind: "route",
                    method: method.to_uppercase(),
                    url,
                    location: model.location(file, 0),
                })
            });
        let middleware =
            self.files(model, "src/server/middleware").into_iter().filter(|(file, _)| file.is_script());
        let middleware = middleware.map(|(file, _)| Endpoint {
            kind: "middleware",
            method: "ANY".into(),
            url: "/**".into(),
            location: model.location(file, 0),
        });
        routes.chain(middleware).collect()
    }

    pub fn server_functions(&self, model: &Model<'p>) -> Vec<ServerFunction<'p>> {
        let functions = model.calls(|name| name == "serverFn").filter_map(|call| {
            let path =
                paths::below(&call.file.path, self.folder).filter(|path| path.ends_with(".server.ts"))?;
            let name =
                call.site.holder.as_deref().filter(|name| call.file.module().export(name).is_some())?;
            let config =
                call.arguments.first().filter(|_| call.arguments.len() > 1).map(|it| model.eval.value(it));
            let method = match config {
                None => "GET".into(),
                Some(Value::Record(it)) if it.get("~standard").is_none() => model
                    .eval
                    .text_at(&it, "method")
                    .unwrap_or(if it.get("input").is_some() { "POST" } else { "GET" }.into()),
                Some(_) => "POST".into(),
            };
            let digest = ring::digest::digest(&ring::digest::SHA256, format!("{path}#{name}").as_bytes());
            let id = digest.as_ref()[..8].iter().map(|byte| format!("{byte:02x}")).collect();
            Some(ServerFunction { name, method, id, location: model.locate(&call.term()) })
        });
        functions.collect()
    }
}
