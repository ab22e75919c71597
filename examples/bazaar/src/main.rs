//! The game's server, with the whole `zoned` command line.

fn main() -> std::process::ExitCode {
    bazaar::app().run()
}
