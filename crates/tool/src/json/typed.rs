//! JSON that a person typed: a BOM, comments and trailing commas are fine.

use anyhow::{Result, anyhow, bail};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast};
use serde_json::Value;

use super::{Path, Step};

const LENIENCE: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// A parsed text that can still tell which line each value is on.
#[derive(Debug)]
pub struct Typed<'a> {
    text: &'a str,
    root: Option<ast::Value<'a>>,
}

impl<'a> Typed<'a> {
    /// Errors name the line. A key that is set twice is one, since either value might be the one meant.
    pub fn parse(text: &'a str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let parsed =
            jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &LENIENCE).map_err(|error| {
                anyhow!("line {}, column {}: {}", error.line_display(), error.column_display(), error.kind())
            })?;
        let typed = Self { text, root: parsed.value };
        let mut unchecked = Vec::from_iter(&typed.root);
        while let Some(value) = unchecked.pop() {
            unchecked.extend(value.as_array().into_iter().flat_map(|array| &array.elements));
            let mut seen = std::collections::HashSet::new();
            for member in value.as_object().into_iter().flat_map(|object| &object.properties) {
                if !seen.insert(member.name.as_str()) {
                    bail!(
                        "line {}: \"{}\" is set twice",
                        typed.line_at(member.start()),
                        member.name.as_str()
                    );
                }
                unchecked.push(&member.value);
            }
        }
        Ok(typed)
    }

    /// For data, which may have been recorded with half an emoji in it. Null if there is no value.
    pub fn data(text: &str) -> Result<Value> {
        Ok(Typed::parse(&oriel_wire::raw::without_lone_surrogates(text))?.value().unwrap_or_default())
    }

    /// `None` for a text of nothing but comments and space.
    pub fn value(&self) -> Option<Value> {
        self.root.clone().map(Value::from)
    }

    /// The line of as much of the path as there is.
    pub fn line_of(&self, path: &Path) -> usize {
        let Some(mut value) = self.root.as_ref() else { return 1 };
        let mut start = value.start();
        for step in path.steps() {
            let next = match step {
                Step::Key(key) => {
                    value.as_object().and_then(|it| it.get(key)).map(|it| (it.start(), &it.value))
                }
                Step::Index(index) => {
                    value.as_array().and_then(|it| it.elements.get(*index)).map(|it| (it.start(), it))
                }
            };
            let Some(next) = next else { break };
            (start, value) = next;
        }
        self.line_at(start)
    }

    fn line_at(&self, offset: usize) -> usize {
        self.text[..offset].matches('\n').count() + 1
    }
}
