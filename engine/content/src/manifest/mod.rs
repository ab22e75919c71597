//! The manifest: what a store remembers of the content that it has run.
//!
//! Each map, placement and spawner has a *key*, the name under which its records are stored. The
//! key is the id that it first had, and it stays through every rename, so no record ever moves and
//! two releases that run side by side write the same cells. The manifest also remembers what each
//! placement pays and where it stands. That is how it tells an edit that would pay again from one
//! that only adds, moves or removes.

mod keys;
mod names;
mod outline;
mod refusal;
mod remedy;
mod replacements;
mod resemblance;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use zoned_ids::Name;
use zoned_objects::Scope;

pub use self::outline::Outline;
pub use self::refusal::PaysAgain;

/// How many releases can be gone back to without a second look.
const MAX_RELEASES: usize = 64;

/// Placements further apart than this, in hundredths of a unit, do not stand in the same place.
const NEAR: i32 = 200;

/// The fields that a later version added. They are written back untouched.
type UnknownFields = serde_json::Map<String, serde_json::Value>;

/// The names under which game code's grants have been paid, by the key of the zone that paid them.
pub type PaidRounds = BTreeMap<String, Vec<String>>;

/// Every map that a store has run, and everything in them that has paid or been renamed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// Those of the latest release come first.
    maps: Vec<MapEntry>,
    /// The latest comes first.
    releases: Vec<Release>,
    #[serde(flatten)]
    unknown: UnknownFields,
}

/// Content that has been accepted. It gets the same keys whenever it comes back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Release {
    /// Of its [`Outline`].
    digest: String,
    /// The keys that differ from their ids, each after its position in the outline.
    keys: Vec<(usize, Name)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct MapEntry {
    zone: Entry,
    /// The corners, in hundredths of a unit.
    bounds: [i32; 4],
    #[serde(default)]
    is_template: bool,
    /// The ids and places of its first few placements, whether or not they pay.
    #[serde(default)]
    landmarks: Vec<(Name, [i32; 3])>,
    /// Its placements and spawners. Those of the latest release come first.
    contents: Vec<Entry>,
}

/// A map, a placement or a spawner.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Entry {
    kind: Kind,
    key: Name,
    /// The id that it had last.
    id: Name,
    /// The ids that it had before that.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    earlier: BTreeSet<Name>,
    /// What its file last said under `formerly`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    formerly: Vec<Name>,
    /// An LDtk level's.
    #[serde(skip_serializing_if = "Option::is_none")]
    iid: Option<Name>,
    /// What it paid when it last paid anything.
    #[serde(skip_serializing_if = "Option::is_none")]
    payout: Option<Payout>,
    status: Status,
    #[serde(flatten)]
    unknown: UnknownFields,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Zone,
    Object,
    Spawner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    /// It is in the latest release.
    Current,
    /// It has gone, or pays nothing now.
    Removed,
    /// It has gone, and an operator has let another pay in its place.
    Replaced,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Payout {
    /// A placement's definition, or a spawner's kind.
    definition: Name,
    /// A digest of the items that it gives, or else takes, by itself and through links.
    loot: String,
    /// Whether it takes items and gives none, as a locked door does.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    only_costs: bool,
    scope: Scope,
    /// In hundredths of a unit.
    at: [i32; 3],
}

impl Manifest {
    /// The zones whose [`PaidRounds`] it takes to judge `outline`.
    pub fn zones_to_inspect(&self, outline: &Outline) -> Vec<String> {
        if self.has_run(outline) {
            return Vec::new();
        }
        self.maps.iter().map(|it| it.zone.key.to_string()).collect()
    }

    /// Whether the content of `outline` is among those that it has accepted.
    pub fn has_run(&self, outline: &Outline) -> bool {
        self.release(&outline.digest).is_some()
    }

    /// The [digest](Outline::digest) of the release that edits are compared with.
    pub fn latest(&self) -> Option<&str> {
        self.releases.first().map(|it| &*it.digest)
    }

    /// Like [`Manifest::revise`], but an earlier release does not become the latest again. One
    /// process that starts with old files is not a rollback.
    ///
    /// # Errors
    /// The content is new, and [`Manifest::revise`] refuses it.
    pub fn admit(
        &self,
        outline: &Outline,
        paid: &PaidRounds,
        accepted: &[String],
    ) -> Result<Self, PaysAgain> {
        if self.has_run(outline) { Ok(self.clone()) } else { self.revise(outline, paid, accepted) }
    }

    /// The manifest once the content of `outline` is the latest release.
    ///
    /// # Errors
    /// The content would pay again, and `accepted` lacks the token that stands for that.
    pub fn revise(
        &self,
        outline: &Outline,
        paid: &PaidRounds,
        accepted: &[String],
    ) -> Result<Self, PaysAgain> {
        let mut revised = self.clone();
        let maps = if let Some(release) = self.release(&outline.digest) {
            release.apply(outline)
        } else {
            let maps = keys::assign(&outline.maps, &self.maps);
            let findings = replacements::find(&self.maps, &maps, paid);
            if let Some(refusal) = PaysAgain::of(&findings, &maps, outline)
                && !accepted.iter().any(|it| it.trim() == refusal.token())
            {
                return Err(refusal);
            }
            revised.mark_replaced(&findings);
            maps
        };
        revised.releases.retain(|it| it.digest != outline.digest);
        revised.releases.insert(0, Release::of(outline, &maps));
        revised.releases.truncate(MAX_RELEASES);
        revised.maps = merge_maps(maps, revised.maps);
        Ok(revised)
    }

    /// Whether it is blank, as in a store that no content has run on since manifests were added.
    pub fn is_empty(&self) -> bool {
        self.releases.is_empty()
    }

    /// Whether `outline` may be of the same world. Only one that is evidently another is not.
    pub fn resembles(&self, outline: &Outline) -> bool {
        resemblance::resemble(&self.maps, &keys::assign(&outline.maps, &self.maps))
    }

    fn release(&self, digest: &str) -> Option<&Release> {
        self.releases.iter().find(|it| it.digest == digest)
    }

    fn mark_replaced(&mut self, findings: &[replacements::Finding<'_>]) {
        let replaced: BTreeSet<_> = findings.iter().map(|it| it.old.address()).collect();
        for map in &mut self.maps {
            let map_key = map.zone.key.clone();
            for entry in std::iter::once(&mut map.zone).chain(&mut map.contents) {
                if replaced.contains(&(&*map_key, entry.kind, &*entry.key)) {
                    entry.status = Status::Replaced;
                }
            }
        }
    }
}

impl Release {
    fn of(outline: &Outline, maps: &[MapEntry]) -> Self {
        let entries = maps.iter().flat_map(MapEntry::entries).enumerate();
        let renamed = entries.filter(|(_, it)| it.key != it.id);
        let keys = renamed.map(|(position, it)| (position, it.key.clone())).collect();
        Self { digest: outline.digest.clone(), keys }
    }

    /// The maps of `outline`, with the keys that they had in this release.
    fn apply(&self, outline: &Outline) -> Vec<MapEntry> {
        let keys: BTreeMap<_, _> = self.keys.iter().cloned().collect();
        let mut maps = outline.maps.clone();
        let entries =
            maps.iter_mut().flat_map(|it| std::iter::once(&mut it.zone).chain(&mut it.contents));
        for (position, entry) in entries.enumerate() {
            if let Some(key) = keys.get(&position) {
                entry.key = key.clone();
            }
        }
        maps
    }
}

impl MapEntry {
    fn entries(&self) -> impl Iterator<Item = &Entry> {
        std::iter::once(&self.zone).chain(&self.contents)
    }

    /// The placements that pay in its release.
    fn payers(&self) -> impl Iterator<Item = (&Entry, &Payout)> {
        let objects = self.contents.iter().filter(|it| it.kind == Kind::Object);
        let current = objects.filter(|it| it.status == Status::Current);
        current.filter_map(|it| Some((it, it.payout.as_ref()?)))
    }

    /// Whether anything in it has paid from records that belong to one running zone.
    fn has_paid_per_instance(&self) -> bool {
        let objects = self.contents.iter().filter(|it| it.kind == Kind::Object);
        objects.filter_map(|it| it.payout.as_ref()).any(|it| it.scope == Scope::PerInstance)
    }
}

impl Entry {
    /// Takes over what `old`, which has the same key, knows of the past.
    fn inherit(&mut self, old: Self) {
        self.earlier = old.earlier;
        self.earlier.insert(old.id);
        self.earlier.remove(&self.id);
        self.unknown = old.unknown;
        if self.payout.is_none() && old.payout.is_some() {
            self.payout = old.payout;
            self.status = old.status;
            self.retire();
        }
    }

    fn retire(&mut self) {
        if self.status == Status::Current {
            self.status = Status::Removed;
        }
    }
}

impl Payout {
    fn is_like(&self, other: &Self) -> bool {
        self.definition == other.definition || self.loot == other.loot
    }

    fn distance_squared(&self, other: &Self) -> i64 {
        self.at.iter().zip(other.at).map(|(a, b)| i64::from(a - b).pow(2)).sum()
    }

    fn is_near(&self, other: &Self) -> bool {
        self.distance_squared(other) <= i64::from(NEAR).pow(2)
    }
}

/// The maps of a release, followed by those of `old` that it lacks.
fn merge_maps(mut maps: Vec<MapEntry>, mut old: Vec<MapEntry>) -> Vec<MapEntry> {
    for map in &mut maps {
        let mut old_contents = Vec::new();
        if let Some(index) = old.iter().position(|it| it.zone.key == map.zone.key) {
            let old_map = old.remove(index);
            map.zone.inherit(old_map.zone);
            old_contents = old_map.contents;
        }
        map.contents = merge_contents(std::mem::take(&mut map.contents), old_contents);
    }
    for map in &mut old {
        map.zone.retire();
        map.contents.iter_mut().for_each(Entry::retire);
    }
    maps.extend(old);
    maps
}

/// What has never paid and never been renamed needs no entry.
fn merge_contents(mut contents: Vec<Entry>, old: Vec<Entry>) -> Vec<Entry> {
    let positions: BTreeMap<_, _> =
        contents.iter().enumerate().map(|(index, it)| ((it.kind, it.key.clone()), index)).collect();
    for mut entry in old {
        if let Some(&index) = positions.get(&(entry.kind, entry.key.clone())) {
            contents[index].inherit(entry);
        } else {
            entry.retire();
            contents.push(entry);
        }
    }
    contents.retain(|it| it.payout.is_some() || it.key != it.id || !it.earlier.is_empty());
    contents
}
