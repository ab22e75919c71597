//! Tells a world under which keys the manifest has its records stored.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Kind, Manifest, MapEntry, Outline};
use crate::{StoredNames, World};

impl World {
    /// From now on, stores its records where `manifest` says. That must have been
    /// [revised](Manifest::revise) with `outline`, which is this world's.
    ///
    /// A world keeps the names that it is first given. This returns whether they are the
    /// manifest's.
    pub fn follow(&self, manifest: &Manifest, outline: &Outline) -> bool {
        let release = manifest.release(&outline.digest).expect("the manifest has been revised");
        let maps = release.apply(outline);
        let names = maps.iter().map(|it| (it.zone.id.clone(), Arc::new(stored_names(it))));
        let names = BTreeMap::from_iter(names);
        *self.provenance.stored_names.get_or_init(|| names.clone()) == names
    }
}

fn stored_names(map: &MapEntry) -> StoredNames {
    let mut names = StoredNames::new(map.zone.id.clone(), map.zone.key.clone());
    for entry in map.contents.iter().filter(|it| it.key != it.id) {
        if entry.kind == Kind::Spawner {
            names.set_spawner_key(&entry.id, &entry.key);
        } else {
            names.set_placement_key(&entry.id, &entry.key);
        }
    }
    names
}
