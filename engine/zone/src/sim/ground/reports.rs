//! Follows a client's own character controller through a 3D level.
//!
//! The avatar takes every report in turn, since the straight way to the last of a bunch may lead
//! through a corner. Each stretch is checked against the triangles and gravity, and is paid from
//! the same allowance as on a flat map.

use std::collections::VecDeque;

use glam::{Vec2, Vec3, Vec3Swizzles};
use zoned_content::MAX_HEIGHT;

use super::{Flight, Ground, Platform};
use crate::io::Intent;
use crate::sim::avatar_body::AvatarBody;
use crate::sim::mover::{ARRIVED, HAS_BODY, Mover};

/// How much faster than its speed an avatar may catch up: by two reports a tick, with a margin.
const CATCH_UP: f32 = 2.05;

/// The most reports that wait, and the most that one tick takes.
const MAX_WAITING: usize = 128;
const MAX_PER_TICK: usize = 12;

/// The positions that a client has reported and its avatar has yet to reach, oldest first.
#[derive(Clone, Debug, Default)]
pub(in crate::sim) struct ReportQueue(VecDeque<Vec3>);

impl ReportQueue {
    pub(in crate::sim) fn push(&mut self, position: Vec3) {
        if self.0.len() == MAX_WAITING {
            self.0.pop_front();
        }
        self.0.push_back(position);
    }

    pub(in crate::sim) fn clear(&mut self) {
        self.0.clear();
    }

    /// Moves them along with the platform that the avatar rides.
    pub(in crate::sim) fn shift(&mut self, way: Vec3) {
        self.0.iter_mut().for_each(|it| *it += way);
    }

    /// The length of the whole way from `start`, seen from above.
    fn length(&self, start: Vec3) -> f32 {
        let starts = std::iter::once(&start).chain(&self.0);
        starts.zip(&self.0).map(|(a, b)| a.xz().distance(b.xz())).sum()
    }
}

impl Ground<'_> {
    /// The move that `avatar` tries in this tick, whether its client steers or reports.
    pub(in crate::sim) fn before_step(&mut self, avatar: &mut AvatarBody) -> Vec2 {
        let (rules, seconds) = (&self.level.settings().reports, self.level.tick_seconds());
        let allowance = avatar.earn_allowance(rules, seconds);
        avatar.reporting.flight.wait(seconds);
        if let Intent::Report { position, yaw } = avatar.mover.intent {
            let start = avatar.mover.position;
            if avatar.reporting.queue.0.is_empty() {
                // It goes back to the last report after a push, and must not hover there.
                avatar.reporting.queue.push(position);
            }
            let end = self.take_reports(avatar, allowance);
            avatar.reporting.way = Some([start, end]).filter(|_| end != start);
            let face = |yaw| self.contact.bodies_mut().face(avatar.mover.body, yaw).is_ok();
            avatar.mover.is_faced |= yaw.is_some_and(face);
            if end != start {
                // Lifting it lets it stand on an object whose top its client has a little lower.
                let lift =
                    self.headroom(&avatar.mover, (end.y - start.y).max(0.0) + rules.tolerance);
                self.contact.bodies_mut().set_y(avatar.mover.body, start.y + lift).expect(HAS_BODY);
            }
            return (end - start).xz();
        }
        let wish = avatar.mover.walk(seconds);
        avatar.reporting.allowance = (allowance - wish.length()).max(0.0);
        wish
    }

    /// Finishes a tick in which contact has taken `avatar` from `start` to where it is.
    pub(in crate::sim) fn after_step(&mut self, avatar: &mut AvatarBody, start: Vec3) {
        let way = avatar.reporting.way.take();
        if self.escape(&mut avatar.mover, start) {
            avatar.set_footing(avatar.mover.position.y);
            return avatar.correct();
        }
        if way.is_none() && !matches!(avatar.mover.intent, Intent::Report { .. }) {
            self.follow(&mut avatar.mover, start);
            return note_steered_move(avatar, start);
        }
        let (end, reached) = (way.map_or(start, |[_, end]| end), avatar.mover.position);
        let fall = end.y - reached.y;
        let fall = if fall < 0.0 { self.headroom(&avatar.mover, fall) } else { 0.0 };
        let mut at = reached.with_y(reached.y + fall);
        if at.distance(end) <= ARRIVED {
            at = end;
        } else if !self.probe().can_go_straight(end, at) {
            // Contact has pushed it into the triangles.
            at = if self.is_free_of_objects(&avatar.mover, start, end) { end } else { start };
        }
        self.put(&mut avatar.mover, at);
        avatar.mover.foothold.stop_falling();

        // A capsule's round foot slips down an object's edge, which the body's flat one does not.
        let tolerance = self.level.settings().reports.tolerance;
        if at.xz().distance(end.xz()) > tolerance || (at.y - end.y).abs() > 2.0 * tolerance {
            avatar.reporting.footing = avatar.reporting.footing.min(at.y);
            avatar.correct();
        }
    }

    /// Follows the waiting reports for one tick, and returns where that ends. The first that is not
    /// fair is corrected.
    fn take_reports(&mut self, avatar: &mut AvatarBody, allowance: f32) -> Vec3 {
        let (rules, seconds) = (&self.level.settings().reports, self.level.tick_seconds());
        let (mut at, speed) = (avatar.mover.position, avatar.mover.speed);
        let most_seconds = seconds + rules.burst_ms as f32 / 1000.0;
        // Written so that NaN fails.
        let mut is_fair = rules.enabled
            && avatar.reporting.queue.length(at) <= speed * most_seconds + rules.tolerance;
        let mut budget =
            Vec2::new(allowance.min(CATCH_UP * speed * seconds), rules.vertical_speed * seconds);

        for taken in 0..MAX_PER_TICK {
            let Some(&report) = avatar.reporting.queue.0.front().filter(|_| is_fair) else { break };
            let way = report - at;
            let cost = Vec2::new(way.xz().length(), way.y.max(0.0));
            // A point between two reports may lie in a corner, so a stretch is split only if it must.
            let is_whole = cost.cmple(budget + ARRIVED).all();
            if !is_whole && taken > 0 {
                break;
            }
            let share = if is_whole { 1.0 } else { (budget / cost).min_element() };
            let next = if is_whole { report } else { at + way * share };
            is_fair = report.y.abs() <= MAX_HEIGHT
                && !self.probe().is_sunk(report, rules.tolerance)
                && self.judge(avatar, at, next);
            if is_fair {
                at = next;
                budget = (budget - cost * share).max(Vec2::ZERO);
                avatar.reporting.allowance = (avatar.reporting.allowance - cost.x * share).max(0.0);
                avatar.reporting.queue.0.pop_front_if(|_| is_whole);
            }
        }
        if !is_fair {
            avatar.correct();
        }
        at
    }

    /// Whether the triangles and gravity allow one stretch. If so, what it ends on is noted.
    fn judge(&mut self, avatar: &mut AvatarBody, from: Vec3, to: Vec3) -> bool {
        let (rules, probe) = (&self.level.settings().reports, self.probe());
        let (mut flight, footing) = (avatar.reporting.flight, avatar.reporting.footing);
        flight.travel(from.xz().distance(to.xz()), avatar.mover.speed, to.y - footing);
        if to.y - footing > flight.ceiling(rules) || from != to && !probe.can_go(from, to) {
            return false;
        }
        // A body that is coming down may land and jump again before its next report.
        let depth = rules.tolerance + (from.y - to.y).clamp(0.0, probe.step_height());
        let support = probe.support(to, depth);
        let floor = support.filter(|it| it.is_walkable).map(|it| it.y);
        let reporting = &mut avatar.reporting;
        match floor.or_else(|| self.object_under(&avatar.mover, to, depth)) {
            Some(y) => reporting.land(y.min(to.y + rules.tolerance)),
            None if avatar.mover.foothold.platform == Platform::Aboard => {
                reporting.flight = Flight::default();
            }
            // A steep slope holds a body up, but is no place to jump higher from.
            None if support.is_some() => reporting.land(footing.min(to.y)),
            None => reporting.flight = flight,
        }
        true
    }

    /// The top of the solid object that a body at `feet` stands on, within `depth` of them.
    fn object_under(&self, mover: &Mover, feet: Vec3, depth: f32) -> Option<f32> {
        let lift = self.level.settings().reports.tolerance;
        let mut stance = self.contact.stance(mover.body).expect(HAS_BODY);
        stance.body.position = feet.xz();
        stance.presence.heights = stance.presence.heights.raised(feet.y + lift - mover.position.y);
        let solid = |it| self.solid.records.is_solid(self.solid.viewpoint, it);
        let fall = self.contact.obstacles().headroom(&stance, -lift - depth, solid);
        (fall > -lift - depth && fall < 0.0).then_some(feet.y + lift + fall)
    }
}

/// Keeps the account of an avatar that the server has moved, since its client may report again.
fn note_steered_move(avatar: &mut AvatarBody, start: Vec3) {
    let (at, reporting) = (avatar.mover.position, &mut avatar.reporting);
    if avatar.mover.foothold.is_falling() {
        let distance = at.xz().distance(start.xz());
        reporting.flight.travel(distance, avatar.mover.speed, at.y - reporting.footing);
    } else if avatar.mover.foothold.is_on_steep_slope {
        reporting.land(reporting.footing.min(at.y));
    } else {
        reporting.land(at.y);
    }
}
