//! A zone's run as a file: how it started, and each step's inputs with a hash of where they led.
//!
//! The file is a line that names the format, and then CBOR values: a header, and entries. Each
//! step's inputs are written before it is taken, so a recording that ends in a panic still has its
//! cause.

mod replay;
pub(crate) mod with_revisions;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;
use zoned_content::Sources;

pub use self::replay::{Replay, Verdict};
use crate::{Input, Outputs, Scene, Start};

const SIGNATURE: &str = "zoned recording ";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Header<S> {
    /// Where the world lay, since its files may name each other by any path.
    folder: String,
    /// The world's files, each with its path in the world's folder.
    files: Vec<(String, String)>,
    start: S,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Entry<I> {
    Step {
        now_ms: u64,
        is_frozen: bool,
        inputs: I,
    },
    /// Of the state after the step before it.
    Hash(u64),
}

/// The first bytes of a recording of the zone that `start` makes in a world of these files.
pub fn header(sources: &Sources, start: &Start) -> Vec<u8> {
    let (folder, files) = (sources.folder().to_owned(), sources.files().to_vec());
    [format!("{SIGNATURE}{VERSION}\n").into_bytes(), encode(&Header { folder, files, start })]
        .concat()
}

pub(crate) fn step(now_ms: u64, is_frozen: bool, inputs: &[Input]) -> Vec<u8> {
    encode(&Entry::Step { now_ms, is_frozen, inputs })
}

pub(crate) fn result(hash: u64) -> Vec<u8> {
    encode(&Entry::<()>::Hash(hash))
}

/// Covers the bodies, the generator, and all that the step has sent to clients and to the store.
pub(crate) fn hash(scene: &Scene, out: &Outputs) -> u64 {
    let mut hasher = Xxh3::new();
    for (_, mover) in scene.movers() {
        let numbers = [mover.position.x, mover.position.y, mover.position.z, mover.yaw];
        numbers.iter().for_each(|it| hasher.update(&it.to_le_bytes()));
    }
    hasher.update(&scene.rng.get_seed().to_le_bytes());
    hasher.update(&out.frames);
    for (session, message) in &out.messages {
        match message {
            crate::Message::Game(it) => hasher.update(&encode(&(session, &it.kind, &it.payload))),
            crate::Message::Event(it) => hasher.update(&encode(&(session, &it.id))),
            crate::Message::Reply(_, outcome) => hasher.update(&encode(&(session, outcome))),
            _ => {}
        }
    }
    for commit in &out.commits {
        let character = commit.actor.as_ref().map(|it| &it.character);
        hasher.update(&encode(&(&commit.done, character, &commit.writes)));
    }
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
