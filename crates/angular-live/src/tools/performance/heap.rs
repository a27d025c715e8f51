//! What holds an object, read from a V8 heap snapshot.
//!
//! A development build's debug data keeps destroyed components alive, which is no leak of the app's. So the search
//! from the roots never enters that data, the router's notes of its last navigations, Oriel's own scripts, V8's hidden
//! classes or the debugger's handles.

use std::collections::{HashMap, HashSet, VecDeque};

use anyhow::{Context as _, Result};
use serde::Deserialize;

/// The probe's list of `WeakRef`s to destroyed instances.
const SUSPECTS: &str = "orielSuspects";
/// A function of each of the probe's two parts.
const PROBE: [&str; 2] = ["__orielProbe", "orielAnswer"];
const AXE: &str = "__orielAxe";
/// Angular's table of views, through which all that is on the page is held.
const VIEWS: &str = "the variable TRACKED_LVIEWS";
const DEBUG_DATA: &str = "DIDebugData";
/// The components that a navigation left.
const LEFT: &str = "canDeactivateChecks";
/// Whatever a module has is held for good, so how the module itself was reached says nothing.
const MODULE: &str = "system / SourceTextModule";
/// The two edges to a `WeakMap`'s value, from its key and from its table, share the name that follows this.
const PAIR: &str = " / part of key ";
const MAX_STEPS: usize = 12;

#[derive(Deserialize)]
pub(super) struct Snapshot {
    snapshot: Header,
    nodes: Vec<u32>,
    edges: Vec<u32>,
    strings: Vec<String>,
}

#[derive(Deserialize)]
struct Header {
    meta: Meta,
}

#[derive(Deserialize)]
struct Meta {
    node_fields: Vec<String>,
    edge_fields: Vec<String>,
    /// The first item lists the names of the types.
    edge_types: Vec<serde_json::Value>,
}

/// How the app holds a suspect.
#[derive(Debug, PartialEq)]
pub(super) struct Held {
    /// From the outside in.
    pub chain: Vec<String>,
    /// The outermost suspect on the way, or array of them, such as a destroyed view. Those that share it are one leak.
    pub gate: usize,
    /// The edges from there to this one.
    pub distance: usize,
}

struct Graph<'a> {
    snapshot: &'a Snapshot,
    name_at: usize,
    /// For each node and one more, the index of its first edge.
    first_edges: Vec<usize>,
    edge_kinds: Vec<&'a str>,
}

#[derive(Clone, Copy)]
struct Edge<'a> {
    kind: &'a str,
    name: &'a str,
    /// Of an array's element.
    index: usize,
    to: usize,
}

impl Snapshot {
    /// By a suspect's place in the probe's list. Those that the app does not hold are left out.
    pub fn holders(&self) -> Result<HashMap<usize, Held>> {
        let graph = Graph::of(self).context("the heap snapshot has an unknown format")?;
        let list = graph
            .properties(SUSPECTS)
            .find(|node| graph.name(*node) == "Array")
            .context("the page reloaded during the heap snapshot")?;
        let target = |item: Edge| {
            Some((
                item.index,
                graph.edges(item.to).find(|edge| edge.kind == "weak" && edge.name == "target")?.to,
            ))
        };
        let suspects: Vec<_> =
            graph.edges(list).filter(|edge| edge.kind == "element").filter_map(target).collect();
        let gates = graph.gates(suspects.iter().map(|(_, node)| *node).collect());
        let reached = graph.reach(&gates);
        let held =
            suspects.into_iter().filter(|(_, node)| reached[*node].is_some()).filter_map(|(index, node)| {
                let outwards = std::iter::successors(Some(node), |at| Some(reached[*at]?.0));
                let (distance, gate) = outwards.enumerate().filter(|(_, at)| gates.contains(at)).last()?;
                Some((index, Held { chain: graph.chain(&reached, node), gate, distance }))
            });
        Ok(held.collect())
    }
}

impl<'a> Graph<'a> {
    fn of(snapshot: &'a Snapshot) -> Option<Self> {
        let Meta { node_fields, edge_fields, edge_types } = &snapshot.snapshot.meta;
        let field = |name: &str| node_fields.iter().position(|it| it == name);
        let count_at = field("edge_count")?;
        let mut first_edges = vec![0];
        for node in snapshot.nodes.chunks_exact(node_fields.len()) {
            first_edges.push(first_edges.last()? + node[count_at] as usize);
        }
        let edge_kinds = edge_types.first()?.as_array()?.iter().filter_map(|it| it.as_str()).collect();
        (edge_fields == &["type", "name_or_index", "to_node"] && first_edges.len() > 1).then_some(Self {
            snapshot,
            name_at: field("name")?,
            first_edges,
            edge_kinds,
        })
    }

    fn len(&self) -> usize {
        self.first_edges.len() - 1
    }

    fn text(&self, index: u32) -> &'a str {
        self.snapshot.strings.get(index as usize).map_or("", String::as_str)
    }

    fn name(&self, node: usize) -> &'a str {
        let name = self.snapshot.nodes[node * self.snapshot.snapshot.meta.node_fields.len() + self.name_at];
        // Bundlers put `_` before a class's name.
        self.text(name).trim_start_matches('_')
    }

    fn edges(&self, node: usize) -> impl Iterator<Item = Edge<'a>> {
        let all = self.snapshot.edges.get(3 * self.first_edges[node]..3 * self.first_edges[node + 1]);
        let edges = all.unwrap_or_default().as_chunks().0.iter().map(|&[kind, name, to]| {
            let kind = self.edge_kinds.get(kind as usize).copied().unwrap_or_default();
            let to = to as usize / self.snapshot.snapshot.meta.node_fields.len();
            let text = if matches!(kind, "element" | "hidden") { "" } else { self.text(name) };
            Edge { kind, name: text, index: name as usize, to }
        });
        edges.filter(|edge| edge.to < self.len())
    }

    /// The value of each property of that name.
    fn properties(&self, name: &str) -> impl Iterator<Item = usize> {
        let all = (0..self.len()).flat_map(|node| self.edges(node));
        all.filter(move |edge| edge.kind == "property" && edge.name == name).map(|edge| edge.to)
    }

    /// The suspects, and the arrays that have one.
    fn gates(&self, mut suspects: HashSet<usize>) -> HashSet<usize> {
        let has_one = |node: &usize| {
            self.name(*node) == "Array"
                && self.edges(*node).any(|it| it.kind == "element" && suspects.contains(&it.to))
        };
        let arrays: Vec<_> = (0..self.len()).filter(has_one).collect();
        suspects.extend(arrays);
        suspects
    }

    /// For each node that the app holds, the node before it and the edge between them. A way leads through a gate only
    /// where there is no other, so that one leak does not hide the next.
    fn reach(&self, gates: &HashSet<usize>) -> Vec<Option<(usize, Edge<'a>)>> {
        let mut reached = vec![None; self.len()];
        let probes_scopes = PROBE.map(|name| {
            let scope = |function| self.edges(function).find(|edge| edge.name == "context");
            self.properties(name).find_map(scope).map(|edge| edge.to)
        });
        let mut half_reached = HashMap::new();
        let (mut queue, mut waiting) = (VecDeque::from([0]), VecDeque::new());
        while let Some(node) = queue.pop_front().or_else(|| waiting.pop_front()) {
            for edge in self.edges(node) {
                let is_followed = edge.kind != "weak"
                    && edge.to != 0
                    && !probes_scopes.contains(&Some(edge.to))
                    && !matches!((edge.kind, edge.name), ("internal", "map") | (_, AXE | LEFT))
                    && reached[edge.to].is_none()
                    && self.name(edge.to) != DEBUG_DATA
                    && !edge.name.ends_with("DevTools console")
                    && edge
                        .name
                        .split_once(PAIR)
                        .is_none_or(|(_, pair)| *half_reached.entry(pair).or_insert(node) != node);
                if is_followed {
                    reached[edge.to] = Some((node, edge));
                    if gates.contains(&edge.to) { &mut waiting } else { &mut queue }.push_back(edge.to);
                }
            }
        }
        reached
    }

    fn chain(&self, reached: &[Option<(usize, Edge)>], target: usize) -> Vec<String> {
        let links = std::iter::successors(reached[target], |(node, _)| reached[*node])
            .take_while(|(node, _)| !self.name(*node).starts_with(MODULE));
        let mut steps: Vec<String> = links.filter_map(|(node, edge)| step(self.name(node), edge)).collect();
        steps.dedup();
        // The table's own `Map` and the view in it go too.
        let end = steps.iter().position(|it| it == VIEWS).filter(|at| *at > 2).map_or(MAX_STEPS, |at| at - 2);
        steps.truncate(end.min(MAX_STEPS));
        steps.reverse();
        steps
    }
}

/// Nothing for the browser's own structures.
fn step(holder: &str, edge: Edge) -> Option<String> {
    // A window's name goes on with its URL, and an element's with its attributes.
    let class = holder.split([' ', '<', '>']).find(|word| !word.is_empty()).unwrap_or("system");
    let class = class.rsplit("::").next().unwrap_or(class);
    let is_a_name =
        |name: &str| name.len() < 50 && name.chars().all(|c| c.is_alphanumeric() || "_$#".contains(c));
    match edge.kind {
        "context" => Some(format!("the variable {}", edge.name)),
        _ if ["system", "InternalNode"].contains(&class)
            || class.contains("HeapVector")
            || !is_a_name(class) =>
        {
            None
        }
        "property" if is_a_name(edge.name) => Some(format!("{class}.{}", edge.name)),
        "internal" if edge.name == "context" => Some(format!("{class}()")),
        _ => Some(class.into()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// A type, a name or an index, and the node that it leads to.
    type Link<'a> = (&'a str, &'a str, u32);

    fn snapshot(graph: &[(&str, &[Link])]) -> Snapshot {
        let kinds = ["context", "element", "property", "internal", "weak"];
        let (mut nodes, mut edges, mut strings) = (Vec::new(), Vec::new(), Vec::new());
        let mut text = |text: &str| {
            strings.push(text.to_owned());
            strings.len() as u32 - 1
        };
        for (name, own) in graph {
            nodes.extend([text(name), own.len() as u32]);
            for (kind, name, to) in *own {
                let name = name.parse().unwrap_or_else(|_| text(name));
                edges.extend([kinds.iter().position(|it| it == kind).unwrap() as u32, name, 2 * to]);
            }
        }
        let meta = json!({ "node_fields": ["name", "edge_count"], "edge_fields": ["type", "name_or_index", "to_node"], "edge_types": [kinds] });
        serde_json::from_value(
            json!({ "snapshot": { "meta": meta }, "nodes": nodes, "edges": edges, "strings": strings }),
        )
        .unwrap()
    }

    #[test]
    fn a_weak_map_holds_only_when_the_app_holds_both_it_and_the_key() {
        let (debug, own) = (
            "1 / part of key (A) -> value (B) pair in WeakMap (1)",
            "2 / part of key (A) -> value (C) pair in WeakMap (2)",
        );
        let heap = snapshot(&[
            (
                "",
                &[
                    ("property", SUSPECTS, 1),
                    ("property", "debug", 4),
                    ("property", "key", 6),
                    ("property", "bus", 7),
                ],
            ),
            ("Array", &[("element", "0", 2), ("element", "1", 3)]),
            ("WeakRef", &[("weak", "target", 9)]),
            ("WeakRef", &[("weak", "target", 10)]),
            ("_DIDebugData", &[("property", "dependencies", 5)]),
            ("WeakMap", &[("internal", debug, 9)]),
            ("Injector", &[("internal", debug, 9), ("internal", own, 10)]),
            ("_Bus", &[("property", "seen", 8)]),
            ("WeakMap", &[("internal", own, 10)]),
            ("Clean", &[]),
            ("Leaky", &[]),
        ]);
        let chain = ["Bus.seen", "WeakMap"].map(String::from);
        assert_eq!(
            heap.holders().unwrap(),
            HashMap::from([(1, Held { chain: chain.into(), gate: 10, distance: 0 })])
        );
    }

    #[test]
    fn what_only_a_suspect_holds_shares_its_gate() {
        let heap = snapshot(&[
            (
                "",
                &[
                    ("property", SUSPECTS, 1),
                    ("property", "bus", 6),
                    ("internal", "map", 12),
                    ("property", AXE, 12),
                ],
            ),
            ("Array", &[("element", "0", 2), ("element", "1", 3), ("element", "2", 4), ("element", "3", 5)]),
            ("WeakRef", &[("weak", "target", 9)]),
            ("WeakRef", &[("weak", "target", 10)]),
            ("WeakRef", &[("weak", "target", 11)]),
            ("WeakRef", &[("weak", "target", 12)]),
            ("Bus", &[("property", "first", 9), ("property", "rest", 7)]),
            ("Link", &[("property", "next", 8)]),
            ("Link", &[("property", "listener", 11)]),
            ("Parent", &[("property", "child", 10), ("property", "other", 11)]),
            ("Child", &[]),
            ("AlsoLeaky", &[]),
            ("Clean", &[]),
        ]);
        let gates: HashMap<_, _> =
            heap.holders().unwrap().into_iter().map(|(at, it)| (at, it.gate)).collect();
        assert_eq!(gates, HashMap::from([(0, 9), (1, 9), (2, 11)]));
    }
}
