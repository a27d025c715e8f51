//! Transcripts and properties of the reducer.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;

fn hello() -> Value {
    json!({ "appInfo": { "name": "a", "version": "1" }, "appCapabilities": {}, "protocolVersion": "2026-01-26" })
}

fn send(host: &mut Host, method: &str, params: Value) -> Vec<Effect> {
    let mut message = json!({ "jsonrpc": "2.0", "method": method, "params": params });
    if !method.contains("notifications/") {
        message["id"] = 0.into();
    }
    host.apply(Event::FromView(message))
}

fn posts(effects: Vec<Effect>) -> Vec<Value> {
    effects
        .into_iter()
        .filter_map(|it| if let Effect::Post(message) = it { Some(message) } else { None })
        .collect()
}

fn ask(host: &mut Host, method: &str, params: Value) -> Value {
    posts(send(host, method, params)).pop().unwrap()
}

fn ready(setup: Setup) -> Host {
    let mut host = Host::new(setup);
    send(&mut host, "ui/initialize", hello());
    send(&mut host, "ui/notifications/initialized", json!({}));
    host
}

fn granting(capabilities: Value) -> Host {
    let capabilities = Capabilities::parse(serde_json::from_value(capabilities).unwrap()).unwrap();
    ready(Setup { capabilities, ..Setup::default() })
}

#[test]
fn starts_nothing_before_the_handshake_and_sends_the_call_once() {
    let outcome = Some(Push::Cancel(None));
    let mut host = Host::new(Setup { partial_args: vec![Map::new()], outcome, ..Setup::default() });
    assert_eq!(host.apply(Event::Push(Push::Teardown)), []);
    assert_eq!(send(&mut host, "ui/initialize", hello()).len(), 1);
    let sent = posts(send(&mut host, "ui/notifications/initialized", json!({})));
    let methods: Vec<_> =
        sent.iter().map(|it| it["method"].as_str().unwrap().rsplit('/').next().unwrap()).collect();
    assert_eq!(methods, ["tool-input-partial", "tool-input", "tool-cancelled"]);
    assert_eq!(send(&mut host, "ui/notifications/initialized", json!({})), []);
    assert_eq!(host.faults, []);
}

#[test]
fn gates_each_request_by_its_capability() {
    let image = json!({ "role": "user", "content": [{ "type": "image" }] });
    for (granted, method, params, needed) in [
        (json!({}), "tools/call", json!({ "name": "t" }), "serverTools"),
        (json!({}), "resources/read", json!({ "uri": "u" }), "serverResources"),
        (json!({}), "resources/templates/list", json!({}), "serverResources"),
        (json!({ "openLinks": false }), "ui/open-link", json!({ "url": "u" }), "openLinks"),
        (json!({}), "ui/download-file", json!({ "contents": [] }), "downloadFile"),
        (json!({}), "ui/update-model-context", json!({}), "updateModelContext"),
        (json!({}), "ui/set-view-state", json!({ "state": null }), "viewState"),
        (json!({}), "ui/message", image.clone(), "message"),
        (json!({ "message": { "text": {} } }), "ui/message", image, "message.image"),
        (
            json!({ "sampling": {} }),
            "sampling/createMessage",
            json!({ "messages": [], "maxTokens": 1, "tools": [] }),
            "sampling.tools",
        ),
    ] {
        let (mut strict, mut generous) = (granting(granted), ready(Setup::default()));
        assert_eq!(ask(&mut strict, method, params.clone())["error"]["code"], -32601, "{method}");
        assert_eq!(Vec::from_iter(strict.ungranted.keys()), [needed]);
        assert_ne!(ask(&mut generous, method, params)["error"]["code"], -32601, "{method}");
    }
}

#[test]
fn answers_from_steps_then_mocks_and_repeats_the_last_mock() {
    let mock = |n: u32| json!({ "tool": "t", "result": { "n": n } });
    let special = json!({ "tool": "t", "arguments": { "a": 1.0 }, "result": { "n": 9 } });
    let mocks =
        Mock::parse_all("mocks", json!([mock(3), mock(4), special, { "tool": "idle", "error": "no" }]))
            .unwrap();
    let mut host = ready(Setup { mocks, ..Setup::default() });
    host.apply(Event::Queue(Mock::parse_all("respondWith", json!([mock(1), mock(2)])).unwrap()));
    let answers = [0, 0, 1, 0, 0, 0, 1].map(|a| {
        let params = json!({ "name": "t", "arguments": { "a": a }, "_meta": { "progressToken": 1 } });
        ask(&mut host, "tools/call", params)["result"]["structuredContent"]["n"].clone()
    });
    assert_eq!(answers, [1, 2, 9, 3, 4, 4, 9]);
    assert_eq!(host.unused_mocks(), [json!({ "tool": "idle" })]);
}

#[test]
fn forwards_what_the_app_may_call_and_drops_a_cancelled_answer() {
    let tools = vec![json!({ "name": "hidden", "_meta": { "ui": { "visibility": ["model"] } } })];
    let mut host = ready(Setup { tools, has_server: true, ..Setup::default() });
    assert_eq!(ask(&mut host, "tools/call", json!({ "name": "hidden" }))["error"]["code"], -32602);
    assert!(matches!(send(&mut host, "tools/call", json!({ "name": "t" }))[..], [Effect::Forward { .. }]));
    send(&mut host, "notifications/cancelled", json!({ "requestId": 0 }));
    assert_eq!(host.apply(Event::Answered { id: 0.into(), outcome: Ok(json!({})) }), []);
}

#[test]
fn keeps_view_state_and_display_modes_within_what_is_offered() {
    let mut host = granting(json!({ "viewState": { "maxBytes": 7 } }));
    assert_eq!(ask(&mut host, "ui/set-view-state", json!({ "state": { "a": 1 } }))["result"], json!({}));
    assert!(ask(&mut host, "ui/set-view-state", json!({ "state": { "a": 10 } }))["error"].is_object());
    host.context["availableDisplayModes"] = json!(["inline", "pip"]);
    for (asked, given) in [("fullscreen", "inline"), ("pip", "pip")] {
        assert_eq!(
            ask(&mut host, "ui/request-display-mode", json!({ "mode": asked }))["result"]["mode"],
            given
        );
    }
    assert_eq!((host.layout().width, host.layout().height), (400, 300));
}

#[test]
fn tells_endless_growth_from_an_animation() {
    let play = |wanted: fn(u32, u32) -> u32| {
        let (mut host, mut last) = (ready(Setup::default()), 0);
        for frame in 0..100 {
            match wanted(host.layout().height, frame) {
                height if height == last => host.apply(Event::Settled),
                height => {
                    last = height;
                    send(&mut host, "ui/notifications/size-changed", json!({ "height": height }))
                }
            };
        }
        (host.grows_endlessly(), host.layout().height)
    };
    assert_eq!(play(|height, _| height + 16), (true, 600));
    assert_eq!(play(|height, _| height * 2), (true, 600));
    assert_eq!(play(|height, _| height), (false, 600));
    assert_eq!(play(|_, frame| 10 + 10 * frame.min(50)), (false, 510));
    assert_eq!(play(|_, frame| 10 + 100 * frame.min(50)), (false, 4000));
}

#[test]
fn tells_a_whole_result_from_data_that_resembles_one() {
    for whole in [
        json!({ "content": [] }),
        json!({ "structuredContent": {} }),
        json!({ "content": [{ "type": "text" }], "isError": true }),
    ] {
        assert!(is_whole_result(&whole), "{whole}");
    }
    for bare in [
        json!({}),
        json!({ "content": "text" }),
        json!({ "content": [], "page": 1 }),
        json!({ "content": [{ "id": 1 }] }),
    ] {
        assert_eq!(tool_result(bare.clone())["structuredContent"], bare);
    }
}

fn any_params() -> impl Strategy<Value = Value> {
    let keys =
        ["name", "uri", "url", "mode", "state", "height", "width", "content", "role", "_meta", "arguments"];
    let leaves =
        [json!(null), json!(-1), json!(1e300), json!("pip"), json!("user"), json!([]), json!([1]), hello()];
    prop::sample::select(leaves.to_vec()).prop_recursive(2, 8, 4, move |inner| {
        prop::collection::vec((prop::sample::select(keys.to_vec()), inner), 0..4).prop_map(Value::from_iter)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), ..ProptestConfig::default() })]

    #[test]
    fn answers_every_request_exactly_once(script in prop::collection::vec((prop::sample::select(vec![
        "ui/initialize", "ui/notifications/initialized", "ui/notifications/size-changed", "notifications/message",
        "notifications/cancelled", "ping", "tools/call", "resources/read", "resources/list", "prompts/list",
        "sampling/createMessage", "ui/open-link", "ui/download-file", "ui/message", "ui/update-model-context",
        "ui/set-view-state", "ui/request-display-mode", "nonsense",
    ]), any_params()), 0..30)) {
        let mut host = Host::new(Setup::default());
        for (method, params) in script {
            let (replies, others): (Vec<_>, Vec<_>) =
                posts(send(&mut host, method, params)).into_iter().partition(|it| it.get("method").is_none());
            prop_assert_eq!(replies.len(), usize::from(!method.contains("notifications/")));
            prop_assert!(replies.iter().all(|it| it["result"].is_object() != it["error"].is_object()));
            prop_assert!(others.is_empty() || host.phase == Phase::Ready);
            prop_assert!(host.layout().height <= 4000);
        }
    }
}
