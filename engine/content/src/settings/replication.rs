//! The `[replication]` section of `world.toml`, and the view in `[player]`.

use zoned_contact::tolerances::MAX_COORDINATE;
use zoned_replication::Settings;
use zoned_wire::Motion;

use super::Section;

const MAX_DISTANCE: f32 = 3.0 * MAX_COORDINATE;

const HOUR_MS: u32 = 3_600_000;

pub(crate) fn settings(section: &Section<'_>, player: &Section<'_>) -> Settings {
    let default = Settings::default();
    // A client may take 250 ms to acknowledge, and gives up after 10 seconds of silence.
    let skip_after_ms = section.integer("skip_after_ms", 500..=HOUR_MS, default.skip_after_ms);
    let later =
        |key, least: u32, default: u32| section.integer(key, least..=HOUR_MS, default.max(least));
    let resync_after_ms = later("resync_after_ms", skip_after_ms, default.resync_after_ms);
    Settings {
        view_radius: player.number("view_radius", 1.0..=MAX_DISTANCE, default.view_radius),
        view_height: player.number("view_height", 0.0..=MAX_DISTANCE, default.view_height),
        hysteresis: section.number("hysteresis", 0.0..=MAX_DISTANCE, default.hysteresis),
        enters_per_tick: section.integer("enters_per_tick", 1..=65_536, default.enters_per_tick),
        bytes_per_second: section.integer(
            "bytes_per_second",
            256..=1 << 24,
            default.bytes_per_second,
        ),
        heartbeat_ms: section.integer("heartbeat_ms", 100..=5000, default.heartbeat_ms),
        skip_after_ms,
        resync_after_ms,
        close_after_ms: later("close_after_ms", resync_after_ms, default.close_after_ms),
        state_budget_bytes: section.integer(
            "state_budget_bytes",
            1024..=1 << 31,
            default.state_budget_bytes,
        ),
    }
}

/// How players and plain pawns move on the wire.
pub(crate) fn motion(section: &Section<'_>, teleport_speed: f32) -> Motion {
    let default = Motion::new(section.number("teleport_speed", 0.1..=100_000.0, teleport_speed));
    default
        .tolerance(section.number("tolerance", 0.002..=100.0, default.tolerance))
        .heartbeat_ms(section.integer("segment_heartbeat_ms", 100..=HOUR_MS, default.heartbeat_ms))
}
