//! Wolves chase the players, who fight back and offer the pelts at a shrine. zoned's tutorial
//! walks through it.

mod shrine;
mod wolves;

use zoned::App;

/// The game's code, for `main` to run and for tests to step.
pub fn app() -> App {
    App::new(|_zone| wolves::Hunt::default()).rule("shrine", shrine::offer)
}

#[cfg(test)]
mod tests;
