//! Decides what each thing in a map becomes.

use std::collections::BTreeMap;

use super::collision::{add_implied_walls, is_on_collision_layer};
use super::editor_map::{EditorMap, Thing, same};
use super::level;
use super::mapping::Mapping;
use super::rule::{Role, Rule};
use super::words::{mentions, words};
use crate::catalog::Catalog;
use crate::diagnostics::nearest;

/// How many of the things that are left out for one reason a warning names.
const MAX_NAMED: usize = 4;

/// Words that mark the class `spawn` as the place of monsters rather than of players.
pub(super) const MONSTER_WORDS: [&str; 9] =
    ["monster", "mob", "enem", "creature", "npc", "being", "species", "boss", "critter"];

/// A thing with its role, and the rule that gave it.
#[derive(Clone, Copy)]
pub(super) struct Assignment<'a> {
    pub(super) thing: &'a Thing,
    /// Nothing if nobody has said what it is.
    pub(super) role: Option<Role>,
    pub(super) rule: Option<&'a Rule<'a>>,
    /// Whether it is an object only because a lone map lists everything.
    is_listed_alone: bool,
}

impl<'a> Assignment<'a> {
    pub(super) fn new(thing: &'a Thing, role: Option<Role>, rule: Option<&'a Rule<'a>>) -> Self {
        Self { thing, role, rule, is_listed_alone: false }
    }

    /// Whether it is an object with no definition, which only a lone map lists.
    pub(super) fn is_nameless(&self) -> bool {
        self.role == Some(Role::Object) && self.rule.is_none() && self.thing.class.is_empty()
    }

    /// Whether nothing has given it a meaning.
    pub(super) fn is_undecided(&self) -> bool {
        self.rule.is_none()
            && (matches!(self.role, None | Some(Role::Ignore)) || self.is_listed_alone)
    }
}

/// Without a `catalog`, every object that is no wall is placed.
pub(super) fn assign<'a>(
    editor_map: &'a EditorMap,
    mapping: &'a Mapping<'a>,
    catalog: Option<&Catalog>,
) -> Vec<Assignment<'a>> {
    let rules = mapping.rules_in(editor_map);
    if editor_map.is_level() {
        return level::assign(editor_map, &rules, catalog);
    }
    let assignment = |thing| {
        let rule = Rule::first_for(&rules, thing);
        let role = rule.map(|it| it.role).or_else(|| usual_role(thing, catalog));
        let is_listed_alone = catalog.is_none() && role == Some(Role::Object);
        Assignment { thing, role, rule, is_listed_alone }
    };
    let mut assignments: Vec<_> = editor_map.things.iter().map(assignment).collect();
    add_implied_walls(&mut assignments, mapping);
    assignments
}

fn usual_role(thing: &Thing, catalog: Option<&Catalog>) -> Option<Role> {
    let is_object = !thing.is_tile() && !thing.class.is_empty();
    if is_object && catalog.is_some_and(|it| it.ids.contains(&thing.class)) {
        Some(Role::Object)
    } else if is_object && catalog.is_some() && conventional_role(thing).is_some() {
        conventional_role(thing)
    } else if is_on_collision_layer(thing) {
        Some(Role::Wall).filter(|_| !thing.is_point())
    } else if is_object && catalog.is_none() {
        Some(Role::Object)
    } else if !thing.colliders.is_empty() {
        Some(Role::Wall)
    } else if thing.is_tile() {
        Some(Role::Ignore)
    } else {
        catalog.is_none().then_some(Role::Object)
    }
}

/// The role that a thing's class is a common word for.
pub(super) fn conventional_role(thing: &Thing) -> Option<Role> {
    match &*thing.class.to_lowercase().replace(['_', '-', ' '], "") {
        "wall" => Some(Role::Wall),
        "portal" => Some(Role::Portal),
        "spawn" if is_for_monsters(thing) => None,
        "spawn" | "player" | "playerstart" => Some(Role::Spawn),
        "spawner" => Some(Role::Spawner),
        _ => None,
    }
}

/// Whether a thing's name, layer or properties speak of monsters, or of how many there are.
pub(super) fn is_for_monsters(thing: &Thing) -> bool {
    // The players' start often shares a layer with the villagers.
    let layer = Some(&thing.layer.name).filter(|it| !mentions(it, &["npc"]));
    let mut names = thing.properties.keys().chain([&thing.name]).chain(layer);
    let is_players = mentions(&thing.name, &["player", "start", "hero"]);
    let is_monsters =
        |name: &String| mentions(name, &MONSTER_WORDS) && !mentions(name, &["player"]);
    !is_players
        && (names.any(is_monsters) || thing.properties.keys().any(|it| words(it) == ["count"]))
}

/// Where players start. The class `spawn` gives way to any that can only mean that. In a lone map
/// the marker is listed as an object, and is the spawn all the same.
pub(super) fn players_start<'a>(assignments: &[Assignment<'a>]) -> Option<&'a Thing> {
    let markers = assignments.iter().filter(|it| {
        it.role == Some(Role::Spawn)
            || it.rule.is_none()
                && it.thing.node.is_none()
                && !it.thing.is_tile()
                && conventional_role(it.thing) == Some(Role::Spawn)
    });
    let doubt = |it: &&Assignment<'_>| {
        (it.role != Some(Role::Spawn), it.rule.is_none() && same(&it.thing.class, "spawn"))
    };
    markers.min_by_key(doubt).map(|it| it.thing)
}

/// Warns of what a map shows and its zone lacks. Other maps may refer to markers in this one, so
/// this comes after all have been read.
pub(super) fn report_left_out(
    editor_map: &EditorMap,
    assignments: &[Assignment<'_>],
    catalog: Option<&Catalog>,
) {
    if editor_map.is_level() {
        return level::report_left_out(editor_map, assignments, catalog);
    }
    if !editor_map.own_properties.is_empty() {
        let (zone, names) = (&editor_map.name, listed(&editor_map.own_properties));
        editor_map.warn(
            editor_map.offset,
            format!("map {zone:?} has properties, which are not read: {names}"),
        );
    }
    let unused = assignments.iter().filter(|it| !it.thing.is_referred_to.get());
    let mut reasons = BTreeMap::<_, Vec<_>>::new();
    for Assignment { thing, .. } in unused.filter(|it| it.role.is_none() || it.is_nameless()) {
        let layer = if thing.class.is_empty() { &*thing.layer.name } else { "" };
        reasons.entry((&*thing.class, layer)).or_default().push(*thing);
    }
    let definitions: Vec<_> = catalog.iter().flat_map(|it| it.ids.names()).collect();
    for ((class, layer), things) in reasons {
        let ids = listed(things.iter().map(|it| &it.id));
        let message = match (class, nearest(class, &definitions)) {
            ("", _) if catalog.is_none() => format!(
                "objects without a class on layer {layer:?} need a rule to be in a world: {ids}"
            ),
            ("", _) => format!("objects without a class on layer {layer:?} are left out: {ids}"),
            _ if same(class, "spawn") => format!(
                "class {class:?} seems to be for monsters here, and is left out: {ids}; add \
                 {{ class = {class:?}, as = \"spawner\" }} to import.rules, or as = \"spawn\" \
                 if players start there"
            ),
            (_, None) => {
                format!("class {class:?} has no definition and no rule, and is left out: {ids}")
            }
            (_, Some(near)) => format!(
                "class {class:?} has no definition and no rule, and is left out: {ids}; \
                 did you mean {near:?}?"
            ),
        };
        editor_map.warn(things[0].offset, message);
    }

    report_further_spawns(editor_map, assignments);
    for Assignment { thing, role, .. } in assignments {
        let (layer, name) = (&thing.layer, &thing.layer.name);
        if role.is_some_and(|it| it != Role::Ignore) && layer.outward().any(|it| it.has_parallax) {
            editor_map
                .warn(layer.offset, format!("layer {name:?} is placed as if it had no parallax"));
        }
    }
}

pub(super) fn report_further_spawns(editor_map: &EditorMap, assignments: &[Assignment<'_>]) {
    let unused = assignments.iter().filter(|it| !it.thing.is_referred_to.get());
    let first_spawn = players_start(assignments);
    for Assignment { thing, .. } in unused.filter(|it| it.role == Some(Role::Spawn)) {
        if thing.places().len() > 1 || first_spawn.is_some_and(|it| !std::ptr::eq(it, *thing)) {
            editor_map.warn(
                thing.offset,
                format!("{thing} marks a further spawn, and a zone has just one"),
            );
        }
    }
}

/// The first few of `names`, and how many more there are.
pub(crate) fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let mut names = names.into_iter().map(String::as_str);
    let named = names.by_ref().take(MAX_NAMED).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}
