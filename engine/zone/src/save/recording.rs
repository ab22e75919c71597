//! A zone's run as a file: how it started, and the inputs of each step or decision with a hash of where they led.
//!
//! The file is a line that names the format, and then CBOR values: a header, and entries. Each
//! step's inputs are written before it is taken, so a recording that ends in a panic still has its
//! cause.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;
use zoned_content::Sources;

use super::start::Start;
use crate::io::{Input, Message, Outputs};
use crate::sim::Sim;

pub(crate) const SIGNATURE: &str = "zoned recording ";
pub(crate) const VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
pub(crate) struct Header<S> {
    /// Where the world lay, since its files may name each other by any path.
    pub(crate) folder: String,
    /// The world's files, each with its path in the world's folder.
    pub(crate) files: Vec<(String, String)>,
    pub(crate) start: S,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Entry<I> {
    Step {
        now_ms: u64,
        is_frozen: bool,
        inputs: I,
    },
    Decision {
        now_ms: u64,
        inputs: I,
    },
    /// Of the state after the step or decision before it.
    Hash(u64),
}

/// The first bytes of a recording of the zone that `start` makes in a world of these files.
pub fn recording_header(sources: &Sources, start: &Start) -> Vec<u8> {
    let (folder, files) = (sources.folder().to_owned(), sources.files().to_vec());
    [format!("{SIGNATURE}{VERSION}\n").into_bytes(), encode(&Header { folder, files, start })]
        .concat()
}

pub(crate) fn step(now_ms: u64, is_frozen: bool, inputs: &[Input]) -> Vec<u8> {
    encode(&Entry::Step { now_ms, is_frozen, inputs })
}

pub(crate) fn decision(now_ms: u64, inputs: &[Input]) -> Vec<u8> {
    encode(&Entry::Decision { now_ms, inputs })
}

pub(crate) fn result(hash: u64) -> Vec<u8> {
    encode(&Entry::<()>::Hash(hash))
}

/// Covers the bodies, the generator, and all that the call has sent to clients and to the store.
pub(crate) fn hash(sim: &Sim, out: &Outputs) -> u64 {
    let mut hasher = Xxh3::new();
    for (_, mover) in sim.bodies().movers() {
        let numbers = mover.position().extend(mover.yaw()).to_array();
        numbers.iter().for_each(|it| hasher.update(&it.to_le_bytes()));
    }
    hasher.update(&sim.random().state().to_le_bytes());
    hasher.update(&out.frames);
    for (session, message) in &out.messages {
        match message {
            Message::Game(it) => hasher.update(&encode(&(session, &it.kind, &it.payload))),
            Message::Event(it) => hasher.update(&encode(&(session, &it.id))),
            Message::Reply(_, outcome) => hasher.update(&encode(&(session, outcome))),
            _ => {}
        }
    }
    for commit in out.batches.iter().flatten() {
        hasher.update(&encode(&(&commit.done, &commit.writes)));
        for character in commit.actors.iter().filter_map(|it| it.character.as_ref()) {
            hasher.update(&encode(&(character, Vec::from_iter(character.items.changes()))));
        }
    }
    out.service_calls.iter().for_each(|call| hasher.update(&encode(call)));
    out.zone_calls.iter().for_each(|call| hasher.update(&encode(call)));
    out.topic_calls.iter().for_each(|call| hasher.update(&encode(call)));
    if let Some(checkpoint) = &out.checkpoint {
        let states = checkpoint.players.values().map(|it| &it.state).chain([&checkpoint.state]);
        states.flatten().for_each(|state| hasher.update(state));
    }
    hasher.digest()
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    ciborium::into_writer(value, &mut bytes).expect("everything has a CBOR form");
    bytes
}
