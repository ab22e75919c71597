//! Splits a level's walkable area into floors that can be drawn from above.

use std::collections::BTreeSet;

use glam::{Vec2, Vec3, Vec3Swizzles};
use zoned_contact::Rect;
use zoned_content::Map;
use zoned_terrain::{Filter, Navmesh, Outline, Place};

/// A taller level gets taller floors.
const MAX_STOREYS: f32 = 8.0;

/// The least height between the starts of two floors, in metres.
const MIN_HEIGHT: f32 = 1.5;

/// Less ground than this above other ground makes no floor of its own, in square metres.
const MIN_OVERLAP: f32 = 4.0;

/// A level as it is drawn.
pub(super) struct Storeys {
    /// The lowest first. There is at least one.
    pub(super) storeys: Vec<Storey>,
    /// The part of the level that is shown.
    pub(super) frame: Rect,
}

/// The ground between two heights, of which little lies above other ground.
#[derive(Default)]
pub(super) struct Storey {
    /// The lowest first.
    pub(super) patches: Vec<Patch>,
}

/// One polygon of the navigation mesh.
#[derive(Clone)]
pub(super) struct Patch {
    pub(super) corners: Vec<Vec2>,
    pub(super) centre: Vec3,
    area: f32,
    /// Whether one can walk there from the spawn or an arrival.
    pub(super) is_reached: bool,
}

impl Storeys {
    /// `starts` are the points at which players enter `map`.
    pub(super) fn of(map: &Map, navmesh: &Navmesh, starts: &[Vec3]) -> Self {
        let places = starts.iter().filter_map(|it| navmesh.locate(*it));
        let islands: BTreeSet<_> = places.map(|it| navmesh.island(it)).collect();
        let patch = |Outline { corners, area, island }| Patch {
            centre: corners.iter().sum::<Vec3>() / corners.len() as f32,
            corners: corners.iter().map(|it| it.xz()).collect(),
            area,
            is_reached: islands.contains(&island),
        };
        let mut patches: Vec<_> = navmesh.outlines().map(patch).collect();
        patches.sort_by(|a, b| a.centre.y.total_cmp(&b.centre.y));
        let frame = frame(map, &patches);
        // Nobody needs to see the ground that runs on under a hill.
        let is_buried = |at: Vec3| {
            let view = map.terrain.as_ref().map(|it| it.mesh().view(Filter::ALL));
            view.is_some_and(|it| it.is_underground(at + Vec3::Y * 0.5))
        };
        let matters = |it: &Place| islands.contains(&navmesh.island(*it)) || !is_buried(it.at);
        Self { frame, storeys: stack(patches, navmesh, matters) }
    }

    /// The index of the floor that something at the height `y` stands on.
    pub(super) fn at_height(&self, y: f32) -> usize {
        self.storeys.iter().rposition(|it| it.heights()[0] <= y + 0.25).unwrap_or(0)
    }
}

impl Storey {
    /// Of its lowest and its highest ground.
    pub(super) fn heights(&self) -> [f32; 2] {
        [self.patches.first(), self.patches.last()].map(|it| it.map_or(0.0, |it| it.centre.y))
    }
}

/// A floor ends where ground starts to hide ground that `matters`.
fn stack(patches: Vec<Patch>, navmesh: &Navmesh, matters: impl Fn(&Place) -> bool) -> Vec<Storey> {
    let whole = Storey { patches };
    let [bottom, top] = whole.heights();
    let min_height = MIN_HEIGHT.max((top - bottom) / MAX_STOREYS);
    let (mut storeys, mut current, mut overlap) = (Vec::new(), Storey::default(), 0.0);
    for level in
        whole.patches.chunk_by(|a, b| (a.centre.y * 4.0).round() == (b.centre.y * 4.0).round())
    {
        let start = current.patches.first().unwrap_or(&level[0]).centre.y;
        let hides = |patch: &&Patch| {
            let beneath = start - 0.25..patch.centre.y - 0.5;
            navmesh
                .floors(patch.centre.xz(), 0.0)
                .iter()
                .any(|it| beneath.contains(&it.at.y) && matters(it))
        };
        overlap += level.iter().filter(hides).map(|it| it.area).sum::<f32>();
        if overlap >= MIN_OVERLAP && level[0].centre.y - start >= min_height {
            storeys.push(std::mem::take(&mut current));
            overlap = 0.0;
        }
        current.patches.extend_from_slice(level);
    }
    storeys.push(current);
    storeys
}

/// The box around all ground and marks. Where a level stands on a far wider plain, the plain is
/// cut off.
fn frame(map: &Map, patches: &[Patch]) -> Rect {
    let footprints =
        map.objects.iter().map(|it| it.footprint).chain(map.portals.iter().map(|it| it.footprint));
    let marks = footprints.flat_map(|it| [it.bounds().min, it.bounds().max]);
    let marks: Vec<_> =
        marks.chain(map.spawners.iter().map(|it| it.at.xz())).chain([map.spawn.xz()]).collect();
    let around = |keeps: &dyn Fn(&Patch) -> bool| {
        let points = patches.iter().filter(|it| keeps(it)).flat_map(|it| &it.corners).chain(&marks);
        let widen = |area: Rect, it: &Vec2| Rect { min: area.min.min(*it), max: area.max.max(*it) };
        points.fold(Rect::around(map.spawn.xz(), Vec2::splat(2.0)), widen)
    };
    let width = |it: Rect| (it.max - it.min).max_element();
    let plain =
        patches.iter().max_by(|a, b| a.area.total_cmp(&b.area)).map_or(0.0, |it| it.centre.y);
    let (whole, built) = (around(&|_| true), around(&|it| (it.centre.y - plain).abs() > 0.25));
    let is_lost = width(whole) > 200.0 && width(whole) > 3.0 * width(built) && width(built) > 10.0;
    let area = if is_lost { built } else { whole };
    area.grown(1.0 + width(area) / 50.0)
}
