//! Real `zoned` processes against a real Redis.

#![allow(clippy::unwrap_used, reason = "these are tests")]

mod admin;
mod backup;
mod clients;
mod command_line;
mod credentials;
mod custom_rules;
mod demo;
mod failover;
mod faults;
mod feed;
mod handover;
mod harness;
mod instances;
mod loot;
mod manual;
mod parties;
mod playing;
mod protocol;
mod redis_setups;
mod samples;
mod starter;
mod store;
