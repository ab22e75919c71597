//! Weighted loot tables, and the dice that roll them.

use xxhash_rust::xxh3::xxh3_128;
use zoned_ids::Name;

use crate::{Stack, Uniques};

/// Outcomes of which each roll picks one.
#[derive(Clone, Debug, PartialEq)]
pub struct LootTable {
    /// What grants and game code call it.
    pub id: Name,
    /// How many outcomes it picks. One may come up several times.
    pub rolls: u32,
    /// There is at least one.
    pub entries: Vec<LootEntry>,
}

/// One outcome of a loot table, which may be nothing at all.
#[derive(Clone, Debug, PartialEq)]
pub struct LootEntry {
    /// Its chance is its share of the table's weights. It is at least 1.
    pub weight: u32,
    /// The counted items that it gives.
    pub grants: Vec<Stack>,
    /// The unique items that it makes.
    pub unique_grants: Vec<Uniques>,
}

/// Rolls loot and names new items. Equal seeds give equal results.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dice {
    roll_seed: u64,
    id_seed: u128,
    /// How many numbers it has given.
    count: u64,
}

impl LootTable {
    pub(crate) fn pick(&self, dice: &mut Dice) -> Option<&LootEntry> {
        let total: u64 = self.entries.iter().map(|it| u64::from(it.weight)).sum();
        let mut left = dice.roll().checked_rem(total)?;
        self.entries.iter().find(|it| {
            let is_hit = left < it.weight.into();
            left = left.saturating_sub(it.weight.into());
            is_hit
        })
    }
}

impl Dice {
    /// A retry must have the same `roll_seed`, so that it gets the same loot. No other dice whose items
    /// are stored may have the same `id_seed`.
    pub fn new(roll_seed: u64, id_seed: u128) -> Self {
        Self { roll_seed, id_seed, count: 0 }
    }

    fn roll(&mut self) -> u64 {
        self.draw(self.roll_seed.into()) as u64
    }

    pub(crate) fn new_id(&mut self) -> Name {
        format!("{:032x}", self.draw(self.id_seed)).into()
    }

    /// Both numbers are hashed as input. XXH3 only XORs its own seed into a short input, so with either
    /// as that seed, different pairs would give the same result.
    fn draw(&mut self, seed: u128) -> u128 {
        self.count += 1;
        let mut bytes = [0; 24];
        bytes[..16].copy_from_slice(&seed.to_le_bytes());
        bytes[16..].copy_from_slice(&self.count.to_le_bytes());
        xxh3_128(&bytes)
    }
}
