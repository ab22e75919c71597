//! The parts of a step: planning its substeps, moving bodies, and parting those that overlap.

mod constraints;
mod impulse;
mod member;
mod plan;
mod planes;
mod rewind;
mod solver;
mod stiffness;
mod substep;
mod touches;
mod wall_cache;
mod walls;

pub(crate) use self::plan::SubstepPlan;
pub(crate) use self::substep::{Substep, Tick};
pub use self::touches::Event;
pub(crate) use self::touches::Touches;
pub(crate) use self::wall_cache::WallCache;
pub(crate) use self::walls::Walls;
