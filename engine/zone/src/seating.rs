//! Players coming into a zone and leaving it.

use zoned_objects::Owner;

use crate::records::Viewpoint;
use crate::{Arrival, Avatar, CallId, Dismissal, Intent, PlayerId, SessionId, Topic, Watch, Zone};

impl Zone {
    pub(crate) fn join(&mut self, arrival: Arrival) {
        if let Some(id) = self.seat(arrival) {
            self.game.joined(&mut self.scene, id);
        }
    }

    /// Returns the player unless the game knows them to be here. One who is already here keeps
    /// their avatar, and the later claim controls it.
    pub(crate) fn seat(&mut self, mut arrival: Arrival) -> Option<PlayerId> {
        let scene = &mut self.scene;
        let (session, player) = (arrival.session, arrival.player.clone());
        let present = scene.find_player(&player);
        if present.is_some_and(|id| scene.avatars[id].fence.epoch >= arrival.fence.epoch) {
            scene.dismiss(session, Dismissal::Fenced);
            return None;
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
            self.leavers.remove(&id).map(|_| id)
        } else {
            let id = scene.avatars.insert(avatar);
            scene.by_session.insert(session, id);
            scene.by_name.insert(player, id);
            scene.embody(id);
            Some(id)
        }
    }

    /// The avatar stands until the game's calls for it have finished, so that no grant is lost.
    pub(crate) fn leave(&mut self, session: SessionId) {
        let scene = &mut self.scene;
        let Some(&id) = scene.by_session.get(&session) else { return };
        if !self.leavers.contains_key(&id) {
            scene.save_player(self.game.as_ref(), id);
            self.game.leaving(scene, id);
            (scene.avatars[id].is_connected, scene.avatars[id].mover.intent) =
                (false, Intent::Stop);
            self.leavers.insert(id, scene.last_call);
        }
        self.see_off();
    }

    /// For a session whose character the zone can no longer write.
    pub(crate) fn evict(&mut self, session: SessionId) {
        self.leave(session);
        if let Some(&id) = self.scene.by_session.get(&session) {
            self.remove(id);
        }
    }

    pub(crate) fn see_off(&mut self) {
        let is_done = |(id, last): &(&PlayerId, &CallId)| {
            let name = Some(&self.scene.avatars[**id].name);
            !self.requests.game_calls(&self.scene).any(|(call, it)| call <= **last && it == name)
        };
        let done: Vec<_> = self.leavers.iter().filter(is_done).map(|(id, _)| *id).collect();
        done.into_iter().for_each(|id| self.remove(id));
    }

    fn remove(&mut self, id: PlayerId) {
        let scene = &mut self.scene;
        self.leavers.remove(&id);
        if let Some(avatar) = scene.avatars.remove(id) {
            scene.by_session.remove(&avatar.session);
            scene.by_name.remove(&avatar.name);
            scene.forget(id.into(), &avatar.mover);
            avatar.overlays().for_each(|overlay| scene.records.release(overlay));
            scene.records.watches.push(Watch::Stop(Topic::Membership(avatar.name.clone())));
            self.checkpoints.note_departure(&avatar, scene.now_ms);
        }
    }
}
