//! What should happen, with no store, copies or retries.

use std::collections::BTreeMap;

use zoned_objects::Scope;

/// Even players are in the first of two instances, and odd ones in the second.
pub(super) const PLAYERS: [&str; 5] = ["ann", "bob", "cat", "dan", "eve"];

pub(super) type Inventories = [BTreeMap<String, u64>; PLAYERS.len()];

/// An object that takes a number of uses, and grants an item named after it.
pub(super) struct Object {
    pub(super) id: &'static str,
    pub(super) scope: Scope,
    pub(super) rule: &'static str,
    pub(super) uses: u32,
    pub(super) cost: Option<&'static str>,
    pub(super) respawn_ms: Option<u64>,
}

const fn object(id: &'static str, scope: Scope, rule: &'static str, uses: u32) -> Object {
    Object { id, scope, rule, uses, cost: None, respawn_ms: None }
}

pub(super) const OBJECTS: [Object; 8] = [
    object("key", Scope::PerPlayer, "claim_once", 1),
    Object { cost: Some("key"), ..object("vault", Scope::Global, "counter", 4) },
    object("coin", Scope::PerInstance, "claim_once", 1),
    object("crate", Scope::PerInstance, "durability", 3),
    Object { respawn_ms: Some(2000), ..object("relic", Scope::Global, "claim_once", 1) },
    object("hoard", Scope::PerParty, "claim_once", 1),
    object("well", Scope::PerParty, "counter", 3),
    Object { respawn_ms: Some(4000), ..object("vein", Scope::PerParty, "claim_once", 1) },
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    Player(usize),
    Party(&'static str),
    Instance(usize),
    World,
}

#[derive(Default)]
struct Record {
    used: u32,
    respawn_in_ms: Option<u64>,
}

#[derive(Default)]
pub(super) struct Model {
    pub(super) inventories: Inventories,
    parties: [Option<&'static str>; PLAYERS.len()],
    /// By object and owner. One that starts over is removed.
    records: BTreeMap<(usize, Owner), Record>,
    /// By object and player, the party in which the player first shared its grant.
    receipts: BTreeMap<(usize, usize), Owner>,
}

impl Model {
    /// Says whether the use is allowed, and carries it out if so.
    pub(super) fn apply(&mut self, player: usize, index: usize) -> bool {
        let (object, owner) = (&OBJECTS[index], self.owner(player, OBJECTS[index].scope));
        let used = self.records.get(&(index, owner)).map_or(0, |it| it.used) + 1;
        let inventory = &mut self.inventories[player];
        if used > object.uses
            || object.cost.is_some_and(|item| !inventory.contains_key(item))
            || self.receipts.get(&(index, player)).is_some_and(|party| *party != owner)
        {
            return false;
        }

        if let Some(item) = object.cost {
            *inventory.get_mut(item).unwrap() -= 1;
            inventory.retain(|_, count| *count > 0);
        }
        if object.rule != "durability" || used == object.uses {
            *inventory.entry(object.id.into()).or_default() += 1;
        }
        self.records.insert((index, owner), Record { used, respawn_in_ms: object.respawn_ms });
        for member in (0..PLAYERS.len()).filter(|_| object.scope == Scope::PerParty) {
            if self.owner(member, Scope::PerParty) == owner {
                self.receipts.entry((index, member)).or_insert(owner);
            }
        }
        true
    }

    pub(super) fn reset(&mut self, zone: usize, scope: Scope) {
        let owners: Vec<_> =
            (zone..PLAYERS.len()).step_by(2).map(|player| self.owner(player, scope)).collect();
        self.start_over(|object, owner, _| object.scope == scope && owners.contains(&owner));
    }

    pub(super) fn wait(&mut self, ms: u64) {
        for left_ms in self.records.values_mut().filter_map(|it| it.respawn_in_ms.as_mut()) {
            *left_ms = left_ms.saturating_sub(ms);
        }
        self.start_over(|_, _, record| record.respawn_in_ms == Some(0));
    }

    pub(super) fn set_party(&mut self, name: &'static str, members: &[usize]) {
        for (player, party) in self.parties.iter_mut().enumerate() {
            *party =
                if members.contains(&player) { Some(name) } else { party.filter(|it| *it != name) };
        }
    }

    fn start_over(&mut self, is_due: impl Fn(&Object, Owner, &Record) -> bool) {
        self.records.retain(|(index, owner), record| !is_due(&OBJECTS[*index], *owner, record));
        self.receipts.retain(|(index, _), party| self.records.contains_key(&(*index, *party)));
    }

    fn owner(&self, player: usize, scope: Scope) -> Owner {
        match (scope, self.parties[player]) {
            (Scope::PerParty, Some(party)) => Owner::Party(party),
            (Scope::PerParty | Scope::PerPlayer, _) => Owner::Player(player),
            (Scope::PerInstance, _) => Owner::Instance(player % 2),
            _ => Owner::World,
        }
    }
}
