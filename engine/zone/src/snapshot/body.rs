use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use zoned_contact::{ALL, Heights, Profile, Resolution};
use zoned_objects::Name;

use super::Edit;
use crate::mover::finite;
use crate::world_states::names_in;
use crate::{Entity, Intent, Scene, SceneError};

/// Where a player or pawn is, and how it moves.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct SavedBody {
    pub(super) at: Vec3,
    yaw: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    speed: Option<f32>,
    /// With the spin.
    #[serde(skip_serializing_if = "Option::is_none")]
    velocity: Option<(Vec2, f32)>,
    /// How it walks, unless an errand decides that.
    #[serde(skip_serializing_if = "Option::is_none")]
    direction: Option<Vec2>,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<Vec2>,
    #[serde(skip_serializing_if = "Edit::is_none")]
    profile: Edit<SavedProfile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct SavedProfile {
    footprint: Footprint,
    weight: f32,
    immovable: bool,
    debris: bool,
    /// JSON has no infinity.
    heights: [Option<f32>; 2],
    layer: Option<Name>,
    mask: Option<Vec<Name>>,
    is_soft: bool,
    takes_impulses: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Footprint {
    Radius(f32),
    HalfSize(Vec2),
}

impl SavedBody {
    pub(super) fn of(scene: &Scene, entity: Entity) -> Option<Self> {
        let (mover, settings) = (scene.mover(entity).ok()?, &scene.world.settings);
        let (speed, profile, intent) = match entity {
            Entity::Pawn(id) => {
                let pawn = &scene.pawns[id];
                let intent = if pawn.walker.errand.is_none() { mover.intent } else { Intent::Stop };
                let speed = scene.spawner_of(id).and_then(|it| it.speed);
                (speed, scene.profile_of(&pawn.kind).ok(), intent)
            }
            _ => (None, Some(settings.player_profile), mover.intent),
        };
        Some(Self {
            at: mover.position,
            yaw: mover.yaw,
            speed: Some(mover.speed).filter(|it| *it != speed.unwrap_or(settings.player_speed)),
            velocity: scene.velocity(entity).filter(|it| *it != (Vec2::ZERO, 0.0)),
            direction: if let Intent::Direction(it) = intent { Some(finite(it)) } else { None },
            target: if let Intent::Target(it) = intent { Some(finite(it)) } else { None },
            profile: Edit::between(profile, scene.profile(entity).copied(), |it| {
                Some(SavedProfile::of(scene, &it))
            }),
        })
    }

    /// Gives it to an entity that has the content's body so far. One that is now in a wall stays
    /// where it was put.
    pub(super) fn restore(&self, scene: &mut Scene, entity: Entity) -> Result<(), SceneError> {
        self.speed.map(|speed| scene.set_speed(entity, speed)).transpose()?;
        if let Some((velocity, spin)) = self.velocity {
            scene.set_velocity(entity, velocity)?;
            scene.set_spin(entity, spin)?;
        }
        match self.profile.value().map(|it| it.map(|it| it.profile(scene))) {
            Some(Some(Ok(profile))) => scene.set_profile(entity, profile)?,
            Some(None) => drop(scene.clear_profile(entity)),
            _ => {}
        }
        let (mover, _) = scene.mover_mut(entity)?;
        let intent = self.direction.map(Intent::Direction).or(self.target.map(Intent::Target));
        (mover.yaw, mover.intent) = (self.yaw, intent.unwrap_or_default());
        scene.teleport(entity, self.at)
    }
}

impl SavedProfile {
    fn of(scene: &Scene, profile: &Profile) -> Self {
        let layers = &scene.world.settings.vocabulary.layers;
        let Profile { weight, immovable, debris, heights, mask, resolution, .. } = *profile;
        Self {
            footprint: match profile.footprint.half_size() {
                Some(half) => Footprint::HalfSize(half),
                None => Footprint::Radius(profile.footprint.inner_radius()),
            },
            weight,
            immovable,
            debris,
            heights: [heights.bottom(), heights.top()].map(|it| it.is_finite().then_some(it)),
            layer: layers.get(profile.layer.index()).cloned(),
            mask: (mask != ALL).then(|| names_in(mask, layers).cloned().collect()),
            is_soft: resolution == Resolution::Soft,
            takes_impulses: resolution == Resolution::Impulse,
        }
    }

    fn profile(&self, scene: &Scene) -> Result<Profile, SceneError> {
        let mut profile = Profile::new(match self.footprint {
            Footprint::Radius(radius) => zoned_contact::Footprint::Circle { radius },
            Footprint::HalfSize(half) => zoned_contact::Footprint::Box { half },
        });
        (profile.weight, profile.immovable, profile.debris) =
            (self.weight, self.immovable, self.debris);
        let [bottom, top] = self.heights;
        profile.heights =
            Heights::new(bottom.unwrap_or(f32::NEG_INFINITY), top.unwrap_or(f32::INFINITY))?;
        if let Some(layer) = &self.layer {
            profile.layer = scene.named_layer(layer)?;
        }
        if let Some(mask) = &self.mask {
            profile.mask = scene.layer_mask(&borrowed(mask))?;
        }
        Ok(match (self.is_soft, self.takes_impulses) {
            (true, _) => profile.with_resolution(Resolution::Soft),
            (_, true) => profile.with_resolution(Resolution::Impulse),
            _ => profile,
        })
    }
}

pub(super) fn borrowed(names: &[Name]) -> Vec<&str> {
    names.iter().map(|it| &**it).collect()
}
