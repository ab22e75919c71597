//! The facade over a zone's parts, with one file for each subject.

// Rustdoc shows the subjects in the order of these lines, which blank lines keep from being sorted.
mod players;

mod objects;

mod calls;

mod economy;

mod other_zones;

mod parties;

mod pawns;

mod bodies;

mod profiles;

mod queries;

mod world_states;

mod tags;

mod timers;

mod clients;

mod services;

mod topics;

mod random;

use std::sync::Arc;

use zoned_ids::Name;

use crate::durable::{Context, Requests};
use crate::level::Level;
use crate::players::Players;
use crate::records::Records;
use crate::replication::Replication;
use crate::save::{Checkpoints, SavedGame};
use crate::sim::Sim;
use crate::topics::Topics;

/// A zone's entities, as [`Game`](crate::Game) hooks see and change them.
///
/// | Subject | For |
/// |---|---|
/// | [The zone](#the-zone) | Its name and time |
/// | [Players](#players) | Who is here |
/// | [Objects](#objects) | Placements and their records |
/// | [Stored changes](#stored-changes) | Grants, verbs, resets and transfers |
/// | [Transactions](#transactions) | Trades, drops, containers and the game's own records |
/// | [Other zones](#other-zones) | Their objects and resets |
/// | [Parties](#parties) | Members and invitations |
/// | [Pawns](#pawns) | Spawning, bounties and orders |
/// | [Bodies](#bodies) | Position, speed and velocity |
/// | [Profiles and layers](#profiles-and-layers) | What meets what |
/// | [Queries](#queries) | Rays, casts and overlaps |
/// | [World states](#world-states) | Versions of one place |
/// | [Tags](#tags) | Marking and finding entities |
/// | [Timers](#timers) | Hooks that come later |
/// | [Clients](#clients) | Fields, events and messages |
/// | [Services](#services) | Calls to a backend |
/// | [Topics](#topics) | Messages between zones, and to and from a backend |
/// | [Random numbers](#random-numbers) | Rolls that a replay repeats |
pub struct Scene {
    pub(super) name: Name,
    pub(super) tick: u64,
    pub(super) now_ms: u64,
    pub(super) seed: u64,
    pub(super) level: Arc<Level>,
    pub(super) records: Records,
    pub(super) sim: Sim,
    pub(super) players: Players,
    pub(super) requests: Requests,
    pub(super) replication: Replication,
    pub(super) topics: Topics,
    pub(super) saved: SavedGame,
    pub(super) checkpoints: Checkpoints,
}

/// # The zone
impl Scene {
    /// The zone's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How many steps the zone has taken since it started on this node.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// The cluster's clock when the hook was called, in Unix milliseconds.
    pub fn now_ms(&self) -> u64 {
        self.now_ms
    }

    pub(crate) fn sim(&self) -> &Sim {
        &self.sim
    }

    pub(crate) fn requests(&self) -> &Requests {
        &self.requests
    }

    pub(crate) fn replication(&self) -> &Replication {
        &self.replication
    }

    /// The zone as a request finds it.
    pub(crate) fn context(&self) -> Context<'_> {
        Context {
            zone: &self.name,
            level: &self.level,
            records: &self.records,
            sim: &self.sim,
            players: &self.players,
            now_ms: self.now_ms,
            seed: self.seed,
        }
    }
}
