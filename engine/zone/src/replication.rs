use std::ops::Range;

use slotmap::{Key, SecondaryMap};
use zoned_contact::Shape;
use zoned_objects::Revision;
use zoned_wire::{Footprint, Motion, ObjectState, frame};

use crate::avatar::Passage;
use crate::interest::{Interest, Sighting, Visible, compare};
use crate::records::{OverlayId, Slot};
use crate::{Avatar, Event, Message, Outputs, PlayerId, Scene, SessionId};

/// Tells each session what changed in its view.
#[derive(Default)]
pub(crate) struct Replication {
    interest: Interest,
    views: SecondaryMap<PlayerId, View>,
    changes: Changes,
    visible_now: Visible,
}

/// What one session has been told.
#[derive(Default)]
struct View {
    session: Option<SessionId>,
    visible: Visible,
    steered: u32,
    character: Revision,
    party: OverlayId,
}

/// What changed in this step, for whoever sees it.
#[derive(Default)]
struct Changes {
    movers: SecondaryMap<PlayerId, Mover>,
    /// Each new segment, encoded once.
    motion_records: Vec<u8>,
    slots: Vec<Slot>,
}

struct Mover {
    motion: Motion,
    record: Range<usize>,
}

impl Replication {
    pub(crate) fn run(&mut self, scene: &mut Scene, out: &mut Outputs) {
        scene.records.take_changes(&mut self.changes.slots);
        self.changes.follow_movers(scene);
        self.interest.rebuild(scene);
        for (id, observer) in &scene.avatars {
            let view = self.views.entry(id).expect("the player is here").or_default();
            self.interest.look(scene, observer, &mut self.visible_now);

            let is_new = view.session != Some(observer.session);
            if is_new {
                *view = View { session: Some(observer.session), ..View::default() };
            } else {
                // Ahead of the frame, so that a pickup's event comes before the pickup leaves.
                tell_events(scene, observer, &view.visible, out);
            }

            let start = out.frames.len();
            frame::begin(&mut out.frames, scene.tick);
            let empty = out.frames.len();
            if is_new {
                let (space, avatar) = (&scene.level.space, entity(scene, id));
                frame::reset(&mut out.frames, &scene.name, space, scene.now_ms, avatar);
            }
            let (before, now) = (&view.visible, &self.visible_now);
            self.changes.write_players(
                scene,
                compare(&before.players, &now.players),
                &mut out.frames,
            );
            self.changes.write_objects(
                scene,
                observer,
                view.party,
                compare(&before.objects, &now.objects),
                &mut out.frames,
            );
            view.write_own_state(observer, &mut out.frames);
            if out.frames.len() == empty {
                out.frames.truncate(start);
            } else {
                out.messages.push((observer.session, Message::Frame(start..out.frames.len())));
            }

            if is_new {
                tell_events(scene, observer, &view.visible, out);
            }
            std::mem::swap(&mut view.visible, &mut self.visible_now);
        }
        scene.events.clear();
    }
}

impl View {
    fn write_own_state(&mut self, avatar: &Avatar, out: &mut Vec<u8>) {
        self.party = avatar.viewpoint.party;
        // On the way through a portal, it is for the next zone to apply the steer.
        if avatar.passage == Passage::None
            && std::mem::replace(&mut self.steered, avatar.steered) != avatar.steered
        {
            frame::steered(out, avatar.steered);
        }
        if std::mem::replace(&mut self.character, avatar.revision) != avatar.revision {
            frame::inventory(out, avatar.character.inventory.iter());
        }
    }
}

impl Changes {
    fn follow_movers(&mut self, scene: &Scene) {
        let (space, records) = (&scene.level.space, &mut self.motion_records);
        records.clear();
        for (id, avatar) in &scene.avatars {
            let mover =
                self.movers.entry(id).expect("the player is here").or_insert_with(|| Mover {
                    motion: Motion::at_rest(space, avatar.position(), scene.tick),
                    record: 0..0,
                });
            let start = records.len();
            if mover.motion.follow(space, avatar.position(), scene.tick) {
                frame::motion(records, entity(scene, id), mover.motion.segment());
            }
            mover.record = start..records.len();
        }
    }

    fn write_players(
        &self,
        scene: &Scene,
        players: impl Iterator<Item = (PlayerId, Sighting)>,
        out: &mut Vec<u8>,
    ) {
        for (id, sighting) in players {
            match sighting {
                Sighting::Entered => {
                    let segment = self.movers[id].motion.segment();
                    frame::player(out, entity(scene, id), &scene.avatars[id].name, segment);
                }
                Sighting::Stayed => {
                    out.extend(&self.motion_records[self.movers[id].record.clone()])
                }
                Sighting::Left => frame::leave(out, entity(scene, id)),
            }
        }
    }

    fn write_objects(
        &self,
        scene: &Scene,
        observer: &Avatar,
        party_before: OverlayId,
        objects: impl Iterator<Item = (usize, Sighting)>,
        out: &mut Vec<u8>,
    ) {
        for (index, sighting) in objects {
            let slot = scene.records.slot(observer.viewpoint, index);
            let is_swapped =
                slot.overlay == observer.viewpoint.party && slot.overlay != party_before;
            match sighting {
                Sighting::Entered => write_object(scene, slot, out),
                Sighting::Stayed if is_swapped || self.slots.binary_search(&slot).is_ok() => {
                    frame::state(out, index as u32, &object_state(scene, slot));
                }
                Sighting::Stayed => {}
                Sighting::Left => frame::leave(out, index as u32),
            }
        }
    }
}

/// Objects take the low entity numbers. Ids sort by slot and then by age, so when a slot is reused
/// within a tick, the leave is written before the enter.
fn entity(scene: &Scene, player: PlayerId) -> u32 {
    scene.level.objects.len() as u32 + player.data().as_ffi() as u32
}

fn write_object(scene: &Scene, slot: Slot, out: &mut Vec<u8>) {
    let object = &scene.level.objects[slot.object];
    let (placement, definition) = (&object.placement, &object.definition);
    let footprint = match placement.footprint {
        Shape::Circle { radius, .. } => Footprint::Circle(radius),
        shape => Footprint::Box(shape.bounds().max - shape.bounds().min),
    };
    let names = [&*placement.id, &definition.id, &definition.label, &definition.family];
    frame::object(
        out,
        slot.object as u32,
        names,
        (placement.at, footprint, placement.path.as_ref()),
        &object_state(scene, slot),
    );
}

fn object_state(scene: &Scene, slot: Slot) -> ObjectState<&str> {
    let (record, state) = (scene.records.get(slot), scene.records.state(slot));
    ObjectState {
        id: &record.state,
        visual_variant: &state.visual_variant,
        prompt: &state.prompt,
        solid: state.is_solid(),
        interactable: state.interactable && state.id == record.state,
        value: record.value,
        revision: record.revision.0,
        stamp_ms: record.stamp_ms,
        respawn_at_ms: record.respawn_at_ms,
    }
}

/// An object's event goes to its cause, and to those who share the record and see the object.
fn tell_events(scene: &Scene, observer: &Avatar, visible: &Visible, out: &mut Outputs) {
    for (event, slot) in &scene.events {
        let is_cause = event.player.as_ref() == Some(&observer.name);
        let sees = |slot: Slot| {
            scene.records.slot(observer.viewpoint, slot.object) == slot
                && visible.objects.binary_search(&slot.object).is_ok()
        };
        if is_cause || slot.is_none_or(sees) {
            let in_view = |id| visible.players.binary_search(&id).is_ok();
            let player = (event.player.clone())
                .filter(|it| is_cause || scene.find_player(it).is_some_and(in_view));
            out.messages
                .push((observer.session, Message::Event(Event { player, ..event.clone() })));
        }
    }
}
