use std::sync::Arc;
use std::time::Duration;

use ractor::{ActorCell, ActorId, ActorRef, ActorRuntime, ActorStatus, SpawnErr};
use tokio::sync::{OwnedSemaphorePermit, oneshot};
use zoned_ids::Name;
use zoned_objects::Refusal;
use zoned_store::Login;
use zoned_telemetry::Span;
use zoned_zone::{Account, Action, AdminRequest, Input, Intent, Levels, Outcome, Scene, SessionId};

use super::actor::ZoneActor;
use super::message::Message;
use super::shared::{Shared, ZoneError};
use super::sink::{Delivery, SessionSink};
use crate::ending::Ending;
use crate::host::Host;
use crate::lifecycle::Move;

/// The way to reach a running zone.
#[derive(Clone)]
pub struct ZoneHandle {
    actor: ActorRef<Message>,
    shared: Arc<Shared>,
}

/// A player's end of its stay in a zone. When it is dropped, the avatar waits for a resume.
pub struct Session {
    id: SessionId,
    zone: ZoneHandle,
}

impl ZoneHandle {
    /// Starts a zone on the current runtime, without waiting for it.
    pub(crate) fn spawn(
        name: Name,
        host: &Arc<Host>,
        supervisor: ActorCell,
    ) -> Result<Self, SpawnErr> {
        let shared = Arc::new(Shared::new(name, host.levels(), host.load.clone()));
        let zone = ZoneActor::new(host.clone(), shared.clone());
        // Unnamed, because ractor's registry of names is shared by the whole process.
        let (actor, _) = ActorRuntime::spawn_linked_instant(None, zone, (), supervisor)?;
        Ok(Self { actor, shared })
    }

    /// The zone's name.
    pub fn name(&self) -> &str {
        self.shared.name()
    }

    /// The content of this run.
    pub fn levels(&self) -> &Arc<Levels> {
        self.shared.levels()
    }

    /// How many players it had at its last step.
    pub fn player_count(&self) -> u32 {
        self.shared.player_count()
    }

    /// Brings a player in. `outlet` must not block; it gets documents and a frame first if all goes well.
    ///
    /// # Errors
    /// The zone is overloaded.
    pub fn join(
        &self,
        login: Login,
        account: Account,
        takes_patches: bool,
        outlet: impl Fn(Delivery) + Send + Sync + 'static,
    ) -> Result<Session, ZoneError> {
        let permit = self.shared.permit()?;
        let id = self.shared.new_session();
        let sink = SessionSink::new(self.shared.clone(), takes_patches, Box::new(outlet));
        self.send(Message::Join { session: id, login, account, sink, permit });
        Ok(Session { id, zone: self.clone() })
    }

    /// The mean and the longest of its latest ticks, unless it is asleep.
    pub fn tick_times(&self) -> Option<(Duration, Duration)> {
        self.shared.ticks().mean_and_max()
    }

    /// Waits until the zone has been claimed and loaded.
    ///
    /// # Errors
    /// It has stopped.
    pub async fn started(&self) -> Result<(), ZoneError> {
        let (answer, answered) = oneshot::channel();
        self.send(Message::Probe(answer));
        answered.await.map_err(|_| self.shared.stopped())
    }

    /// Has the zone commit an operator's change. `None` means that its player is neither here nor
    /// entering.
    ///
    /// # Errors
    /// The zone is overloaded or has stopped, or the player is between zones.
    pub async fn admin(
        &self,
        request: AdminRequest,
        span: Span,
    ) -> Result<Option<Outcome>, ZoneError> {
        match self.ask(|answer, permit| Message::Admin { request, span, answer, permit }).await? {
            Some(Err(Refusal::NotInWorld)) => Err(ZoneError::PlayerInTransit),
            outcome => Ok(outcome),
        }
    }

    /// Takes a player out and closes their session with `message`. Says whether they were here.
    ///
    /// # Errors
    /// The zone is overloaded or has stopped, or the player is between zones.
    pub async fn kick(&self, player: String, message: String) -> Result<bool, ZoneError> {
        let kick = |answer, _permit| Message::Kick { player, message, answer, _permit };
        self.ask(kick).await?.ok_or(ZoneError::PlayerInTransit)
    }

    /// Reads the scene between two calls of the engine.
    ///
    /// # Errors
    /// The zone is overloaded or has stopped.
    pub async fn inspect<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Scene) -> T + Send + 'static,
    ) -> Result<T, ZoneError> {
        let inspect = |answer: oneshot::Sender<T>, _permit| Message::Inspect {
            read: Box::new(|scene| drop(answer.send(read(scene)))),
            _permit,
        };
        self.ask(inspect).await
    }

    /// Moves the zone to the best other node, or leaves it in the store if there is none. Says
    /// whether it went; if not it runs on, or had stopped anyway.
    pub async fn hand_over(&self) -> bool {
        self.depart(Move::Away).await
    }

    /// Like [`ZoneHandle::hand_over`], to the node of this incarnation if that takes zones.
    pub async fn hand_to(&self, incarnation: u64) -> bool {
        self.depart(Move::To(incarnation)).await
    }

    pub(crate) async fn depart(&self, to: Move) -> bool {
        let (done, ended) = oneshot::channel();
        self.send(Message::HandOver(to, done));
        let _ = ended.await;
        let has_gone = matches!(self.ending(), Some(Ending::Departed(_)));
        if has_gone {
            let _ = self.actor.wait(None).await;
        }
        has_gone
    }

    pub(crate) fn actor_id(&self) -> ActorId {
        self.actor.get_id()
    }

    /// A panic leaves none.
    pub(crate) fn ending(&self) -> Option<&Ending> {
        self.shared.ending().map(Arc::as_ref)
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.actor.get_status() == ActorStatus::Stopped
    }

    async fn ask<T>(
        &self,
        message: impl FnOnce(oneshot::Sender<T>, OwnedSemaphorePermit) -> Message,
    ) -> Result<T, ZoneError> {
        let (answer, answered) = oneshot::channel();
        self.send(message(answer, self.shared.permit()?));
        answered.await.map_err(|_| self.shared.stopped())
    }

    /// A stopped zone drops the message, and its sink or channel tells the sender.
    fn send(&self, message: Message) {
        drop(self.actor.cast(message));
    }
}

impl Session {
    /// Changes how the player moves. A place in a `zone` other than this one stops the player.
    ///
    /// # Errors
    /// The zone is overloaded.
    pub fn steer(&self, number: u32, zone: &str, intent: Intent) -> Result<(), ZoneError> {
        let is_elsewhere = matches!(intent, Intent::Target(_) | Intent::Report { .. })
            && !zone.is_empty()
            && zone != self.zone.name();
        let intent = if is_elsewhere { Intent::Stop } else { intent };
        self.input(Input::Steer { session: self.id, number, intent })
    }

    /// Asks for something. The reply comes through the outlet, and ends `span`.
    ///
    /// # Errors
    /// The zone is overloaded.
    pub fn request(
        &self,
        number: u32,
        zone: String,
        action: Action,
        span: Span,
    ) -> Result<(), ZoneError> {
        let permit = self.zone.shared.permit()?;
        if span.is_recording() {
            span.set("zoned.zone", self.zone.name());
            self.zone.send(Message::Trace(self.id, number, span));
        }
        self.zone.send(Message::Input(
            Input::Request { session: self.id, number, zone, action },
            Some(permit),
        ));
        Ok(())
    }

    /// Says that the client has applied the frame of `tick`.
    ///
    /// # Errors
    /// The zone is overloaded.
    pub fn acknowledge(&self, tick: u64) -> Result<(), ZoneError> {
        self.zone.shared.add_ack(self.id, tick)
    }

    /// Passes a message to the game's code.
    ///
    /// # Errors
    /// The zone is overloaded.
    pub fn message(&self, kind: String, payload: Vec<u8>) -> Result<(), ZoneError> {
        self.input(Input::Game { session: self.id, kind, payload })
    }

    /// Takes the player out of the zone at once.
    pub fn leave(self) {
        self.zone.send(Message::Leave(self.id));
    }

    fn input(&self, input: Input) -> Result<(), ZoneError> {
        self.zone.send(Message::Input(input, Some(self.zone.shared.permit()?)));
        Ok(())
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.zone.send(Message::Disconnect(self.id));
    }
}
