//! Finds the discs that are near a place, or near each other.

mod buckets;
mod entries;
mod pairing;
mod strips;

pub(crate) use self::pairing::{Pair, Pairing};
pub(crate) use self::strips::{Disc, Strips};
