//! The flags that bound what clients may ask of a gateway.

use std::num::NonZeroU32;
use std::time::Duration;

use clap::value_parser;
use zoned_gateway::Limits;
use zoned_ports::parse_origin;

#[derive(clap::Args)]
#[group(id = "limits")]
#[command(next_help_heading = "Limits")]
pub(crate) struct Args {
    /// How many players may be logged in here. As many again may be about to say hello
    #[arg(long, env = "ZONED_MAX_SESSIONS", default_value_t = 10_000, value_name = "COUNT")]
    #[arg(value_parser = value_parser!(u32).range(1..=10_000_000))]
    max_sessions: u32,

    /// How many connections the players' port takes
    #[arg(long, env = "ZONED_MAX_CONNECTIONS", default_value_t = 20_000, value_name = "COUNT")]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    max_connections: u32,

    /// How many of them may come from one address, or 0 for any number. Behind a proxy, all come from one
    #[arg(
        long,
        env = "ZONED_MAX_CONNECTIONS_PER_ADDRESS",
        default_value_t = 0,
        value_name = "COUNT"
    )]
    max_connections_per_address: u32,

    /// The largest message from a client
    #[arg(long, env = "ZONED_MAX_MESSAGE_BYTES", default_value_t = 16_384, value_name = "BYTES")]
    #[arg(value_parser = value_parser!(u32).range(1024..=1 << 20))]
    max_message_bytes: u32,

    /// How fast a client may send, beyond a burst of one second's worth
    #[arg(
        long,
        env = "ZONED_MAX_MESSAGES_PER_SECOND",
        default_value = "500",
        value_name = "COUNT"
    )]
    max_messages_per_second: NonZeroU32,

    /// How long a client may take over each of the TLS handshake, its first request and its hello
    #[arg(long, env = "ZONED_HANDSHAKE_TIMEOUT_MS", default_value_t = 10_000, value_name = "MS")]
    #[arg(value_parser = value_parser!(u64).range(100..=600_000))]
    handshake_timeout_ms: u64,

    /// The web pages that may connect, such as https://play.example.com, or * [default: any where a
    /// credential is needed, and else only local ones]
    #[arg(long, env = "ZONED_ALLOWED_ORIGINS", value_name = "ORIGINS", value_delimiter = ',', value_parser = parse_origin)]
    allowed_origins: Vec<String>,
}

/// Files for the other ports, the store and the nodes.
const SPARE_FILES: u64 = 1024;

impl Args {
    /// Asks the system to let the process have that many connections open. Returns a warning if it
    /// does not.
    pub(crate) fn reserve_files(&self) -> Option<String> {
        let wanted = u64::from(self.max_connections) + SPARE_FILES;
        let files = rlimit::increase_nofile_limit(wanted).ok().filter(|it| *it < wanted)?;
        Some(format!("the system allows {files} open files, and --max-connections needs {wanted}"))
    }

    pub(crate) fn limits(self) -> Limits {
        Limits {
            max_sessions: self.max_sessions as usize,
            max_connections: self.max_connections as usize,
            max_per_address: Some(self.max_connections_per_address as usize)
                .filter(|it| *it > 0)
                .unwrap_or(usize::MAX),
            max_message_bytes: self.max_message_bytes as usize,
            messages_per_second: self.max_messages_per_second,
            handshake: Duration::from_millis(self.handshake_timeout_ms),
            allowed_origins: self.allowed_origins,
        }
    }
}
