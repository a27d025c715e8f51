//! JSON Schemas for arguments and config: terse, closed to unknown keys, and with errors that say what to do.

mod effort;
mod graph;

use std::sync::OnceLock;

use indexmap::IndexSet;
use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::{ValidationError, Validator};
use oriel_store::nearest;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::{Map, Value, json};

use self::graph::Graph;
use crate::json::{Path, Step};

const MAX_PROBLEMS: usize = 20;

/// A JSON Schema, whose validator is compiled on first use.
#[derive(Debug)]
pub struct Schema {
    pub description: String,
    pub json: Value,
    validator: OnceLock<Result<Validator, String>>,
    graph: OnceLock<Graph>,
    /// What a mask hides may well be valid.
    excuses_masks: bool,
}

/// One place where a value breaks its schema.
#[derive(Debug)]
pub struct Problem {
    pub path: Path,
    pub why: String,
}

/// Why another program's schema cannot judge values.
#[derive(Debug)]
pub enum Unusable {
    Invalid(String),
    /// It may be valid, but has a dialect or a pattern that Oriel cannot run.
    Unsupported(String),
    /// It has this, which could make applying it take far too long.
    Costly(String),
}

impl Schema {
    /// Another program's schema, for masked values. It is read in the dialect that it names, or else as
    /// 2020-12. No `$ref` is fetched, and `format` only annotates.
    pub fn foreign(json: Value) -> Result<Self, Unusable> {
        if jsonschema::Draft::default().detect(&json) == jsonschema::Draft::Unknown {
            return Err(Unusable::Unsupported(format!("its dialect is {}", json["$schema"])));
        }
        let graph = effort::within_limits(&json).map_err(Unusable::Costly)?;
        let built = jsonschema::options().offline().should_validate_formats(false).build(&json);
        let validator = built.map_err(|error| {
            let path = Path::of_pointer(error.instance_path().as_str(), &json);
            let why =
                Problem { path, why: error.masked_with(brief(error.instance())).to_string() }.to_string();
            let is_unsure = matches!(error.kind(), Kind::Format { .. }) || is_masked(error.instance());
            if is_unsure { Unusable::Unsupported(why) } else { Unusable::Invalid(why) }
        })?;
        Ok(Self {
            validator: Ok(validator).into(),
            graph: graph.into(),
            excuses_masks: true,
            ..Self::new(json)
        })
    }

    /// With subschemas inlined. The doc comment of `T` becomes `description`, and is left out of `json`.
    pub fn of<T: JsonSchema>() -> Self {
        let settings =
            SchemaSettings::draft2020_12().with_transform(RecursiveTransform(tighten)).with(|settings| {
                // Some clients do not follow `$ref`.
                settings.inline_subschemas = true;
                settings.meta_schema = None;
            });
        let mut schema = settings.into_generator().into_root_schema_for::<T>();
        schema.remove("title");
        let description = schema.remove("description").and_then(|text| text.as_str().map(String::from));
        Self { description: description.unwrap_or_default(), ..Self::new(schema.to_value()) }
    }

    /// Takes the schema as it is. A fault in it shows only when it is first used.
    pub fn new(json: Value) -> Self {
        Self {
            description: String::new(),
            json,
            validator: OnceLock::new(),
            graph: OnceLock::new(),
            excuses_masks: false,
        }
    }

    /// With `null_is_absent`, a null is left for deserialization to judge.
    pub fn problems(&self, value: &Value, null_is_absent: bool) -> Vec<Problem> {
        effort::with_stack_for(value, || self.judge(value, null_is_absent))
    }

    /// Whether a client that also enforces `format` would refuse one of these values for its masks alone.
    pub fn refuses_a_mask_in(&self, values: impl IntoIterator<Item = Value>) -> bool {
        let Ok(strict) = jsonschema::options().offline().should_validate_formats(true).build(&self.json)
        else {
            return false;
        };
        values.into_iter().any(|value| {
            !effort::with_stack_for(&value, || strict.is_valid(&value))
                && self.problems(&value, false).is_empty()
        })
    }

    fn judge(&self, value: &Value, null_is_absent: bool) -> Vec<Problem> {
        // Several ways may lead to the same fault.
        let mut told = IndexSet::new();
        match self
            .validator
            .get_or_init(|| jsonschema::draft202012::new(&self.json).map_err(|it| it.to_string()))
        {
            Ok(validator) if validator.is_valid(value) => Vec::new(),
            Ok(_) if !effort::can_list_faults(self.graph.get_or_init(|| Graph::of(&self.json)), value) => {
                let why = "some part does not fit, but the schema branches too much to say which".into();
                let is_excused = self.excuses_masks && is_masked(value);
                Vec::from_iter((!is_excused).then(|| Problem { path: Path::default(), why }))
            }
            Ok(validator) => validator
                .iter_errors(value)
                .filter(|error| !(null_is_absent && error.instance().is_null()))
                .flat_map(|error| self.explain(&error, value))
                .filter(|problem| told.insert(problem.to_string()))
                .take(MAX_PROBLEMS)
                .collect(),
            Err(why) => {
                vec![Problem { path: Path::default(), why: format!("Oriel's own schema is faulty: {why}") }]
            }
        }
    }

    fn explain(&self, error: &ValidationError<'_>, whole: &Value) -> Vec<Problem> {
        if self.excuses_masks && may_be_due_to_mask(error) {
            return Vec::new();
        }
        let path = Path::of_pointer(error.instance_path().as_str(), whole);
        let at = |key: &str, why: String| Problem { path: path.with(Step::Key(key.into())), why };
        let got = brief(error.instance());
        let not_allowed = |known: &[&str]| {
            format!("{got} is not allowed; {}", suggest(error.instance().as_str().unwrap_or_default(), known))
        };
        let why = match error.kind() {
            Kind::AdditionalProperties { unexpected } => {
                let parent =
                    error.schema_path().as_str().strip_suffix("/additionalProperties").unwrap_or_default();
                let known = self.json.pointer(&format!("{parent}/properties")).and_then(Value::as_object);
                let known: Vec<&str> = known.into_iter().flat_map(Map::keys).map(String::as_str).collect();
                return unexpected
                    .iter()
                    .map(|key| at(key, format!("unknown key; {}", suggest(key, &known))))
                    .collect();
            }
            Kind::Required { property } => {
                return vec![at(property.as_str().unwrap_or_default(), "is required".into())];
            }
            Kind::Enum { options }
                if options.as_array().is_some_and(|it| it.iter().all(Value::is_string)) =>
            {
                let known: Vec<&str> =
                    options.as_array().into_iter().flatten().filter_map(Value::as_str).collect();
                not_allowed(&known)
            }
            Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
                // The form that was meant is the one of the right type, with the fewest faults.
                let is_other_type = |it: &ValidationError<'_>| {
                    matches!(it.kind(), Kind::Type { .. }) && it.instance_path() == error.instance_path()
                };
                let is_other_tag =
                    |it: &ValidationError<'_>| matches!(it.kind(), Kind::Constant { .. } | Kind::Enum { .. });
                let meant = context.iter().filter(|faults| !faults.iter().any(is_other_type));
                let names = meant.clone().map(|faults| match &faults[..] {
                    [only] if only.instance_path() == error.instance_path() && !may_be_due_to_mask(only) => {
                        match only.kind() {
                            Kind::Constant { expected_value } => expected_value.as_str(),
                            _ => None,
                        }
                    }
                    _ => None,
                });
                if let Some(known) = names.collect::<Option<Vec<_>>>().filter(|it| it.len() > 1) {
                    return vec![Problem { path, why: not_allowed(&known) }];
                }
                if let Some(faults) =
                    meant.min_by_key(|faults| (faults.iter().any(is_other_tag), faults.len()))
                {
                    return faults.iter().flat_map(|fault| self.explain(fault, whole)).collect();
                }
                let types =
                    context.iter().flatten().filter(|it| is_other_type(it)).filter_map(|it| self.keyword(it));
                format!("must be {}, not {got}", Vec::from_iter(types.collect::<IndexSet<_>>()).join(" or "))
            }
            Kind::BacktrackLimitExceeded { .. } => "its pattern backtracks too much to find a match".into(),
            Kind::Type { .. } if let Some(wanted) = self.keyword(error) => {
                format!("must be {wanted}, not {got}")
            }
            _ => error.masked_with(&got).to_string(),
        };
        vec![Problem { path, why }]
    }

    /// The value of the schema keyword that failed, in words.
    fn keyword(&self, error: &ValidationError<'_>) -> Option<String> {
        let value = self.json.pointer(error.schema_path().as_str())?;
        Some(value.to_string().replace(',', " or ").replace(['"', '[', ']'], ""))
    }
}

impl std::fmt::Display for Problem {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.path.is_empty() {
            formatter.write_str(&self.why)
        } else {
            write!(formatter, "{}: {}", self.path, self.why)
        }
    }
}

/// To JSON Schema, `5.0` is an integer, and clients that know only floats send it so. To serde it is not.
pub(crate) fn settle_integers(schema: &Value, value: &mut Value) {
    for choice in ["anyOf", "oneOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten() {
        settle_integers(choice, value);
    }
    match value {
        Value::Object(members) => {
            members.iter_mut().for_each(|(key, member)| settle_integers(&schema["properties"][key], member));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| settle_integers(&schema["items"], item)),
        Value::Number(number) if schema["type"] == "integer" && number.is_f64() => {
            if let Some(whole) = number.as_f64().filter(|it| *it == *it as i64 as f64) {
                *number = (whole as i64).into();
            }
        }
        _ => {}
    }
}

fn may_be_due_to_mask(error: &ValidationError<'_>) -> bool {
    match error.kind() {
        Kind::Constant { expected_value: allowed } | Kind::Enum { options: allowed } => {
            is_masked(allowed) || is_masked(error.instance())
        }
        Kind::UniqueItems | Kind::Contains => is_masked(error.instance()),
        _ => error.instance().is_string() && is_masked(error.instance()),
    }
}

fn is_masked(value: &Value) -> bool {
    value.to_string().contains(oriel_mask::MASK)
}

/// A clause for an error message: the known name that is near the wrong one, or else all of them.
pub fn suggest(wrong: &str, known: &[&str]) -> String {
    match nearest(wrong, known) {
        Some(near) => format!("did you mean \"{near}\"?"),
        None if known.is_empty() => "there are none".into(),
        None => format!("use one of {}", known.join(", ")),
    }
}

/// A long value is not repeated: cut short, a secret would no longer look like one to the masker.
fn brief(value: &Value) -> String {
    match value {
        Value::Object(_) => "an object".into(),
        Value::Array(_) => "an array".into(),
        Value::String(text) if text.len() > 40 => "a long string".into(),
        _ => value.to_string(),
    }
}

/// Every byte of a listed schema is paid for in each request to a model.
fn tighten(schema: &mut schemars::Schema) {
    // Version 1 of the TypeScript SDK refuses the whole list if a property's schema is `true`.
    if schema.as_bool() == Some(true) {
        schema.ensure_object();
    }
    let Some(schema) = schema.as_object_mut() else { return };
    let is_null = |it: &Value| it.is_null() || it == "null" || it["type"] == "null";
    for keyword in ["anyOf", "type", "enum"] {
        let Some(Value::Array(choices)) = schema.get_mut(keyword) else { continue };
        choices.retain(|choice| !is_null(choice));
        match (keyword, choices.clone().as_slice()) {
            ("type", [only]) => schema[keyword] = only.clone(),
            ("anyOf", [Value::Object(only)]) => {
                schema.shift_remove(keyword);
                let own = std::mem::replace(schema, only.clone());
                schema.extend(own);
                let mut merged = schemars::Schema::from(std::mem::take(schema));
                tighten(&mut merged);
                *schema = std::mem::take(merged.ensure_object());
            }
            _ => {}
        }
    }
    let names = |choice: &Value| {
        choice.get("const").map(|name| vec![name.clone()]).or(choice["enum"].as_array().cloned())
    };
    let constants = schema
        .get("oneOf")
        .and_then(Value::as_array)
        .and_then(|it| it.iter().map(names).collect::<Option<Vec<_>>>());
    if let Some(constants) = constants {
        schema.shift_remove("oneOf");
        schema.extend([("type".into(), json!("string")), ("enum".into(), constants.concat().into())]);
    }
    schema.retain(|keyword, value| {
        let is_empty =
            value.is_null() || *value == false || *value == "" || *value == json!([]) || *value == json!({});
        keyword != "format" && !(keyword == "default" && is_empty)
    });
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.split_whitespace().collect::<Vec<_>>().join(" ");
    }
    let is_composed = ["oneOf", "anyOf", "allOf"].iter().any(|keyword| schema.contains_key(*keyword));
    if schema.get("type").is_some_and(|it| it == "object")
        && !is_composed
        && !schema.contains_key("additionalProperties")
    {
        schema.entry("properties").or_insert_with(|| json!({}));
        schema.insert("additionalProperties".into(), false.into());
    }
}
