//! Pairs the calls of two sessions in bounded memory.
//!
//! Sessions that ask the same things in about the same order are paired as they are read. Once too many calls
//! wait for a partner, all the rest is dealt by key into temporary files, and each pair of files is paired alone.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Seek, Write};
use std::sync::Arc;

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

const WINDOW_BYTES: usize = 24 << 20;
/// Each dealing uses this many more bits of the key.
const BITS: u32 = 5;
const MAX_DEALINGS: u32 = 3;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Answered {
    pub key: u64,
    pub method: Arc<str>,
    pub tool: Option<Arc<str>>,
    pub frame: u64,
    pub call: Option<i64>,
    pub request: String,
    pub reply: String,
}

/// Left and right. One of them may have no partner.
pub(super) type Pair = [Option<Answered>; 2];
pub(super) type Stream = Box<dyn Iterator<Item = Result<Answered>>>;

impl Answered {
    /// In memory, with what holds it.
    pub fn size(&self) -> usize {
        4 * size_of::<Self>() + self.request.len() + self.reply.len()
    }
}

/// The nth call with a key on the left is paired with the nth on the right.
pub(super) fn pair(streams: [Stream; 2], emit: &mut dyn FnMut(Pair)) -> Result<()> {
    pair_within(WINDOW_BYTES, 0, streams, emit)
}

fn pair_within(
    window: usize,
    dealings: u32,
    mut streams: [Stream; 2],
    emit: &mut dyn FnMut(Pair),
) -> Result<()> {
    let ordered = |side, own, other| if side == 0 { [own, other] } else { [other, own] };
    // All that wait under one key are of one side.
    let (mut waiting, mut bytes) = (FxHashMap::<u64, (usize, VecDeque<Answered>)>::default(), 0);
    let mut has_ended = [false; 2];
    for side in [0, 1].into_iter().cycle() {
        if has_ended == [true; 2] {
            break;
        }
        if bytes > window && dealings < MAX_DEALINGS {
            let parts = deal(dealings, waiting, streams).context("could not use a temporary file")?;
            return parts
                .into_iter()
                .try_for_each(|files| pair_within(window, dealings + 1, files.map(read), emit));
        }
        let Some(call) = (if has_ended[side] { None } else { streams[side].next().transpose()? }) else {
            has_ended[side] = true;
            continue;
        };
        match waiting.entry(call.key) {
            Entry::Occupied(mut others) if others.get().0 != side => {
                let partner = others.get_mut().1.pop_front();
                bytes -= partner.as_ref().map_or(0, Answered::size);
                if others.get().1.is_empty() {
                    others.remove();
                }
                emit(ordered(side, Some(call), partner));
            }
            _ if has_ended[1 - side] => emit(ordered(side, Some(call), None)),
            entry => {
                bytes += call.size();
                entry.or_insert((side, VecDeque::new())).1.push_back(call);
            }
        }
    }
    for (side, calls) in waiting.into_values() {
        calls.into_iter().for_each(|call| emit(ordered(side, Some(call), None)));
    }
    Ok(())
}

/// The files have no names, hold only masked text, and go when they are closed.
fn deal(
    dealings: u32,
    waiting: FxHashMap<u64, (usize, VecDeque<Answered>)>,
    mut streams: [Stream; 2],
) -> Result<Vec<[File; 2]>> {
    let file = || anyhow::Ok(BufWriter::new(tempfile::tempfile()?));
    let mut parts = (0..1 << BITS).map(|_| Ok([file()?, file()?])).collect::<Result<Vec<_>>>()?;
    let mut write = |side: usize, call: Answered| {
        let part = &mut parts[(call.key >> (dealings * BITS)) as usize % (1 << BITS)][side];
        serde_json::to_writer(&mut *part, &call)?;
        anyhow::Ok(part.write_all(b"\n")?)
    };
    for (side, calls) in waiting.into_values() {
        calls.into_iter().try_for_each(|call| write(side, call))?;
    }
    // In turns, so that both readers keep working.
    while let calls @ ([Some(_), _] | [_, Some(_)]) = [streams[0].next(), streams[1].next()] {
        for (side, call) in calls.into_iter().enumerate() {
            call.map(|call| write(side, call?)).transpose()?;
        }
    }
    let rewound = |part: BufWriter<File>| {
        let mut file = part.into_inner()?;
        file.rewind()?;
        anyhow::Ok(file)
    };
    parts.into_iter().map(|[left, right]| Ok([rewound(left)?, rewound(right)?])).collect()
}

fn read(file: File) -> Stream {
    Box::new(BufReader::new(file).lines().map(|line| Ok(serde_json::from_str(&line?)?)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// As pairs of positions.
    fn paired(window: usize, keys: [&[u64]; 2]) -> Vec<[Option<u64>; 2]> {
        let call = |(key, frame)| {
            let (request, reply) = Default::default();
            Ok(Answered { key, method: "m".into(), tool: None, frame, call: None, request, reply })
        };
        let streams = keys.map(|keys| Box::new(Vec::from(keys).into_iter().zip(0..).map(call)) as Stream);
        let mut pairs = Vec::new();
        pair_within(window, 0, streams, &mut |pair| pairs.push(pair.map(|it| it.map(|it| it.frame))))
            .unwrap();
        pairs.sort_unstable();
        pairs
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 24, ..ProptestConfig::default() })]

        #[test]
        fn the_nth_meets_the_nth_in_any_window(left in prop::collection::vec(0..40u64, 0..60), right in prop::collection::vec(0..40u64, 0..60)) {
            let places = |keys: &[u64], key| Vec::from_iter((0..).zip(keys).filter(|it| *it.1 == key).map(|it| it.0));
            let mut expected = Vec::from_iter((0..40).flat_map(|key| {
                let sides = [places(&left, key), places(&right, key)];
                (0..sides[0].len().max(sides[1].len())).map(move |nth| [0, 1].map(|side| sides[side].get(nth).copied()))
            }));
            expected.sort_unstable();
            prop_assert_eq!(&paired(usize::MAX, [&left, &right]), &expected);
            prop_assert_eq!(&paired(1500, [&left, &right]), &expected);
        }
    }
}
