//! The rules whose words and checks are with a live tool. Config and the rule reference need their ids.

/// The rules of one live tool.
pub struct LiveRules {
    pub tool: &'static str,
    /// The page in `docs/` that describes them.
    pub page: &'static str,
    pub ids: &'static [&'static str],
}

/// The rules about a page's forms: their setup, state and accessibility.
pub const FORMS: LiveRules = LiveRules {
    tool: "lint_forms",
    page: "live-forms.md",
    ids: &[
        "setup-error",
        "formroot-no-submission",
        "submit-unreachable",
        "submit-disabled-while-invalid",
        "no-focus-on-invalid-submit",
        "stale-validity",
        "stuck-pending",
        "submission-error",
        "unbound-required",
        "hidden-field-rendered",
        "view-out-of-sync",
        "disabled-attr-reactive",
        "ngmodel-drift",
        "missing-label",
        "aria-invalid-desync",
        "required-not-exposed",
        "error-not-shown",
        "error-not-described",
        "missing-autocomplete",
    ],
};

/// The rules about requests that are repeated, or wait for one another.
pub const HTTP: LiveRules =
    LiveRules { tool: "lint_http", page: "live-http.md", ids: &["duplicate", "waterfall", "refetch"] };

/// The rules that need a running Analog app.
pub const ANALOG: LiveRules = LiveRules {
    tool: "analog_lint",
    page: "live-ssr.md",
    ids: &["load-fetched-twice", "fn-fetched-twice", "restart-needed", "hydration-error", "api-not-found"],
};

pub(super) const ALL: [LiveRules; 3] = [FORMS, HTTP, ANALOG];
