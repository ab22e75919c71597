//! Lets a character into a zone.

use std::collections::BTreeMap;

use futures_util::future::{join, join_all};
use zoned_ids::Revision;
use zoned_objects::Owner;
use zoned_store::value::{decode, decode_or_default};
use zoned_store::{Entered, Entry, Login, parties};
use zoned_zone::{Account, Arrival, Fact, Key, Membership, SessionId, Value, WatchKey};

use super::error::{AdmissionError, ReadError};
use super::zone_store::{ZoneStore, records};
use super::{items, stored};

impl ZoneStore {
    /// Claims a character, then loads its records. In that order, any commit of an earlier session
    /// is either in what is loaded or fenced.
    ///
    /// # Errors
    /// Why the player stays out.
    pub async fn admit(
        &self,
        session: SessionId,
        login: &Login,
    ) -> Result<Arrival, AdmissionError> {
        let mut room = stored::room(&self.world, &self.fence.zone, &[]);
        if let Some(room) = room.as_mut().filter(|it| it.overflows) {
            room.party.extend(parties::of(&self.store, &login.player).await?.members);
        }
        let admitting = async {
            let mut arrival = [self.enter(session, &Login { room, ..login.clone() }).await?];
            self.load_records(&mut arrival).await.map(|()| arrival)
        };
        let admitted = admitting.await.map(|[arrival]| arrival);
        if let Err(AdmissionError::Unreadable(error)) = &admitted {
            tracing::error!(player = login.player, "{error}");
        }
        admitted
    }

    /// Admits as many as it can of the players whom a handover brings. They have reservations,
    /// and their records are loaded in one go. Whoever is left out joins by themselves.
    pub(crate) async fn admit_all(&self, logins: &[(SessionId, Login)]) -> Vec<Arrival> {
        let entered = join_all(logins.iter().map(|(session, login)| self.enter(*session, login)));
        let mut arrivals: Vec<_> = entered.await.into_iter().flatten().collect();
        self.load_records(&mut arrivals).await.map(|()| arrivals).unwrap_or_default()
    }

    /// The arrival has no account, items, party or records yet.
    async fn enter(&self, session: SessionId, login: &Login) -> Result<Arrival, AdmissionError> {
        let entered = accept(self.store.enter(&self.fence, login).await?)?;
        // A reply that cannot be read must not be forgotten: the store would still find it.
        let answers = entered.replies.iter().filter_map(|reply| {
            let number = reply.number_in(&login.id)?;
            Some(decode(&reply.value).map(|reply: stored::Reply| (number, reply.done)))
        });
        let position =
            entered.position.as_ref().and_then(|bytes| decode::<stored::Position>(bytes).ok());
        Ok(Arrival {
            session,
            player: login.player.as_str().into(),
            account: Account::default(),
            login: login.id.as_str().into(),
            fence: entered.fence,
            character: decode_or_default(&entered.character).map_err(ReadError::Character)?,
            items: Vec::new(),
            revision: Revision(entered.character.revision),
            position: position.map(|position| position.at.into()),
            state: entered.state.into(),
            membership: Membership::default(),
            membership_revision: Revision::default(),
            records: Vec::new(),
            answers: answers.collect::<Result<_, _>>().map_err(ReadError::Reply)?,
        })
    }

    /// Loads the arrivals' items and parties, and then their own and their parties' records.
    async fn load_records(&self, arrivals: &mut [Arrival]) -> Result<(), AdmissionError> {
        let watch_keys: Vec<_> =
            arrivals.iter().map(|it| WatchKey::Membership(it.player.clone())).collect();
        let bags = join_all(arrivals.iter().map(|it| items::load(&self.store, &it.player)));
        let (facts, bags) = join(self.load(&watch_keys), bags).await;
        let mut memberships =
            BTreeMap::from_iter(facts??.into_iter().map(|it| (it.key.clone(), it)));
        for (arrival, items) in arrivals.iter_mut().zip(bags) {
            arrival.items = items??;
            if let Some(Fact { revision, value: Value::Membership(membership), .. }) =
                memberships.remove(&Key::Membership(arrival.player.clone()))
            {
                arrival.membership = membership;
                arrival.membership_revision = revision;
            }
        }

        let owners = |Arrival { player, membership, .. }: &Arrival| {
            [
                Owner::Player(player.clone()),
                Owner::party_of(player, membership.party.as_ref().map(|it| &it.name)),
            ]
        };
        let mut groups: BTreeMap<_, _> =
            arrivals.iter().flat_map(owners).map(|it| (it, Vec::new())).collect();
        let watch_keys: Vec<_> = groups.keys().cloned().map(WatchKey::Records).collect();
        for (key, record) in records(self.load(&watch_keys).await??) {
            groups.entry(key.owner.clone()).or_default().push((key, record));
        }
        for arrival in arrivals {
            arrival.records = owners(arrival).iter().flat_map(|it| groups[it].clone()).collect();
        }
        Ok(())
    }
}

fn accept(entry: Entry) -> Result<Entered, AdmissionError> {
    match entry {
        Entry::Entered(entered) => Ok(entered),
        Entry::Superseded => Err(AdmissionError::TakenOver),
        Entry::Erased => Err(AdmissionError::Erased),
        Entry::Reconnected => Err(AdmissionError::Reconnected),
        Entry::Barred(refusal) => Err(AdmissionError::Refused(refusal)),
        Entry::Elsewhere => Err(AdmissionError::Elsewhere),
        Entry::ZoneFenced => Err(AdmissionError::ZoneFenced),
    }
}
