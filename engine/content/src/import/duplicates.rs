//! Objects that share an id, as a merge leaves them. The editors open such maps.

use std::collections::BTreeMap;

use super::editor_map::EditorMap;
use super::level;
use super::mapping::Mapping;
use super::roles;
use super::rule::Role;
use crate::catalog::Catalog;

/// Reports shared ids. Where two things of one role need an id each, the later gets a new one.
pub(super) fn separate(
    editor_map: &mut EditorMap,
    mapping: &Mapping<'_>,
    catalog: Option<&Catalog>,
) {
    if editor_map.is_level() {
        return level::settle_ids(editor_map, mapping, catalog);
    }
    let mut by_id = BTreeMap::<_, Vec<_>>::new();
    for (index, thing) in editor_map.things.iter().enumerate().filter(|(_, it)| !it.is_tile()) {
        by_id.entry(thing.id.clone()).or_default().push(index);
    }
    by_id.retain(|_, indices| indices.len() > 1);
    if by_id.is_empty() {
        return;
    }
    let roles: Vec<_> =
        roles::assign(editor_map, mapping, catalog).iter().map(|it| it.role).collect();
    for (id, indices) in by_id {
        if indices.iter().all(|it| matches!(roles[*it], Some(Role::Wall | Role::Ignore))) {
            continue;
        }
        let mut counts = BTreeMap::new();
        for (order, &index) in indices.iter().enumerate() {
            let count: &mut usize = counts.entry(roles[index]).or_default();
            *count += 1;
            let thing = &mut editor_map.things[index];
            let mut message = format!("{thing} has a duplicate id, and references mean the first");
            if *count > 1
                && matches!(roles[index], Some(Role::Object | Role::Portal | Role::Spawner))
            {
                thing.id = format!("{id}~{count}");
                message += &format!("; this one is known as {:?}", thing.id);
            }
            if order > 0 {
                let offset = thing.offset;
                editor_map
                    .warn(offset, message + "; to give it an id of its own, cut and paste it");
            }
        }
    }
}
