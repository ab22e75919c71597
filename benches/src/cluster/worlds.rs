//! The workloads' content. What is not set here has its default.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Result, game};

/// The side of the town, in world units.
pub const SIDE: f32 = 1000.0;

/// The side of the plaza.
pub const PLAZA_SIDE: f32 = 100.0;

/// The placement of [`shared_counter`].
pub const COUNTER: &str = "well";

/// The distance between two of the town's mines, so that a player always sees one.
const MINE_SPACING: usize = 50;

/// A folder of content, and the game that runs it.
pub struct World {
    pub folder: PathBuf,
    pub game: &'static str,
    /// The `zoned` of its nodes and gateways, unless that is this build.
    pub program: Option<PathBuf>,
    _written: Option<TempDir>,
}

/// 10,000 NPCs, and 400 mines that pay each player from any distance.
pub fn big_zone() -> Result<World> {
    let places = || (MINE_SPACING / 2..SIDE as usize).step_by(MINE_SPACING);
    let mines =
        places().flat_map(|x| places().map(move |z| mine(&format!("mine-{x}-{z}"), [x, z])));
    let mut town = zone("town", SIDE, mines.collect());
    town["spawners"] =
        json!([{"id": "folk", "kind": "npc", "at": [1, 1], "count": 10_000, "speed": 3}]);
    write(game::TOWN, "player.view_radius = 50\ncontact.profiles.npc = { radius = 0.5 }", &[town])
}

/// An empty plain, whose players see nobody and need not acknowledge.
pub fn plain() -> Result<World> {
    let settings = "player.view_radius = 1\nreplication.skip_after_ms = 600000";
    write(game::TICKER, settings, &[zone("town", SIDE, Vec::new())])
}

/// A square on which everyone sees everyone.
pub fn square() -> Result<World> {
    write(game::NONE, "", &[zone("town", 60.0, vec![mine("mine", [20, 5])])])
}

/// A larger one, with a view radius beyond its diagonal.
pub fn plaza() -> Result<World> {
    let town = zone("town", PLAZA_SIDE, vec![mine("mine", [20, 5])]);
    write(game::PLAZA, "player.view_radius = 150", &[town])
}

/// A square with one counter that everyone shares. It counts up from 0, and pays each use.
pub fn shared_counter() -> Result<World> {
    let counter = json!({"id": COUNTER, "definition": "well", "at": [20, 5], "radius": 0.5});
    write(game::NONE, "", &[zone("town", 60.0, vec![counter])])
}

/// A chest for each player, under the name of the counter. Players do not see each other.
pub fn market() -> Result<World> {
    let settings = "player.view_radius = 1";
    write(game::MERCHANTS, settings, &[zone("town", SIDE, vec![mine(COUNTER, [20, 5])])])
}

/// A town whose stairs, from z = 34.5 on, lead to the party's cave. `has_way_out` gives the cave
/// the same stairs.
pub fn dungeons(settings: &str, has_way_out: bool) -> Result<World> {
    let [mut town, mut cave] =
        ["town", "cave"].map(|id| zone(id, 60.0, vec![mine("mine", [20, 5])]));
    let stairs = |to| json!([{"id": "stairs", "at": [30, 36], "size": [20, 3], "to": to}]);
    (town["portals"], cave["template"]) = (stairs("cave"), true.into());
    if has_way_out {
        cave["portals"] = stairs("town");
    }
    write(game::NONE, settings, &[town, cave])
}

/// The same town, with the `.glb` file `level` as its cave.
pub fn dungeons_in(level: &Path) -> Result<World> {
    let settings = "[import.zones.cave]\ntemplate = true\n\
        objects = [{ id = 'mine', definition = 'mine', at = [0, 0], radius = 0.5, always_visible = true }]";
    let world = dungeons(settings, false)?;
    fs::remove_file(world.folder.join("zones/1.json"))?;
    fs::copy(level, world.folder.join("zones/cave.glb"))?;
    Ok(world)
}

/// The world that the tests and `docs/worlds.md` take as their example.
pub fn smoke() -> World {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../services/zoned/worlds/smoke").into();
    World { folder, game: game::NONE, program: None, _written: None }
}

fn mine(id: &str, at: [usize; 2]) -> Value {
    json!({"id": id, "definition": "mine", "at": at, "radius": 0.5})
}

fn zone(id: &str, side: f32, objects: Vec<Value>) -> Value {
    let bounds = json!({"min": [0, 0], "max": [side, side]});
    json!({"id": id, "bounds": bounds, "spawn": [side / 2.0, side / 2.0], "objects": objects})
}

fn write(game: &'static str, settings: &str, zones: &[Value]) -> Result<World> {
    let catalog = json!({"definitions": [{
        "id": "mine", "rule": "counter", "initial_value": 1_000_000, "scope": "per_player",
        "reach_check": false, "grants": [{"item_id": "ore", "quantity": 1}],
    }, {
        "id": "well", "rule": "counter", "limit": 1_000_000_000, "scope": "per_instance",
        "reach_check": false, "grants": [{"item_id": "water", "quantity": 1}],
    }]});
    let written = tempfile::tempdir()?;
    let folder = written.path().to_owned();
    fs::write(
        folder.join("world.toml"),
        format!("name = 'bench'\nstart_zone = 'town'\n{settings}"),
    )?;
    fs::write(folder.join("world_object_catalog.json"), catalog.to_string())?;
    fs::create_dir(folder.join("zones"))?;
    for (index, zone) in zones.iter().enumerate() {
        fs::write(folder.join(format!("zones/{index}.json")), zone.to_string())?;
    }
    Ok(World { folder, game, program: None, _written: Some(written) })
}
