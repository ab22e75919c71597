//! Keeps a change of party from paying a `per_party` object's loot again.

use zoned_objects::{Name, Owner, Receipt, Refusal};

use super::Draft;
use crate::{Avatar, Key, RecordKey, Value};

/// A `per_party` object that has led to a grant, by its own transition or through links.
#[derive(Clone, Copy)]
pub(super) struct Cause {
    pub(super) object: usize,
    /// Of the record that the actor's party has for it.
    pub(super) cycle: u64,
}

impl Draft<'_> {
    /// Refuses an actor who holds another party's receipt for any of `causes`, and else gives one
    /// for each to every member who holds none.
    pub(super) fn leave_receipts(
        &mut self,
        actor: &Avatar,
        causes: &[Cause],
    ) -> Result<(), Refusal> {
        let party = self.party(actor);
        let members =
            actor.party.as_ref().map_or(std::slice::from_ref(&actor.name), |party| &party.members);
        let mut may_loot =
            |player| !causes.iter().any(|it| self.is_barred(player, &party, it.object));
        if !may_loot(&actor.name) {
            self.wastes_loot |= members.iter().any(may_loot);
            return Err(Refusal::AlreadyClaimed);
        }
        for &Cause { object, cycle } in causes {
            let receipt = Receipt { party: actor.party.as_ref().map(|it| it.name.clone()), cycle };
            for member in members {
                if !self.is_barred(member, &party, object) {
                    let key = self.receipt_key(member, object);
                    self.other_writes.insert(key, Value::Receipt(receipt.clone()));
                }
            }
        }
        Ok(())
    }

    /// Whether `player` holds a receipt that still stands, from a party other than `party`.
    fn is_barred(&mut self, player: &Name, party: &Owner, object: usize) -> bool {
        let Some(Value::Receipt(receipt)) = self.recall(&self.receipt_key(player, object)) else {
            return false;
        };
        let (object, owner) = (&self.scene.level.objects[object], receipt.source(player));
        let source = RecordKey { owner, placement: object.placement.id.clone() };
        if source.owner == *party {
            return false;
        }
        let Some(Value::Record(record)) = self.recall(&Key::Record(source)) else { return false };
        let respawned = object.definition.respawned(record, self.scene.now_ms);
        respawned.as_ref().unwrap_or(record).cycle == receipt.cycle
    }

    fn receipt_key(&self, player: &Name, object: usize) -> Key {
        let placement = self.scene.level.objects[object].placement.id.clone();
        Key::Receipt { player: player.clone(), placement }
    }
}
