//! What a zone carries through a handover beyond its last checkpoint. It holds no records or inventory.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use zoned_objects::Name;

use crate::{Intent, Scene};

/// Rises when a node could misread another's snapshot. A field with a default needs no new version.
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(crate) struct Snapshot {
    v: u32,
    avatars: BTreeMap<Name, Gait>,
}

/// How an avatar is moving.
#[derive(Serialize, Deserialize)]
struct Gait {
    yaw: f32,
    speed: f32,
    steered: u32,
    direction: Option<[f32; 2]>,
    target: Option<[f32; 2]>,
}

impl Snapshot {
    pub(crate) fn of(scene: &Scene) -> Vec<u8> {
        let avatars = scene.avatars.values().map(|avatar| {
            // JSON has no form for what is not finite, and the gateway repeats the steer anyway.
            let (direction, target) = match avatar.mover.intent {
                Intent::Direction(it) if it.is_finite() => (Some(it.into()), None),
                Intent::Target(it) if it.is_finite() => (None, Some(it.into())),
                _ => (None, None),
            };
            let (yaw, speed, steered) = (avatar.mover.yaw, avatar.mover.speed, avatar.steered);
            (avatar.name.clone(), Gait { yaw, speed, steered, direction, target })
        });
        serde_json::to_vec(&Self { v: VERSION, avatars: avatars.collect() })
            .expect("a snapshot has a JSON form")
    }

    pub(crate) fn read(bytes: &[u8]) -> Result<Self, String> {
        let snapshot: Self =
            serde_json::from_slice(bytes).map_err(|error| format!("is damaged: {error}"))?;
        match snapshot.v {
            VERSION => Ok(snapshot),
            other => Err(format!("has version {other}, and this node reads only {VERSION}")),
        }
    }

    pub(crate) fn apply(self, scene: &mut Scene) {
        for (name, Gait { yaw, speed, steered, direction, target }) in self.avatars {
            let Some(id) = scene.find_player(&name) else { continue };
            drop((scene.face(id, yaw), scene.set_speed(id, speed)));
            let intent = (direction.map(|it| Intent::Direction(it.into())))
                .or(target.map(|it| Intent::Target(it.into())));
            let avatar = &mut scene.avatars[id];
            (avatar.steered, avatar.mover.intent) = (steered, intent.unwrap_or_default());
        }
    }
}
