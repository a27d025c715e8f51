//! `oriel.config.json`. It fails closed: anything that is not understood stops the command.

mod core;

use std::any::Any;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub(crate) use self::core::Core;
pub use self::core::Limits;
use crate::Registry;
use crate::json::{self, Step, Typed};
use crate::schema::{Problem, Schema, settle_integers};

/// The name of a project's config file.
pub const CONFIG_FILE: &str = "oriel.config.json";
const MAX_FILE_BYTES: u64 = 16 << 20;

type Parsed = Arc<dyn Any + Send + Sync>;

/// A top-level key that a crate owns. Its type's doc comments become the published schema's.
pub struct Section {
    key: &'static str,
    schema: Box<dyn Fn() -> Schema + Send + Sync>,
    parse: fn(&'static str, &Value) -> Result<Parsed, Problem>,
}

impl Section {
    /// The top-level `key`, read as a `T`. Its schema and descriptions come from `T` too.
    pub fn new<T: DeserializeOwned + JsonSchema + Send + Sync + 'static>(key: &'static str) -> Self {
        let parse = |key: &'static str, value: &Value| {
            Ok(Arc::new(deserialize::<T>(value, json::Path::default().with(Step::Key(key.into())))?)
                as Parsed)
        };
        Self { key, schema: Box::new(Schema::of::<T>), parse }
    }

    /// With a schema that has more than its type knows, such as names from another crate.
    pub fn amended(self, amend: impl Fn(&mut Value) + Send + Sync + 'static) -> Self {
        let schema = move || {
            let mut schema = (self.schema)();
            amend(&mut schema.json);
            schema
        };
        Self { key: self.key, schema: Box::new(schema), parse: self.parse }
    }
}

/// A project's checked config. The default stands for having no file.
#[derive(Default)]
pub struct Config {
    file: Option<PathBuf>,
    written: Value,
    pub(crate) core: Core,
    sections: Vec<Parsed>,
}

impl Config {
    /// Reads `named`, which must exist, or else the root's own file, if it has one.
    pub fn load(registry: &Registry, root: &Path, named: Option<&Path>) -> Result<Self> {
        let file = named.map_or_else(|| Ok(root.join(CONFIG_FILE)), std::path::absolute)?;
        // A link that leads nowhere is an error, not the absence of config.
        if named.is_none() && file.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound)
        {
            return Ok(Self::default());
        }
        let read = || {
            anyhow::ensure!(file.metadata()?.len() <= MAX_FILE_BYTES, "it is larger than 16 MiB");
            Self::parse(registry, &oriel_os::text::read(&file)?)
        };
        let config = read().with_context(|| format!("cannot use the config {}", file.display()))?;
        Ok(Self { file: Some(file), ..config })
    }

    /// The file that was read, if any.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// A crate's [`Section`], or its default if the file does not have it.
    pub fn section<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.sections.iter().find_map(|section| section.clone().downcast().ok()).unwrap_or_default()
    }

    /// The `limits` section, with defaults for what is not set.
    pub fn limits(&self) -> &Limits {
        &self.core.limits
    }

    fn parse(registry: &Registry, text: &str) -> Result<Self> {
        let typed = Typed::parse(text)?;
        let Some(value) = typed.value() else { return Ok(Self::default()) };
        Self::of(registry, value, |problem| format!("line {}: {problem}", typed.line_of(&problem.path)))
    }

    /// With a program's own keys laid over the file's.
    pub(crate) fn overridden(mut self, registry: &Registry, keys: &Value) -> Result<Self> {
        lay_over(&mut self.written, keys);
        let config = Self::of(registry, self.written, |problem| problem.to_string());
        Ok(Self { file: self.file, ..config.context("cannot use the options")? })
    }

    fn of(registry: &Registry, mut value: Value, locate: impl Fn(Problem) -> String) -> Result<Self> {
        let schema = Schema::new(registry.config_schema());
        settle_integers(&schema.json, &mut value);
        let problems: Vec<String> = schema.problems(&value, false).into_iter().map(&locate).collect();
        if !problems.is_empty() {
            bail!("{}", problems.join("\n"));
        }
        let present = registry.sections.iter().filter_map(|it| Some((it.parse)(it.key, value.get(it.key)?)));
        let parsed = present.collect::<Result<_, _>>().and_then(|sections| {
            let core = deserialize(&value, json::Path::default())?;
            Ok(Self { file: None, written: value, core, sections })
        });
        parsed.map_err(|problem| anyhow!(locate(problem)))
    }
}

/// Lists are joined, so that naming one more secret unmasks none of the file's.
fn lay_over(under: &mut Value, over: &Value) {
    match (under, over) {
        (Value::Object(under), Value::Object(over)) => {
            over.iter().for_each(|(key, value)| lay_over(under.entry(key).or_insert(Value::Null), value));
        }
        (Value::Array(under), Value::Array(over)) => under.extend_from_slice(over),
        (under, over) => *under = over.clone(),
    }
}

impl Registry {
    /// The JSON Schema of `oriel.config.json`.
    pub fn config_schema(&self) -> Value {
        let mut schema = Core::schema(self);
        for section in &self.sections {
            let Schema { description, json: mut own, .. } = (section.schema)();
            own["description"] = json!(description);
            schema["properties"][section.key] = own;
        }
        schema
    }
}

fn deserialize<T: DeserializeOwned>(value: &Value, at: json::Path) -> Result<T, Problem> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let below = error.path().to_string().parse::<json::Path>().unwrap_or_default();
        Problem {
            path: at.steps().iter().chain(below.steps()).cloned().collect(),
            why: error.inner().to_string(),
        }
    })
}
