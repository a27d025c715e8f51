use std::sync::atomic::{AtomicBool, Ordering};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::*;
use crate::{Group, Pane};

static SHOP: Group = Group::named("shop");
static ELSEWHERE: Group = Group { applies: |_| false, ..Group::named("elsewhere") };
static SAW_CANCEL: AtomicBool = AtomicBool::new(false);

/// Orders something.
#[derive(Deserialize, JsonSchema)]
struct Order {
    item: String,
    #[schemars(range(min = 1, max = 9))]
    count: Option<u8>,
    size: Option<Size>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Size {
    /// For one.
    Small,
    Large,
}

#[derive(Deserialize, JsonSchema)]
struct Nothing {}

fn open(config: &str, options: Options) -> Result<Toolbox> {
    let order = |_: &Context, it: Order| {
        Ok(json!({ "item": it.item, "rest": format!("{:?} {:?}", it.count, it.size) }))
    };
    let wait = |context: &Context, _: Nothing| {
        context.report_progress(1.0, None, "waiting");
        while !context.is_cancelled() {
            std::thread::yield_now();
        }
        SAW_CANCEL.store(true, Ordering::SeqCst);
        Ok(())
    };
    let tools = vec![
        Tool::blocking("look", "Look", Tier::Read, &SHOP, order).listed(),
        Tool::blocking("buy", "Buy", Tier::Action, &SHOP, order).inspector("till"),
        Tool::blocking("try_on", "Try on", Tier::Action, &SHOP, |it, _: Nothing| Ok(it.may_act()))
            .stays_when_read_only(),
        Tool::blocking("crash", "Crash", Tier::Destructive, &SHOP, |_, _: Nothing| -> Result<()> {
            panic!("oops")
        }),
        Tool::blocking("wait", "Wait", Tier::Read, &ELSEWHERE, wait).listed(),
    ];
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join(crate::CONFIG_FILE), config)?;
    let registry = Registry::new([Pane { tools, ..Pane::default() }]);
    Toolbox::open(registry.into(), Home::at(folder.path()), folder.path(), &options)
}

async fn call(toolbox: &Toolbox, name: &str, arguments: Value) -> String {
    toolbox
        .call(name, arguments, Caller::default())
        .await
        .map_or_else(|refusal| refusal.to_string(), Answer::into_json)
}

fn listed(toolbox: &Toolbox) -> String {
    toolbox.listed_tools().map(|tool| tool.name).collect::<Vec<_>>().join(" ")
}

#[tokio::test]
async fn names_each_bad_argument_and_masks_answers() {
    let toolbox = open("", Options::default()).unwrap();
    let refusal = call(&toolbox, "look", json!({ "itme": "a", "count": 10, "size": "smal" })).await;
    let mut lines: Vec<_> = refusal.lines().skip(1).collect();
    lines.sort_unstable();
    assert_eq!(
        lines,
        [
            "- count: 10 is greater than the maximum of 9",
            "- item: is required",
            "- itme: unknown key; did you mean \"item\"?",
            "- size: \"smal\" is not allowed; did you mean \"small\"?",
        ]
    );
    assert_eq!(
        call(&toolbox, "oriel:look", json!({ "item": "password=hunter22", "count": null })).await,
        r#"{"item":"password=[redacted]","rest":"None None"}"#
    );
}

#[tokio::test]
async fn a_gateway_runs_only_its_own_tier_and_a_panic_costs_one_call() {
    let toolbox = open("", Options::default()).unwrap();
    assert_eq!(
        listed(&toolbox),
        "look read_more find_tools run_read_tool run_action_tool run_destructive_tool"
    );
    let try_on = json!({ "name": "try-on" });
    assert_eq!(
        call(&toolbox, "run_read_tool", try_on.clone()).await,
        "Refused: run_read_tool cannot run try_on; use run_action_tool"
    );
    assert!(
        call(&toolbox, "run_destructive_tool", json!({ "name": "crash" })).await.contains("a fault in Oriel")
    );
    assert_eq!(call(&toolbox, "run_action_tool", try_on).await, "true");
}

#[tokio::test]
async fn what_is_off_is_gone() {
    let toolbox = open(
        "",
        Options { read_only: true, listing: Listing::Groups(vec!["all".into()]), ..Options::default() },
    )
    .unwrap();
    assert_eq!(listed(&toolbox), "look try_on wait read_more find_tools");
    assert_eq!(call(&toolbox, "try_on", Value::Null).await, "false");
    assert!(call(&toolbox, "run_read_tool", json!({ "name": "buy" })).await.contains("read-only mode"));

    for config in [
        r#"{"actions":false}"#,
        r#"{"actions":{"till":false}}"#,
        r#"{"inspectors":{"shop":false}}"#,
        r#"{"agent":{"tools":{"buy":false}}}"#,
    ] {
        let toolbox = open(config, Options::default()).unwrap();
        assert!(
            call(&toolbox, "buy", json!({ "item": "a" })).await.starts_with("Refused: buy is off"),
            "{config}"
        );
        assert!(
            !call(&toolbox, "find_tools", json!({ "query": "buy" })).await.contains("\"buy\""),
            "{config}"
        );
    }
}

#[tokio::test]
async fn cancelling_reaches_a_blocking_handler() {
    let cancel = CancellationToken::new();
    let on_progress = cancel.clone();
    let caller =
        Caller { cancel, progress: Some(Arc::new(move |_, _, _| on_progress.cancel())), ..Caller::default() };
    let outcome = open("", Options::default()).unwrap().call("wait", Value::Null, caller).await;
    assert!(matches!(outcome, Err(Refusal::Cancelled) | Ok(_)));
    while !SAW_CANCEL.load(Ordering::SeqCst) {
        tokio::task::yield_now().await;
    }
}

#[test]
fn config_fails_closed_and_names_key_line_and_spelling() {
    let error = |config| format!("{:#}", open(config, Options::default()).err().unwrap());
    for (config, expected) in [
        (
            "{\n\"agent\": {\n\"readonly\": true}}",
            "line 3: agent.readonly: unknown key; did you mean \"readOnly\"?",
        ),
        (r#"{"agent":{"readOnly":"false"}}"#, "line 1: agent.readOnly: must be boolean, not \"false\""),
        (r#"{"agent":{"readOnly":null}}"#, "agent.readOnly: must be boolean, not null"),
        (r#"{"actions":{"tills":false}}"#, "actions.tills: unknown key; did you mean \"till\"?"),
        (r#"{"actions":"off"}"#, "actions: must be boolean or object, not \"off\""),
        (r#"{"limits":{"answerBytes":5}}"#, "limits.answerBytes: 5 is less than the minimum of 4000"),
        ("{\"agent\":{},\n\"agent\":{}}", "line 2: \"agent\" is set twice"),
        ("{\n\"a\" 1}", "line 2, column"),
        ("[]", "must be object, not an array"),
    ] {
        assert!(error(config).contains(expected), "{}", error(config));
    }
    let as_saved = "\u{feff}// mine\r\n{\"agent\": {\"readOnly\": true,}, /* more */}\r\n";
    assert!(open(as_saved, Options::default()).unwrap().0.read_only);
}
