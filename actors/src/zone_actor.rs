use std::sync::Arc;

use ractor::{Actor, ActorProcessingErr, ActorRef};
use tokio::sync::{OwnedSemaphorePermit, oneshot};
use zoned_store::Login;
use zoned_telemetry::Span;
use zoned_zone::{Input, SessionId};

use crate::departure::Move;
use crate::handle::Shared;
use crate::operators::Visit;
use crate::running::Running;
use crate::seat::Seat;
use crate::{Barred, Ending, Host, opening};

pub(crate) struct ZoneActor {
    pub(crate) host: Arc<Host>,
    pub(crate) shared: Arc<Shared>,
}

/// Those without a permit answer something that had one, come from the zone's own timers, or have a
/// sender that waits for the answer.
pub(crate) enum Message {
    Join {
        session: SessionId,
        login: Login,
        seat: Seat,
        permit: OwnedSemaphorePermit,
    },
    Leave(SessionId),
    /// The session has ended, and its client may come back.
    Disconnect(SessionId),
    Visit(Visit, OwnedSemaphorePermit),
    /// Comes just before the request of this number, if that is being traced.
    Trace(SessionId, u32, Span),
    Input(Input, Option<OwnedSemaphorePermit>),
    Barred(SessionId, Barred),
    /// From the timer of this number. Only the latest counts.
    Tick(u64),
    /// Time to see whether the zone has been empty for long enough.
    Review,
    Checkpointed(u64),
    Probe(oneshot::Sender<()>),
    /// The sender is dropped when the attempt is over.
    HandOver(Move, oneshot::Sender<()>),
    /// The zone cannot go on.
    Abandon(String),
}

pub(crate) enum Lifecycle {
    /// Messages wait in the mailbox meanwhile.
    Loading,
    Running(Box<Running>),
    Ended,
}

impl Actor for ZoneActor {
    type Msg = Message;
    type State = Lifecycle;
    type Arguments = ();

    async fn pre_start(
        &self,
        _: ActorRef<Message>,
        (): (),
    ) -> Result<Lifecycle, ActorProcessingErr> {
        Ok(Lifecycle::Loading)
    }

    /// Loading happens here because `pre_start` would hold up the supervisor.
    async fn post_start(
        &self,
        myself: ActorRef<Message>,
        state: &mut Lifecycle,
    ) -> Result<(), ActorProcessingErr> {
        match opening::open(myself.clone(), self.host.clone(), self.shared.clone()).await {
            Ok(running) => *state = Lifecycle::Running(Box::new(running)),
            Err(ending) => self.end(&myself, ending, state),
        }
        Ok(())
    }

    async fn handle(
        &self,
        myself: ActorRef<Message>,
        message: Message,
        state: &mut Lifecycle,
    ) -> Result<(), ActorProcessingErr> {
        if let Lifecycle::Running(running) = state
            && let Err(ending) = running.take(message).await
        {
            self.end(&myself, ending, state);
        }
        Ok(())
    }
}

impl ZoneActor {
    /// The ending is set first, since the seats tell it as they are dropped.
    fn end(&self, myself: &ActorRef<Message>, ending: Ending, state: &mut Lifecycle) {
        myself.stop(Some(self.shared.ending.get_or_init(|| ending).why().to_owned()));
        *state = Lifecycle::Ended;
    }
}
