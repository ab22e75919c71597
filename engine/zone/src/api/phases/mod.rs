//! The phases of a zone's run. Each drives the parts, and calls the game's hooks for what they
//! report.

mod inputs;
mod membership;
mod parties;
mod requests;
mod saving;
mod simulation;
mod start;

pub(crate) use self::inputs::{advance_clock, apply_inputs, begin_tick};
pub(crate) use self::membership::{remove_departed, reply_early, send_frames};
pub(crate) use self::parties::evict_outsiders;
pub(crate) use self::requests::decide_requests;
pub(crate) use self::saving::{checkpoint, last_checkpoint, snapshot};
pub(crate) use self::simulation::{
    catch_fallen, find_touches, move_bodies, navigate, ring_timers, run_spawners,
};
pub(crate) use self::start::start;
