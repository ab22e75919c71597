use zoned_objects::{Name, Owner, Refusal};

use crate::avatar::Passage;
use crate::checkpoint::{Checkpoints, GameState};
use crate::movement::Movement;
use crate::records::Viewpoint;
use crate::requests::Requests;
use crate::snapshot::Snapshot;
use crate::task::{Asker, Request, Task};
use crate::triggers::Triggers;
use crate::{
    Action, Arrival, Avatar, Checkpoint, Dismissal, Game, Input, Intent, Levels, Message, Outputs,
    RecordKey, ReplicationStats, SavedState, Scene, SessionId, StepPhase, Topic, Watch, gates,
};

/// A running town or instance.
pub struct Zone {
    scene: Scene,
    game: Box<dyn Game>,
    requests: Requests,
    movement: Movement,
    triggers: Triggers,
    checkpoints: Checkpoints,
    is_frozen: bool,
}

impl Zone {
    /// Starts the zone `name` with its stored `per_instance` and `global` records.
    ///
    /// # Errors
    /// The world has no map for that name, or the game's declarations break a limit.
    pub fn new(
        levels: &Levels,
        name: Name,
        records: Vec<(RecordKey, zoned_objects::Record)>,
        game: Box<dyn Game>,
    ) -> Result<Self, String> {
        let mut scene = Scene::new(levels.world.clone(), levels.of(&name)?, name, game.as_ref())?;
        for (key, record) in records {
            scene.learn_world_state(&key, &record);
            scene.records.learn(&key, record);
        }
        let (requests, movement, triggers, checkpoints) = Default::default();
        Ok(Self { scene, game, requests, movement, triggers, checkpoints, is_frozen: false })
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
        self.scene.tick += 1;
        self.scene.now_ms = self.scene.now_ms.max(now_ms);
        self.scene.replication.replicator.begin(self.scene.tick);
        for input in inputs {
            self.take(input, out);
        }
        ended(StepPhase::Inputs);

        let Self { scene, game, requests, movement, triggers, .. } = self;
        scene.realise();
        scene.swap_parties();
        scene.records.respawn(scene.now_ms);
        requests.run(scene, game.as_mut(), out);
        ended(StepPhase::Requests);
        if !self.is_frozen {
            game.tick(scene);
            ended(StepPhase::Game);
            movement.run(scene, game.as_mut());
            ended(StepPhase::Movement);
            triggers.run(scene);
            ended(StepPhase::Triggers);
        }
        for too_slow in scene.replicate(out) {
            self.leave(too_slow);
        }
        ended(StepPhase::Replication);

        let Self { scene, checkpoints, .. } = self;
        out.messages.append(&mut scene.after_frames);
        out.watches.append(&mut scene.records.watches);
        out.party_calls.append(&mut scene.party_calls);
        out.checkpoint = checkpoints.run(scene, false);
    }

    /// Whether a step without inputs would have nothing to do, so that the zone can sleep.
    pub fn is_idle(&self) -> bool {
        self.scene.avatars.is_empty() && self.is_settled()
    }

    /// Whether no request waits and no commit is in flight.
    pub fn is_settled(&self) -> bool {
        self.scene.requests.is_empty() && self.requests.is_empty()
    }

    /// While it is frozen, a step finishes requests but nothing moves and the game does not tick.
    pub fn set_frozen(&mut self, is_frozen: bool) {
        self.is_frozen = is_frozen;
    }

    /// Gives a new zone the game state of its last checkpoint.
    pub fn load_state(&mut self, state: SavedState) {
        self.scene.state = GameState::stored(state);
    }

    /// What a settled zone's next owner needs beyond [`Zone::last_checkpoint`].
    pub fn snapshot(&self) -> Vec<u8> {
        Snapshot::of(&self.scene)
    }

    /// Has a new zone carry on from a snapshot, with those of its players who could be claimed again.
    ///
    /// # Errors
    /// What is wrong with the snapshot. The zone is then unchanged.
    pub fn restore(
        &mut self,
        snapshot: &[u8],
        arrivals: Vec<Arrival>,
        now_ms: u64,
    ) -> Result<(), String> {
        let snapshot = Snapshot::read(snapshot)?;
        self.scene.now_ms = now_ms;
        arrivals.into_iter().for_each(|arrival| self.join(arrival));
        snapshot.apply(&mut self.scene);
        // Otherwise a portal that is reached in the first step would count as arrived on.
        self.scene.realise();
        self.triggers.run(&mut self.scene);
        Ok(())
    }

    /// The scene between two steps, for an operator to look at.
    pub fn view(&self) -> &Scene {
        &self.scene
    }

    /// The scene, for a test to play the part of game code.
    #[cfg(test)]
    pub(crate) fn scene(&mut self) -> &mut Scene {
        &mut self.scene
    }

    /// How many players are here.
    pub fn player_count(&self) -> usize {
        self.scene.avatars.len()
    }

    /// What has been sent to clients, and held back.
    pub fn replication_stats(&self) -> ReplicationStats {
        self.scene.replication.replicator.stats()
    }

    /// All that has not been saved yet, for a zone that is about to stop.
    pub fn last_checkpoint(&mut self) -> Checkpoint {
        self.checkpoints.run(&mut self.scene, true).unwrap_or_default()
    }

    fn take(&mut self, input: Input, out: &mut Outputs) {
        let Self { scene, game, requests, .. } = self;
        match input {
            Input::Join(arrival) => self.join(*arrival),
            Input::Leave(session) => self.leave(session),
            Input::Disconnect(session) => {
                if let Some(avatar) = scene.avatar_of_mut(session) {
                    (avatar.is_connected, avatar.mover.intent) = (false, Intent::Stop);
                }
            }
            Input::Reconnect { earlier, session } => {
                if let Some(id) = scene.by_session.remove(&earlier) {
                    scene.by_session.insert(session, id);
                    (scene.avatars[id].session, scene.avatars[id].is_connected) = (session, true);
                    scene
                        .requests
                        .iter_mut()
                        .filter(|it| it.session == Some(earlier))
                        .for_each(|it| it.session = Some(session));
                }
            }
            Input::Steer { session, number, intent } => {
                if let Some(avatar) = scene.avatar_of_mut(session) {
                    (avatar.steered, avatar.mover.intent) = (number, intent);
                }
            }
            Input::Ack { session, tick } => scene.acknowledge(session, tick),
            Input::Game { session, kind, payload } => {
                if let Some(&player) = scene.by_session.get(&session) {
                    game.message(scene, player, &kind, &payload);
                }
            }
            Input::Request { session, number, zone, action } => {
                self.request(session, number, zone, action)
            }
            Input::Admin(call, order) => scene.take_order(call, order),
            Input::Settled(id, settlement) => {
                if let Some((session, why)) =
                    requests.settle(id, settlement, scene, game.as_mut(), out)
                {
                    scene.dismiss(session, why);
                    self.leave(session);
                }
            }
            Input::Learned { facts, loaded } => {
                facts.into_iter().for_each(|fact| requests.learn(fact, scene, game.as_mut()));
                for topic in loaded {
                    if let Topic::Records(owner) = topic {
                        scene.records.mark_loaded(&owner);
                    }
                }
            }
            Input::PartySet(call, result) => game.call_finished(scene, call, result),
        }
    }

    /// The gates that count arrivals. The others are passed when the request's turn comes.
    fn request(&mut self, session: SessionId, number: u32, zone: String, action: Action) {
        let scene = &mut self.scene;
        let Some(&id) = scene.by_session.get(&session) else { return };
        let is_new = scene.avatars[id].answer_to(number).is_none();
        if is_new && scene.avatars[id].passage == Passage::Committing {
            return scene
                .after_frames
                .push((session, Message::Reply(number, Err(Refusal::NotInWorld))));
        }
        let settings = &scene.world.settings.objects;
        let admitted = match action {
            Action::Reset if zone.len() > settings.max_zone_name_bytes => Err(Refusal::NameTooLong),
            Action::Reset if is_new => gates::same_zone(scene, &zone)
                .and_then(|()| scene.avatars[id].resets.spend(settings, scene.now_ms)),
            _ => Ok(()),
        };
        let task = admitted.map_or_else(Task::Refused, |()| Task::Action(zone, action));
        scene.requests.push(Request::new(Asker::Client(number), Some(session), task, scene.now_ms));
    }

    /// A player who is already here keeps their avatar, and the later claim controls it.
    fn join(&mut self, mut arrival: Arrival) {
        let scene = &mut self.scene;
        let (session, player) = (arrival.session, arrival.player.clone());
        let present = scene.find_player(&player);
        if present.is_some_and(|id| scene.avatars[id].fence.epoch >= arrival.fence.epoch) {
            return scene.dismiss(session, Dismissal::Fenced);
        }

        let party = Owner::party_of(&player, arrival.party.as_ref().map(|party| &party.name));
        let viewpoint = Viewpoint {
            player: scene.records.hold(Owner::Player(player.clone()), true),
            party: scene.records.hold(party, true),
        };
        for (key, record) in std::mem::take(&mut arrival.records) {
            scene.records.learn(&key, record);
        }
        let (mover, is_returning) = match present {
            Some(id) => {
                arrival.state = scene.avatars[id].state.bytes.clone();
                (scene.avatars[id].mover.clone(), true)
            }
            None => {
                let position = (self.checkpoints.welcome_back(&mut arrival).into_iter())
                    .chain(arrival.position)
                    .find(|at| scene.has_room_for(&arrival.character, *at));
                let at = position.unwrap_or_else(|| scene.spawn_for(&arrival.character));
                let settings = &scene.world.settings;
                let mover = scene.ground.add(&settings.player_profile, at, settings.player_speed);
                (mover.expect("the profile and the place were checked"), position.is_some())
            }
        };
        let avatar = Avatar::new(arrival, viewpoint, mover, is_returning);
        // Started anew on a takeover too, since the arrival may be older than the last news.
        scene.records.watches.push(Watch::Start(Topic::Membership(player.clone())));

        if let Some(id) = present {
            let earlier = std::mem::replace(&mut scene.avatars[id], avatar);
            earlier.overlays().for_each(|overlay| scene.records.release(overlay));
            scene.by_session.remove(&earlier.session);
            scene.by_session.insert(session, id);
            scene.refresh_world_states(id.into());
            let is_same_login = earlier.login == scene.avatars[id].login;
            let why = if is_same_login { Dismissal::Fenced } else { Dismissal::TakenOver };
            scene.avatars[id].resets = earlier.resets;
            scene.dismiss(earlier.session, why);
        } else {
            let id = scene.avatars.insert(avatar);
            scene.by_session.insert(session, id);
            scene.by_name.insert(player, id);
            scene.embody(id);
            self.game.joined(scene, id);
        }
    }

    fn leave(&mut self, session: SessionId) {
        let scene = &mut self.scene;
        let Some(id) = scene.by_session.remove(&session) else { return };
        self.game.leaving(scene, id);
        if let Some(avatar) = scene.avatars.remove(id) {
            scene.by_name.remove(&avatar.name);
            scene.forget(id.into(), &avatar.mover);
            avatar.overlays().for_each(|overlay| scene.records.release(overlay));
            scene.records.watches.push(Watch::Stop(Topic::Membership(avatar.name.clone())));
            self.checkpoints.note_departure(&avatar, scene.now_ms);
        }
    }
}
