use std::collections::BTreeMap;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::Result;

/// What a server's `/metrics` said, by series.
pub struct Metrics(BTreeMap<String, f64>);

impl Metrics {
    pub async fn of(address: &str) -> Result<Self> {
        let (mut stream, mut page) = (TcpStream::connect(address).await?, String::new());
        stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").await?;
        stream.read_to_string(&mut page).await?;
        let series = page.lines().filter(|it| it.starts_with("zoned_")).filter_map(|line| {
            let (name, value) = line.rsplit_once(' ')?;
            Some((name.to_owned(), value.parse().ok()?))
        });
        Ok(Self(series.collect()))
    }

    /// How far each series has risen.
    pub fn since(mut self, earlier: &Self) -> Self {
        self.0.iter_mut().for_each(|(name, it)| *it -= earlier.0.get(name).unwrap_or(&0.0));
        self
    }

    /// The sum of the series of a metric that have `label` among their labels.
    pub fn sum(&self, metric: &str, label: &str) -> f64 {
        let is_it = |name: &str| {
            let (name, labels) = name.split_once('{').unwrap_or((name, ""));
            name.strip_prefix("zoned_") == Some(metric) && labels.contains(label)
        };
        self.0.iter().filter(|(name, _)| is_it(name)).fold(0.0, |sum, (_, it)| sum + it)
    }

    pub fn ticks(&self) -> f64 {
        self.sum("tick_duration_seconds_count", "")
    }

    /// A tick is late if it ends after the next one's deadline, or is skipped.
    pub fn late_tick_share(&self) -> f64 {
        let skipped = self.sum("ticks_skipped_total", "");
        (self.sum("tick_overruns_total", "") + skipped) / (self.ticks() + skipped)
    }

    pub fn degraded_tick_share(&self) -> f64 {
        self.sum("ticks_degraded_total", "") / self.ticks()
    }

    pub fn skipped_frame_share(&self) -> f64 {
        self.sum("frames_total", "skipped") / self.sum("frames_total", "")
    }

    pub fn mean_tick_ms(&self) -> f64 {
        1e3 * self.sum("tick_duration_seconds_sum", "") / self.ticks()
    }

    /// The time that a `share` of the ticks did not exceed, interpolated within its bucket.
    pub fn tick_ms(&self, share: f64) -> f64 {
        let buckets = self.0.iter().filter_map(|(name, count)| {
            let (_, bound) =
                name.strip_prefix("zoned_tick_duration_seconds_bucket")?.split_once("le=\"")?;
            Some((
                bound.split('"').next()?.parse::<f64>().ok().filter(|it| it.is_finite())?,
                *count,
            ))
        });
        let mut buckets: Vec<_> = buckets.collect();
        buckets.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (rank, mut below) = (share * self.ticks(), (0.0, 0.0));
        for templates in buckets.chunk_by(|a, b| a.0 == b.0) {
            let (bound, count) = (templates[0].0, templates.iter().map(|it| it.1).sum::<f64>());
            if count >= rank {
                return 1e3 * (below.0 + (bound - below.0) * (rank - below.1) / (count - below.1));
            }
            below = (bound, count);
        }
        1e3 * below.0
    }
}
