//! The words of the longer notes and errors. The probe only names them, since every page loads its script.

use serde_json::Value;

/// A name is followed by a tab and a value for each `{}` in its words. Any other text stands for itself.
pub(crate) fn spelled_out(text: &str) -> String {
    let Some(words) = text.split('\t').next().and_then(words_of) else { return text.into() };
    let mut values = text.splitn(words.split("{}").count(), '\t').skip(1);
    words.split("{}").flat_map(|piece| [piece, values.next().unwrap_or_default()]).collect()
}

pub(crate) fn spell_out(value: Option<&mut Value>) {
    if let Some(Value::String(text)) = value {
        *text = spelled_out(text);
    }
}

fn words_of(name: &str) -> Option<&'static str> {
    Some(match name {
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
        "$serverAnswered" => "the server answered {}; list_server_errors may say why",
        "$notRendered" => "the server does not render this URL",
        "$nodesCut" => "Cut at {} nodes; name a component or a node.",
        "$watchedEnough" => "{} signals are watched already",
        "$notPlain" => "what holds \"{}\" is not a plain object or array",
        "$notSignal" => "\"{}\" is not a signal; use set_component_property",
        "$noCondition" => "the probe cannot wait for \"{}\"",
        "$noProfiling" => "angularProfiling needs a development build of Angular 20 or later",
        "$noAbort" => "aborting a navigation needs Angular 20 or later",
        "$noNavigation" => "there is no such navigation; explain_navigation lists them",
        "$navigating" => "a navigation is pending; try again once it has ended",
        "$noQueryClient" => "the app has created no TanStack QueryClient yet",
        "$notProvided" => {
            "no injector has {}, or nothing has injected it yet; inspect_providers lists what they have.{}"
        }
        "$notCreated" => "{} has not created {} yet, and Oriel creates no service",
        "$noElement" => "{} has no element of its own",
        "$noRoom" => "it takes up no room on the page",
        "$noFormElement" => "{} is in no <form>; press its button with page_action",
        "$secretField" => "{} is a secret field, which only page_action fills",
        "$isGroup" => "{} is a group, and takes an object",
        "$detached" => {
            "{} is bound to a control that is no longer in {}, so what is entered there is lost. In @for, track the control, not $index. lint_forms has the line"
        }
        "$noFocus" => "there is no such field with an element to focus",
        "$schemaDisables" => "a Signal Form's field is disabled only by its schema's rule",
        "$noSnapshot" => "{} has no snapshot \"{}\"; a reload ends them",
        "$noBlock" => "there is no defer block \"{}\"; defer_blocks lists them",
        "$stillDeferred" => {
            "its state is still {}. It waits for a condition, a timer or another element than its placeholder: {}"
        }
        "$emptyRange" => "the log has no entry of that store in that range",
        "$noAction" => "entry {} is no NgRx action or event, so it cannot be dispatched",
        "$notRestored" => "no store is at a restored state; give a `seq`",
        "$storeGone" => "entry {} is not of an NgRx store that still exists",
        "$noStores" => "the app has created no NgRx Store, SignalStore or Redux DevTools store",
        "$notSettable" => "\"{}\" is not a property that can be set",
        "$inCollection" => "a member of a Map or Set cannot be set",
        "$isInstance" => "\"{}\" holds an instance of a class, which JSON cannot replace",
        "$manyHolders" => "{} has {} instances; name a component, and reach it by the path of a field",
        "$noHolder" => "no component or created service is called \"{}\". The components are: {}",
        "$noDom" => {
            "this needs a DOM, and this {} app has none. Its components, signals, injectors and errors can be inspected"
        }
        "$tooOld" => "this page runs Angular {}; Oriel needs 17 or later",
        "$nothingRendered" => "Angular started but has rendered nothing; list_errors may say why",
        "$notStarted" => "Angular {} rendered this page but has not started; list_errors may say why",
        "$lateProbe" => "Angular has not started, or did so before oriel/probe was imported",
        "$noApp" => "this page is not an Angular app, or its scripts have not run; list_errors may say why",
        "$noComponent" => "no component \"{}\" is on the page. There are: {}",
        "$manyComponents" => "{} components match \"{}\"; name one of {}",
        "$noObject" => "there is no \"{}\": what comes before it is not an object",
        "$isGetter" => "\"{}\" is a getter, and Oriel runs none",
        "$tooLarge" => "it has more than {} elements; choose a part of it",
        "$notDrawn" => "this tab cannot draw it, as under a strict CSP; use open_page",
        "$noInjector" => "there is no injector \"{}\". Name a component, or one of: {}",
        "$noProvider" => "No injector has it. One that is providedIn root shows once it is first injected.{}",
        "$noProfiler" => "a production build has no profiler, so only whole cycles are timed",
        "$notCollected" => "Oriel does not collect this",
        "$queryGone" => "{} has left the cache",
        "$noRouter" => "the app has created no Router",
        "$noSuchApp" => "there is no app {}; the last is {}",
        "$notNavigating" => "no navigation is pending",
        "$noStore" => "the app has created no NgRx Store",
        "$noForms" => "the page has no Angular form",
        "$unbound" => "{} is bound to no form field",
        "$loadedAlready" => "its state is {} already",
        "$noErrors" => "the page has had no errors",
        "$outsideComponents" => "{} is in no component",
        "$noOption" => "has no such option. There are: {}",
        "$noInput" => "has no element; use mode \"code\"",
        "$lockedInput" => "has a disabled or read-only element",
        "$wrongType" => "is a {} input, which does not take that value",
        "$holdsSecret" => "is or holds a secret field",
        "$noField" => "{} has no field \"{}\". There are: {}",
        "$noForm" => "no form \"{}\" is on the page. There are: {}",
        "$manyForms" => "name one form of {}",
        "$noSignal" => "there is no signal \"{}\". There are: {}",
        "$noError" => "there is no such error. There are: {}",
        "$noMember" => "there is no \"{}\". There are: {}",
        "$isSignal" => "\"{}\" is a signal; use set_signal",
        "$isOutput" => "\"{}\" is an output",
        "$isMethod" => "\"{}\" is a method",
        "$manySignals" => "\"{}\" may be {}",
        "$notWritable" => "\"{}\" is not writable: it is {}",
        "$secretValue" => "it holds a secret",
        "$secretProperty" => "\"{}\" holds a secret",
        "$noEntry" => "there is no entry {}: the log has {}",
        "$noQuestion" => "this page's probe does not know \"{}\"; reload the page",
        "$noMatch" => "{} matches nothing",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_fill_the_gaps_in_order() {
        let said = spelled_out("$noSnapshot\tTrip.f\t{}\ts1");
        assert_eq!(said, "Trip.f has no snapshot \"{}\ts1\"; a reload ends them");
        assert_eq!(spelled_out("$form\tis unknown"), "$form\tis unknown");
    }
}
