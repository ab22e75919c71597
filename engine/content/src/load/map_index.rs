use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use glam::Vec3Swizzles;
use zoned_ids::{Name, check_name};

use crate::diagnostics::HintBudget;
use crate::map::{Floor, References};
use crate::reader::{Table, Value, composed, stem};
use crate::{LookupError, Map};

/// A world's maps, for checking what names them.
pub(super) struct MapIndex<'a> {
    maps: BTreeMap<&'a str, &'a Map>,
    /// The names of the files whose zone has no id to go by.
    nameless: BTreeSet<String>,
    hints: HintBudget,
    pub(super) references: References<'a>,
}

impl<'a> MapIndex<'a> {
    pub(super) fn new(maps: &'a [Map], references: References<'a>) -> Self {
        let nameless = references.nameless.iter().map(|it| stem(Path::new(it.file())).into_owned());
        Self {
            maps: maps.iter().map(|map| (&*map.id, map)).collect(),
            nameless: nameless.collect(),
            hints: HintBudget::default(),
            references,
        }
    }

    /// A zone whose file is broken has no map, and is not reported as unknown too.
    pub(super) fn look_up(&self, id: &str) -> Result<Option<&'a Map>, LookupError> {
        let zone_ids = &self.references.zone_ids;
        if !zone_ids.contains(id) && !self.nameless.contains(id) {
            return Err(LookupError::unknown("zone", id, self.hints.spend(zone_ids.names())));
        }
        Ok(self.maps.get(id).copied())
    }

    /// The map that `value` names in `world.toml`.
    pub(super) fn find(&self, value: &Value<'_>) -> Option<&'a Map> {
        let id = value.name()?;
        self.look_up(&id).unwrap_or_else(|fault| {
            let mut maps = self.maps.values().copied();
            maps.find(|map| composed(&map.id) == composed(&id)).or_else(|| value.error(fault))
        })
    }

    /// `[instances.templates]`, with each prefix's template if that is sound.
    pub(super) fn read_templates(&self, instances: &Table<'_>) -> BTreeMap<Name, Option<&Map>> {
        let entries = instances.read("templates", Value::entries);
        let template = |prefix: &str, value: &Value<'_>| match self.find(value)? {
            _ if check_name(prefix).is_err()
                || prefix.contains(':')
                || self.references.zone_ids.contains(prefix) =>
            {
                value.error(format!(
                    "the prefix {prefix:?} must be a name without \":\" that no zone has"
                ))
            }
            map if map.template => Some(map),
            map => value.error(format!("zone {:?} is not a template", map.id)),
        };
        entries
            .iter()
            .flatten()
            .map(|(prefix, value)| ((*prefix).into(), template(prefix, value)))
            .collect()
    }

    /// An imported map need not mark a spawn, but one that players are sent to should.
    pub(super) fn check_spawn(&self, map: &Map, floor: &Floor<'_>) {
        let Some(place) = self.references.spawnless.get(&map.id) else { return };
        let lack = format!("zone {:?} has no spawn", map.id);
        if floor.land(map.spawn, true).is_err() || floor.obstruction(map.spawn, true).is_some() {
            place.error::<()>(format!("{lack}, and no room for a player was found"));
        } else if map.terrain.is_some() {
            place.warn(format!("{lack}, so players start at {:.2}", map.spawn));
        } else {
            place.warn(format!("{lack}, so players start at {}", map.spawn.xz()));
        }
    }
}
