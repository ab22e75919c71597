//! Writes the zone file that an editor's map stands for.

use std::collections::BTreeSet;

use glam::DVec2;
use serde_json::{Value as Json, json};

use super::editor_map::{EditorMap, Thing, same};
use super::error::ImportError;
use super::keys::{Keys, Resolver, fill, plain};
use super::property::{Properties, Property};
use super::roles::{Assignment, players_start};
use super::rule::{Role, Rule};
use super::walls::{Walls, with};
use super::{level, portal, spawner};
use crate::BrokenPortals;
use crate::map::Triangles;
use crate::reader::{Document, Draft};

/// The most objects, portals, spawners and links that a map may make.
const MAX_ENTRIES: usize = 100_000;

/// The keys that a property of the same name gives, unless a rule sets them.
const PORTAL_KEYS: [&str; 2] = ["to", "arrive"];
const SPAWNER_KEYS: [&str; 8] =
    ["kind", "count", "radius", "speed", "respawn_ms", "behaviour", "route", "pause_ms"];

struct Writer<'a> {
    resolver: &'a Resolver<'a>,
    editor_map: &'a EditorMap,
    /// The ids of the things that become placements.
    placed: BTreeSet<&'a str>,
    draft: Draft,
    walls: Walls,
    entries: usize,
}

/// The zone's document, and the triangles of a 3D level.
pub(super) fn write<'a>(
    resolver: &'a Resolver<'a>,
    editor_map: &'a EditorMap,
    assignments: &[Assignment<'a>],
    broken_portals: BrokenPortals,
) -> (Document, Option<Triangles>) {
    let objects = assignments.iter().filter(|it| it.role == Some(Role::Object));
    let placed = objects.map(|it| &*it.thing.id).collect();
    let draft = Draft::new(editor_map.offset);
    let mut writer =
        Writer { resolver, editor_map, placed, draft, walls: Walls::default(), entries: 0 };
    for assignment in assignments.iter().take_while(|_| !editor_map.document.has_too_many_errors())
    {
        if let Err(fault) = writer.add(*assignment) {
            let is_portal = assignment.role == Some(Role::Portal);
            let policy = if is_portal { broken_portals } else { BrokenPortals::Refuse };
            let (severity, message) = policy.problem(format!("{} {fault}", assignment.thing));
            editor_map.document.report(severity, assignment.thing.offset, None, message);
        }
        if writer.entries > MAX_ENTRIES {
            editor_map.error(
                editor_map.offset,
                format!(
                    "the map makes more than {MAX_ENTRIES} objects, portals, spawners and links"
                ),
            );
            return (editor_map.document.restated(None, None), None);
        }
    }

    let Writer { mut draft, walls, .. } = writer;
    match walls.finish() {
        Ok(walls) => walls.into_iter().for_each(|(offset, wall)| draft.push("walls", wall, offset)),
        Err(fault) => {
            editor_map.error(editor_map.offset, format!("zone {:?}: {fault}", editor_map.name))
        }
    }
    draft.set("id", json!(editor_map.name), editor_map.offset);
    let mut triangles = None;
    if editor_map.is_level() {
        match level::write_terrain(editor_map, assignments, &mut draft) {
            Ok(terrain) => triangles = Some(terrain),
            Err(fault) => {
                editor_map.error(editor_map.offset, format!("the level {fault}"));
                return (editor_map.document.restated(None, None), None);
            }
        }
    } else {
        draft.set("bounds", editor_map.bounds.json(), editor_map.offset);
    }
    if let Some(thing) = players_start(assignments) {
        draft.set("spawn", thing.point(), thing.offset);
    }
    let additions = resolver.mapping.keys_of(&editor_map.name);
    (editor_map.document.restated(Some(draft), additions), triangles)
}

impl<'a> Writer<'a> {
    fn add(&mut self, assignment: Assignment<'a>) -> Result<(), ImportError> {
        let Assignment { thing, role, rule, .. } = assignment;
        let set =
            rule.map_or(Ok(Properties::new()), |it| fill(&it.keys, &it.with_arguments(thing)))?;
        let keys = |usual: &[&str]| {
            let unset =
                usual.iter().filter(|key| rule.is_none_or(|it| !it.keys.contains_key(**key)));
            let own =
                unset.filter_map(|key| Some(((*key).to_owned(), thing.property(key)?.clone())));
            own.filter(|(_, it)| it.is_set()).chain(set.clone()).collect::<Properties>()
        };
        match role {
            Some(Role::Wall) if thing.node.is_some() => Ok(()),
            Some(Role::Wall) => {
                self.add_walls(assignment, &self.resolver.resolve(self.editor_map, &set)?)
            }
            Some(Role::Object) => self.add_object(assignment, set),
            Some(Role::Portal) => {
                let keys = keys(&PORTAL_KEYS);
                let may_mean_tile = rule.is_some_and(Rule::fills_in_arrival);
                let keys = portal::resolve(self.resolver, self.editor_map, keys, may_mean_tile)?;
                self.place("portals", thing, &keys, |offset| footprint(thing, offset));
                self.warn_if_boxed(thing);
                Ok(())
            }
            Some(Role::Spawner) => {
                let mut keys = self.resolver.resolve(self.editor_map, &keys(&SPAWNER_KEYS))?;
                if !keys.contains_key("kind") {
                    keys.insert("kind".to_owned(), spawner::kind(thing)?.into());
                }
                add_former_ids(&mut keys, thing);
                let bounds = self.editor_map.bounds;
                // One rule serves a game's areas and the single points among them.
                let wanders =
                    set.get("behaviour").and_then(Property::text).is_some_and(|it| it == "wander");
                if wanders && !keys.contains_key("radius") && !spawner::is_wide(thing, bounds) {
                    keys.insert("behaviour".to_owned(), "stand".into());
                    let message =
                        format!("{thing} has no area or radius to wander in, so its pawns stand");
                    self.editor_map.warn(thing.offset, message);
                }
                self.place("spawners", thing, &keys, |it| spawner::shape(thing, it, &keys, bounds));
                Ok(())
            }
            Some(Role::Spawn | Role::Ignore) | None => Ok(()),
        }
    }

    /// A tile's colliders if it has any, or else all that is drawn.
    fn add_walls(
        &mut self,
        Assignment { thing, rule, .. }: Assignment<'_>,
        keys: &Keys,
    ) -> Result<(), ImportError> {
        if thing.is_point() {
            self.editor_map.warn(thing.offset, format!("{thing} is a point, and makes no wall"));
        }
        let wanted = rule.map_or(&[][..], |it| &it.colliders);
        let colliders = thing.colliders.iter();
        let colliders = colliders
            .filter(|(class, _)| wanted.is_empty() || wanted.iter().any(|it| same(it, class)));
        let drawn = thing.shapes.iter().filter(|_| thing.colliders.is_empty() && wanted.is_empty());
        colliders.map(|(_, it)| it).chain(drawn).try_for_each(|it| self.walls.add(thing, it, keys))
    }

    fn add_object(
        &mut self,
        assignment @ Assignment { thing, rule, .. }: Assignment<'a>,
        mut set: Properties,
    ) -> Result<(), ImportError> {
        if !set.contains_key("definition") && thing.class.is_empty() && !assignment.is_nameless() {
            return Err(ImportError::ObjectWithoutDefinition);
        }
        set.entry("definition".to_owned()).or_insert_with(|| json!(thing.class).into());
        set.entry("properties".to_owned())
            .or_insert_with(|| Property::Table(thing.properties.clone()));
        let mut keys = self.resolver.resolve(self.editor_map, &set)?;
        add_former_ids(&mut keys, thing);
        self.place("objects", thing, &keys, |offset| footprint(thing, offset));
        if !keys.contains_key("size") && !keys.contains_key("radius") && !assignment.is_nameless() {
            self.warn_if_boxed(thing);
        }
        let Some(rule) = rule else { return Ok(()) };
        rule.links.iter().try_for_each(|link| self.add_links(&rule.with_arguments(thing), link))
    }

    /// One link for each object that `from` and `target` name. Either is `thing` if it is not
    /// given.
    fn add_links(&mut self, thing: &Thing, template: &Properties) -> Result<(), ImportError> {
        let mut filled = fill(template, thing)?;
        let [sources, targets] = ["from", "target"].map(|key| match filled.remove(key) {
            Some(named) => self.placements(thing, &named),
            None if template.contains_key(key) => Ok(Vec::new()),
            None => Ok(thing.places().iter().map(|it| thing.id_at(*it)).collect()),
        });
        let (sources, targets, keys) =
            (sources?, targets?, self.resolver.resolve(self.editor_map, &filled)?);
        self.entries += sources.len() * targets.len();
        for from in sources.iter().filter(|_| self.entries <= MAX_ENTRIES) {
            for target in &targets {
                self.draft.push(
                    "links",
                    with(json!({"from": from, "target": target}), &keys),
                    thing.offset,
                );
            }
        }
        Ok(())
    }

    fn placements(&self, thing: &Thing, named: &Property) -> Result<Vec<String>, ImportError> {
        let mut ids = Vec::new();
        for reference in named.items().iter().filter(|it| it.is_set()) {
            match self.resolver.follow_within(self.editor_map, reference)? {
                other if self.placed.contains(&*other.id) => ids.push(other.id.clone()),
                other => self.editor_map.warn(
                    thing.offset,
                    format!(
                        "{thing} loses its link to {other}, which is not an object in the zone"
                    ),
                ),
            }
        }
        Ok(ids)
    }

    /// Adds an entry to `list` for each place of `thing`.
    fn place(&mut self, list: &str, thing: &Thing, keys: &Keys, shape: impl Fn(DVec2) -> Json) {
        self.entries += thing.places().len();
        for offset in thing.places().iter().filter(|_| self.entries <= MAX_ENTRIES) {
            let mut entry = with(shape(*offset), keys);
            // A node is in the world states of the meshes around it, unless a rule says otherwise.
            let states = thing.node.as_ref().and_then(|_| thing.property("world_states"));
            if let Some(states) =
                states.filter(|it| it.is_set() && !keys.contains_key("world_states"))
            {
                entry["world_states"] = plain(states);
            }
            entry["id"] = thing.id_at(*offset).into();
            self.draft.push(list, entry, thing.offset);
        }
    }

    fn warn_if_boxed(&self, thing: &Thing) {
        let shape = match &thing.shapes[..] {
            [shape] if shape.footprint().is_some() => return,
            [shape] => shape.name(),
            _ => "a capsule",
        };
        let message =
            format!("{thing} is {shape}, which only a wall can be, and covers the box around it");
        self.editor_map.warn(thing.offset, message);
    }
}

/// An object's own property `formerly` lists its earlier ids, which in Tiled are numbers. Text may
/// hold the list as JSON.
fn add_former_ids(keys: &mut Keys, thing: &Thing) {
    if let Some(ids) = thing.properties.get("formerly").filter(|it| it.is_set()) {
        let listed = ids.text().and_then(|it| serde_json::from_str::<Vec<Json>>(&it).ok());
        let listed = listed.map(|it| Property::from(Json::Array(it)));
        let ids = listed.as_ref().unwrap_or(ids).items().iter().filter_map(Property::text);
        keys.entry("formerly").or_insert_with(|| ids.collect());
    }
}

fn footprint(thing: &Thing, offset: DVec2) -> Json {
    if let Some(node) = &thing.node {
        return node.volume().json();
    }
    let exact =
        if let [shape] = &thing.shapes[..] { shape.moved(offset).footprint() } else { None };
    exact.unwrap_or_else(|| thing.extent().moved(offset).footprint())
}
