use std::cmp::Ordering;

use glam::{Vec2, Vec3Swizzles};
use zoned_contact::{Grid, Rect};

use crate::{Avatar, PlayerId, Scene};

/// What one player can see, in ascending order.
#[derive(Default)]
pub(crate) struct Visible {
    pub(crate) players: Vec<PlayerId>,
    pub(crate) objects: Vec<usize>,
}

/// Finds what is within the view radius of a player.
#[derive(Default)]
pub(crate) struct Interest {
    players: Grid,
    stack: Vec<usize>,
}

impl Interest {
    pub(crate) fn rebuild(&mut self, scene: &Scene) {
        let positions = scene.avatars.values().map(|avatar| avatar.position().xz());
        self.players.rebuild(scene.world.settings.view_radius, positions);
    }

    pub(crate) fn look(&mut self, scene: &Scene, observer: &Avatar, visible: &mut Visible) {
        let (eye, radius, level) =
            (observer.position().xz(), scene.world.settings.view_radius, &scene.level);

        let (ids, avatars) = scene.avatars.as_slices();
        let states = observer.mover.world_states;
        let players = self.players.near(eye).filter(|&it| {
            let mover = &avatars[it].mover;
            mover.world_states & states != 0 && mover.position.xz().distance(eye) <= radius
        });
        visible.players.clear();
        visible.players.extend(players.map(|index| ids[index]));
        visible.players.sort_unstable();

        let is_seen = |&index: &usize| {
            let (object, slot) =
                (&level.objects[index], scene.records.slot(observer.viewpoint, index));
            let centre = object.centre(scene.records.get(slot), scene.now_ms);
            scene.records.state(slot).present
                && scene.presence(index).world_states & states != 0
                && object.separation(centre, eye).distance <= radius
        };
        let nearby =
            level.obstacles.within(Rect::around(eye, Vec2::splat(radius)), &mut self.stack);
        let objects =
            nearby.map(|(index, _)| index).filter(|index| *index < scene.realised).filter(is_seen);
        visible.objects.clear();
        visible.objects.extend(objects);
        visible.objects.sort_unstable();
    }
}

pub(crate) enum Sighting {
    Entered,
    Stayed,
    Left,
}

/// Merges two sorted views into what became of each thing in either.
pub(crate) fn compare<T: Copy + Ord>(
    before: &[T],
    now: &[T],
) -> impl Iterator<Item = (T, Sighting)> {
    let (mut before, mut now) = (before.iter().copied().peekable(), now.iter().copied().peekable());
    std::iter::from_fn(move || {
        let order = match (before.peek(), now.peek()) {
            (Some(old), Some(new)) => old.cmp(new),
            (Some(_), None) => Ordering::Less,
            (None, _) => Ordering::Greater,
        };
        Some(match order {
            Ordering::Less => (before.next()?, Sighting::Left),
            Ordering::Equal => (before.next().and(now.next())?, Sighting::Stayed),
            Ordering::Greater => (now.next()?, Sighting::Entered),
        })
    })
}
