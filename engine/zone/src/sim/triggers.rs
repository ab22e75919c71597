use glam::{Vec2, Vec3Swizzles};
use slotmap::SecondaryMap;
use zoned_contact::{ALL, Stance};

use super::avatar_body::{AvatarBody, Touched};
use super::bodies::Bodies;
use super::causes::{Causes, accounts_for};
use super::mover::ARRIVED;
use super::touches::{Contacts, Touchables, Trail};
use crate::ids::PlayerId;
use crate::level::Level;
use crate::records::Records;

/// Something that an avatar has set off with its body.
pub(crate) struct Touch {
    pub(crate) player: PlayerId,
    pub(crate) kind: TouchKind,
}

/// Each has the index of what was touched.
pub(crate) enum TouchKind {
    /// The avatar has moved onto an object.
    Own(usize),
    /// Another player may have brought the touch about, so it must cost the avatar's player nothing.
    Passive(usize),
    /// The avatar has walked into a portal, and is held from now on.
    Portal(usize),
}

/// Notices a body that begins to touch a portal, or an object with something to do on touch.
///
/// No player can send another through a portal or spend their items. A touch that another player
/// may have brought about sets off only what costs nothing, until the player walks on into it.
#[derive(Default)]
pub(super) struct Triggers {
    contacts: SecondaryMap<PlayerId, Contacts<Touched>>,
    touched_now: Vec<Touched>,
    stack: Vec<usize>,
}

/// The level's objects as they stand in this tick.
pub(super) struct Objects<'a> {
    pub(super) level: &'a Level,
    pub(super) records: &'a Records,
    pub(super) causes: &'a Causes,
    pub(super) spawned_objects: usize,
    pub(super) now_ms: u64,
}

impl Triggers {
    pub(super) fn run(&mut self, bodies: &mut Bodies, objects: &Objects<'_>) -> Vec<Touch> {
        let mut touches = Vec::new();
        for index in 0..bodies.avatars.len() {
            let id = bodies.avatars.keys_as_slice()[index];
            let position = bodies.avatars[id].mover.position.xz();
            let from = self.contacts.get(id).map_or(position, |it| it.position);
            self.find(bodies, objects, id, from);

            let is_new = !self.contacts.contains_key(id);
            let entry = self.contacts.entry(id).expect("the player is here");
            let contacts = entry.or_insert_with(|| Contacts { position, touched: Vec::new() });
            let deferred = &mut bodies.avatars[id].deferred_touches;
            deferred.retain(|it| self.touched_now.binary_search(it).is_ok());
            for &touched in &self.touched_now {
                let avatar = &bodies.avatars[id];
                let begins = contacts.touched.binary_search(&touched).is_err();
                if !begins && !avatar.deferred_touches.contains(&touched) {
                    continue;
                }
                let is_own = objects.is_headed_into(touched, bodies, avatar, from)
                    || begins
                        && (has_moved_by_itself(avatar, from)
                            || !objects.is_imposed(touched, bodies, id));
                let avatar = &mut bodies.avatars[id];
                // Arriving on a portal does not send a player back, and neither does a failover
                // press the plate that they were standing on.
                let kind = match touched {
                    Touched::Object(_) if is_new && avatar.is_returning => continue,
                    Touched::Object(object) if is_own => TouchKind::Own(object),
                    Touched::Object(object) if begins => TouchKind::Passive(object),
                    Touched::Portal(_) if is_new || avatar.is_held => continue,
                    Touched::Portal(portal) if is_own => {
                        avatar.is_held = true;
                        TouchKind::Portal(portal)
                    }
                    Touched::Portal(_) if begins => {
                        avatar.deferred_touches.push(touched);
                        continue;
                    }
                    _ => continue,
                };
                avatar.deferred_touches.retain(|it| *it != touched);
                touches.push(Touch { player: id, kind });
            }
            contacts.position = position;
            std::mem::swap(&mut contacts.touched, &mut self.touched_now);
        }
        touches
    }

    /// What a player's avatar touched on its way from `from`.
    fn find(&mut self, bodies: &Bodies, objects: &Objects<'_>, player: PlayerId, from: Vec2) {
        let Objects { level, records, spawned_objects, now_ms, .. } = *objects;
        let trail = Trail::of(&bodies.avatars[player].mover, from, bodies);
        let touchables = Touchables { bodies, records, now_ms };

        self.touched_now.clear();
        let touched = touchables.on(&trail, player.into(), &mut self.stack);
        self.touched_now.extend(touched.filter(|it| *it < spawned_objects).map(Touched::Object));
        let portals = level.portals().within(trail.area(), &mut self.stack);
        let on_any_layer = Stance { mask: ALL, ..trail.stance };
        let portals = portals.filter(|(it, shape)| {
            on_any_layer.meets(&level.portals().presences()[*it]) && trail.touches(shape)
        });
        self.touched_now.extend(portals.map(|(index, _)| Touched::Portal(index)));
        self.touched_now.sort_unstable();
    }
}

impl Objects<'_> {
    /// Whether the avatar's own step, taken at `from`, leads towards `touched` or deeper into it.
    fn is_headed_into(
        &self,
        touched: Touched,
        bodies: &Bodies,
        avatar: &AvatarBody,
        from: Vec2,
    ) -> bool {
        let separation = match touched {
            Touched::Portal(portal) => self.level.map().portals[portal].footprint.separation(from),
            Touched::Object(index) => {
                let slot = self.records.slot(avatar.viewpoint, index);
                bodies.footprint(slot, self.records, self.now_ms).separation(from)
            }
        };
        avatar.own_step.xz().dot(separation.normal) < -ARRIVED
    }

    /// Whether another player may have moved the avatar onto `touched`, or brought that to it.
    fn is_imposed(&self, touched: Touched, bodies: &Bodies, player: PlayerId) -> bool {
        let avatar = &bodies.avatars[player];
        if avatar.displacement.is_imposed() || self.causes.has_another_switched(player) {
            return true;
        }
        let Touched::Object(index) = touched else { return false };
        let slot = self.records.slot(avatar.viewpoint, index);
        // Anybody may have pushed an object that has a body.
        bodies.object_body(index).is_some()
            || self.causes.has_another_changed(slot, player)
            || self.level.moving_objects().contains(&index)
                && self.causes.has_another_started(slot, self.records.get(slot), player)
    }
}

/// Whether the avatar has walked the whole way from `from`.
fn has_moved_by_itself(avatar: &AvatarBody, from: Vec2) -> bool {
    avatar.own_step.length() > ARRIVED
        && accounts_for(avatar.own_step, avatar.mover.position.xz() - from)
}
