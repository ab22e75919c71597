//! Works out all that one request changes: its transition, the links that follow, and receipts.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use zoned_content::Portal;
use zoned_objects::{
    Attempt, Character, Decision, Effects, Facts, Kind, Name, Owner, Preset, Receipt, Record,
    Refusal, Revision, Scope, Trigger, all_hold,
};

use crate::grant::Guard;
use crate::records::Slot;
use crate::transaction::{Step, Transaction};
use crate::travel::Journey;
use crate::{
    Adjustment, Avatar, Destination, Done, Entity, Fact, FeedEntry, Grant, Key, ObjectId,
    RecordKey, Scene, Value,
};

/// What conflicts have taught one request about values that the zone keeps no copy of.
///
/// Such a value is first assumed to be absent. If it is not, the commit fails and brings it back.
pub(crate) type Notes = BTreeMap<Key, Fact>;

/// Changes on top of the scene, with everything that they rest on.
pub(crate) struct Draft<'a> {
    scene: &'a Scene,
    actor: Option<&'a Avatar>,
    notes: &'a Notes,
    character: Option<Character>,
    reads: BTreeMap<Key, Revision>,
    records: BTreeMap<Slot, Record>,
    other_writes: BTreeMap<Key, Value>,
    steps: Vec<Step>,
    feed: Vec<FeedEntry>,
    /// The world state that it switches the zone to.
    switch: Option<Name>,
    /// Whether it depends on the zone's world state. Nobody else writes that, so it is not among the
    /// reads, where it would make all such requests take turns.
    heeds_world_state: bool,
}

impl<'a> Draft<'a> {
    pub(crate) fn new(scene: &'a Scene, actor: Option<&'a Avatar>, notes: &'a Notes) -> Self {
        let (reads, records, other_writes, steps, feed, switch) = Default::default();
        let character = actor.map(|actor| actor.character.clone());
        Self {
            scene,
            actor,
            notes,
            character,
            reads,
            records,
            other_writes,
            steps,
            feed,
            switch,
            heeds_world_state: false,
        }
    }

    /// Whether something has been read that `is_busy` says a commit in flight may change.
    pub(crate) fn rests_on(&self, is_busy: impl Fn(&Key) -> bool) -> bool {
        self.reads.keys().any(&is_busy)
            || (self.heeds_world_state && is_busy(&Key::Record(self.scene.own_record_key())))
    }

    /// Applies a verb, and then the links that its events set off, nearest first.
    ///
    /// Links are part of the same commit, so no crash can come between cause and effect. Each fires
    /// at most once, which ends any cycle. One whose target refuses is skipped.
    pub(crate) fn apply(
        &mut self,
        object: usize,
        trigger: Trigger<'_>,
        payload: &[u8],
    ) -> Result<Done, Refusal> {
        let level = &*self.scene.level;
        let (slot, event_ids) = self.transition(object, trigger, payload)?;
        let mut events: VecDeque<_> = event_ids.into_iter().map(|id| (object, id)).collect();
        let mut fired = BTreeSet::new();
        while let Some((source, event)) = events.pop_front() {
            for (index, link) in level.links(source, &event) {
                let Some(target) = level.find(&link.target).filter(|_| !fired.contains(&index))
                else {
                    continue;
                };
                let before = self.record(&link.target).cloned();
                if all_hold(&link.conditions, self, before.as_ref().map(|it| (&*link.target, it)))
                    && let Ok((_, event_ids)) =
                        self.transition(target, Trigger::Server(link.verb.as_deref()), &[])
                {
                    fired.insert(index);
                    events.extend(event_ids.into_iter().map(|id| (target, id)));
                }
            }
        }
        Ok(self.done(slot))
    }

    /// Sets a record outright. That grants nothing and raises no event.
    pub(crate) fn edit(
        &mut self,
        object: usize,
        edit: impl FnOnce(&Record) -> Result<Record, Refusal>,
    ) -> Result<Done, Refusal> {
        let slot = self.slot(object).ok_or(Refusal::PlayerRequired)?;
        let record = edit(self.read(slot))?;
        self.write(slot, record, Vec::new(), false);
        Ok(self.done(slot))
    }

    /// Applies effects that belong to no object.
    pub(crate) fn enact(&mut self, effects: &Effects) -> Result<Done, Refusal> {
        self.check_shifts(effects)?;
        self.character = self.character.as_ref().map(|it| it.after(effects)).transpose()?;
        self.switch_to(effects.shift_zone.as_ref());
        Ok(Done::Changed)
    }

    /// Pays a game's grant, and with it stores why it cannot be paid again.
    pub(crate) fn grant(&mut self, grant: &Grant) -> Result<Done, Refusal> {
        let actor = self.actor.ok_or(Refusal::PlayerRequired)?;
        if !grant.has_fit_names() {
            return Err(Refusal::InvalidName);
        } else if grant.guard == Guard::Flag && actor.has_flag(&grant.label) {
            return Err(Refusal::AlreadyClaimed);
        } else if let Some((name, round)) = grant.stored_round() {
            let key = Key::Round { zone: self.scene.name.clone(), name };
            if matches!(self.recall(&key), Some(Value::Round(paid)) if *paid >= round) {
                return Err(Refusal::AlreadyClaimed);
            }
            self.other_writes.insert(key, Value::Round(round));
        }
        let done = self.enact(&grant.effects)?;
        self.tell_feed(Name::default(), grant.label.clone(), &grant.effects);
        Ok(done)
    }

    /// Gives and takes the actor's items for an operator.
    pub(crate) fn adjust(&mut self, adjustment: &Adjustment) -> Result<Done, Refusal> {
        let player = self.actor.ok_or(Refusal::PlayerRequired)?.name.clone();
        self.feed.push(adjustment.entry(self.scene.now_ms, self.scene.name.clone(), player));
        self.enact(&adjustment.effects())
    }

    /// Returns the records of `scopes` that the zone holds to their initial state.
    pub(crate) fn reset(&mut self, scopes: &[Scope]) -> Done {
        let scene = self.scene;
        for slot in scene.records.slots_in(scopes) {
            if let Some(record) =
                scene.level.objects[slot.object].definition.reset(self.read(slot), scene.now_ms)
            {
                self.write(slot, record, Vec::new(), false);
            }
        }
        let first = &scene.world.settings.vocabulary.world_states[scene.level.map.world_state];
        let stored = &scene.world_states.record.state;
        if scopes.contains(&Scope::PerInstance) && !stored.is_empty() && stored != first {
            self.switch_to(Some(first));
        }
        Done::Reset(self.records.len() as u32)
    }

    pub(crate) fn pass(&mut self, portal: &Portal) -> Result<Destination, Refusal> {
        if !all_hold(&portal.conditions, self, None) {
            return Err(Refusal::ConditionFailed);
        }
        self.travel(&Journey { to: portal.to.clone(), key: None, arrive: portal.arrive })
    }

    /// Which instance or copy it leads to rests on the actor's party.
    pub(crate) fn travel(&mut self, journey: &Journey) -> Result<Destination, Refusal> {
        let actor = self.actor.ok_or(Refusal::NotInWorld)?;
        self.party(actor);
        self.scene.destination(actor, journey)
    }

    pub(crate) fn finish(self, done: Done, destination: Option<Destination>) -> Transaction {
        let records = self
            .records
            .into_iter()
            .map(|(slot, it)| (Key::Record(self.scene.records.key(slot)), Value::Record(it)));
        Transaction {
            done,
            reads: self.reads.into_iter().collect(),
            writes: records.chain(self.other_writes).collect(),
            character: self
                .character
                .filter(|it| self.actor.is_some_and(|actor| actor.character != *it)),
            destination,
            steps: self.steps,
            feed: self.feed,
        }
    }

    /// Takes one transition, or changes nothing. Returns where, and the events raised.
    fn transition(
        &mut self,
        object: usize,
        trigger: Trigger<'_>,
        payload: &[u8],
    ) -> Result<(Slot, Vec<Name>), Refusal> {
        let scene = self.scene;
        let slot = self.slot(object).ok_or(Refusal::PlayerRequired)?;
        let (definition, placement) =
            (&scene.level.objects[object].definition, &scene.level.objects[object].placement.id);
        let attempt =
            Attempt { trigger, payload, zone: &scene.name, placement, now_ms: scene.now_ms };
        let before = self.read(slot).clone();
        let Decision { transition, record, effects, character } =
            definition.decide(&before, attempt, self)?;

        self.check_shifts(&effects)?;
        if let Some(actor) =
            self.actor.filter(|_| definition.scope == Scope::PerParty && !effects.grants.is_empty())
        {
            self.take_party_grant(actor, object, record.cycle)?;
        }
        self.character = character;
        self.switch_to(effects.shift_zone.as_ref());
        self.tell_feed(placement.clone(), transition, &effects);
        let is_hit = definition.kind == Kind::Preset(Preset::Durability)
            && !matches!(trigger, Trigger::Server(_));
        self.write(slot, record, effects.event_ids.clone(), is_hit);
        Ok((slot, effects.event_ids))
    }

    fn tell_feed(&mut self, placement: Name, transition: Name, effects: &Effects) {
        let Effects { grants, costs, event_ids, .. } = effects;
        if !(grants.is_empty() && costs.is_empty() && event_ids.is_empty()) {
            self.feed.push(FeedEntry {
                at_ms: self.scene.now_ms,
                zone: self.scene.name.clone(),
                player: self.actor.map(|actor| actor.name.clone()),
                placement,
                transition,
                grants: grants.clone(),
                costs: costs.clone(),
                event_ids: event_ids.clone(),
                ticket: None,
            });
        }
    }

    /// Content was checked at load, but game code can name any world state.
    fn check_shifts(&self, effects: &Effects) -> Result<(), Refusal> {
        let declared = &self.scene.world.settings.vocabulary.world_states;
        let mut named = effects.shift_player.iter().flatten().chain(&effects.shift_zone);
        named.all(|it| declared.contains(it)).then_some(()).ok_or(Refusal::UnknownWorldState)
    }

    fn switch_to(&mut self, world_state: Option<&Name>) {
        let Some(world_state) = world_state else { return };
        let (key, mut record) =
            (Key::Record(self.scene.own_record_key()), self.scene.world_states.record.clone());
        self.reads.insert(key.clone(), record.revision);
        (record.state, record.revision) = (world_state.clone(), record.revision.next());
        self.other_writes.insert(key, Value::Record(record));
        self.switch = Some(world_state.clone());
    }

    /// Refuses an actor whose receipt from another party still stands, and else gives every member one.
    fn take_party_grant(
        &mut self,
        actor: &Avatar,
        object: usize,
        cycle: u64,
    ) -> Result<(), Refusal> {
        let object = &self.scene.level.objects[object];
        let key = |player: &Name| Key::Receipt {
            player: player.clone(),
            placement: object.placement.id.clone(),
        };
        if let Some(Value::Receipt(receipt)) = self.recall(&key(&actor.name))
            && receipt.source(&actor.name) != self.party(actor)
        {
            let source = RecordKey {
                owner: receipt.source(&actor.name),
                placement: object.placement.id.clone(),
            };
            if let Some(Value::Record(record)) = self.recall(&Key::Record(source))
                && object
                    .definition
                    .respawned(record, self.scene.now_ms)
                    .as_ref()
                    .unwrap_or(record)
                    .cycle
                    == receipt.cycle
            {
                return Err(Refusal::AlreadyClaimed);
            }
        }
        let receipt =
            Receipt { party: actor.party.as_ref().map(|party| party.name.clone()), cycle };
        let members =
            actor.party.as_ref().map_or(std::slice::from_ref(&actor.name), |party| &party.members);
        self.other_writes
            .extend(members.iter().map(|member| (key(member), Value::Receipt(receipt.clone()))));
        Ok(())
    }

    fn party(&mut self, actor: &Avatar) -> Owner {
        self.reads.insert(Key::Membership(actor.name.clone()), actor.membership);
        actor.party_owner()
    }

    fn recall(&mut self, key: &Key) -> Option<&'a Value> {
        let fact = self.notes.get(key);
        self.reads.insert(key.clone(), fact.map(|fact| fact.revision).unwrap_or_default());
        fact.map(|fact| &fact.value)
    }

    fn slot(&mut self, object: usize) -> Option<Slot> {
        let Some(actor) = self.actor else { return self.scene.records.shared_slot(object) };
        if self.scene.level.objects[object].definition.scope == Scope::PerParty {
            self.party(actor);
        }
        Some(self.scene.records.slot(actor.viewpoint, object))
    }

    fn read(&mut self, slot: Slot) -> &Record {
        let stored = self.scene.records.get(slot);
        self.reads.insert(Key::Record(self.scene.records.key(slot)), stored.revision);
        self.records.get(&slot).unwrap_or(stored)
    }

    /// However often a commit changes a record, it writes it once.
    fn write(&mut self, slot: Slot, mut record: Record, event_ids: Vec<Name>, is_hit: bool) {
        record.revision = self.scene.records.get(slot).revision.next();
        self.steps.push(Step {
            key: self.scene.records.key(slot),
            record: record.clone(),
            event_ids,
            is_hit,
        });
        self.records.insert(slot, record);
    }

    fn done(&self, slot: Slot) -> Done {
        let Record { state, value, revision, .. } = &self.records[&slot];
        Done::Interacted { state: state.clone(), value: *value, revision: *revision }
    }
}

impl Facts for Draft<'_> {
    fn actor(&self) -> Option<(&str, &Character)> {
        Some((&self.actor?.name, self.character.as_ref()?))
    }

    fn party_size(&mut self) -> Option<u32> {
        let actor = self.actor?;
        self.party(actor);
        Some(actor.party.as_ref().map_or(1, |party| party.members.len() as u32))
    }

    fn record(&mut self, placement: &str) -> Option<&Record> {
        let slot = self.slot(self.scene.level.find(placement)?)?;
        Some(self.read(slot))
    }

    fn has_tag(&self, placement: Option<&str>, tag: &str) -> bool {
        let entity = match placement {
            Some(placement) => self.scene.resolve(placement).map(Entity::from),
            None => self.actor.and_then(|it| self.scene.find_player(&it.name)).map(Entity::from),
        };
        entity.is_some_and(|it| self.scene.has_tag(it, tag))
    }

    fn tagged(&mut self, tag: &str) -> u32 {
        let scene = self.scene;
        let is_present = |entity: &Entity| {
            let Entity::Object(ObjectId(object)) = *entity else { return true };
            let state = self
                .slot(object)
                .and_then(|it| scene.level.objects[object].definition.state_of(self.read(it)));
            state.is_none_or(|state| state.present)
        };
        scene.find_all_with_tag(tag).filter(is_present).count() as u32
    }

    fn is_in(&mut self, world_state: &str) -> bool {
        match self.character.as_ref().filter(|it| self.scene.own_states_of(it).is_some()) {
            Some(character) => character.world_states.contains(world_state),
            None => self.zone_is_in(world_state),
        }
    }

    fn zone_is_in(&mut self, world_state: &str) -> bool {
        self.heeds_world_state = true;
        self.switch.as_deref().unwrap_or(self.scene.world_state()) == world_state
    }
}
