use std::collections::BTreeMap;
use std::path::Path;

use glam::Vec3Swizzles;
use zoned_objects::{Name, check_name};

use crate::map::{Floor, References};
use crate::reader::{Document, Table, Value};
use crate::{Map, Settings, unknown};

/// A world's maps, for checking what names them.
pub(crate) struct Atlas<'a> {
    pub(crate) maps: &'a [Map],
    pub(crate) references: References<'a>,
}

impl Atlas<'_> {
    /// A zone whose file is broken is not reported as unknown too.
    pub(crate) fn find(&self, value: &Value<'_>) -> Option<&Map> {
        let References { zone_ids, nameless, .. } = &self.references;
        let id = value.name()?;
        let is_named =
            |it: &&Document| Path::new(it.file()).file_stem().is_some_and(|stem| stem == &*id);
        if !zone_ids.contains(&id) && !nameless.iter().any(is_named) {
            return value.error(unknown("zone", &id, zone_ids.names()));
        }
        self.maps.iter().find(|map| map.id == id)
    }

    /// `[instances.templates]`, with each prefix's template if that is sound.
    pub(crate) fn read_templates(&self, instances: &Table<'_>) -> BTreeMap<Name, Option<&Map>> {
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

    pub(crate) fn check_portals(
        &self,
        templates: &BTreeMap<Name, Option<&Map>>,
        settings: &Settings,
    ) {
        let mut floors = BTreeMap::new();
        for (to, arrival) in
            self.references.portals.iter().filter(|(to, _)| !to.document().is_hopeless())
        {
            let by_prefix = to.text().and_then(|prefix| templates.get(prefix));
            let Some(map) = by_prefix.copied().unwrap_or_else(|| self.find(to)) else { continue };
            let floor = floors.entry(&map.id).or_insert_with(|| Floor::new(map, settings));
            match arrival {
                Some((value, at)) => {
                    if let Some(obstruction) = floor.obstruction(*at, true) {
                        value
                            .error::<()>(format!("in zone {:?}, \"arrive\" {obstruction}", map.id));
                    }
                }
                None => self.check_spawn(map, floor),
            }
        }
    }

    /// An imported map need not mark a spawn, but one that players are sent to should.
    pub(crate) fn check_spawn(&self, map: &Map, floor: &Floor<'_>) {
        let Some(place) = self.references.spawnless.get(&map.id) else { return };
        let lack = format!("zone {:?} has no spawn", map.id);
        if floor.obstruction(map.spawn, true).is_some() {
            place.error::<()>(format!("{lack}, and no room for a player was found"));
        } else {
            place.warn(format!("{lack}, so players start at {}", map.spawn.xz()));
        }
    }
}
