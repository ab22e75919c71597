use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use bytes::Bytes;
use ractor::{Actor, ActorProcessingErr, ActorRef};
use tokio::sync::{OwnedSemaphorePermit, mpsc, oneshot};
use tokio::task::JoinSet;
use zoned_objects::{Name, Refusal, Scope};
use zoned_store::Login;
use zoned_zone::{
    self as zone, AdminCall, CallId, Dismissal, Input, Outcome, Outputs, Party, SessionId, Zone,
};

use crate::checkpoint_line::CheckpointLine;
use crate::errands::{self, MAX_PARTY_CALLS};
use crate::handle::Shared;
use crate::hints::Watcher;
use crate::ledger::{Barred, Ledger};
use crate::seat::Seat;
use crate::{Delivery, Host};

pub(crate) struct ZoneActor {
    pub(crate) host: Arc<Host>,
    pub(crate) shared: Arc<Shared>,
}

/// Those without a permit answer something that had one, or come from the zone's one timer.
pub(crate) enum Message {
    Join {
        session: SessionId,
        login: Login,
        seat: Seat,
        permit: OwnedSemaphorePermit,
    },
    Leave(SessionId),
    Reset {
        request_id: Name,
        scopes: Vec<Scope>,
        answer: oneshot::Sender<Outcome>,
        permit: OwnedSemaphorePermit,
    },
    Input(Input, Option<OwnedSemaphorePermit>),
    Barred(SessionId, Barred),
    Tick,
    Checkpointed,
    /// The zone cannot go on.
    Abandon(String),
    /// The node is stopping.
    Retire,
}

pub(crate) enum Lifecycle {
    /// Messages wait in the mailbox meanwhile.
    Loading,
    Running(Box<Running>),
}

pub(crate) struct Running {
    myself: ActorRef<Message>,
    host: Arc<Host>,
    zone: Zone,
    ledger: Arc<Ledger>,
    /// Dropped with the actor, which cancels them.
    store_calls: JoinSet<()>,
    watcher: Watcher,
    party_calls: mpsc::Sender<(CallId, Party)>,
    seats: BTreeMap<SessionId, Seat>,
    admin_calls: BTreeMap<u64, oneshot::Sender<Outcome>>,
    last_admin_call: u64,
    inputs: Vec<Input>,
    /// Given back when the inputs are stepped.
    permits: Vec<OwnedSemaphorePermit>,
    outputs: Outputs,
    next_tick: Instant,
    is_awake: bool,
    checkpoints: CheckpointLine,
}

impl Actor for ZoneActor {
    type Msg = Message;
    type State = Lifecycle;
    type Arguments = ();

    async fn pre_start(
        &self,
        _: ActorRef<Message>,
        (): (),
    ) -> Result<Lifecycle, ActorProcessingErr> {
        Ok(Lifecycle::Loading)
    }

    /// Loading happens here because `pre_start` would hold up the supervisor.
    async fn post_start(
        &self,
        myself: ActorRef<Message>,
        state: &mut Lifecycle,
    ) -> Result<(), ActorProcessingErr> {
        match Running::load(myself.clone(), self.host.clone(), self.shared.name.clone()).await {
            Ok(running) => *state = Lifecycle::Running(Box::new(running)),
            Err(why) => self.stop(&myself, why),
        }
        Ok(())
    }

    async fn handle(
        &self,
        myself: ActorRef<Message>,
        message: Message,
        state: &mut Lifecycle,
    ) -> Result<(), ActorProcessingErr> {
        let Lifecycle::Running(running) = state else { return Ok(()) };
        match message {
            Message::Join { session, login, seat, permit } => {
                running.join(session, login, seat, permit)
            }
            Message::Leave(session) => running.leave(session),
            Message::Reset { request_id, scopes, answer, permit } => {
                running.reset(request_id, scopes, answer, permit)
            }
            Message::Input(input, permit) => running.push(input, permit),
            Message::Barred(_, Barred::ZoneEnds(why)) | Message::Abandon(why) => {
                self.stop(&myself, why)
            }
            Message::Barred(session, barred) => running.bar(session, barred),
            Message::Tick => running.tick(&self.shared),
            Message::Checkpointed => running.checkpointed(),
            Message::Retire => {
                running.save_last_checkpoint().await;
                self.stop(&myself, "its node is stopping".into());
            }
        }
        Ok(())
    }
}

impl ZoneActor {
    fn stop(&self, myself: &ActorRef<Message>, why: String) {
        myself.stop(Some(self.shared.ending.get_or_init(|| why).clone()));
    }
}

impl Running {
    async fn load(myself: ActorRef<Message>, host: Arc<Host>, name: Name) -> Result<Self, String> {
        let map = host.levels.world().map_of(&name)?;
        let (store, node, zone, map_id) =
            (host.store.clone(), host.node.clone(), name.clone(), map.id.clone());
        let opening = host.io.spawn(async move { Ledger::open(store, &node, &zone, map_id).await });
        let (ledger, records) = opening.await.map_err(|error| error.to_string())??;
        tracing::info!(zone = &*name, epoch = ledger.epoch(), "zone started");
        let (party_calls, queued_party_calls) = mpsc::channel(MAX_PARTY_CALLS);
        let mut running = Self {
            myself: myself.clone(),
            zone: Zone::new(&host.levels, name.clone(), records, (host.games)(&name))?,
            watcher: Watcher::new(host.hints.clone(), map.id.clone()),
            host,
            ledger: Arc::new(ledger),
            store_calls: JoinSet::new(),
            party_calls,
            seats: BTreeMap::new(),
            admin_calls: BTreeMap::new(),
            last_admin_call: 0,
            inputs: Vec::new(),
            permits: Vec::new(),
            outputs: Outputs::default(),
            next_tick: Instant::now(),
            is_awake: false,
            checkpoints: CheckpointLine::default(),
        };
        let setting =
            errands::set_parties(running.ledger.clone(), queued_party_calls, myself.clone());
        running.store_calls.spawn_on(setting, &running.host.io);
        let inbox = running.watcher.inbox.clone();
        running.call_store(|ledger| errands::follow_hints(ledger, inbox, myself));
        Ok(running)
    }

    fn join(&mut self, session: SessionId, login: Login, seat: Seat, permit: OwnedSemaphorePermit) {
        self.seats.insert(session, seat);
        self.call_store(|ledger| async move {
            match ledger.admit(session, &login).await {
                Ok(arrival) => Message::Input(Input::Join(Box::new(arrival)), Some(permit)),
                Err(barred) => Message::Barred(session, barred),
            }
        });
    }

    fn leave(&mut self, session: SessionId) {
        if let Some(seat) = self.seats.remove(&session) {
            seat.end(None);
            self.push(Input::Leave(session), None);
        }
    }

    fn bar(&mut self, session: SessionId, barred: Barred) {
        let Some(seat) = self.seats.remove(&session) else { return };
        seat.end(Some(match barred {
            Barred::ForNow(why) | Barred::ZoneEnds(why) => Delivery::Detached(why),
            Barred::ForGood(reason, message) => Delivery::Closed(reason, message),
        }));
    }

    fn reset(
        &mut self,
        request_id: Name,
        scopes: Vec<Scope>,
        answer: oneshot::Sender<Outcome>,
        permit: OwnedSemaphorePermit,
    ) {
        self.last_admin_call += 1;
        self.admin_calls.insert(self.last_admin_call, answer);
        self.push(
            Input::AdminReset(AdminCall { number: self.last_admin_call, request_id }, scopes),
            Some(permit),
        );
    }

    fn push(&mut self, input: Input, permit: Option<OwnedSemaphorePermit>) {
        if matches!(&input, Input::Join(arrival) if !self.seats.contains_key(&arrival.session)) {
            return;
        }
        self.inputs.push(input);
        self.permits.extend(permit);
        if !self.is_awake {
            self.next_tick = self.next_tick.max(Instant::now());
            self.arm_timer();
        }
    }

    /// One deadline, armed again after each step. An interval would pile up ticks behind a stall.
    fn arm_timer(&mut self) {
        self.is_awake = true;
        self.myself
            .send_after(self.next_tick.saturating_duration_since(Instant::now()), || Message::Tick);
    }

    fn tick(&mut self, shared: &Shared) {
        self.zone.step(self.host.clock.now_ms(), self.inputs.drain(..), &mut self.outputs);
        self.permits.clear();
        shared.players.store(self.zone.player_count() as u32, Ordering::Relaxed);
        self.start_store_calls();
        self.deliver();

        let tick = Duration::from_millis(self.host.levels.world().settings.tick_ms.into());
        self.next_tick = (self.next_tick + tick).max(Instant::now());
        self.is_awake = false;
        if !(self.zone.is_idle() && self.inputs.is_empty()) {
            self.arm_timer();
        }
    }

    fn deliver(&mut self) {
        let frames = Bytes::copy_from_slice(&self.outputs.frames);
        self.outputs.frames.clear();
        let mut messages = std::mem::take(&mut self.outputs.messages);
        for (session, message) in messages.drain(..) {
            let Some(seat) = self.seats.get(&session) else { continue };
            match message {
                zone::Message::Frame(range) => seat.deliver(Delivery::Frame(frames.slice(range))),
                zone::Message::Reply(number, outcome) => {
                    seat.deliver(Delivery::Reply(number, outcome))
                }
                zone::Message::Event(event) => seat.deliver(Delivery::Event(event)),
                zone::Message::Document(document) => seat.deliver(Delivery::Document(document)),
                zone::Message::Game(message) => seat.deliver(Delivery::Game(message)),
                zone::Message::Dismissed(Dismissal::TooSlow) => {
                    let why = "the client has stopped acknowledging frames";
                    self.bar(session, Barred::ForGood("too_slow", why.into()))
                }
                zone::Message::Dismissed(Dismissal::TakenOver) => {
                    self.bar(session, Barred::taken_over())
                }
                zone::Message::Dismissed(Dismissal::Moved) => {
                    self.bar(session, Barred::ForNow("the player has moved on".into()))
                }
                zone::Message::Dismissed(Dismissal::Fenced) => {
                    self.bar(
                        session,
                        Barred::ForNow("the character has been claimed since".into()),
                    );
                }
            }
        }
        self.outputs.messages = messages;
        for (number, outcome) in self.outputs.admin_answers.drain(..) {
            drop(self.admin_calls.remove(&number).map(|answer| answer.send(outcome)));
        }
    }

    fn start_store_calls(&mut self) {
        while self.store_calls.try_join_next().is_some() {}
        for commit in std::mem::take(&mut self.outputs.commits) {
            self.call_store(|ledger| async move {
                let settled =
                    |settlement| Message::Input(Input::Settled(commit.id, settlement), None);
                ledger.settle(&commit).await.map_or_else(Message::Abandon, settled)
            });
        }
        self.outputs.watches.drain(..).for_each(|watch| self.watcher.apply(watch));
        for (call, party) in self.outputs.party_calls.drain(..) {
            if self.party_calls.try_send((call, party)).is_err() {
                self.inputs.push(Input::PartySet(call, Err(Refusal::RateLimited)));
            }
        }
        if let Some(positions) = self.outputs.checkpoint.take() {
            self.checkpoints.merge(positions);
            self.start_checkpoint();
        }
    }

    fn checkpointed(&mut self) {
        self.checkpoints.land();
        self.start_checkpoint();
    }

    fn start_checkpoint(&mut self) {
        if let Some((number, positions)) = self.checkpoints.launch() {
            self.call_store(|ledger| async move {
                ledger
                    .checkpoint(number, positions)
                    .await
                    .map_or_else(Message::Abandon, |()| Message::Checkpointed)
            });
        }
    }

    async fn save_last_checkpoint(&mut self) {
        self.checkpoints.merge(self.zone.last_checkpoint());
        self.checkpoints.recall();
        if let Some((number, positions)) = self.checkpoints.launch() {
            let ledger = self.ledger.clone();
            drop(
                self.host.io.spawn(async move { ledger.checkpoint(number, positions).await }).await,
            );
        }
    }

    /// Runs `call` away from the zone's thread, and posts its result to the mailbox.
    fn call_store<F>(&mut self, call: impl FnOnce(Arc<Ledger>) -> F)
    where
        F: Future<Output = Message> + Send + 'static,
    {
        let (myself, call) = (self.myself.clone(), call(self.ledger.clone()));
        self.store_calls.spawn_on(async move { drop(myself.cast(call.await)) }, &self.host.io);
    }
}
