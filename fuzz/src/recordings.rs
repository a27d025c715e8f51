//! Exports, filters, and what reads recordings.

use std::sync::{LazyLock, Mutex};

use oriel_mask::Masker;
use oriel_recordings::{Ignore, Script, Source};
use oriel_store::units::Time;
use oriel_store::{Error, Filter, Store, Writer};
use oriel_tool::Toolbox;
use oriel_traffic::transfer::{self, TransferError};
use serde_json::{Value, json};

use crate::{SCRATCH, home};

const SAMPLE: &str = include_str!("../../tests/samples/export-1.jsonl");

static STORE: LazyLock<Store> = LazyLock::new(|| Store::open(home(), Masker::off()).unwrap());
static WRITER: LazyLock<Mutex<Writer>> = LazyLock::new(|| Writer::new(home(), u64::MAX).into());

/// A file is refused whole, or what it brought in survives another export and import.
pub fn import(file: &[u8]) {
    let writer = &mut *WRITER.lock().unwrap();
    let mut import_and_export = |file: &[u8]| {
        let (imported, everything, mut exported) =
            (transfer::import(file, writer), Filter::default(), vec![]);
        assert!(!matches!(imported, Err(TransferError::Store(_))), "{imported:?}");
        let ids = imported.unwrap_or_default();
        assert_eq!(STORE.session_ids(&everything, None, usize::MAX).unwrap().len(), ids.len());
        if !ids.is_empty() {
            transfer::export_jsonl(&STORE, &everything, &mut exported).unwrap();
            let mut har = Vec::new();
            if transfer::export_har(&STORE, &everything, &mut har).is_ok() {
                serde_json::from_slice::<Value>(&har).unwrap();
            }
            writer.delete(&ids).unwrap();
        }
        String::from_utf8(exported).unwrap()
    };
    let without_ids = |line: &str| {
        let mut line: Value = line.parse().unwrap();
        (line["id"], line["session"], line["call"]) = Default::default();
        line
    };
    let first = import_and_export(file);
    let second = import_and_export(first.as_bytes());
    assert_eq!(
        Vec::from_iter(second.lines().map(without_ids)),
        Vec::from_iter(first.lines().map(without_ids))
    );
}

/// A filter is explained or runs, and each call matches either a term or its negation.
pub fn filter(text: &str) {
    static CALLS: LazyLock<usize> = LazyLock::new(|| {
        transfer::import(SAMPLE.as_bytes(), &mut WRITER.lock().unwrap()).unwrap();
        count(&Filter::default())
    });
    fn count(filter: &Filter) -> usize {
        let mut calls = 0;
        let counted = STORE.each_call(filter, |page| {
            calls += page.len();
            Ok(())
        });
        assert!(matches!(counted, Ok(_) | Err(Error::NotFound(_))), "{counted:?}");
        calls
    }
    let (all, _) = (*CALLS, Filter::of_session_args(&Vec::from_iter(text.split('\n').map(String::from))));
    let filter = match text.parse::<Filter>() {
        Ok(filter) => filter,
        Err(error) => return assert!(matches!(error, Error::Invalid(_))),
    };
    let (matching, sessions) = (count(&filter), STORE.sessions(&filter, None, usize::MAX));
    assert!(matches!(sessions, Ok(_) | Err(Error::NotFound(_))), "{sessions:?}");
    let is_one_term = text.starts_with(char::is_alphabetic) && !text.contains(char::is_whitespace);
    if is_one_term && !filter.names_kind() {
        assert_eq!(matching + count(&format!("-{text}").parse().unwrap()), all);
    }
}

/// Any frames can be checked and made a mock's script, and do not differ from themselves.
pub fn check(script: &[u8]) {
    static TOOLBOX: LazyLock<Toolbox> = LazyLock::new(|| crate::toolbox(oriel_recordings::pane(), &SCRATCH));
    let frames = crate::wire::frames(script).zip(1..).map(|(frame, number)| {
        let line = json!({
            "type": "frame", "session": 1, "number": number, "at": Time(frame.at), "channel": frame.channel,
            "exchange": frame.exchange, "eventId": frame.event_id, "cut": frame.cut_from.is_some(),
            "bytes": frame.size_on_wire(), "text": String::from_utf8_lossy(frame.bytes),
        });
        format!("{line}\n")
    });
    let opening = SAMPLE.split_inclusive('\n').take(2).map(String::from);
    let export: String = opening.chain(frames).chain([json!({ "type": "end" }).to_string()]).collect();
    let file = [crate::save("export.jsonl", export).display().to_string()];
    let (source, watch) = (|| Source::named(&TOOLBOX.context(), &file).unwrap(), &|_, _| Ok(()));

    oriel_recordings::check::check(&source(), &Default::default(), watch).unwrap();
    let _ = Script::read(source(), None, watch);
    let report = oriel_recordings::diff::diff(source(), source(), &Ignore::default(), watch).unwrap();
    assert!(!report.is_at_fault() && report.results.only_left + report.results.only_right == 0);
}
