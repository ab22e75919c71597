use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};

/// How often each whole number of milliseconds was measured.
#[derive(Default)]
pub(super) struct Histogram(BTreeMap<u64, u64>);

impl Histogram {
    pub(super) fn note(&mut self, time: Duration) {
        *self.0.entry(time.as_millis() as u64).or_default() += 1;
    }

    pub(super) fn count(&self) -> u64 {
        self.0.values().sum()
    }

    pub(super) fn json(&self) -> Value {
        let [p50, p99, max] = [50, 99, 100].map(|it| self.percentile(it));
        json!({"count": self.count(), "p50": p50, "p99": p99, "max": max})
    }

    pub(super) fn text(&self) -> String {
        match [50, 99, 100].map(|it| self.percentile(it)) {
            [Some(p50), Some(p99), Some(max)] => {
                format!("{}: median {p50} ms, p99 {p99} ms, longest {max} ms", self.count())
            }
            _ => "none".into(),
        }
    }

    fn percentile(&self, percent: u64) -> Option<u64> {
        let (rank, mut seen) = ((self.count() * percent).div_ceil(100), 0);
        let mut counts = self.0.iter();
        counts.find_map(|(ms, count)| {
            seen += count;
            (seen >= rank).then_some(*ms)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentile_is_a_value_that_was_measured() {
        let mut times = Histogram::default();
        assert_eq!(times.json(), json!({"count": 0, "p50": null, "p99": null, "max": null}));
        (1..=200).for_each(|ms| times.note(Duration::from_millis(ms)));
        assert_eq!(times.json(), json!({"count": 200, "p50": 100, "p99": 198, "max": 200}));
    }
}
