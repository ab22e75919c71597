//! Follows a client that moves its own avatar on a flat map, as far as its speed and the walls allow.
//!
//! A report is a target that the body walks to like any other. Walking is paid from an allowance
//! that only time refills, so nothing is gained by reporting more often.
//!
//! The server has no gravity, but it knows where a body can stand: on the zone's ground, and on top
//! of walls and objects. A report may be no more than a jump above the last of those.

use std::ops::RangeInclusive;

use glam::{Vec2, Vec3, Vec3Swizzles};
use zoned_contact::{ContactWorld, Heights};
use zoned_content::{MAX_HEIGHT, ReportSettings};

use super::avatar_body::AvatarBody;
use super::mover::HAS_BODY;
use crate::io::Intent;
use crate::level::Level;
use crate::records::Records;

/// How much faster than its speed an avatar may catch up with reports that came late.
const CATCH_UP: f32 = 1.5;

/// The move that `avatar` tries in this tick.
pub(super) fn before_step(
    avatar: &mut AvatarBody,
    contact: &mut ContactWorld,
    records: &Records,
    level: &Level,
) -> Vec2 {
    let (rules, seconds) = (&level.settings().reports, level.tick_seconds());
    let (speed, most_seconds) = (avatar.mover.speed, seconds + rules.burst_ms as f32 / 1000.0);
    let allowance = avatar.earn_allowance(rules, seconds);
    let mut wish = avatar.mover.walk(seconds);

    if let Intent::Report { position, yaw } = avatar.mover.intent {
        find_footing(avatar, contact, records, rules);
        let heights = allowed_heights(avatar, contact, level);
        let height = position.y.clamp(*heights.start(), *heights.end());
        let way = position.with_y(height) - avatar.mover.position;
        // Written so that NaN fails.
        let is_fair = way.xz().length() <= allowance + rules.tolerance
            && (position.y - height).abs() <= rules.tolerance
            && way.y.abs() <= rules.vertical_speed * most_seconds + rules.tolerance
            && position.y.abs() <= MAX_HEIGHT;
        if rules.enabled && is_fair {
            wish = way.xz().clamp_length_max(allowance.min(CATCH_UP * speed * seconds));
            let most = rules.vertical_speed * seconds;
            let rise = way.y.clamp(-most, most);
            let start = avatar.mover.position;
            avatar.reporting.way = Some([start, start + Vec3::new(wish.x, rise, wish.y)]);
            let face = |yaw| contact.bodies_mut().face(avatar.mover.body, yaw).is_ok();
            avatar.mover.is_faced |= yaw.is_some_and(face);
            // A jump rises before it crosses a low wall, and a fall starts beyond the ledge.
            climb(avatar, contact, records, rise.max(0.0));
        } else {
            avatar.correct();
        }
    }
    avatar.reporting.allowance = (allowance - wish.length()).max(0.0);
    wish
}

/// Corrects a client whose avatar a wall or a push has kept from following it.
pub(super) fn after_step(
    avatar: &mut AvatarBody,
    contact: &mut ContactWorld,
    records: &Records,
    rules: &ReportSettings,
) {
    let Some([start, end]) = avatar.reporting.way.take() else { return };
    let Intent::Report { position, .. } = avatar.mover.intent else { return };
    climb(avatar, contact, records, (end.y - avatar.mover.position.y).min(0.0));

    // Rounding a corner loses some of a step. Losing most of it is being blocked.
    let left = avatar.mover.position.distance(position);
    let gained = start.distance(position) - left;
    if left > rules.tolerance && gained < start.distance(end) / 2.0 {
        avatar.correct();
    }
}

/// Notes the top of what the avatar stands on, or else how far it has come down.
fn find_footing(
    avatar: &mut AvatarBody,
    contact: &ContactWorld,
    records: &Records,
    rules: &ReportSettings,
) {
    let stance = contact.stance(avatar.mover.body).expect(HAS_BODY);
    let solid = |obstacle| records.is_solid(Some(avatar.viewpoint), obstacle);
    let fall = contact.obstacles().headroom(&stance, -rules.tolerance, solid);
    let y = avatar.mover.position.y;
    let is_standing = fall > -rules.tolerance && stance.presence.heights.bottom().is_finite();
    avatar.reporting.footing = if is_standing { y + fall } else { avatar.reporting.footing.min(y) };
}

/// The heights that the avatar may report. Its own is always among them.
fn allowed_heights(
    avatar: &AvatarBody,
    contact: &ContactWorld,
    level: &Level,
) -> RangeInclusive<f32> {
    let stance = contact.stance(avatar.mover.body).expect(HAS_BODY);
    if stance.presence.heights == Heights::UNBOUNDED && !level.states_its_ground() {
        // Every wall stops such a body, wherever it is.
        return -MAX_HEIGHT..=MAX_HEIGHT;
    }
    let ([lowest, highest], footing) = (level.ground(), avatar.reporting.footing);
    let top = highest.max(footing) + level.settings().reports.jump_height;
    let y = avatar.mover.position.y;
    lowest.min(footing).min(y)..=top.max(y)
}

fn climb(avatar: &mut AvatarBody, contact: &mut ContactWorld, records: &Records, rise: f32) {
    if rise != 0.0 {
        let stance = contact.stance(avatar.mover.body).expect(HAS_BODY);
        let solid = |obstacle| records.is_solid(Some(avatar.viewpoint), obstacle);
        avatar.mover.position.y += contact.obstacles().headroom(&stance, rise, solid);
        contact.bodies_mut().set_y(avatar.mover.body, avatar.mover.position.y).expect(HAS_BODY);
    }
}
