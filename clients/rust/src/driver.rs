//! The task that owns the connection, feeds the replica, and resumes the login.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use tokio::sync::{broadcast, mpsc, oneshot, watch};
use tokio::time::timeout;
use zoned_proto::v1::play_request::Message as ToGateway;
use zoned_proto::v1::play_response::Message as FromGateway;
use zoned_proto::v1::{Closed, Request, Steer, reply};
use zoned_wire::Replica;

use crate::transport::Transport;
use crate::{Credential, Error, Event};

const RESUME_PATIENCE: Duration = Duration::from_secs(30);
const RESUME_PAUSE: Duration = Duration::from_millis(200);

/// Longer than a gateway looks for a zone, so that its reason arrives first.
const WELCOME_PATIENCE: Duration = Duration::from_secs(25);

const OUTCOME_UNKNOWN: &str = "outcome_unknown";

const CLOSE_PATIENCE: Duration = Duration::from_secs(2);

/// As many as a gateway accepts. Further calls wait their turn.
const MAX_UNANSWERED: usize = 16;

pub(crate) type Answer = oneshot::Sender<reply::Outcome>;

/// What the driver shows to the game.
pub(crate) struct View {
    pub(crate) replica: Replica,
    pub(crate) frame_received: Instant,
    pub(crate) reset_received: Instant,
    /// When frames stopped coming for want of a zone or a connection.
    pub(crate) paused_since: Option<Instant>,
    pub(crate) ending: Option<Error>,
}

impl View {
    pub(crate) fn empty() -> Self {
        let now = Instant::now();
        Self {
            replica: Replica::default(),
            frame_received: now,
            reset_received: now,
            paused_since: Some(now),
            ending: None,
        }
    }

    fn pause(&mut self) {
        self.paused_since.get_or_insert_with(Instant::now);
    }
}

pub(crate) struct Driver {
    pub(crate) url: String,
    pub(crate) credential: Credential,
    pub(crate) view: watch::Sender<View>,
    pub(crate) events: broadcast::Sender<Event>,
    pub(crate) steer: watch::Receiver<Steer>,
    pub(crate) requests: mpsc::Receiver<(Request, Answer)>,
    pub(crate) login: Login,
}

/// What outlives a connection.
#[derive(Default)]
pub(crate) struct Login {
    id: String,
    last_request: u32,
    unanswered: BTreeMap<u32, (Request, Answer)>,
    /// The latest request, if it was answered with `outcome_unknown`.
    in_doubt: Option<Request>,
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
            self.view.send_modify(View::pause);
            match self.resume(lost).await {
                Ok(resumed) => transport = resumed,
                Err(ending) => break ending,
            }
        };
        self.view.send_modify(|view| view.ending = Some(ending));
        for (_, answer) in self.login.unanswered.into_values() {
            drop(answer.send(reply::Outcome::Refused(OUTCOME_UNKNOWN.into())));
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
                changed = self.steer.changed() => changed.ok().map(|()| ToGateway::Steer(self.steer.borrow_and_update().clone())),
                call = self.requests.recv(), if self.login.unanswered.len() < MAX_UNANSWERED => {
                    call.map(|(request, answer)| ToGateway::Request(self.login.number(request, answer)))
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
                    let resets = view.replica.resets();
                    applied = view.replica.apply(&frame);
                    (view.frame_received, view.paused_since) = (Instant::now(), None);
                    if view.replica.resets() != resets {
                        view.reset_received = view.frame_received;
                    }
                });
                applied.map_err(|error| Error::Protocol(error.to_string()))?;
            }
            FromGateway::Reply(reply) => {
                let outcome = reply
                    .outcome
                    .ok_or_else(|| Error::Protocol("a reply has no outcome".into()))?;
                self.login.answer(reply.number, outcome);
            }
            FromGateway::Paused(_) => self.view.send_modify(View::pause),
            FromGateway::Event(event) => drop(self.events.send(Event::decode(event))),
            FromGateway::Closed(Closed { reason, message }) => {
                return Err(Error::Closed { reason, message });
            }
        }
        Ok(())
    }
}

impl Login {
    /// A repeat of the request in doubt keeps its number, and so settles it.
    fn number(&mut self, mut request: Request, answer: Answer) -> Request {
        let repeated = self
            .in_doubt
            .take()
            .filter(|it| (&it.action, &it.zone) == (&request.action, &request.zone));
        self.last_request += u32::from(repeated.is_none());
        request.number = self.last_request;
        self.unanswered.insert(request.number, (request.clone(), answer));
        request
    }

    fn answer(&mut self, number: u32, outcome: reply::Outcome) {
        let Some((request, answer)) = self.unanswered.remove(&number) else { return };
        if number == self.last_request
            && matches!(&outcome, reply::Outcome::Refused(it) if it == OUTCOME_UNKNOWN)
        {
            self.in_doubt = Some(request);
        }
        drop(answer.send(outcome));
    }
}
