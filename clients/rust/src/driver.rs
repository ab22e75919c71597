//! The task that owns the connection, feeds the replica, and resumes the login.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use tokio::sync::{broadcast, mpsc, oneshot, watch};
use tokio::time::timeout;
use zoned_proto::v1::play_request::Message as ToGateway;
use zoned_proto::v1::play_response::Message as FromGateway;
use zoned_proto::v1::{Closed, Request, Steer, reply, request};
use zoned_wire::Replica;

use crate::transport::Transport;
use crate::{Credential, Error, Event};

const RESUME_PATIENCE: Duration = Duration::from_secs(30);
const RESUME_PAUSE: Duration = Duration::from_millis(200);

/// Longer than a gateway looks for a zone, so that its reason arrives first.
const WELCOME_PATIENCE: Duration = Duration::from_secs(25);

const CLOSE_PATIENCE: Duration = Duration::from_secs(2);

/// As many as a gateway accepts. Further calls wait their turn.
const MAX_UNANSWERED: usize = 16;

pub(crate) type Answer = oneshot::Sender<reply::Outcome>;

/// What the driver shows to the game.
pub(crate) struct View {
    pub(crate) replica: Replica,
    pub(crate) frame_received: Instant,
    pub(crate) is_connected: bool,
    pub(crate) ending: Option<Error>,
}

pub(crate) struct Driver {
    pub(crate) url: String,
    pub(crate) credential: Credential,
    pub(crate) view: watch::Sender<View>,
    pub(crate) events: broadcast::Sender<Event>,
    pub(crate) steer: watch::Receiver<Steer>,
    pub(crate) requests: mpsc::Receiver<(request::Action, Answer)>,
    pub(crate) login: Login,
}

/// What outlives a connection.
#[derive(Default)]
pub(crate) struct Login {
    id: String,
    last_request: u32,
    unanswered: BTreeMap<u32, (Request, Answer)>,
}

impl Driver {
    /// Connects, and returns once the replica holds the zone.
    pub(crate) async fn join(&mut self) -> Result<Transport, Error> {
        let mut transport = Transport::connect(&self.url).await?;
        transport.send(ToGateway::Hello(self.credential.hello(&self.login.id))).await;
        loop {
            let message = timeout(WELCOME_PATIENCE, transport.receive()).await;
            let message = message.map_err(|_| {
                Error::Disconnected("the gateway did not answer the hello".into())
            })??;
            let is_frame = matches!(message, FromGateway::Frame(_));
            self.take(message)?;
            if is_frame {
                return Ok(transport);
            }
        }
    }

    /// Runs until the game leaves or the session ends for good.
    pub(crate) async fn run(mut self, mut transport: Transport) {
        let ending = loop {
            let Err(lost) = self.relay(&mut transport).await else {
                let _ = timeout(CLOSE_PATIENCE, transport.close()).await;
                return;
            };
            self.view.send_modify(|view| view.is_connected = false);
            match self.resume(lost).await {
                Ok(resumed) => transport = resumed,
                Err(ending) => break ending,
            }
        };
        self.view.send_modify(|view| view.ending = Some(ending));
        for (_, answer) in self.login.unanswered.into_values() {
            drop(answer.send(reply::Outcome::Refused("outcome_unknown".into())));
        }
    }

    async fn resume(&mut self, mut error: Error) -> Result<Transport, Error> {
        let started = Instant::now();
        while error.is_passing()
            && started.elapsed() < RESUME_PATIENCE
            && !self.requests.is_closed()
        {
            tokio::time::sleep(RESUME_PAUSE).await;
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
        for (request, _) in self.login.unanswered.values() {
            transport.send(ToGateway::Request(request.clone())).await;
        }
        loop {
            let outgoing = tokio::select! {
                message = transport.receive() => {
                    self.take(message?)?;
                    continue;
                }
                changed = self.steer.changed() => changed.ok().map(|()| ToGateway::Steer(*self.steer.borrow_and_update())),
                call = self.requests.recv(), if self.login.unanswered.len() < MAX_UNANSWERED => {
                    call.map(|(action, answer)| ToGateway::Request(self.login.number(action, answer)))
                }
            };
            let Some(outgoing) = outgoing else { return Ok(()) };
            transport.send(outgoing).await;
        }
    }

    fn take(&mut self, message: FromGateway) -> Result<(), Error> {
        match message {
            FromGateway::Welcome(welcome) => self.login.id = welcome.login,
            FromGateway::Frame(frame) => {
                let mut applied = Ok(());
                self.view.send_modify(|view| {
                    applied = view.replica.apply(&frame);
                    (view.frame_received, view.is_connected) = (Instant::now(), true);
                });
                applied.map_err(|error| Error::Protocol(error.to_string()))?;
            }
            FromGateway::Reply(reply) => {
                let outcome = reply
                    .outcome
                    .ok_or_else(|| Error::Protocol("a reply has no outcome".into()))?;
                drop(
                    self.login
                        .unanswered
                        .remove(&reply.number)
                        .map(|(_, answer)| answer.send(outcome)),
                );
            }
            FromGateway::Event(event) => drop(self.events.send(Event::decode(event))),
            FromGateway::Closed(Closed { reason, message }) => {
                return Err(Error::Closed { reason, message });
            }
        }
        Ok(())
    }
}

impl Login {
    fn number(&mut self, action: request::Action, answer: Answer) -> Request {
        self.last_request += 1;
        let request = Request { number: self.last_request, action: Some(action) };
        self.unanswered.insert(request.number, (request.clone(), answer));
        request
    }
}
