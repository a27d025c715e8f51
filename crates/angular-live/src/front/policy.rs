//! Widens a Content-Security-Policy by the probe's script and its socket, and by nothing else.

use super::{PROBE_PATH, SOCKET_PATH};

type Directive = Vec<String>;

/// One header may hold several policies, with commas between them.
pub(super) fn admit_probe(header: &str, host: &str, nonce: &str) -> String {
    let widen = |policy: &str| {
        let words = |directive: &str| directive.split_ascii_whitespace().map(str::to_owned).collect();
        let mut directives: Vec<Directive> = policy.split(';').map(words).collect();
        directives.retain(|directive| !directive.is_empty());
        if let Some(scripts) = governing(&mut directives, &["script-src-elem", "script-src"]) {
            // `strict-dynamic` ignores URLs. Elsewhere a nonce would switch `unsafe-inline` off.
            let is_strict = scripts.iter().any(|source| source.eq_ignore_ascii_case("'strict-dynamic'"));
            scripts.push(if is_strict {
                format!("'nonce-{nonce}'")
            } else {
                format!("http://{host}{PROBE_PATH}")
            });
        }
        if let Some(connections) = governing(&mut directives, &["connect-src"]) {
            connections.push(format!("ws://{host}{SOCKET_PATH}"));
        }
        directives.iter().map(|directive| directive.join(" ")).collect::<Vec<_>>().join("; ")
    };
    header.split(',').map(widen).collect::<Vec<_>>().join(", ")
}

/// The first of `names` that the policy has, or a new copy of `default-src` under the last of them.
fn governing<'a>(directives: &'a mut Vec<Directive>, names: &[&str]) -> Option<&'a mut Directive> {
    let find = |name: &str| directives.iter().position(|directive| directive[0].eq_ignore_ascii_case(name));
    let at = match names.iter().find_map(|name| find(name)) {
        Some(at) => at,
        None => {
            let mut copy = directives[find("default-src")?].clone();
            copy[0] = names.last()?.to_string();
            directives.push(copy);
            directives.len() - 1
        }
    };
    directives[at].retain(|source| !source.eq_ignore_ascii_case("'none'"));
    Some(&mut directives[at])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn admits_the_probe_alone() {
        for (policy, widened) in [
            ("img-src 'self';", "img-src 'self'"),
            (
                "default-src 'none'",
                "default-src 'none'; script-src http://h/__oriel/probe.js; connect-src ws://h/__oriel/socket",
            ),
            (
                "Script-Src 'nonce-a' 'strict-dynamic', connect-src a.test",
                "Script-Src 'nonce-a' 'strict-dynamic' 'nonce-n', connect-src a.test ws://h/__oriel/socket",
            ),
            ("script-src 'unsafe-inline'", "script-src 'unsafe-inline' http://h/__oriel/probe.js"),
        ] {
            assert_eq!(admit_probe(policy, "h", "n"), widened);
        }
    }
}
