//! One player's connection, from hello to close, through any number of failovers.

use std::collections::VecDeque;
use std::num::NonZeroU32;
use std::pin::pin;
use std::time::Duration;

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use tokio::time::timeout;
use zoned_objects::{Refusal, check_name};
use zoned_proto::v1::play_request::Message as FromClient;
use zoned_proto::v1::play_response::Message as ToClient;
use zoned_proto::v1::session_input::Input;
use zoned_proto::v1::session_output::Output;
use zoned_proto::v1::{
    Closed, Event, GameMessage, HandedOver, Join, Paused, PlayRequest, Pong, Reply, Request, Steer,
    Welcome, reply,
};
use zoned_proto::{MAX_KIND_BYTES, MAX_PAYLOAD_BYTES, PROTOCOL_VERSION};

use crate::Gateway;
use crate::attach::{Attached, Attacher, judge};
use crate::link::Attachment;

/// The largest message from a client. A token is the only long thing that one sends.
pub(crate) const MAX_MESSAGE_BYTES: usize = 16 * 1024;

/// A client that sends faster, beyond a burst of one second's worth, is closed.
const MESSAGES_PER_SECOND: NonZeroU32 = NonZeroU32::new(500).unwrap();

/// Requests that may await their reply. One more is refused as `rate_limited`.
const MAX_UNANSWERED: usize = zoned_store::REQUEST_WINDOW as usize;

/// Game messages that may wait for a zone. One more ends the session.
const MAX_KEPT_MESSAGES: usize = 64;

/// Documents that a hello may name.
const MAX_KNOWN_DOCUMENTS: usize = 64;

/// How long a client may take to say hello, or to take a message.
const CLIENT_PATIENCE: Duration = Duration::from_secs(10);

/// The event that tells players why their zone is starting over.
const ZONE_CRASHED: &str = "zoned.zone_crashed";

/// A client's connection, over gRPC or WebSocket.
pub(crate) trait Transport: Send {
    /// The next message or what is wrong with it, and `None` once the client has said goodbye. Safe to cancel.
    fn receive(&mut self) -> impl Future<Output = Option<Result<PlayRequest, String>>> + Send;

    /// Says whether the client is still there.
    fn send(&mut self, message: ToClient) -> impl Future<Output = bool> + Send;
}

pub(crate) enum Ending {
    Left,
    Closed(Closed),
}

struct Session<'a, T> {
    transport: &'a mut T,
    limiter: DefaultDirectRateLimiter,
    /// Where the player is, or was last.
    zone: String,
    /// These two are sent again to each zone that the session attaches to.
    steer: Option<Steer>,
    unanswered: VecDeque<Request>,
    /// Sent while the session had no zone.
    kept_messages: Vec<GameMessage>,
    /// The hashes of the documents sent since the last attachment began.
    new_documents: Vec<String>,
    /// The client has closed its side, and stays only for its replies.
    has_finished: bool,
}

pub(crate) async fn run<T: Transport>(gateway: &Gateway, transport: &mut T) {
    let limiter = RateLimiter::direct(Quota::per_second(MESSAGES_PER_SECOND));
    let mut session = Session {
        transport,
        limiter,
        zone: String::new(),
        steer: None,
        unanswered: VecDeque::new(),
        kept_messages: Vec::new(),
        new_documents: Vec::new(),
        has_finished: false,
    };
    let Err(ending) = session.play(gateway).await;
    if let Ending::Closed(closed) = ending {
        tracing::debug!(reason = closed.reason, "session closed: {}", closed.message);
        let _ = session.send(ToClient::Closed(closed)).await;
    }
}

pub(crate) fn close(reason: &str, message: impl Into<String>) -> Ending {
    Ending::Closed(Closed { reason: reason.into(), message: message.into() })
}

impl<T: Transport> Session<'_, T> {
    async fn play(&mut self, gateway: &Gateway) -> Result<std::convert::Infallible, Ending> {
        let join = self.greet(gateway).await?;
        let (player, login) = (join.player.clone(), join.login.clone());
        let mut welcome = Some(Welcome { protocol_version: PROTOCOL_VERSION, player, login });
        let mut attacher = Attacher::new(&gateway.router, join);
        loop {
            let Attached { mut attachment, zone, first_message } =
                self.wait_for(attacher.attach()).await?;
            self.zone = zone;
            if let Some(welcome) = welcome.take() {
                self.send(ToClient::Welcome(welcome)).await?;
            }
            self.send(first_message).await?;
            let relayed = self.relay(&mut attachment).await;
            attachment.is_final = self.has_finished && relayed.is_err();
            relayed?.into_iter().for_each(|to| attacher.forward(&self.zone, to));
            attacher.note_documents(self.new_documents.drain(..));
            self.send(ToClient::Paused(Paused {})).await?;
        }
    }

    async fn greet(&mut self, gateway: &Gateway) -> Result<Join, Ending> {
        let first = timeout(CLIENT_PATIENCE, self.transport.receive()).await;
        let first = first
            .map_err(|_| close("bad_message", "no hello came in time"))?
            .ok_or(Ending::Left)?;
        let Some(FromClient::Hello(hello)) =
            first.map_err(|fault| close("bad_message", fault))?.message
        else {
            return Err(close("bad_message", "the first message must be a hello"));
        };
        if hello.protocol_version != PROTOCOL_VERSION {
            let theirs = hello.protocol_version;
            let message = format!(
                "the client speaks protocol version {theirs} and this gateway {PROTOCOL_VERSION}"
            );
            return Err(close("protocol_mismatch", message));
        }
        let player = gateway
            .admission
            .identify(hello.credential)
            .map_err(|why| close("unauthenticated", why))?;
        let resume = !hello.resume_login.is_empty();
        let login =
            if resume { hello.resume_login } else { format!("{:016x}", zoned_store::random_id()) };
        check_name(&login)
            .map_err(|fault| close("bad_message", format!("the login to resume {fault}")))?;
        let known_documents = hello.known_documents;
        if known_documents.len() > MAX_KNOWN_DOCUMENTS {
            return Err(close(
                "bad_message",
                format!("a hello names at most {MAX_KNOWN_DOCUMENTS} documents"),
            ));
        }
        let connection = zoned_store::random_id();
        Ok(Join { player, login, resume, connection, known_documents, ..Join::default() })
    }

    /// Keeps what the client sends while the session has no zone.
    async fn wait_for<R>(
        &mut self,
        work: impl Future<Output = Result<R, Ending>>,
    ) -> Result<R, Ending> {
        let mut work = pin!(work);
        loop {
            tokio::select! {
                done = &mut work => return done,
                received = self.transport.receive(), if !self.has_finished => {
                    if let Some(Input::Game(message)) = self.take(received).await? {
                        self.kept_messages.push(message);
                    }
                }
            }
            if self.kept_messages.len() > MAX_KEPT_MESSAGES {
                let message = format!("more than {MAX_KEPT_MESSAGES} game messages during a pause");
                return Err(close("rate_limited", message));
            }
        }
    }

    /// Passes messages both ways until the zone lets go of the session, perhaps saying where it is going.
    async fn relay(&mut self, attachment: &mut Attachment) -> Result<Option<HandedOver>, Ending> {
        let requests = self.unanswered.iter().cloned().map(Input::Request);
        self.steer
            .clone()
            .map(Input::Steer)
            .into_iter()
            .chain(requests)
            .chain(self.kept_messages.drain(..).map(Input::Game))
            .for_each(|input| attachment.send(input));
        while !(self.has_finished && self.unanswered.is_empty()) {
            tokio::select! {
                output = attachment.next() => {
                    if let Some(Output::Crashed(_)) = output {
                        self.send(ToClient::Event(Event { id: ZONE_CRASHED.into(), ..Event::default() })).await?;
                    } else if let Some(Output::HandedOver(to)) = output {
                        return Ok(Some(to));
                    }
                    let Ok(message) = judge(output)? else { return Ok(None) };
                    if let ToClient::Reply(reply) = &message
                        && let Some(index) = self.unanswered.iter().position(|it| it.number == reply.number)
                    {
                        self.unanswered.remove(index);
                    }
                    self.send(message).await?;
                }
                received = self.transport.receive(), if !self.has_finished => {
                    if let Some(input) = self.take(received).await? {
                        attachment.send(input);
                    }
                }
            }
        }
        Err(Ending::Left)
    }

    /// Checks and notes a message from the client, and returns what its zone should hear.
    async fn take(
        &mut self,
        received: Option<Result<PlayRequest, String>>,
    ) -> Result<Option<Input>, Ending> {
        let Some(received) = received else {
            self.has_finished = true;
            return if self.unanswered.is_empty() { Err(Ending::Left) } else { Ok(None) };
        };
        if self.limiter.check().is_err() {
            return Err(close(
                "rate_limited",
                format!("more than {MESSAGES_PER_SECOND} messages a second"),
            ));
        }
        let mut message = received.map_err(|fault| close("bad_message", fault))?.message;
        if let Some(
            FromClient::Steer(Steer { zone, .. }) | FromClient::Request(Request { zone, .. }),
        ) = &mut message
            && zone.is_empty()
        {
            zone.clone_from(&self.zone);
        }
        match message {
            Some(FromClient::Steer(steer)) => {
                Ok(Some(Input::Steer(self.steer.insert(steer).clone())))
            }
            Some(FromClient::Request(Request { action: None, .. } | Request { number: 0, .. })) => {
                Err(close("bad_message", "a request needs an action, and a number of 1 or more"))
            }
            Some(FromClient::Request(request))
                if self.unanswered.iter().any(|it| it.number == request.number) =>
            {
                Ok(None)
            }
            Some(FromClient::Request(Request { number, .. }))
                if self.unanswered.len() >= MAX_UNANSWERED =>
            {
                let outcome = Some(reply::Outcome::Refused(Refusal::RateLimited.reason().into()));
                self.send(ToClient::Reply(Reply { number, outcome })).await.map(|()| None)
            }
            Some(FromClient::Request(request)) => {
                self.unanswered.push_back(request.clone());
                Ok(Some(Input::Request(request)))
            }
            Some(FromClient::Ack(ack)) => Ok(Some(Input::Ack(ack))),
            Some(FromClient::Ping(ping)) => {
                self.send(ToClient::Pong(Pong { number: ping.number })).await.map(|()| None)
            }
            Some(FromClient::Game(it))
                if it.kind.len() > MAX_KIND_BYTES || it.payload.len() > MAX_PAYLOAD_BYTES =>
            {
                let limits = format!(
                    "a kind of at most {MAX_KIND_BYTES} bytes and a payload of at most {MAX_PAYLOAD_BYTES}"
                );
                Err(close("bad_message", format!("a game message has {limits}")))
            }
            Some(FromClient::Game(message)) => Ok(Some(Input::Game(message))),
            Some(FromClient::Hello(_)) => Err(close("bad_message", "a session has only one hello")),
            None => Err(close(
                "bad_message",
                "a message must be a hello, steer, request, ack, ping or game",
            )),
        }
    }

    async fn send(&mut self, message: ToClient) -> Result<(), Ending> {
        if let ToClient::Document(document) = &message {
            self.new_documents.push(document.hash.clone());
        }
        let sent = timeout(CLIENT_PATIENCE, self.transport.send(message)).await;
        sent.unwrap_or(false).then_some(()).ok_or(Ending::Left)
    }
}
