//! Real `zoned` processes against a real Redis.

#![allow(clippy::unwrap_used, reason = "these are tests")]

mod admin;
mod command_line;
mod credentials;
mod faults;
mod harness;
mod playing;
mod protocol;
mod store;
