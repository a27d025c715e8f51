use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::routes::{Entry, RouteTree};

pub const RULE: Rule = Rule {
    id: "param-input-mismatch",
    group: Group::Routes,
    severity: Severity::Warning,
    finds: "With component input binding, a parameter and an input differ only by case, so the input \
        stays undefined.",
    fix: "Spell them alike.",
    check: Check::Routes(check),
};

fn check(tree: &RouteTree, entries: &[Entry], report: &mut Report) {
    for entry in entries.iter().filter(|_| tree.binds_inputs) {
        let Some((path, component)) = entry.route.known_path().zip(entry.route.component.as_ref()) else {
            continue;
        };
        for name in path
            .split('/')
            .filter_map(|part| part.strip_prefix(':'))
            .filter(|name| component.inputs.iter().all(|input| input != name))
        {
            if let Some(input) = component.inputs.iter().find(|input| input.eq_ignore_ascii_case(name)) {
                report.on(entry, format!(":{name} does not reach the input `{input}` of {}", component.name));
            }
        }
    }
}
