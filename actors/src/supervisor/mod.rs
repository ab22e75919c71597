//! Starts zones on demand, and limits their restarts.

mod crashes;

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use ractor::{Actor, ActorCell, ActorProcessingErr, ActorRef, SpawnErr, SupervisionEvent};
use zoned_ids::Name;

use self::crashes::{Crashes, Verdict};
use crate::ending::{Crash, Ending};
use crate::host::{Host, Recording};
use crate::lifecycle::Move;
use crate::zone::{ZoneError, ZoneHandle, count_stop};

/// Starts a node's zones on demand, and outlives their crashes.
///
/// A zone that has ended is forgotten. Its sessions are detached and join again, which starts it
/// anew from the store: after a backoff if it crashed, and not at all if it keeps crashing.
///
/// Finding or starting a zone never waits for the zones' threads, which may all be busy.
#[derive(Clone)]
pub struct Supervisor {
    zones: Arc<Mutex<Zones>>,
    actor: ActorCell,
    runtime: tokio::runtime::Handle,
}

/// Why a zone was not started or restarted.
#[derive(Debug, thiserror::Error)]
pub enum SupervisorError {
    /// The node starts no more zones.
    #[error("the node is stopping")]
    Stopping,
    /// The zone's backoff has not passed.
    #[error("zone {0:?} is restarting after a crash")]
    BackingOff(Name),
    /// The store has yet to take the hung zone from this node.
    #[error("zone {0:?} has hung, and is moving to another node")]
    Hung(Name),
    /// Another start would only cost another thread.
    #[error("zone {0:?} is quarantined, because its game code keeps hanging")]
    KeepsHanging(Name),
    /// The zone was to restart, and runs on or had stopped anyway.
    #[error("zone {0:?} could not save a snapshot")]
    NoSnapshot(Name),
    /// The zone stopped before it had been loaded.
    #[error(transparent)]
    Zone(#[from] ZoneError),
    /// An actor did not start.
    #[error(transparent)]
    Spawn(#[from] SpawnErr),
}

struct Zones {
    host: Arc<Host>,
    running: BTreeMap<Name, ZoneHandle>,
    crashes: Crashes,
    is_closed: bool,
}

/// The parent of all zone actors, which hears when one ends.
struct SupervisorActor(Arc<Mutex<Zones>>);

impl Supervisor {
    /// Starts the supervisor. It and its zones run on the calling runtime.
    ///
    /// # Errors
    /// The actor did not start.
    pub async fn start(host: Arc<Host>) -> Result<Self, SupervisorError> {
        let zones =
            Zones { host, running: BTreeMap::new(), crashes: Crashes::default(), is_closed: false };
        let zones = Arc::new(Mutex::new(zones));
        let (actor, _) = Actor::spawn(None, SupervisorActor(zones.clone()), ()).await?;
        Ok(Self { zones, actor: actor.get_cell(), runtime: tokio::runtime::Handle::current() })
    }

    /// The zone `name`, which is started if it is not running. It takes messages while it loads.
    ///
    /// # Errors
    /// The node is stopping, or the zone has just crashed or hung.
    pub fn open(&self, name: &str) -> Result<ZoneHandle, SupervisorError> {
        let _on_zone_threads = self.runtime.enter();
        self.zones.lock().open(name.into(), &self.actor)
    }

    /// The running zones.
    pub fn zones(&self) -> Vec<ZoneHandle> {
        self.zones.lock().running.values().filter(|it| !it.has_ended()).cloned().collect()
    }

    /// Starts a running zone again on this node from a snapshot. Its players pause as in a handover.
    ///
    /// # Errors
    /// The store is away and the zone runs on, or it did not start again.
    pub async fn restart(&self, zone: &ZoneHandle) -> Result<ZoneHandle, SupervisorError> {
        if !zone.depart(Move::InPlace).await {
            return Err(SupervisorError::NoSnapshot(zone.name().into()));
        }
        let zone = self.open(zone.name())?;
        zone.started().await?;
        Ok(zone)
    }

    /// Restarts a zone, and returns a recording of its new run.
    ///
    /// # Errors
    /// As for [`Supervisor::restart`].
    pub async fn record(&self, zone: &ZoneHandle) -> Result<Recording, SupervisorError> {
        // A zone that is still starting would take the recorder for the run that is about to end.
        zone.started().await?;
        let host = self.zones.lock().host.clone();
        let recording = host.recordings.insert(zone.name().into());
        let restarted = self.restart(zone).await;
        drop(host.recordings.take(zone.name()));
        restarted.map(|_| recording)
    }

    /// Starts no more zones.
    pub fn close(&self) {
        self.zones.lock().is_closed = true;
    }
}

impl Actor for SupervisorActor {
    type Msg = ();
    type State = ();
    type Arguments = ();

    async fn pre_start(&self, _: ActorRef<()>, (): ()) -> Result<(), ActorProcessingErr> {
        Ok(())
    }

    /// By default a supervisor would stop with its first child.
    async fn handle_supervisor_evt(
        &self,
        _: ActorRef<()>,
        event: SupervisionEvent,
        (): &mut (),
    ) -> Result<(), ActorProcessingErr> {
        let (actor, crash) = match event {
            SupervisionEvent::ActorTerminated(actor, ..) => (actor, Crash::Killed),
            SupervisionEvent::ActorFailed(actor, panic) => (actor, Crash::Panic(panic.to_string())),
            _ => return Ok(()),
        };
        let mut zones = self.0.lock();
        let ended = zones.running.values().find(|it| it.actor_id() == actor.get_id()).cloned();
        if let Some(zone) = ended {
            zones.forget(&zone, zone.ending().unwrap_or(&Ending::Crashed(crash)));
        }
        Ok(())
    }
}

impl Zones {
    fn open(&mut self, name: Name, supervisor: &ActorCell) -> Result<ZoneHandle, SupervisorError> {
        if self.is_closed {
            return Err(SupervisorError::Stopping);
        }
        if let Some(zone) = self.running.get(&name).cloned() {
            // A caller who has waited for the zone to end may be here before the news of it.
            match zone.ending().filter(|_| zone.has_ended()) {
                Some(ending) => self.forget(&zone, ending),
                None => return Ok(zone),
            }
        }
        let Host { clock, watchdog, .. } = &*self.host;
        if self.crashes.is_backing_off(&name, clock.now_ms()) {
            return Err(SupervisorError::BackingOff(name));
        } else if watchdog.zones_to_give_up().iter().any(|it| **it == *name) {
            return Err(SupervisorError::Hung(name));
        } else if watchdog.keeps_hanging(&name, self.host.levels().world()) {
            let error = SupervisorError::KeepsHanging(name.clone());
            tracing::error!(zone = &*name, "{error}");
            self.quarantine(name);
            return Err(error);
        }
        let zone = ZoneHandle::spawn(name.clone(), &self.host, supervisor.clone())?;
        self.running.insert(name, zone.clone());
        Ok(zone)
    }

    fn forget(&mut self, zone: &ZoneHandle, ending: &Ending) {
        let name = zone.name();
        self.running.remove(name);
        if let Ok(map) = zone.levels().world().map_of(name) {
            count_stop(&map.id, ending);
        }
        match ending {
            Ending::Crashed(crash) => self.note_crash(name, crash),
            Ending::Hung(_) => tracing::error!(zone = name, "zone has hung: {ending}"),
            _ => tracing::info!(zone = name, "zone stopped: {ending}"),
        }
    }

    fn note_crash(&mut self, zone: &str, crash: &Crash) {
        let levels = self.host.levels();
        let rules = &levels.world().settings.hosting;
        match self.crashes.note(zone.into(), self.host.clock.now_ms(), rules) {
            Verdict::Restart { after_ms } => {
                tracing::error!(zone, "zone crashed, and may restart in {after_ms} ms: {crash}");
            }
            Verdict::Quarantine => {
                let length_ms = rules.quarantine_ms;
                tracing::error!(
                    zone,
                    "zone keeps crashing, and is quarantined for {length_ms} ms: {crash}"
                );
                self.quarantine(zone.into());
            }
        }
    }

    /// If the store is away the zone cannot start either, and afterwards it has a new budget.
    fn quarantine(&self, name: Name) {
        let host = self.host.clone();
        let length_ms = host.levels().world().settings.hosting.quarantine_ms;
        self.host
            .io
            .spawn(async move { host.store.quarantine(&name, &host.node, length_ms).await });
    }
}
