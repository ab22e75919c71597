//! The lines on their way to standard error. One thread writes them, so no other ever waits for
//! whoever reads the log.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Write};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

/// Room for a burst of lines while the reader is keeping up.
const CAPACITY_BYTES: usize = 8 * 1024 * 1024;

/// Room for lines while the log is stalled.
const STALLED_CAPACITY_BYTES: usize = 256 * 1024;

/// The log is stalled once a write has waited this long.
pub(super) const STALL: Duration = Duration::from_secs(2);

/// A pipe never mixes a write of this size with those of other processes.
const BATCH_BYTES: usize = 4096;

/// The pause before a write that failed is tried again.
const RETRY_PAUSE: Duration = Duration::from_millis(10);

#[derive(Default)]
pub(super) struct Queue {
    state: Mutex<State>,
    pushed: Condvar,
    progressed: Condvar,
}

#[derive(Default)]
struct State {
    lines: VecDeque<String>,
    /// All the bytes that were ever queued, and those of them that are written.
    queued_bytes: u64,
    written_bytes: u64,
    dropped_lines: u64,
    /// When the write that is under way began.
    writing_since: Option<Instant>,
    /// Whether that write has met an error, such as a closed pipe or a full disk.
    is_failing: bool,
}

impl State {
    /// How much longer the write that is under way may take before the log is stalled.
    fn time_to_stall(&self) -> Duration {
        match self.writing_since {
            _ if self.is_failing => Duration::ZERO,
            Some(since) => STALL.saturating_sub(since.elapsed()),
            None => STALL,
        }
    }
}

impl Queue {
    /// Queues a line, or drops it if there is no room.
    pub(super) fn push(&self, line: String) {
        let mut state = self.state.lock();
        let is_stalled = state.time_to_stall().is_zero();
        let capacity = if is_stalled { STALLED_CAPACITY_BYTES } else { CAPACITY_BYTES };
        if state.queued_bytes - state.written_bytes >= capacity as u64 {
            state.dropped_lines += 1;
        } else {
            self.append(&mut state, line);
        }
    }

    /// Queues a line even if there is no room. The caller must bound how many such lines wait.
    pub(super) fn force_push(&self, line: String) {
        self.append(&mut self.state.lock(), line);
    }

    pub(super) fn dropped_lines(&self) -> u64 {
        self.state.lock().dropped_lines
    }

    /// Waits until all that is queued by now is written, and says whether it is. It gives up after
    /// `limit`, or as soon as the log is stalled.
    pub(super) fn flush(&self, limit: Duration) -> bool {
        let started = Instant::now();
        let mut state = self.state.lock();
        let goal = state.queued_bytes;
        while state.written_bytes < goal {
            let left = limit.saturating_sub(started.elapsed()).min(state.time_to_stall());
            if left.is_zero() {
                return false;
            }
            self.progressed.wait_for(&mut state, left);
        }
        true
    }

    /// The writer's thread. It logs how many lines were dropped each time that it has caught up.
    pub(super) fn drain_into(&self, mut output: impl Write) -> ! {
        let mut reported = 0;
        loop {
            let batch = self.next_batch();
            self.write(&mut output, batch.as_bytes());

            let mut state = self.state.lock();
            state.written_bytes += batch.len() as u64;
            state.writing_since = None;
            state.is_failing = false;
            let dropped = if state.lines.is_empty() { state.dropped_lines - reported } else { 0 };
            drop(state);
            self.progressed.notify_all();
            if dropped > 0 {
                tracing::warn!(
                    "{dropped} log lines were dropped while standard error was not read"
                );
                reported += dropped;
            }
        }
    }

    fn next_batch(&self) -> String {
        let mut state = self.state.lock();
        self.pushed.wait_while(&mut state, |it| it.lines.is_empty());
        let mut batch = state.lines.pop_front().unwrap_or_default();
        while let Some(line) = state.lines.pop_front_if(|it| batch.len() + it.len() <= BATCH_BYTES)
        {
            batch.push_str(&line);
        }
        state.writing_since = Some(Instant::now());
        batch
    }

    /// Tries for as long as it takes, since a disk may be freed and a named pipe opened again.
    fn write(&self, output: &mut impl Write, mut bytes: &[u8]) {
        let is_transient = |error: &io::Error| {
            matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
        };
        while !bytes.is_empty() {
            match output.write(bytes) {
                Ok(count @ 1..) => bytes = &bytes[count..],
                Err(error) if is_transient(&error) => std::thread::sleep(RETRY_PAUSE),
                _ => {
                    self.state.lock().is_failing = true;
                    self.progressed.notify_all();
                    std::thread::sleep(RETRY_PAUSE);
                }
            }
        }
    }

    fn append(&self, state: &mut State, line: String) {
        state.queued_bytes += line.len() as u64;
        state.lines.push_back(line);
        self.pushed.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    const LONG: Duration = Duration::from_secs(60);

    /// Takes a few bytes at a time, unless it is full.
    #[derive(Clone, Default)]
    struct Disk(Arc<Mutex<(bool, Vec<u8>)>>);

    impl Disk {
        fn set_full(&self, is_full: bool) {
            self.0.lock().0 = is_full;
        }

        fn text(&self) -> String {
            String::from_utf8(self.0.lock().1.clone()).unwrap()
        }

        fn queue(&self) -> Arc<Queue> {
            let queue = Arc::<Queue>::default();
            let (writer, disk) = (queue.clone(), self.clone());
            std::thread::spawn(move || writer.drain_into(disk));
            queue
        }
    }

    impl Write for Disk {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            let (is_full, written) = &mut *self.0.lock();
            if *is_full {
                return Err(ErrorKind::StorageFull.into());
            }
            written.write(&bytes[..bytes.len().min(1000)])
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    #[test]
    fn a_burst_arrives_whole_and_in_order() {
        let disk = Disk::default();
        let queue = disk.queue();
        let lines = Vec::from_iter((0..50_000).map(|it| format!("{it:99}\n")));
        lines.iter().for_each(|it| queue.push(it.clone()));
        assert!(queue.flush(LONG));
        assert!(disk.text() == lines.concat());
    }

    #[test]
    fn a_full_disk_loses_only_the_lines_that_are_counted_and_never_a_forced_one() {
        let disk = Disk::default();
        disk.set_full(true);
        let queue = disk.queue();
        let line = format!("{:1023}\n", "line");
        queue.push(line.clone());
        assert!(!queue.flush(LONG));
        (1..300).for_each(|_| queue.push(line.clone()));
        queue.force_push("forced\n".into());
        assert_eq!(queue.dropped_lines(), 44);

        disk.set_full(false);
        while !queue.flush(LONG) {
            std::thread::yield_now();
        }
        assert!(disk.text() == line.repeat(256) + "forced\n");
    }
}
