//! Who is in which party.
//!
//! Each member's own value repeats the whole list. A zone that checks one player's membership in a
//! commit has thereby checked who else is in the party. That value also has the player's
//! invitations, so their zone hears of a new one.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use zoned_ids::PartyChange;

use crate::backend::Durability;
use crate::kinds::{MEMBER_GROUPS, ROSTER_GROUPS};
use crate::rules::{Step, values};
use crate::transaction::transact;
use crate::value::{decode_or_default, encode};
use crate::{Damage, RecordGroup, Result, Store, StoreError, ValueKey, VersionedValue};

/// The most players in one party.
pub const MAX_MEMBERS: usize = 64;

/// The most invitations that one player holds.
const MAX_INVITATIONS: usize = 16;

/// How long an invitation can be accepted.
const INVITATION_MS: u64 = 10 * 60 * 1000;

/// Why a party was not changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PartyRefusal {
    /// It would have too many members.
    #[error("a party has at most {MAX_MEMBERS} members")]
    Full,
    /// It has no members, so nobody can be invited.
    #[error("the party has no members")]
    Empty,
    /// The player holds too many invitations.
    #[error("a player holds at most {MAX_INVITATIONS} invitations")]
    TooManyInvitations,
    /// The invitation was never made, has expired or was withdrawn, or its party is disbanded.
    #[error("the player has no invitation to the party")]
    NotInvited,
}

/// A party's members after a change.
pub type Changed = std::result::Result<BTreeSet<String>, PartyRefusal>;

/// A party as a player's value, or the party's own, holds it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Roster {
    /// The party's name. A player in none has no name here, and no members.
    pub party: Option<String>,
    /// In order of name.
    pub members: BTreeSet<String>,
    /// The parties that have invited the player, each with the Unix milliseconds when that expires.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub invitations: BTreeMap<String, u64>,
    #[serde(flatten)]
    unknown: serde_json::Map<String, serde_json::Value>,
}

/// The value that says which party `player` is in.
pub fn membership_key(player: &str) -> ValueKey {
    key(MEMBER_GROUPS, player)
}

pub(crate) fn party_key(party: &str) -> ValueKey {
    key(ROSTER_GROUPS, party)
}

fn key(kind: &str, owner: &str) -> ValueKey {
    ValueKey {
        group: RecordGroup { kind: kind.into(), owner: owner.into(), map: String::new() },
        name: "party".into(),
    }
}

/// Reads the party of `player`.
///
/// # Errors
/// The store failed, or holds something unreadable.
pub async fn of(store: &Store, player: &str) -> Result<Roster> {
    read_one(store, membership_key(player)).await
}

/// Reads the party of this name. One that does not exist has no members.
///
/// # Errors
/// As for [`of`].
pub async fn named(store: &Store, party: &str) -> Result<Roster> {
    read_one(store, party_key(party)).await
}

async fn read_one(store: &Store, key: ValueKey) -> Result<Roster> {
    readable(&key, &store.read(std::slice::from_ref(&key)).await?[0])
}

/// Changes `party` in one step. A party that is left without members is soon deleted.
///
/// # Errors
/// The store failed, or holds something unreadable. Calling again is safe.
pub async fn change(store: &Store, party: &str, change: &PartyChange) -> Result<Changed> {
    let attempt = async || {
        let mut step = store.world.step(Durability::Counted);
        if matches!(change, PartyChange::Remove(_)) || change.players().is_empty() {
            step.tx.allow_when_full();
        }
        Ok(transact!(step.tx, try_change(&mut step, party, change).await?))
    };
    match attempt().await {
        Err(doubt @ StoreError::InDoubt(_)) => attempt().await.map_err(|_| doubt),
        outcome => outcome,
    }
}

/// Takes `player` out of their party, if they are in one.
///
/// # Errors
/// As for [`change`].
pub async fn leave(store: &Store, player: &str) -> Result<()> {
    while let Some(party) = of(store, player).await?.party {
        change(store, &party, &PartyChange::Remove(vec![player.into()])).await.map(drop)?;
    }
    Ok(())
}

async fn try_change(step: &mut Step<'_>, party: &str, change: &PartyChange) -> Result<Changed> {
    let named = BTreeSet::from_iter(change.players().iter().map(ToString::to_string));
    let mut rosters = Rosters::default();
    rosters
        .read(step, named.iter().map(|it| membership_key(it)).chain([party_key(party)]).collect())
        .await?;
    let before = rosters.get(&party_key(party)).members.clone();

    let members = match change {
        PartyChange::Set(_) => named.clone(),
        PartyChange::Add(_) => &before | &named,
        PartyChange::Remove(_) => &before - &named,
        PartyChange::Invite(player) | PartyChange::Accept(player) if before.contains(&**player) => {
            return Ok(Ok(before));
        }
        PartyChange::Invite(player) => return invite(step, rosters, party, player).await,
        PartyChange::Accept(player) => {
            let key = membership_key(player);
            let until_ms = rosters.get(&key).invitations.get(party).copied().unwrap_or(0);
            if before.is_empty() || until_ms <= values::now_ms(step, &key).await? {
                return Ok(Err(PartyRefusal::NotInvited));
            }
            &before | &named
        }
    };
    if members.len() > MAX_MEMBERS {
        return Ok(Err(PartyRefusal::Full));
    }
    for player in &named {
        rosters.get(&membership_key(player)).invitations.remove(party);
    }
    regroup(step, &mut rosters, party, &members).await?;
    rosters.write(step).await.map(|()| Ok(members))
}

async fn invite(
    step: &mut Step<'_>,
    mut rosters: Rosters,
    party: &str,
    player: &str,
) -> Result<Changed> {
    let members = rosters.get(&party_key(party)).members.clone();
    let key = membership_key(player);
    let now_ms = values::now_ms(step, &key).await?;
    let invitations = &mut rosters.get(&key).invitations;
    invitations.retain(|_, until_ms| now_ms < *until_ms);
    invitations.insert(party.into(), now_ms + INVITATION_MS);
    if members.is_empty() {
        Ok(Err(PartyRefusal::Empty))
    } else if members.len() >= MAX_MEMBERS {
        Ok(Err(PartyRefusal::Full))
    } else if invitations.len() > MAX_INVITATIONS {
        Ok(Err(PartyRefusal::TooManyInvitations))
    } else {
        rosters.write(step).await.map(|()| Ok(members))
    }
}

/// Makes `members` the whole of `party`, and takes them out of any other.
async fn regroup(
    step: &mut Step<'_>,
    rosters: &mut Rosters,
    party: &str,
    members: &BTreeSet<String>,
) -> Result<()> {
    rosters.read(step, members.iter().map(|it| membership_key(it)).collect()).await?;
    let mut parties = BTreeSet::from([party.to_owned()]);
    parties.extend(members.iter().filter_map(|it| rosters.get(&membership_key(it)).party.clone()));
    rosters.read(step, parties.iter().map(|it| party_key(it)).collect()).await?;
    let mut affected = Vec::new();
    for name in &parties {
        affected.extend(rosters.get(&party_key(name)).members.iter().map(|it| membership_key(it)));
    }
    rosters.read(step, affected).await?;

    // A player whose value names a party that does not list them is out of it too.
    for (key, (_, roster)) in &mut rosters.0 {
        if key.group.kind == MEMBER_GROUPS
            && roster.party.take_if(|it| parties.contains(it)).is_some()
        {
            roster.members.clear();
        }
    }
    for name in parties {
        let before = &rosters.get(&party_key(&name)).members;
        let list = if name == party { members.clone() } else { before - members };
        for key in list.iter().map(|it| membership_key(it)).chain([party_key(&name)]) {
            let roster = rosters.get(&key);
            roster.party = Some(name.clone());
            roster.members.clone_from(&list);
        }
    }
    Ok(())
}

/// The rosters that a change has read, each as it is stored and as it will be.
#[derive(Default)]
struct Rosters(BTreeMap<ValueKey, (Roster, Roster)>);

impl Rosters {
    async fn read(&mut self, step: &mut Step<'_>, mut keys: Vec<ValueKey>) -> Result<()> {
        keys.retain(|it| !self.0.contains_key(it));
        values::fetch(step, &keys).await?;
        for key in keys {
            let roster = readable(&key, &values::get(step, &key).await?)?;
            self.0.insert(key, (roster.clone(), roster));
        }
        Ok(())
    }

    fn get(&mut self, key: &ValueKey) -> &mut Roster {
        &mut self.0.get_mut(key).expect("it has been read").1
    }

    async fn write(self, step: &mut Step<'_>) -> Result<()> {
        for (key, (before, after)) in self.0 {
            if after != before {
                values::write(step, &key, &encode(&after)).await?;
                values::invalidate(step, &key);
            }
        }
        Ok(())
    }
}

fn readable(key: &ValueKey, stored: &VersionedValue) -> Result<Roster> {
    decode_or_default(stored).map_err(|it| Damage::Party(key.group.owner.clone(), it.into()).into())
}
