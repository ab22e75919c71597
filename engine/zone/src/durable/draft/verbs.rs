//! A verb's transition, and the links that follow from it.

use std::collections::{BTreeSet, VecDeque};

use zoned_content::Link;
use zoned_ids::Name;
use zoned_objects::{Attempt, Decision, Facts, Refusal, Scope, Trigger, all_hold};

use super::Draft;
use super::receipts::Cause;
use crate::io::Done;
use crate::level::Object;
use crate::players::Avatar;
use crate::records::Slot;

/// A transition that has been taken.
struct Taken {
    slot: Slot,
    event_ids: Vec<Name>,
    /// The `per_party` objects on the way to it, its own included.
    causes: Vec<Cause>,
    /// Whether an object on the way to it, which teammates share, cannot be used so again.
    is_spent: bool,
}

impl Draft<'_> {
    /// Applies a verb, and then the links that its events set off, nearest first.
    ///
    /// Links are part of the same commit, so no crash can come between cause and effect. Each fires
    /// at most once, which ends any cycle. One whose target refuses is skipped, unless that would
    /// lose loot: the actor has no room for it, pays for it, or uses up a teammate's chance of it.
    pub(in crate::durable) fn apply(
        &mut self,
        object: usize,
        trigger: Trigger<'_>,
        payload: &[u8],
    ) -> Result<Done, Refusal> {
        let level = self.context.level;
        let first = self.transition(object, trigger, payload, &[])?;
        let (slot, mut sources) = (first.slot, VecDeque::from([first]));
        let (mut fired, mut withheld) = (BTreeSet::new(), None);
        while let Some(source) = sources.pop_front() {
            let links = source.event_ids.iter().flat_map(|it| level.links(source.slot.object, it));
            for (index, link) in links {
                let Some(target) = level.find(&link.target).filter(|_| !fired.contains(&index))
                else {
                    continue;
                };
                // Only a player has a record of that target, which may hold loot or lead to some.
                self.forfeits_loot |=
                    self.actor.is_none() && !level.object(target).definition.is_shared();
                match self.follow(link, target, &source.causes) {
                    Ok(mut taken) => {
                        fired.insert(index);
                        taken.is_spent |= source.is_spent;
                        sources.push_back(taken);
                    }
                    Err(full @ (Refusal::InventoryFull | Refusal::TooManyItems)) => {
                        return Err(full);
                    }
                    Err(_)
                        if (source.is_spent || !source.causes.is_empty())
                            && self.wastes_loot(&source.causes, link, target) =>
                    {
                        return Err(Refusal::AlreadyClaimed);
                    }
                    Err(Refusal::AlreadyClaimed) => withheld = Some(Refusal::AlreadyClaimed),
                    Err(_) => {}
                }
            }
        }
        if !matches!(trigger, Trigger::Server(_)) {
            self.check_expedition()?;
        }
        withheld.filter(|_| self.has_costs()).map_or_else(|| Ok(self.done(slot)), Err)
    }

    fn follow(&mut self, link: &Link, target: usize, causes: &[Cause]) -> Result<Taken, Refusal> {
        let before = self.record(&link.target).cloned();
        if !all_hold(&link.conditions, self, before.as_ref().map(|it| (&*link.target, it))) {
            return Err(Refusal::ConditionFailed);
        }
        self.transition(target, Trigger::Server(link.verb.as_deref()), &[], causes)
    }

    /// Takes one transition, or changes nothing.
    fn transition(
        &mut self,
        object: usize,
        trigger: Trigger<'_>,
        payload: &[u8],
        causes: &[Cause],
    ) -> Result<Taken, Refusal> {
        let context = self.context;
        let slot = self.slot(object).ok_or(Refusal::PlayerRequired)?;
        let Object { definition, placement, .. } = context.level.object(object);
        let before = self.read(slot).clone();
        let attempt = Attempt {
            trigger,
            payload,
            zone: context.zone,
            placement: &placement.id,
            properties: &placement.properties,
            position: self.actor.map(Avatar::position),
            now_ms: context.now_ms,
            dice: self.dice(&placement.id, before.revision.0),
        };
        let Decision { transition, record, effects, character, forfeits_loot } =
            definition.decide(&before, attempt, self)?;
        self.check(&effects)?;

        let mut causes = causes.to_vec();
        if definition.scope == Scope::PerParty {
            causes.push(Cause { object, cycle: record.cycle });
        }
        if let Some(actor) = self.actor.filter(|_| !causes.is_empty() && effects.may_pay()) {
            self.leave_receipts(actor, &causes)?;
        }
        let takes_verbs = matches!(trigger, Trigger::Server(_))
            || definition.state_of(&record).is_some_and(|it| it.present && it.interactable);
        let is_spent = definition.scope != Scope::PerPlayer
            && !(takes_verbs && definition.answers(&record, trigger));
        let bags = character.as_ref().zip(self.character.as_ref());
        let items = bags.map(|(after, before)| after.items.changes_since(&before.items));
        self.may_have_paid |= effects.may_pay();
        self.forfeits_loot |= forfeits_loot;
        self.character = character;
        self.switch_to(effects.shift_zone.as_ref());
        self.tell_feed(placement.id.clone(), transition, &effects, items.unwrap_or_default());
        self.write(slot, record, effects.event_ids.clone(), definition.is_harmed_by(trigger));
        Ok(Taken { slot, event_ids: effects.event_ids, causes, is_spent })
    }
}
