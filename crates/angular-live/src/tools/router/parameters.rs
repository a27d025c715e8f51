//! The parameters of URLs.

use url::form_urlencoded::parse;

/// Decoded names and values.
pub(super) fn query_of(url: &str) -> Vec<(String, String)> {
    let query = url.split('#').next().and_then(|it| it.split_once('?')).map_or("", |(_, query)| query);
    parse(query.as_bytes()).into_owned().collect()
}
