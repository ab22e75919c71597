use zoned_content::{Map, World};
use zoned_objects::{Name, Record};

use crate::checkpoint::Checkpoints;
use crate::movement::Movement;
use crate::replication::Replication;
use crate::requests::{Asker, Requests};
use crate::{
    Action, Arrival, Avatar, Dismissal, Game, Input, Intent, Outputs, RecordKey, SavedPosition,
    Scene, SessionId,
};

/// A running town or instance.
pub struct Zone {
    scene: Scene,
    game: Box<dyn Game>,
    requests: Requests,
    movement: Movement,
    replication: Replication,
    checkpoints: Checkpoints,
}

impl Zone {
    /// Starts the zone `name` from a map of `world` and its stored shared `records`.
    pub fn new(
        world: &World,
        map: &Map,
        name: Name,
        records: Vec<(RecordKey, Record)>,
        game: Box<dyn Game>,
    ) -> Self {
        let mut scene = Scene::new(world, map, name);
        for (key, record) in records {
            scene.records.learn(&scene.level, &key, record);
        }
        Self {
            scene,
            game,
            requests: Requests::default(),
            movement: Movement::default(),
            replication: Replication::default(),
            checkpoints: Checkpoints::default(),
        }
    }

    /// Takes one tick at `now_ms`. Equal inputs at equal times give equal outputs.
    pub fn step(
        &mut self,
        now_ms: u64,
        inputs: impl IntoIterator<Item = Input>,
        out: &mut Outputs,
    ) {
        self.scene.tick += 1;
        self.scene.now_ms = self.scene.now_ms.max(now_ms);
        for input in inputs {
            self.take(input, out);
        }

        let Self { scene, game, requests, movement, replication, checkpoints } = self;
        scene.records.respawn(&scene.level, scene.now_ms);
        requests.run(scene, game.as_mut(), out);
        game.tick(scene);
        movement.run(scene, game.as_ref());
        replication.run(scene, out);
        out.messages.append(&mut scene.after_frames);
        out.checkpoint = checkpoints.run(scene, false);
    }

    /// Whether a step without inputs would have nothing to do, so that the zone can sleep.
    pub fn is_idle(&self) -> bool {
        self.scene.avatars.is_empty() && self.requests.is_empty()
    }

    /// How many players are here.
    pub fn player_count(&self) -> usize {
        self.scene.avatars.len()
    }

    /// The positions that have not been saved yet, for a zone that is about to stop.
    pub fn last_checkpoint(&mut self) -> Vec<SavedPosition> {
        self.checkpoints.run(&mut self.scene, true).unwrap_or_default()
    }

    fn take(&mut self, input: Input, out: &mut Outputs) {
        let Self { scene, game, requests, .. } = self;
        match input {
            Input::Join(arrival) => self.join(*arrival),
            Input::Leave(session) => self.leave(session),
            Input::Steer { session, number, intent } => {
                if let Some(avatar) = scene.avatar_of(session) {
                    (avatar.steered, avatar.intent) = (number, intent);
                }
            }
            Input::Request { session, number, action } => {
                requests.push(Asker::Player { session, number }, action, scene, out);
            }
            Input::AdminReset(call) => requests.push(Asker::Admin(call), Action::Reset, scene, out),
            Input::Settled(id, settlement) => {
                if let Some(session) = requests.settle(id, settlement, scene, game.as_mut(), out) {
                    scene.dismiss(session, Dismissal::Fenced);
                    self.leave(session);
                }
            }
        }
    }

    /// A player who is already here keeps their avatar, and the later claim controls it.
    fn join(&mut self, arrival: Arrival) {
        let scene = &mut self.scene;
        let present = scene.find_player(&arrival.player);
        if present.is_some_and(|id| scene.avatars[id].fence.epoch >= arrival.fence.epoch) {
            return scene.dismiss(arrival.session, Dismissal::Fenced);
        }

        let position = (present.map(|id| scene.avatars[id].position))
            .or_else(|| self.checkpoints.take_departure(&arrival.player, arrival.fence))
            .or(arrival.position.filter(|at| scene.has_room(*at)));
        let avatar = Avatar {
            viewpoint: scene.records.hold_viewpoint(&arrival.player, &scene.name),
            name: arrival.player.clone(),
            position: position.unwrap_or(scene.level.map.spawn),
            intent: Intent::Stop,
            steered: 0,
            session: arrival.session,
            login: arrival.login,
            fence: arrival.fence,
            character: arrival.character,
            revision: arrival.revision,
            answers: arrival.answers.into(),
            saved_position: None,
        };
        for (key, record) in arrival.records {
            scene.records.learn(&scene.level, &key, record);
        }

        if let Some(id) = present {
            let earlier = std::mem::replace(&mut scene.avatars[id], avatar);
            scene.records.release_viewpoint(earlier.viewpoint);
            scene.by_session.remove(&earlier.session);
            scene.by_session.insert(arrival.session, id);
            scene.dismiss(earlier.session, Dismissal::TakenOver);
        } else {
            let id = scene.avatars.insert(avatar);
            scene.by_session.insert(arrival.session, id);
            scene.by_name.insert(arrival.player, id);
            self.game.joined(scene, id);
        }
    }

    fn leave(&mut self, session: SessionId) {
        let scene = &mut self.scene;
        let Some(id) = scene.by_session.remove(&session) else { return };
        self.game.leaving(scene, id);
        if let Some(avatar) = scene.avatars.remove(id) {
            scene.by_name.remove(&avatar.name);
            scene.records.release_viewpoint(avatar.viewpoint);
            self.checkpoints.note_departure(&avatar, scene.now_ms);
        }
    }
}
