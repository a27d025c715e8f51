//! Cycles in the Trace Event Format, which Perfetto and Chrome's Performance panel open.

use serde_json::{Value, json};

use super::cycles::{Cycle, Node, tree};

pub(super) fn events(cycles: &[Cycle]) -> Vec<Value> {
    let thread = json!({ "name": "thread_name", "ph": "M", "pid": 1, "tid": 1, "args": { "name": "Change detection" } });
    let mut events = vec![thread];
    for cycle in cycles {
        let span = (micros(cycle.start), micros(cycle.start + cycle.ms));
        let args = json!({ "cycle": cycle.id, "checked": cycle.checked, "changed": cycle.changed });
        events.push(slice(&cycle.cause, "cycle", span, args));
        add_slices(&tree(cycle.frames.as_deref().unwrap_or_default()), cycle.start, span, &mut events);
    }
    events
}

/// Perfetto drops a slice that sticks out of its parent or into its neighbour, as rounding can make it do.
fn add_slices(nodes: &[Node], origin: f64, (mut from, until): (i64, i64), events: &mut Vec<Value>) {
    for Node { frame, children } in nodes {
        let start = micros(origin + frame.start_ms).max(from).min(until);
        from = micros(origin + frame.start_ms + frame.ms).max(start).min(until);
        let is_method = frame.kind != "component" && frame.kind != frame.name;
        let name = if is_method { format!("{}.{}", frame.name, frame.kind) } else { frame.name.clone() };
        events.push(slice(&name, &frame.kind, (start, from), json!({ "component": frame.id })));
        add_slices(children, origin, (start, from), events);
    }
}

fn slice(name: &str, category: &str, (start, end): (i64, i64), args: Value) -> Value {
    json!({ "name": name, "cat": category, "ph": "X", "ts": start, "dur": end.saturating_sub(start), "pid": 1, "tid": 1, "args": args })
}

fn micros(ms: f64) -> i64 {
    (ms * 1000.0).round() as i64
}
