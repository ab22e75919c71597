use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::Space;
use crate::codec::decode_tick;
use crate::cursor::{Cursor, FrameError};

/// How far a client's extrapolation may drift from the truth, in world units.
const TOLERANCE: f32 = 0.05;

/// A move of less than this in a tick is rest. Without it, float jitter would send a segment
/// every tick for a body that leans on a wall.
const REST_STEP: f32 = 1e-4;

/// A moving entity gets a new segment at least this often, well within the 16 bits of its tick.
const HEARTBEAT_MS: u64 = 5000;

/// A straight, even movement that a client extrapolates until the next one comes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    origin: [u32; 3],
    velocity: [i16; 2],
    tick: u64,
}

impl Segment {
    /// Where the entity is at `tick`, which may lie between two ticks.
    pub fn position(&self, space: &Space, tick: f64) -> Vec3 {
        let elapsed_s = (tick - self.tick as f64) as f32 * space.tick_s();
        let moved = space.decode_velocity(self.velocity) * elapsed_s;
        space.decode_position(self.origin) + Vec3::new(moved.x, 0.0, moved.y)
    }

    /// Whether the entity stands still.
    pub fn is_at_rest(&self) -> bool {
        self.velocity == [0; 2]
    }

    pub(crate) fn put(&self, out: &mut Vec<u8>) {
        out.extend(self.origin.iter().flat_map(|code| code.to_le_bytes().into_iter().take(3)));
        out.extend(self.velocity.iter().flat_map(|code| code.to_le_bytes()));
        out.extend((self.tick as u16).to_le_bytes());
    }

    pub(crate) fn take(cursor: &mut Cursor<'_>, frame_tick: u64) -> Result<Self, FrameError> {
        let mut code = || cursor.array().map(|[a, b, c]| u32::from_le_bytes([a, b, c, 0]));
        Ok(Self {
            origin: [code()?, code()?, code()?],
            velocity: [cursor.array()?, cursor.array()?].map(i16::from_le_bytes),
            tick: decode_tick(u16::from_le_bytes(cursor.array()?), frame_tick),
        })
    }
}

/// The server's side of one mover: it knows what clients believe, and when that stops being true.
#[derive(Clone, Copy, Debug)]
pub struct Motion {
    segment: Segment,
    position: Vec3,
}

impl Motion {
    /// An entity that stands at `position`.
    pub fn at_rest(space: &Space, position: Vec3, tick: u64) -> Self {
        let segment = Segment { origin: space.encode_position(position), velocity: [0; 2], tick };
        Self { segment, position }
    }

    /// What clients were last told.
    pub fn segment(&self) -> &Segment {
        &self.segment
    }

    /// Takes the position after each tick, and says whether it began a new segment.
    pub fn follow(&mut self, space: &Space, position: Vec3, tick: u64) -> bool {
        let step = (position - std::mem::replace(&mut self.position, position)).xz();
        let velocity = step / space.tick_s();
        // A jump faster than the codec can carry is a teleport, and says nothing of what follows.
        let is_moving =
            step.length() >= REST_STEP && velocity.abs().max_element() <= space.max_speed;
        let velocity = space.encode_velocity(if is_moving { velocity } else { Vec2::ZERO });

        let told = &self.segment;
        let drift = told.position(space, tick as f64).distance(position);
        let is_old = (tick - told.tick) * u64::from(space.tick_ms) >= HEARTBEAT_MS;
        let has_stopped = velocity == [0; 2];
        let is_due = drift > TOLERANCE || (!told.is_at_rest() && (has_stopped || is_old));
        if is_due {
            self.segment = Segment { origin: space.encode_position(position), velocity, tick };
        }
        is_due
    }
}
