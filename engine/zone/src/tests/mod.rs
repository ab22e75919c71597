//! The smoke world in virtual time.

mod arena;
mod bodies;
mod game_calls;
mod gates;
mod handover;
mod interactions;
mod links;
mod movement;
mod parties;
mod projections;
mod queries;
mod reports;
mod sessions;
mod table;
mod tags;
mod triggers;
mod world_states;
