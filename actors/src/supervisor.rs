use std::collections::BTreeMap;
use std::sync::Arc;

use ractor::{Actor, ActorCell, ActorProcessingErr, ActorRef, SupervisionEvent};
use tokio::sync::oneshot;
use zoned_objects::Name;

use crate::handle::Shared;
use crate::zone_actor::{self, ZoneActor};
use crate::{Host, ZoneHandle};

const STOPPING: &str = "the node is stopping";

/// Starts a node's zones on demand, and outlives their crashes.
///
/// A zone that has ended is forgotten. Its sessions are detached and join again, which starts it
/// anew from the store. Each caller awaits its answer, which bounds the mailbox.
#[derive(Clone)]
pub struct Supervisor(ActorRef<Message>);

enum Message {
    Open(Name, oneshot::Sender<ZoneHandle>),
    List(oneshot::Sender<Vec<ZoneHandle>>),
    Close(oneshot::Sender<Vec<ZoneHandle>>),
}

struct SupervisorActor(Arc<Host>);

#[derive(Default)]
struct Zones {
    running: BTreeMap<Name, ZoneHandle>,
    is_closed: bool,
}

impl Supervisor {
    /// Starts the supervisor. It and its zones run on the calling runtime.
    ///
    /// # Errors
    /// The actor did not start.
    pub async fn start(host: Arc<Host>) -> Result<Self, String> {
        let spawned = Actor::spawn(None, SupervisorActor(host), ()).await;
        spawned.map(|(actor, _)| Self(actor)).map_err(|error| error.to_string())
    }

    /// The zone `name`, which is started if it is not running.
    ///
    /// # Errors
    /// The node is stopping.
    pub async fn open(&self, name: &str) -> Result<ZoneHandle, String> {
        self.ask(|answer| Message::Open(name.into(), answer)).await.ok_or_else(|| STOPPING.into())
    }

    /// The running zones.
    pub async fn zones(&self) -> Vec<ZoneHandle> {
        self.ask(Message::List).await.unwrap_or_default()
    }

    /// Has every zone save its players' positions and stop, and starts no more.
    pub async fn retire(&self) {
        let zones = self.ask(Message::Close).await.unwrap_or_default();
        for zone in &zones {
            zone.send(zone_actor::Message::Retire);
        }
        for zone in zones {
            let _ = zone.actor.wait(None).await;
        }
    }

    async fn ask<T>(&self, message: impl FnOnce(oneshot::Sender<T>) -> Message) -> Option<T> {
        let (answer, answered) = oneshot::channel();
        self.0.cast(message(answer)).ok()?;
        answered.await.ok()
    }
}

impl Actor for SupervisorActor {
    type Msg = Message;
    type State = Zones;
    type Arguments = ();

    async fn pre_start(&self, _: ActorRef<Message>, (): ()) -> Result<Zones, ActorProcessingErr> {
        Ok(Zones::default())
    }

    async fn handle(
        &self,
        myself: ActorRef<Message>,
        message: Message,
        zones: &mut Zones,
    ) -> Result<(), ActorProcessingErr> {
        match message {
            Message::Open(..) if zones.is_closed => {}
            Message::Open(name, answer) => {
                if !zones.running.contains_key(&name) {
                    zones
                        .running
                        .insert(name.clone(), self.spawn(name.clone(), myself.get_cell()).await?);
                }
                drop(answer.send(zones.running[&name].clone()));
            }
            Message::List(answer) => drop(answer.send(zones.running.values().cloned().collect())),
            Message::Close(answer) => {
                zones.is_closed = true;
                drop(answer.send(zones.running.values().cloned().collect()));
            }
        }
        Ok(())
    }

    /// By default a supervisor would stop with its first child.
    async fn handle_supervisor_evt(
        &self,
        _: ActorRef<Message>,
        event: SupervisionEvent,
        zones: &mut Zones,
    ) -> Result<(), ActorProcessingErr> {
        match event {
            SupervisionEvent::ActorTerminated(actor, _, why) => {
                tracing::info!(
                    zone = zones.forget(&actor).as_deref(),
                    "zone stopped: {}",
                    why.unwrap_or_default()
                );
            }
            SupervisionEvent::ActorFailed(actor, error) => {
                tracing::error!(zone = zones.forget(&actor).as_deref(), "zone crashed: {error}");
            }
            _ => {}
        }
        Ok(())
    }
}

impl SupervisorActor {
    async fn spawn(
        &self,
        name: Name,
        supervisor: ActorCell,
    ) -> Result<ZoneHandle, ActorProcessingErr> {
        let shared = Arc::new(Shared::new(name, self.0.load.clone()));
        let zone = ZoneActor { host: self.0.clone(), shared: shared.clone() };
        // Unnamed, because ractor's registry of names is shared by the whole process.
        let (actor, _) = Actor::spawn_linked(None, zone, (), supervisor).await?;
        Ok(ZoneHandle { actor, shared })
    }
}

impl Zones {
    fn forget(&mut self, actor: &ActorCell) -> Option<Name> {
        let mut ended =
            self.running.extract_if(.., |_, zone| zone.actor.get_id() == actor.get_id());
        ended.next().map(|(name, _)| name)
    }
}
