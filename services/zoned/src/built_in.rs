//! The files that are compiled into the binary.

/// Each file's path within its folder, and its text.
pub(crate) type Folder = [(&'static str, &'static str); 4];

macro_rules! folder {
    ($folder:literal: $($path:literal),*) => {
        [$(($path, include_str!(concat!("../", $folder, "/", $path)))),*]
    };
}

pub(crate) const DEMO_WORLD: Folder = folder!("worlds/demo": "world.toml", "world_object_catalog.json", "zones/town.json", "zones/crypt.json");

pub(crate) const STARTER_WORLD: Folder = folder!("worlds/starter": "world.toml", "world_object_catalog.json", "zones/town.json", "zones/cellar.tmx");

pub(crate) const SCHEMAS: Folder =
    folder!("schemas": "world.json", "catalog.json", "zone.json", "common.json");
