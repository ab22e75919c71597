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

/// A logged-in player. Dropping it leaves the game.
pub struct Client {
    view: watch::Receiver<View>,
    steer: watch::Sender<proto::Steer>,
    requests: mpsc::Sender<(Action, Answer)>,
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
        let empty = View {
            replica: Replica::default(),
            frame_received: Instant::now(),
            is_connected: false,
            ending: None,
        };
        let (view, watched_view) = watch::channel(empty);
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

    /// Waits until the client is connected and `condition` holds, testing it after each frame.
    ///
    /// # Errors
    /// The session has ended.
    pub async fn wait_until(
        &self,
        mut condition: impl FnMut(&Replica) -> bool,
    ) -> Result<(), Error> {
        let mut view = self.view.clone();
        let met =
            view.wait_for(|view| view.is_connected && condition(&view.replica)).await.map(drop);
        met.map_err(|_| self.ending())
    }

    /// Sets how the player moves from now on, and returns the number that
    /// [`Replica::steered`] will echo.
    pub fn steer(&self, intent: Intent) -> u32 {
        let mut number = 0;
        self.steer.send_modify(|steer| {
            number = steer.number.wrapping_add(1);
            *steer = proto::Steer { number, intent: intent.encode() };
        });
        number
    }

    /// Applies `verb`, or else the definition's own, to an object. When this returns, the change
    /// is stored and the replica shows it.
    ///
    /// # Errors
    /// [`Error::Refused`] with the reason, or the session has ended.
    pub async fn interact(&self, placement: &str, verb: Option<&str>) -> Result<Interacted, Error> {
        let interact =
            proto::Interact { placement: placement.into(), verb: verb.unwrap_or_default().into() };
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
            broadcast::error::RecvError::Closed => self.ending(),
        })
    }

    /// Leaves the game, and waits briefly for the gateway to confirm it.
    pub async fn leave(self) {
        let is_connected = self.view.borrow().is_connected;
        let Self { steer, requests, driver, .. } = self;
        drop((steer, requests));
        if !is_connected {
            driver.abort();
        }
        let _ = driver.await;
    }

    async fn request(&self, action: Action) -> Result<Outcome, Error> {
        let (answer, answered) = oneshot::channel();
        self.requests.send((action, answer)).await.map_err(|_| self.ending())?;
        answered.await.map_err(|_| self.ending())
    }

    fn extrapolate(&self, find: impl FnOnce(&Replica) -> Option<&PlayerView>) -> Option<Vec3> {
        let view = self.view.borrow();
        let elapsed_ms = view.frame_received.elapsed().as_secs_f64() * 1000.0;
        let ticks = if view.is_connected {
            elapsed_ms / f64::from(view.replica.zone().space.tick_ms)
        } else {
            0.0
        };
        Some(view.replica.position(find(&view.replica)?, view.replica.tick() as f64 + ticks))
    }

    fn ending(&self) -> Error {
        self.view
            .borrow()
            .ending
            .clone()
            .unwrap_or_else(|| Error::Disconnected("the client has stopped".into()))
    }
}

fn refusal(outcome: Outcome) -> Error {
    match outcome {
        Outcome::Refused(reason) => Error::Refused(reason),
        _ => Error::Protocol("a reply does not fit its request".into()),
    }
}
