//! The protocol's revisions, and the sections of each one's specification.

use serde::Serialize;

pub(crate) const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
pub(crate) const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
pub(crate) const SERVER_KEY: &str = "io.modelcontextprotocol/serverInfo";
pub(crate) const SUBSCRIPTION_KEY: &str = "io.modelcontextprotocol/subscriptionId";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Revision {
    Nov2024,
    Mar2025,
    Jun2025,
    Nov2025,
    Jul2026,
}

use Revision::*;

impl Revision {
    pub const ALL: [Self; 5] = [Nov2024, Mar2025, Jun2025, Nov2025, Jul2026];

    pub fn name(self) -> &'static str {
        ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"][self as usize]
    }

    /// The newest revision that is not after `version`, or else the first.
    pub fn nearest(version: &str) -> Self {
        Self::ALL.into_iter().rfind(|it| it.name() <= version).unwrap_or(Nov2024)
    }

    /// It has no handshake, and no requests from the server.
    pub fn is_modern(self) -> bool {
        self >= Jul2026
    }
}

/// A page of the specification: its title and its path.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Page(pub &'static str, pub &'static str);

pub(crate) const OVERVIEW: Page = Page("Overview", "basic");
pub(crate) const MESSAGES: Page = Page("Messages", "basic/messages");
pub(crate) const LIFECYCLE: Page = Page("Lifecycle", "basic/lifecycle");
pub(crate) const TRANSPORTS: Page = Page("Transports", "basic/transports");
pub(crate) const STDIO: Page = Page("stdio", "basic/transports/stdio");
pub(crate) const TOOLS: Page = Page("Tools", "server/tools");

/// Where a subject is treated: from each revision on, a page and a heading on it. Oldest first.
pub(crate) type Sections = &'static [(Revision, Page, &'static str)];

pub(crate) const RESPONSES: Sections = &[(Nov2024, MESSAGES, "Responses"), (Mar2025, OVERVIEW, "Responses")];

#[derive(Debug, Clone, Serialize)]
pub struct Citation {
    pub revision: &'static str,
    pub section: String,
    pub url: String,
}

impl Citation {
    /// A subject that `revision` does not have yet is cited from the first one that has it.
    pub(crate) fn of(sections: Sections, revision: Revision) -> Self {
        let (since, Page(title, path), heading) =
            *sections.iter().rfind(|it| it.0 <= revision).unwrap_or(&sections[0]);
        let revision = revision.max(since).name();
        let page = format!("https://modelcontextprotocol.io/specification/{revision}/{path}");
        if heading.is_empty() {
            return Self { revision, section: title.into(), url: page };
        }
        let anchor = heading.trim_start_matches('_').to_lowercase().replace(' ', "-");
        Self { revision, section: format!("{title} › {heading}"), url: format!("{page}#{anchor}") }
    }
}
