use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use futures_util::task::AtomicWaker;
use futures_util::{Stream, StreamExt};

/// A stream that is polled only when it has asked to be.
///
/// A session wakes for each frame, and would otherwise look through every layer of its connection
/// for input, twice.
pub(super) struct PollOnWake<S> {
    inner: S,
    flag: Arc<WakeFlag>,
    waker: Waker,
}

struct WakeFlag {
    is_set: AtomicBool,
    listener: AtomicWaker,
}

impl<S> PollOnWake<S> {
    pub(super) fn new(inner: S) -> Self {
        let flag = Arc::new(WakeFlag { is_set: true.into(), listener: AtomicWaker::new() });
        Self { inner, waker: flag.clone().into(), flag }
    }

    pub(super) fn get_mut(&mut self) -> &mut S {
        &mut self.inner
    }
}

impl Wake for WakeFlag {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.is_set.store(true, Ordering::Release);
        self.listener.wake();
    }
}

impl<S: Stream + Unpin> Stream for PollOnWake<S> {
    type Item = S::Item;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<S::Item>> {
        let Self { inner, flag, waker } = Pin::into_inner(self);
        flag.listener.register(context.waker());
        if !flag.is_set.swap(false, Ordering::Acquire) {
            return Poll::Pending;
        }
        let next = inner.poll_next_unpin(&mut Context::from_waker(waker));
        flag.is_set.fetch_or(next.is_ready(), Ordering::Relaxed);
        next
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use futures_util::{FutureExt, stream};
    use tokio::sync::mpsc;

    use super::*;

    #[test]
    fn a_stream_is_left_alone_until_it_has_something() {
        let ((sender, mut receiver), polls) = (mpsc::channel(2), Cell::new(0));
        let mut numbers = PollOnWake::new(stream::poll_fn(|context| {
            polls.set(polls.get() + 1);
            receiver.poll_recv(context)
        }));
        let mut next = || numbers.next().now_or_never();
        assert_eq!(([next(), next(), next()], polls.get()), ([None; 3], 1));

        [1, 2].into_iter().for_each(|it| sender.try_send(it).expect("there is room"));
        assert_eq!([next(), next(), next()], [Some(Some(1)), Some(Some(2)), None]);
        drop(sender);
        assert_eq!(next(), Some(None));
    }
}
