//! The timers of a node's ticks.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

type Ring = Box<dyn FnOnce() + Send>;

/// The zones of one slot are due at the same instant, so they share one task and one timer.
#[derive(Default)]
pub struct Alarms(Arc<Mutex<BTreeMap<Instant, Vec<Ring>>>>);

impl Alarms {
    /// Calls `ring` at that time, on the current runtime. It must not block.
    pub(crate) fn set(&self, at: Instant, ring: impl FnOnce() + Send + 'static) {
        let mut alarms = self.0.lock();
        let rings = alarms.entry(at).or_default();
        rings.push(Box::new(ring));
        if rings.len() == 1 {
            let alarms = self.0.clone();
            tokio::spawn(async move {
                tokio::time::sleep_until(at.into()).await;
                let rings = alarms.lock().remove(&at).unwrap_or_default();
                rings.into_iter().for_each(|ring| ring());
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use tokio::sync::mpsc;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn each_alarm_rings_once_even_if_its_instant_has_rung_before() {
        let (alarms, (rung, mut heard)) = (Alarms::default(), mpsc::channel(4));
        let start = tokio::time::Instant::now();
        let set = |name, after_ms| {
            let rung = rung.clone();
            let ring = move || rung.try_send((name, start.elapsed().as_millis())).unwrap();
            alarms.set(start.into_std() + Duration::from_millis(after_ms), ring);
        };
        set("late", 50);
        set("first", 10);
        set("second", 10);
        for expected in [("first", 10), ("second", 10), ("late", 50)] {
            assert_eq!(heard.recv().await, Some(expected));
        }
        set("overdue", 10);
        drop(rung);
        assert_eq!([heard.recv().await, heard.recv().await], [Some(("overdue", 50)), None]);
    }
}
