use crate::Model;
use crate::lint::{Check, Group, Report, Rule, Severity};

pub const RULE: Rule = Rule {
    id: "async-on-call",
    group: Group::Pipes,
    severity: Severity::Info,
    finds: "A method's result is piped to `async`. If each call makes a new observable, the pipe \
        subscribes again at every change detection. Signals are exempt.",
    fix: "Keep the observable in a field, or use `toSignal()`.",
    check: Check::Project(check),
};

fn check(model: &Model, report: &mut Report) {
    for it in model.pipe_uses().iter().filter(|it| it.name == "async" && it.input().ends_with(')')) {
        let Some((callee, _)) = it.input().trim_start_matches("this.").split_once('(') else { continue };
        let component = model.component_of(it.view).class;
        let (owner, method) = callee.split_once('.').map_or((Some(component), callee), |(field, method)| {
            (model.injected_class(component, field), method)
        });
        if owner.and_then(|owner| model.inherited(owner, method)).is_some_and(|(_, member)| member.is_method)
        {
            report.in_view(
                it.view,
                it.site.name.start,
                format!("`async` gets the result of the method {callee}()"),
            );
        }
    }
}
