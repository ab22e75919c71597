//! `world.toml`.

use std::ops::RangeInclusive;

use zoned_contact::tolerances::{MAX_COORDINATE, MAX_STRIDE_RADII, MAX_STRIDES, MIN_RADIUS};

use crate::reader::{Table, Value};

/// The numbers that hold throughout a world. Lengths are in world units.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// The time between two steps of a zone.
    pub tick_ms: u32,
    /// The radius of a player's body.
    pub player_radius: f32,
    /// A player's top speed, in units a second.
    pub player_speed: f32,
    /// How far a player sees.
    pub view_radius: f32,
    /// How far a player reaches, from its centre to an object's footprint.
    pub reach: f32,
    /// Added to the reach, since the server sees a player a little late.
    pub reach_slack: f32,
}

impl Settings {
    /// How far a player walks in one tick.
    pub fn step_length(&self) -> f32 {
        self.player_speed * self.tick_ms as f32 / 1000.0
    }

    /// How many parts a step is cut into, so that players cannot pass through each other.
    pub fn strides(&self) -> u32 {
        (self.step_length() / (self.player_radius * MAX_STRIDE_RADII)).ceil() as u32
    }

    pub(crate) fn read(file: &Table<'_>) -> Self {
        let [zones, player, objects] =
            ["zones", "player", "objects"].map(|key| file.read(key, Value::table));
        let number = |section: &Option<Table<'_>>, key, range: RangeInclusive<f32>, default| {
            let given = section.as_ref().and_then(|it| it.read(key, |it| it.number(range)));
            given.unwrap_or(default)
        };
        let tick_ms = zones.as_ref().and_then(|it| it.read("tick_ms", |it| it.integer(5..=1000)));
        let settings = Self {
            tick_ms: tick_ms.unwrap_or(50),
            player_radius: number(&player, "radius", MIN_RADIUS..=100.0, 0.4),
            player_speed: number(&player, "speed", 0.1..=1000.0, 6.0),
            view_radius: number(&player, "view_radius", 1.0..=3.0 * MAX_COORDINATE, 60.0),
            reach: number(&objects, "reach", 0.0..=MAX_COORDINATE, 2.0),
            reach_slack: number(&objects, "reach_slack", 0.0..=MAX_COORDINATE, 0.5),
        };
        if settings.strides() > MAX_STRIDES {
            let limit = MAX_STRIDES as f32 * MAX_STRIDE_RADII;
            player.as_ref().unwrap_or(file).whole().error::<()>(format!(
                "a player would move more than {limit} times its radius in a tick; \
                 lower \"speed\" or \"tick_ms\", or raise \"radius\""
            ));
        }
        settings
    }
}
