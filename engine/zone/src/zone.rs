use zoned_replication::Stats;

use crate::api::{Game, Scene, phases};
use crate::error::StartError;
use crate::io::{Checkpoint, Input, Key, Outputs, RunningEntry, Settlement, StepPhase};
use crate::level::Levels;
use crate::save::{Start, recording};

/// A running town or instance.
pub struct Zone {
    scene: Scene,
    game: Box<dyn Game>,
    is_frozen: bool,
}

impl Zone {
    /// Starts a run of a zone, and tells the game.
    ///
    /// # Errors
    /// The world has no map for its name, or the game's declarations break a limit.
    pub fn start(
        levels: &Levels,
        start: Start,
        mut game: Box<dyn Game>,
    ) -> Result<Self, StartError> {
        Ok(Self { scene: phases::start(levels, start, game.as_mut())?, game, is_frozen: false })
    }

    /// Takes one tick at `now_ms`. Equal inputs at equal times give equal outputs.
    pub fn step(
        &mut self,
        now_ms: u64,
        inputs: impl IntoIterator<Item = Input>,
        out: &mut Outputs,
    ) {
        self.step_marking(now_ms, inputs, out, &mut |_| ());
    }

    /// Like [`Zone::step`], and calls `ended` after each phase.
    pub fn step_marking(
        &mut self,
        now_ms: u64,
        inputs: impl IntoIterator<Item = Input>,
        out: &mut Outputs,
        ended: &mut dyn FnMut(StepPhase),
    ) {
        let (scene, game) = (&mut self.scene, self.game.as_mut());
        phases::begin_tick(scene, now_ms);
        phases::apply_inputs(scene, game, inputs);
        ended(StepPhase::Inputs);
        phases::decide_requests(scene, game, out);
        ended(StepPhase::Requests);
        if !self.is_frozen {
            phases::run_spawners(scene, game);
            phases::ring_timers(scene, game);
            game.tick(scene);
            phases::navigate(scene, game);
            ended(StepPhase::Game);
            phases::move_bodies(scene, game);
            phases::catch_fallen(scene, game);
            ended(StepPhase::Movement);
            phases::find_touches(scene);
            phases::evict_outsiders(scene);
            ended(StepPhase::Triggers);
        }
        phases::send_frames(scene, game, out);
        ended(StepPhase::Replication);
        out.checkpoint = phases::checkpoint(scene, game);
    }

    /// Takes `inputs` between two ticks, and decides the requests that can be decided, so that their
    /// commits leave at once. Nothing moves. Only clients that take patches may be answered, and
    /// all else waits for the next step, which must follow.
    pub fn decide(
        &mut self,
        now_ms: u64,
        inputs: impl IntoIterator<Item = Input>,
        out: &mut Outputs,
    ) {
        let (scene, game) = (&mut self.scene, self.game.as_mut());
        phases::advance_clock(scene, now_ms);
        phases::apply_inputs(scene, game, inputs);
        phases::decide_requests(scene, game, out);
        phases::remove_departed(scene, game, out);
        phases::reply_early(scene, out);
    }

    /// Whether a call of [`Zone::decide`] could let a request go ahead or answer one, once it has
    /// taken `input`.
    pub fn is_urgent(&self, input: &Input) -> bool {
        match input {
            Input::Request { .. }
            | Input::Admin(..)
            | Input::ServiceAnswered(..)
            | Input::ZoneAnswered(..)
            | Input::GameRecord(..)
            | Input::Character(..) => true,
            // A player may act on a payment as soon as their backend has told them of it.
            Input::Learned { facts, .. } => {
                facts.iter().any(|it| matches!(it.key, Key::Payment(_)))
            }
            Input::Settled(id, Settlement::Applied) => {
                let (requests, players) = (self.scene.requests(), self.scene.context().players);
                let mut askers = requests.clients_of(*id).filter_map(|it| players.of_session(it));
                requests.has_waiting()
                    || askers.any(|it| self.scene.replication().takes_patches(it))
            }
            Input::PartyChanged(_) => self.scene.requests().has_waiting(),
            Input::Settled(..) => true,
            _ => false,
        }
    }

    /// Whether the last call has left requests that have yet to have their first turn, such as
    /// touches and the calls of the game's tick.
    pub fn has_new_requests(&self) -> bool {
        self.scene.requests().has_new()
    }

    /// The entry of a recording for the step that is about to be taken.
    pub fn record_inputs(&self, now_ms: u64, inputs: &[Input]) -> Vec<u8> {
        recording::step(now_ms, self.is_frozen, inputs)
    }

    /// The entry of a recording for the call of [`Zone::decide`] that is about to be made.
    pub fn record_decision(&self, now_ms: u64, inputs: &[Input]) -> Vec<u8> {
        recording::decision(now_ms, inputs)
    }

    /// The entry for the step or decision that has just filled `out`.
    pub fn record_result(&self, out: &Outputs) -> Vec<u8> {
        recording::result(self.hash(out))
    }

    /// Whether a step without inputs would have nothing to do, so that the zone can sleep.
    pub fn is_idle(&self) -> bool {
        self.player_count() == 0 && self.is_settled()
    }

    /// Whether no request waits and no commit is in flight.
    pub fn is_settled(&self) -> bool {
        self.scene.requests().is_empty()
    }

    /// Whether a call of the game's has yet to finish. Unlike a client's, nobody would repeat it.
    pub fn has_game_calls(&self) -> bool {
        self.scene.requests().open_calls().oldest().is_some()
    }

    /// Whether the game has yet to hear the end of a call to one of its services.
    pub fn has_service_calls(&self) -> bool {
        !self.scene.requests().service_calls().is_empty()
    }

    /// When the next drop or container expires. A zone that sleeps must be stepped then.
    pub fn next_expiry_ms(&self) -> Option<u64> {
        self.scene.context().records.containers().next_expiry_ms()
    }

    /// While it is frozen, a step finishes requests but nothing moves and the game does not tick.
    pub fn set_frozen(&mut self, is_frozen: bool) {
        self.is_frozen = is_frozen;
    }

    /// All that has not been saved yet, for a zone that is about to stop.
    pub fn last_checkpoint(&mut self) -> Checkpoint {
        phases::last_checkpoint(&mut self.scene, self.game.as_ref())
    }

    /// What a settled zone's next owner needs beyond [`Zone::last_checkpoint`], for
    /// [`Snapshot::read`](crate::Snapshot::read).
    pub fn snapshot(&mut self) -> Vec<u8> {
        phases::snapshot(&mut self.scene, self.game.as_ref())
    }

    /// Shows, from any thread, which entry of the journal the game is being told of.
    pub fn running_entry(&self) -> RunningEntry {
        self.scene.requests().journal().running_entry().clone()
    }

    /// The scene between two steps, for an operator to look at.
    pub fn view(&self) -> &Scene {
        &self.scene
    }

    /// How many players are here.
    pub fn player_count(&self) -> usize {
        self.scene.context().players.len()
    }

    /// What has been sent to clients, and held back.
    pub fn replication_stats(&self) -> Stats {
        self.scene.replication().stats()
    }

    pub(crate) fn hash(&self, out: &Outputs) -> u64 {
        recording::hash(self.scene.sim(), out)
    }

    pub(crate) fn scene_mut(&mut self) -> &mut Scene {
        &mut self.scene
    }

    pub(crate) fn game_mut(&mut self) -> &mut dyn Game {
        self.game.as_mut()
    }
}
