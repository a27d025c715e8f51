//! Prompts and resources. Each rests on tools, and is gone when one of them is switched off.

use anyhow::Result;

use crate::Context;

/// An MCP prompt, offered while all of `needs_tools` are on.
#[derive(Debug, Clone, Copy)]
pub struct Prompt {
    pub name: &'static str,
    pub title: &'static str,
    pub description: &'static str,
    /// The name and description of its one optional argument.
    pub argument: (&'static str, &'static str),
    pub needs_tools: &'static [&'static str],
    /// Gets the argument as one short, masked line. It names tools through [`Context::mention`].
    pub render: fn(&Context, Option<&str>) -> String,
}

/// Resources whose URIs differ in one `{variable}`. Both functions may block.
#[derive(Debug, Clone, Copy)]
pub struct ResourceTemplate {
    pub uri_template: &'static str,
    pub name: &'static str,
    pub title: &'static str,
    pub description: &'static str,
    pub needs_tools: &'static [&'static str],
    /// Called about once a second while a client is watching the list.
    pub list: fn(&Context) -> Result<Vec<Resource>>,
    /// Gets the variable, and returns masked JSON, or `None` if there is no such resource.
    pub read: fn(&Context, &str) -> Result<Option<String>>,
}

/// One resource of a [`ResourceTemplate`], by the value of its variable.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Resource {
    pub variable: String,
    pub title: String,
}

impl ResourceTemplate {
    /// The template with the variable filled in as it is, without escaping.
    pub fn uri_of(&self, resource: &Resource) -> String {
        let (before, after) = self.around_variable();
        format!("{before}{}{after}", resource.variable)
    }

    pub(crate) fn variable_in<'a>(&self, uri: &'a str) -> Option<&'a str> {
        let (before, after) = self.around_variable();
        uri.strip_prefix(before)?.strip_suffix(after).filter(|variable| !variable.contains('/'))
    }

    fn around_variable(&self) -> (&'static str, &'static str) {
        let mut pieces = self.uri_template.split(['{', '}']);
        (pieces.next().unwrap_or_default(), pieces.nth(1).unwrap_or_default())
    }
}
