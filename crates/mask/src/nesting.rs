//! What the objects and arrays around a value say about it.

use crate::names::Kind;
use crate::text::Quoted;

/// Where the scanner is among objects and arrays, as far as that bears on secrets.
#[derive(Default)]
pub(crate) struct Nesting {
    pub level: usize,
    /// The levels at which the kind of the contents changes.
    groups: Vec<(usize, Option<Kind>)>,
    /// The level of a list of names, such as a schema's `required`.
    pub name_list: Option<usize>,
    /// `{name: "Authorization"}`, waiting for the `value` at its level.
    pub pair_name: Option<(usize, Kind)>,
    /// `{value: "…"}`, waiting for the `name` at its level.
    pub pair_value: Option<(usize, Quoted)>,
    /// The level of `{selector: "#password"}`, waiting for what is typed there.
    pub secret_field: Option<usize>,
    /// After the start of a tag that could not be read. Its pair ends at the next `<`.
    pub is_in_broken_tag: bool,
}

impl Nesting {
    pub fn kind(&self) -> Option<Kind> {
        self.groups.last().and_then(|&(_, kind)| kind)
    }

    pub fn open(&mut self, kind: Option<Kind>) {
        self.level += 1;
        if kind != self.kind() {
            self.groups.push((self.level, kind));
        }
    }

    pub fn leave_groups(&mut self) {
        self.groups.clear();
    }

    pub fn close(&mut self) {
        let level = self.level;
        self.groups.pop_if(|(opened, _)| *opened == level);
        self.name_list.take_if(|opened| *opened == level);
        self.secret_field.take_if(|opened| *opened == level);
        self.pair_name.take_if(|(at, _)| *at == level);
        self.pair_value.take_if(|(at, _)| *at == level);
        self.level = level.saturating_sub(1);
    }
}

/// The keys that mean something next to their siblings.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    PairName,
    PairValue,
    NameList,
    Locator,
    Text,
    Other,
}

impl Role {
    pub fn of(key: &[u8]) -> Self {
        match key {
            b"name" | b"Name" | b"key" | b"Key" | b"header" | b"field" | b"label" | b"variable"
            | b"ParameterKey" => Self::PairName,
            b"value" | b"Value" | b"values" | b"ParameterValue" => Self::PairValue,
            b"required" | b"enum" | b"keywords" | b"columns" | b"fields" => Self::NameList,
            b"element" | b"selector" | b"locator" | b"target" => Self::Locator,
            b"text" => Self::Text,
            _ => Self::Other,
        }
    }
}
