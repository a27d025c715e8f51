//! The server behind the proxy, and what a request needs to reach it.

use std::net::{SocketAddr, UdpSocket};
use std::path::PathBuf;
use std::str::FromStr;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::header::{AUTHORIZATION, CONTENT_LENGTH, HOST, LOCATION, ORIGIN, TRANSFER_ENCODING};
use http::uri::{Authority, Scheme};
use http::{HeaderMap, HeaderName, HeaderValue, Uri, request};
use percent_encoding::percent_decode_str;
use url::{Position, Url};

use crate::Error;

/// A header for every request, written `Name: value`. Its value is marked as sensitive.
#[derive(Debug, Clone)]
pub struct AddedHeader(HeaderName, HeaderValue);

impl FromStr for AddedHeader {
    type Err = Error;

    fn from_str(line: &str) -> Result<Self, Error> {
        let parts = line.split_once(':').and_then(|(name, value)| Some((name.trim().parse().ok()?, value)));
        let (name, value): (HeaderName, _) =
            parts.ok_or_else(|| Error::Header("write it as 'Name: value'".into()))?;
        if name == CONTENT_LENGTH || name == TRANSFER_ENCODING {
            return Err(Error::Header(format!("{name} differs with each request and cannot be set")));
        }
        let value = sensitive(value.trim())
            .ok_or_else(|| Error::Header(format!("the value of {name} holds a control character")))?;
        Ok(Self(name, value))
    }
}

/// A server's URL, with the headers to add to each request. Both may hold credentials.
#[derive(Clone)]
pub struct Upstream {
    url: Url,
    scheme: Scheme,
    authority: Authority,
    host: HeaderValue,
    /// From the URL's user name and password.
    basic: Option<HeaderValue>,
    added: HeaderMap,
    pub(crate) roots_file: Option<PathBuf>,
}

impl Upstream {
    /// Fails unless the URL is HTTP or HTTPS. A user name and password in it become Basic authorization.
    pub fn new(url: &str, added: impl IntoIterator<Item = AddedHeader>) -> Result<Self, Error> {
        let invalid = |cause: &dyn std::fmt::Display| Error::Url(cause.to_string());
        let scheme = match url.trim_start().split_once("://") {
            Some((scheme, _)) if scheme.eq_ignore_ascii_case("http") => Scheme::HTTP,
            Some((scheme, _)) if scheme.eq_ignore_ascii_case("https") => Scheme::HTTPS,
            _ => return Err(invalid(&"it must start with http:// or https://")),
        };
        let url = Url::parse(url).map_err(|error| invalid(&error))?;
        let authority = &url[Position::BeforeHost..Position::AfterPort];
        let has_userinfo = !url.username().is_empty() || url.password().is_some();
        let userinfo = format!("{}:{}", url.username(), url.password().unwrap_or_default());
        let basic = BASE64_STANDARD.encode(percent_decode_str(&userinfo).collect::<Vec<_>>());
        Ok(Self {
            scheme,
            authority: authority.parse().map_err(|error| invalid(&error))?,
            host: authority.parse().map_err(|error| invalid(&error))?,
            basic: sensitive(&format!("Basic {basic}")).filter(|_| has_userinfo),
            added: added.into_iter().map(|AddedHeader(name, value)| (name, value)).collect(),
            roots_file: None,
            url,
        })
    }

    /// Trusts the certificates of this PEM file in place of the system's.
    pub fn trusting(self, roots_file: Option<PathBuf>) -> Self {
        Self { roots_file, ..self }
    }

    /// The URL as given, with any secrets.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// Scheme, host and any port but the default, with no credentials and no final slash.
    pub fn origin(&self) -> String {
        format!("{}://{}", self.scheme, self.authority)
    }

    /// Whether a request through the proxy may be granted more than the same request sent direct.
    pub fn lends_credentials(&self) -> bool {
        self.basic.is_some() || !self.added.is_empty() || self.url.query().is_some()
    }

    /// What each request carries: the added headers, and the URL's own credentials.
    pub fn headers(&self) -> HeaderMap {
        let mut headers = HeaderMap::from_iter(self.basic.clone().map(|basic| (AUTHORIZATION, basic)));
        headers.extend(self.added.clone());
        headers
    }

    /// Whether a connection to the server would reach this listener instead. It may look the server's name up.
    pub fn leads_to(&self, listener: SocketAddr) -> bool {
        let own = listener.ip();
        let is_own = |server: &SocketAddr| match server.ip().to_canonical() {
            // Only this machine's addresses can be bound.
            ip if own.is_unspecified() => (own.is_ipv6() || ip.is_ipv4()) && UdpSocket::bind((ip, 0)).is_ok(),
            ip if ip.is_unspecified() => own.is_loopback() && own.is_ipv4() == ip.is_ipv4(),
            ip => ip == own,
        };
        self.url.port_or_known_default() == Some(listener.port())
            && self.url.socket_addrs(|| None).is_ok_and(|addresses| addresses.iter().any(is_own))
    }

    pub(crate) fn uses_tls(&self) -> bool {
        self.scheme == Scheme::HTTPS
    }

    /// Turns a request for the proxy, whose origin is `own_origin`, into one for the server.
    pub(crate) fn address(&self, request: &mut request::Parts, own_origin: &str) -> http::Result<()> {
        request.uri = Uri::builder()
            .scheme(self.scheme.clone())
            .authority(self.authority.clone())
            .path_and_query(self.path_and_query(&request.uri))
            .build()?;
        let headers = &mut request.headers;
        headers.insert(HOST, self.host.clone());
        if headers.get(ORIGIN).is_some_and(|origin| origin == own_origin) {
            headers.insert(ORIGIN, self.origin().parse()?);
        }
        if let Some(basic) = &self.basic {
            headers.entry(AUTHORIZATION).or_insert_with(|| basic.clone());
        }
        headers.extend(self.added.clone());
        Ok(())
    }

    /// A client that is sent to another of the server's paths would otherwise go around the proxy.
    pub(crate) fn keep_redirect_on(&self, own_origin: &str, response: &mut HeaderMap) {
        if let Some(location) = response.get_mut(LOCATION)
            && let Ok(target) = Url::parse(&String::from_utf8_lossy(location.as_bytes()))
            && target.origin() == self.url.origin()
            && let Ok(kept) = format!("{own_origin}{}", &target[Position::BeforePath..]).parse()
        {
            *location = kept;
        }
    }

    /// The URL's own path gets the URL's query, but for the keys that the client sets.
    fn path_and_query(&self, target: &Uri) -> String {
        fn key(pair: &str) -> Option<&str> {
            pair.split('=').next()
        }
        let (path, asked) = (target.path(), target.query());
        let is_own_path = path.trim_end_matches('/') == self.url.path().trim_end_matches('/');
        let own = self.url.query().filter(|_| is_own_path).into_iter().flat_map(|query| query.split('&'));
        let is_asked =
            |pair| asked.is_some_and(|query| query.split('&').any(|other| key(other) == key(pair)));
        let pairs: Vec<_> = own.filter(|pair| !is_asked(pair)).chain(asked).collect();
        if pairs.is_empty() { path.to_owned() } else { format!("{path}?{}", pairs.join("&")) }
    }
}

fn sensitive(value: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_str(value).ok()?;
    value.set_sensitive(true);
    Some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn addressed(upstream: &Upstream, request: request::Builder) -> request::Parts {
        let (mut parts, ()) = request.body(()).unwrap().into_parts();
        upstream.address(&mut parts, "http://127.0.0.1:9").unwrap();
        parts
    }

    #[test]
    fn mirrors_paths_and_keeps_the_query() {
        let upstream = Upstream::new("https://a.test/v1/mcp?key=k&team=t#top", []).unwrap();
        for (target, expected) in [
            ("/v1/mcp", "/v1/mcp?key=k&team=t"),
            ("/v1/mcp/?team=u&x", "/v1/mcp/?key=k&team=u&x"),
            ("/messages?sessionId=1", "/messages?sessionId=1"),
            ("//b.test/x", "//b.test/x"),
            ("http://b.test/x", "/x"),
        ] {
            let uri = addressed(&upstream, http::Request::get(target)).uri;
            assert_eq!(uri.to_string(), format!("https://a.test{expected}"));
        }
    }

    #[test]
    fn sets_headers() {
        let upstream =
            Upstream::new("http://u:p%40@a.test:81", ["X-Team :  t \r\n".parse().unwrap()]).unwrap();
        let request = http::Request::get("/").header("x-team", "old").header(ORIGIN, "http://127.0.0.1:9");
        let headers = addressed(&upstream, request).headers;
        assert_eq!(headers[HOST], "a.test:81");
        assert_eq!(headers[ORIGIN], "http://a.test:81");
        assert_eq!(headers[AUTHORIZATION], "Basic dTpwQA==");
        assert_eq!(headers.get_all("x-team").iter().collect::<Vec<_>>(), ["t"]);
        assert!(headers["x-team"].is_sensitive());
    }

    #[test]
    fn refuses_bad_settings_without_repeating_them() {
        for url in ["localhost:3000/hush", "ws://a.test/hush", "http://u:hush@", "http://a.test:hush"] {
            assert!(!Upstream::new(url, []).err().unwrap().to_string().contains("hush"));
        }
        for line in ["Bearer hush", "Bearer hush:1", "A: hush\nB: 1", "Content-Length: hush"] {
            assert!(!line.parse::<AddedHeader>().unwrap_err().to_string().contains("hush"));
        }
    }
}
