//! The smoke world in virtual time.

mod game_calls;
mod gates;
mod interactions;
mod links;
mod movement;
mod parties;
mod sessions;
mod table;
mod triggers;
