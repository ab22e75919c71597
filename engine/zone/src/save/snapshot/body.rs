use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use zoned_contact::{ALL, Heights, Profile, Resolution};
use zoned_ids::Name;

use super::Edit;
use crate::error::SceneError;
use crate::ids::{Entity, ObjectId};
use crate::io::Intent;
use crate::level::{Level, Object, names_in};
use crate::sim::{Bodies, Sim, finite};

/// Where a body is, and how it moves.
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
    /// How it walks, unless an order decides that.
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
    pub(super) fn of(entity: Entity, level: &Level, sim: &Sim) -> Option<Self> {
        let (bodies, settings) = (sim.bodies(), level.settings());
        let mover = bodies.mover(entity).ok()?;
        let mut intent = mover.intent();
        let (speed, profile) = if let Entity::Pawn(id) = entity {
            let pawn = bodies.pawn(id)?;
            if pawn.order().is_some() {
                intent = Intent::Stop;
            }
            (sim.spawner_of(id).and_then(|it| it.speed), level.profile_of(pawn.kind()).ok())
        } else if let Entity::Object(ObjectId(index)) = entity {
            (None, level.profile_of_object(index))
        } else {
            (None, Some(level.player_profile()))
        };
        Some(Self {
            at: mover.position(),
            yaw: mover.yaw(),
            speed: Some(mover.speed()).filter(|it| *it != speed.unwrap_or(settings.player_speed)),
            velocity: bodies.velocity(entity).filter(|it| *it != (Vec2::ZERO, 0.0)),
            direction: if let Intent::Direction(it) = intent { Some(finite(it)) } else { None },
            target: if let Intent::Target(it) = intent { Some(finite(it)) } else { None },
            profile: Edit::between(profile, bodies.profile(entity).copied(), |it| {
                Some(SavedProfile::of(level, &it))
            }),
        })
    }

    /// Whether it is the body that the content gives `object`.
    pub(super) fn is_as_placed(&self, object: &Object) -> bool {
        *self == Self { at: object.placement.at, yaw: object.yaw(), ..Self::default() }
    }

    /// Gives it to an entity that has the content's body so far.
    pub(super) fn restore(
        &self,
        entity: Entity,
        level: &Level,
        bodies: &mut Bodies,
    ) -> Result<(), SceneError> {
        // The profile comes first, since an object has no body without one.
        match self.profile.value().map(|it| it.map(|it| it.profile(level))) {
            Some(Some(Ok(profile))) => bodies.set_profile(entity, profile)?,
            Some(None) => drop(bodies.clear_profile(entity)),
            _ => {}
        }
        if let Some(speed) = self.speed {
            bodies.set_speed(entity, speed)?;
        }
        if let Some((velocity, spin)) = self.velocity {
            bodies.set_velocity(entity, velocity)?;
            bodies.set_spin(entity, spin)?;
        }
        let intent = self.direction.map(Intent::Direction).or(self.target.map(Intent::Target));
        bodies.restore(entity, self.at, self.yaw, intent.unwrap_or_default())
    }
}

impl SavedProfile {
    fn of(level: &Level, profile: &Profile) -> Self {
        let layers = &level.vocabulary().layers;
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

    fn profile(&self, level: &Level) -> Result<Profile, SceneError> {
        let mut profile = Profile::new(match self.footprint {
            Footprint::Radius(radius) => zoned_contact::Footprint::Circle { radius },
            Footprint::HalfSize(half) => zoned_contact::Footprint::Box { half },
        });
        profile.weight = self.weight;
        profile.immovable = self.immovable;
        profile.debris = self.debris;
        let [bottom, top] = self.heights;
        profile.heights =
            Heights::new(bottom.unwrap_or(f32::NEG_INFINITY), top.unwrap_or(f32::INFINITY))?;
        if let Some(layer) = &self.layer {
            profile.layer = level.vocabulary().layer(layer)?;
        }
        if let Some(mask) = &self.mask {
            profile.mask = level.layer_mask(mask)?;
        }
        Ok(match (self.is_soft, self.takes_impulses) {
            (true, _) => profile.with_resolution(Resolution::Soft),
            (_, true) => profile.with_resolution(Resolution::Impulse),
            _ => profile,
        })
    }
}
