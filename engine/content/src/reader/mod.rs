//! Typed reading of JSON, TOML and Tiled's XML that notes each problem and carries on.
//!
//! A getter that returns `None` has already reported why, so callers only pass the `None` along.

mod document;
mod draft;
mod foreign;
mod source;
mod syntax;
mod table;
mod tmx;
mod value;

pub(crate) use document::Document;
pub(crate) use draft::Draft;
pub(crate) use table::{Ids, Table};
pub(crate) use value::Value;
