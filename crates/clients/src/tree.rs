//! JSON and TOML as one kind of tree, which knows where its values are in the text.

use std::ops::Range;

use anyhow::{Result, anyhow};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast};
use toml_edit::{Document, Item};

#[derive(Debug, Clone, Default)]
pub(crate) struct Node {
    pub span: Range<usize>,
    pub value: Value,
}

#[derive(Debug, Clone, Default)]
pub(crate) enum Value {
    Text(String),
    List(Vec<Node>),
    Table(Table),
    #[default]
    Other,
}

#[derive(Debug, Clone)]
pub(crate) struct Table {
    pub members: Vec<(String, Node)>,
    pub syntax: Syntax,
}

/// How a table's members are written.
#[derive(Debug, Clone)]
pub(crate) enum Syntax {
    Json,
    /// `dotted` holds the keys that each member repeats before its own, as `a` in `a.command = "x"`.
    Toml {
        is_inline: bool,
        dotted: Vec<String>,
    },
}

impl Node {
    pub fn members(&self) -> &[(String, Node)] {
        if let Value::Table(table) = &self.value { &table.members } else { &[] }
    }

    /// Of a key that is set twice, clients read the last.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.members().iter().rfind(|(name, _)| name == key).map(|(_, node)| node)
    }

    pub fn text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }
}

pub(crate) fn parse_json(text: &str) -> Result<Node> {
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        ..ParseOptions::default()
    };
    let whole = oriel_wire::raw::without_lone_surrogates(text);
    let parsed = jsonc_parser::parse_to_ast(&whole, &CollectOptions::default(), &options)
        .map_err(|error| anyhow!("line {}: {}", error.line_display(), error.kind()))?;
    Ok(parsed.value.map(from_json).unwrap_or_default())
}

/// The parser's own report is not used: it quotes the line, which may hold a secret.
pub(crate) fn parse_toml(text: &str) -> Result<Node> {
    let document = Document::parse(text).map_err(|error| {
        anyhow!(
            "line {}: {}",
            Lines::of(text).at(error.span().map_or(0, |span| span.start)).number,
            error.message()
        )
    })?;
    Ok(from_toml(document.as_item(), Vec::new()))
}

/// Where each line of a text starts.
pub(crate) struct Lines(Vec<usize>);

#[derive(Debug, Clone, Copy)]
pub(crate) struct Line {
    pub number: usize,
    pub start: usize,
}

impl Lines {
    pub fn of(text: &str) -> Self {
        Self([0].into_iter().chain(text.match_indices('\n').map(|(end, _)| end + 1)).collect())
    }

    pub fn at(&self, offset: usize) -> Line {
        let number = self.0.partition_point(|&start| start <= offset);
        Line { number, start: self.0[number - 1] }
    }
}

fn from_json(json: ast::Value<'_>) -> Node {
    let span = json.start()..json.end();
    let value = match json {
        ast::Value::StringLit(text) => Value::Text(text.value.into_owned()),
        ast::Value::Array(list) => Value::List(list.elements.into_iter().map(from_json).collect()),
        ast::Value::Object(object) => {
            let members =
                object.properties.into_iter().map(|it| (it.name.into_string(), from_json(it.value)));
            Value::Table(Table { members: members.collect(), syntax: Syntax::Json })
        }
        _ => Value::Other,
    };
    Node { span, value }
}

/// `keys` lead to the item from the nearest header or brace.
fn from_toml(item: &Item, keys: Vec<String>) -> Node {
    let value = if let Some(table) = item.as_table_like() {
        let dotted = if table.is_dotted() { keys } else { Vec::new() };
        let member =
            |(key, item): (&str, _)| (key.to_owned(), from_toml(item, [&dotted[..], &[key.into()]].concat()));
        let members = table.iter().map(member).collect();
        Value::Table(Table { members, syntax: Syntax::Toml { is_inline: item.is_inline_table(), dotted } })
    } else if let Some(list) = item.as_array() {
        let element = |it: &toml_edit::Value| Node {
            span: it.span().unwrap_or_default(),
            value: it.as_str().map_or(Value::Other, |text| Value::Text(text.into())),
        };
        Value::List(list.iter().map(element).collect())
    } else {
        item.as_str().map_or(Value::Other, |text| Value::Text(text.into()))
    };
    Node { span: item.span().unwrap_or_default(), value }
}
