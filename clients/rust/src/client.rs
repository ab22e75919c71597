use std::ops::Deref;
use std::time::Duration;

use glam::Vec3;
use tokio::sync::{Mutex, broadcast, mpsc, oneshot, watch};
use tokio::task::JoinHandle;
use tokio::time::Instant;
use zoned_proto::v1::{self as proto, reply::Outcome, request::Action};
use zoned_proto::{MAX_KIND_BYTES, MAX_PAYLOAD_BYTES};
use zoned_wire::{EntityRef, PlayerView, Replica};

use crate::driver::{Call, Driver, Epoch};
use crate::login::Login;
use crate::messages::Steer;
use crate::notices::Readers;
use crate::pacing::Pacing;
use crate::pulse::Pulse;
use crate::view::{Traffic, View};
use crate::{Credential, Error, Event, GameMessage, Intent, Interacted, Notices, Options};

/// Events, or messages, that wait to be read. Beyond it the oldest go, and the reader is told how
/// many.
const MAX_UNREAD: usize = 256;

/// A logged-in player. Dropping it leaves the game.
pub struct Client {
    credential: watch::Sender<Credential>,
    epoch: Epoch,
    view: watch::Receiver<View>,
    steer: watch::Sender<Steer>,
    calls: mpsc::Sender<(Steer, Call)>,
    events: Mutex<broadcast::Receiver<Event>>,
    messages: Mutex<broadcast::Receiver<GameMessage>>,
    readers: Readers,
    driver: JoinHandle<()>,
}

struct ReplicaRef<'a>(watch::Ref<'a, View>);

impl Deref for ReplicaRef<'_> {
    type Target = Replica;

    fn deref(&self) -> &Replica {
        &self.0.replica
    }
}

impl Client {
    /// Logs in, over gRPC for an `http://` or `https://` URL and WebSocket for a `ws://` or
    /// `wss://` one, and returns once the player is in a zone. It needs a tokio runtime.
    ///
    /// `url` may list several gateways with commas between. When one is lost, the next is tried.
    ///
    /// # Errors
    /// The gateway cannot be reached, refuses the credential, or finds no zone.
    pub async fn connect(url: &str, credential: Credential) -> Result<Self, Error> {
        Self::connect_with(url, credential, Options::default()).await
    }

    /// Like [`Client::connect`], with a private CA or documents from an earlier run.
    ///
    /// # Errors
    /// As for [`Client::connect`].
    pub async fn connect_with(
        url: &str,
        credential: Credential,
        mut options: Options,
    ) -> Result<Self, Error> {
        let mut replica = Replica::default();
        options.documents.drain(..).for_each(|(hash, json)| replica.learn(&hash, &json));
        let (credential, watched_credential) = watch::channel(credential);
        let (shown, view) = watch::channel(View::new(replica));
        let (steer, watched_steer) = watch::channel(Steer::default());
        let (calls, queued_calls) = mpsc::channel(1);
        let (events, messages) = (broadcast::channel(MAX_UNREAD), broadcast::channel(MAX_UNREAD));
        let (epoch, readers) = (Epoch(Instant::now()), Readers::default());
        let mut driver = Driver {
            urls: url.split(',').map(String::from).collect(),
            options,
            credential: watched_credential,
            epoch,
            view: shown,
            events: events.0,
            messages: messages.0,
            readers: readers.clone(),
            steer: watched_steer,
            calls: queued_calls,
            login: Login::default(),
            pulse: Pulse::new(),
            pacing: Pacing::new(),
        };
        let transport = driver.join_any().await?;
        let driver = tokio::spawn(driver.run(transport));
        let (events, messages) = (Mutex::new(events.1), Mutex::new(messages.1));
        Ok(Self { credential, epoch, view, steer, calls, events, messages, readers, driver })
    }

    /// Sets the token to resume with. A session outlives its token, but cannot resume on one that
    /// has expired.
    pub fn renew_token(&self, token: &str) {
        self.credential.send_replace(Credential::Token(token.into()));
    }

    /// What the player sees. Frames wait while it is held, so drop it before any other call.
    pub fn replica(&self) -> impl Deref<Target = Replica> {
        ReplicaRef(self.view.borrow())
    }

    /// Where the server has the player, extrapolated from the last frame.
    pub fn position(&self) -> Vec3 {
        self.extrapolate(Replica::avatar).unwrap_or_default()
    }

    /// Where another player is now, if they are in view.
    pub fn position_of(&self, name: &str) -> Option<Vec3> {
        self.extrapolate(|replica| replica.others().find(|player| player.name == name))
    }

    /// Where to draw the player: predicted from the steers still on their way, and smoothed.
    pub fn predicted_position(&self) -> Vec3 {
        let view = self.view.borrow();
        view.drawn_position(view.avatar(), self.epoch.local_ms()).unwrap_or_default()
    }

    /// Where to draw an entity that is in view: extrapolated, with each correction spread over 100
    /// ms. For an object on a path, see [`ObjectView::position`](crate::ObjectView::position).
    pub fn drawn_position(&self, entity: EntityRef) -> Option<Vec3> {
        self.view.borrow().drawn_position(entity, self.epoch.local_ms())
    }

    /// The server's clock in Unix milliseconds.
    pub fn now_ms(&self) -> u64 {
        self.view.borrow().clock.server_ms(self.epoch.local_ms()) as u64
    }

    /// The time to the gateway and back, once a ping has been answered.
    pub fn round_trip(&self) -> Option<Duration> {
        self.view.borrow().clock.round_trip_ms().map(|ms| Duration::from_secs_f64(ms / 1000.0))
    }

    /// What has come through the connection so far, and how often that was lost.
    pub fn traffic(&self) -> Traffic {
        self.view.borrow().traffic
    }

    /// Whether nothing moves for now, because the player is between zones or connections.
    pub fn is_paused(&self) -> bool {
        self.view.borrow().paused_ms.is_some()
    }

    /// Follows all that the player learns from now on, such as objects being bound and unbound.
    pub fn notices(&self) -> Notices {
        let view = self.view.borrow();
        self.readers.add(&view.replica, view.ending.is_some())
    }

    /// Why the session has ended, if it has.
    pub fn ending(&self) -> Option<Error> {
        self.view.borrow().ending.clone()
    }

    /// Waits until the player is in a zone and `condition` holds, testing it after each frame.
    ///
    /// # Errors
    /// The session has ended.
    pub async fn wait_until(
        &self,
        mut condition: impl FnMut(&Replica) -> bool,
    ) -> Result<(), Error> {
        let mut view = self.view.clone();
        let met = view
            .wait_for(|view| view.paused_ms.is_none() && condition(&view.replica))
            .await
            .map(drop);
        met.map_err(|_| self.why_stopped())
    }

    /// Sets how the player moves from now on, and returns the number that
    /// [`Replica::steered`] will echo. A direction carries on into the next zone; a place does not.
    ///
    /// Call it as often as you like. Steers within 10 ms of each other are merged: the latest is
    /// sent, and the numbers of the others are never echoed. A request or a message is never sent
    /// ahead of the steer that was made before it.
    pub fn steer(&self, intent: Intent) -> u32 {
        let has_place = matches!(intent, Intent::Target(_) | Intent::Report { .. });
        let zone = if has_place { self.zone() } else { String::new() };
        let mut number = 0;
        self.steer.send_modify(|steer| {
            number = steer.number.wrapping_add(1);
            *steer = Steer { number, intent, zone };
        });
        number
    }

    /// Applies `verb`, or else the definition's own, to an object. When this returns, the change
    /// is stored and the replica shows it.
    ///
    /// # Errors
    /// [`Error::Refused`] with the reason, or the session has ended. After `outcome_unknown`,
    /// making the same call next asks what became of it, and does not do it a second time.
    pub async fn interact(&self, placement: &str, verb: Option<&str>) -> Result<Interacted, Error> {
        self.interact_with(placement, verb, &[]).await
    }

    /// Like [`Client::interact`], with a payload for the object's custom rule.
    ///
    /// # Errors
    /// As for [`Client::interact`].
    pub async fn interact_with(
        &self,
        placement: &str,
        verb: Option<&str>,
        payload: &[u8],
    ) -> Result<Interacted, Error> {
        if payload.len() > MAX_PAYLOAD_BYTES {
            return Err(Error::Refused("payload_too_large".into()));
        }
        let (placement, verb) = (placement.into(), verb.unwrap_or_default().into());
        let interact = proto::Interact { placement, verb, payload: payload.into() };
        match self.request(Action::Interact(interact)).await? {
            Outcome::Interacted(proto::Interacted { state, value, revision }) => {
                Ok(Interacted { state, value, revision })
            }
            other => Err(refusal(other)),
        }
    }

    /// Asks to reset the zone, and returns how many objects changed.
    ///
    /// # Errors
    /// [`Error::Refused`] unless the game allows it, or the session has ended.
    pub async fn reset(&self) -> Result<u32, Error> {
        self.request(Action::Reset(proto::Reset {})).await.and_then(reset_count)
    }

    /// Like [`Client::reset`], for any zone.
    ///
    /// # Errors
    /// As for [`Client::reset`].
    pub async fn reset_zone(&self, zone: &str) -> Result<u32, Error> {
        let action = Action::ResetZone(proto::ResetZone { zone: zone.into() });
        self.request(action).await.and_then(reset_count)
    }

    /// The next event.
    ///
    /// # Errors
    /// [`Error::EventsMissed`], or the session has ended.
    pub async fn next_event(&self) -> Result<Event, Error> {
        self.next(&self.events).await
    }

    /// Sends a message to the game's server code. Messages arrive once and in order, but one that
    /// is on its way when the zone crashes or the connection is lost may not.
    ///
    /// # Errors
    /// The kind is over 128 bytes or the payload over 8,192, or the session has ended.
    pub async fn send_message(&self, kind: &str, payload: &[u8]) -> Result<(), Error> {
        if kind.len() > MAX_KIND_BYTES {
            return Err(Error::Refused("name_too_long".into()));
        } else if payload.len() > MAX_PAYLOAD_BYTES {
            return Err(Error::Refused("payload_too_large".into()));
        }
        self.wait_until(|_| true).await?;
        let message = proto::GameMessage { kind: kind.into(), payload: payload.into() };
        self.call(Call::Message(message)).await
    }

    /// The next message from the game's server code.
    ///
    /// # Errors
    /// [`Error::EventsMissed`], or the session has ended.
    pub async fn next_message(&self) -> Result<GameMessage, Error> {
        self.next(&self.messages).await
    }

    /// Leaves the game, and waits briefly for the gateway to confirm it.
    pub async fn leave(self) {
        let is_connected = !self.is_paused();
        let Self { steer, calls, driver, .. } = self;
        drop((steer, calls));
        if !is_connected {
            driver.abort();
        }
        let _ = driver.await;
    }

    async fn request(&self, action: Action) -> Result<Outcome, Error> {
        let (answer, answered) = oneshot::channel();
        let request = proto::Request { number: 0, action: Some(action), zone: self.zone() };
        self.call(Call::Request(request, answer)).await?;
        answered.await.map_err(|_| self.why_stopped())
    }

    async fn call(&self, call: Call) -> Result<(), Error> {
        let steer = self.steer.borrow().clone();
        self.calls.send((steer, call)).await.map_err(|_| self.why_stopped())
    }

    async fn next<T: Clone>(&self, queue: &Mutex<broadcast::Receiver<T>>) -> Result<T, Error> {
        queue.lock().await.recv().await.map_err(|error| match error {
            broadcast::error::RecvError::Lagged(count) => Error::EventsMissed(count),
            broadcast::error::RecvError::Closed => self.why_stopped(),
        })
    }

    fn extrapolate(&self, find: impl FnOnce(&Replica) -> Option<&PlayerView>) -> Option<Vec3> {
        let view = self.view.borrow();
        Some(view.replica.position(find(&view.replica)?, view.tick(self.epoch.local_ms())))
    }

    fn zone(&self) -> String {
        self.view.borrow().replica.zone().name.clone()
    }

    fn why_stopped(&self) -> Error {
        self.ending().unwrap_or_else(|| Error::Disconnected("the client has stopped".into()))
    }
}

fn reset_count(outcome: Outcome) -> Result<u32, Error> {
    match outcome {
        Outcome::Reset(count) => Ok(count),
        other => Err(refusal(other)),
    }
}

fn refusal(outcome: Outcome) -> Error {
    match outcome {
        Outcome::Refused(reason) => Error::Refused(reason),
        _ => Error::Protocol("a reply does not fit its request".into()),
    }
}
