//! Groups a tile's voxels into regions that can each be outlined by one simple polygon.
//!
//! A region has one run of voxels in each row, so it never has a hole or passes over itself. This is
//! Recast's monotone partitioning. rerecast has only the watershed, whose holes it cannot handle.

use std::collections::{BTreeMap, BTreeSet};

use glam::IVec2;
use rerecast::{CompactHeightfield, RegionId};

use super::TILE;

/// Recast's numbers for the directions of -X and -Z.
const WEST: u8 = 0;
const NORTH: u8 = 3;

/// The voxels of one region, in the tile's coordinates.
#[derive(Default)]
pub(super) struct Region {
    runs: Vec<Run>,
}

/// Voxels that adjoin along X.
struct Run {
    start: IVec2,
    spans: Vec<usize>,
}

impl Region {
    /// The index of its span that is nearest to `voxel`, which may lie a little outside it.
    pub(super) fn span_near(&self, voxel: IVec2) -> usize {
        const ROWS: usize = 3;
        let row = (voxel.y - self.runs[0].start.y).clamp(0, self.runs.len() as i32 - 1) as usize;
        let nearest = |run: &Run| {
            let along = (voxel.x - run.start.x).clamp(0, run.spans.len() as i32 - 1);
            ((run.start + IVec2::X * along).distance_squared(voxel), run.spans[along as usize])
        };
        let near = &self.runs[row.saturating_sub(ROWS)..self.runs.len().min(row + ROWS + 1)];
        near.iter().map(nearest).min().expect("a region has a run").1
    }
}

/// Gives each walkable span a region, and returns them by their numbers, which start at 1. Nothing
/// is returned if there are more than Recast can number.
pub(super) fn partition(ground: &mut CompactHeightfield, border: i32) -> Option<Vec<Region>> {
    mark_border(ground, border);
    let mut regions = vec![Region::default()];
    for z in 0..TILE {
        let runs = runs_of_row(ground, z, border);
        let above: Vec<_> = runs.iter().map(|it| regions_above(ground, it, border)).collect();
        let mut claims = BTreeMap::<u16, usize>::new();
        above.iter().flatten().for_each(|it| *claims.entry(*it).or_default() += 1);
        for (run, above) in runs.into_iter().zip(above) {
            // A region goes on only where it neither forks nor joins another.
            let heir = above.first().filter(|it| above.len() == 1 && claims[*it] == 1);
            let number = heir.copied().unwrap_or(regions.len() as u16);
            if number >= RegionId::BORDER_REGION.bits() {
                return None;
            } else if heir.is_none() {
                regions.push(Region::default());
            }
            run.spans.iter().for_each(|it| ground.spans[*it].region = number.into());
            regions[usize::from(number)].runs.push(run);
        }
    }
    ground.max_region = (regions.len() as u16).into();
    Some(regions)
}

/// Each side of the border is a region, so that outlines have a corner where the tile has.
fn mark_border(ground: &mut CompactHeightfield, border: i32) {
    ground.border_size = border as u16;
    for (x, z) in (0..ground.height).flat_map(|z| (0..ground.width).map(move |x| (x, z))) {
        let voxel = IVec2::new(x.into(), z.into()) - border;
        let sides = [voxel.x < 0, voxel.x >= TILE, voxel.y < 0, voxel.y >= TILE];
        let Some(side) = sides.into_iter().position(|it| it) else { continue };
        for span in ground.cell_at(x, z).index_range().filter(|it| ground.areas[*it].is_walkable())
        {
            ground.spans[span].region = RegionId::from(side as u16 + 1) | RegionId::BORDER_REGION;
        }
    }
}

fn runs_of_row(ground: &CompactHeightfield, z: i32, border: i32) -> Vec<Run> {
    let mut runs = Vec::<Run>::new();
    for x in 0..TILE {
        let voxel = IVec2::new(x, z);
        let spans = ground.cell_at((x + border) as u16, (z + border) as u16).index_range();
        for span in spans.filter(|it| ground.areas[*it].is_walkable()) {
            let before = neighbour(ground, voxel + border, span, WEST);
            match runs.iter_mut().rfind(|it| it.spans.last().copied() == before) {
                Some(run) => run.spans.push(span),
                None => runs.push(Run { start: voxel, spans: vec![span] }),
            }
        }
    }
    runs
}

/// The numbers of the regions that `run` adjoins in the row before.
fn regions_above(ground: &CompactHeightfield, run: &Run, border: i32) -> BTreeSet<u16> {
    let voxels = (0..).map(|along| run.start + border + IVec2::X * along).zip(&run.spans);
    let above = voxels.filter_map(|(voxel, span)| neighbour(ground, voxel, *span, NORTH));
    let regions = above.map(|it| ground.spans[it].region);
    regions.filter(|it| !it.contains(RegionId::BORDER_REGION)).map(|it| it.bits()).collect()
}

/// The span that one can step to from `span`, if it is of the same area.
fn neighbour(ground: &CompactHeightfield, at: IVec2, span: usize, direction: u8) -> Option<usize> {
    let layer = ground.spans[span].con(direction)?;
    let (_, _, other) = ground.con_indices(at.x, at.y, direction, layer);
    (ground.areas[other] == ground.areas[span]).then_some(other)
}
