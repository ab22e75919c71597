//! Deletes a party that has no members, and keeps its receipts true.
//!
//! A receipt points to a record of the party that took a grant. Before that record is deleted, each
//! receipt gets a copy of it, as its `source`. So a party lists the players who hold its receipts,
//! and each of those lists the party, so that erasing a player finds every mention of the name.

use bytes::Bytes;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::keys::Owner;
use super::{PRESENT, Step, World, row, values};
use crate::backend::{Durability, Read};
use crate::kinds::{PARTY_GROUPS, ROSTER_GROUPS};
use crate::transaction::transact;
use crate::value::{decode, encode};
use crate::{RECEIPT_GROUPS, RecordGroup, Result, ValueKey};

/// The table of the parties that wait to be deleted, each with the revision of its empty roster.
const DISBANDED: &str = "disbanded";

/// As much of a receipt as the store reads.
#[derive(Deserialize)]
struct Receipt {
    party: Option<String>,
    source: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Roster {
    members: Vec<IgnoredAny>,
}

/// The party whose record a receipt still points to.
fn issuer(receipt: &[u8]) -> Option<String> {
    decode::<Receipt>(receipt).ok().filter(|it| it.source.is_none())?.party
}

/// Takes note of a value that is being written, if it is an empty roster or a party's receipt.
pub(super) fn note(step: &mut Step<'_>, key: &ValueKey, revision: u64, value: &[u8]) {
    let RecordGroup { kind, owner, .. } = &key.group;
    if kind == ROSTER_GROUPS && decode::<Roster>(value).is_ok_and(|it| it.members.is_empty()) {
        step.put(&step.keys.world(DISBANDED), owner, &[revision]);
        // No zone caches the game's own records, so they need not wait for a new party to inherit them.
        let records = crate::economy::game_record((PARTY_GROUPS, owner), "").group;
        step.tx.clear(&step.keys.group(&records));
    } else if kind == RECEIPT_GROUPS
        && let Some(party) = issuer(value)
    {
        step.tx.put(&step.keys.holders(&party), owner, PRESENT);
        step.tx.put(&step.keys.issuers(owner), &party, PRESENT);
    }
}

/// Takes a player's name off the parties' lists.
pub(super) async fn forget_holder(step: &mut Step<'_>, player: &str) -> Result<()> {
    let issuers = step.keys.issuers(player);
    for (party, _) in step.tx.get_all(&issuers).await? {
        step.tx.delete(&step.keys.holders(&party), player);
    }
    step.tx.clear(&issuers);
    Ok(())
}

/// The parties that have been disbanded, each with a mark that tells one disbanding from the next.
pub(crate) async fn waiting(world: &World) -> Result<Vec<(String, Bytes)>> {
    world.step(Durability::Advisory).tx.scan(&world.keys.world(DISBANDED)).await
}

/// Deletes all that a party has stored, unless it has had members since `mark`. Its instances go
/// when they are released.
pub(crate) async fn delete(world: &World, party: &str, mark: &Bytes) -> Result<()> {
    let (mut step, waiting) = (world.vital_step(Durability::Counted), world.keys.world(DISBANDED));
    transact!(step.tx, {
        if step.tx.get(&waiting, party).await?.as_ref() == Some(mark) {
            step.tx.delete(&waiting, party);
            let roster = values::get(&mut step, &crate::parties::party_key(party)).await?;
            if row(&[roster.revision]) == mark {
                delete_party(&mut step, party).await?;
            }
        }
    });
    Ok(())
}

async fn delete_party(step: &mut Step<'_>, party: &str) -> Result<()> {
    let mut groups = values::groups_of(step, Owner::Party(party)).await?;
    groups.retain(|it| it.kind == PARTY_GROUPS);
    let holders_key = step.keys.holders(party);
    let holders = step.tx.get_all(&holders_key).await?;
    for records in groups {
        // No receipt is written without its record, so resting on these keeps new ones out too.
        step.tx.get_all(&step.keys.group(&records)).await?;
        let receipts = Vec::from_iter(holders.iter().map(|(holder, _)| RecordGroup {
            kind: RECEIPT_GROUPS.into(),
            owner: holder.clone(),
            map: records.map.clone(),
        }));
        let keys = step.keys;
        step.tx
            .fetch(Vec::from_iter(receipts.iter().map(|it| Read::Page(keys.group(it), 0))))
            .await?;
        for receipts in receipts {
            copy_sources(step, &records, receipts).await?;
        }
    }

    for (holder, _) in holders {
        step.tx.delete(&step.keys.issuers(&holder), party);
    }
    step.tx.clear(&holders_key);
    values::delete_groups(step, Owner::Party(party)).await
}

/// Gives each of one holder's `receipts` that points into `records` a copy of its record.
async fn copy_sources(
    step: &mut Step<'_>,
    records: &RecordGroup,
    receipts: RecordGroup,
) -> Result<()> {
    let table = step.keys.group(&receipts);
    for (name, field) in step.tx.scan(&table).await? {
        let receipt = values::decode(&table, &field)?.value;
        if issuer(&receipt).as_ref() == Some(&records.owner) {
            let record = ValueKey { group: records.clone(), name: name.clone() };
            let record = values::get(step, &record).await?.value;
            if let (Ok(mut fields), Ok(source)) = (decode(&receipt), decode(&record)) {
                Map::insert(&mut fields, "source".into(), Value::Object(source));
                let key = ValueKey { group: receipts.clone(), name };
                values::write(step, &key, &encode(&fields)).await?;
            }
        }
    }
    Ok(())
}
