//! One module for each subcommand, with its `Args` and its `run`.

pub(crate) mod admin;
pub(crate) mod backup;
pub(crate) mod bots;
pub(crate) mod check;
pub(crate) mod dev;
pub(crate) mod gateway;
pub(crate) mod init;
mod init_from;
pub(crate) mod node;
pub(crate) mod play;
pub(crate) mod replay;
pub(crate) mod schemas;
pub(crate) mod token;

use std::fs;
use std::path::Path;

use crate::failure::Failure;

const PLAY_SCHEMES: [&str; 4] = ["http://", "https://", "ws://", "wss://"];

/// A coordinate for JSON, to the thousandth, without the noise of `f32` or a negative zero.
fn rounded(coordinate: impl Into<f64>) -> f64 {
    (coordinate.into() * 1000.0).round() / 1000.0 + 0.0
}

/// Accepts one of `schemes` and a host, with a port that is one if it has any.
fn check_url(url: &str, schemes: &[&str]) -> Result<(), Failure> {
    let authority = schemes.iter().find_map(|scheme| url.strip_prefix(scheme)?.split('/').next());
    let is_sound = |authority: &str| match authority.rsplit_once(':') {
        Some((host, port)) if !port.ends_with(']') => {
            !host.is_empty() && port.parse::<u16>().is_ok()
        }
        _ => !authority.is_empty(),
    };
    let misuse = || {
        Failure::Misuse(format!(
            "--url must be {} and HOST:PORT, not {url:?}",
            schemes.join(" or ")
        ))
    };
    authority.is_some_and(is_sound).then_some(()).ok_or_else(misuse)
}

/// Writes a file, and any folders that it needs.
fn write_file(path: &Path, text: &str) -> Result<(), Failure> {
    fs::create_dir_all(path.with_file_name(""))
        .and_then(|()| fs::write(path, text))
        .map_err(|error| Failure::Failed(format!("cannot write {}: {error}", path.display())))
}
