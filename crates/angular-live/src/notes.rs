//! The words of the longer notes and errors. The probe only names them, since every page loads its script.

/// Any other text stands for itself.
pub(crate) fn spelled_out(text: &str) -> &str {
    match text {
        "$classNames" => "A production build has no class names: components go by their selectors.",
        "$tokenNames" => "A production build has no token names: tell tokens apart by tokenId.",
        "$leftOut" => {
            "Libraries' components and hosts of directives are left out; `libraries` or `filter` shows them."
        }
        "$flat" => "before Angular 19.2 the profiler does not nest components, so each tree is flat",
        "$submitDisabled" => {
            "the submit button is disabled; explain_submit says why, and force submits anyway"
        }
        "$noDispatcher" => "the app has created no Dispatcher of @ngrx/signals/events",
        "$storeLocked" => "the store takes no actions: a reducer has thrown, or it is locked",
        other => other,
    }
}
