use std::fs::File;
use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use clap::builder::BoolishValueParser;
use serde_json::json;
use zoned_zone::Levels;
use zoned_zone::{Replay, Verdict};

use crate::bakery::CommandBakeries;
use crate::failure::{Failure, print};
use crate::game_code::GameCode;
use crate::startup;

/// As much as a zone records.
const MAX_BYTES: u64 = 1 << 30;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A file from `zoned admin record`
    file: PathBuf,

    /// Rerun it in the world in this folder [default: the world that it holds]
    #[arg(long, env = "ZONED_IN_WORLD", value_name = "DIR")]
    in_world: Option<PathBuf>,

    /// Print JSON, for scripts
    #[arg(long, env = "ZONED_JSON", value_parser = BoolishValueParser::new())]
    json: bool,
}

pub(crate) fn run(Args { file, in_world, json }: &Args, code: &GameCode) -> Result<(), Failure> {
    let failed = |fault: String| Failure::Failed(format!("{} {fault}", file.display()));
    let bytes = read(file).map_err(|error| failed(format!("cannot be read: {error}")))?;
    let replay = Replay::open(&bytes).map_err(|error| failed(error.to_string()))?;
    let report = match in_world {
        Some(folder) => zoned_content::check_with(folder, &code.extensions, &CommandBakeries),
        None => replay.world(&code.extensions),
    };
    let levels = Levels::new(startup::accept_world(report, "the world to rerun it in")?);

    let (zone, mut tick) = (replay.zone().to_owned(), 0);
    let rerun = || replay.run(&levels, (code.games)(&zone), |next| tick = next);
    let Ok(verdict) = catch_unwind(AssertUnwindSafe(rerun)) else {
        let outcome = json!({"ok": false, "zone": zone, "panicked_at": tick});
        print(if *json { outcome.to_string() } else { format!("{zone} panics in tick {tick}") })?;
        return Err(Failure::Reported);
    };
    let Verdict { ticks, hash, expected } = verdict.map_err(|error| failed(error.to_string()))?;
    if ticks == 0 {
        return Err(failed("holds no ticks, since an empty zone takes none".into()));
    }
    let (hash, expected) = (format!("{hash:016x}"), expected.map(|it| format!("{it:016x}")));
    print(match (&expected, json) {
        (None, false) => format!("{zone} reran {ticks} ticks to the same state hash, {hash}"),
        (Some(it), false) => {
            format!("{zone} first differs in tick {ticks}: {hash}, recorded as {it}")
        }
        (None, true) => json!({"ok": true, "zone": zone, "ticks": ticks, "hash": hash}).to_string(),
        (Some(it), true) => {
            json!({"ok": false, "zone": zone, "differs_at": ticks, "hash": hash, "recorded": it})
                .to_string()
        }
    })?;
    expected.map_or(Ok(()), |_| Err(Failure::Reported))
}

fn read(file: &Path) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(file)?.take(MAX_BYTES).read_to_end(&mut bytes).map(|_| bytes)
}
