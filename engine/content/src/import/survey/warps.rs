//! Recognises the objects that lead to another map, by properties that name one.

use std::collections::{BTreeMap, BTreeSet};

use glam::DVec2;

use super::{ProposedRule, Stray, has_line, in_order, placeholder};
use crate::import::editor_map::{EditorMap, Thing};
use crate::import::keys::Resolver;
use crate::import::portal::numbers;
use crate::import::property::Property;
use crate::import::roles::conventional_role;
use crate::import::rule::Role;
use crate::import::words::mentions;

pub(super) const WARP_WORDS: [&str; 10] = [
    "warp",
    "portal",
    "teleport",
    "door",
    "exit",
    "transition",
    "stair",
    "entrance",
    "gate",
    "link",
];
pub(super) const DESTINATION_WORDS: [&str; 9] =
    ["map", "dest", "target", "to", "level", "zone", "room", "scene", "next"];

/// The placeholder for an object's own name, which some games make the destination's.
const NAME: &str = "@name";

/// How one kind of warp says where it leads.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Pattern {
    filter: String,
    to: String,
    arrival: Arrival,
}

/// The properties that say where a player arrives.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Arrival {
    Spawn,
    Marker(String),
    /// One for each axis, or one that holds both numbers.
    Numbers(Vec<String>),
}

/// Takes the warps out of `strays`, and returns their rules.
pub(super) fn take(strays: &mut Vec<Stray<'_>>, resolver: &Resolver<'_>) -> Vec<ProposedRule> {
    let destinations = destination_properties(strays, resolver);
    // For each pattern, how many more of its arrivals lie within their map as tiles than outside.
    let mut patterns = BTreeMap::<Pattern, i64>::new();
    strays.retain(|stray| {
        let filter = stray.filter();
        let leads = |(name, value): (&str, Property)| {
            destinations
                .contains(&(filter.clone(), name.to_owned()))
                .then(|| (name.to_owned(), value))
        };
        let Some((to, value)) = texts(stray.thing).find_map(leads) else { return true };
        let there = destination(stray, &value, resolver);
        let (arrival, point) = arrival(stray.thing, &to, there);
        let vote = point.zip(there).map_or(
            0,
            |(point, there)| {
                if is_tile_of(there, point) { 1 } else { -1 }
            },
        );
        let is_usual = conventional_role(stray.thing) == Some(Role::Portal)
            && to == "to"
            && (arrival == Arrival::Spawn || stray.thing.properties.contains_key("arrive"));
        if !is_usual {
            *patterns.entry(Pattern { filter, to, arrival }).or_default() += vote;
        }
        false
    });
    in_order(patterns.iter().map(|(pattern, votes)| rule(pattern, *votes >= 0)).collect())
}

/// Whether `point`, taken for a column and a row, lies within the map.
pub(super) fn is_tile_of(editor_map: &EditorMap, point: DVec2) -> bool {
    editor_map.grid.centre_of(point).cmple(editor_map.bounds.max).all()
}

/// The properties, each with the kind of object that has it, that mostly name a map.
fn destination_properties(
    strays: &[Stray<'_>],
    resolver: &Resolver<'_>,
) -> BTreeSet<(String, String)> {
    let mut tallies = BTreeMap::<_, [usize; 2]>::new();
    for stray in strays {
        let kind =
            if stray.thing.class.is_empty() { &stray.thing.layer.name } else { &stray.thing.class };
        let is_warp = mentions(kind, &WARP_WORDS);
        for (name, value) in texts(stray.thing) {
            let is_telling =
                mentions(name, &DESTINATION_WORDS) && !is_coordinate(stray.thing, name);
            let is_number = value.text().is_some_and(|it| it.parse::<f64>().is_ok());
            let is_reference = matches!(value, Property::Object { .. });
            if is_telling || is_warp && (is_reference || !is_number) {
                let there = destination(stray, &value, resolver);
                // A button refers to a door in its own level, and is no warp.
                let leads = there.is_some_and(|it| !is_reference || !std::ptr::eq(it, stray.home));
                tallies.entry((stray.filter(), name.to_owned())).or_default()
                    [usize::from(leads)] += 1;
            }
        }
    }
    tallies.into_iter().filter(|(_, [misses, hits])| hits >= misses).map(|(key, _)| key).collect()
}

/// A thing's properties that could name something, the likeliest first, and then its name.
fn texts(thing: &Thing) -> impl Iterator<Item = (&str, Property)> {
    let mut texts: Vec<_> =
        thing.properties.iter().map(|(name, it)| (&**name, it.clone())).collect();
    texts.sort_by_key(|(name, _)| (!mentions(name, &["map"]), !mentions(name, &DESTINATION_WORDS)));
    texts.push((NAME, serde_json::Value::from(&*thing.name).into()));
    texts.into_iter().filter(|(_, it)| it.is_set() && it.text().is_some())
}

fn destination<'a>(
    stray: &Stray<'_>,
    value: &Property,
    resolver: &Resolver<'a>,
) -> Option<&'a EditorMap> {
    match value {
        Property::Object { level, .. } => resolver.level(level.as_deref()?),
        _ => resolver.imported(&resolver.zone_named(stray.home, &value.text()?).ok()?),
    }
}

/// How `thing` says where it arrives, and the numbers if it has any.
fn arrival(thing: &Thing, to: &str, there: Option<&EditorMap>) -> (Arrival, Option<DVec2>) {
    let mut pairs: Vec<_> =
        thing.properties.keys().filter_map(|x| Some([x.clone(), partner(thing, x)?])).collect();
    pairs.sort_by_key(|[x, _]| (!mentions(x, &["tile"]), !mentions(x, &DESTINATION_WORDS)));
    for pair in pairs {
        let values = pair.iter().map(|it| thing.properties[it].clone()).collect();
        if let Some(point) = numbers(&Property::List(values)) {
            return (Arrival::Numbers(pair.into()), Some(point));
        }
    }
    for (name, value) in texts(thing).filter(|(name, _)| *name != to && *name != NAME) {
        let names_a_marker = |text: String| there?.find(&text).filter(|it| it.name == text);
        if let Some(point) = numbers(&value) {
            return (Arrival::Numbers(vec![name.to_owned()]), Some(point));
        } else if value.text().and_then(names_a_marker).is_some() {
            return (Arrival::Marker(name.to_owned()), None);
        }
    }
    (Arrival::Spawn, None)
}

/// The property whose name has a `y` where `name` has its last `x`.
fn partner(thing: &Thing, name: &str) -> Option<String> {
    let index = name.rfind(['x', 'X'])?;
    let letter = if name[index..].starts_with('x') { 'y' } else { 'Y' };
    let other = format!("{}{letter}{}", &name[..index], &name[index + 1..]);
    thing.properties.contains_key(&other).then_some(other)
}

fn is_coordinate(thing: &Thing, name: &str) -> bool {
    thing.properties.keys().any(|x| partner(thing, x).is_some_and(|y| x == name || y == name))
}

fn rule(Pattern { filter, to, arrival }: &Pattern, fit_as_tiles: bool) -> (usize, ProposedRule) {
    let (names, arrive, purpose) = match arrival {
        Arrival::Spawn => (&[][..], String::new(), "Warps"),
        Arrival::Marker(name) => {
            let arrive = format!(", arrive = {}", placeholder(name));
            (std::slice::from_ref(name), arrive, "Warps that arrive at a named object")
        }
        Arrival::Numbers(names) => {
            let value = match &names[..] {
                [x, y] => format!("[{}, {}]", placeholder(x), placeholder(y)),
                _ => placeholder(&names[0]),
            };
            if fit_as_tiles || mentions(&names[0], &["tile"]) {
                (&names[..], format!(", arrive_tile = {value}"), "Warps that name a tile")
            } else {
                (&names[..], format!(", arrive_pixel = {value}"), "Warps that name a pixel")
            }
        }
    };
    let required = std::iter::once(to).filter(|it| *it != NAME).chain(names);
    let required: Vec<_> = required.map(String::as_str).collect();
    let mut lines = vec![filter.clone()];
    lines.extend(has_line(&required));
    lines.push("as = \"portal\"".to_owned());
    lines.push(format!("set = {{ to = {}{arrive} }}", placeholder(to)));
    (required.len(), ProposedRule { purpose, lines })
}
