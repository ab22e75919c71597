//! The log on standard error, as text or as JSON lines.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use tracing::level_filters::LevelFilter;
use tracing::{Level, Metadata};
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;
use tracing_subscriber::{EnvFilter, Layer, fmt};

/// The target of the lines that record what operators changed. No filter hides them.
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

static IS_JSON: AtomicBool = AtomicBool::new(false);

/// Starts logging what `filter` lets through, unless a game has set up logging of its own.
///
/// # Errors
/// The filter is unfit.
pub fn start(filter: &str, is_json: bool) -> Result<(), &'static str> {
    // A lone word that is no level would name a module, and silence everything else.
    let is_sound =
        |directive: &str| directive.contains('=') || directive.parse::<LevelFilter>().is_ok();
    let filter = EnvFilter::try_new(format!("{filter},{AUDIT}=info"))
        .ok()
        .filter(|_| filter.split(',').all(is_sound));
    let filter = filter.ok_or("must be a level such as debug, or MODULE=LEVEL")?;

    let lines = fmt::layer().with_writer(|| WithoutTokens).log_internal_errors(false);
    let lines = if is_json {
        lines.json().flatten_event(true).with_current_span(false).with_span_list(false).boxed()
    } else {
        lines.with_target(false).with_ansi(io::stderr().is_terminal()).boxed()
    };
    let started = tracing_subscriber::registry()
        .with(lines)
        .with(filter_fn(is_discreet))
        .with(filter)
        .try_init();
    if started.is_ok() && is_json {
        IS_JSON.store(true, Ordering::Relaxed);
        std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
    }
    Ok(())
}

/// Whether nothing but log lines may be written to standard error.
pub fn is_json() -> bool {
    IS_JSON.load(Ordering::Relaxed)
}

fn is_discreet(metadata: &Metadata<'_>) -> bool {
    *metadata.level() <= Level::INFO || !CARRIERS.iter().any(|it| metadata.target().starts_with(it))
}

/// Standard error. It is given one whole line at a time.
struct WithoutTokens;

impl Write for WithoutTokens {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        io::stderr()
            .write_all(without_tokens(&String::from_utf8_lossy(line)).as_bytes())
            .map(|()| line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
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
