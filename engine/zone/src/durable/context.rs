use zoned_ids::Name;

use crate::ids::PlayerId;
use crate::io::{Interaction, Ruling, Saved};
use crate::level::Level;
use crate::players::Players;
use crate::records::Records;
use crate::sim::Sim;

/// The zone as a request finds it.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub(crate) zone: &'a Name,
    pub(crate) level: &'a Level,
    pub(crate) records: &'a Records,
    pub(crate) sim: &'a Sim,
    pub(crate) players: &'a Players,
    pub(crate) now_ms: u64,
    /// Differs in each run of each zone.
    pub(crate) seed: u64,
}

impl Context<'_> {
    /// Whether an object has appeared and is present for anyone who is new here.
    pub(crate) fn is_present(&self, object: usize) -> bool {
        object < self.sim.spawned_objects()
            && self.records.shared_slot(object).is_none_or(|it| self.records.state(it).present)
    }

    /// How many of those there are.
    pub(crate) fn object_count(&self) -> usize {
        (0..self.sim.spawned_objects()).filter(|&object| self.is_present(object)).count()
    }
}

/// What a game has to say in a decision. Its methods are those of [`Game`](crate::Game).
pub(crate) trait Policy {
    fn may_reset(&mut self, player: PlayerId) -> bool;
    fn may_reset_zone(&mut self, player: PlayerId, zone: &str) -> bool;
    fn review_interaction(&mut self, player: PlayerId, interaction: &Interaction) -> Ruling;
    fn may_harm(&mut self, player: PlayerId, placement: &str) -> bool;
    fn save_player(&self, player: PlayerId) -> Option<Saved>;
}
