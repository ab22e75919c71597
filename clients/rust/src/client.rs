use std::ops::Deref;
use std::time::Instant;

use glam::Vec3;
use tokio::sync::{Mutex, broadcast, mpsc, oneshot, watch};
use tokio::task::JoinHandle;
use zoned_proto::v1::{self as proto, reply::Outcome, request::Action};
use zoned_wire::{PlayerView, Replica};

use crate::driver::{Answer, Driver, Login, View};
use crate::{Credential, Error, Event, Intent, Interacted};

/// Events that wait to be read. Beyond it the oldest go, and the reader is told how many.
const MAX_UNREAD_EVENTS: usize = 256;

/// No world allows more, and a gateway would close the session over a message twice as long.
const MAX_PAYLOAD_BYTES: usize = 8192;

/// A logged-in player. Dropping it leaves the game.
pub struct Client {
    view: watch::Receiver<View>,
    steer: watch::Sender<proto::Steer>,
    requests: mpsc::Sender<(proto::Request, Answer)>,
    events: Mutex<broadcast::Receiver<Event>>,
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
    /// Logs in, over gRPC for an `http://` URL and WebSocket for a `ws://` one, and returns once
    /// the player is in a zone. It needs a tokio runtime.
    ///
    /// # Errors
    /// The gateway cannot be reached, refuses the credential, or finds no zone.
    pub async fn connect(url: &str, credential: Credential) -> Result<Self, Error> {
        let (view, watched_view) = watch::channel(View::empty());
        let (steer, watched_steer) = watch::channel(proto::Steer::default());
        let (requests, queued_requests) = mpsc::channel(1);
        let (events, unread_events) = broadcast::channel(MAX_UNREAD_EVENTS);
        let mut driver = Driver {
            url: url.to_owned(),
            credential,
            view,
            events,
            steer: watched_steer,
            requests: queued_requests,
            login: Login::default(),
        };
        let transport = driver.join().await?;
        let driver = tokio::spawn(driver.run(transport));
        Ok(Self { view: watched_view, steer, requests, events: Mutex::new(unread_events), driver })
    }

    /// What the player sees. Frames wait while it is held, so drop it before any other call.
    pub fn replica(&self) -> impl Deref<Target = Replica> {
        ReplicaRef(self.view.borrow())
    }

    /// Where the player is now, extrapolated from the last frame.
    pub fn position(&self) -> Vec3 {
        self.extrapolate(Replica::avatar).unwrap_or_default()
    }

    /// Where another player is now, if they are in view.
    pub fn position_of(&self, name: &str) -> Option<Vec3> {
        self.extrapolate(|replica| replica.others().find(|player| player.name == name))
    }

    /// The server's clock in Unix milliseconds, as [`ObjectView::position`](crate::ObjectView::position)
    /// takes it. It is behind by the time that a frame takes to arrive.
    pub fn now_ms(&self) -> u64 {
        let view = self.view.borrow();
        view.replica.zone().entered_ms + view.reset_received.elapsed().as_millis() as u64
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
            .wait_for(|view| view.paused_since.is_none() && condition(&view.replica))
            .await
            .map(drop);
        met.map_err(|_| self.why_stopped())
    }

    /// Sets how the player moves from now on, and returns the number that
    /// [`Replica::steered`] will echo. A direction carries on into the next zone; a target does not.
    pub fn steer(&self, intent: Intent) -> u32 {
        let (mut number, zone) =
            (0, if matches!(intent, Intent::Target(_)) { self.zone() } else { String::new() });
        self.steer.send_modify(|steer| {
            number = steer.number.wrapping_add(1);
            *steer = proto::Steer { number, intent: intent.encode(), zone };
        });
        number
    }

    /// Applies `verb`, or else the definition's own, to an object. When this returns, the change
    /// is stored and the replica shows it.
    ///
    /// # Errors
    /// [`Error::Refused`] with the reason, or the session has ended. After `outcome_unknown`, making
    /// the same call next asks what became of it, and does not do it a second time.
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
        match self.request(Action::Reset(proto::Reset {})).await? {
            Outcome::Reset(count) => Ok(count),
            other => Err(refusal(other)),
        }
    }

    /// The next event.
    ///
    /// # Errors
    /// [`Error::EventsMissed`], or the session has ended.
    pub async fn next_event(&self) -> Result<Event, Error> {
        self.events.lock().await.recv().await.map_err(|error| match error {
            broadcast::error::RecvError::Lagged(count) => Error::EventsMissed(count),
            broadcast::error::RecvError::Closed => self.why_stopped(),
        })
    }

    /// Leaves the game, and waits briefly for the gateway to confirm it.
    pub async fn leave(self) {
        let is_connected = self.view.borrow().paused_since.is_none();
        let Self { steer, requests, driver, .. } = self;
        drop((steer, requests));
        if !is_connected {
            driver.abort();
        }
        let _ = driver.await;
    }

    async fn request(&self, action: Action) -> Result<Outcome, Error> {
        let (answer, answered) = oneshot::channel();
        let request = proto::Request { number: 0, action: Some(action), zone: self.zone() };
        self.requests.send((request, answer)).await.map_err(|_| self.why_stopped())?;
        answered.await.map_err(|_| self.why_stopped())
    }

    fn extrapolate(&self, find: impl FnOnce(&Replica) -> Option<&PlayerView>) -> Option<Vec3> {
        let view = self.view.borrow();
        let (space, until) =
            (view.replica.zone().space, view.paused_since.unwrap_or_else(Instant::now));
        let ticks = (until - view.frame_received).as_secs_f64() * 1000.0 / f64::from(space.tick_ms);
        let position =
            view.replica.position(find(&view.replica)?, view.replica.tick() as f64 + ticks);
        Some(position.max(space.min).min(space.max))
    }

    fn zone(&self) -> String {
        self.view.borrow().replica.zone().name.clone()
    }

    fn why_stopped(&self) -> Error {
        self.ending().unwrap_or_else(|| Error::Disconnected("the client has stopped".into()))
    }
}

fn refusal(outcome: Outcome) -> Error {
    match outcome {
        Outcome::Refused(reason) => Error::Refused(reason),
        _ => Error::Protocol("a reply does not fit its request".into()),
    }
}
