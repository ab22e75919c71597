//! The files that are compiled into the binary.

/// Each file's path within its folder, and its text.
pub(crate) type Folder<const FILES: usize = 4> = [(&'static str, &'static str); FILES];

macro_rules! folder {
    ($folder:literal: $($path:literal),*) => {
        [$(($path, include_str!(concat!("../", $folder, "/", $path)))),*]
    };
}

pub(crate) const DEMO_WORLD: Folder = folder!("worlds/demo": "world.toml", "world_object_catalog.json", "zones/town.json", "zones/crypt.json");

pub(crate) const STARTER_WORLD: Folder = folder!("worlds/starter": "world.toml", "world_object_catalog.json", "zones/town.json", "zones/cellar.tmx");

pub(crate) const STARTER_3D_WORLD: Folder<3> =
    folder!("worlds/starter3d": "world.toml", "world_object_catalog.json", "zones/keep.gltf");

pub(crate) const SCHEMAS: Folder =
    folder!("schemas": "world.json", "catalog.json", "zone.json", "common.json");
