//! `world.toml`.

use std::fmt::Display;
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
    /// The `[objects]` section.
    pub objects: ObjectSettings,
}

/// How level objects behave throughout a world.
#[derive(Clone, Debug, PartialEq)]
pub struct ObjectSettings {
    /// Whether there are any.
    pub enabled: bool,
    /// Whether instances have any.
    pub in_instances: bool,
    /// How far a player reaches, from its centre to an object's footprint.
    pub reach: f32,
    /// Added to the reach, since the server sees a player a little late.
    pub reach_slack: f32,
    /// Whether reach is tested, unless a definition says otherwise.
    pub reach_check: bool,
    /// Whether something solid in between refuses a verb, unless a definition says otherwise.
    pub line_of_sight: bool,
    /// The most that a client may send with a verb.
    pub max_payload_bytes: usize,
    /// How many objects of a starting zone appear in each tick. 0 is all.
    pub max_spawns_per_tick: usize,
    /// How often a player may ask for a reset, in the long run.
    pub resets_per_second: f32,
    /// How often a player may ask for a reset at once.
    pub reset_burst: u32,
    /// The longest zone name that a reset request may carry.
    pub max_zone_name_bytes: usize,
}

/// A part of the file that may be absent.
struct Section<'a>(Option<Table<'a>>);

impl<'a> Section<'a> {
    fn of(file: Option<&Table<'a>>, key: &'static str) -> Self {
        Self(file.and_then(|file| file.read(key, Value::table)))
    }

    fn read<T>(
        &self,
        key: &'static str,
        default: T,
        read: impl FnOnce(&Value<'a>) -> Option<T>,
    ) -> T {
        self.0.as_ref().and_then(|table| table.read(key, read)).unwrap_or(default)
    }

    fn number(&self, key: &'static str, range: RangeInclusive<f32>, default: f32) -> f32 {
        self.read(key, default, |it| it.number(range))
    }

    fn integer<T: TryFrom<i64> + PartialOrd + Display>(
        &self,
        key: &'static str,
        range: RangeInclusive<T>,
        default: T,
    ) -> T {
        self.read(key, default, |it| it.integer(range))
    }

    fn switch(&self, key: &'static str, default: bool) -> bool {
        self.read(key, default, Value::boolean)
    }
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

    /// The defaults stand in for a file that could not be read.
    pub(crate) fn read(file: Option<&Table<'_>>) -> Self {
        let player = Section::of(file, "player");
        let settings = Self {
            tick_ms: Section::of(file, "zones").integer("tick_ms", 5..=1000, 50),
            player_radius: player.number("radius", MIN_RADIUS..=100.0, 0.4),
            player_speed: player.number("speed", 0.1..=1000.0, 6.0),
            view_radius: player.number("view_radius", 1.0..=3.0 * MAX_COORDINATE, 60.0),
            objects: ObjectSettings::read(&Section::of(file, "objects")),
        };
        if let Some(place) = player.0.as_ref().or(file).filter(|_| settings.strides() > MAX_STRIDES)
        {
            let limit = MAX_STRIDES as f32 * MAX_STRIDE_RADII;
            place.whole().error::<()>(format!(
                "a player would move more than {limit} times its radius in a tick; \
                 lower \"speed\" or \"tick_ms\", or raise \"radius\""
            ));
        }
        settings
    }
}

impl ObjectSettings {
    fn read(section: &Section<'_>) -> Self {
        Self {
            enabled: section.switch("enabled", true),
            in_instances: section.switch("in_instances", true),
            reach: section.number("reach", 0.0..=MAX_COORDINATE, 2.0),
            reach_slack: section.number("reach_slack", 0.0..=MAX_COORDINATE, 0.5),
            reach_check: section.switch("reach_check", true),
            line_of_sight: section.switch("line_of_sight", false),
            max_payload_bytes: section.integer("max_payload_bytes", 0..=8192, 256),
            max_spawns_per_tick: section.integer("max_spawns_per_tick", 0..=1_000_000, 1024),
            resets_per_second: section.number("resets_per_second", 0.001..=1000.0, 0.5),
            reset_burst: section.integer("reset_burst", 1..=1000, 3),
            max_zone_name_bytes: section.integer("max_zone_name_bytes", 1..=1024, 160),
        }
    }
}
