//! How soon a zone that has crashed may start again.

use std::collections::BTreeMap;

use zoned_content::HostingSettings;
use zoned_ids::Name;

/// The wait after a first crash. It doubles with each further one in the window.
const FIRST_BACKOFF_MS: u64 = 100;
const MAX_BACKOFF_MS: u64 = 5000;

/// The times of each zone's recent crashes, and when it may start again.
#[derive(Default)]
pub(super) struct Crashes(BTreeMap<Name, (Vec<u64>, u64)>);

#[derive(Debug, PartialEq)]
pub(super) enum Verdict {
    Restart { after_ms: u64 },
    Quarantine,
}

impl Crashes {
    pub(super) fn note(&mut self, zone: Name, now_ms: u64, rules: &HostingSettings) -> Verdict {
        self.0.retain(|_, (times, backoff_until_ms)| {
            times.retain(|at_ms| now_ms < at_ms + rules.restart_window_ms);
            !times.is_empty() || now_ms < *backoff_until_ms
        });
        let (times, backoff_until_ms) = self.0.entry(zone).or_default();
        times.push(now_ms);
        let after_ms = (FIRST_BACKOFF_MS << (times.len() - 1).min(16)).min(MAX_BACKOFF_MS);
        *backoff_until_ms = now_ms + after_ms;
        if times.len() <= rules.max_restarts as usize {
            return Verdict::Restart { after_ms };
        }
        times.clear();
        Verdict::Quarantine
    }

    pub(super) fn is_backing_off(&self, zone: &str, now_ms: u64) -> bool {
        self.0.get(zone).is_some_and(|(_, until_ms)| now_ms < *until_ms)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_doubles_until_the_budget_is_spent_and_old_crashes_do_not_count() {
        let rules = HostingSettings {
            max_restarts: 2,
            restart_window_ms: 1000,
            ..HostingSettings::default()
        };
        let mut crashes = Crashes::default();
        let restart = |after_ms| Verdict::Restart { after_ms };
        assert_eq!(crashes.note("town".into(), 0, &rules), restart(100));
        assert_eq!([99, 100].map(|it| crashes.is_backing_off("town", it)), [true, false]);
        assert_eq!(crashes.note("cave".into(), 100, &rules), restart(100));
        assert_eq!(crashes.note("town".into(), 500, &rules), restart(200));
        assert_eq!(crashes.note("town".into(), 1000, &rules), restart(200));
        assert_eq!(crashes.note("town".into(), 1400, &rules), Verdict::Quarantine);
        assert_eq!(crashes.note("town".into(), 1900, &rules), restart(100));
    }
}
