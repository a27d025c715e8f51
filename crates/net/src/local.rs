//! Which hosts are this machine, judged without looking a name up.

use std::net::IpAddr;

use url::{Host, Url};

/// Whether a connection to the URL stays on this machine. One to `0.0.0.0` or `[::]` does, though a listener at
/// that address is open to the network.
pub fn is_local(url: &Url) -> bool {
    is_loopback(url) || url.host().and_then(|host| address(&host)).is_some_and(|it| it.is_unspecified())
}

/// Whether the URL names loopback. Names below `localhost` do, as RFC 6761 reserves them.
pub fn is_loopback(url: &Url) -> bool {
    url.host().is_some_and(|host| is_loopback_host(&host))
        || url.domain().is_some_and(|name| name.trim_end_matches('.').rsplit('.').next() == Some("localhost"))
}

/// Takes no name but `localhost` itself: some resolvers ask DNS for the others, which could then rebind them.
pub(crate) fn is_loopback_host(host: &Host<impl AsRef<str>>) -> bool {
    matches!(host, Host::Domain(name) if name.as_ref() == "localhost")
        || address(host).is_some_and(|it| it.is_loopback())
}

fn address<S>(host: &Host<S>) -> Option<IpAddr> {
    match host {
        Host::Domain(_) => None,
        Host::Ipv4(address) => Some((*address).into()),
        Host::Ipv6(address) => Some(address.to_canonical()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_test_takes_what_the_stricter_one_does() {
        for (hosts, expected) in [
            (&["localhost", "127.0.0.2", "[::1]", "[::ffff:127.0.0.1]"][..], [true, true, true]),
            (&["app.localhost", "localhost."], [false, true, true]),
            (&["0.0.0.0", "[::]"], [false, false, true]),
            (&["localhost.a.test", "notlocalhost", "192.0.2.1"], [false, false, false]),
        ] {
            for url in hosts.iter().map(|host| Url::parse(&format!("http://{host}")).unwrap()) {
                let found = [is_loopback_host(&url.host().unwrap()), is_loopback(&url), is_local(&url)];
                assert_eq!(found, expected, "{url}");
            }
        }
    }
}
