//! Finds the walls of a map that has no layer called `collision`, and says when it finds none.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use super::editor_map::{EditorMap, Thing};
use super::grid::Orientation;
use super::mapping::Mapping;
use super::property::Property;
use super::roles::{Assignment, conventional_role, listed};
use super::rule::Role;
use super::words::{mentions, quoted, words};
use crate::reader::truth;

/// The properties that make a wall when they are true, and those that do when they are false.
const BLOCKING: &str = "collides collide collision collisions collidable collider gecollide solid \
    blocked blocking blocks wall obstacle impassable unwalkable";
const PASSABLE: &str = "walkable passable";

/// The starts of words that can only mean collision, and of those that may.
const CERTAIN: [&str; 3] = ["collis", "collid", "colis"];
const LIKELY: [&str; 11] = [
    "collis", "collid", "colis", "wall", "block", "solid", "obstac", "barrier", "impass", "unwalk",
    "nowalk",
];

/// A filter of a rule that would make walls.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Clue {
    Layer(String),
    Property { name: String, value: String },
    Class(String),
    Tag(String),
}

impl Clue {
    /// The filter as `world.toml` has it.
    pub(super) fn filter(&self) -> String {
        match self {
            Self::Layer(name) => format!("layer = {}", quoted(name)),
            Self::Property { name, value } => {
                format!("where = {{ {} = {} }}", quoted(name), quoted(value))
            }
            Self::Class(class) => format!("class = {}", quoted(class)),
            Self::Tag(tag) => format!("tag = {}", quoted(tag)),
        }
    }

    /// Whether its rule would make a wall of the object `thing`.
    pub(super) fn fits(&self, thing: &Thing) -> bool {
        match self {
            Self::Layer(name) => thing.layer.is_called(name),
            Self::Property { name, value } => {
                thing.property(name).and_then(Property::text).as_ref() == Some(value)
            }
            Self::Class(class) => thing.class == *class,
            Self::Tag(tag) => thing.tags.contains(tag),
        }
    }

    /// The whole rule, on one line.
    pub(super) fn rule(&self) -> String {
        format!("add {{ {}, as = \"wall\" }} to import.rules", self.filter())
    }
}

impl Display for Clue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Layer(name) => write!(f, "layer {name:?}"),
            Self::Property { name, value } => write!(f, "property {name:?} = {value}"),
            Self::Class(class) => write!(f, "class {class:?}"),
            Self::Tag(tag) => write!(f, "tag {tag:?}"),
        }
    }
}

pub(super) fn is_on_collision_layer(thing: &Thing) -> bool {
    thing.layer.is_called("collision") || thing.layer.is_called("collisions")
}

/// Makes walls of what says that it blocks, unless the map's walls are spelt out already.
pub(super) fn add_implied_walls(assignments: &mut [Assignment<'_>], mapping: &Mapping<'_>) {
    let spells_out = |it: &Assignment<'_>| {
        it.role == Some(Role::Wall) && (is_on_collision_layer(it.thing) || it.rule.is_some())
    };
    if !assignments.iter().any(spells_out) {
        for it in assignments.iter_mut().filter(|it| implication(it, mapping).is_some()) {
            it.role = Some(Role::Wall);
        }
    }
}

/// What says that a thing blocks, if it has no other meaning.
fn implication(assignment: &Assignment<'_>, mapping: &Mapping<'_>) -> Option<Clue> {
    let thing = assignment.thing;
    if !assignment.is_undecided() || thing.is_point() || conventional_role(thing).is_some() {
        return None;
    }
    let by_layer = thing.layer.outward().find(|it| is_named_like(&it.name, &CERTAIN));
    let by_layer = by_layer.map(|it| Clue::Layer(it.name.clone()));
    // An object with a class, such as a solid door, is waiting for a definition.
    if !thing.is_tile() && !thing.class.is_empty() {
        return by_layer;
    }
    let mut switches = properties(thing).filter(|(name, _)| !mapping.tests_property(name));
    let by_property = switches.find_map(|(name, value)| {
        let value = value.text()?;
        (truth(&value)? == blocks_when(name)?).then(|| Clue::Property { name: name.into(), value })
    });
    by_layer.or(by_property)
}

/// The value that makes a wall, if `property` is a common name for that.
fn blocks_when(property: &str) -> Option<bool> {
    let mut words = words(property);
    words.retain(|it| it != "is" && it != "has");
    let name = words.concat();
    let is_among = |names: &str| names.split_whitespace().any(|it| it == name);
    if is_among(BLOCKING) { Some(true) } else { is_among(PASSABLE).then_some(false) }
}

/// A thing's properties and those that it has from its layer, as a rule sees them.
fn properties(thing: &Thing) -> impl Iterator<Item = (&str, &Property)> {
    let inherited = thing.layer.outward().flat_map(|layer| layer.properties.keys());
    let names = thing.properties.keys().chain(inherited);
    names.filter_map(|name| Some((&**name, thing.property(name)?)))
}

fn is_named_like(name: &str, stems: &[&str]) -> bool {
    let is_negation = |word: &String| ["no", "non", "not", "without"].contains(&&**word);
    mentions(name, stems) && !words(name).iter().any(is_negation)
}

/// What looks like collision among the things that have no meaning yet.
pub(super) fn clues(assignments: &[Assignment<'_>]) -> BTreeSet<Clue> {
    let is_likely = |name: &&String| is_named_like(name, &LIKELY);
    let mut clues = BTreeSet::new();
    for Assignment { thing, .. } in assignments.iter().filter(|it| it.is_undecided()) {
        let layers = thing.layer.outward().map(|it| &it.name);
        clues.extend(layers.filter(is_likely).cloned().map(Clue::Layer));
        clues.extend(thing.tags.iter().filter(is_likely).cloned().map(Clue::Tag));
        if is_likely(&&thing.class) {
            clues.insert(Clue::Class(thing.class.clone()));
        }
        for (name, value) in properties(thing).filter(|_| thing.is_tile()) {
            let value = value.text().unwrap_or_default();
            let says_so =
                is_named_like(name, &LIKELY) && truth(&value) != Some(false) && value != "none";
            if !value.is_empty() && (says_so || is_likely(&&value)) {
                clues.insert(Clue::Property { name: name.into(), value });
            }
        }
    }
    clues
}

/// Warns of a map in which players could walk through what was meant to stop them.
pub(super) fn report(
    editor_map: &EditorMap,
    assignments: &[Assignment<'_>],
    mapping: &Mapping<'_>,
) {
    if assignments.iter().any(|it| it.role == Some(Role::Wall)) {
        report_overruled(editor_map, assignments, mapping);
    } else if mapping.keys_of(&editor_map.name).and_then(|it| it.get("walls")).is_none() {
        report_lack(editor_map, assignments);
    }
}

fn report_lack(editor_map: &EditorMap, assignments: &[Assignment<'_>]) {
    let tiles = assignments.iter().filter(|it| it.thing.is_tile() && it.rule.is_none());
    let layers: Vec<_> = tiles.map(|it| &it.thing.layer).collect();
    let Some(last) = layers.last() else { return };
    let clues = clues(assignments);
    let (offset, advice) = if let Some(grid) = layers.iter().find(|it| it.is_int_grid) {
        let (name, rule) = (&grid.name, Clue::Layer(grid.name.clone()).rule());
        (grid.offset, format!("no rule makes any of the IntGrid {name:?}; if it blocks, {rule}"))
    } else if let Some(first) = clues.first() {
        let names: Vec<_> = clues.iter().map(Clue::to_string).collect();
        let (names, rule) = (listed(&names), first.rule());
        (editor_map.offset, format!("what looks like collision is {names}; to make walls, {rule}"))
    } else {
        let names: BTreeSet<_> = layers.iter().map(|it| quoted(&it.name)).collect();
        let (names, rule) = (listed(&names), Clue::Layer(last.name.clone()).rule());
        let advice = format!(
            "none of its layers {names} looks like collision; if one blocks, {rule} with its name, \
             or else give the map walls = [] under import.zones"
        );
        (editor_map.offset, advice)
    };
    editor_map.warn(offset, format!("zone {:?}: it has no walls: {advice}", editor_map.name));
}

/// Names what says that it blocks and does not, because the map has its walls from elsewhere.
fn report_overruled(editor_map: &EditorMap, assignments: &[Assignment<'_>], mapping: &Mapping<'_>) {
    let implied = assignments.iter().filter_map(|it| Some((implication(it, mapping)?, it.thing)));
    let implied: Vec<_> = implied.collect();
    if implied.is_empty() {
        return;
    }
    let cell = |place: &glam::DVec2| place.to_array().map(f64::to_bits);
    let walls = assignments.iter().filter(|it| it.role == Some(Role::Wall));
    let walled: BTreeSet<_> = walls.flat_map(|it| &it.thing.cells).map(cell).collect();
    for (clue, thing) in implied {
        if !thing.is_tile() || thing.cells.iter().any(|it| !walled.contains(&cell(it))) {
            let message = format!(
                "{clue} looks like collision, but the map has its walls from elsewhere; \
                 {}, or the same with as = \"ignore\"",
                clue.rule()
            );
            editor_map.warn(thing.layer.offset, message);
        }
    }
}

/// The greatest radius with which a player passes between any two walls of whole cells.
pub(super) fn widest_player(editor_map: &EditorMap) -> Option<f64> {
    let Orientation::Staggered(stagger) = editor_map.grid.orientation else { return None };
    Some(stagger.narrowest_way() / stagger.unit() / 2.0)
}

/// Warns if a player is too wide for a way that the editor shows as open.
pub(super) fn report_narrow_ways(
    editor_map: &EditorMap,
    assignments: &[Assignment<'_>],
    radius: f32,
) {
    let is_cell = |it: &Assignment<'_>| it.role == Some(Role::Wall) && it.thing.is_tile();
    if let Some(widest) = widest_player(editor_map).filter(|it| *it <= radius.into())
        && assignments.iter().any(is_cell)
    {
        let message = format!(
            "zone {:?}: a way of one cell is too narrow for a player; \
             set player.radius below {widest:.2}",
            editor_map.name
        );
        editor_map.warn(editor_map.offset, message);
    }
}
