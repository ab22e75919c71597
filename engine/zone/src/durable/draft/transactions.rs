//! A game's transaction, and a player's taking of a drop.

use std::collections::BTreeMap;

use zoned_ids::{Name, Revision, check_name};
use zoned_objects::{Dice, Effects, Holdings, ItemHolder, Refusal, Step};

use super::Draft;
use crate::durable::grant::Grant;
use crate::durable::transaction::{Part, Transaction};
use crate::io::{Container, Done, Fact, FeedEntry, Key, SavedState, Value, saved};
use crate::players::Avatar;

/// The most drops and containers in one zone.
const MAX_CONTAINERS: usize = 16_384;

/// A transaction as far as its steps have got.
struct Progress<'a> {
    holdings: Holdings,
    dice: Dice,
    players: BTreeMap<Name, &'a Avatar>,
    states: BTreeMap<Name, SavedState>,
    /// Each without its contents, which `holdings` has. `None` is one that has been removed.
    containers: BTreeMap<Name, Option<Container>>,
}

impl<'a> Draft<'a> {
    /// `players` are all whom it names, with the actor first.
    pub(in crate::durable) fn transact(
        &mut self,
        transaction: &Transaction,
        players: &[&'a Avatar],
    ) -> Result<Done, Refusal> {
        let label = transaction.key().label();
        check_name(label).map_err(|_| Refusal::InvalidName)?;
        let mut progress = self.begin(label, players);
        // A repeat must be told from a failure, although the first has used up what the steps need.
        transaction.grants().try_for_each(|it| self.claim(it))?;
        for part in transaction.parts() {
            self.take_step(part, &mut progress)?;
        }
        self.end(progress, label, None).map(|()| Done::Changed)
    }

    /// Gives the actor all that a drop or container holds.
    pub(in crate::durable) fn pick_up(&mut self, id: &Name) -> Result<Done, Refusal> {
        let actor = self.actor.ok_or(Refusal::NotInWorld)?;
        let mut progress = self.begin(id, &[actor]);
        let container = self.open(id, &mut progress)?;
        if container.owner().is_some() || actor.character().expedition.is_some() {
            self.party(actor);
        }
        if !actor.may_use(&container) {
            return Err(Refusal::UnknownObject);
        } else if actor.is_outsider(self.context.zone) {
            return Err(Refusal::ConditionFailed);
        } else if container.is_empty() {
            return Err(Refusal::NotInteractable);
        }

        let (from, to) = (ItemHolder::from(&container), ItemHolder::from(actor));
        let stacks = Vec::from_iter(container.contents().inventory.stacks());
        let mut steps = vec![
            Step::Apply(
                from.clone(),
                Effects { costs: stacks.clone(), ..Effects::default() }.into(),
            ),
            Step::Apply(to.clone(), Effects { grants: stacks, ..Effects::default() }.into()),
        ];
        let ids = container.items().iter().map(|it| it.id.clone());
        steps.extend(ids.map(|id| Step::Move { id, from: from.clone(), to: to.clone() }));
        for step in steps {
            progress.holdings.apply(&step, &mut progress.dice)?;
        }
        self.end(progress, &"picked_up".into(), Some(id))?;
        let revision = self.reads[&Key::Container(id.clone())].next();
        Ok(Done::Interacted { state: "empty".into(), value: container.value(), revision })
    }

    fn begin(&self, label: &str, players: &[&'a Avatar]) -> Progress<'a> {
        let mut holdings = Holdings::default();
        players.iter().for_each(|it| holdings.add((*it).into(), it.character().clone()));
        Progress {
            holdings,
            dice: self.dice(label, self.number),
            players: players.iter().map(|it| (it.player().clone(), *it)).collect(),
            states: BTreeMap::new(),
            containers: BTreeMap::new(),
        }
    }

    fn take_step(&mut self, part: &Part, progress: &mut Progress<'a>) -> Result<(), Refusal> {
        match part {
            Part::Grant(holder, grant) => self.grant(holder, grant, progress)?,
            Part::Items(step) => self.change_items(step, progress)?,
            Part::Require(player, condition) => {
                // The zone knows neither the party nor the records of anyone else.
                self.context.players.named(player).ok_or(Refusal::NotInWorld)?;
                let actor = self.actor.replace(progress.players[player]);
                self.character = progress.holdings.get(&player.into()).cloned();
                let holds = condition.holds_in(self);
                self.actor = actor;
                holds.then_some(()).ok_or(Refusal::ConditionFailed)?;
            }
            Part::SavePlayer(_, state) | Part::SaveZone(_, state) if !state.is_storable() => {
                return Err(Refusal::RecordTooLarge);
            }
            Part::SavePlayer(player, state) => {
                self.context.players.named(player).ok_or(Refusal::NotInWorld)?;
                progress.states.insert(player.clone(), saved::encode(state).into());
            }
            Part::SaveZone(number, state) => self.zone_state = Some((*number, state.clone())),
            Part::Record(record, value) => {
                record.key.check(value.as_ref())?;
                let key = Key::Game(record.key.clone());
                if *self.reads.entry(key.clone()).or_insert(record.revision) != record.revision {
                    return Err(Refusal::RecordChanged);
                }
                self.other_writes.extend(value.clone().map(|it| (key, Value::Game(it))));
            }
            Part::Place(container) => self.place(container, progress)?,
            Part::Remove(id) => self.remove(id, progress)?,
        }
        Ok(())
    }

    fn grant(
        &mut self,
        holder: &ItemHolder,
        grant: &Grant,
        progress: &mut Progress<'a>,
    ) -> Result<(), Refusal> {
        check_name(grant.label()).map_err(|_| Refusal::InvalidName)?;
        let effects = grant.effects(self.context.level.world())?;
        effects.check()?;
        let has_flags = !(effects.set_flags.is_empty() && effects.clear_flags.is_empty());
        let has_had = |it: &zoned_objects::Character| it.flags.contains(grant.label());
        if has_flags && !matches!(holder, ItemHolder::Player(_)) {
            return Err(Refusal::PlayerRequired);
        } else if grant.is_once_per_player() && progress.holdings.get(holder).is_some_and(has_had) {
            return Err(Refusal::AlreadyClaimed);
        }
        self.change_items(&Step::Apply(holder.clone(), effects.into()), progress)
    }

    /// Stores why a grant with a key cannot be paid again, unless it has been paid.
    fn claim(&mut self, grant: &Grant) -> Result<(), Refusal> {
        let Some(key) = grant.round_key(self.context.zone) else { return Ok(()) };
        let stored = self.recall(&key);
        let paid = match self.other_writes.get(&key).or(stored) {
            Some(Value::Round(paid)) => Some(paid),
            _ => None,
        };
        let paid = grant.pay(paid).ok_or(Refusal::AlreadyClaimed)?;
        self.other_writes.insert(key, Value::Round(paid));
        Ok(())
    }

    fn change_items(&mut self, step: &Step, progress: &mut Progress<'a>) -> Result<(), Refusal> {
        for holder in step.holders() {
            if let ItemHolder::Container(id) = holder {
                drop(self.open(id, progress)?);
            }
        }
        progress.holdings.apply(step, &mut progress.dice).map(drop)
    }

    fn place(&mut self, container: &Container, progress: &mut Progress<'a>) -> Result<(), Refusal> {
        let (id, at) = (container.name(), container.position());
        let placed = self.pending.keys().filter(|it| matches!(it, Key::Container(_))).count();
        let count = self.context.records.containers().len() + placed + progress.containers.len();
        if !self.context.level.has_point(at) {
            return Err(Refusal::OutOfBounds);
        } else if progress.containers.contains_key(id) || self.container(id).is_some() {
            return Err(Refusal::AlreadyClaimed);
        } else if count >= MAX_CONTAINERS {
            return Err(Refusal::TooManyContainers);
        }
        // It may be a copy of one that has gone, whose contents must not come back with it.
        progress.holdings.add(container.into(), Default::default());
        progress.containers.insert(id.clone(), Some(container.clone()));
        Ok(())
    }

    fn remove(&mut self, id: &Name, progress: &mut Progress<'a>) -> Result<(), Refusal> {
        drop(self.include(id, progress)?);
        let holder = ItemHolder::Container(id.clone());
        let contents = progress.holdings.get(&holder).cloned().unwrap_or_default();
        let costs = contents.inventory.stacks().collect();
        let take_all = Step::Apply(holder.clone(), Effects { costs, ..Effects::default() }.into());
        let destroy = contents.items.iter().map(|it| Step::Destroy(holder.clone(), it.id.clone()));
        for step in destroy.chain([take_all]) {
            progress.holdings.apply(&step, &mut progress.dice)?;
        }
        progress.containers.insert(id.clone(), None);
        Ok(())
    }

    /// Brings a container into the transaction, unless it has expired.
    fn open(&mut self, id: &Name, progress: &mut Progress<'a>) -> Result<Container, Refusal> {
        let container = self.include(id, progress)?;
        let is_there = self.context.now_ms < container.expires_at_ms();
        is_there.then_some(container).ok_or(Refusal::UnknownObject)
    }

    fn include(&mut self, id: &Name, progress: &mut Progress<'a>) -> Result<Container, Refusal> {
        if !progress.containers.contains_key(id) {
            let container = self.container(id).ok_or(Refusal::UnknownObject)?;
            progress.holdings.add(container.into(), container.contents());
            progress.containers.insert(id.clone(), Some(container.clone()));
        }
        progress.containers[id].clone().ok_or(Refusal::UnknownObject)
    }

    /// Reads a container as the commit will find it.
    fn container(&mut self, id: &Name) -> Option<&'a Container> {
        let key = Key::Container(id.clone());
        let (revision, container) = match self.pending.get(&key) {
            Some(Fact { revision, value: Value::Container(Some(it)), .. }) => {
                (*revision, Some(&**it))
            }
            Some(_) => (Revision::default(), None),
            None => match self.context.records.containers().get(id) {
                Some((revision, it)) => (*revision, Some(it)),
                None => (Revision::default(), None),
            },
        };
        self.reads.insert(key, revision);
        container
    }

    /// Turns the holdings into writes. The feed gives `source` as the players' placement.
    fn end(
        &mut self,
        Progress { holdings, players, mut states, containers, .. }: Progress<'a>,
        label: &Name,
        source: Option<&Name>,
    ) -> Result<(), Refusal> {
        let blank = FeedEntry { transition: label.clone(), ..self.feed_entry() };
        for (holder, holding) in holdings.finish() {
            let mut entry = blank.clone().of(&holding);
            if let ItemHolder::Container(id) = holder {
                let container = containers[&id].as_ref().map(|it| it.holding(holding.after));
                let container = container.transpose()?.flatten().map(Box::new);
                self.other_writes.insert(Key::Container(id.clone()), Value::Container(container));
                entry.player = None;
                entry.placement = id;
            } else if let ItemHolder::Player(name) = holder {
                let state = states.remove(&name);
                self.add_actor(players[&name], holding.after, state);
                entry.player = Some(name);
                entry.placement = source.cloned().unwrap_or_default();
            }
            self.feed.extend(entry.has_items().then_some(entry));
        }
        Ok(())
    }
}
