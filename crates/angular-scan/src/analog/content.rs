//! Markdown content and its front matter.

use serde::Serialize;
use serde_json::Value;
use yaml_rust2::{Yaml, YamlLoader};

use super::App;
use crate::files::File;
use crate::{Location, Model};

/// YAML's aliases multiply, and its loader recurses.
const MAX_ALIASES: usize = 16;
const MAX_FRONT_MATTER_BYTES: usize = 64 << 10;

#[derive(Serialize)]
pub struct Content {
    pub slug: String,
    pub route: Option<String>,
    pub frontmatter: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(flatten)]
    pub location: Location,
}

impl<'p> App<'p> {
    pub fn content_files(&self, model: &Model<'p>) -> Vec<(&'p File, &'p str)> {
        let files =
            [self.files(model, "src/content"), self.added_files(model, "additionalContentDirs")].concat();
        files.into_iter().filter(|(_, path)| path.ends_with(".md")).collect()
    }

    pub fn content(&self, model: &Model<'p>) -> Vec<Content> {
        let urls: rustc_hash::FxHashMap<_, _> =
            self.pages(model).into_iter().map(|page| (&page.file.path, page.url)).collect();
        let read = |(file, _): (&'p File, &str)| {
            let parsed = front_matter(file.text());
            let frontmatter = parsed.clone().unwrap_or_default();
            Content {
                slug: frontmatter["slug"].as_str().unwrap_or(file.name().trim_end_matches(".md")).into(),
                route: urls.get(&file.path).cloned(),
                frontmatter,
                error: parsed.err(),
                location: model.location(file, 0),
            }
        };
        self.content_files(model).into_iter().map(read).collect()
    }
}

fn front_matter(text: &str) -> Result<Value, String> {
    let Some(rest) = text.strip_prefix("---").filter(|rest| rest.starts_with(['\r', '\n'])) else {
        return Ok(Value::Null);
    };
    let (yaml, _) = rest.split_once("\n---").ok_or("the front matter has no closing ---")?;
    let aliases = if yaml.contains('&') {
        yaml.split([' ', '[', ',']).filter(|word| word.starts_with('*')).count()
    } else {
        0
    };
    if yaml.len() > MAX_FRONT_MATTER_BYTES || aliases > MAX_ALIASES {
        return Err(format!("the front matter is over 64 KiB, or has over {MAX_ALIASES} aliases"));
    }
    Ok(YamlLoader::load_from_str(yaml)
        .map_err(|error| error.to_string())?
        .first()
        .map(to_json)
        .unwrap_or_default())
}

fn to_json(yaml: &Yaml) -> Value {
    let key = |key: &Yaml| key.as_str().map_or_else(|| to_json(key).to_string(), String::from);
    match yaml {
        Yaml::String(text) => text.as_str().into(),
        Yaml::Integer(number) => (*number).into(),
        Yaml::Real(_) => yaml.as_f64().into(),
        Yaml::Boolean(value) => (*value).into(),
        Yaml::Array(items) => items.iter().map(to_json).collect(),
        Yaml::Hash(fields) => fields.iter().map(|(name, value)| (key(name), to_json(value))).collect(),
        _ => Value::Null,
    }
}
