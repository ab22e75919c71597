//! How a gateway tries again. Every pause has jitter, because one failure hits many sessions at once.

use std::time::Duration;

use backon::{BackoffBuilder, ConstantBuilder, ExponentialBuilder};

/// How long a zone is looked for before giving up.
pub(crate) const ZONE_TIMEOUT: Duration = Duration::from_secs(10);

/// The pauses in the search for a zone. The first are short, because a handover is over in
/// milliseconds. Jitter makes each up to twice as long.
pub(crate) const ZONE_BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(3))
    .with_max_delay(Duration::from_millis(100))
    .with_jitter()
    .without_max_times();

/// A random time from `least` to twice that.
pub(crate) fn jittered(least: Duration) -> Duration {
    ConstantBuilder::new().with_delay(least).with_jitter().build().next().unwrap_or(least)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn sessions_that_fail_together_do_not_retry_together() {
        let distinct =
            |pause: &dyn Fn() -> Duration| BTreeSet::from_iter((0..100).map(|_| pause()));
        assert!(distinct(&|| jittered(Duration::from_millis(20))).len() > 90);
        for retry in [0, 1, 50] {
            assert!(distinct(&|| ZONE_BACKOFF.build().nth(retry).unwrap()).len() > 90, "{retry}");
        }
    }
}
