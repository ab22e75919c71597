//! Every metric. A label is a template or a word from a fixed list, never an instance or a player.

use std::sync::{LazyLock, OnceLock};

use futures_util::Stream;
pub use opentelemetry::KeyValue as Label;
pub use opentelemetry::metrics::{BoundCounter, BoundHistogram};
use opentelemetry::metrics::{BoundUpDownCounter, Counter, Gauge, Histogram, Meter, UpDownCounter};
use prometheus::{Registry, TextEncoder};
use tokio::sync::mpsc;

pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Seconds. 0.05 is a tick at the default rate.
const TICK_BUCKETS: [f64; 12] =
    [0.00005, 0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.5];

/// Seconds. After 5, a client is told `outcome_unknown`.
const COMMIT_BUCKETS: [f64; 12] =
    [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 5.0];

pub(crate) static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::new);
static METRICS: OnceLock<Metrics> = OnceLock::new();

/// The instruments. What is measured at every tick or message binds its labels once.
#[allow(missing_docs, reason = "each has its description below")]
pub struct Metrics {
    pub tick_duration: Histogram<f64>,
    pub tick_phase_duration: Histogram<f64>,
    pub tick_overruns: Counter<u64>,
    pub ticks_skipped: Counter<u64>,
    pub ticks_degraded: Counter<u64>,
    pub frames: Counter<u64>,
    pub zones: UpDownCounter<i64>,
    pub players: UpDownCounter<i64>,
    pub zone_stops: Counter<u64>,
    pub zones_hung: UpDownCounter<i64>,
    pub node_unreachable: UpDownCounter<i64>,
    pub commit_duration: Histogram<f64>,
    pub store_unsafe: Gauge<u64>,
    pub store_replicas: Gauge<u64>,
    pub store_waiting: Gauge<u64>,
    pub store_memory: Gauge<u64>,
    pub store_partitions_away: Gauge<u64>,
    pub world_lost: Gauge<u64>,
    pub lease_renewals: Counter<u64>,
    pub queue_depth: UpDownCounter<i64>,
    pub sessions: UpDownCounter<i64>,
    pub sessions_closed: Counter<u64>,
    pub refusals: Counter<u64>,
    pub client_bytes: Counter<u64>,
    pub failovers: Counter<u64>,
    pub admin_calls: Counter<u64>,
    build_info: UpDownCounter<i64>,
}

impl Metrics {
    fn new(meter: &Meter) -> Self {
        let count = |name, about| meter.u64_counter(name).with_description(about).build();
        let level = |name, about| meter.i64_up_down_counter(name).with_description(about).build();
        let gauge = |name, about| meter.u64_gauge(name).with_description(about).build();
        let time = |name, about, buckets: [f64; 12]| {
            meter
                .f64_histogram(name)
                .with_description(about)
                .with_unit("s")
                .with_boundaries(buckets.into())
                .build()
        };
        Self {
            tick_duration: time(
                "zoned.tick.duration",
                "The time that a zone's tick took.",
                TICK_BUCKETS,
            ),
            tick_phase_duration: time(
                "zoned.tick.phase.duration",
                "The time that one phase of a tick took.",
                TICK_BUCKETS,
            ),
            tick_overruns: count("zoned.tick.overruns", "Ticks that ended after the next was due."),
            ticks_skipped: count("zoned.ticks.skipped", "Ticks that an overrun left no time for."),
            ticks_degraded: count(
                "zoned.ticks.degraded",
                "Ticks that told a crowd less than usual.",
            ),
            frames: count("zoned.frames", "Frames sent, and skipped for clients that lag."),
            zones: level("zoned.zones", "Zones that are running."),
            players: level("zoned.players", "Players in running zones."),
            zone_stops: count("zoned.zone.stops", "Zones that stopped running on this node."),
            zones_hung: level("zoned.zones.hung", "Game hooks that are stuck on this node."),
            node_unreachable: level("zoned.node.unreachable", "1 while no gateway reaches it."),
            commit_duration: time(
                "zoned.commit.duration",
                "The time until the store settled a commit.",
                COMMIT_BUCKETS,
            ),
            store_unsafe: gauge(
                "zoned.store.unsafe",
                "1 while Redis's settings could lose writes.",
            ),
            store_replicas: gauge("zoned.store.replicas", "Replicas that each write waits for."),
            store_waiting: gauge("zoned.store.waiting", "1 while a missing replica stops writes."),
            store_memory: gauge(
                "zoned.store.memory_percent",
                "How full the fullest Redis primary is.",
            ),
            store_partitions_away: gauge(
                "zoned.store.partitions_away",
                "Partitions on shards of a Redis Cluster that cannot be reached.",
            ),
            world_lost: gauge("zoned.world.lost", "1 while Redis lacks acknowledged writes."),
            lease_renewals: count("zoned.lease.renewals", "Attempts to renew this node's lease."),
            queue_depth: level("zoned.queue.depth", "Items in all queues of one kind."),
            sessions: level("zoned.sessions", "Players who are logged in to this gateway."),
            sessions_closed: count(
                "zoned.sessions.closed",
                "Sessions that ended after logging in.",
            ),
            refusals: count(
                "zoned.refusals",
                "Connections, requests and logins that were turned away.",
            ),
            client_bytes: count("zoned.client.bytes", "Bytes of messages from and to clients."),
            failovers: count(
                "zoned.failovers",
                "Times that a session lost its node and had to join again.",
            ),
            admin_calls: count("zoned.admin.calls", "Calls to the admin API."),
            build_info: level("zoned.build.info", "Always 1."),
        }
    }

    /// Counts someone who was turned away at the door.
    pub fn refuse(&self, reason: &str) {
        self.refusals.add(1, &[Label::new("reason", reason.to_owned())]);
    }

    /// One more queue of the kind `name`.
    pub fn queue(&self, name: &'static str) -> Share {
        Share::of(&self.queue_depth, Label::new("queue", name))
    }
}

pub(crate) fn install(meter: Meter, role: &'static str) {
    let labels = [Label::new("version", VERSION), Label::new("role", role)];
    METRICS.get_or_init(|| Metrics::new(&meter)).build_info.add(1, &labels);
    meter
        .u64_observable_counter("zoned.log.lines.dropped")
        .with_description("Log lines that were dropped because standard error was not read.")
        .with_callback(|it| it.observe(crate::logs::dropped_lines(), &[]))
        .build();
}

/// This process's instruments.
pub fn get() -> &'static Metrics {
    METRICS.get_or_init(|| Metrics::new(&opentelemetry::global::meter("zoned")))
}

/// Every metric, in Prometheus's text format.
pub fn render() -> String {
    TextEncoder::new().encode_to_string(&REGISTRY.gather()).unwrap_or_default()
}

/// One holder's part of a gauge, which is the sum of all parts. Dropping it takes the part out.
pub struct Share {
    gauge: BoundUpDownCounter<i64>,
    value: i64,
}

impl Share {
    /// A part that is 0 for now.
    pub fn of(gauge: &UpDownCounter<i64>, label: Label) -> Self {
        let gauge = gauge.bind(&[label]);
        gauge.add(0);
        Self { gauge, value: 0 }
    }

    /// Changes this part.
    pub fn set(&mut self, value: usize) {
        let before = std::mem::replace(&mut self.value, value as i64);
        if self.value != before {
            self.gauge.add(self.value - before);
        }
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.set(0);
    }
}

/// Empties `queue` in batches of up to `limit`, and reports how deep each batch found it.
pub fn batches<T>(
    mut queue: mpsc::Receiver<T>,
    limit: usize,
    name: &'static str,
) -> impl Stream<Item = Vec<T>> {
    let mut depth = get().queue(name);
    futures_util::stream::poll_fn(move |context| {
        let mut batch = Vec::new();
        depth.set(queue.len());
        queue.poll_recv_many(context, &mut batch, limit).map(|count| (count > 0).then_some(batch))
    })
}
