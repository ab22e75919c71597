//! Picks the meshes that a level collides with, and puts their triangles in their places.

use std::collections::BTreeMap;

use glam::{Affine3A, Vec2, Vec3, Vec3Swizzles};
use serde_json::{Value as Json, json};
use zoned_contact::tolerances::MAX_COORDINATE;
use zoned_terrain::{MAX_TRIANGLES, Triangle};

use super::geometry::{Geometry, box_around};
use super::naming::Mark;
use super::roles::nodes;
use super::scene::{Scene, SceneNode};
use crate::MAX_HEIGHT;
use crate::import::editor_map::EditorMap;
use crate::import::error::ImportError;
use crate::import::keys::{Keys, fill, plain};
use crate::import::roles::Assignment;
use crate::import::rule::Role;
use crate::map::Triangles;
use crate::reader::Draft;
use crate::reader::model::ModelError;

/// How far a zone's bounds lie outside its triangles, so that a player can fall off the edge.
const MARGIN: f32 = 16.0;

/// The keys of a wall that a mesh's `extras` may give.
const PART_KEYS: [&str; 2] = ["layer", "world_states"];

/// Why a level has no terrain, in words that follow "the level".
#[derive(Debug, thiserror::Error)]
pub(in crate::import) enum TerrainError {
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(transparent)]
    Terrain(#[from] zoned_terrain::Error),
    #[error(
        "has no triangles to collide with, apart from those of objects, markers and what is ignored"
    )]
    Empty,
    #[error("has a vertex more than {MAX_HEIGHT} metres above or below the origin")]
    TooHigh,
    #[error("has the mesh {name:?}, which {fault}")]
    Mesh { name: String, fault: ImportError },
}

/// Adds the bounds and the keys of each part to `draft`, and returns the parts' triangles.
pub(in crate::import) fn write_terrain(
    editor_map: &EditorMap,
    assignments: &[Assignment<'_>],
    draft: &mut Draft,
) -> Result<Triangles, TerrainError> {
    let scene = &nodes(editor_map).next().ok_or(TerrainError::Empty)?.1.scene;
    let (chosen, is_marked_only) = choose(scene, assignments);
    let counts = chosen.iter().map(|it| it.geometry.summary(&scene.meshes).triangle_count);
    let count = counts.fold(0, usize::saturating_add);
    if count > MAX_TRIANGLES {
        return Err(zoned_terrain::Error::TooManyTriangles(count).into());
    }

    let mut parts = BTreeMap::<String, (Keys, Vec<Triangle>)>::new();
    for copies in chosen.chunk_by(|a, b| a.node == b.node && a.is_collider == b.is_collider) {
        let keys = part_keys(&assignments[copies[0].node])?;
        let triangles = copies[0].geometry.triangles(&scene.model)?;
        let (_, part) = parts.entry(json!(keys).to_string()).or_insert((keys, Vec::new()));
        for copy in copies {
            part.extend(triangles.iter().map(|it| placed(*it, copy.transform)));
        }
    }

    let corners = parts.values().flat_map(|(_, it)| it.as_flattened()).copied();
    if !corners.clone().all(|it| it.abs().cmple(Vec3::splat(MAX_COORDINATE)).all()) {
        return Err(zoned_terrain::Error::OutOfRange.into());
    }
    let [min, max] = box_around(corners).ok_or(TerrainError::Empty)?;
    if min.y < -MAX_HEIGHT || max.y > MAX_HEIGHT {
        return Err(TerrainError::TooHigh);
    }
    let limit = Vec2::splat(MAX_COORDINATE);
    let [min, max] = [min.xz() - MARGIN, max.xz() + MARGIN].map(|it| it.clamp(-limit, limit));
    draft.set("bounds", json!({"min": min.to_array(), "max": max.to_array()}), 0);
    let (keys, parts): (Vec<_>, Vec<_>) = parts.into_values().unzip();
    draft.set("meshes", keys.into_iter().map(Json::Object).collect(), 0);
    Ok(Triangles { parts, is_marked_only })
}

/// One copy of a mesh or a collider that is part of the terrain.
struct Chosen {
    node: usize,
    is_collider: bool,
    geometry: Geometry,
    transform: Affine3A,
}

/// The terrain, and whether some meshes are left out of it because others are marked.
fn choose(scene: &Scene, assignments: &[Assignment<'_>]) -> (Vec<Chosen>, bool) {
    let has_triangles = |it: &Geometry| it.summary(&scene.meshes).triangle_count > 0;
    let is_candidate = |(node, it): &(&SceneNode, &Assignment<'_>)| match it.role {
        None => !node.physics.is_trigger && !node.physics.is_loose,
        role => role == Some(Role::Wall),
    };
    let collider = |node: &SceneNode| {
        node.physics.shape.filter(|it| !node.physics.is_trigger && has_triangles(it))
    };
    // A wall rule that sets keys is there for those, and says nothing about the other meshes.
    let is_mark = |(node, it): (&SceneNode, &Assignment<'_>)| {
        let is_marked = node.mark.is_collision() || it.rule.is_some_and(|it| it.keys.is_empty());
        collider(node).is_some() || is_marked && node.mesh.as_ref().is_some_and(has_triangles)
    };
    let has_marks = scene.nodes.iter().zip(assignments).filter(is_candidate).any(is_mark);

    let (mut chosen, mut is_marked_only) = (Vec::new(), false);
    for (index, pair @ (node, assignment)) in scene.nodes.iter().zip(assignments).enumerate() {
        if !is_candidate(&pair) {
            continue;
        }
        if let Some(geometry) = collider(node) {
            chosen.push(Chosen {
                node: index,
                is_collider: true,
                geometry,
                transform: node.transform,
            });
        } else if assignment.role == Some(Role::Wall)
            || node.mark.is_collision()
            || !has_marks && node.mark != Mark::Passable
        {
            let copies = node.copies().filter(|(it, _)| has_triangles(it));
            chosen.extend(copies.map(|(geometry, transform)| Chosen {
                node: index,
                is_collider: false,
                geometry,
                transform,
            }));
        } else {
            is_marked_only |= node.mesh.is_some() && node.mark != Mark::Passable;
        }
    }
    (chosen, is_marked_only)
}

fn part_keys(Assignment { thing, rule, .. }: &Assignment<'_>) -> Result<Keys, TerrainError> {
    let set = rule.map(|it| fill(&it.keys, thing)).transpose();
    let set = set.map_err(|fault| TerrainError::Mesh { name: thing.name.clone(), fault })?;
    let own = PART_KEYS.into_iter().filter_map(|key| Some((key.to_owned(), thing.property(key)?)));
    // Unity's exporters write the number of Unity's own layer.
    let own = own.filter(|(_, it)| it.is_set()).map(|(key, it)| (key, plain(it)));
    let own = own.filter(|(_, it)| !it.is_number());
    Ok(own.chain(set.iter().flatten().map(|(key, it)| (key.clone(), plain(it)))).collect())
}

/// A mirror turns a triangle's front to the back, so its corners are taken the other way round.
fn placed([a, b, c]: Triangle, transform: Affine3A) -> Triangle {
    let corners = if transform.matrix3.determinant() < 0.0 { [a, c, b] } else { [a, b, c] };
    corners.map(|it| transform.transform_point3(it))
}
