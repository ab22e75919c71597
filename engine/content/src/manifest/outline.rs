//! Reduces a world to what the manifest needs to know of it.

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec3;
use xxhash_rust::xxh3::xxh3_64;
use zoned_ids::Name;
use zoned_objects::{Definition, Scope, Stack, Uniques};

use super::{Entry, Kind, MapEntry, Payout, Status};
use crate::import::Import;
use crate::{Map, World};

/// How many of a map's placements are remembered to recognise its world by.
const MAX_LANDMARKS: usize = 64;

/// A world's ids, and what each of its placements pays. Every key in it is still the id.
pub struct Outline {
    pub(super) maps: Vec<MapEntry>,
    pub(super) digest: String,
    /// The file of each map, by id.
    pub(super) files: BTreeMap<Name, String>,
    /// The maps that come from an editor, by id.
    pub(super) imports: BTreeMap<Name, Import>,
}

/// What something gives and takes. Quantities are left out, since they change with every balancing.
/// So are the data of unique items, and all of a loot table but the items that it may give.
type Loot = BTreeSet<Exchange>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Exchange {
    Grant(Name),
    /// A custom rule, with its parameters. It may grant anything.
    Rule(String),
    Cost(Name),
}

impl Outline {
    /// The outline of `world`.
    pub fn of(world: &World) -> Self {
        let maps: Vec<_> = world.maps.values().map(|map| outline_map(world, map)).collect();
        let text = serde_json::to_string(&maps).expect("an outline has only text for keys");
        let (files, imports) = (world.provenance.files.clone(), world.provenance.imports.clone());
        Self { maps, digest: digest(&text), files, imports }
    }

    /// What a manifest knows this release by.
    pub fn digest(&self) -> &str {
        &self.digest
    }
}

pub(super) fn digest(text: &str) -> String {
    format!("{:016x}", xxh3_64(text.as_bytes()))
}

fn outline_map(world: &World, map: &Map) -> MapEntry {
    let objects = map.objects.iter().zip(loot_of_objects(world, map)).map(|(it, loot)| {
        let payout = (!loot.is_empty()).then(|| Payout {
            definition: it.definition.clone(),
            loot: loot_digest(&loot),
            only_costs: loot.iter().all(|it| matches!(it, Exchange::Cost(_))),
            scope: world.definitions[&it.definition].scope,
            at: hundredths(it.at),
        });
        entry(Kind::Object, &it.id, &it.formerly, payout)
    });
    // Only game code knows whether a pawn has a bounty, so the store is asked which have paid one.
    let spawners = map.spawners.iter().map(|it| {
        let payout = Payout {
            definition: it.kind.clone(),
            loot: digest(&it.kind),
            only_costs: false,
            scope: Scope::PerInstance,
            at: hundredths(it.at),
        };
        entry(Kind::Spawner, &it.id, &it.formerly, Some(payout))
    });
    let iid = world.provenance.iids.get(&map.id).cloned();
    let (min, max) = (map.bounds.min, map.bounds.max);
    let mut landmarks: Vec<_> =
        map.objects.iter().map(|it| (it.id.clone(), hundredths(it.at))).collect();
    landmarks.sort_unstable();
    landmarks.truncate(MAX_LANDMARKS);
    MapEntry {
        is_template: map.template,
        landmarks,
        zone: Entry { iid, ..entry(Kind::Zone, &map.id, &map.formerly, None) },
        bounds: [min.x, min.y, max.x, max.y].map(hundredth),
        contents: objects.chain(spawners).collect(),
    }
}

/// Costs count only where nothing is given, so that a chest is still like itself behind a new lock.
fn loot_digest(loot: &Loot) -> String {
    let gives = loot.iter().any(|it| !matches!(it, Exchange::Cost(_)));
    let lines = loot.iter().filter_map(|it| match it {
        Exchange::Grant(item) => Some(format!("grant {item}")),
        Exchange::Rule(rule) => Some(format!("rule {rule}")),
        Exchange::Cost(item) => (!gives).then(|| format!("cost {item}")),
    });
    digest(&Vec::from_iter(lines).join("\n"))
}

fn entry(kind: Kind, id: &Name, formerly: &[Name], payout: Option<Payout>) -> Entry {
    Entry {
        kind,
        key: id.clone(),
        id: id.clone(),
        earlier: BTreeSet::new(),
        formerly: formerly.to_vec(),
        iid: None,
        payout,
        status: Status::Current,
        unknown: Default::default(),
    }
}

fn hundredth(length: f32) -> i32 {
    (length * 100.0).round() as i32
}

fn hundredths(point: Vec3) -> [i32; 3] {
    point.to_array().map(hundredth)
}

/// What each placement gives and takes, by itself and through its links. A lever's record may be
/// all that keeps a chute from paying again.
fn loot_of_objects(world: &World, map: &Map) -> Vec<Loot> {
    let definitions: Vec<_> =
        map.objects.iter().map(|it| &*world.definitions[&it.definition]).collect();
    let positions: BTreeMap<_, _> =
        map.objects.iter().enumerate().map(|(index, it)| (&it.id, index)).collect();
    let mut sources = vec![Vec::new(); map.objects.len()];
    for link in &map.links {
        let Some(&target) = positions.get(&link.target) else { continue };
        match &link.from {
            Some(from) => sources[target].extend(positions.get(from).copied()),
            None => sources[target]
                .extend((0..definitions.len()).filter(|&it| raises(definitions[it], &link.on))),
        }
    }

    let mut loot: Vec<_> = definitions.iter().map(|it| own_loot(it)).collect();
    let mut grown: Vec<_> = (0..loot.len()).filter(|&it| !loot[it].is_empty()).collect();
    while let Some(target) = grown.pop() {
        for &source in &sources[target] {
            let more: Vec<_> = loot[target].difference(&loot[source]).cloned().collect();
            if !more.is_empty() {
                loot[source].extend(more);
                grown.push(source);
            }
        }
    }
    loot
}

fn raises(definition: &Definition, event: &Name) -> bool {
    definition.effects().any(|it| it.event_ids.contains(event))
}

fn own_loot(definition: &Definition) -> Loot {
    let mut loot = Loot::new();
    for effects in definition.effects() {
        loot.extend(item_names(&effects.grants, &effects.unique_grants).map(Exchange::Grant));
        loot.extend(item_names(&effects.costs, &effects.unique_costs).map(Exchange::Cost));
        for entry in effects.tables.iter().flat_map(|it| &it.entries) {
            loot.extend(item_names(&entry.grants, &entry.unique_grants).map(Exchange::Grant));
        }
    }
    if let zoned_objects::Kind::Custom(custom) = &definition.kind {
        loot.insert(Exchange::Rule(format!("{} {}", custom.name, custom.params)));
    }
    loot
}

/// A chest is still like itself once its counted sword has become a unique one.
fn item_names<'a>(stacks: &'a [Stack], uniques: &'a [Uniques]) -> impl Iterator<Item = Name> {
    stacks.iter().map(|it| &it.item_id).chain(uniques.iter().map(|it| &it.kind)).cloned()
}
