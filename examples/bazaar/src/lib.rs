//! Players trade, hunt rats for their drops, drink potions, chat across zones and buy from a shop's
//! backend. zoned's manual walks through it, in "Build an economy".

mod backend;
mod game;
mod health;
mod rats;
mod shop;
mod trades;

use zoned::{App, Service};

/// The game's code, for `main` to run and for tests to step.
pub fn app() -> App {
    App::new(|_zone| game::Bazaar::default()).service("shop", Service::new(backend::ask))
}

#[cfg(test)]
mod tests;
