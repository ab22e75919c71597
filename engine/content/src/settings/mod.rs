//! `world.toml`.

mod contact;
mod hosting;
mod replication;

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::sync::Arc;

use zoned_contact::tolerances::{MAX_COORDINATE, MAX_SUBSTEP_RADII, MAX_SUBSTEPS, MIN_RADIUS};
use zoned_contact::{Profile, Resolution};
use zoned_ids::Name;
use zoned_terrain::Limits;
use zoned_wire::Motion;

pub use self::contact::ContactSettings;
pub use self::hosting::HostingSettings;
use crate::reader::{Table, Value};
use crate::{MAX_HEIGHT, Vocabulary};

/// Pushes can move a player faster than it walks.
const TELEPORT_SPEED_FACTOR: f32 = 2.0;

/// The numbers that hold throughout a world. Lengths are in world units.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// The time between two steps of a zone.
    pub tick_ms: u32,
    /// The names of its layers, tags and world states.
    pub vocabulary: Arc<Vocabulary>,
    /// The body that a player starts with.
    pub player_profile: Profile,
    /// The radius of the largest circle inside that body.
    pub player_radius: f32,
    /// The tags that a player starts with.
    pub player_tags: Vec<Name>,
    /// A player's top speed, in units a second.
    pub player_speed: f32,
    /// What a player sees, and how fast they are told.
    pub replication: zoned_replication::Settings,
    /// When clients get a new segment of a player or a plain pawn.
    pub motion: Motion,
    /// The `[player.reports]` section.
    pub reports: ReportSettings,
    /// The `[contact]` section.
    pub contact: ContactSettings,
    /// The `[navigation]` section.
    pub navigation: NavigationSettings,
    /// The `[terrain]` section.
    pub terrain: Limits,
    /// The `[objects]` section.
    pub objects: ObjectSettings,
    /// Timeouts and budgets from `[player]`, `[zones]` and `[instances]`.
    pub hosting: HostingSettings,
}

/// What is taken on trust from a client with its own character controller.
#[derive(Clone, Debug, PartialEq)]
pub struct ReportSettings {
    /// Whether a client may report positions at all.
    pub enabled: bool,
    /// How far a report may be off before the client is corrected.
    pub tolerance: f32,
    /// How much walking a client may save up, since reports come in bunches.
    pub burst_ms: u32,
    /// How fast a player may rise or fall, in units a second.
    pub vertical_speed: f32,
    /// How far a player may rise above what they last stood on.
    pub jump_height: f32,
    /// In a 3D level, the least that a player must gather speed downwards, in units a second squared.
    pub gravity: f32,
    /// The lowest and the highest ground, for the zones that do not say.
    pub ground: Option<[f32; 2]>,
}

/// How pawns find their way. Work is counted in the grid points that a search visits.
#[derive(Clone, Debug, PartialEq)]
pub struct NavigationSettings {
    /// The spacing of the grid that paths are searched on.
    pub cell_size: f32,
    /// The work that all of a zone's searches may do in a tick.
    pub steps_per_tick: u32,
    /// The work after which one search gives up.
    pub steps_per_search: u32,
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
pub(crate) struct Section<'a>(pub(crate) Option<Table<'a>>);

impl<'a> Section<'a> {
    pub(crate) fn of(file: Option<&Table<'a>>, key: &'static str) -> Self {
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

    pub(crate) fn number(
        &self,
        key: &'static str,
        range: RangeInclusive<f32>,
        default: f32,
    ) -> f32 {
        self.read(key, default, |it| it.number(range))
    }

    pub(crate) fn integer<T: TryFrom<i64> + PartialOrd + Display>(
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
    fn step_length(&self) -> f32 {
        self.player_speed * self.tick_ms as f32 / 1000.0
    }

    /// The defaults stand in for a file that could not be read.
    pub(crate) fn read(
        file: Option<&Table<'_>>,
        instances: &Section<'_>,
        vocabulary: Arc<Vocabulary>,
    ) -> Self {
        let (player, zones) = (Section::of(file, "player"), Section::of(file, "zones"));
        let contact =
            file.and_then(|it| it.read("contact", ContactSettings::read)).unwrap_or_default();
        let player_profile = player_profile(&player, &contact);
        let player_speed = player.number("speed", 0.1..=1000.0, 6.0);
        let reports = ReportSettings::read(&Section::of(player.0.as_ref(), "reports"));
        let fall_speed = if reports.enabled { reports.vertical_speed } else { 0.0 };
        let section = Section::of(file, "replication");
        let settings = Self {
            tick_ms: zones.integer("tick_ms", 5..=1000, 50),
            vocabulary,
            player_profile,
            player_radius: player_profile.footprint.inner_radius(),
            player_tags: player
                .0
                .as_ref()
                .map(|it| it.each("tags", Value::tag))
                .unwrap_or_default(),
            player_speed,
            replication: replication::settings(&section, &player),
            motion: replication::motion(
                &section,
                TELEPORT_SPEED_FACTOR * player_speed + fall_speed,
            ),
            reports,
            contact,
            navigation: NavigationSettings::read(&Section::of(file, "navigation")),
            terrain: terrain_limits(&Section::of(file, "terrain")),
            hosting: HostingSettings::read(&player, &zones, instances),
            objects: ObjectSettings::read(&Section::of(file, "objects")),
        };
        let limit = MAX_SUBSTEPS as f32 * MAX_SUBSTEP_RADII;
        let is_too_fast = settings.step_length() > limit * settings.player_radius;
        if let Some(place) = player.0.as_ref().or(file).filter(|_| is_too_fast) {
            place.whole().error::<()>(format!(
                "a player would move more than {limit} times its radius in a tick; \
                 lower \"speed\" or \"tick_ms\", or raise \"radius\""
            ));
        }
        settings
    }
}

/// A named profile, or else a soft circle.
fn player_profile(player: &Section<'_>, contact: &ContactSettings) -> Profile {
    let radius = player.number("radius", MIN_RADIUS..=100.0, 0.4);
    let has_radius = player.0.as_ref().is_some_and(|it| it.has("radius"));
    player.read("profile", Profile::circle(radius).with_resolution(Resolution::Soft), |it| {
        if has_radius {
            return it.error("\"profile\" cannot stand beside \"radius\", which it sets");
        }
        contact.named(it)
    })
}

impl ReportSettings {
    fn read(section: &Section<'_>) -> Self {
        Self {
            enabled: section.switch("enabled", false),
            tolerance: section.number("tolerance", 0.01..=100.0, 0.25),
            burst_ms: section.integer("burst_ms", 0..=10_000, 500),
            vertical_speed: section.number("vertical_speed", 0.0..=1000.0, 20.0),
            jump_height: section.number("jump_height", 0.0..=2.0 * MAX_HEIGHT, 1.5),
            gravity: section.number("gravity", 0.1..=1000.0, 9.8),
            ground: section.read("ground", None, |it| ground(it).map(Some)),
        }
    }
}

/// `[lowest, highest]`, which may be the same.
pub(crate) fn ground(value: &Value<'_>) -> Option<[f32; 2]> {
    let height = |it: &Value<'_>| it.number(-MAX_HEIGHT..=MAX_HEIGHT);
    let (lowest, highest) = match value.list()?.as_slice() {
        [lowest, highest] => height(lowest).zip(height(highest))?,
        _ => return value.expected("[lowest, highest]"),
    };
    if lowest > highest {
        return value
            .error(format!("the lowest ground, {lowest}, is above the highest, {highest}"));
    }
    Some([lowest, highest])
}

fn terrain_limits(section: &Section<'_>) -> Limits {
    let default = Limits::default();
    Limits {
        max_slope: section.number("max_slope", 1.0..=75.0, default.max_slope),
        step_height: section.number("step_height", 0.05..=5.0, default.step_height),
        body_height: section.number("body_height", 0.1..=12.0, default.body_height),
        voxel_size: section.number("voxel_size", 0.02..=1.0, default.voxel_size),
    }
}

impl NavigationSettings {
    fn read(section: &Section<'_>) -> Self {
        Self {
            cell_size: section.number("cell_size", 0.05..=100.0, 0.5),
            steps_per_tick: section.integer("steps_per_tick", 1..=1_000_000, 1024),
            steps_per_search: section.integer("steps_per_search", 1..=1_000_000, 40_000),
        }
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
