use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::file::servers_in;
use crate::{Change, Kind, Launch, Tap, apply};

const ORIEL: &str = r#"opt\"my" tools\oriel.exe"#;

fn launches(text: &str, is_toml: bool) -> Vec<(String, Launch)> {
    let servers = servers_in(text, is_toml).unwrap_or_else(|error| panic!("{error} in\n{text}"));
    let launch = |kind| if let Kind::Stdio(launch) = kind { launch } else { panic!("{kind:?} in\n{text}") };
    servers.into_iter().map(|server| (server.name, launch(server.kind))).collect()
}

fn edited(text: &str, is_toml: bool, edit: impl Fn(&str, &Launch) -> Option<Change>) -> String {
    let changes: Vec<_> = launches(text, is_toml).iter().filter_map(|(name, it)| edit(name, it)).collect();
    apply(text, &changes)
}

fn wrap(text: &str, is_toml: bool) -> String {
    edited(text, is_toml, |name, launch| launch.wrap(text, name, &Tap { oriel: ORIEL.into(), home: None }))
}

fn unwrap(text: &str, is_toml: bool) -> String {
    edited(text, is_toml, |_, launch| launch.unwrap(text))
}

fn check_round_trip(text: &str, is_toml: bool, count: usize) {
    let wrapped = wrap(text, is_toml);
    let (before, after) = (launches(text, is_toml), launches(&wrapped, is_toml));
    assert_eq!((before.len(), after.len()), (count, count));
    for ((name, before), (_, after)) in before.iter().zip(&after) {
        assert_eq!(after.words[..5], [ORIEL, "tap", "--name", name, "--"]);
        assert_eq!(after.words[5..], before.words);
    }
    assert_eq!(wrap(&wrapped, is_toml), wrapped);
    assert_eq!(unwrap(&wrapped, is_toml), text);
}

/// A list in which `~` stands for any space or comment.
fn list(words: &'static [&'static str]) -> impl Strategy<Value = String> {
    (prop::collection::vec(select(words), 0..4), any::<bool>()).prop_map(|(words, has_comma)| {
        format!("[~{}{}~]", words.join("~,~"), if has_comma && !words.is_empty() { "~," } else { "" })
    })
}

/// An entry's keys and values, in any order, with or without `args`.
fn members(words: &'static [&'static str]) -> impl Strategy<Value = Vec<(&'static str, String)>> {
    (select(words), prop::option::of(list(words)), any::<bool>())
        .prop_map(|(command, args, has_more)| {
            let more = has_more.then(|| ("cwd", "\"é\"".into()));
            [Some(("command", command.into())), args.map(|it| ("args", it)), more]
                .into_iter()
                .flatten()
                .collect()
        })
        .prop_shuffle()
}

/// Fills in each `~`, and saves the text as some editor would.
fn saved(template: String, gaps: &'static [&'static str]) -> impl Strategy<Value = String> {
    let fillers = prop::collection::vec(select(gaps), template.split('~').count());
    (fillers, select(&["", "\u{feff}"][..]), select(&["\n", "\r\n"][..])).prop_map(
        move |(fillers, bom, ending)| {
            let text: String =
                template.split('~').zip(fillers).flat_map(|(piece, gap)| [piece, gap]).collect();
            bom.to_owned() + &text.replace('\n', ending)
        },
    )
}

fn json() -> impl Strategy<Value = (String, usize)> {
    const WORDS: &[&str] = &[r#""npx""#, r#""a\/b\u0041""#, r#""C:\\x,y""#, r#""--""#, r#""//😀\ud83d""#];
    const GAPS: &[&str] = &["", "", " ", " ", "\n\t", "\n    ", " /* , ] */ ", " // \"a\", [\n  "];
    let entry =
        (members(WORDS), any::<bool>(), select(&["", ","][..])).prop_map(|(members, is_nested, comma)| {
            let key = |key| if is_nested && key == "command" { "path" } else { key };
            let members: Vec<_> =
                members.iter().map(|(name, value)| format!("\"{}\"~:~{value}", key(*name))).collect();
            let object = format!("{{~{}~{comma}~}}", members.join("~,~"));
            if is_nested { format!("{{~\"command\":~{object}}}") } else { object }
        });
    prop::collection::vec(entry, 1..4).prop_flat_map(|entries| {
        let named: Vec<_> = entries.iter().enumerate().map(|(i, it)| format!("\"s\\\"{i}\":~{it}")).collect();
        (saved(format!("~{{~\"mcpServers\":~{{~{}~}}~}}", named.join(",~")), GAPS), Just(entries.len()))
    })
}

fn toml() -> impl Strategy<Value = String> {
    const WORDS: &[&str] = &[r#""npx""#, r"'C:\x,y'", r#""""a#b""""#, r#""--""#, r#""\u00e9😀""#];
    const GAPS: &[&str] = &["", "", " ", "\n\t", " # \"a\", [\n  "];
    // The text before the members, before each key, between members, and after them.
    const FORMS: &[[&str; 4]] = &[
        ["[mcp_servers.a]\n", "", "\n", ""],
        ["[ mcp_servers . 'a b' ] # c\n", "\t", " # d\n", " # e\n[mcp_servers.'a b'.env]\nK = '1'"],
        ["[mcp_servers]\n", "\"a.b\".", "\n\n", ""],
        ["model = 'x'\n", "mcp_servers.a.", "\n", "\n[other]"],
        ["[mcp_servers]\na = { ", "", ", ", " }"],
        ["mcp_servers = {a={", "", ",", "}}"],
        ["mcp_servers = { ", "a.", ", ", " }"],
    ];
    (members(WORDS), select(FORMS)).prop_flat_map(|(members, [open, key, between, close])| {
        let members: Vec<_> = members.iter().map(|(name, value)| format!("{key}{name} = {value}")).collect();
        saved([open, &members.join(between), close].concat(), GAPS)
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200, rng_seed: RngSeed::Fixed(10), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn unwrapping_gives_back_the_json((text, count) in json()) {
        check_round_trip(&text, false, count);
    }

    #[test]
    fn unwrapping_gives_back_the_toml(text in toml()) {
        check_round_trip(&text, true, 1);
    }
}

#[test]
fn unwrapping_keeps_later_edits_and_reads_taps_put_in_by_hand() {
    for (wrapped, expected) in [
        (
            r#""oriel", "args": ["tap", /* a, */ "--", "uvx", /* b */ "x"]"#,
            r#""uvx", "args": [/* a, */ /* b */ "x"]"#,
        ),
        ("\"oriel\", \"args\": [\n \"tap\",\n \"--\",\n \"x\",\n]", r#""x", "args": []"#),
        (r#""oriel", "args": [ "tap", "--", "x", "-v" ]"#, r#""x", "args": [ "-v" ]"#),
        (
            r#""npx", "args": ["-y", "oriel@1", "tap", "--name", "n", "node", "s"]"#,
            r#""node", "args": ["s"]"#,
        ),
        (r#""oriel", "args": ["tap", "--otlp", "http://c", "--", "a", "--"]"#, r#""a", "args": ["--"]"#),
        (r#""uvx", "args": ["--from", "oriel==1", "oriel", "tap", "--", "a"]"#, r#""a", "args": []"#),
        (
            r#""env", "args": ["A=1", "/bin/oriel", "tap", /* a */ "--", "node", "s"]"#,
            r#""env", "args": ["A=1", /* a */ "node", "s"]"#,
        ),
        (
            r#""docker", "args": ["run", "-i", "img", "oriel", "tap", "--", "a"]"#,
            r#""docker", "args": ["run", "-i", "img", "a"]"#,
        ),
        (
            r#""npx", "args": ["-y", "dotenv-cli", "--", "oriel", "tap", "--", "a"]"#,
            r#""npx", "args": ["-y", "dotenv-cli", "--", "a"]"#,
        ),
        (
            r#""cmd", "args": ["/c", "pnpm.cmd", "dlx", "oriel", "tap", "--", "a"]"#,
            r#""cmd", "args": ["/c", "a"]"#,
        ),
        (r#""oriel", "args": ["mcp"]"#, r#""oriel", "args": ["mcp"]"#),
    ] {
        let file = |entry| format!(r#"{{"servers": {{"s": {{"command": {entry}}}}}}}"#);
        assert_eq!(unwrap(&file(wrapped), false), file(expected));
    }
}
