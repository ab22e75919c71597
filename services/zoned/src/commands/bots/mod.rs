//! Real clients that walk, interact and run dungeons.

mod bot;
mod histogram;
mod parties;
mod report;
mod route;
mod stopwatch;

use std::sync::Arc;
use std::time::Duration;

use clap::builder::BoolishValueParser;
use indicatif::{ProgressBar, ProgressStyle};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio::time::{Instant, interval, sleep};
use tokio_util::sync::CancellationToken;
use zoned_client::{Client, Credential};
use zoned_ids::check_name;

use self::bot::{Bot, Habits};
use self::report::Tally;
use super::{PLAY_SCHEMES, check_url};
use crate::failure::{Failure, print};
use crate::secrets::JwtSecret;
use crate::startup;
use crate::tls::Trust;

/// Bots that log in at once.
const MAX_JOINING: usize = 32;

/// How much longer than the run a bot's token lasts.
const TOKEN_MARGIN: Duration = Duration::from_secs(600);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A gateway: http://ADDRESS for gRPC or ws://ADDRESS for WebSocket, with an s for TLS. Bots spread over several, given with commas between
    #[arg(long, env = "ZONED_URL", default_value = "http://127.0.0.1:7700")]
    url: String,

    /// How many bots play
    #[arg(long, env = "ZONED_COUNT", default_value_t = 10, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=100_000))]
    count: u32,

    /// How long they play, logging in included. SIGINT or SIGTERM ends it sooner, with the report
    #[arg(long, env = "ZONED_SECONDS", default_value_t = 30, value_name = "S")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,

    /// Leave the times of the first S seconds out of the report, to measure a steady state
    #[arg(long, env = "ZONED_WARM_UP_SECONDS", default_value_t = 0, value_name = "S")]
    warm_up_seconds: u32,

    /// Bots are called PREFIX-1, PREFIX-2 and so on
    #[arg(long, env = "ZONED_NAME_PREFIX", default_value = "bot", value_name = "PREFIX")]
    name_prefix: String,

    /// The time between a bot's interactions, or 0 for none
    #[arg(long, env = "ZONED_INTERACT_MS", default_value_t = 5000, value_name = "MS")]
    interact_ms: u32,

    /// About how long a bot stays in a zone before it heads for a portal
    #[arg(long, env = "ZONED_STAY_MS", default_value_t = 10_000, value_name = "MS")]
    stay_ms: u32,

    /// How many portals a bot takes [default: no limit]
    #[arg(long, env = "ZONED_TRIPS", value_name = "N")]
    trips: Option<u32>,

    #[command(flatten)]
    parties: parties::Args,

    /// Decides the bots' choices
    #[arg(long, env = "ZONED_SEED", default_value_t = 1)]
    seed: u64,

    /// Print the report as one JSON object
    #[arg(long, env = "ZONED_JSON", value_parser = BoolishValueParser::new())]
    json: bool,

    #[command(flatten)]
    trust: Trust,

    #[command(flatten)]
    jwt_secret: JwtSecret,
}

pub(crate) async fn run(args: Args) -> Result<(), Failure> {
    if args.warm_up_seconds >= args.seconds {
        return Err(Failure::Misuse("--warm-up-seconds must be less than --seconds".into()));
    }
    let mut urls: Vec<_> = args.url.split(',').collect();
    urls.iter().try_for_each(|url| check_url(url, &PLAY_SCHEMES))?;
    let names: Vec<_> = (1..=args.count).map(|it| format!("{}-{it}", args.name_prefix)).collect();
    let checked = names.iter().try_for_each(|name| check_name(name));
    checked.map_err(|fault| {
        Failure::Misuse(format!("with this --name-prefix, a bot's name {fault}"))
    })?;
    let (options, length) =
        (args.trust.for_players(&args.url)?, Duration::from_secs(args.seconds.into()));
    // If this fails, the bots beyond the limit say so.
    drop(rlimit::increase_nofile_limit(u64::from(args.count) + 1024));
    args.parties.form(&names, &args.trust).await?;

    let (tally, stop) = (Arc::new(Tally::default()), CancellationToken::new());
    let (started, signal) = (Instant::now(), startup::stop_signal()?);
    let (mut bots, door) = (JoinSet::new(), Arc::new(Semaphore::new(MAX_JOINING)));
    let mut seeds = fastrand::Rng::with_seed(args.seed);
    for name in names {
        let credential =
            match args.jwt_secret.sign(&name, length + TOKEN_MARGIN, Default::default())? {
                Some(token) => Credential::Token(token),
                None => Credential::Name(name.clone()),
            };
        let (url, tally, stop, door) = (urls.join(","), tally.clone(), stop.clone(), door.clone());
        let habits =
            Habits { interact_ms: args.interact_ms, stay_ms: args.stay_ms, trips: args.trips };
        let (random, options) = (seeds.fork(), options.clone());
        urls.rotate_left(1);
        bots.spawn(async move {
            let joining = async {
                let _turn = door.acquire().await;
                Client::connect_with(&url, credential, options).await
            };
            match stop.run_until_cancelled(joining).await {
                Some(Ok(client)) => {
                    Bot::new(&client, &tally, habits, random).play(name, &stop).await;
                    client.leave().await;
                }
                Some(Err(error)) => tally.lock().note_error(&error),
                None => {}
            }
        });
    }

    let progress = ProgressBar::new(args.seconds.into());
    let warm_up = Duration::from_secs(args.warm_up_seconds.into());
    let playing = async {
        if !warm_up.is_zero() {
            sleep(warm_up).await;
            tally.lock().forget_times();
        }
        sleep(length - warm_up).await;
    };
    tokio::select! {
        () = playing => {}
        () = signal => {}
        () = async { while bots.join_next().await.is_some() {} } => {}
        () = show(&progress, &tally, started) => {}
    }
    let elapsed = started.elapsed();
    stop.cancel();
    bots.join_all().await;
    progress.finish_and_clear();

    let report = tally.lock();
    if report.joined == 0 {
        return Err(match report.first_error.clone() {
            Some(error) => error.into(),
            None => Failure::Failed("no bot got in within --seconds".into()),
        });
    }
    print(if args.json {
        report.json(args.count, elapsed).to_string()
    } else {
        report.text(args.count, elapsed)
    })?;
    Ok(report.check(args.count)?)
}

/// It draws only on a terminal.
async fn show(progress: &ProgressBar, tally: &Tally, started: Instant) {
    let style = ProgressStyle::with_template("{bar:24} {pos}/{len} s  {msg}");
    progress.set_style(style.expect("the template is sound"));
    let mut redraws = interval(Duration::from_millis(250));
    loop {
        redraws.tick().await;
        progress.set_position(started.elapsed().as_secs());
        progress.set_message(tally.lock().summary());
    }
}
