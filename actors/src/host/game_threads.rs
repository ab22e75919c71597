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

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};

/// While calls wait in the queue, this is how often results are handed back and threads are added.
const REVIEW_INTERVAL: Duration = Duration::from_millis(1);

/// A caller that has waited this long looks whether its call has begun.
const CALLER_WAIT: Duration = Duration::from_millis(32);

/// A thread that has been in one call for this long may be stuck, and no longer counts.
const SLOW_CALL: Duration = Duration::from_millis(250);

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

#[derive(Clone)]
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
    /// These wait until the queue is empty or has its next review.
    results: Vec<Handback>,
    is_under_review: bool,
}

impl State {
    /// How many calls have joined the queue.
    fn queued(&self) -> u64 {
        self.started + self.queue.len() as u64
    }

    fn threads_at_work(&self) -> usize {
        let now = Instant::now();
        self.threads.values().filter(|began| now - **began < SLOW_CALL).count()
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
        let number = self.enqueue(Box::new(|| {
            let result = catch_unwind(AssertUnwindSafe(call));
            Box::new(|| drop(sender.send(result)))
        }));
        loop {
            if let Ok(Ok(result)) = timeout(CALLER_WAIT, &mut outcome).await {
                return Started::Ended(result);
            } else if self.state.lock().started >= number {
                return Started::Running(outcome);
            }
        }
    }

    /// Returns the call's number.
    fn enqueue(&self, call: Call) -> u64 {
        let mut state = self.state.lock();
        state.queue.push_back(call);
        let is_alone = state.threads.is_empty();
        if state.threads_at_work() == 0 {
            self.add_thread(&mut state);
        }
        if !is_alone && !std::mem::replace(&mut state.is_under_review, true) {
            tokio::spawn(self.clone().review_queue(state.queued()));
        }
        state.queued()
    }

    /// Runs while any call waits behind another, so that a slow one holds up neither the calls after
    /// it nor the results before it. The calls up to the number `due` should begin by the next review.
    async fn review_queue(self, mut due: u64) {
        let mut is_under_review = true;
        while is_under_review {
            sleep(REVIEW_INTERVAL).await;
            let mut state = self.state.lock();
            let (overdue, at_work) = (due.saturating_sub(state.started), state.threads_at_work());
            // The threads at most double, since a few more may be enough.
            let room = self.max_threads.saturating_sub(at_work).min(at_work.max(1));
            (0..overdue).take(room).for_each(|_| self.add_thread(&mut state));
            due = state.queued();
            is_under_review = !state.queue.is_empty();
            state.is_under_review = is_under_review;
            hand_back(state);
        }
    }

    fn add_thread(&self, state: &mut State) {
        state.last_thread += 1;
        state.threads.insert(state.last_thread, Instant::now());
        let (number, state) = (state.last_thread, self.state.clone());
        tokio::task::spawn_blocking(move || run_calls(&state, number));
    }
}

/// A thread that finds the queue empty is done.
fn run_calls(shared: &Mutex<State>, thread: u64) {
    let mut state = shared.lock();
    while let Some(call) = state.queue.pop_front() {
        state.started += 1;
        state.threads.insert(thread, Instant::now());
        let result = MutexGuard::unlocked(&mut state, call);
        state.results.push(result);
    }
    state.threads.remove(&thread);
    hand_back(state);
}

fn hand_back(mut state: MutexGuard<'_, State>) {
    let results = std::mem::take(&mut state.results);
    drop(state);
    results.into_iter().for_each(|give| give());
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
    async fn a_call_behind_a_stuck_thread_gets_its_own_without_a_review() {
        let threads = GameThreads { max_threads: 2, state: Arc::default() };
        threads.state.lock().threads.insert(0, Instant::now() - SLOW_CALL);
        threads.enqueue(Box::new(|| Box::new(|| ())));
        assert_eq!(threads.state.lock().last_thread, 1);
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
