//! The rules of OAuth discovery that need no network: RFC 9110's challenges, and the URLs of RFC 9728 and 8414.

use oriel_net::is_local;
use url::Url;

#[derive(Debug, PartialEq)]
pub struct Challenge {
    pub scheme: String,
    parameters: Vec<(String, String)>,
}

#[derive(Debug, PartialEq)]
pub enum Match {
    Exact,
    /// The official SDKs accept it, and some clients do not.
    Loose,
    None,
}

impl Challenge {
    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| &**value)
    }
}

/// The challenges of one `WWW-Authenticate` line. Commas part both them and their parameters.
pub fn challenges(line: &str) -> Vec<Challenge> {
    const SEPARATORS: [char; 3] = [' ', '\t', ','];
    let (mut all, mut rest) = (Vec::<Challenge>::new(), line.trim_start_matches(SEPARATORS));
    while !rest.is_empty() {
        let (word, after) = rest.split_at(rest.find([' ', '\t', ',', '=']).unwrap_or(rest.len()));
        rest = after.trim_start();
        if let Some(after) = rest.strip_prefix('=').map(str::trim_start) {
            let value;
            (value, rest) = after.strip_prefix('"').map_or_else(
                || after.split_once(SEPARATORS).map_or((after.into(), ""), |(it, rest)| (it.into(), rest)),
                quoted,
            );
            if let Some(challenge) = all.last_mut() {
                challenge.parameters.push((word.into(), value));
            }
        } else {
            all.push(Challenge { scheme: word.into(), parameters: Vec::new() });
        }
        rest = rest.trim_start_matches(SEPARATORS);
    }
    all
}

/// The text up to the closing quote, and what follows that.
fn quoted(text: &str) -> (String, &str) {
    let (mut value, mut characters) = (String::new(), text.chars());
    while let Some(character) = characters.next().filter(|it| *it != '"') {
        value.extend(if character == '\\' { characters.next() } else { Some(character) });
    }
    (value, characters.as_str())
}

/// Where clients look for a server's metadata, in order.
pub fn resource_urls(server: &Url) -> Vec<Url> {
    let path = server.path().trim_end_matches('/');
    at_origin(server, [path, ""].map(|path| format!("/.well-known/oauth-protected-resource{path}")).into())
}

/// Where clients look for an issuer's metadata, in order.
pub fn issuer_urls(issuer: &Url) -> Vec<Url> {
    let path = issuer.path().trim_end_matches('/');
    let paths = vec![
        format!("/.well-known/oauth-authorization-server{path}"),
        format!("/.well-known/openid-configuration{path}"),
        format!("{path}/.well-known/openid-configuration"),
    ];
    at_origin(issuer, paths)
}

fn at_origin(url: &Url, mut paths: Vec<String>) -> Vec<Url> {
    paths.dedup();
    let origin = url.origin().ascii_serialization();
    paths.iter().filter_map(|path| format!("{origin}{path}").parse().ok()).collect()
}

/// What a server's metadata should call it.
pub fn resource_name(server: &Url) -> String {
    server.origin().ascii_serialization() + server.path()
}

pub fn compare_resource(resource: &str, server: &Url) -> Match {
    let folder = |url: &Url| format!("{}/", url.path().trim_end_matches('/'));
    match Url::parse(resource).ok().filter(|it| it.origin() == server.origin()) {
        Some(it) if it.path() == server.path() => Match::Exact,
        Some(it) if it.path().len() < server.path().len() && folder(server).starts_with(&folder(&it)) => {
            Match::Loose
        }
        _ => Match::None,
    }
}

/// A URL that `server` has named, or why a client would not go there.
pub fn address(text: &str, server: &Url) -> Result<Url, &'static str> {
    let url = Url::parse(text).ok().filter(|it| ["http", "https"].contains(&it.scheme()));
    let url = url.ok_or("is not an absolute http or https URL")?;
    if is_local(&url) && !is_local(server) {
        Err("is on the client's own machine, unlike the server")
    } else if url.scheme() == "http" && !is_local(&url) {
        Err("is not https")
    } else {
        Ok(url)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_challenges() {
        for (line, named) in [
            (r#"Bearer resource_metadata="https://a/b""#, Some("https://a/b")),
            (
                r#"Basic realm="x, y", bearer error=a,Resource_Metadata = https://a/b?c=d"#,
                Some("https://a/b?c=d"),
            ),
            (
                r#"Negotiate YQ==, Bearer note="say \"resource_metadata=no\"" resource_metadata="yes""#,
                Some("yes"),
            ),
            (r#"Bearer realm="unclosed"#, None),
        ] {
            let all = challenges(line);
            let bearer = all.iter().find(|it| it.scheme.eq_ignore_ascii_case("bearer")).unwrap();
            assert_eq!(bearer.parameter("resource_metadata"), named, "{line}");
        }
    }

    #[test]
    fn judges_what_a_server_names() {
        let server = Url::parse("https://mcp.example/v1/mcp?team=1").unwrap();
        for (resource, expected) in [
            ("https://MCP.example:443/v1/mcp", Match::Exact),
            ("https://mcp.example", Match::Loose),
            ("https://mcp.example/v1/m", Match::None),
            ("https://mcp.example/v1/mcp/", Match::None),
            ("http://mcp.example/v1/mcp", Match::None),
        ] {
            assert_eq!(compare_resource(resource, &server), expected, "{resource}");
        }
        assert!(address("https://login.example/t", &server).is_ok());
        for refused in
            ["http://login.example", "https://localhost:9", "https://[::ffff:127.0.0.1]", "/x", "file:///x"]
        {
            assert!(address(refused, &server).is_err(), "{refused}");
        }
    }
}
