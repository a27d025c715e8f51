//! The Content-Security-Policy that the specification builds from a resource's `csp`.

use anyhow::{Result, ensure};
use oriel_browser::Reach;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use crate::parse;

#[derive(Debug, Clone, PartialEq)]
pub enum Csp {
    Off,
    /// The resource declares none.
    Strict,
    Declared(Domains),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Domains {
    connect_domains: Vec<String>,
    resource_domains: Vec<String>,
    frame_domains: Vec<String>,
    base_uri_domains: Vec<String>,
}

/// The key of `csp` that feeds a directive.
pub fn key_for(directive: &str) -> Option<&'static str> {
    match directive.trim_end_matches("-elem") {
        "script-src" | "style-src" | "img-src" | "media-src" | "font-src" | "worker-src" => {
            Some("resourceDomains")
        }
        "connect-src" => Some("connectDomains"),
        "frame-src" => Some("frameDomains"),
        "base-uri" => Some("baseUriDomains"),
        _ => None,
    }
}

impl Csp {
    pub fn parse(value: Value) -> Result<Self> {
        let domains: Domains = match value {
            Value::Null => return Ok(Self::Strict),
            Value::String(word) => {
                ensure!(word == "off", "csp: the only word it takes is \"off\"");
                return Ok(Self::Off);
            }
            _ => parse("csp", value)?,
        };
        for domain in domains.all() {
            // Anything else could add a keyword or a directive of its own.
            let is_source = |it: char| it.is_ascii_graphic() && !matches!(it, ';' | ',' | '\'' | '"');
            ensure!(
                !domain.is_empty() && domain.chars().all(is_source),
                "csp: {domain:?} is not an origin, such as https://api.example.com"
            );
        }
        Ok(Self::Declared(domains))
    }

    /// Lets a dev server's origin through, with its WebSocket.
    pub fn allow(&mut self, origin: &str) {
        if *self == Self::Strict {
            *self = Self::Declared(Domains::default());
        }
        if let Self::Declared(domains) = self {
            domains.connect_domains.extend([origin.to_owned(), origin.replacen("http", "ws", 1)]);
            domains.resource_domains.push(origin.into());
            domains.base_uri_domains.push(origin.into());
        }
    }

    /// `'report-sample'` allows nothing: it tells a test for eval from a use of it.
    pub fn policy(&self) -> Option<String> {
        let none = Domains::default();
        let (domains, own) = match self {
            Self::Off => return None,
            Self::Strict => (&none, "'none'"),
            Self::Declared(domains) => (domains, "'self'"),
        };
        let with =
            |base: &str, more: &[String]| more.iter().fold(base.to_owned(), |all, it| format!("{all} {it}"));
        let or = |list: &[String], otherwise: &str| {
            if list.is_empty() { otherwise.into() } else { list.join(" ") }
        };
        let resources = &domains.resource_domains;
        let directives = [
            ("default-src", "'none'".into()),
            ("script-src", with("'self' 'unsafe-inline' 'report-sample'", resources)),
            ("style-src", with("'self' 'unsafe-inline'", resources)),
            ("img-src", with("'self' data:", resources)),
            ("media-src", with("'self' data:", resources)),
            ("font-src", with(own, resources)),
            ("connect-src", with(own, &domains.connect_domains)),
            ("frame-src", or(&domains.frame_domains, "'none'")),
            ("object-src", "'none'".into()),
            ("base-uri", or(&domains.base_uri_domains, "'self'")),
        ];
        Some(directives.map(|(name, sources)| format!("{name} {sources}")).join("; "))
    }

    /// A policy does not cover prefetching or WebRTC, so the browser itself reaches only what is declared.
    pub fn reach(&self) -> Reach {
        match self {
            Self::Off => Reach::Anywhere,
            Self::Strict => Reach::Only([].into()),
            Self::Declared(domains) => Reach::Only(domains.all().filter_map(|it| host_of(it)).collect()),
        }
    }

    /// Whether the panel may do more on the network than load files.
    pub fn lets_connect(&self) -> bool {
        match self {
            Self::Off => true,
            Self::Strict => false,
            Self::Declared(domains) => {
                !domains.connect_domains.is_empty() || !domains.frame_domains.is_empty()
            }
        }
    }

    /// By host alone, for the runner that has no browser to ask.
    pub fn allows(&self, directive: &str, url: &Url) -> bool {
        let domains = match self {
            Self::Off => return true,
            Self::Strict => return false,
            Self::Declared(domains) => domains,
        };
        let list = match directive {
            "connect-src" => &domains.connect_domains,
            "frame-src" => &domains.frame_domains,
            _ => &domains.resource_domains,
        };
        let Some(host) = host_of(url.as_str()) else { return false };
        let mut patterns = list.iter().filter_map(|source| host_of(source));
        patterns.any(|pattern| pattern.strip_prefix('*').map_or(host == pattern, |end| host.ends_with(end)))
    }
}

impl Domains {
    fn all(&self) -> impl Iterator<Item = &String> {
        [&self.connect_domains, &self.resource_domains, &self.frame_domains, &self.base_uri_domains]
            .into_iter()
            .flatten()
    }
}

/// The host pattern in a source such as `https://*.example.com:8443/path`.
fn host_of(source: &str) -> Option<String> {
    let source = source.to_lowercase();
    if let Some(scheme) = source.strip_suffix(':') {
        return matches!(scheme, "http" | "https" | "ws" | "wss").then(|| "*".into());
    }
    let rest = source.split_once("://").map_or(&*source, |(_, rest)| rest);
    let host = match rest.strip_prefix('[') {
        Some(address) => address.split(']').next(),
        None => rest.split([':', '/']).next(),
    };
    host.filter(|host| !host.is_empty()).map(String::from)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn builds_the_policy_of_the_specification() {
        assert_eq!(
            Csp::Strict.policy().unwrap(),
            "default-src 'none'; script-src 'self' 'unsafe-inline' 'report-sample'; style-src 'self' \
             'unsafe-inline'; img-src 'self' data:; media-src 'self' data:; font-src 'none'; connect-src 'none'; \
             frame-src 'none'; object-src 'none'; base-uri 'self'"
        );
        let declared =
            json!({ "connectDomains": ["wss://A.test:1/x"], "resourceDomains": ["*.b.test", "blob:"] });
        let csp = Csp::parse(declared).unwrap();
        assert!(
            csp.policy()
                .unwrap()
                .contains("font-src 'self' *.b.test blob:; connect-src 'self' wss://A.test:1/x;")
        );
        assert_eq!(csp.reach(), Reach::Only(["a.test".into(), "*.b.test".into()].into()));
        for (url, is_allowed) in
            [("https://c.b.test/x", true), ("https://b.test/", false), ("https://a.test/", false)]
        {
            assert_eq!(csp.allows("img-src", &url.parse().unwrap()), is_allowed, "{url}");
        }
    }

    #[test]
    fn refuses_a_domain_that_would_change_the_policy() {
        for domain in ["a.test; script-src *", "'unsafe-eval'", "a.test b.test", "a.test,b", ""] {
            assert!(Csp::parse(json!({ "resourceDomains": [domain] })).is_err(), "{domain}");
        }
    }
}
