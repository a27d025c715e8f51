//! Templates, the route matcher, and whole scans.

use std::iter::Peekable;
use std::str::Lines;
use std::sync::LazyLock;

use oriel_angular_scan::routes::{Outcome, Path, Redirect, Route, RouteTree};
use oriel_angular_scan::template::{Dialect, Element, Selector, Template};
use oriel_tool::{Caller, Toolbox};
use serde_json::json;
use tokio::runtime::{Builder, Runtime};

/// Every position is in the text, and line endings change nothing.
pub fn template(text: &str) {
    for dialect in [Dialect::Plain, Dialect::Blocks] {
        let template = Template::parse(text, dialect);
        let ranges = (template.elements.iter().flat_map(|it| [&it.name, &it.extent]))
            .chain(template.blocks.iter().flat_map(|it| it.parameters.iter().chain([&it.name, &it.body])))
            .chain(template.pipes.iter().flat_map(|it| [&it.name, &it.input]));
        for range in ranges {
            assert!(text.get(range.clone()).is_some(), "{range:?}");
        }
        assert!(template.errors.iter().all(|(at, _)| text.is_char_boundary(*at)));
        for element in &template.elements {
            let holds = |it: &&Element| it.extent.contains(&element.extent.start);
            assert_eq!(
                template.around(element.extent.start).count(),
                template.elements.iter().filter(holds).count()
            );
        }
        for selector in Selector::choices(text.lines().next().unwrap_or_default()).take(4) {
            if let Some(element) = template.elements.first() {
                selector.matches(&template, element);
            }
        }
        let counts = |it: &Template| [it.elements.len(), it.blocks.len(), it.pipes.len(), it.errors.len()];
        assert_eq!(counts(&Template::parse(&text.replace('\n', "\r\n"), dialect)), counts(&template));
    }
}

/// The first line is a URL. Each other is a route, indented below its parent.
pub fn routes(text: &str) {
    let mut lines = text.lines().peekable();
    let url = lines.next().unwrap_or_default();
    let tree = RouteTree { routes: route_list(&mut lines, 0), ..RouteTree::default() };
    let prediction = tree.predict(url);
    assert!(prediction.outcome == Outcome::Match || prediction.active.is_empty());
    for entry in &prediction.active {
        let is_active = |route: &&Route| prediction.active.iter().any(|it| std::ptr::eq(it.route, *route));
        assert!(entry.route.redirect.is_none() && entry.ancestors.iter().all(is_active));
    }
    if url.starts_with('/') && !url.contains('#') {
        let whole = tree.predict(&format!("https://app.test{url}?a=b#c"));
        assert_eq!((whole.outcome, whole.params), (prediction.outcome, prediction.params));
    }
}

/// `path`, then any of ` >redirect`, ` @outlet` and ` !` for a full match.
fn route_list(lines: &mut Peekable<Lines>, depth: usize) -> Vec<Route> {
    let mut routes = Vec::new();
    while let Some(line) = lines.next_if(|line| line.bytes().take_while(|&it| it == b'\t').count() >= depth) {
        let words: Vec<&str> = line.trim_start_matches('\t').split(' ').collect();
        let field = |mark| words[1..].iter().find_map(|word| word.strip_prefix(mark)).map(String::from);
        routes.push(Route {
            path: Path::Known(words[0].into()),
            redirect: field('>').map(Redirect::To),
            outlet: field('@'),
            matches_fully: field('!').map(|_| true),
            children: route_list(lines, depth + 1),
            ..Route::default()
        });
    }
    routes
}

/// Every scan gives an answer for any `main.ts`.
pub fn source(text: &str) {
    const SCANS: [&str; 7] = [
        "lint_source",
        "scan_routes",
        "scan_components",
        "scan_providers",
        "scan_signals",
        "scan_pipes",
        "ngrx_scan",
    ];
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Builder::new_current_thread().build().unwrap());
    static TOOLBOX: LazyLock<Toolbox> = LazyLock::new(|| {
        let manifest = json!({ "dependencies": { "@angular/core": "21.0.0" } }).to_string();
        let manifest = crate::save("app/package.json", manifest);
        crate::toolbox(oriel_angular_scan::tools::pane(Vec::new), manifest.parent().unwrap())
    });
    crate::save("app/src/main.ts", text);
    for scan in SCANS {
        RUNTIME.block_on(TOOLBOX.call(scan, json!({}), Caller::default())).unwrap();
    }
}
