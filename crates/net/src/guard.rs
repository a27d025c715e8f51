//! Keeps web pages out of a local port: `Host` stops DNS rebinding, `Origin` stops cross-site requests.

use std::net::IpAddr;

use http::header::{HOST, ORIGIN};
use http::{HeaderMap, HeaderValue};
use url::{Host, Origin, Url};

use crate::Error;
use crate::local::is_loopback_host;

/// Passes a request for a loopback name that has no `Origin`, or the listener's own.
#[derive(Debug, Clone, Default)]
pub struct Guard {
    any_address: bool,
    loopback_origins: bool,
    hosts: Vec<Host>,
    origins: Vec<Origin>,
}

/// Why a request gets 403. The value is quoted, with control characters escaped.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("the Host {0:?} is not allowed")]
    Host(String),
    #[error("the Origin {0:?} is not allowed")]
    Origin(String),
}

impl Guard {
    /// A listener off loopback is also reached by its addresses, which DNS cannot rebind.
    pub fn listening_on(address: IpAddr) -> Self {
        Self { any_address: !address.is_loopback(), ..Self::default() }
    }

    /// Accepts this name in `Host`, on any port. Fails for more than a host and a port.
    pub fn allow_host(&mut self, name: &str) -> Result<(), Error> {
        let url = parse_authority(name).ok_or_else(|| Error::Host(name.into()))?;
        self.hosts.extend(url.host().map(|host| host.to_owned()));
        Ok(())
    }

    /// Accepts pages of this scheme, host and port. Fails unless it is a URL with a host.
    pub fn allow_origin(&mut self, origin: &str) -> Result<(), Error> {
        self.origins.push(parse_origin(origin).ok_or_else(|| Error::Origin(origin.into()))?);
        Ok(())
    }

    /// Lets in pages on every loopback port.
    pub fn allow_loopback_origins(&mut self) {
        self.loopback_origins = true;
    }

    /// A request needs exactly one `Host`, and an allowed one. `Origin` may be absent, but must otherwise be allowed.
    pub fn check(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let mut hosts = headers.get_all(HOST).iter();
        let host = hosts.next().ok_or_else(|| Refusal::Host(String::new()))?;
        if let Some(second) = hosts.next() {
            return Err(Refusal::Host(text(second)));
        }
        let dialled = host.to_str().ok().and_then(parse_authority).map(|url| url.origin());
        let dialled = dialled.filter(|own| self.allows_host(own)).ok_or_else(|| Refusal::Host(text(host)))?;
        let is_allowed = |value: &HeaderValue| {
            let origin = value.to_str().ok().and_then(parse_origin);
            origin.is_some_and(|origin| self.allows_origin(&origin, &dialled))
        };
        match headers.get_all(ORIGIN).iter().find(|origin| !is_allowed(origin)) {
            Some(origin) => Err(Refusal::Origin(text(origin))),
            None => Ok(()),
        }
    }

    fn allows_host(&self, dialled: &Origin) -> bool {
        let Origin::Tuple(_, host, _) = dialled else { return false };
        is_loopback_host(host)
            || self.hosts.contains(host)
            || self.any_address && !matches!(host, Host::Domain(_))
    }

    fn allows_origin(&self, origin: &Origin, dialled: &Origin) -> bool {
        let (Origin::Tuple(scheme, host, port), Origin::Tuple(own_scheme, own_host, own_port)) =
            (origin, dialled)
        else {
            return false;
        };
        let is_same_host = host == own_host || is_loopback_host(host) && is_loopback_host(own_host);
        is_same_host && (scheme, port) == (own_scheme, own_port)
            || self.loopback_origins && is_loopback_host(host)
            || self.origins.contains(origin)
    }
}

fn parse_authority(authority: &str) -> Option<Url> {
    let is_bare = !authority.contains(['@', '/', '\\', '?', '#']);
    Url::parse(&format!("http://{authority}")).ok().filter(|_| is_bare)
}

/// Desktop apps and extensions send schemes of their own, which `Url::origin` would make opaque.
fn parse_origin(origin: &str) -> Option<Origin> {
    let url = Url::parse(origin).ok()?;
    Some(Origin::Tuple(url.scheme().into(), url.host()?.to_owned(), url.port_or_known_default().unwrap_or(0)))
}

fn text(value: &HeaderValue) -> String {
    String::from_utf8_lossy(value.as_bytes()).into_owned()
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use super::*;

    fn passes(guard: &Guard, host: &str, origin: Option<&str>) -> bool {
        let mut headers = HeaderMap::from_iter([(HOST, host.parse().unwrap())]);
        headers.extend(origin.map(|origin| (ORIGIN, origin.parse().unwrap())));
        guard.check(&headers).is_ok()
    }

    #[test]
    fn passes_loopback_hosts_alone() {
        let guard = Guard::listening_on(Ipv4Addr::LOCALHOST.into());
        for host in ["localhost", "LocalHost:80", "127.0.0.1:9", "[::1]:9"] {
            assert!(passes(&guard, host, None), "{host}");
        }
        for host in ["", "a.test", "localhost.a.test", "127.0.0.1.a.test", "a.test@localhost", "192.0.2.1"] {
            assert!(!passes(&guard, host, None), "{host}");
        }
        assert_eq!(guard.check(&HeaderMap::new()), Err(Refusal::Host(String::new())));
    }

    #[test]
    fn passes_its_own_origin_alone() {
        let guard = Guard::default();
        assert!(passes(&guard, "127.0.0.1:9", Some("http://localhost:9")));
        for origin in ["null", "", "http://a.test:9", "http://localhost:8", "https://localhost:9", "file://"]
        {
            assert!(!passes(&guard, "localhost:9", Some(origin)), "{origin}");
        }
    }

    #[test]
    fn passes_what_is_allowed() {
        let mut guard = Guard::listening_on(Ipv4Addr::UNSPECIFIED.into());
        guard.allow_host("Box.test").unwrap();
        guard.allow_origin("https://app.test/").unwrap();
        guard.allow_origin("app://notes").unwrap();
        guard.allow_loopback_origins();
        assert!(passes(&guard, "localhost:9", Some("app://notes")));
        assert!(!passes(&guard, "localhost:9", Some("app://other")));
        assert!(passes(&guard, "box.test:9", Some("http://box.test:9")));
        assert!(passes(&guard, "192.0.2.1:9", Some("https://app.test")));
        assert!(passes(&guard, "localhost:9", Some("http://127.0.0.1:5173")));
        assert!(!passes(&guard, "other.test:9", None));
        assert!(!passes(&guard, "192.0.2.1:9", Some("http://192.0.2.2:9")));
        assert!(guard.allow_origin("app.test").is_err());
        assert!(guard.allow_host("http://box.test").is_err());
    }
}
