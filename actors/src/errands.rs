//! The two tasks that serve a zone for as long as it runs.

use std::sync::Arc;

use ractor::ActorRef;
use tokio::sync::{Semaphore, mpsc};
use zoned_zone::{CallId, Input, Party};

use crate::Ledger;
use crate::hints::Inbox;
use crate::zone_actor::Message;

/// How many reads may wait for the zone's next step. Hints merge meanwhile.
const MAX_UNSTEPPED_READS: usize = 4;

/// Party changes that may wait their turn. One more is refused as `rate_limited`.
pub(crate) const MAX_PARTY_CALLS: usize = 1024;

/// Reads again whatever has been hinted at, and returns only to end the zone.
pub(crate) async fn follow_hints(
    ledger: Arc<Ledger>,
    inbox: Arc<Inbox>,
    zone: ActorRef<Message>,
) -> Message {
    let permits = Arc::new(Semaphore::new(MAX_UNSTEPPED_READS));
    loop {
        let permit = permits.clone().acquire_owned().await.ok();
        let stale = inbox.take().await;
        match ledger.refresh(Vec::from_iter(stale.topics), &Vec::from_iter(stale.keys)).await {
            Ok(learned) => drop(zone.cast(Message::Input(learned, permit))),
            Err(why) => return Message::Abandon(why),
        }
    }
}

/// Stores game code's parties one after another.
pub(crate) async fn set_parties(
    ledger: Arc<Ledger>,
    mut calls: mpsc::Receiver<(CallId, Party)>,
    zone: ActorRef<Message>,
) {
    while let Some((call, party)) = calls.recv().await {
        drop(
            zone.cast(Message::Input(Input::PartySet(call, ledger.set_party(&party).await), None)),
        );
    }
}
