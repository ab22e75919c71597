//! Keeps a change of party from paying a `per_party` object's loot again.

use zoned_content::Link;
use zoned_ids::Name;
use zoned_objects::{Facts, Owner, Receipt, Refusal, Scope, Trigger};

use super::Draft;
use crate::io::{Key, RecordKey, Value};
use crate::level::Object;
use crate::players::Avatar;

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
        if causes.iter().any(|it| self.is_barred(actor.player(), &party, it.object)) {
            return Err(Refusal::AlreadyClaimed);
        }
        for &Cause { object, cycle } in causes {
            let issuer = actor.party().map(|it| it.name.clone());
            let receipt = Receipt { party: issuer, cycle, source: None };
            for member in members(actor) {
                if !self.is_barred(member, &party, object) {
                    let key = self.receipt_key(member, object);
                    self.other_writes.insert(key, Value::Receipt(receipt.clone()));
                }
            }
        }
        Ok(())
    }

    /// Whether a receipt for `target` or one of its `causes` keeps the actor from its loot, which
    /// another member could be paid.
    pub(super) fn wastes_loot(&mut self, causes: &[Cause], link: &Link, target: usize) -> bool {
        let is_guarded = !causes.is_empty()
            || self.context.level.object(target).definition.scope == Scope::PerParty;
        let Some(actor) = self.actor.filter(|_| is_guarded) else { return false };
        let party = self.party(actor);
        let is_barred = |draft: &mut Self, player| {
            let mut objects = causes.iter().map(|it| it.object).chain([target]);
            objects.any(|it| draft.is_barred(player, &party, it))
        };
        // Every teammate is read first, so that the conflicts which bring the actor's receipt bring
        // theirs too. A refusal makes no commit that would.
        let teammates = members(actor).iter().filter(|it| **it != *actor.player());
        let unpaid =
            teammates.filter(|it| self.would_pay(it, link, target) && !is_barred(self, it));
        unpaid.count() > 0 && is_barred(self, actor.player())
    }

    /// Whether `target` has loot left for `member` of the actor's party, conditions aside.
    fn would_pay(&mut self, member: &Name, link: &Link, target: usize) -> bool {
        let Object { definition, placement, .. } = self.context.level.object(target);
        let record = if definition.scope == Scope::PerPlayer {
            let owner = Owner::Player(member.clone());
            match self.recall(&Key::Record(RecordKey { owner, placement: placement.id.clone() })) {
                Some(Value::Record(record)) => Some(record.clone()),
                _ => Some(definition.initial_record()),
            }
        } else {
            self.record(&placement.id).cloned()
        };
        record.is_some_and(|it| {
            let record = definition.respawned(&it, self.context.now_ms).unwrap_or(it);
            definition.may_grant(&record, Trigger::Server(link.verb.as_deref()))
        })
    }

    /// Whether `player` holds a receipt that still stands, from a party other than `party`.
    fn is_barred(&mut self, player: &Name, party: &Owner, object: usize) -> bool {
        let Some(Value::Receipt(receipt)) = self.recall(&self.receipt_key(player, object)) else {
            return false;
        };
        let (object, owner) = (self.context.level.object(object), receipt.issuer(player));
        let record = match &receipt.source {
            Some(record) => record,
            None if owner == *party => return false,
            None => {
                let source =
                    Key::Record(RecordKey { owner, placement: object.placement.id.clone() });
                let Some(Value::Record(record)) = self.recall(&source) else { return false };
                record
            }
        };
        let respawned = object.definition.respawned(record, self.context.now_ms);
        respawned.as_ref().unwrap_or(record).cycle == receipt.cycle
    }

    fn receipt_key(&self, player: &Name, object: usize) -> Key {
        let placement = self.context.level.object(object).placement.id.clone();
        Key::Receipt { player: player.clone(), placement }
    }
}

/// A lone player is a party of one.
fn members(actor: &Avatar) -> &[Name] {
    actor.party().map_or(std::slice::from_ref(actor.player()), |party| &party.members)
}
