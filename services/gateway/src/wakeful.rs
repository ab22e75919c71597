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
pub(crate) struct Wakeful<S> {
    pub(crate) inner: S,
    bell: Arc<Bell>,
    waker: Waker,
}

struct Bell {
    has_rung: AtomicBool,
    listener: AtomicWaker,
}

impl<S> Wakeful<S> {
    pub(crate) fn new(inner: S) -> Self {
        let bell = Arc::new(Bell { has_rung: true.into(), listener: AtomicWaker::new() });
        Self { inner, waker: bell.clone().into(), bell }
    }
}

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.has_rung.store(true, Ordering::Release);
        self.listener.wake();
    }
}

impl<S: Stream + Unpin> Stream for Wakeful<S> {
    type Item = S::Item;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<S::Item>> {
        let Self { inner, bell, waker } = self.get_mut();
        bell.listener.register(context.waker());
        if !bell.has_rung.swap(false, Ordering::Acquire) {
            return Poll::Pending;
        }
        let next = inner.poll_next_unpin(&mut Context::from_waker(waker));
        bell.has_rung.fetch_or(next.is_ready(), Ordering::Relaxed);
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
        let mut numbers = Wakeful::new(stream::poll_fn(|context| {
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
