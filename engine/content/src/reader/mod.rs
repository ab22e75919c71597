//! Typed reading of JSON and TOML that notes each problem and carries on.
//!
//! A getter that returns `None` has already reported why, so callers only pass the `None` along.

mod document;
mod syntax;
mod table;
mod value;

pub(crate) use document::Document;
pub(crate) use table::{Ids, Table};
pub(crate) use value::Value;
