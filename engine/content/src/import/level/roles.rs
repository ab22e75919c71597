//! Decides what each node becomes. A node without a role is a plain mesh, or nothing at all.

use std::collections::{BTreeMap, BTreeSet};

use super::NodeRef;
use super::naming::{Mark, originals_of};
use crate::catalog::Catalog;
use crate::diagnostics::nearest;
use crate::import::editor_map::{EditorMap, Thing, same};
use crate::import::roles::{Assignment, conventional_role, listed, report_further_spawns};
use crate::import::rule::{Role, Rule};

/// The longest side of the meshes of a node that is the spawn by its name alone, in metres.
const MAX_MARKER_SIZE: f32 = 3.0;

/// One assignment for each node, in their order. The parts of an object or a marker are ignored.
pub(in crate::import) fn assign<'a>(
    editor_map: &'a EditorMap,
    rules: &[&'a Rule<'a>],
    catalog: Option<&Catalog>,
) -> Vec<Assignment<'a>> {
    let mut assignments = Vec::<Assignment<'a>>::new();
    // For each node, the nearest of itself and its ancestors that is placed.
    let mut owners = Vec::new();
    for (thing, node) in nodes(editor_map) {
        let rule = Rule::first_for(rules, thing);
        let role = rule.map(|it| it.role).or_else(|| usual_role(thing, node, catalog));
        let mut assignment = Assignment::new(thing, role, rule);
        let parent = node.scene.nodes[node.index].parent;
        let owner: Option<usize> = parent.and_then(|it| owners[it]);
        if owner.is_some_and(|it| is_part_of(&assignments[it], &assignment, node)) {
            assignment = Assignment::new(thing, Some(Role::Ignore), None);
        } else if let Some(group) = parent.map(|it| assignments[it]).filter(|_| role.is_none())
            && matches!(group.role, Some(Role::Wall | Role::Ignore))
        {
            assignment = Assignment::new(thing, group.role, group.rule);
        }
        owners.push(if is_placed(&assignment) { Some(node.index) } else { owner });
        assignments.push(assignment);
    }
    ignore_proxies_of_objects(editor_map, &mut assignments);
    assignments
}

pub(super) fn nodes(editor_map: &EditorMap) -> impl Iterator<Item = (&Thing, &NodeRef)> {
    editor_map.things.iter().filter_map(|it| Some((it, it.node.as_ref()?)))
}

/// Whether it is an object, a portal or a marker.
pub(super) fn is_placed(assignment: &Assignment<'_>) -> bool {
    matches!(assignment.role, Some(Role::Object | Role::Portal | Role::Spawn | Role::Spawner))
}

/// Without a catalog, whatever has a class in its `extras` is listed as an object.
fn usual_role(thing: &Thing, node: &NodeRef, catalog: Option<&Catalog>) -> Option<Role> {
    if catalog.is_some_and(|it| it.ids.contains(&thing.class)) {
        return Some(Role::Object);
    }
    let spelt = thing.class.to_lowercase().replace(['_', '-', ' '], "");
    let is_spawn = ["spawnpoint", "playerspawn"].contains(&&*spelt);
    match conventional_role(thing).or(is_spawn.then_some(Role::Spawn)) {
        // A group of that name may hold the room in which players start.
        Some(Role::Spawn) if !node.has_own_class && node.is_larger_than(MAX_MARKER_SIZE) => None,
        // Most levels have meshes that are called walls, and that says nothing about the others.
        Some(Role::Wall) => node.has_own_class.then_some(Role::Wall),
        Some(Role::Portal | Role::Spawner) if catalog.is_none() => Some(Role::Object),
        None if catalog.is_none() && node.has_own_class => Some(Role::Object),
        role => role,
    }
}

/// A chest's lid is no second chest, even if it is named like one or the same rule fits it.
fn is_part_of(owner: &Assignment<'_>, below: &Assignment<'_>, node: &NodeRef) -> bool {
    let is_alike = match (owner.rule, below.rule) {
        (Some(one), Some(other)) => std::ptr::eq(one, other),
        (_, None) => same(&owner.thing.class, &below.thing.class),
        (None, Some(_)) => false,
    };
    below.role.is_none() || is_alike && !node.has_own_class
}

/// `Door-colonly` or `UCX_Door_01` beside the object `Door` would keep it shut for ever.
fn ignore_proxies_of_objects(editor_map: &EditorMap, assignments: &mut [Assignment<'_>]) {
    let is_proxy = |node: &NodeRef| {
        matches!(node.scene.nodes[node.index].mark, Mark::Proxy { .. }) && !node.has_own_class
    };
    let objects =
        nodes(editor_map).filter(|(_, it)| is_placed(&assignments[it.index]) && !is_proxy(it));
    let objects: BTreeSet<_> = objects.map(|(thing, _)| &thing.name).collect();
    for (thing, node) in
        nodes(editor_map).filter(|(it, node)| is_proxy(node) && !it.name.is_empty())
    {
        if originals_of(&thing.name).iter().any(|it| objects.contains(it)) {
            for part in &mut assignments[node.index..node.scene.nodes[node.index].end] {
                *part = Assignment::new(part.thing, Some(Role::Ignore), None);
            }
        }
    }
}

/// Warns of the nodes that seem to be meant as more than they have become.
pub(in crate::import) fn report_left_out(
    editor_map: &EditorMap,
    assignments: &[Assignment<'_>],
    catalog: Option<&Catalog>,
) {
    let definitions: Vec<_> = catalog.iter().flat_map(|it| it.ids.names()).collect();
    let mut by_class = BTreeMap::<_, Vec<_>>::new();
    for (thing, node) in nodes(editor_map) {
        let is_room = same(&thing.class, "spawn") && node.is_larger_than(MAX_MARKER_SIZE);
        if assignments[node.index].role.is_none() && !thing.is_referred_to.get() && !is_room {
            by_class.entry((&*thing.class, node.has_own_class)).or_default().push(&thing.name);
        }
    }
    for ((class, is_own), names) in by_class {
        let fault = format!("class {class:?} has no definition and no rule");
        let names = listed(names);
        let near = match is_own {
            true => nearest(class, &definitions),
            false => definitions.iter().copied().find(|it| same(it, class)),
        };
        let message = match near {
            _ if same(class, "spawn") => format!(
                "class {class:?} seems to be for monsters here, and is left out: {names}; \
                 give it a rule with as = \"spawner\", or as = \"spawn\" if players start there"
            ),
            Some(near) => {
                format!("{fault}, so these are no objects: {names}; did you mean {near:?}?")
            }
            None if is_own => format!("{fault}, so these are no objects: {names}"),
            None => continue,
        };
        editor_map.warn(0, message);
    }
    report_further_spawns(editor_map, assignments);
}
