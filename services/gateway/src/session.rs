//! One player's connection, from hello to close, through any number of failovers.

use std::collections::VecDeque;
use std::pin::pin;
use std::time::Duration;

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use tokio::time::timeout;
use zoned_objects::Refusal;
use zoned_proto::v1::play_request::Message as FromClient;
use zoned_proto::v1::play_response::Message as ToClient;
use zoned_proto::v1::session_input::Input;
use zoned_proto::v1::session_output::Output;
use zoned_proto::v1::{
    Closed, Event, GameMessage, HandedOver, Join, Paused, PlayRequest, Pong, Reply, Request, Steer,
    Welcome, reply, request,
};
use zoned_proto::{MAX_KIND_BYTES, MAX_PAYLOAD_BYTES, PROTOCOL_VERSION};
use zoned_telemetry::metrics::{self, Label};
use zoned_telemetry::{Span, SpanKind};

use crate::Gateway;
use crate::attach::{Attached, Attacher, judge};
use crate::greeting::greet;
use crate::link::Attachment;

/// Requests that may await their reply. One more is refused as `rate_limited`.
const MAX_UNANSWERED: usize = zoned_store::REQUEST_WINDOW as usize;

/// Game messages that may wait for a zone. One more ends the session.
const MAX_KEPT_MESSAGES: usize = 64;

/// How long a client may take to take a message.
const CLIENT_PATIENCE: Duration = Duration::from_secs(10);

/// The event that tells players why their zone is starting over.
const ZONE_CRASHED: &str = "zoned.zone_crashed";

/// A client's connection, over gRPC or WebSocket.
pub(crate) trait Transport: Send {
    /// As a metric's label.
    const NAME: &str;

    /// The next message or what is wrong with it, and `None` once the client has said goodbye. Safe to cancel.
    fn receive(&mut self) -> impl Future<Output = Option<Result<PlayRequest, String>>> + Send;

    /// Says whether the client is still there. While there `is_more`, the message may wait to share
    /// a write with the next. So a gateway that falls behind pays less for each.
    fn send(&mut self, message: ToClient, is_more: bool) -> impl Future<Output = bool> + Send;
}

pub(crate) enum Ending {
    Left,
    Closed(Closed),
}

struct Session<'a, T> {
    gateway: &'a Gateway,
    transport: &'a mut T,
    player: String,
    limiter: DefaultDirectRateLimiter,
    /// Where the player is, or was last.
    zone: String,
    /// These two are sent again to each zone that the session attaches to.
    steer: Option<Steer>,
    unanswered: VecDeque<(Request, Span)>,
    /// Sent while the session had no zone.
    kept_messages: Vec<GameMessage>,
    /// The hashes of the documents sent since the last attachment began.
    new_documents: Vec<String>,
    /// The client has closed its side, and stays only for its replies.
    has_finished: bool,
}

pub(crate) async fn run<T: Transport>(gateway: &Gateway, transport: &mut T) {
    let ending = match greet(gateway, transport).await {
        Ok((join, _seat)) => {
            let mut session = Session {
                gateway,
                transport,
                limiter: RateLimiter::direct(Quota::per_second(gateway.limits.messages_per_second)),
                player: join.player.clone(),
                zone: String::new(),
                steer: None,
                unanswered: VecDeque::new(),
                kept_messages: Vec::new(),
                new_documents: Vec::new(),
                has_finished: false,
            };
            let Err(ending) = session.play(join).await;
            let reason = if let Ending::Closed(closed) = &ending { &closed.reason } else { "left" };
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
        let _ = timeout(CLIENT_PATIENCE, transport.send(ToClient::Closed(closed), false)).await;
    }
}

pub(crate) fn close(reason: &str, message: impl Into<String>) -> Ending {
    Ending::Closed(Closed { reason: reason.into(), message: message.into() })
}

impl<T: Transport> Session<'_, T> {
    async fn play(&mut self, join: Join) -> Result<std::convert::Infallible, Ending> {
        let (player, login) = (join.player.clone(), join.login.clone());
        let mut welcome = Some(Welcome { protocol_version: PROTOCOL_VERSION, player, login });
        let mut attacher = Attacher::new(&self.gateway.router, join);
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
            metrics::get().failovers.add(attachment.has_lost_node.into(), &[]);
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
        self.steer.iter().for_each(|it| attachment.send(Input::Steer(it.clone())));
        self.unanswered
            .iter()
            .for_each(|(it, span)| attachment.send_traced(Input::Request(it.clone()), span));
        self.kept_messages.drain(..).for_each(|it| attachment.send(Input::Game(it)));
        while !(self.has_finished && self.unanswered.is_empty()) {
            tokio::select! {
                output = attachment.next() => {
                    if let Some(Output::Crashed(_)) = output {
                        self.send(ToClient::Event(Event { id: ZONE_CRASHED.into(), ..Event::default() })).await?;
                    } else if let Some(Output::HandedOver(to)) = output {
                        return Ok(Some(to));
                    }
                    let Ok(message) = judge(output)? else { return Ok(None) };
                    if let ToClient::Reply(reply) = &message {
                        self.strike_off(reply);
                    }
                    self.write(message, attachment.has_more()).await?;
                }
                received = self.transport.receive(), if !self.has_finished => {
                    match (self.take(received).await?, self.unanswered.back()) {
                        (Some(request @ Input::Request(_)), Some((_, span))) => attachment.send_traced(request, span),
                        (input, _) => input.into_iter().for_each(|it| attachment.send(it)),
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
                format!("more than {} messages a second", self.gateway.limits.messages_per_second),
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

    fn strike_off(&mut self, reply: &Reply) {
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
        let sent = timeout(CLIENT_PATIENCE, self.transport.send(message, is_more)).await;
        sent.unwrap_or(false).then_some(()).ok_or(Ending::Left)
    }
}
