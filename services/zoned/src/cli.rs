use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use zoned_telemetry::logs;

use crate::bakery;
use crate::commands::{
    admin, backup, bots, check, dev, gateway, init, node, play, replay, schemas, token,
};
use crate::failure::Failure;
use crate::game_code::GameCode;

/// A zone cluster for online games.
#[derive(Parser)]
#[command(name = "zoned", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// What to log to standard error, such as `debug` or `info,zoned_gateway=debug`
    #[arg(long, env = "ZONED_LOG", global = true, default_value = "info", value_name = "FILTER")]
    log: String,

    /// How to write each line of the log
    #[arg(
        long,
        env = "ZONED_LOG_FORMAT",
        global = true,
        default_value = "text",
        value_name = "FORMAT"
    )]
    log_format: LogFormat,

    /// Where the navigation meshes of 3D levels are kept between starts [default: `zoned` in the user's cache folder]
    #[arg(long, env = "ZONED_CACHE_DIR", global = true, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

#[derive(Subcommand)]
enum Command {
    /// Run everything in one process. Without a secret or keys for tokens, it trusts player names
    Dev(dev::Args),
    /// Run a gateway, which players and operators connect to
    Gateway(Box<gateway::Args>),
    /// Run a node, which hosts zones
    Node(node::Args),
    /// Write a starter world
    Init(init::Args),
    /// Write the JSON Schemas that give a text editor completion in a world's files, or typed
    /// accessors for a game's fields
    Schemas(schemas::Args),
    /// Report every problem in a world or one map, and draw its zones
    Check(check::Args),
    /// Play from a script: one command a line in, one JSON line out
    Play(play::Args),
    /// Rerun a recorded zone, and compare each tick with the recording
    Replay(replay::Args),
    /// Put load on a world with real clients, and report how it felt
    Bots(bots::Args),
    /// Print a player token
    Token(token::Args),
    /// Call the admin API
    Admin(admin::Args),
    /// Write all that a world has stored to a file, even while it is played
    Export(backup::ExportArgs),
    /// Put an export into Redis or a data folder
    Import(backup::ImportArgs),
    /// Bring a world in Redis to this version's format, while its gateways and nodes are stopped
    Migrate(backup::RedisWorld),
    /// Let a world that Redis has lost or rolled back go on from what is left of it
    AcceptLoss(backup::RedisWorld),
}

pub(crate) fn command() -> clap::Command {
    Cli::command()
}

pub(crate) fn run(code: GameCode) -> ExitCode {
    let cli = Cli::from_arg_matches(&without_empty_variables(command()).get_matches());
    execute(cli.unwrap_or_else(|error| error.exit()), code)
        .map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

/// Templates and shells often set a variable to nothing to mean that it is not set.
fn without_empty_variables(command: clap::Command) -> clap::Command {
    let is_empty = |argument: &clap::Arg| {
        argument.get_env().and_then(std::env::var_os).is_some_and(|it| it.is_empty())
    };
    command
        .mut_args(|it| if is_empty(&it) { it.env(None) } else { it })
        .mut_subcommands(without_empty_variables)
}

fn execute(
    Cli { command, log, log_format, cache_dir }: Cli,
    code: GameCode,
) -> Result<(), Failure> {
    logs::start(&log, log_format == LogFormat::Json)
        .map_err(|fault| Failure::Misuse(format!("--log {fault}, not {log:?}")))?;
    bakery::use_cache(cache_dir);

    let runtime = tokio::runtime::Runtime::new()?;
    let result = runtime.block_on(async {
        match command {
            Command::Dev(args) => dev::run(args, code).await,
            Command::Gateway(args) => gateway::run(*args, &code.extensions).await,
            Command::Node(args) => node::run(args, code).await,
            Command::Init(args) => init::run(&args),
            Command::Schemas(args) => schemas::run(&args, &code),
            Command::Check(args) => check::run(&args, &code.extensions).await,
            Command::Play(args) => play::run(args).await,
            Command::Replay(args) => replay::run(&args, &code),
            Command::Bots(args) => bots::run(args).await,
            Command::Token(args) => token::run(&args),
            Command::Admin(args) => admin::run(args).await,
            Command::Export(args) => backup::export(args, &code.extensions).await,
            Command::Import(args) => backup::import(args, &code.extensions).await,
            Command::Migrate(args) => backup::migrate(args, &code.extensions).await,
            Command::AcceptLoss(args) => backup::accept_loss(args, &code.extensions).await,
        }
    });
    // Neither an open connection nor a blocked read of standard input may hold up the exit.
    runtime.shutdown_background();
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_flags_are_variables(command: &clap::Command) {
        for argument in command.get_arguments() {
            if let Some(flag) = argument.get_long() {
                let variable = format!("ZONED_{}", flag.to_uppercase().replace('-', "_"));
                assert_eq!(
                    argument.get_env(),
                    Some(variable.as_ref()),
                    "{} --{flag}",
                    command.get_name()
                );
            }
        }
        command.get_subcommands().for_each(assert_flags_are_variables);
    }

    #[test]
    fn each_flag_is_also_a_variable() {
        assert_flags_are_variables(&Cli::command());
        Cli::command().debug_assert();
    }
}
