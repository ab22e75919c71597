//! Lets a character into a zone.

use zoned_objects::{Name, Owner, Revision};
use zoned_store::value::{decode, decode_or_default};
use zoned_store::{Barrier, Entry, Login, StoreError, parties};
use zoned_zone::{Arrival, CharacterFence, Fact, SessionId, Topic, Value};

use crate::ledger::{FENCED, records};
use crate::{Ledger, stored};

/// Why a player did not get in.
#[derive(Debug)]
pub enum Barred {
    /// Another attempt may do better.
    ForNow(String),
    /// With a reason and a message for the client.
    ForGood(&'static str, String),
    /// The zone cannot go on.
    ZoneEnds(String),
}

impl Ledger {
    /// Claims a character, then loads its records. In that order, any commit of an earlier session
    /// is either in what is loaded or fenced.
    ///
    /// # Errors
    /// Why the player stays out.
    pub async fn admit(&self, session: SessionId, login: &Login) -> Result<Arrival, Barred> {
        let for_now = |error: StoreError| Barred::ForNow(error.to_string());
        let unreadable = |message: String| {
            tracing::error!(player = login.player, "{message}");
            Barred::ForGood("unreadable_state", message)
        };
        let mut room = stored::room(&self.world, &self.fence.zone, &[]);
        if let Some(room) = room.as_mut().filter(|it| it.overflows) {
            room.party
                .extend(parties::of(&*self.store, &login.player).await.map_err(for_now)?.members);
        }
        let entered = match self
            .store
            .enter(&self.fence, &Login { room, ..login.clone() })
            .await
            .map_err(for_now)?
        {
            Entry::Entered(entered) => entered,
            Entry::Superseded => return Err(Barred::taken_over()),
            Entry::Reconnected => {
                let message = "the login has been resumed on another connection";
                return Err(Barred::ForGood("unavailable", message.into()));
            }
            Entry::Barred(barrier @ (Barrier::ZoneFull | Barrier::ClusterFull)) => {
                return Err(Barred::ForGood("zone_full", barrier.to_string()));
            }
            Entry::Barred(barrier) => return Err(Barred::ForNow(barrier.to_string())),
            Entry::Elsewhere => {
                return Err(Barred::ForNow("the character is in another zone".into()));
            }
            Entry::ZoneFenced => return Err(Barred::ZoneEnds(FENCED.into())),
        };
        let player = Name::from(&*login.player);
        let mut membership = self
            .load(&[Topic::Membership(player.clone())])
            .await
            .map_err(for_now)?
            .map_err(unreadable)?;
        let (membership, party) = match membership.pop() {
            Some(Fact { revision, value: Value::Membership(party), .. }) => (revision, party),
            _ => (Revision::default(), None),
        };
        let owners = [
            Owner::Player(player.clone()),
            Owner::party_of(&player, party.as_ref().map(|it| &it.name)),
        ];
        let facts =
            self.load(&owners.map(Topic::Records)).await.map_err(for_now)?.map_err(unreadable)?;

        // A reply that cannot be read must not be forgotten: the store would still find it.
        let answers = entered.replies.iter().filter_map(|reply| {
            let number = reply.number_in(&login.id)?;
            Some(decode(&reply.value).map(|reply: stored::Reply| (number, reply.done)))
        });
        let position =
            entered.position.as_ref().and_then(|bytes| decode::<stored::Position>(bytes).ok());
        Ok(Arrival {
            session,
            player,
            login: login.id.as_str().into(),
            fence: CharacterFence { epoch: entered.fence.epoch, token: entered.fence.token },
            character: decode_or_default(&entered.character)
                .map_err(|fault| unreadable(format!("the stored character {fault}")))?,
            revision: Revision(entered.character.revision),
            position: position.map(|position| position.at.into()),
            state: entered.state.into(),
            party,
            membership,
            records: records(facts),
            answers: answers
                .collect::<Result<_, _>>()
                .map_err(|fault| unreadable(format!("a stored reply {fault}")))?,
        })
    }
}

impl Barred {
    pub(crate) fn taken_over() -> Self {
        Self::ForGood("taken_over", "the player has logged in elsewhere".into())
    }
}
