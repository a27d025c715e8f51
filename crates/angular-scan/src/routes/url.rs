//! URLs as Angular's router reads them: `/a;k=v/(b//side:c)?query#fragment`.

use percent_encoding::percent_decode_str;

pub const PRIMARY: &str = "primary";
const MAX_DEPTH: usize = 50;

#[derive(Clone, Default)]
pub struct Group {
    /// Decoded, and without matrix parameters.
    pub segments: Vec<String>,
    pub children: Vec<(String, Group)>,
}

impl Group {
    pub fn parse(url: &str) -> Self {
        Self { segments: Vec::new(), children: outlets(&mut path_of(url).trim_start_matches('/'), 0) }
    }

    pub fn child(&self, outlet: &str) -> Option<&Self> {
        self.children.iter().find(|(name, _)| name == outlet).map(|(_, group)| group)
    }

    pub fn all_segments(&mut self) -> Vec<&mut String> {
        let below = self.children.iter_mut().flat_map(|(_, child)| child.all_segments());
        self.segments.iter_mut().chain(below).collect()
    }
}

pub fn without_origin(url: &str) -> &str {
    let origin = url.split_once("://").filter(|(scheme, _)| scheme.chars().all(char::is_alphabetic));
    origin.map_or(url, |(_, rest)| &rest[rest.find(['/', '#', '?']).unwrap_or(rest.len())..])
}

/// What the router matches, also of a whole URL and of one of the hash strategy.
pub fn path_of(url: &str) -> &str {
    let path = without_origin(url);
    let in_hash = path.trim_start_matches('/').strip_prefix('#').filter(|it| it.starts_with('/'));
    in_hash.unwrap_or(path).split(['?', '#']).next().unwrap_or("")
}

fn eat(rest: &mut &str, token: &str) -> bool {
    rest.strip_prefix(token).map(|after| *rest = after).is_some()
}

fn outlets(rest: &mut &str, depth: usize) -> Vec<(String, Group)> {
    let mut group = Group::default();
    while !rest.is_empty()
        && !rest.starts_with(['(', ')'])
        && !rest.starts_with("//")
        && !rest.starts_with("/(")
    {
        eat(rest, "/");
        let (segment, after) = rest.split_at(rest.find(['/', '(', ')']).unwrap_or(rest.len()));
        group
            .segments
            .push(percent_decode_str(segment.split(';').next().unwrap_or("")).decode_utf8_lossy().into());
        *rest = after;
    }
    if eat(rest, "/(") {
        group.children = parenthesized(rest, depth + 1);
    }
    let mut all = if eat(rest, "(") { parenthesized(rest, depth + 1) } else { Vec::new() };
    if !group.segments.is_empty() || !group.children.is_empty() {
        all.insert(0, (PRIMARY.into(), group));
    }
    all
}

fn parenthesized(rest: &mut &str, depth: usize) -> Vec<(String, Group)> {
    let mut all = Vec::new();
    while !rest.is_empty() && !eat(rest, ")") && depth < MAX_DEPTH {
        let named = rest.split_once(':').filter(|(name, _)| !name.contains(['/', '(', ')', ';']));
        let (name, after) = named.unwrap_or((PRIMARY, rest));
        *rest = after;
        let mut inner = outlets(rest, depth);
        let only = (inner.len() == 1 && inner[0].0 == PRIMARY).then(|| inner.remove(0).1);
        all.push((name.into(), only.unwrap_or(Group { segments: Vec::new(), children: inner })));
        eat(rest, "//");
    }
    all
}
