//! Everything that this build of Oriel can offer.

use crate::{Group, Prompt, ResourceTemplate, Section, Tool, builtin};

/// What one feature crate adds.
#[derive(Default)]
pub struct Pane {
    pub tools: Vec<Tool>,
    pub prompts: Vec<Prompt>,
    pub resources: Vec<ResourceTemplate>,
    pub config: Vec<Section>,
}

/// The tools, prompts, resources and config sections of all panes, before a project switches any off.
pub struct Registry {
    pub(crate) tools: Vec<Tool>,
    pub(crate) prompts: Vec<Prompt>,
    pub(crate) resources: Vec<ResourceTemplate>,
    pub(crate) sections: Vec<Section>,
}

impl Registry {
    /// Gathers the panes in order, and adds the built-in tools last.
    pub fn new(panes: impl IntoIterator<Item = Pane>) -> Self {
        let mut registry =
            Self { tools: Vec::new(), prompts: Vec::new(), resources: Vec::new(), sections: Vec::new() };
        for pane in panes.into_iter().chain([builtin::pane()]) {
            registry.tools.extend(pane.tools);
            registry.prompts.extend(pane.prompts);
            registry.resources.extend(pane.resources);
            registry.sections.extend(pane.config);
        }
        registry
    }

    /// Takes `-` for `_`, and the prefixes `oriel:` and `oriel_`.
    pub(crate) fn tool(&self, name: &str) -> Option<&Tool> {
        let name = name.replace('-', "_");
        let name = name.strip_prefix("oriel:").or_else(|| name.strip_prefix("oriel_")).unwrap_or(&name);
        self.tools.iter().find(|tool| tool.name == name)
    }

    /// The tools of the panes, without those that only lead to them.
    pub(crate) fn feature_tools(&self) -> impl Iterator<Item = &Tool> {
        self.tools.iter().filter(|tool| !builtin::is_builtin(tool))
    }

    pub(crate) fn groups(&self) -> Vec<&'static Group> {
        let mut groups: Vec<&'static Group> = Vec::new();
        for tool in self.feature_tools() {
            if groups.iter().all(|group| group.name != tool.group.name) {
                groups.push(tool.group);
            }
        }
        groups
    }
}
