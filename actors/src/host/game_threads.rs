//! The threads that run game code.
//!
//! Most ticks take less time than it takes to wake a thread. So one thread takes call after call
//! from a queue, and another joins it only when a call has been kept waiting. Results go back
//! in batches too.

use std::collections::{BTreeMap, VecDeque};
use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::{self, available_parallelism};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::timeout;

/// How long a call waits in the queue before it asks for another thread. The wait then doubles.
const FIRST_WAIT: Duration = Duration::from_millis(1);
const LONGEST_WAIT: Duration = Duration::from_millis(32);

/// A thread that has been in one call for this long may be stuck, and no longer counts.
const SLOW_CALL: Duration = Duration::from_millis(250);

/// How long a result waits for those of the calls behind it. If one of those is slow, the result's
/// caller fetches it after its own wait.
const RESULT_LINGER: Duration = Duration::from_millis(1);

/// Threads for each core. With many more, each call would be slowed until it looked hung.
const THREADS_PER_CORE: usize = 2;

type Call = Box<dyn FnOnce() -> Handback + Send>;

/// Gives a call's result to its caller.
type Handback = Box<dyn FnOnce() + Send>;

/// The end of a call, which may have panicked.
pub(super) type Outcome<T> = oneshot::Receiver<thread::Result<T>>;

/// A call that has left the queue.
pub(super) enum Started<T> {
    Ended(thread::Result<T>),
    Running(Outcome<T>),
}

pub(super) struct GameThreads {
    max_threads: usize,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    queue: VecDeque<Call>,
    /// How many calls have left the queue.
    started: u64,
    /// When each thread began its current call, by the thread's number.
    threads: BTreeMap<u64, Instant>,
    last_thread: u64,
    results: Vec<Handback>,
    /// When the call of the first of those began.
    results_since: Option<Instant>,
    /// The callers up to this number no longer fetch their results, so none of those may linger.
    last_awaited: u64,
}

impl State {
    fn take_results(&mut self) -> Vec<Handback> {
        self.results_since = None;
        std::mem::take(&mut self.results)
    }
}

impl GameThreads {
    pub(super) fn new() -> Self {
        let cores = available_parallelism().map_or(1, NonZero::get);
        Self { max_threads: cores * THREADS_PER_CORE, state: Arc::default() }
    }

    /// Returns when `call` has begun.
    pub(super) async fn start<T: Send + 'static>(
        &self,
        call: impl FnOnce() -> T + Send + 'static,
    ) -> Started<T> {
        let (sender, mut outcome) = oneshot::channel();
        let number = {
            let mut state = self.state.lock();
            state.queue.push_back(Box::new(|| {
                let result = catch_unwind(AssertUnwindSafe(call));
                Box::new(|| drop(sender.send(result)))
            }));
            self.add_thread(&mut state, 1);
            state.started + state.queue.len() as u64
        };
        let mut wait = FIRST_WAIT;
        loop {
            if let Ok(Ok(result)) = timeout(wait, &mut outcome).await {
                return Started::Ended(result);
            }
            let mut state = self.state.lock();
            if state.started >= number {
                state.last_awaited = state.last_awaited.max(number);
                let results = state.take_results();
                drop(state);
                results.into_iter().for_each(|hand_back| hand_back());
                return Started::Running(outcome);
            }
            self.add_thread(&mut state, self.max_threads);
            wait = LONGEST_WAIT.min(2 * wait);
        }
    }

    /// Adds one unless `enough` are at work.
    fn add_thread(&self, state: &mut State, enough: usize) {
        let now = Instant::now();
        if state.threads.values().filter(|began| now - **began < SLOW_CALL).count() >= enough {
            return;
        }
        state.last_thread += 1;
        state.threads.insert(state.last_thread, now);
        let (number, state) = (state.last_thread, self.state.clone());
        tokio::task::spawn_blocking(move || run_calls(&state, number));
    }
}

/// A thread that finds the queue empty is done.
fn run_calls(shared: &Mutex<State>, thread: u64) {
    let mut state = shared.lock();
    let mut due = Vec::new();
    while let Some(call) = state.queue.pop_front() {
        state.started += 1;
        let (number, began) = (state.started, Instant::now());
        state.threads.insert(thread, began);
        drop(state);
        due.drain(..).for_each(|hand_back: Handback| hand_back());
        let result = call();

        state = shared.lock();
        state.results.push(result);
        let since = *state.results_since.get_or_insert(began);
        if number <= state.last_awaited || since.elapsed() >= RESULT_LINGER {
            due = state.take_results();
        }
    }
    state.threads.remove(&thread);
    due.extend(state.take_results());
    drop(state);
    due.into_iter().for_each(|hand_back| hand_back());
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    async fn end_of<T>(started: Started<T>) -> T {
        match started {
            Started::Ended(result) => result.unwrap(),
            Started::Running(outcome) => outcome.await.unwrap().unwrap(),
        }
    }

    #[tokio::test]
    async fn a_result_does_not_wait_for_a_stuck_call_behind_it() {
        let threads = GameThreads { max_threads: 1, state: Arc::default() };
        let (release, released) = mpsc::channel();
        let (note_queued, both_queued) = mpsc::channel();
        let (quick, stuck, ()) = tokio::join!(
            threads.start(move || both_queued.recv()),
            threads.start(move || released.recv()),
            async { note_queued.send(7).unwrap() },
        );
        assert_eq!(end_of(quick).await, Ok(7));
        release.send(8).unwrap();
        assert_eq!(end_of(stuck).await, Ok(8));
    }

    #[tokio::test]
    async fn calls_go_on_behind_any_number_that_are_stuck() {
        let threads = GameThreads { max_threads: 2, state: Arc::default() };
        let mut stuck = Vec::new();
        for _ in 0..3 {
            let (release, released) = mpsc::channel();
            let started = threads.start(move || released.recv()).await;
            let Started::Running(outcome) = started else { panic!("it has not been released") };
            stuck.push((release, outcome));
        }
        assert_eq!(end_of(threads.start(|| 7).await).await, 7);
        for (release, outcome) in stuck {
            release.send(8).unwrap();
            assert_eq!(outcome.await.unwrap().unwrap(), Ok(8));
        }
    }
}
