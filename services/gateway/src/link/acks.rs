use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{Stream, stream};
use parking_lot::Mutex;
use tokio::sync::Notify;
use zoned_proto::v1::session_input::Input;
use zoned_proto::v1::{Ack, SessionInput};

/// A zone minds only a delay of half a second or more.
const LINGER: Duration = Duration::from_millis(25);

/// The acknowledgements that wait for one node: each session's latest.
///
/// They are most of what clients send. One at a time, each would cost a write, a read and the
/// waking of three threads.
#[derive(Default)]
pub(super) struct Acks {
    by_session: Mutex<HashMap<u64, Ack>>,
    has_some: Notify,
}

impl Acks {
    pub(super) fn note(&self, session: u64, ack: Ack) {
        let mut waiting = self.by_session.lock();
        if waiting.is_empty() {
            self.has_some.notify_one();
        }
        waiting.insert(session, ack);
    }

    pub(super) fn batches(self: Arc<Self>) -> impl Stream<Item = Vec<SessionInput>> {
        stream::unfold(self, async |acks| {
            acks.has_some.notified().await;
            tokio::time::sleep(LINGER).await;
            let input = |(session, ack)| SessionInput {
                session,
                input: Some(Input::Ack(ack)),
                ..SessionInput::default()
            };
            let batch = acks.by_session.lock().drain().map(input).collect();
            Some((batch, acks))
        })
    }
}
