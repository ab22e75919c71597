//! Decides what each thing in a map becomes.

use std::collections::BTreeMap;

use super::mapping::{Mapping, Role, Rule};
use super::sketch::{Sketch, Thing};
use crate::catalog::Catalog;
use crate::suggestion::nearest;

/// How many of the things that are left out for one reason a warning names.
const MAX_NAMED: usize = 4;

/// A thing with its role, and the rule that gave it.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    pub(super) thing: &'a Thing,
    /// Nothing if nobody has said what it is.
    pub(super) role: Option<Role>,
    pub(super) rule: Option<&'a Rule<'a>>,
}

impl Part<'_> {
    /// Whether it is an object with no definition, which only a lone map lists.
    pub(super) fn is_nameless(&self) -> bool {
        self.role == Some(Role::Object) && self.rule.is_none() && self.thing.class.is_empty()
    }
}

/// Without a `catalog`, every object that is no wall is placed.
pub(super) fn cast<'a>(
    sketch: &'a Sketch,
    mapping: &'a Mapping<'a>,
    catalog: Option<&Catalog>,
) -> Vec<Part<'a>> {
    let part = |thing| {
        let rule = mapping.rule_for(thing);
        Part { thing, role: rule.map(|it| it.role).or_else(|| usual_role(thing, catalog)), rule }
    };
    sketch.things.iter().map(part).collect()
}

fn usual_role(thing: &Thing, catalog: Option<&Catalog>) -> Option<Role> {
    let is_object = !thing.is_tile() && !thing.class.is_empty();
    if is_object && catalog.is_some_and(|it| it.ids.contains(&thing.class)) {
        Some(Role::Object)
    } else if is_object && catalog.is_some() && conventional_role(thing).is_some() {
        conventional_role(thing)
    } else if thing.layer.is_called("collision") || thing.layer.is_called("collisions") {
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
        "spawn" | "player" | "playerstart" => Some(Role::Spawn),
        "spawner" => Some(Role::Spawner),
        _ => None,
    }
}

/// Warns of what a map shows and its zone lacks. Other maps may refer to markers in this one, so
/// this comes after all have been read.
pub(super) fn report_left_out(sketch: &Sketch, parts: &[Part<'_>], catalog: Option<&Catalog>) {
    if !sketch.own_properties.is_empty() {
        let (zone, names) = (&sketch.name, listed(&sketch.own_properties));
        sketch.warn(
            sketch.offset,
            format!("map {zone:?} has properties, which are not read: {names}"),
        );
    }
    let unused = parts.iter().filter(|it| !it.thing.is_referred_to.get());
    let mut reasons = BTreeMap::<_, Vec<_>>::new();
    for Part { thing, .. } in unused.clone().filter(|it| it.role.is_none() || it.is_nameless()) {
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
            (_, None) => {
                format!("class {class:?} has no definition and no rule, and is left out: {ids}")
            }
            (_, Some(near)) => format!(
                "class {class:?} has no definition and no rule, and is left out: {ids}; \
                 did you mean {near:?}?"
            ),
        };
        sketch.warn(things[0].offset, message);
    }

    let first_spawn = parts.iter().find(|it| it.role == Some(Role::Spawn)).map(|it| it.thing);
    for Part { thing, .. } in unused.filter(|it| it.role == Some(Role::Spawn)) {
        if thing.places().len() > 1 || first_spawn.is_some_and(|it| !std::ptr::eq(it, *thing)) {
            sketch.warn(
                thing.offset,
                format!("{thing} marks a further spawn, and a zone has just its first"),
            );
        }
    }
    let has_walls = parts.iter().any(|it| it.role == Some(Role::Wall));
    for Part { thing, role, rule } in parts {
        let (layer, name) = (&thing.layer, &thing.layer.name);
        if role.is_some_and(|it| it != Role::Ignore) && layer.outward().any(|it| it.has_parallax) {
            sketch.warn(layer.offset, format!("layer {name:?} is placed as if it had no parallax"));
        } else if layer.is_int_grid && rule.is_none() && !has_walls {
            sketch.warn(
                layer.offset,
                format!("the zone has no walls: no rule makes any of the IntGrid {name:?}"),
            );
        }
    }
}

/// The first few of `names`, and how many more there are.
fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let mut names = names.into_iter().map(String::as_str);
    let named = names.by_ref().take(MAX_NAMED).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}
