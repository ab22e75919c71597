//! The smoke world in virtual time.

mod arena;
mod bodies;
mod game_calls;
mod gates;
mod grants;
mod handover;
mod interactions;
mod links;
mod movement;
mod navigation;
mod parties;
mod projections;
mod queries;
mod recordings;
mod reports;
mod sessions;
mod snapshots;
mod spawners;
mod table;
mod tags;
mod timers;
mod triggers;
mod world_states;
