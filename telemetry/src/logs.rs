//! The log on standard error, as text or as JSON lines.
//!
//! Logging never blocks. While standard error is not read, lines wait in a bounded queue, and those
//! that do not fit are dropped and counted.

mod queue;

use std::backtrace::{Backtrace, BacktraceStatus};
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::panic::{self, PanicHookInfo};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Once};
use std::time::Duration;

use tokio::task::spawn_blocking;
use tracing::level_filters::LevelFilter;
use tracing::{Level, Metadata};
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::fmt::MakeWriter;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;
use tracing_subscriber::{EnvFilter, Layer, fmt};

use self::queue::{Queue, STALL};

/// The target of the lines that record what operators changed. No filter hides them, and they are
/// never dropped, so ask [`can_audit`] before making a change.
pub const AUDIT: &str = "audit";

/// Libraries that see credentials, and print whole messages and headers below `info`.
const CARRIERS: [&str; 10] = [
    "axum",
    "h2",
    "hyper",
    "opentelemetry",
    "redis",
    "rustls",
    "tokio_tungstenite",
    "tonic",
    "tower",
    "tungstenite",
];

/// How a JWT starts: `{"` in base64.
const TOKEN_START: &str = "eyJ";

/// How long a process that is exiting waits for a reader who is slow, but has not stalled.
const EXIT_TIMEOUT: Duration = Duration::from_secs(5);

/// How long a thread that panics waits for its message to be written.
const PANIC_TIMEOUT: Duration = Duration::from_millis(100);

static IS_STARTED: AtomicBool = AtomicBool::new(false);
static IS_JSON: AtomicBool = AtomicBool::new(false);
static QUEUE: LazyLock<Queue> = LazyLock::new(Queue::default);

/// The queue, with its writer running.
fn queue() -> &'static Queue {
    static WRITER: Once = Once::new();
    WRITER.call_once(|| _ = std::thread::spawn(|| QUEUE.drain_into(io::stderr())));
    &QUEUE
}

/// The text does not say what to log.
#[derive(Debug, thiserror::Error)]
#[error("must be a level such as debug, or MODULE=LEVEL")]
pub struct InvalidFilter;

/// Starts logging what `filter` lets through, unless a game has set up logging of its own.
///
/// # Errors
/// The filter is unfit.
pub fn start(filter: &str, is_json: bool) -> Result<(), InvalidFilter> {
    // A lone word that is no level would name a module, and silence everything else.
    let is_sound =
        |directive: &str| directive.contains('=') || directive.parse::<LevelFilter>().is_ok();
    let filter = EnvFilter::try_new(format!("{filter},{AUDIT}=info"))
        .ok()
        .filter(|_| filter.split(',').all(is_sound));
    let filter = filter.ok_or(InvalidFilter)?;

    let lines = fmt::layer().with_writer(ToQueue).log_internal_errors(false);
    let lines = if is_json {
        lines.json().flatten_event(true).with_current_span(false).with_span_list(false).boxed()
    } else {
        lines.with_target(false).with_ansi(io::stderr().is_terminal()).boxed()
    };
    let started = tracing_subscriber::registry()
        .with(lines)
        .with(filter_fn(is_discreet))
        .with(filter_fn(|it| !is_repeated_warning(it)))
        .with(filter)
        .try_init();
    if started.is_ok() {
        IS_STARTED.store(true, Ordering::Relaxed);
        IS_JSON.store(is_json, Ordering::Relaxed);
        hook_panics(is_json);
    }
    Ok(())
}

/// Rust's own hook writes to standard error from the thread that panics, which a stalled log would
/// block for good. With text logs, a hook that a game has set stays.
fn hook_panics(is_json: bool) {
    // Taking a hook puts Rust's own in its place.
    let current = panic::take_hook();
    let standard = panic::take_hook();
    if is_json || std::ptr::eq(&*current, &*standard) {
        panic::set_hook(Box::new(log_panic));
    } else {
        panic::set_hook(current);
    }
}

fn log_panic(panic: &PanicHookInfo<'_>) {
    if is_json() {
        tracing::error!("{panic}");
    } else {
        let thread = std::thread::current();
        write_plain(format_args!("thread '{}' {panic}", thread.name().unwrap_or("<unnamed>")));
        let backtrace = Backtrace::capture();
        if backtrace.status() == BacktraceStatus::Captured {
            write_plain(backtrace);
        }
    }
    // The process may be about to abort.
    QUEUE.flush(PANIC_TIMEOUT);
}

/// Writes a line to standard error as it is, in order with the log.
pub fn write_plain(line: impl Display) {
    queue().push(format!("{line}\n"));
}

/// Whether an audit line would be written if it were logged now: the lines before it are out, and
/// standard error has room. It waits up to 2 seconds for each.
///
/// A game that has set up logging of its own answers for its audit log itself.
pub async fn can_audit() -> bool {
    !IS_STARTED.load(Ordering::Relaxed)
        || spawn_blocking(|| QUEUE.flush(STALL) && has_room()).await.unwrap_or(false)
}

/// Waits up to 2 seconds for the lines so far to be written.
pub async fn flush() {
    let _ = spawn_blocking(|| QUEUE.flush(STALL)).await;
}

/// When it is dropped, it waits for the last lines to be written, unless the log is stalled.
pub struct FlushOnDrop;

impl Drop for FlushOnDrop {
    fn drop(&mut self) {
        QUEUE.flush(EXIT_TIMEOUT);
    }
}

pub(crate) fn dropped_lines() -> u64 {
    QUEUE.dropped_lines()
}

/// An empty queue says nothing of a pipe that has just filled up, or whose reader has gone.
#[cfg(unix)]
fn has_room() -> bool {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    let stderr = io::stderr();
    let mut polled = [PollFd::new(&stderr, PollFlags::OUT)];
    let timeout = Timespec { tv_sec: STALL.as_secs().cast_signed(), tv_nsec: 0 };
    let ready = rustix::io::retry_on_intr(|| poll(&mut polled, Some(&timeout)));
    // macOS cannot poll a terminal, and says so with `NVAL`.
    ready == Ok(1) && !polled[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
}

#[cfg(not(unix))]
fn has_room() -> bool {
    true
}

/// Whether nothing but log lines may be written to standard error.
pub fn is_json() -> bool {
    IS_JSON.load(Ordering::Relaxed)
}

fn is_discreet(metadata: &Metadata<'_>) -> bool {
    *metadata.level() <= Level::INFO || !CARRIERS.iter().any(|it| metadata.target().starts_with(it))
}

/// The SDK's warnings about the sampler's variables, which `settings` has checked already.
fn is_repeated_warning(metadata: &Metadata<'_>) -> bool {
    metadata.name().starts_with("TracerProvider.Config.")
}

struct ToQueue;

/// It is given one whole line at a time.
struct LineWriter {
    is_audit: bool,
}

impl MakeWriter<'_> for ToQueue {
    type Writer = LineWriter;

    fn make_writer(&self) -> LineWriter {
        LineWriter { is_audit: false }
    }

    fn make_writer_for(&self, metadata: &Metadata<'_>) -> LineWriter {
        LineWriter { is_audit: metadata.target() == AUDIT }
    }
}

impl Write for LineWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let line = without_tokens(&String::from_utf8_lossy(bytes));
        if self.is_audit {
            queue().force_push(line);
        } else {
            queue().push(line);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A client can put its token where a name belongs, and an error would then quote it.
fn without_tokens(mut line: &str) -> String {
    let mut clean = String::with_capacity(line.len());
    while let Some(start) = line.find(TOKEN_START) {
        let (before, rest) = line.split_at(start);
        let length = rest.find(|it: char| !it.is_ascii_alphanumeric() && !"-_.".contains(it));
        let (word, after) = rest.split_at(length.unwrap_or(rest.len()));
        clean.extend([before, if word.matches('.').count() >= 2 { "[token]" } else { word }]);
        line = after;
    }
    clean + line
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_tokens_are_taken_out() {
        let line = r#"{"a":"eyJhbGc.eyJzdW.Sf-_l","player":"KeyJo.é"} eyJ0.e30."#;
        assert_eq!(super::without_tokens(line), r#"{"a":"[token]","player":"KeyJo.é"} [token]"#);
    }
}
