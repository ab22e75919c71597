use glam::Vec3;

use super::Scene;
use crate::durable::Condition;
use crate::ids::PlayerId;
use crate::players::Avatar;

/// # Players
impl Scene {
    /// Everyone in the zone.
    pub fn players(&self) -> impl Iterator<Item = (PlayerId, &Avatar)> {
        self.players.iter()
    }

    /// The player with this id, unless they have left.
    pub fn player(&self, id: PlayerId) -> Option<&Avatar> {
        self.players.get(id)
    }

    /// The player of this name, if they are here.
    pub fn find_player(&self, name: &str) -> Option<PlayerId> {
        self.players.named(name).map(Avatar::id)
    }

    /// Where a player starts in this zone: at the last object that set their spawn, or else at the
    /// map's.
    pub fn spawn_of(&self, player: PlayerId) -> Vec3 {
        let spawn_of = |avatar: &Avatar| self.players.spawn_of(avatar.character(), &self.sim);
        self.player(player).map_or(self.level.map().spawn, spawn_of)
    }

    /// Whether `condition` holds for `player`. Without one, every test of the player fails.
    pub fn holds(&self, condition: &Condition, player: Option<PlayerId>) -> bool {
        condition.holds(self.context(), player.and_then(|it| self.player(it)))
    }
}
