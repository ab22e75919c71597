//! The smoke world in virtual time.

mod interactions;
mod movement;
mod sessions;
mod table;
