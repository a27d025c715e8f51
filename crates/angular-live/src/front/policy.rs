//! Widens a Content-Security-Policy by what Oriel adds to a page, and by nothing else.

type Directive = Vec<String>;

/// Each as the sources that a policy would list.
pub(super) struct Admitted<'a> {
    pub script: String,
    pub nonce: &'a str,
    pub connections: String,
    pub frames: Option<String>,
}

impl Admitted<'_> {
    /// One header may hold several policies, with commas between them.
    pub fn by(&self, header: &str) -> String {
        header.split(',').map(|policy| self.widen(policy)).collect::<Vec<_>>().join(", ")
    }

    fn widen(&self, policy: &str) -> String {
        let words = |directive: &str| directive.split_ascii_whitespace().map(str::to_owned).collect();
        let mut directives: Vec<Directive> = policy.split(';').map(words).collect();
        directives.retain(|directive| !directive.is_empty());
        if let Some(scripts) = governing(&mut directives, &["script-src-elem", "script-src"], None) {
            // `strict-dynamic` ignores URLs. Elsewhere a nonce would switch `unsafe-inline` off.
            let is_strict = scripts.iter().any(|source| source.eq_ignore_ascii_case("'strict-dynamic'"));
            scripts.push(if is_strict { format!("'nonce-{}'", self.nonce) } else { self.script.clone() });
        }
        if let Some(connections) = governing(&mut directives, &["connect-src"], None) {
            connections.push(self.connections.clone());
        }
        if let Some(admitted) = &self.frames
            && let Some(frames) = governing(&mut directives, &["frame-src"], Some("child-src"))
        {
            frames.push(admitted.clone());
        }
        directives.iter().map(|directive| directive.join(" ")).collect::<Vec<_>>().join("; ")
    }
}

/// The first of `names` that the policy has, or else a copy of `wider` or `default-src` under the last of them.
fn governing<'a>(
    directives: &'a mut Vec<Directive>,
    names: &[&str],
    wider: Option<&str>,
) -> Option<&'a mut Directive> {
    let find = |name: &str| directives.iter().position(|directive| directive[0].eq_ignore_ascii_case(name));
    let at = match names.iter().find_map(|name| find(name)) {
        Some(at) => at,
        None => {
            let mut copy = directives[wider.and_then(find).or_else(|| find("default-src"))?].clone();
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
        let (script, connections) = ("http://h/__oriel/probe.js".into(), "ws://h/__oriel/socket".into());
        let mut admitted = Admitted { script, nonce: "n", connections, frames: None };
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
            assert_eq!(admitted.by(policy), widened);
        }
        admitted.frames = Some("f.test".into());
        assert_eq!(admitted.by("child-src a.test"), "child-src a.test; frame-src a.test f.test");
        assert_eq!(admitted.by("frame-src 'none'; child-src a.test"), "frame-src f.test; child-src a.test");
    }
}
