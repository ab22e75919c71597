//! Decides which of the manifest's entries each map, placement and spawner continues.

use std::collections::{BTreeMap, BTreeSet};

use zoned_ids::Name;

use super::{Entry, Kind, MapEntry};

/// The maps of an outline, with the keys that `known` has for them, and unused keys for the rest.
pub(super) fn assign(outlined: &[MapEntry], known: &[MapEntry]) -> Vec<MapEntry> {
    let mut maps = outlined.to_vec();
    let zones = maps.iter_mut().map(|it| &mut it.zone).collect();
    assign_among(zones, &Vec::from_iter(known.iter().map(|it| &it.zone)));
    for map in &mut maps {
        let old = known.iter().find(|it| it.zone.key == map.zone.key);
        let old: Vec<_> = old.iter().flat_map(|it| &it.contents).collect();
        assign_among(map.contents.iter_mut().collect(), &old);
    }
    maps
}

/// The entries that have each name, the most recent first.
type Index<'a> = BTreeMap<(Kind, &'a str), Vec<&'a Entry>>;

/// The keys that have been given out so far.
struct Assignment<'a> {
    items: &'a [&'a mut Entry],
    keys: Vec<Option<Name>>,
    taken: BTreeSet<(Kind, Name)>,
    by_iid: Index<'a>,
    by_id: Index<'a>,
    by_earlier_id: Index<'a>,
}

/// Which name of the known entries a pass looks up.
#[derive(Clone, Copy)]
enum By {
    Iid,
    Id,
    EarlierId,
}

/// The order of the passes matters: each takes only the items and keys that those before it left.
fn assign_among(mut items: Vec<&mut Entry>, known: &[&Entry]) {
    let mut assignment = Assignment {
        keys: vec![None; items.len()],
        items: &items,
        taken: BTreeSet::new(),
        by_iid: index(known, |it| it.iid.iter().collect()),
        by_id: index(known, |it| vec![&it.id]),
        by_earlier_id: index(known, |it| it.earlier.iter().collect()),
    };
    assignment.match_levels_by_iid();
    assignment.keep_renames_already_followed();
    assignment.follow_formerly_to_freed_ids();
    assignment.follow_formerly_to_earlier_ids();
    assignment.follow_formerly_to_ids_in_use();
    assignment.match_unchanged_ids();
    assignment.match_restored_ids();
    assignment.give_unused_keys(known);

    let keys = assignment.keys;
    for (item, key) in items.iter_mut().zip(keys.into_iter().flatten()) {
        item.key = key;
    }
}

fn index<'a>(known: &[&'a Entry], names: impl Fn(&'a Entry) -> Vec<&'a Name>) -> Index<'a> {
    let mut index = Index::new();
    for &entry in known {
        for name in names(entry) {
            index.entry((entry.kind, name)).or_default().push(entry);
        }
    }
    index
}

fn own_id(item: &Entry) -> Vec<Name> {
    vec![item.id.clone()]
}

/// The latest comes first.
fn former_ids(item: &Entry) -> Vec<Name> {
    item.formerly.iter().rev().cloned().collect()
}

fn always(_: &Entry, _: &Entry) -> bool {
    true
}

fn is_not_another_level(item: &Entry, entry: &Entry) -> bool {
    item.iid.is_none() || entry.iid.is_none()
}

impl Assignment<'_> {
    fn match_levels_by_iid(&mut self) {
        self.claim(By::Iid, |item| item.iid.iter().cloned().collect(), always);
    }

    /// A `formerly` that stays in a file is followed once. Two swapped names would else swap again.
    fn keep_renames_already_followed(&mut self) {
        self.claim(By::Id, own_id, |item, entry| {
            !item.formerly.is_empty() && item.formerly == entry.formerly
        });
    }

    /// An ordinary rename: nothing goes on using the old id.
    fn follow_formerly_to_freed_ids(&mut self) {
        let unrenamed = self.items.iter().filter(|it| it.formerly.is_empty());
        let in_use: BTreeSet<_> = unrenamed.map(|it| (it.kind, it.id.clone())).collect();
        let freed_ids = |item: &Entry| {
            let mut ids = former_ids(item);
            ids.retain(|it| !in_use.contains(&(item.kind, it.clone())));
            ids
        };
        self.claim(By::Id, freed_ids, always);
    }

    /// A `formerly` may name an id from before the last rename.
    fn follow_formerly_to_earlier_ids(&mut self) {
        self.claim(By::EarlierId, former_ids, always);
    }

    /// This leaves whatever still has the id without records, which is refused if it pays.
    fn follow_formerly_to_ids_in_use(&mut self) {
        self.claim(By::Id, former_ids, always);
    }

    fn match_unchanged_ids(&mut self) {
        self.claim(By::Id, own_id, is_not_another_level);
    }

    /// A rename may be undone without a `formerly`.
    fn match_restored_ids(&mut self) {
        self.claim(By::EarlierId, own_id, is_not_another_level);
    }

    /// Whatever has no entry may still have records, under the first id that it had.
    fn give_unused_keys(&mut self, known: &[&Entry]) {
        self.taken.extend(known.iter().map(|it| (it.kind, it.key.clone())));
        self.offer(|item| item.formerly.first().cloned());
        self.offer(|item| Some(item.id.clone()));
        for number in 2.. {
            if self.keys.iter().all(Option::is_some) {
                break;
            }
            self.offer(|item| Some(format!("{}#{number}", item.id).into()));
        }
    }

    /// Gives each item without a key that of the first free entry that has one of its `names`.
    fn claim(
        &mut self,
        by: By,
        names: impl Fn(&Entry) -> Vec<Name>,
        fits: impl Fn(&Entry, &Entry) -> bool,
    ) {
        let index = match by {
            By::Iid => &self.by_iid,
            By::Id => &self.by_id,
            By::EarlierId => &self.by_earlier_id,
        };
        for (item, key) in self.items.iter().zip(&mut self.keys).filter(|(_, key)| key.is_none()) {
            'names: for name in names(item) {
                for entry in index.get(&(item.kind, &*name)).into_iter().flatten() {
                    if fits(item, entry) && self.taken.insert((entry.kind, entry.key.clone())) {
                        *key = Some(entry.key.clone());
                        break 'names;
                    }
                }
            }
        }
    }

    /// Gives each item without a key the one that it `wants`, if that is free.
    fn offer(&mut self, wants: impl Fn(&Entry) -> Option<Name>) {
        for (item, key) in self.items.iter().zip(&mut self.keys).filter(|(_, key)| key.is_none()) {
            *key = wants(item).filter(|it| self.taken.insert((item.kind, it.clone())));
        }
    }
}
