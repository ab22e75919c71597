//! Finds the edits that leave paid records behind and put something fresh in their place.

use std::collections::{BTreeMap, BTreeSet};

use super::{Entry, Kind, MapEntry, NEAR, PaidRounds, Payout, Status};

/// A longer chain of placements that have taken each other's places counts as renumbered.
const MAX_CHAIN: usize = 1000;

/// How many possible originals are compared, to suggest the nearest.
const MAX_CANDIDATES: usize = 32;

/// Where records are stored: under the key of a map, and the kind and key of something in it.
pub(super) type Address<'a> = (&'a str, Kind, &'a str);

/// An entry, with the map that it is in or stands for.
#[derive(Clone, Copy)]
pub(super) struct Located<'a> {
    pub(super) map: &'a MapEntry,
    pub(super) entry: &'a Entry,
}

/// `new` would pay again what `old` has paid.
pub(super) struct Finding<'a> {
    pub(super) old: Located<'a>,
    pub(super) new: Located<'a>,
    pub(super) edit: Edit<'a>,
}

/// What has parted something from its records.
#[derive(Clone, Copy)]
pub(super) enum Edit<'a> {
    /// It looks like `old` under another id, or in another map.
    Renamed,
    /// It stands exactly where `old` stood, and had records of its own before.
    Displaced,
    Scope,
    /// A static zone has become a template, or the reverse.
    Template,
    /// A template has a new id, and so its instances have new names.
    RenamedTemplate,
    /// The `formerly` of this entry takes its records.
    TakenBy(&'a Entry),
}

impl<'a> Finding<'a> {
    fn renamed(old: Located<'a>, new: Located<'a>) -> Self {
        Self { old, new, edit: Edit::Renamed }
    }
}

#[derive(Clone, Copy)]
struct Payer<'a> {
    located: Located<'a>,
    payout: &'a Payout,
}

type Payers<'a> = BTreeMap<Address<'a>, Payer<'a>>;

/// What a replacement may have in common with its original.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Clue<'a> {
    Id(&'a str),
    /// A square of the ground, as wide as two near placements can be apart.
    Square(i32, i32),
    Map(&'a str),
}

/// The manifest's maps, beside those of the content that is to run.
struct Comparison<'a, 'p> {
    old_maps: BTreeMap<&'a str, &'a MapEntry>,
    new_maps: BTreeMap<&'a str, &'a MapEntry>,
    before: Payers<'a>,
    after: Payers<'a>,
    paid: &'p PaidRounds,
}

impl<'a> Located<'a> {
    pub(super) fn address(self) -> Address<'a> {
        (&self.map.zone.key, self.entry.kind, &self.entry.key)
    }

    fn zone(map: &'a MapEntry) -> Self {
        Self { map, entry: &map.zone }
    }

    fn contents(map: &'a MapEntry) -> impl Iterator<Item = Self> {
        map.contents.iter().map(move |entry| Self { map, entry })
    }
}

/// At most one finding for each entry of `new`, whose keys have been assigned.
pub(super) fn find<'a>(
    old: &'a [MapEntry],
    new: &'a [MapEntry],
    paid: &PaidRounds,
) -> Vec<Finding<'a>> {
    let by_key = |maps: &'a [MapEntry]| maps.iter().map(|it| (&*it.zone.key, it)).collect();
    let comparison = Comparison {
        old_maps: by_key(old),
        new_maps: by_key(new),
        before: payers(old),
        after: payers(new),
        paid,
    };
    let mut findings = comparison.taken_records();
    findings.extend(comparison.changed_templates());
    findings.extend(comparison.renamed_zones());
    findings.extend(comparison.replacements());
    findings.extend(comparison.exchanges());
    // The advice for a `formerly` that takes records covers both of the placements.
    let takers = findings.iter().filter_map(|it| match it.edit {
        Edit::TakenBy(_) => Some(it.old.address()),
        _ => None,
    });
    let mut seen: BTreeSet<_> = takers.collect();
    findings.retain(|it| seen.insert(it.new.address()));
    let reported: BTreeSet<_> = findings.iter().map(|it| it.new.address()).collect();
    let changed_scopes = comparison.changed_scopes().into_iter();
    findings.extend(changed_scopes.filter(|it| !reported.contains(&it.new.address())));
    findings
}

fn payers(maps: &[MapEntry]) -> Payers<'_> {
    let paying = maps.iter().flat_map(Located::contents).filter_map(|located| {
        Some((located.address(), Payer { located, payout: located.entry.payout.as_ref()? }))
    });
    paying.collect()
}

/// The work of `Comparison::taken_records`. Both lists are of zones, or of one map's contents.
fn taken_among<'a>(old: &[Located<'a>], new: &[Located<'a>]) -> Vec<Finding<'a>> {
    let by_id: BTreeMap<_, _> = new.iter().map(|it| ((it.entry.kind, &it.entry.id), *it)).collect();
    let by_key: BTreeMap<_, _> = new.iter().map(|it| (it.address(), it.entry)).collect();
    let current = old.iter().filter(|it| it.entry.status == Status::Current);
    let findings = current.filter_map(|&old| {
        let new = *by_id.get(&(old.entry.kind, &old.entry.id))?;
        let taker = *by_key.get(&old.address())?;
        let is_same_level = taker.iid.is_some() && taker.iid == old.entry.iid;
        let pays = new.entry.kind == Kind::Zone || new.entry.payout.is_some();
        let is_taken = taker.id != new.entry.id && !taker.formerly.is_empty() && !is_same_level;
        (pays && is_taken && new.entry.formerly.is_empty()).then_some(Finding {
            old,
            new,
            edit: Edit::TakenBy(taker),
        })
    });
    findings.collect()
}

/// The ids and places of a map's paying placements.
fn layout(map: &MapEntry) -> BTreeSet<(&str, [i32; 3])> {
    map.payers().map(|(entry, payout)| (&*entry.id, payout.at)).collect()
}

impl<'a> Payer<'a> {
    fn address(self) -> Address<'a> {
        self.located.address()
    }

    fn is_current(self) -> bool {
        self.located.entry.status == Status::Current
    }

    /// Whether `others` has something else at its address, or nothing. A placement that keeps its
    /// id and its place is the same one, whatever it pays now.
    fn is_missing_from(self, others: &Payers<'a>) -> bool {
        !others.get(&self.address()).is_some_and(|it| {
            it.payout.definition == self.payout.definition
                || it.is_current() && self.is_current() && it.payout.is_near(self.payout)
        })
    }

    fn square(self) -> (i32, i32) {
        (self.payout.at[0].div_euclid(NEAR), self.payout.at[2].div_euclid(NEAR))
    }

    fn id_clues(self) -> Vec<Clue<'a>> {
        vec![Clue::Id(&self.located.entry.id)]
    }

    fn square_clues(self) -> Vec<Clue<'a>> {
        let (x, z) = self.square();
        (x - 1..=x + 1).flat_map(|x| (z - 1..=z + 1).map(move |z| Clue::Square(x, z))).collect()
    }

    fn map_clues(self) -> Vec<Clue<'a>> {
        vec![Clue::Map(&self.located.map.zone.key)]
    }
}

impl<'a> Comparison<'a, '_> {
    /// What keeps its id and has no `formerly`, but has lost its key to another's `formerly`.
    fn taken_records(&self) -> Vec<Finding<'a>> {
        let zones = |maps: &BTreeMap<&'a str, &'a MapEntry>| {
            Vec::from_iter(maps.values().map(|it| Located::zone(it)))
        };
        let mut old_zones = zones(&self.old_maps);
        old_zones.retain(|it| {
            it.map.payers().next().is_some() || self.paid.contains_key(&*it.entry.key)
        });
        let mut findings = taken_among(&old_zones, &zones(&self.new_maps));
        for (key, &map) in &self.new_maps {
            let Some(&old_map) = self.old_maps.get(key) else { continue };
            let mut old = Vec::from_iter(Located::contents(old_map));
            old.retain(|it| self.before.get(&it.address()).is_some_and(|it| self.has_paid(*it)));
            findings.extend(taken_among(&old, &Vec::from_iter(Located::contents(map))));
        }
        findings
    }

    /// Zones whose `per_instance` records would be looked for under another name.
    fn changed_templates(&self) -> Vec<Finding<'a>> {
        let findings = self.new_maps.iter().filter_map(|(key, &new)| {
            let &old = self.old_maps.get(key)?;
            let edit = match (old.is_template, new.is_template) {
                (true, true) if old.zone.id != new.zone.id => Edit::RenamedTemplate,
                (true, false) | (false, true) => Edit::Template,
                _ => return None,
            };
            let has_paid_rounds = !old.is_template && self.paid.contains_key(*key);
            (has_paid_rounds || old.has_paid_per_instance() && new.has_paid_per_instance())
                .then_some(Finding { old: Located::zone(old), new: Located::zone(new), edit })
        });
        findings.collect()
    }

    /// Zones that have another's layout, or the bounds of one in which game code has paid.
    fn renamed_zones(&self) -> Vec<Finding<'a>> {
        let mut abandoned_layouts = BTreeMap::new();
        let mut abandoned_bounds = BTreeMap::new();
        for (key, &old) in &self.old_maps {
            match self.new_maps.get(key) {
                Some(new) if !layout(old).is_empty() && layout(old) != layout(new) => {
                    abandoned_layouts.insert(layout(old), old);
                }
                None if old.zone.status != Status::Replaced && self.paid.contains_key(*key) => {
                    abandoned_bounds.insert(old.bounds, old);
                }
                _ => {}
            }
        }
        let findings = self.new_maps.iter().filter_map(|(key, &new)| {
            let old = match self.old_maps.get(key) {
                Some(own) if layout(own) == layout(new) => None,
                Some(_) => abandoned_layouts.get(&layout(new)),
                None => abandoned_bounds.get(&new.bounds),
            };
            Some(Finding::renamed(Located::zone(old?), Located::zone(new)))
        });
        findings.collect()
    }

    /// Pairs what has begun to pay with something like it that has ceased to. The strongest clues
    /// are followed first, so that a refusal suggests the right id.
    fn replacements(&self) -> Vec<Finding<'a>> {
        let mut ceased = BTreeMap::<Clue<'a>, Vec<Payer<'a>>>::new();
        for &old in self.before.values() {
            let is_open = old.located.entry.status != Status::Replaced;
            if is_open && old.is_missing_from(&self.after) && self.has_paid(old) {
                let (x, z) = old.square();
                let clues = [old.id_clues(), vec![Clue::Square(x, z)], old.map_clues()];
                for clue in clues.concat() {
                    ceased.entry(clue).or_default().push(old);
                }
            }
        }
        let mut begun: Vec<_> = self.after.values().copied().collect();
        begun.retain(|it| it.is_missing_from(&self.before));

        let mut findings = Vec::new();
        let mut paired = BTreeSet::new();
        for clues in [Payer::id_clues, Payer::square_clues, Payer::map_clues] {
            begun.retain(|&new| {
                let listed = clues(new).into_iter().filter_map(|it| Some((it, ceased.get(&it)?)));
                let candidates = listed.flat_map(|(clue, olds)| {
                    olds.iter().enumerate().map(move |(index, &old)| (clue, index, old))
                });
                let original = candidates
                    .filter(|(.., old)| {
                        self.is_replacement(*old, new) && !paired.contains(&old.address())
                    })
                    .take(MAX_CANDIDATES)
                    .min_by_key(|(.., old)| old.payout.distance_squared(new.payout));
                if let Some((clue, index, old)) = original {
                    ceased.entry(clue).or_default().swap_remove(index);
                    paired.insert(old.address());
                    findings.push(Finding::renamed(old.located, new.located));
                }
                original.is_none()
            });
            for olds in ceased.values_mut() {
                olds.retain(|old| !paired.contains(&old.address()));
            }
        }
        findings
    }

    /// The longer ago and the further away `old` was, the more the two must have in common.
    fn is_replacement(&self, old: Payer<'a>, new: Payer<'a>) -> bool {
        let ((old_map, old_kind, _), (new_map, new_kind, _)) = (old.address(), new.address());
        if old_kind != new_kind || old.address() == new.address() {
            return false;
        }
        let is_near = old.payout.is_near(new.payout);
        let has_same_id = old.located.entry.id == new.located.entry.id;
        let replaces_map =
            !self.new_maps.contains_key(old_map) && !self.old_maps.contains_key(new_map);
        let successor = self.after.get(&old.address());
        let predecessor = self.before.get(&new.address()).filter(|it| it.is_current());
        if !old.payout.is_like(new.payout) {
            let takes_place =
                old.payout.at == new.payout.at && (old_map == new_map || replaces_map);
            return takes_place && successor.is_none() && predecessor.is_none();
        }
        // An id that pays both before and after has usually just been given another definition.
        let is_same = |a: &Payer<'a>, b: &Payer<'a>| a.payout.definition == b.payout.definition;
        let is_exchange = successor.zip(predecessor).is_some_and(|(a, b)| is_same(a, b));
        let has_changed_hands = is_same(&old, &new) && (is_near || is_exchange);
        if (successor.is_some() || predecessor.is_some()) && !has_changed_hands {
            return false;
        }
        if old_map == new_map {
            is_near || old.is_current()
        } else if old.is_current() || replaces_map {
            is_near || has_same_id
        } else {
            is_near && has_same_id
        }
    }

    /// Placements that stand exactly where another like them stood, because ids have been swapped
    /// or shifted. A row that has only been moved along is not among them.
    fn exchanges(&self) -> Vec<Finding<'a>> {
        let place_of = |it: Payer<'a>| (it.address().0, it.address().1, it.payout.at);
        let standing = self.before.values().filter(|it| it.is_current() && self.has_paid(**it));
        let by_place: BTreeMap<_, _> = standing.map(|&it| (place_of(it), it)).collect();
        let stays = |it: Payer<'a>, others: &Payers<'a>| {
            others.get(&it.address()).is_some_and(|other| place_of(*other) == place_of(it))
        };
        let displaced_by = |new: Payer<'a>| {
            let old = *by_place.get(&place_of(new))?;
            let has_changed_hands = !stays(new, &self.before) && !stays(old, &self.after);
            (has_changed_hands && old.payout.is_like(new.payout)).then_some(old)
        };

        // A chain that starts with a fresh id is reported whole, so that one edit mends it.
        let chain_from = |new: Payer<'a>| {
            let mut old = displaced_by(new)?;
            let is_fresh = !self.before.contains_key(&new.address());
            let edit = if is_fresh { Edit::Renamed } else { Edit::Displaced };
            let mut chain = vec![Finding { old: old.located, new: new.located, edit }];
            for length in 1..MAX_CHAIN {
                let Some(&moved) = self.after.get(&old.address()) else { break };
                if moved.address() == new.address() {
                    break;
                }
                let Some(next) = displaced_by(moved) else {
                    return (is_fresh && length > 1).then_some(chain);
                };
                if is_fresh {
                    chain.push(Finding::renamed(next.located, moved.located));
                }
                old = next;
            }
            Some(chain)
        };
        self.after.values().filter_map(|&new| chain_from(new)).flatten().collect()
    }

    fn changed_scopes(&self) -> Vec<Finding<'a>> {
        let findings = self.after.iter().filter_map(|(address, new)| {
            let old = self.before.get(address).filter(|it| it.payout.scope != new.payout.scope)?;
            Some(Finding { old: old.located, new: new.located, edit: Edit::Scope })
        });
        findings.collect()
    }

    /// Any player may hold a record of a placement, so one always counts as paid.
    fn has_paid(&self, payer: Payer<'a>) -> bool {
        let (map, kind, key) = payer.address();
        let mut rounds = self.paid.get(map).into_iter().flatten();
        kind == Kind::Object || rounds.any(|it| crate::world::spawner_in(it) == Some(key))
    }
}
