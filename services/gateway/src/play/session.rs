//! One player's connection, from hello to close, through any number of failovers.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::num::NonZeroU32;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::poll_immediate;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use tokio::time::timeout;
use zoned_objects::Refusal;
use zoned_proto::v1::play_request::Message as FromClient;
use zoned_proto::v1::play_response::Message as ToClient;
use zoned_proto::v1::session_input::Input;
use zoned_proto::v1::{Event, Join, Paused, Pong, Reply, Request, Steer, Welcome, reply, request};
use zoned_proto::{MAX_KIND_BYTES, MAX_PAYLOAD_BYTES, PROTOCOL_VERSION};
use zoned_telemetry::metrics::{self, Label};
use zoned_telemetry::{Span, SpanKind};

use super::attach::{Attached, Attacher};
use super::ending::{Ending, close};
use super::game_messages::{GameMessages, MAX_DURING_PAUSE};
use super::greeting::Greeter;
use super::transport::{ClientBytes, Received, Transport};
use crate::admission::Admission;
use crate::limits::Limits;
use crate::link::{Attachment, Delivery, Detachment};
use crate::live_world::LiveWorld;
use crate::router::Router;

/// Requests that may await their reply. One more is refused as `rate_limited`.
const MAX_UNANSWERED: usize = zoned_store::REQUEST_WINDOW as usize;

/// How long a client may take to take a message.
const CLIENT_TIMEOUT: Duration = Duration::from_secs(10);

/// The event that tells players why their zone is starting over.
const ZONE_CRASHED: &str = "zoned.zone_crashed";

/// What all of a gateway's sessions share.
pub(super) struct Sessions {
    greeter: Greeter,
    limits: Limits,
    router: Arc<Router>,
    world: Arc<LiveWorld>,
    bytes: ClientBytes,
}

struct Session<'a, T> {
    transport: &'a mut T,
    player: String,
    messages_per_second: NonZeroU32,
    limiter: DefaultDirectRateLimiter,
    /// Where the player is, or was last.
    zone: String,
    /// These two are sent again to each zone that the session attaches to.
    steer: Option<Steer>,
    unanswered: VecDeque<(Request, Span)>,
    game_messages: GameMessages,
    /// The hashes of the documents sent since the last attachment began.
    new_documents: Vec<String>,
    /// The client has closed its side, and stays only for its replies.
    has_finished: bool,
}

impl Sessions {
    pub(super) fn new(
        admission: Admission,
        limits: Limits,
        router: Arc<Router>,
        world: Arc<LiveWorld>,
    ) -> Self {
        let greeter = Greeter::new(admission, router.clone(), &limits);
        Self { greeter, limits, router, world, bytes: ClientBytes::new() }
    }

    pub(super) fn max_message_bytes(&self) -> usize {
        self.limits.max_message_bytes
    }

    pub(super) fn bytes(&self) -> &ClientBytes {
        &self.bytes
    }

    /// Serves one connection to its end.
    pub(super) async fn run<T: Transport>(&self, transport: &mut T) {
        let ending = match Box::pin(self.greeter.greet(transport)).await {
            Ok((join, _slot)) => {
                let mut session = Session::new(transport, &join.player, &self.limits);
                let Err(ending) = session.play(join, &self.router, &self.world).await;
                let reason =
                    if let Ending::Closed(closed) = &ending { &closed.reason } else { "left" };
                metrics::get().sessions_closed.add(1, &[Label::new("reason", reason.to_owned())]);
                tracing::debug!(player = session.player, reason, "session ended");
                ending
            }
            Err(ending) => ending,
        };
        if let Ending::Closed(closed) = ending {
            // What is wrong with a bad message may quote it, and it may hold a token.
            let why = Some(&closed.message).filter(|_| closed.reason != "bad_message");
            tracing::debug!(reason = closed.reason, why, "closing a connection");
            let _ = timeout(CLIENT_TIMEOUT, transport.send(ToClient::Closed(closed), false)).await;
        }
    }
}

impl<'a, T: Transport> Session<'a, T> {
    fn new(transport: &'a mut T, player: &str, limits: &Limits) -> Self {
        Self {
            transport,
            player: player.into(),
            messages_per_second: limits.messages_per_second,
            limiter: RateLimiter::direct(Quota::per_second(limits.messages_per_second)),
            zone: String::new(),
            steer: None,
            unanswered: VecDeque::new(),
            game_messages: GameMessages::default(),
            new_documents: Vec::new(),
            has_finished: false,
        }
    }

    async fn play(
        &mut self,
        join: Join,
        router: &Router,
        world: &LiveWorld,
    ) -> Result<Infallible, Ending> {
        let (player, login) = (join.player.clone(), join.login.clone());
        let mut welcome = Some(Welcome { protocol_version: PROTOCOL_VERSION, player, login });
        let mut attacher = Attacher::new(router, world, join);
        loop {
            // Boxed, or each session would keep room for its store calls for as long as it lasts.
            let Attached { mut attachment, zone, first_message } =
                self.wait_for(Box::pin(attacher.attach())).await?;
            self.zone = zone;
            if let Some(welcome) = welcome.take() {
                self.send(ToClient::Welcome(welcome)).await?;
            }
            self.send(first_message).await?;
            let detachment = match self.forward(&mut attachment).await {
                Ok(detachment) => detachment,
                Err(ending) => {
                    if self.has_finished {
                        attachment.leave_for_good();
                    }
                    return Err(ending);
                }
            };
            if let Detachment::Crashed = detachment {
                let event = Event { id: ZONE_CRASHED.into(), ..Event::default() };
                self.send(ToClient::Event(event)).await?;
            } else if let Detachment::LinkLost(_) = detachment {
                metrics::get().failovers.add(1, &[]);
            }
            self.game_messages.detach(attachment.received());
            attacher.note_detachment(&self.zone, detachment);
            attacher.note_documents(self.new_documents.drain(..));
            self.send(ToClient::Paused(Paused {})).await?;
        }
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
                    if let Some(Input::Game(message)) = self.accept(received).await? {
                        self.game_messages.keep(message);
                    }
                }
            }
            if self.game_messages.is_pause_overrun() {
                let message = format!("more than {MAX_DURING_PAUSE} game messages during a pause");
                return Err(close("rate_limited", message));
            }
        }
    }

    /// Passes messages both ways until the session is detached from its zone.
    async fn forward(&mut self, attachment: &mut Attachment) -> Result<Detachment, Ending> {
        if let Some(steer) = &self.steer {
            attachment.send(Input::Steer(steer.clone()));
        }
        for (request, span) in &self.unanswered {
            attachment.send_traced(Input::Request(request.clone()), span);
        }
        for message in self.game_messages.waiting() {
            attachment.send(Input::Game(message));
        }
        while !(self.has_finished && self.unanswered.is_empty()) {
            tokio::select! {
                delivery = attachment.next() => match delivery {
                    Delivery::Message(message) => {
                        if let ToClient::Reply(reply) = &message {
                            self.finish_request(reply);
                        }
                        self.write(message, attachment.has_more()).await?;
                    }
                    Delivery::Closed(closed) => return Err(Ending::Closed(closed)),
                    Delivery::Detached(detachment) => return Ok(detachment),
                },
                received = self.transport.receive(), if !self.has_finished => {
                    match (self.accept(received).await?, self.unanswered.back()) {
                        (Some(request @ Input::Request(_)), Some((_, span))) => {
                            attachment.send_traced(request, span);
                        }
                        (Some(Input::Game(message)), _) => {
                            self.game_messages.keep_sent(&message, attachment.received());
                            attachment.send(Input::Game(message));
                        }
                        (Some(input), _) => attachment.send(input),
                        (None, _) => {}
                    }
                }
            }
        }
        Err(Ending::Left)
    }

    /// Checks and notes a message from the client, and returns what its zone should hear.
    async fn accept(&mut self, received: Received) -> Result<Option<Input>, Ending> {
        let Some(received) = received else {
            self.has_finished = true;
            return if self.unanswered.is_empty() { Err(Ending::Left) } else { Ok(None) };
        };
        if self.limiter.check().is_err() {
            return Err(close(
                "rate_limited",
                format!("more than {} messages a second", self.messages_per_second),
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
                if self.unanswered.iter().any(|(it, _)| it.number == request.number) =>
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
                self.unanswered.push_back((request.clone(), self.trace(&request)));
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

    /// The span lasts until the reply, through any failover.
    fn trace(&self, request: &Request) -> Span {
        let span = Span::start("gateway.request", SpanKind::Server, "");
        span.set("zoned.player", &self.player);
        span.set("zoned.zone", &request.zone);
        if let Some(request::Action::Interact(it)) = &request.action {
            span.set("zoned.placement", &it.placement);
        }
        span
    }

    fn finish_request(&mut self, reply: &Reply) {
        let index = self.unanswered.iter().position(|(it, _)| it.number == reply.number);
        if let Some((_, span)) = index.and_then(|it| self.unanswered.remove(it)) {
            span.set(
                "zoned.outcome",
                if let Some(reply::Outcome::Refused(reason)) = &reply.outcome {
                    reason
                } else {
                    "ok"
                },
            );
        }
    }

    async fn send(&mut self, message: ToClient) -> Result<(), Ending> {
        self.write(message, false).await
    }

    async fn write(&mut self, message: ToClient, is_more: bool) -> Result<(), Ending> {
        if let ToClient::Document(document) = &message {
            self.new_documents.push(document.hash.clone());
        }
        // Nearly every write ends at once, and needs no timer.
        let mut sending = pin!(self.transport.send(message, is_more));
        let is_sent = match poll_immediate(&mut sending).await {
            Some(is_sent) => is_sent,
            None => timeout(CLIENT_TIMEOUT, sending).await.unwrap_or(false),
        };
        is_sent.then_some(()).ok_or(Ending::Left)
    }
}
