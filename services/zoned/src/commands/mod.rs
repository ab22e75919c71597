//! One module for each subcommand, with its `Args` and its `run`.

pub(crate) mod admin;
pub(crate) mod check;
pub(crate) mod dev;
pub(crate) mod gateway;
pub(crate) mod node;
pub(crate) mod play;
pub(crate) mod token;

/// A coordinate for JSON, to the thousandth, without the noise of `f32` or a negative zero.
fn rounded(coordinate: impl Into<f64>) -> f64 {
    (coordinate.into() * 1000.0).round() / 1000.0 + 0.0
}
