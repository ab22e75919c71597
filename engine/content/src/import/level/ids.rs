//! Gives ids to the nodes whose names cannot serve. None depends on the order of the file, which
//! changes between exports.

use std::collections::{BTreeMap, BTreeSet};

use super::roles::{is_placed, nodes};
use crate::catalog::Catalog;
use crate::import::editor_map::{EditorMap, Thing};
use crate::import::mapping::Mapping;
use crate::import::roles;
use crate::import::rule::Role;

/// Only what is placed needs an id, so a plain mesh of the same name changes none.
pub(in crate::import) fn settle_ids(
    editor_map: &mut EditorMap,
    mapping: &Mapping<'_>,
    catalog: Option<&Catalog>,
) {
    let assignments = roles::assign(editor_map, mapping, catalog);
    let mut namesakes = BTreeMap::<_, Vec<_>>::new();
    for (thing, node) in nodes(editor_map) {
        let assignment = &assignments[node.index];
        if is_placed(assignment) && assignment.role != Some(Role::Spawn) {
            namesakes.entry(&*thing.name).or_default().push(node.index);
        }
    }
    let mut ids = BTreeMap::new();
    for (thing, node) in nodes(editor_map) {
        // A reference by name means the namesake that is placed.
        if namesakes.get(&*thing.name).is_some_and(|it| it.binary_search(&node.index).is_err()) {
            ids.insert(node.index, format!("{}#{}", thing.name, node.index));
        }
    }
    for (name, indices) in namesakes.iter().filter(|(name, it)| name.is_empty() || it.len() > 1) {
        let mut counts = BTreeMap::<_, usize>::new();
        for index in indices {
            *counts.entry(&editor_map.things[*index].layer.name).or_default() += 1;
        }
        let mut taken = BTreeSet::new();
        for &index in indices {
            let thing = &editor_map.things[index];
            let parent = &thing.layer.name;
            if !name.is_empty() && counts[parent] == 1 {
                ids.insert(
                    index,
                    if parent.is_empty() { (*name).into() } else { format!("{parent}/{name}") },
                );
                continue;
            }
            let id = by_position(thing);
            let fault =
                if name.is_empty() { "has no name" } else { "shares its name with another" };
            if taken.insert(id.clone()) {
                let advice = "so its id changes when it is moved; give it a name of its own";
                editor_map.warn(0, format!("the node {id:?} {fault}, {advice}"));
            }
            ids.insert(index, id);
        }
    }
    for (index, id) in ids {
        editor_map.things[index].id = id;
    }
}

fn by_position(thing: &Thing) -> String {
    let at = thing.node.as_ref().map(|it| it.scene.nodes[it.index].transform.translation);
    // Adding zero takes the sign from -0.
    let at = (at.unwrap_or_default() * 100.0).round() / 100.0 + 0.0;
    let name = if thing.name.is_empty() { &thing.class } else { &thing.name };
    format!("{name}@{},{},{}", at.x, at.y, at.z)
}
