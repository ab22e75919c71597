//! Turns a zone's messages into events for its lifecycle, and carries out the lifecycle's actions.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ractor::ActorRef;
use tokio::sync::{OwnedSemaphorePermit, oneshot};
use zoned_store::{Login, Successor, Vacancy, is_instance};
use zoned_telemetry::Span;
use zoned_zone::{self as zone, Account, AdminRequest, Arrival, Input, Outcome, SessionId};

use super::admin_calls::AdminCalls;
use super::engine::{Engine, Stepped};
use super::gauges::Gauges;
use super::handover::Handover;
use super::message::Message;
use super::opening::Loaded;
use super::sessions::Sessions;
use super::shared::Shared;
use super::sink::{Delivery, SessionSink};
use super::store_calls::StoreCalls;
use super::subscriptions::{Heard, Positions, Subscriptions};
use super::traces::Traces;
use crate::ending::Ending;
use crate::host::Host;
use crate::lifecycle::{Action, Event, Lifecycle, Settings, Slots, Status, Urgency};
use crate::storage::{AdmissionError, ZoneStoreError};

/// An empty zone stays loaded for a drop that expires within this. Others go when it next runs.
const MAX_EXPIRY_WAIT_MS: u64 = 60 * 60 * 1000;

/// A zone between its start and its end on one node.
pub(super) struct Driver {
    mailbox: ActorRef<Message>,
    host: Arc<Host>,
    shared: Arc<Shared>,
    lifecycle: Lifecycle<Message>,
    engine: Engine,
    sessions: Sessions,
    store_calls: StoreCalls,
    subscriptions: Subscriptions,
    admin_calls: AdminCalls,
    /// Dropping these tells those who asked for a handover that the attempt is over.
    handover_callers: Vec<oneshot::Sender<()>>,
    traces: Traces,
    gauges: Gauges,
}

impl Driver {
    /// [`Driver::run_actions`] then arms the first timers.
    pub(super) fn new(
        mailbox: ActorRef<Message>,
        host: Arc<Host>,
        shared: Arc<Shared>,
        Loaded { mut engine, zone_store, sessions, topics }: Loaded,
    ) -> Self {
        for session in sessions.away() {
            engine.push(Input::Disconnect(session), None);
        }
        let expected = sessions.expected().map(|(_, player)| player.into()).collect();
        let is_idle = engine.zone().is_idle();
        Self {
            lifecycle: Lifecycle::start(
                settings(&host, &shared),
                expected,
                is_idle,
                Instant::now(),
            ),
            gauges: Gauges::new(zone_store.map()),
            store_calls: StoreCalls::new(host.clone(), zone_store, mailbox.clone()),
            subscriptions: Subscriptions::new(
                host.clone(),
                shared.name().clone(),
                mailbox.clone(),
                topics,
            ),
            admin_calls: AdminCalls::default(),
            handover_callers: Vec::new(),
            traces: Traces::default(),
            mailbox,
            host,
            shared,
            engine,
            sessions,
        }
    }

    pub(super) async fn handle(&mut self, message: Message) -> Result<(), Ending> {
        if self.is_new_work(&message) {
            self.tell(Event::NewWork(message));
        } else {
            self.accept(message)?;
        }
        self.run_actions().await
    }

    /// The rare actions are boxed, since this future is copied for every message.
    pub(super) async fn run_actions(&mut self) -> Result<(), Ending> {
        while let Some(action) = self.lifecycle.next_action() {
            match action {
                Action::Admit(message) => self.accept(message)?,
                Action::ArmTimer { number, at } => self.send_at(at, Message::Timer(number)),
                Action::ArmReview(at) => self.send_at(at, Message::ReviewDue),
                Action::QueueDecision => drop(self.mailbox.cast(Message::DecisionDue)),
                Action::Decide => {
                    self.engine.decide(self.host.clock.now_ms()).await?;
                    self.dispatch_outputs();
                }
                Action::DisconnectLatecomers => {
                    let late = Vec::from_iter(self.sessions.expected().map(|(session, _)| session));
                    late.into_iter().for_each(|session| self.disconnect(session));
                }
                Action::Step { is_frozen, deadline } => self.step(is_frozen, deadline).await?,
                Action::Vacate(successor) => {
                    let has_gone = Box::pin(self.vacate(successor)).await?;
                    self.tell_departure(has_gone);
                }
                Action::Release => {
                    let has_gone = Box::pin(self.store_calls.release()).await?;
                    self.tell_departure(has_gone);
                }
                Action::RefuseHandover { has_game_calls } => {
                    if has_game_calls {
                        tracing::warn!(
                            zone = &**self.shared.name(),
                            "the zone stays for now: its game's calls have not been stored"
                        );
                    }
                    self.handover_callers.clear();
                }
                Action::End(departure) => return Err(Ending::Departed(departure)),
            }
        }
        Ok(())
    }

    /// Whether `message` could start something that a handover would then have to wait for.
    fn is_new_work(&self, message: &Message) -> bool {
        match message {
            Message::Join { .. }
            | Message::Admin { .. }
            | Message::Kick { .. }
            | Message::Inspect { .. }
            | Message::Heard(_)
            | Message::Input(Input::Request { .. } | Input::Game { .. }, _) => true,
            // These must not overtake their session's join.
            Message::Leave(session) | Message::Disconnect(session) => {
                !self.sessions.has_connection(*session)
            }
            _ => false,
        }
    }

    fn accept(&mut self, message: Message) -> Result<(), Ending> {
        match message {
            Message::Join { session, login, account, sink, permit } => {
                self.join(session, login, account, sink, permit)
            }
            Message::Leave(session) => self.remove(session, None),
            Message::Disconnect(session) => self.disconnect(session),
            Message::Trace(session, number, span) => {
                self.traces.follow_request(&self.sessions, session, number, span)
            }
            Message::Input(Input::Join(arrival), permit) => self.arrive(arrival, permit),
            Message::Input(input, permit) => self.push(input, permit),
            Message::Admin { request, span, answer, permit } => {
                self.start_admin_call(request, span, answer, permit)
            }
            Message::Kick { player, message, answer, .. } => {
                _ = answer.send(self.kick(&player, &message))
            }
            Message::Inspect { read, .. } => read(self.engine.zone().view()),
            Message::Heard(heard) => self.hear(heard),
            Message::Probe(answer) => _ = answer.send(()),
            Message::HandOver(to, caller) => {
                self.handover_callers.push(caller);
                self.tell(Event::HandOver(to, self.status()));
            }
            Message::NotAdmitted(_, AdmissionError::ZoneFenced) => {
                return Err(ZoneStoreError::Fenced.into());
            }
            Message::NotAdmitted(session, error) => {
                self.sessions.remove(session, Some(error.into()));
            }
            Message::Checkpointed(number) => self.store_calls.finish_checkpoint(number),
            Message::StoreFailed(error) => return Err(error.into()),
            Message::Timer(number) => self.tell(Event::Timer(number)),
            Message::DecisionDue => self.tell(Event::DecisionDue),
            Message::ReviewDue => self.review(),
        }
        Ok(())
    }

    /// An empty zone wakes to delete the drops that have expired. Releasing an instance deletes its
    /// drops anyway.
    fn review(&mut self) {
        let (zone, now_ms) = (self.engine.zone(), self.host.clock.now_ms());
        let expiry_ms = zone.next_expiry_ms().filter(|_| !is_instance(self.shared.name()));
        let is_in_use = !self.sessions.is_empty()
            || zone.has_service_calls()
            || expiry_ms.is_some_and(|it| it <= now_ms + MAX_EXPIRY_WAIT_MS);
        if expiry_ms.is_some_and(|it| it <= now_ms) {
            self.tell(Event::Input(Urgency::Normal));
        }
        self.tell(Event::ReviewDue { is_in_use });
    }

    fn tell(&mut self, event: Event<Message>) {
        self.lifecycle.handle(event, Instant::now());
    }

    fn tell_departure(&mut self, has_gone: bool) {
        self.tell(if has_gone { Event::Departed } else { Event::DepartureFailed });
    }

    fn send_at(&self, at: Instant, message: Message) {
        let mailbox = self.mailbox.clone();
        self.host.alarms.set(at, move || drop(mailbox.cast(message)));
    }

    fn status(&self) -> Status {
        let (zone, has_inputs) = (self.engine.zone(), self.engine.has_inputs());
        Status {
            players: zone.player_count(),
            is_idle: zone.is_idle() && !has_inputs,
            is_settled: zone.is_settled() && !has_inputs && !self.sessions.is_anyone_entering(),
            has_game_calls: zone.has_game_calls(),
        }
    }

    fn push(&mut self, input: Input, permit: Option<OwnedSemaphorePermit>) {
        let urgency = match input {
            Input::Steer { .. } => Urgency::Movement,
            _ if self.engine.zone().is_urgent(&input) => Urgency::Urgent,
            _ => Urgency::Normal,
        };
        self.engine.push(input, permit);
        self.tell(Event::Input(urgency));
    }

    /// A player whom a handover has brought was claimed a moment ago, and need not be again.
    fn join(
        &mut self,
        session: SessionId,
        login: Login,
        account: Account,
        sink: SessionSink,
        permit: OwnedSemaphorePermit,
    ) {
        self.sessions.enter(session, login.clone(), account.clone(), sink);
        if let Some(earlier) = self.sessions.reconnect(session) {
            self.push(Input::Reconnect { earlier, session }, Some(permit));
            self.offer_patches(session);
            self.tell(Event::PlayerArrived(login.player.into()));
        } else {
            self.store_calls.start_admission(session, login, account, permit);
        }
    }

    /// An arrival enters even if its session has gone, since it holds the character's only good fence.
    fn arrive(&mut self, arrival: Box<Arrival>, permit: Option<OwnedSemaphorePermit>) {
        let session = arrival.session;
        self.sessions.admit(session);
        self.tell(Event::PlayerArrived(arrival.player.clone()));
        self.push(Input::Join(arrival), permit);
        self.offer_patches(session);
        if !self.sessions.contains(session) {
            self.push(Input::Leave(session), None);
        } else if !self.sessions.has_connection(session) {
            self.push(Input::Disconnect(session), None);
        }
    }

    fn offer_patches(&mut self, session: SessionId) {
        if self.sessions.takes_patches(session) {
            self.push(Input::AllowPatches(session), None);
        }
    }

    fn disconnect(&mut self, session: SessionId) {
        let grace_ms = self.shared.levels().world().settings.hosting.resume_grace_ms;
        if self.sessions.disconnect(session, self.host.clock.now_ms() + grace_ms) {
            self.push(Input::Disconnect(session), None);
        }
    }

    fn remove(&mut self, session: SessionId, last: Option<Delivery>) {
        if self.sessions.remove(session, last) {
            self.push(Input::Leave(session), None);
        }
    }

    /// An empty zone hears nothing, or a busy topic would keep it from ever unloading.
    fn hear(&mut self, Heard { topic, position, messages, permit }: Heard) {
        self.subscriptions.advance(topic, position);
        if !messages.is_empty() && !self.sessions.is_empty() {
            self.push(Input::Published(messages), permit);
        }
    }

    fn start_admin_call(
        &mut self,
        request: AdminRequest,
        span: Span,
        answer: oneshot::Sender<Option<Outcome>>,
        permit: OwnedSemaphorePermit,
    ) {
        if request.player.as_ref().is_some_and(|it| self.sessions.of_player(it).is_empty()) {
            return drop(answer.send(None));
        }
        let number = self.admin_calls.add(answer);
        self.traces.follow_admin_call(number, &request.request_id, span);
        self.push(Input::Admin(number, request), Some(permit));
    }

    fn kick(&mut self, player: &str, message: &str) -> Option<bool> {
        if self.sessions.expected().any(|(_, it)| it == player) {
            return None;
        }
        let sessions = self.sessions.of_player(player);
        for &session in &sessions {
            self.remove(session, Some(Delivery::Closed("kicked", message.into())));
        }
        Some(!sessions.is_empty())
    }

    async fn step(&mut self, is_frozen: bool, deadline: Instant) -> Result<(), Ending> {
        let now_ms = self.host.clock.now_ms();
        while let Some(session) = self.sessions.pop_overdue(now_ms) {
            self.engine.push(Input::Leave(session), None);
        }
        self.shared.drain_acks(|ack| self.engine.push(ack, None));
        let had_players = self.engine.zone().player_count() > 0;

        let Stepped { stopwatch, has_decided, input_count } =
            self.engine.step(now_ms, is_frozen, self.gauges.stopwatch()).await?;
        self.shared.set_player_count(self.engine.zone().player_count());
        self.subscriptions.start(std::mem::take(&mut self.engine.outputs()[0].topic_calls));
        self.dispatch_outputs();
        self.traces.end_orphans(&self.sessions);
        self.tell(Event::Stepped { had_players, has_decided, status: self.status() });

        let is_asleep = self.lifecycle.is_asleep();
        self.gauges.note_step(self.engine.zone(), if is_asleep { 0 } else { input_count });
        self.shared.ticks().note(stopwatch.end_tick(deadline, tick(&self.shared)), is_asleep);
        Ok(())
    }

    /// Store calls start first, since a crowd's frames take a while to pass on.
    fn dispatch_outputs(&mut self) {
        for outputs in self.engine.outputs() {
            self.store_calls.start(outputs, &self.traces);
        }
        for outputs in self.engine.outputs() {
            for (session, message) in &outputs.messages {
                if let zone::Message::Reply(number, outcome) = message {
                    self.traces.end_request(&self.sessions, *session, *number, outcome);
                }
            }
            self.sessions.deliver(outputs);
            for (number, outcome) in outputs.admin_answers.drain(..) {
                self.traces.end_admin_call(number);
                self.admin_calls.answer(number, outcome);
            }
        }
    }

    /// Says whether the zone has gone.
    async fn vacate(&mut self, successor: Successor) -> Result<bool, Ending> {
        let (checkpoint, snapshot) = self.engine.save().await?;
        let sessions = self.sessions.save();
        let topics =
            if sessions.is_empty() { Positions::new() } else { self.subscriptions.positions() };
        let handover = Handover { at_ms: self.host.clock.now_ms(), sessions, topics };
        let vacancy = Vacancy { snapshot: handover.write(&snapshot), successor };
        let has_gone = self.store_calls.vacate(checkpoint, vacancy).await?;
        if has_gone
            && !self.sessions.is_empty()
            && let Some(node) = self.store_calls.next_owner().await
        {
            self.shared.set_successor(node);
        }
        Ok(has_gone)
    }
}

fn settings(host: &Host, shared: &Shared) -> Settings {
    let hosting = &shared.levels().world().settings.hosting;
    let is_instance = is_instance(shared.name());
    let timeout_ms = if is_instance { hosting.release_after_ms } else { hosting.unload_after_ms };
    Settings {
        tick: tick(shared),
        slots: Slots::new(host.clock.origin(), tick(shared)),
        empty_timeout: Duration::from_millis(timeout_ms),
        is_instance,
    }
}

fn tick(shared: &Shared) -> Duration {
    Duration::from_millis(shared.levels().world().settings.tick_ms.into())
}
