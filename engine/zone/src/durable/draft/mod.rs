//! Works out all that one request changes: its transition, the links that follow, and receipts.

mod facts;
mod receipts;
mod transactions;
mod travel;
mod verbs;

use std::collections::BTreeMap;

use xxhash_rust::xxh3::{xxh3_64_with_seed, xxh3_128_with_seed};
use zoned_ids::{Name, Revision};
use zoned_objects::{Character, Dice, Effects, ItemChanges, Owner, Record, Refusal, Scope};

use super::context::Context;
use super::plan::Plan;
use super::request::Notes;
use crate::io::{
    Actor, Adjustment, Announcement, Destination, Done, Fact, FeedEntry, Interaction, Key,
    RecordChange, Saved, SavedState, Value,
};
use crate::players::Avatar;
use crate::records::Slot;

/// The values that requests decided earlier in the same pass will have written.
pub(super) type Pending = BTreeMap<Key, Fact>;

/// Changes on top of the zone, with everything that they rest on.
pub(super) struct Draft<'a> {
    context: Context<'a>,
    actor: Option<&'a Avatar>,
    notes: &'a Notes,
    pending: &'a Pending,
    /// The request's.
    number: u64,
    character: Option<Character>,
    /// The other players of a transaction.
    others: Vec<Actor>,
    zone_state: Option<(u64, Saved)>,
    destination: Option<Destination>,
    state: Option<SavedState>,
    reads: BTreeMap<Key, Revision>,
    records: BTreeMap<Slot, Record>,
    other_writes: BTreeMap<Key, Value>,
    changes: Vec<RecordChange>,
    feed: Vec<FeedEntry>,
    /// Whether a transition has had loot for the actor, be it only a roll that came to nothing.
    may_have_paid: bool,
    /// Whether it has no actor, and has come to loot or to an object that differs between players.
    forfeits_loot: bool,
    /// The interaction that the game has taken over.
    interaction: Option<Box<Interaction>>,
    /// The world state that it switches the zone to.
    switch: Option<Name>,
    /// Whether it depends on the zone's world state. Nobody else writes that, so the store need not
    /// check it.
    heeds_world_state: bool,
}

impl<'a> Draft<'a> {
    pub(super) fn new(
        context: Context<'a>,
        actor: Option<&'a Avatar>,
        notes: &'a Notes,
        pending: &'a Pending,
        number: u64,
    ) -> Self {
        Self {
            context,
            actor,
            notes,
            pending,
            character: actor.map(|actor| actor.character().clone()),
            number,
            others: Vec::new(),
            zone_state: None,
            destination: None,
            state: None,
            reads: BTreeMap::new(),
            records: BTreeMap::new(),
            other_writes: BTreeMap::new(),
            changes: Vec::new(),
            feed: Vec::new(),
            may_have_paid: false,
            forfeits_loot: false,
            interaction: None,
            switch: None,
            heeds_world_state: false,
        }
    }

    /// The stored values that have been read so far.
    pub(super) fn rests_on(&self) -> Vec<Key> {
        let mut keys = Vec::from_iter(self.reads.keys().cloned());
        if self.heeds_world_state {
            keys.push(Key::Record(self.context.records.zone_key().clone()));
        }
        keys
    }

    /// Whether the actor pays anything.
    pub(super) fn has_costs(&self) -> bool {
        self.feed.iter().any(|it| !(it.costs.is_empty() && it.items.lost.is_empty()))
    }

    pub(super) fn forfeits_loot(&self) -> bool {
        self.forfeits_loot
    }

    pub(super) fn hand_to_game(&mut self, interaction: Interaction) {
        self.interaction = Some(interaction.into());
    }

    /// Reads an object's record, and changes nothing.
    pub(super) fn look(&mut self, object: usize) -> Result<Done, Refusal> {
        let slot = self.slot(object).ok_or(Refusal::PlayerRequired)?;
        let Record { state, value, revision, .. } = self.read(slot);
        Ok(Done::Interacted { state: state.clone(), value: *value, revision: *revision })
    }

    pub(super) fn check_present(&mut self, object: usize) -> Result<(), Refusal> {
        let slot = self.slot(object).ok_or(Refusal::PlayerRequired)?;
        let definition = &self.context.level.object(object).definition;
        definition.look_of(self.read(slot)).present.then_some(()).ok_or(Refusal::NotInteractable)
    }

    /// Sets a record outright. That grants nothing and raises no event.
    pub(super) fn edit(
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
    pub(super) fn enact(&mut self, effects: &Effects) -> Result<Done, Refusal> {
        self.check(effects)?;
        self.character = self.character.as_ref().map(|it| it.after(effects)).transpose()?;
        self.switch_to(effects.shift_zone.as_ref());
        Ok(Done::Changed)
    }

    /// Gives and takes the actor's items for an operator.
    pub(super) fn adjust(&mut self, adjustment: &Adjustment) -> Result<Done, Refusal> {
        let player = self.actor.ok_or(Refusal::PlayerRequired)?.player().clone();
        self.feed.push(adjustment.entry(self.context.now_ms, self.context.zone.clone(), player));
        self.enact(&adjustment.effects())
    }

    pub(super) fn save_state(&mut self, state: SavedState) -> Done {
        self.state = Some(state);
        Done::Changed
    }

    /// Returns the records of `scopes` that the zone holds to their initial state.
    pub(super) fn reset(&mut self, scopes: &[Scope]) -> Done {
        let Context { level, records, now_ms, .. } = self.context;
        for slot in records.slots_in(scopes) {
            let definition = &level.object(slot.object).definition;
            if let Some(record) = definition.reset(self.read(slot), now_ms) {
                self.write(slot, record, Vec::new(), false);
            }
        }
        let first = &level.vocabulary().world_states[level.map().world_state];
        let stored = &records.zone_record().state;
        let is_switched = !stored.is_empty() && stored != first || records.world_state() != first;
        if scopes.contains(&Scope::PerInstance) && is_switched {
            self.switch_to(Some(first));
        }
        Done::Reset(self.records.len() as u32)
    }

    pub(super) fn finish(self, done: Done) -> Plan {
        let records = self.context.records;
        let first = self.actor.zip(self.character).map(|(actor, character)| Actor {
            destination: self.destination,
            ..part_of(self.context, actor, character, self.state)
        });
        let record_writes = self
            .records
            .into_iter()
            .map(|(slot, record)| (Key::Record(records.key(slot)), Value::Record(record)));
        let switch = self.switch.filter(|to| to != records.world_state());
        Plan {
            done,
            actors: first.into_iter().chain(self.others).collect(),
            reads: self.reads.into_iter().collect(),
            writes: record_writes.chain(self.other_writes).collect(),
            announcement: Announcement {
                player: self.actor.map(|actor| actor.player().clone()),
                switch: switch.map(|to| (records.world_state().clone(), to)),
                changes: self.changes,
                interaction: self.interaction,
                zone_state: self.zone_state,
                ..Announcement::default()
            },
            feed: self.feed,
            refusal: None,
        }
    }

    /// Has the store confirm the refusal of a transaction of `players`, where the zone may be behind.
    /// They may just have been paid from elsewhere. And a key that the zone takes to be unpaid may have
    /// been paid, by the very change that has used up what this one needs.
    pub(super) fn refuse(self, refusal: Refusal, players: &[&Avatar]) -> Result<Plan, Refusal> {
        let mut rounds = Vec::from_iter(self.reads);
        rounds.retain(|(key, _)| matches!(key, Key::Round { .. }));
        let is_shortage = matches!(refusal, Refusal::ConditionFailed | Refusal::UnknownItem);
        let is_guess = rounds.iter().any(|(_, read)| read.0 == 0);
        if refusal == Refusal::AlreadyClaimed || !(is_shortage || is_guess) {
            return Err(refusal);
        }
        let unchanged =
            players.iter().map(|it| part_of(self.context, it, it.character().clone(), None));
        Ok(Plan { actors: unchanged.collect(), ..Plan::of_refusal(refusal, rounds) })
    }

    /// Notes a player's character and game state after a transaction.
    fn add_actor(&mut self, avatar: &Avatar, character: Character, state: Option<SavedState>) {
        if self.actor.is_some_and(|it| it.player() == avatar.player()) {
            self.character = Some(character);
            self.state = state;
        } else {
            self.others.push(part_of(self.context, avatar, character, state));
        }
    }

    /// Loot depends on the actor, on what it is for and on `turn`, so a retry gets the same. Ids differ
    /// for each request and each of its transitions.
    fn dice(&self, source: &str, turn: u64) -> Dice {
        let Context { zone, seed, now_ms, .. } = self.context;
        let loot = format!("{}\n{source}\n{turn}", self.actor.map_or("", Avatar::name));
        let ids = format!("{zone}\n{now_ms} {} {}", self.number, self.changes.len());
        Dice::new(
            xxh3_64_with_seed(loot.as_bytes(), seed),
            xxh3_128_with_seed(ids.as_bytes(), seed),
        )
    }

    /// An entry that says only when, where and who.
    fn feed_entry(&self) -> FeedEntry {
        FeedEntry {
            at_ms: self.context.now_ms,
            zone: self.context.zone.clone(),
            player: self.actor.map(|actor| actor.player().clone()),
            ..FeedEntry::default()
        }
    }

    fn tell_feed(
        &mut self,
        placement: Name,
        transition: Name,
        effects: &Effects,
        items: ItemChanges,
    ) {
        let (grants, costs) = (effects.grants.clone(), effects.costs.clone());
        let event_ids = effects.event_ids.clone();
        let entry = FeedEntry {
            placement,
            transition,
            grants,
            costs,
            items,
            event_ids,
            ..self.feed_entry()
        };
        if entry.has_items() || !entry.event_ids.is_empty() {
            self.feed.push(entry);
        }
    }

    /// Content was checked at load, but game code and custom rules can name anything.
    fn check(&self, effects: &Effects) -> Result<(), Refusal> {
        effects.check()?;
        let declared = &self.context.level.vocabulary().world_states;
        let mut named = effects.shift_player.iter().flatten().chain(&effects.shift_zone);
        named.all(|it| declared.contains(it)).then_some(()).ok_or(Refusal::UnknownWorldState)
    }

    fn switch_to(&mut self, world_state: Option<&Name>) {
        let Some(world_state) = world_state else { return };
        let key = Key::Record(self.context.records.zone_key().clone());
        let mut record = self.context.records.zone_record().clone();
        self.reads.insert(key.clone(), record.revision);
        record.state = world_state.clone();
        record.revision = record.revision.next();
        self.other_writes.insert(key, Value::Record(record));
        self.switch = Some(world_state.clone());
    }

    fn party(&mut self, actor: &Avatar) -> Owner {
        self.reads.insert(Key::Membership(actor.player().clone()), actor.membership_revision());
        actor.party_owner()
    }

    /// Reads a value that the zone keeps no copy of.
    fn recall(&mut self, key: &Key) -> Option<&'a Value> {
        let fact = self.pending.get(key).or_else(|| self.notes.get(key));
        self.reads.insert(key.clone(), fact.map(|fact| fact.revision).unwrap_or_default());
        fact.map(|fact| &fact.value)
    }

    fn slot(&mut self, object: usize) -> Option<Slot> {
        let Some(actor) = self.actor else { return self.context.records.shared_slot(object) };
        if self.context.level.object(object).definition.scope == Scope::PerParty {
            self.party(actor);
        }
        Some(self.context.records.slot(actor.viewpoint(), object))
    }

    fn read(&mut self, slot: Slot) -> &Record {
        let key = Key::Record(self.context.records.key(slot));
        let before = self.record_before(slot, &key);
        self.reads.insert(key, before.revision);
        self.records.get(&slot).unwrap_or(before)
    }

    /// The record in `slot` as the commit will find it.
    fn record_before(&self, slot: Slot, key: &Key) -> &'a Record {
        match self.pending.get(key) {
            Some(Fact { value: Value::Record(record), .. }) => record,
            _ => self.context.records.get(slot),
        }
    }

    /// However often a commit changes a record, it writes it once.
    fn write(&mut self, slot: Slot, mut record: Record, event_ids: Vec<Name>, is_hit: bool) {
        let key = self.context.records.key(slot);
        record.revision = self.record_before(slot, &Key::Record(key.clone())).revision.next();
        self.changes.push(RecordChange { key, record: record.clone(), event_ids, is_hit });
        self.records.insert(slot, record);
    }

    fn done(&self, slot: Slot) -> Done {
        let Record { state, value, revision, .. } = &self.records[&slot];
        Done::Interacted { state: state.clone(), value: *value, revision: *revision }
    }
}

/// A player's part in a commit. A state that is saved in the scene raises the character's revision,
/// by which the store tells it from that of an earlier checkpoint.
fn part_of(
    context: Context<'_>,
    avatar: &Avatar,
    character: Character,
    state: Option<SavedState>,
) -> Actor {
    let is_absent = context.players.named(avatar.player()).is_none();
    let is_written = character != *avatar.character() || state.is_some() && !is_absent;
    Actor {
        player: avatar.player().clone(),
        fence: avatar.fence(),
        revision: avatar.revision(),
        character: is_written.then_some(character),
        destination: None,
        state,
        is_absent,
    }
}
