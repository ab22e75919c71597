//! Typed reading of JSON, TOML and Tiled's XML that notes each problem and carries on.
//!
//! A getter that returns `None` has already reported why, so callers only pass the `None` along.

mod document;
mod draft;
mod encoding;
mod files;
mod foreign;
pub(crate) mod geometry;
pub(crate) mod model;
mod paths;
mod source;
mod syntax;
mod table;
mod tmx;
mod value;
mod vocabulary;

pub(crate) use document::Document;
pub(crate) use draft::Draft;
pub(crate) use files::{Files, MAP_EXTENSIONS, is_model, is_tileset};
pub(crate) use paths::{
    Location, absolute, composed, extension, folded, portable, relative, stem, tidy,
};
pub(crate) use table::{Ids, Table};
pub(crate) use value::{Value, truth};
pub use vocabulary::Vocabulary;
