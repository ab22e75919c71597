//! The crate as its users see it.

#![allow(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod allocation;
mod budget;
mod events;
mod filters;
mod impulses;
mod options;
mod oracle;
mod piles;
mod pushes;
mod queries;
mod refusals;
mod stage;
mod walls;
