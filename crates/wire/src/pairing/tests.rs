use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const TIMEOUT: Micros = 100;
const MODERN: &str = r#""_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}"#;

/// Pairs a transcript, one frame a line and one microsecond apart, clearing changes every `batch` frames.
///
/// `>` is the client, `<` the server, `!` stderr and `~` an HTTP event; a digit after it is the exchange.
fn pair(transcript: &str, batch: usize) -> Vec<Entry> {
    let mut pairer = Pairer::new(TIMEOUT);
    let mut entries: Vec<Entry> = Vec::new();
    let mut apply = |pairer: &mut Pairer| {
        for &(ordinal, state) in &pairer.changes().updated {
            entries[ordinal as usize - 1].state = state;
        }
        entries.extend(pairer.changes().new.iter().cloned());
        pairer.clear_changes();
    };
    let transcript = transcript.replace("MODERN", MODERN);
    for (index, line) in transcript.trim().lines().enumerate() {
        let Some((mark, text)) = line.trim_start().split_once(' ') else { continue };
        let channel = match &mark[..1] {
            ">" => Channel::Client,
            "<" => Channel::Server,
            "!" => Channel::Stderr,
            _ => Channel::Http,
        };
        let frame = Frame::new(index as Micros + 1, channel, text.as_bytes());
        pairer.push(index as u64 + 1, &Frame { exchange: mark[1..].parse().ok(), ..frame });
        if index % batch == 0 {
            apply(&mut pairer);
        }
    }
    apply(&mut pairer);
    entries
}

#[track_caller]
fn check(transcript: &str, expected: &[&str]) {
    let describe = |entry: &Entry| {
        let mut words = vec![entry.method.as_deref().map_or(format!("{:?}", entry.kind), String::from)];
        if matches!(entry.kind, Kind::Call | Kind::Http) {
            words.push(format!("{:?}", entry.state.outcome));
        }
        words.extend(entry.state.reply.map(|reply| format!("reply={}", reply.frame)));
        words.extend(entry.state.deadline.map(|deadline| format!("deadline={deadline}")));
        words.extend(entry.parent.map(|parent| format!("parent={parent}")));
        words.extend((entry.state.marks - Marks::CARRIER).iter_names().map(|(name, _)| name.to_owned()));
        words.join(" ")
    };
    assert_eq!(pair(transcript, 1).iter().map(describe).collect::<Vec<_>>(), expected);
}

#[test]
fn each_side_numbers_its_own_requests() {
    check(
        r#"> {"id":0,"method":"tools/call"}
           < {"id":0,"method":"roots/list"}
           > {"id":0,"error":{"code":-1}}
           < {"id":0,"result":null}"#,
        &["tools/call Ok reply=4", "roots/list Error reply=3"],
    );
}

#[test]
fn ids_match_exactly_before_loosely() {
    check(
        r#"> {"id":1,"method":"a"}
           > {"id":"1","method":"b"}
           > {"id":90071992547409931234,"method":"c"}
           > {"id":"","method":"d"}
           < {"id":"\u0031","result":{}}
           < {"id":"1","result":{}}
           < {"id":90071992547409931235,"result":{}}
           < {"id":"","result":{"isError":true}}"#,
        &[
            "a Ok reply=6 ID_TYPE_MISMATCH",
            "b Ok reply=5",
            "c Open deadline=103",
            "d Error reply=8",
            "Stray UNMATCHED",
        ],
    );
}

#[test]
fn a_reply_pairs_if_a_javascript_client_would_take_it() {
    check(
        r#"> {"id":1,"method":"a","params":{"_meta":{},"\ud83d":0,"_meta":{}}}
           > {"id":2,"method":"b"}
           < {"id":1.0,"result":{}}
           < {"id":7,"result":{"isError":false,"is\u0045rror":true},"id":2}"#,
        &["a Ok reply=3", "b Error reply=4"],
    );
}

#[test]
fn batches_split_and_odd_types_parse() {
    check(
        r#"> [{"id":1,"method":"a","params":[1]},{"method":"n","params":7},{"id":2,"method":"b"}]
           < [{"id":2,"result":"text"},{"id":1,"result":{"_meta":[],"isError":"true"}}]"#,
        &["a Ok reply=2", "n", "b Ok reply=2"],
    );
}

#[test]
fn logs_on_stdout_are_not_messages() {
    check(
        r#"> {"id":1,"method":"a"}
           < 42
           < [1,2]
           < {"level":"info","method":"GET","id":1}
           < {"level":"error","error":"failed"}
           < Ready.{"jsonrpc":"2.0","id":1,"result":{}}
           ! starting"#,
        &["a Open deadline=101", "Stray", "Stray", "Stray", "Stray", "Stray", "Stderr"],
    );
}

#[test]
fn progress_extends_the_deadline_and_a_late_reply_leaves_a_call_cancelled() {
    check(
        r#"> {"id":1,"method":"a","params":{"_meta":{"progressToken":2}}}
           > {"id":2,"method":"b"}
           < {"method":"notifications/progress","params":{"progressToken":2}}
           > {"method":"notifications/cancelled","params":{"requestId":2}}
           < {"id":2,"result":{}}"#,
        &[
            "a Open deadline=103",
            "b Cancelled reply=5",
            "notifications/progress parent=1",
            "notifications/cancelled parent=2",
        ],
    );
}

#[test]
fn a_subscription_has_no_deadline_and_the_server_may_end_it() {
    check(
        r#"> {"id":1,"method":"subscriptions/listen"}
           > {"id":2,"method":"subscriptions/listen"}
           < {"method":"n","params":{"_meta":{"io.modelcontextprotocol/subscriptionId":1}}}
           < {"method":"notifications/cancelled","params":{"requestId":2}}"#,
        &[
            "subscriptions/listen Open SUBSCRIPTION",
            "subscriptions/listen Cancelled SUBSCRIPTION",
            "n parent=1",
            "notifications/cancelled parent=2",
        ],
    );
}

#[test]
fn round_trips_chain_by_state_or_by_arguments() {
    check(
        r#"> {"id":1,"method":"tools/call","params":{"name":"t","arguments":{"a":1},MODERN}}
           > {"id":2,"method":"tools/call","params":{"name":"t","arguments":{"a":2},MODERN}}
           < {"id":1,"result":{"resultType":"input_required","inputRequests":{"q":{}}}}
           < {"id":2,"result":{"resultType":"input_required","inputRequests":{"q":{}}}}
           > {"id":3,"method":"tools/call","params":{"name":"t","arguments":{"a":1},"inputResponses":{"q":1}}}
           < {"id":3,"result":{"resultType":"input_required","requestState":"s"}}
           > {"id":4,"method":"tools/call","params":{"name":"t","requestState":"s",MODERN}}
           < {"id":4,"result":{}}"#,
        &[
            "tools/call Ok reply=3 INPUT_REQUIRED",
            "tools/call Ok reply=4 INPUT_REQUIRED",
            "tools/call Ok reply=6 parent=1 INPUT_REQUIRED",
            "tools/call Ok reply=8 parent=1",
        ],
    );
}

#[test]
fn a_call_lasts_as_long_as_its_task() {
    check(
        r#"> {"id":1,"method":"tools/call","params":{"task":{}}}
           < {"id":1,"result":{"task":{"taskId":"t","status":"working"}}}
           > {"id":2,"method":"tasks/get","params":{"taskId":"t"}}
           < {"id":2,"result":{"taskId":"t","status":"completed"}}
           > {"id":3,"method":"tasks/result","params":{"taskId":"t"}}
           < {"id":3,"result":{"isError":true}}
           > {"id":4,"method":"tools/call","params":{MODERN}}
           < {"id":4,"result":{"resultType":"task","taskId":"u","status":"working"}}
           < {"method":"notifications/tasks","params":{"taskId":"u","status":"working"}}"#,
        &[
            "tools/call Error reply=6 TASK",
            "tasks/get Ok reply=4 parent=1",
            "tasks/result Error reply=6 parent=1",
            "tools/call Open reply=8 deadline=109 TASK",
            "notifications/tasks parent=4",
        ],
    );
}

#[test]
fn a_refused_probe_is_negotiation() {
    check(
        r#"> {"id":1,"method":"server/discover","params":{MODERN}}
           < {"id":1,"error":{"code":-32601}}"#,
        &["server/discover Error reply=2 NEGOTIATION"],
    );
}

#[test]
fn ids_are_scoped_to_their_post_and_only_a_modern_hang_up_cancels() {
    check(
        r#"~1 {"http":"request","method":"POST","url":"/","headers":[]}
           >1 {"id":1,"method":"a","params":{MODERN}}
           ~2 {"http":"request","method":"POST","url":"/","headers":[]}
           >2 {"id":1,"method":"b","params":{MODERN}}
           ~2 {"http":"response","status":200,"headers":[]}
           <2 {"id":1,"result":{}}
           ~1 {"http":"closed","by":"client"}
           ~3 {"http":"request","method":"POST","url":"/","headers":[]}
           >3 {"id":1,"method":"c"}
           ~3 {"http":"closed","by":"client"}"#,
        &[
            "POST Cancelled",
            "a Cancelled",
            "POST Ok reply=5",
            "b Ok reply=6",
            "POST Cancelled",
            "c Open deadline=109",
        ],
    );
}

#[test]
fn an_http_refusal_fails_the_call() {
    check(
        r#"~1 {"http":"request","method":"POST","url":"/","headers":[]}
           >1 {"id":1,"method":"a"}
           ~1 {"http":"response","status":401,"headers":[]}
           <1 <html>Sign in</html>
           ~1 {"http":"closed","by":"server"}
           ~2 {"http":"request","method":"POST","url":"/","headers":[]}
           >2 {"id":2,"method":"b"}
           ~2 {"http":"response","status":400,"headers":[]}
           <2 {"jsonrpc":"2.0","id":null,"error":{"code":-32000}}"#,
        &["POST Error reply=4", "a Error reply=4", "POST Error reply=8", "b Error reply=9"],
    );
}

fn any_line() -> impl Strategy<Value = String> {
    let texts = vec![
        r#"{"id":ID,"method":"tools/call","params":{"name":"t","_meta":{"progressToken":ID}}}"#,
        r#"{"id":ID,"method":"tools/call","params":{"requestState":"s",MODERN}}"#,
        r#"{"id":ID,"method":"tasks/result","params":{"taskId":ID}}"#,
        r#"[{"id":ID,"result":{}},{"id":ID,"method":"subscriptions/listen"},3]"#,
        r#"{"id":"ID","error":{}}"#,
        r#"{"id":ID,"result":{"task":{"taskId":ID,"status":"working"}}}"#,
        r#"{"id":ID,"result":{"resultType":"input_required","requestState":"s"}}"#,
        r#"{"method":"notifications/progress","params":{"progressToken":ID}}"#,
        r#"{"method":"notifications/cancelled","params":{"requestId":ID}}"#,
        r#"{"http":"request","method":"POST","url":"/","headers":[]}"#,
        r#"{"http":"response","status":40ID,"headers":[]}"#,
        r#"{"http":"closed","by":"client"}"#,
        r#"{"id":ID,"res"#,
    ];
    let marks = vec![">", "<", ">1", "<1", "~1", ">2", "<2", "~2", "!"];
    (prop::sample::select(marks), prop::sample::select(texts), 0..3u8)
        .prop_map(|(mark, text, id)| format!("{mark} {}", text.replace("ID", &id.to_string())))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn entries_are_consistent_and_do_not_depend_on_batching(
        lines in prop::collection::vec(any_line(), 0..60),
        batch in 2..20usize,
    ) {
        let entries = pair(&lines.join("\n"), batch);
        prop_assert_eq!(&entries, &pair(&lines.join("\n"), 1));
        for (entry, ordinal) in entries.iter().zip(1..) {
            prop_assert_eq!(entry.ordinal, ordinal);
            prop_assert!(entry.parent.is_none_or(|parent| parent < ordinal));
            prop_assert!(entry.state.reply.is_none_or(|reply| reply.frame > entry.opening.frame));
            prop_assert!(entry.state.outcome == Outcome::Open || entry.state.deadline.is_none());
        }
    }
}
