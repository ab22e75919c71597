//! The task that owns the connection, feeds the view, and resumes the login.

use std::collections::VecDeque;
use std::pin::pin;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use tokio::sync::{broadcast, mpsc, watch};
use tokio::time::{Instant, sleep, sleep_until, timeout};
use zoned_proto::v1::play_request::Message as ToGateway;
use zoned_proto::v1::play_response::Message as FromGateway;
use zoned_proto::v1::{self as proto, Closed};

use crate::login::{Answer, Login};
use crate::messages::Steer;
use crate::notices::Readers;
use crate::pacing::Pacing;
use crate::pulse::Pulse;
use crate::transport::Transport;
use crate::view::View;
use crate::{Credential, Error, Event, GameMessage, Notice, Options};

const RESUME_TIMEOUT: Duration = Duration::from_secs(30);

/// The pause before each attempt to resume. Jitter makes it up to twice as long, so that the players
/// of a lost gateway do not all come back at once.
const RESUME_BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(100))
    .with_max_delay(Duration::from_secs(1))
    .with_jitter()
    .without_max_times();

/// Longer than a gateway looks for a zone, so that its reason arrives first.
const WELCOME_TIMEOUT: Duration = Duration::from_secs(25);

const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);

/// What the game sends, in its order.
pub(crate) enum Call {
    Request(proto::Request, Answer),
    Message(proto::GameMessage),
}

/// Where a client's local time starts.
#[derive(Clone, Copy)]
pub(crate) struct Epoch(pub(crate) Instant);

pub(crate) struct Driver {
    /// The first is the one in use.
    pub(crate) urls: VecDeque<String>,
    pub(crate) options: Options,
    pub(crate) credential: watch::Receiver<Credential>,
    pub(crate) epoch: Epoch,
    pub(crate) view: watch::Sender<View>,
    pub(crate) events: broadcast::Sender<Event>,
    pub(crate) messages: broadcast::Sender<GameMessage>,
    pub(crate) readers: Readers,
    pub(crate) steer: watch::Receiver<Steer>,
    /// Each with the steer that was in force when the game made it.
    pub(crate) calls: mpsc::Receiver<(Steer, Call)>,
    pub(crate) login: Login,
    pub(crate) pulse: Pulse,
    pub(crate) pacing: Pacing,
}

impl Epoch {
    pub(crate) fn local_ms(self) -> f64 {
        self.0.elapsed().as_secs_f64() * 1000.0
    }
}

impl Driver {
    /// Joins through the first gateway that can be reached.
    pub(crate) async fn join_any(&mut self) -> Result<Transport, Error> {
        for _ in 1..self.urls.len() {
            match self.join().await {
                Err(Error::Disconnected(_)) => self.urls.rotate_left(1),
                joined => return joined,
            }
        }
        self.join().await
    }

    /// Connects, and returns once the replica holds the zone.
    async fn join(&mut self) -> Result<Transport, Error> {
        let mut transport = Transport::connect(&self.urls[0], &self.options).await?;
        let hello = self.credential.borrow().hello(&self.login.id, &self.view.borrow().replica);
        transport.send(ToGateway::Hello(hello)).await;
        self.pulse = Pulse::new();
        self.pacing = Pacing::new();
        while self.view.borrow().paused_ms.is_some() {
            let message = timeout(WELCOME_TIMEOUT, transport.receive()).await;
            let silent = |_| Error::Disconnected("the gateway did not answer the hello".into());
            self.handle(message.map_err(silent)??)?;
        }
        Ok(transport)
    }

    /// Runs until the game leaves or the session ends for good.
    pub(crate) async fn run(mut self, mut transport: Transport) {
        let ending = loop {
            let Err(lost) = self.exchange(&mut transport).await else {
                let _ = timeout(CLOSE_TIMEOUT, transport.close()).await;
                return;
            };
            self.pause();
            self.view.send_modify(|view| view.traffic.lost_connections += 1);
            match self.resume(lost).await {
                Ok(resumed) => transport = resumed,
                Err(ending) => break ending,
            }
        };
        self.view.send_modify(|view| view.ending = Some(ending));
        self.login.give_up();
    }

    async fn resume(&mut self, mut error: Error) -> Result<Transport, Error> {
        let started = Instant::now();
        for pause in RESUME_BACKOFF.build() {
            if !error.is_transient()
                || started.elapsed() >= RESUME_TIMEOUT
                || self.calls.is_closed()
            {
                break;
            }
            sleep(pause).await;
            self.urls.rotate_left(1);
            match self.join().await {
                Ok(transport) => return Ok(transport),
                Err(next) => error = next,
            }
        }
        Err(error)
    }

    /// Carries messages both ways until the game leaves or the connection is lost.
    async fn exchange(&mut self, transport: &mut Transport) -> Result<(), Error> {
        // A new connection needs the steer too: ahead of the requests that are sent again, and
        // otherwise in its turn among the calls that wait.
        self.steer.mark_changed();
        if self.login.unanswered().next().is_some() {
            self.send_latest_steer(transport).await;
        }
        for request in self.login.unanswered() {
            transport.send(ToGateway::Request(request.clone())).await;
        }
        // One timer serves all deadlines. New ones for each message would cost more than it does.
        let mut alarm = pin!(sleep_until(Instant::now()));
        loop {
            // Only one, since a send to a stalled gateway outlasts the time between two pings.
            if let Some(beat) = self.pulse.beat(Instant::now()) {
                transport.send(beat).await;
            }
            // A steer that is held is looked for when the hold ends, and wakes nothing before that.
            let held_until = self.pacing.held_until(Instant::now());
            let respawn = self.next_respawn();
            let due =
                [held_until, respawn].into_iter().flatten().fold(self.pulse.next_beat(), Ord::min);
            if due != alarm.deadline() {
                alarm.as_mut().reset(due);
            }
            // Calls come first, so that a later steer does not overtake one. The alarm is last: what
            // arrived while this process was held up disproves a silence.
            tokio::select! {
                biased;
                call = self.calls.recv(), if self.login.has_room() => {
                    let Some((steer, call)) = call else {
                        self.send_latest_steer(transport).await;
                        return Ok(());
                    };
                    // A request must not overtake a report that brings the player into reach.
                    self.send_steer(steer, transport).await;
                    transport.send(self.encode_call(call)).await;
                }
                Ok(()) = self.steer.changed(), if held_until.is_none() => {
                    self.send_latest_steer(transport).await;
                }
                message = transport.receive() => self.handle(message?)?,
                () = &mut alarm => {
                    if self.pulse.is_silent() {
                        return Err(Error::Disconnected("the gateway has fallen silent".into()));
                    } else if respawn == Some(due) {
                        self.respawn();
                    }
                }
            }
        }
    }

    fn encode_call(&mut self, call: Call) -> ToGateway {
        match call {
            Call::Request(request, answer) => {
                ToGateway::Request(self.login.number(request, answer))
            }
            Call::Message(message) => ToGateway::Game(message),
        }
    }

    async fn send_latest_steer(&mut self, transport: &mut Transport) {
        let steer = self.steer.borrow_and_update().clone();
        self.send_steer(steer, transport).await;
    }

    /// Prediction learns only of the steers that are sent, since the zone moves by no others.
    async fn send_steer(&mut self, steer: Steer, transport: &mut Transport) {
        if !self.pacing.is_unsent(steer.number) {
            return;
        }
        self.pacing.note_sent(steer.number, Instant::now());
        self.view.send_if_modified(|view| {
            view.note_steer(steer.number, steer.intent, self.epoch.local_ms());
            false
        });
        transport.send(ToGateway::Steer(steer.encode())).await;
    }

    fn handle(&mut self, message: FromGateway) -> Result<(), Error> {
        self.pulse.note_message();
        match message {
            FromGateway::Welcome(welcome) => self.login.id = welcome.login,
            FromGateway::Document(it) => {
                self.view.send_modify(|view| view.replica.learn(&it.hash, &it.json))
            }
            FromGateway::Frame(frame) => {
                self.pacing.note_frame();
                let mut applied = Ok(());
                self.view.send_modify(|view| {
                    view.traffic.frames += 1;
                    view.traffic.frame_bytes += frame.len() as u64;
                    applied = view.apply(&frame, self.epoch.local_ms());
                    self.pulse.note_frame(view.replica.tick());
                    self.readers.tell_changes(&view.replica);
                });
                applied.map_err(|error| Error::Protocol(error.to_string()))?;
            }
            FromGateway::Patch(patch) => {
                let mut applied = Ok(());
                self.view.send_modify(|view| {
                    applied = view.replica.apply_patch(&patch);
                    self.readers.tell_changes(&view.replica);
                });
                applied.map_err(|error| Error::Protocol(error.to_string()))?;
            }
            FromGateway::Items(items) => {
                let update = crate::messages::item_update(items).map_err(|fault| {
                    Error::Protocol(format!("an item's data is not JSON: {fault}"))
                })?;
                self.view.send_modify(|view| {
                    view.replica.apply_items(update);
                    self.readers.tell_changes(&view.replica);
                });
            }
            FromGateway::Reply(reply) => {
                let outcome = reply
                    .outcome
                    .ok_or_else(|| Error::Protocol("a reply has no outcome".into()))?;
                self.login.answer(reply.number, outcome);
            }
            FromGateway::Pong(pong) => {
                if let Some(ms) =
                    self.pulse.round_trip(pong.number).map(|it| it.as_secs_f64() * 1000.0)
                {
                    self.view.send_modify(|view| view.clock.note_round_trip(ms));
                }
            }
            FromGateway::Paused(_) => self.pause(),
            FromGateway::Event(event) => {
                let event = Event::decode(event);
                self.readers.tell(|| Notice::Event(event.clone()));
                drop(self.events.send(event));
            }
            FromGateway::Game(proto::GameMessage { kind, payload }) => {
                let message = GameMessage { kind, payload };
                self.readers.tell(|| Notice::Message(message.clone()));
                drop(self.messages.send(message));
            }
            FromGateway::Closed(Closed { reason, message }) => {
                return Err(Error::Closed { reason, message });
            }
        }
        Ok(())
    }

    fn pause(&mut self) {
        self.pulse.note_pause();
        self.view.send_modify(|view| view.pause(self.epoch.local_ms()));
    }

    fn next_respawn(&self) -> Option<Instant> {
        let view = self.view.borrow();
        let at_ms = view.replica.next_respawn_ms()?;
        let now_ms = view.clock.server_ms(self.epoch.local_ms()) as u64;
        Instant::now().checked_add(Duration::from_millis(at_ms.saturating_sub(now_ms)))
    }

    fn respawn(&self) {
        self.view.send_modify(|view| {
            view.replica.advance(view.clock.server_ms(self.epoch.local_ms()) as u64);
            self.readers.tell_changes(&view.replica);
        });
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        self.readers.end();
    }
}
