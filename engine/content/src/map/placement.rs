use std::collections::BTreeMap;

use glam::Vec3;
use zoned_contact::{ALL, Presence, Shape};
use zoned_ids::Name;
use zoned_objects::{Condition, Definition, Kind, State};
use zoned_wire::standard::MAX_PROPERTIES_BYTES;
use zoned_wire::{Path, PathMode};

use super::{Space, warn_if_outside};
use crate::catalog::{Catalog, unknown_state};
use crate::reader::geometry::{footprint, point};
use crate::reader::{Ids, Value};
use crate::unknown;

const MAX_PATH_POINTS: usize = 256;

/// The most parents that an entity may have above it.
pub const MAX_ANCESTORS: usize = 16;

/// An object in a map.
#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    /// Unique in the map.
    pub id: Name,
    /// Its earlier ids, oldest first. It keeps the records that it had under them.
    pub formerly: Vec<Name>,
    /// The id of its definition. In a lone map it is empty for an object without a class.
    pub definition: Name,
    /// Its centre.
    pub at: Vec3,
    /// The ground that it covers.
    pub footprint: Shape,
    /// Its layer, its own world states, and the heights that it fills while it stands at `at`.
    pub presence: Presence,
    /// The tags that it starts with.
    pub tags: Vec<Name>,
    /// The placement that takes it out of every world state that it is not in itself.
    pub parent: Option<Name>,
    /// The way that it moves once its clock is stamped.
    pub path: Option<Path>,
    /// Anything, for game code. An imported object has the properties that its editor shows.
    pub properties: zoned_objects::Properties,
    /// Whether players see it at any distance.
    pub always_visible: bool,
}

/// A map's placements, for checking what refers to them.
pub(super) struct Placements<'c> {
    list: Vec<Placement>,
    /// Broken placements are listed too, so that what refers to them is not blamed.
    ids: Ids,
    /// For the placements whose definition is sound.
    definitions: BTreeMap<Name, &'c Definition>,
    /// The same definitions, each once.
    distinct: Vec<&'c Definition>,
}

impl<'c> Placements<'c> {
    pub(super) fn read(
        listed: Option<Value<'_>>,
        catalog: Option<&'c Catalog>,
        space: Space<'_>,
    ) -> Self {
        let mut ids = Ids::default();
        let items = listed.and_then(|listed| listed.apart().list()).unwrap_or_default();
        let items = items.iter().take_while(|it| !it.document().has_too_many_errors());
        let (list, places): (Vec<_>, Vec<_>) =
            items.filter_map(|it| placement(it, &mut ids, catalog, space)).unzip();
        let definition =
            |it: &Placement| Some((it.id.clone(), &**catalog?.definitions.get(&it.definition)?));
        let definitions: BTreeMap<_, _> = list.iter().filter_map(definition).collect();
        let by_name: BTreeMap<_, _> = definitions.values().map(|it| (&it.id, *it)).collect();
        let placements = Self { distinct: by_name.into_values().collect(), definitions, list, ids };

        let by_id = placements.list.iter().map(|it| (&*it.id, it)).collect();
        for (placement, place) in placements.list.iter().zip(places) {
            if let Some(fault) = placements.fault_of_lineage(placement, &by_id) {
                place.error::<()>(fault);
            }
            let Some(definition) = placements.definitions.get(&placement.id) else { continue };
            let conditions = definition.effects().flat_map(|effects| &effects.conditions);
            let mut faults: Vec<_> = conditions.flat_map(|it| placements.faults_of(it)).collect();
            faults.dedup();
            for fault in faults {
                place.error::<()>(format!("in its definition, {fault}"));
            }
            if placement.path.is_some() {
                check_mover(definition, &place);
            }
            let bytes = definition.public_json(&placement.properties).len();
            if bytes > MAX_PROPERTIES_BYTES as usize {
                place.error::<()>(format!(
                    "its public properties take {bytes} bytes as JSON, \
                     and the limit is {MAX_PROPERTIES_BYTES}"
                ));
            }
        }
        placements
    }

    pub(super) fn into_list(self) -> Vec<Placement> {
        self.list
    }

    /// The placement that `value` names, with its definition if that is known.
    pub(super) fn find(&self, value: &Value<'_>) -> Option<(Name, Option<&'c Definition>)> {
        let id = value.name()?;
        if !self.ids.contains(&id) {
            return value.error(unknown("object", &id, self.ids.names()));
        }
        Some((id.clone(), self.definitions.get(&id).copied()))
    }

    /// The definition of every placement, unless one is unknown.
    pub(super) fn definitions(&self) -> Option<Vec<&'c Definition>> {
        (self.definitions.len() == self.ids.names().len()).then(|| self.distinct.clone())
    }

    /// Reports the tests in `conditions` that no object of this map could pass.
    pub(super) fn check(&self, conditions: &[Condition], place: &Value<'_>) {
        for fault in conditions.iter().flat_map(|it| self.faults_of(it)) {
            place.error::<()>(fault);
        }
    }

    fn fault_of_lineage(
        &self,
        placement: &Placement,
        by_id: &BTreeMap<&str, &Placement>,
    ) -> Option<String> {
        let parent = placement.parent.as_ref()?;
        if !self.ids.contains(parent) {
            return Some(format!(
                "its parent is the {}",
                unknown("object", parent, self.ids.names())
            ));
        }
        let line =
            std::iter::successors(Some(placement), |it| by_id.get(it.parent.as_deref()?).copied());
        if line.clone().nth(MAX_ANCESTORS + 1).is_some() {
            return Some(format!(
                "its parents form a loop, or a chain of more than {MAX_ANCESTORS}"
            ));
        }
        (line.fold(ALL, |states, it| states & it.presence.world_states) == 0)
            .then(|| "it shares no world state with its parents, so it is never there".to_owned())
    }

    fn faults_of(&self, condition: &Condition) -> Vec<String> {
        let faults = condition.object_tests().into_iter().filter_map(|test| {
            let id = test.id.as_ref()?;
            if !self.ids.contains(id) {
                return Some(format!(
                    "a condition tests the {}",
                    unknown("object", id, self.ids.names())
                ));
            }
            let fault = unknown_state(self.definitions.get(id)?, test.state.as_ref()?)?;
            Some(format!("a condition tests {id:?} for the {fault}"))
        });
        faults.collect()
    }
}

fn placement<'a>(
    value: &Value<'a>,
    ids: &mut Ids,
    catalog: Option<&Catalog>,
    space: Space<'_>,
) -> Option<(Placement, Value<'a>)> {
    let mut table = value.table()?;
    let id = table.identify("object", ids);
    let definition = table.require("definition", |value| match catalog {
        None if value.document().is_restated() && value.as_text() == Some("") => {
            Some(Name::default())
        }
        Some(known) if !known.ids.contains(&value.name()?) => {
            value.error(unknown("definition", value.text()?, known.ids.names()))
        }
        _ => value.name(),
    });
    let formerly = table.formerly();
    let footprint = footprint(&table);
    let path =
        table.read("path", |it| path(it, footprint.as_ref().map_or(Vec3::NAN, |(at, _)| *at)));
    let layer = table.read("layer", Value::layer).unwrap_or_default();
    let (at, presence) = space.stand(&table, footprint.as_ref().map(|(at, _)| *at));
    let presence = Presence { layer, ..presence };
    let (tags, parent) = (table.each("tags", Value::tag), table.read("parent", Value::name));
    let properties = table.read("properties", Value::entries).unwrap_or_default();
    let properties =
        properties.iter().filter_map(|(key, it)| Some(((*key).into(), it.json()?))).collect();
    let always_visible = table.read("always_visible", Value::boolean).unwrap_or(false);
    let (_, footprint) = footprint?;
    warn_if_outside(table.whole(), footprint.bounds(), space.bounds);
    Some((
        Placement {
            id: id?,
            formerly,
            definition: definition?,
            at,
            footprint,
            presence,
            tags,
            parent,
            path,
            properties,
            always_visible,
        },
        table.whole().clone(),
    ))
}

fn path(value: &Value<'_>, start: Vec3) -> Option<Path> {
    let table = value.table()?;
    let speed = table.require("speed", |it| it.number(0.001..=1000.0));
    let mode =
        table.read("mode", |it| it.one_of("mode", PathMode::NAMED)).unwrap_or(PathMode::PingPong);
    let points = table.require("points", |it| match it.list()? {
        points if (1..=MAX_PATH_POINTS).contains(&points.len()) => {
            Some(points.iter().map(point).collect::<Vec<_>>())
        }
        _ => it.expected(format!("a list of 1 to {MAX_PATH_POINTS} points")),
    });
    let points: Vec<_> = std::iter::once(Some(start)).chain(points?).collect::<Option<_>>()?;
    if points.iter().all(|point| *point == start) {
        return value.error("the path never leaves \"at\"");
    }
    Some(Path::new(points, speed?, mode))
}

fn check_mover(definition: &Definition, place: &Value<'_>) {
    if definition.profile.is_some() {
        place.error::<()>("an object with a \"path\" cannot have a \"profile\"");
    } else if definition.states.iter().any(State::is_solid) {
        place.error::<()>("an object with a \"path\" cannot be solid in any state");
    } else if matches!(definition.kind, Kind::Preset(_))
        && !definition.transitions.iter().any(|it| it.stamps)
    {
        place.error::<()>(
            "a \"path\" needs a definition with a clock, such as the rule \"clock_epoch\"",
        );
    }
}
