use crate::Model;
use crate::analog::App;
use crate::analog::server::METHODS;
use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::paths;

pub const RULE: Rule = Rule {
    id: "api-method-suffix",
    group: Group::Analog,
    severity: Severity::Warning,
    finds: "An endpoint's name ends in something like a method that is not one, so the suffix becomes \
        part of its URL.",
    fix: "Use a lowercase HTTP method, as in `users.get.ts`.",
    check: Check::Analog(check),
};

fn check<'p>(model: &Model<'p>, app: &App<'p>, report: &mut Report) {
    for endpoint in app.endpoints(model) {
        let Some((_, suffix)) = paths::name(&endpoint.url).rsplit_once('.') else { continue };
        let lower = suffix.to_lowercase();
        let is_near = |method: &&str| strsim::damerau_levenshtein(method, &lower) <= 1;
        if METHODS.iter().any(is_near)
            || matches!(lower.as_str(), "del" | "fetch" | "create" | "update" | "remove" | "list" | "all")
        {
            report.add(
                Some(endpoint.location.clone()),
                format!(".{suffix} is not a method, so the URL is {}", endpoint.url),
            );
        }
    }
}
