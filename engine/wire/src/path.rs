use glam::{DVec3, Vec3};

/// The way that an object moves. Server and clients work out its position from its clock stamp, so
/// moving costs no traffic.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Path {
    /// Where its centre goes, starting with where it is placed.
    pub points: Vec<Vec3>,
    /// Units a second.
    pub speed: f32,
    /// What it does at the last point.
    pub mode: PathMode,
}

/// What an object does at the last point of its [`Path`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PathMode {
    /// It stays there.
    Once,
    /// It goes straight on to the first point, and round again.
    Loop,
    /// It goes back the way it came, and forth again.
    PingPong,
}

impl PathMode {
    /// Every mode in the order of its code, with the name that content gives it.
    #[doc(hidden)]
    pub const NAMED: [(&str, Self); 3] =
        [("once", Self::Once), ("loop", Self::Loop), ("ping_pong", Self::PingPong)];
}

impl Path {
    #[doc(hidden)]
    pub fn new(points: Vec<Vec3>, speed: f32, mode: PathMode) -> Self {
        Self { points, speed, mode }
    }

    /// The object's centre at `now_ms`. It waits at the first point until its stamp.
    pub fn position(&self, stamp_ms: Option<u64>, now_ms: u64) -> Vec3 {
        let elapsed_ms = now_ms.saturating_sub(stamp_ms.unwrap_or(now_ms));
        let travelled = elapsed_ms as f64 / 1000.0 * f64::from(self.speed);
        let length: f64 = self.legs().map(|(from, to)| from.distance(to)).sum();
        let mut left = match self.mode {
            PathMode::Once => travelled,
            PathMode::Loop => travelled % length,
            PathMode::PingPong => length - (travelled % (2.0 * length) - length).abs(),
        };
        for (from, to) in self.legs() {
            let leg = from.distance(to);
            if left < leg {
                return (from + (to - from) * (left / leg)).as_vec3();
            }
            left -= leg;
        }
        self.legs().last().map_or(Vec3::ZERO, |(_, end)| end.as_vec3())
    }

    fn legs(&self) -> impl Iterator<Item = (DVec3, DVec3)> {
        let closing = self.points.first().filter(|_| self.mode == PathMode::Loop);
        let ends = self.points.iter().skip(1).chain(closing);
        self.points.iter().zip(ends).map(|(from, to)| (from.as_dvec3(), to.as_dvec3()))
    }
}
