//! The task that owns the connection, feeds the view, and resumes the login.

use std::collections::VecDeque;
use std::pin::pin;
use std::time::Duration;

use tokio::sync::{broadcast, mpsc, watch};
use tokio::time::{Instant, sleep, sleep_until, timeout};
use zoned_proto::v1::play_request::Message as ToGateway;
use zoned_proto::v1::play_response::Message as FromGateway;
use zoned_proto::v1::{self as proto, Closed};

use crate::login::{Answer, Login};
use crate::messages::Steer;
use crate::notices::Readers;
use crate::pulse::Pulse;
use crate::transport::Transport;
use crate::view::View;
use crate::{Credential, Error, Event, GameMessage, Notice, Options};

const RESUME_PATIENCE: Duration = Duration::from_secs(30);
const RESUME_PAUSE: Duration = Duration::from_millis(200);

/// Longer than a gateway looks for a zone, so that its reason arrives first.
const WELCOME_PATIENCE: Duration = Duration::from_secs(25);

const CLOSE_PATIENCE: Duration = Duration::from_secs(2);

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
    pub(crate) calls: mpsc::Receiver<Call>,
    pub(crate) login: Login,
    pub(crate) pulse: Pulse,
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
        while self.view.borrow().paused_ms.is_some() {
            let message = timeout(WELCOME_PATIENCE, transport.receive()).await;
            let silent = |_| Error::Disconnected("the gateway did not answer the hello".into());
            self.take(message.map_err(silent)??)?;
        }
        Ok(transport)
    }

    /// Runs until the game leaves or the session ends for good.
    pub(crate) async fn run(mut self, mut transport: Transport) {
        let ending = loop {
            let Err(lost) = self.relay(&mut transport).await else {
                let _ = timeout(CLOSE_PATIENCE, transport.close()).await;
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
        while error.is_passing() && started.elapsed() < RESUME_PATIENCE && !self.calls.is_closed() {
            sleep(RESUME_PAUSE).await;
            self.urls.rotate_left(1);
            match self.join().await {
                Ok(transport) => return Ok(transport),
                Err(next) => error = next,
            }
        }
        Err(error)
    }

    async fn relay(&mut self, transport: &mut Transport) -> Result<(), Error> {
        if self.steer.borrow().number > 0 {
            self.steer.mark_changed();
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
            let (beat, respawn) = (self.pulse.next_beat(), self.next_respawn());
            let due = respawn.map_or(beat, |it| it.min(beat));
            if due != alarm.deadline() {
                alarm.as_mut().reset(due);
            }
            // The alarm is last: what arrived while this process was held up disproves a silence.
            tokio::select! {
                biased;
                Ok(()) = self.steer.changed() => transport.send(self.take_steer()).await,
                call = self.calls.recv(), if self.login.has_room() => {
                    let Some(call) = call else { return Ok(()) };
                    transport.send(self.take_call(call)).await;
                }
                message = transport.receive() => self.take(message?)?,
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

    fn take_call(&mut self, call: Call) -> ToGateway {
        match call {
            Call::Request(request, answer) => {
                ToGateway::Request(self.login.number(request, answer))
            }
            Call::Message(message) => ToGateway::Game(message),
        }
    }

    fn take_steer(&mut self) -> ToGateway {
        let steer = self.steer.borrow_and_update().clone();
        self.view.send_if_modified(|view| {
            view.note_steer(steer.number, steer.intent, self.epoch.local_ms());
            false
        });
        ToGateway::Steer(steer.encode())
    }

    fn take(&mut self, message: FromGateway) -> Result<(), Error> {
        self.pulse.note_message();
        match message {
            FromGateway::Welcome(welcome) => self.login.id = welcome.login,
            FromGateway::Document(it) => {
                self.view.send_modify(|view| view.replica.learn(&it.hash, &it.json))
            }
            FromGateway::Frame(frame) => {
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
