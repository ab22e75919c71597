//! zoned with no game code: content alone makes the game.

fn main() -> std::process::ExitCode {
    zoned::run(|_zone| ())
}
