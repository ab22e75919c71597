//! Transactions, unique items, drops and a game's own records, through the public API. The zone runs
//! in virtual time, on the real store's rules in memory.
#![allow(clippy::unwrap_used, reason = "these are tests")]

mod drops;
mod items;
mod market;
mod records;
mod repeated_hooks;
mod transactions;
