//! A zone's dealings with the admin API.

use tokio::sync::{OwnedSemaphorePermit, oneshot};
use zoned_objects::{Name, Refusal};
use zoned_store::value::decode;
use zoned_store::{Commit, Committed, Fence, Request, ZoneFence};
use zoned_telemetry::Span;
use zoned_zone::{AdminCall, Done, Input, Order, Outcome, Scene};

use crate::running::Running;
use crate::zone_actor::Message;
use crate::{Delivery, Host, ZoneHandle, stored};

/// A change that an operator asks for.
#[derive(Clone, Debug)]
pub struct Commission {
    /// Makes a retry harmless.
    pub request_id: Name,
    /// The actor.
    pub player: Option<Name>,
    /// What to do.
    pub order: Order,
    /// What its commit is traced under.
    pub span: Span,
}

pub(crate) enum Visit {
    Order(Commission, oneshot::Sender<Option<Outcome>>),
    /// Of this player, with these words. The answer is `None` while their connection is on its way here.
    Kick(String, String, oneshot::Sender<Option<bool>>),
    Look(Box<dyn FnOnce(&Scene) + Send>),
}

/// An error means that the zone is overloaded, has stopped or is in flux. Asking again is safe.
#[allow(clippy::missing_errors_doc, reason = "said above, for all")]
impl ZoneHandle {
    /// Has the zone commit a change. `None` means that the actor is neither here nor entering.
    pub async fn order(&self, commission: Commission) -> Result<Option<Outcome>, String> {
        match self.visit(|answer| Visit::Order(commission, answer)).await? {
            Some(Err(Refusal::NotInWorld)) => Err(BETWEEN.into()),
            outcome => Ok(outcome),
        }
    }

    /// Takes a player out and closes their session with `message`. Says whether they were here.
    pub async fn kick(&self, player: String, message: String) -> Result<bool, String> {
        self.visit(|answer| Visit::Kick(player, message, answer))
            .await?
            .ok_or_else(|| BETWEEN.into())
    }

    /// Reads the scene between two steps.
    pub async fn look<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Scene) -> T + Send + 'static,
    ) -> Result<T, String> {
        self.visit(|answer| Visit::Look(Box::new(|scene| drop(answer.send(read(scene)))))).await
    }

    async fn visit<T>(&self, visit: impl FnOnce(oneshot::Sender<T>) -> Visit) -> Result<T, String> {
        let (answer, answered) = oneshot::channel();
        self.send(Message::Visit(visit(answer), self.admit()?));
        answered.await.map_err(|_| self.shared.why_ended())
    }
}

const BETWEEN: &str = "the player is between zones";

impl Running {
    pub(crate) fn receive(&mut self, visit: Visit, permit: OwnedSemaphorePermit) {
        match visit {
            Visit::Order(Commission { player: Some(player), .. }, answer)
                if self.guests.sessions_of(&player).is_empty() =>
            {
                drop(answer.send(None));
            }
            Visit::Order(Commission { request_id, player, order, span }, answer) => {
                self.last_admin_call += 1;
                self.admin_calls.insert(self.last_admin_call, answer);
                self.traces.follow_order(self.last_admin_call, &request_id, span);
                let call = AdminCall { number: self.last_admin_call, request_id, player };
                self.push(Input::Admin(call, order), Some(permit));
            }
            Visit::Kick(player, _, answer)
                if self.guests.expected().any(|(_, it)| it == player) =>
            {
                _ = answer.send(None)
            }
            Visit::Kick(player, message, answer) => {
                let sessions = self.guests.sessions_of(&player);
                for &session in &sessions {
                    self.guests.remove(session, Some(Delivery::Closed("kicked", message.clone())));
                    self.push(Input::Leave(session), None);
                }
                _ = answer.send(Some(!sessions.is_empty()));
            }
            Visit::Look(read) => read(self.zone.view()),
        }
    }
}

impl Host {
    /// What an operator's request did in `zone`, if the store remembers it. A zone decides a retry
    /// anew, and may refuse it just because its first attempt worked.
    ///
    /// # Errors
    /// The store failed.
    pub async fn earlier_answer(
        &self,
        zone: &str,
        request_id: &str,
    ) -> zoned_store::Result<Option<Done>> {
        // A commit looks for its request before it looks at the fence, and no claim has epoch 0.
        let zone = Some(ZoneFence { zone: zone.into(), fence: Fence { epoch: 0, token: 1 } });
        let probe =
            Commit { zone, request: Request::Admin(request_id.into()), ..Commit::default() };
        Ok(match self.store.commit(&probe).await? {
            Committed::Repeated(reply) => decode::<stored::Reply>(&reply).ok().map(|it| it.done),
            _ => None,
        })
    }
}
