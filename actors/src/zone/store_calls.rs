//! Runs a zone's calls to the store, to services and to other zones away from its thread, and posts their answers to
//! its mailbox.

use std::sync::Arc;

use ractor::ActorRef;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinSet;
use zoned_store::{Login, Node, Released, Vacancy};
use zoned_zone::{Account, Arrival, Checkpoint, Commit, Input, Outputs, ServiceCall, SessionId};

use super::gauges::BatchWatch;
use super::message::Message;
use super::traces::Traces;
use crate::host::Host;
use crate::storage::{CheckpointQueue, Inbox, Watcher, ZoneStore, ZoneStoreError, retry_forever};

/// How many reads may wait for the zone's next step. Invalidations merge meanwhile.
const MAX_UNSTEPPED_READS: usize = 4;

/// The store calls of one run of a zone. Dropping it cancels them.
pub(super) struct StoreCalls {
    host: Arc<Host>,
    zone_store: Arc<ZoneStore>,
    mailbox: ActorRef<Message>,
    tasks: JoinSet<()>,
    watcher: Watcher,
    checkpoints: CheckpointQueue,
}

impl StoreCalls {
    pub(super) fn new(
        host: Arc<Host>,
        zone_store: Arc<ZoneStore>,
        mailbox: ActorRef<Message>,
    ) -> Self {
        let watcher = Watcher::new(host.invalidations.clone(), zone_store.map().clone());
        let mut tasks = JoinSet::new();
        tasks.spawn_on(read_stale(zone_store.clone(), watcher.inbox(), mailbox.clone()), &host.io);
        let checkpoints = CheckpointQueue::default();
        Self { host, zone_store, mailbox, tasks, watcher, checkpoints }
    }

    /// Starts the calls that `outputs` asks for.
    pub(super) fn start(&mut self, outputs: &mut Outputs, traces: &Traces) {
        for batch in outputs.batches.drain(..) {
            self.start_batch(batch, traces);
        }
        for watch in outputs.watches.drain(..) {
            self.watcher.apply(watch);
        }
        for player in outputs.character_reads.drain(..) {
            self.spawn(|zone_store| async move {
                let character = zone_store.read_character(&player).await;
                Message::Input(Input::Character(player, character), None)
            });
        }
        for (call, key) in outputs.record_reads.drain(..) {
            self.spawn(|zone_store| async move {
                let record = zone_store.read_game_record(key).await.map(Box::new);
                Message::Input(Input::GameRecord(call, record), None)
            });
        }
        if let Some(party) = outputs.party.take() {
            self.spawn(|zone_store| async move {
                Message::Input(Input::PartyChanged(zone_store.change_party(&party).await), None)
            });
        }
        for call in outputs.service_calls.drain(..) {
            self.start_service_call(call);
        }
        for (number, call) in outputs.zone_calls.drain(..) {
            let host = self.host.clone();
            self.spawn(|_| async move {
                Message::Input(Input::ZoneAnswered(number, host.call_zone(call).await), None)
            });
        }
        if let Some(checkpoint) = outputs.checkpoint.take() {
            self.checkpoints.merge(checkpoint);
            self.start_checkpoint();
        }
    }

    pub(super) fn start_admission(
        &mut self,
        session: SessionId,
        login: Login,
        account: Account,
        permit: OwnedSemaphorePermit,
    ) {
        self.spawn(|zone_store| async move {
            match zone_store.admit(session, &login).await {
                Ok(arrival) => {
                    let arrival = Box::new(Arrival { account, ..arrival });
                    Message::Input(Input::Join(arrival), Some(permit))
                }
                Err(error) => Message::NotAdmitted(session, error),
            }
        });
    }

    /// The checkpoint of this number is stored, so the next may go.
    pub(super) fn finish_checkpoint(&mut self, number: u64) {
        self.checkpoints.finish(number);
        self.start_checkpoint();
    }

    /// Deletes the instance, and says whether it has gone. The store refuses while a player is on
    /// the way in.
    pub(super) async fn release(&self) -> Result<bool, ZoneStoreError> {
        let zone_store = self.zone_store.clone();
        match self.host.run_io(async move { zone_store.release().await }).await {
            Ok(Released::Done) => Ok(true),
            Ok(Released::Missing) => Err(ZoneStoreError::Fenced),
            Ok(Released::Occupied(_)) | Err(_) => Ok(false),
        }
    }

    /// Gives up the zone's claim, and says whether it has gone. The checkpoint comes first, because
    /// it has to serve if the snapshot cannot be read.
    pub(super) async fn vacate(
        &mut self,
        last: Checkpoint,
        vacancy: Vacancy,
    ) -> Result<bool, ZoneStoreError> {
        self.checkpoints.merge(last);
        self.checkpoints.requeue();
        let (number, checkpoint) = self.checkpoints.start_next().unwrap_or_default();
        let zone_store = self.zone_store.clone();
        let now_ms = self.host.clock.now_ms();
        let vacating = async move {
            let fence_holds = zone_store.checkpoint(number, &checkpoint, now_ms).await?;
            zone_store.vacate(&vacancy).await.map(|()| fence_holds)
        };
        match self.host.run_io(vacating).await {
            Ok(true) => Ok(true),
            Ok(false) => Err(ZoneStoreError::Fenced),
            Err(error) => {
                tracing::debug!(zone = self.zone_store.zone(), "the zone stays for now: {error}");
                self.checkpoints.requeue();
                self.start_checkpoint();
                Ok(false)
            }
        }
    }

    /// The node that the store has given the vacated zone to.
    pub(super) async fn next_owner(&self) -> Option<Node> {
        let zone_store = self.zone_store.clone();
        self.host.run_io(async move { zone_store.next_owner().await }).await
    }

    fn start_batch(&mut self, batch: Vec<Commit>, traces: &Traces) {
        let spans = batch.iter().map(|commit| (commit.id, traces.start_commit(&commit.request)));
        let watch = BatchWatch::start(spans.collect());
        let now_ms = self.host.clock.now_ms();
        self.spawn(|zone_store| async move {
            let settled = zone_store.settle(&batch, now_ms).await;
            watch.end(&settled);
            match settled {
                Ok((id, settlement)) => Message::Input(Input::Settled(id, settlement), None),
                Err(error) => Message::StoreFailed(error),
            }
        });
    }

    fn start_service_call(&mut self, call: ServiceCall) {
        let host = self.host.clone();
        self.spawn(|zone_store| async move {
            let (id, service) = (call.id, call.service.clone());
            let answer = host.services.call(call).await;
            if let Err(error) = &answer {
                tracing::debug!(zone = zone_store.zone(), service = &*service, "{error}");
            }
            Message::Input(Input::ServiceAnswered(id, answer), None)
        });
    }

    fn start_checkpoint(&mut self) {
        let Some((number, checkpoint)) = self.checkpoints.start_next() else { return };
        let now_ms = self.host.clock.now_ms();
        self.spawn(|zone_store| async move {
            if retry_forever(|| zone_store.checkpoint(number, &checkpoint, now_ms)).await {
                Message::Checkpointed(number)
            } else {
                Message::StoreFailed(ZoneStoreError::Fenced)
            }
        });
    }

    fn spawn<F>(&mut self, call: impl FnOnce(Arc<ZoneStore>) -> F)
    where
        F: Future<Output = Message> + Send + 'static,
    {
        while self.tasks.try_join_next().is_some() {}
        let mailbox = self.mailbox.clone();
        let call = call(self.zone_store.clone());
        self.tasks.spawn_on(async move { drop(mailbox.cast(call.await)) }, &self.host.io);
    }
}

/// Reads again whatever has been invalidated, until a read ends the zone.
async fn read_stale(zone_store: Arc<ZoneStore>, inbox: Arc<Inbox>, mailbox: ActorRef<Message>) {
    let permits = Arc::new(Semaphore::new(MAX_UNSTEPPED_READS));
    loop {
        let permit = permits.clone().acquire_owned().await.ok();
        let stale = inbox.take().await;
        match zone_store
            .refresh(Vec::from_iter(stale.watch_keys), &Vec::from_iter(stale.keys))
            .await
        {
            Ok(learned) => drop(mailbox.cast(Message::Input(learned, permit))),
            Err(error) => return drop(mailbox.cast(Message::StoreFailed(error.into()))),
        }
    }
}
