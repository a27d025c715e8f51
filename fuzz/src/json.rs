//! JSON that people type, paths into it, and clients' configs.

use oriel_clients::{ConfigFile, Kind, Launch, Tap};
use oriel_tool::json::{self, Path, Typed};
use serde_json::Value;

/// The first line is a path, and the rest is the JSON.
pub fn typed(input: &str) {
    let (path, text) = input.split_once('\n').unwrap_or(("", input));
    let path: Path = path.parse().unwrap_or_default();
    assert_eq!(path.to_string().parse::<Path>().unwrap(), path);
    let _ = oriel_traffic::events::parse_incoming(text);

    let whole = oriel_wire::raw::without_lone_surrogates(text);
    assert_eq!(whole.len(), text.len());
    assert!(whole == text || text.parse::<Value>().is_err(), "{whole}");
    assert!(!whole.parse::<Value>().is_err_and(|error| error.to_string().contains("surrogate")), "{whole}");

    let typed = Typed::parse(text);
    if let Ok(strict) = text.parse::<Value>() {
        match &typed {
            Ok(typed) => assert_eq!(typed.value(), Some(strict)),
            Err(error) => assert!(error.to_string().contains("is set twice"), "{error}"),
        }
    }
    let Some((typed, value)) = typed.ok().and_then(|it| it.value().map(|value| (it, value))) else { return };
    assert!(typed.line_of(&path) <= text.split(['\n', '\r']).count());
    let text = value.to_string();
    let changes = json::compare(Some(&text), Some(&format!("{value:#}"))).changes;
    assert!(changes.is_empty() || text.contains(oriel_mask::MASK));
    if let Ok(part) = path.select(&text) {
        let (shown, _) = json::fit(&part, &path, 0, part.len() / 2);
        assert!(shown.parse::<Value>().is_ok() || part.parse::<Value>().is_err(), "{shown}");
    }
}

/// Wrapping keeps a config valid and its programs the same, and unwrapping gives back every byte.
pub fn clients(text: &str) {
    let name = if text.starts_with('{') { "client.json" } else { "client.toml" };
    let launches = |text: &str| {
        let servers = ConfigFile::read(&crate::save(name, text)).ok()?.servers.into_iter();
        let launch = |kind| if let Kind::Stdio(launch) = kind { Some(launch) } else { None };
        Some(servers.filter_map(|it| launch(it.kind)).collect::<Vec<Launch>>())
    };
    let unwrap = |text: &str, launches: &[Launch]| {
        oriel_clients::apply(text, &launches.iter().filter_map(|it| it.unwrap(text)).collect::<Vec<_>>())
    };
    let Some(before) = launches(text) else { return };
    if before.iter().any(Launch::is_wrapped) {
        return assert!(launches(&unwrap(text, &before)).is_some());
    }
    let tap = Tap { oriel: "oriel".into(), home: None };
    let changes: Vec<_> = before.iter().filter_map(|it| it.wrap(text, "name", &tap)).collect();
    let wrapped = oriel_clients::apply(text, &changes);
    let after = launches(&wrapped).unwrap_or_else(|| panic!("wrapping broke it:\n{wrapped}"));
    assert_eq!(after.iter().filter(|it| it.is_wrapped()).count(), before.len(), "{wrapped}");
    assert_eq!(unwrap(&wrapped, &after), text);
}
