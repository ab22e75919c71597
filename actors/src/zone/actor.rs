use std::sync::Arc;

use ractor::{Actor, ActorProcessingErr, ActorRef};

use super::driver::Driver;
use super::message::Message;
use super::opening;
use super::shared::Shared;
use crate::ending::Ending;
use crate::host::Host;

pub(super) struct ZoneActor {
    host: Arc<Host>,
    shared: Arc<Shared>,
}

/// There is no driver before the zone has been loaded, or after it has ended.
type State = Option<Box<Driver>>;

impl ZoneActor {
    pub(super) fn new(host: Arc<Host>, shared: Arc<Shared>) -> Self {
        Self { host, shared }
    }

    async fn start(&self, myself: &ActorRef<Message>, state: &mut State) -> Result<(), Ending> {
        let loaded = opening::open(&self.host, &self.shared).await?;
        let driver = Driver::new(myself.clone(), self.host.clone(), self.shared.clone(), loaded);
        state.insert(Box::new(driver)).run_actions().await
    }

    /// The ending is set first, since the sessions' sinks tell it as they are dropped.
    fn end(&self, myself: &ActorRef<Message>, ending: Ending, state: &mut State) {
        self.shared.set_ending(ending);
        myself.stop(None);
        *state = None;
    }
}

impl Actor for ZoneActor {
    type Msg = Message;
    type State = State;
    type Arguments = ();

    async fn pre_start(&self, _: ActorRef<Message>, (): ()) -> Result<State, ActorProcessingErr> {
        Ok(None)
    }

    /// Loading happens here, because the supervisor hears of no panic in `pre_start`. Messages wait
    /// in the mailbox meanwhile.
    async fn post_start(
        &self,
        myself: ActorRef<Message>,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        if let Err(ending) = self.start(&myself, state).await {
            self.end(&myself, ending, state);
        }
        Ok(())
    }

    async fn handle(
        &self,
        myself: ActorRef<Message>,
        message: Message,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        if let Some(driver) = state
            && let Err(ending) = driver.handle(message).await
        {
            self.end(&myself, ending, state);
        }
        Ok(())
    }
}
