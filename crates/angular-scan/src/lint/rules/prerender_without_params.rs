use crate::Model;
use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::model::server_routes::best_for;

pub const RULE: Rule = Rule {
    id: "prerender-without-params",
    group: Group::Routes,
    severity: Severity::Error,
    finds: "A route with parameters is prerendered, but its server route has no `getPrerenderParams`. \
        The build fails.",
    fix: "Add `getPrerenderParams`, or choose `RenderMode.Server`.",
    check: Check::Project(check),
};

fn check(model: &Model, report: &mut Report) {
    let routing = model.routing();
    for (tree, folder) in routing.apps.iter().zip(&routing.folders) {
        let server_routes = model.server_routes(folder);
        for entry in tree.entries().iter().filter(|it| it.is_page()) {
            let server = entry
                .full_path
                .as_ref()
                .filter(|path| path.contains("/:"))
                .and_then(|path| best_for(&server_routes, path));
            if server.is_some_and(|it| it.render_mode == "Prerender" && !it.has_prerender_params) {
                report.on(entry, format!("{} is prerendered without getPrerenderParams", entry.label()));
            }
        }
    }
}
