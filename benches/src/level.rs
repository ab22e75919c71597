//! A 3D level: its bake, and a crowd in it beside the same crowd on a flat map.

mod trial;

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use cpu_time::ProcessTime;
use glam::{Vec2, Vec3, Vec3Swizzles};
use serde_json::{Value, json};
use zoned_content::{Extensions, World};
use zoned_terrain::{Filter, Navmesh, Terrain};

use self::trial::Trial;
use crate::cluster::Result;
use crate::report::Report;
use crate::timings::take_turns;

const PLAYERS: usize = 500;
const PAWNS: usize = 2000;
const PAWNS_PER_SPAWNER: usize = 10;
const WANDER_RADIUS: f32 = 10.0;

const SETTINGS: &str = "
name = 'bench'
start_zone = 'town'
player.reports.enabled = true
contact.profiles.npc = { radius = 0.4 }
";

/// `level` is a `.glb` file.
pub fn crowd(level: &Path) -> Result<Report> {
    let (started, cpu_started) = (Instant::now(), ProcessTime::now());
    let empty = load(SETTINGS, ("town.glb", &fs::read(level)?))?;
    let (bake, bake_cpu) = (started.elapsed(), cpu_started.elapsed());
    let map = &empty.maps["town"];
    let terrain = map.terrain.as_ref().ok_or("the level has no triangles")?;
    let size = terrain.limits().size_of(&empty.settings.player_profile);
    let navmesh = terrain.navmesh(size, Filter::ALL);

    let mut random = fastrand::Rng::with_seed(1);
    let (area, points) = (navmesh.area() as f32, points_on(terrain, &navmesh, &mut random));
    let (starts, homes) = points.split_at(PLAYERS);
    let spawners = spawners(homes).map(|it| it.to_string().replace(':', "="));
    let spawners = Vec::from_iter(spawners).join(",");
    let settings = format!("{SETTINGS}import.zones.town.spawners = [{spawners}]");
    let world = load(&settings, ("town.glb", &fs::read(level)?))?;
    let mut ours = Trial::new(world, starts, Some(navmesh.clone()))?;
    let mut flat = flat_trial(area, size.radius, &mut random)?;
    take_turns(&mut ours, &mut flat);

    let mut report = Report::new(&ours.timings, "a flat map", &flat.timings);
    report.add("bake_s", bake.as_secs_f64());
    report.add("bake_cpu_s", bake_cpu.as_secs_f64());
    report.note("triangles", terrain.mesh().triangle_count());
    report.note("polygons", navmesh.outlines().count());
    report.add("area", area.into());
    for (prefix, trial) in [("", &ours), ("peer_", &flat)] {
        trial.add_figures(prefix, &mut report);
    }
    let ([players, pawns], [flat_players, flat_pawns]) = (ours.speeds(), flat.speeds());
    report.require(players > 0.75 * flat_players, "players get about as on the flat map");
    report.require(pawns > 0.75 * flat_pawns, "pawns get about as on the flat map");
    report.require(ours.is_everyone_there(), "nobody is missing");
    report.require(ours.are_pawns_sound(terrain, size), "every pawn stands on a triangle");
    Ok(report)
}

/// The same crowd on a square with `area` for the centres of its bodies.
fn flat_trial(area: f32, radius: f32, random: &mut fastrand::Rng) -> Result<Trial> {
    let side = area.sqrt();
    let mut point = || Vec3::new(random.f32(), 0.0, random.f32()) * side;
    let starts: Vec<_> = (0..PLAYERS).map(|_| point()).collect();
    let homes: Vec<_> = (0..PAWNS / PAWNS_PER_SPAWNER).map(|_| point()).collect();
    let zone = json!({
        "id": "town",
        "bounds": {"min": [-radius, -radius], "max": [side + radius, side + radius]},
        "spawn": [side / 2.0, side / 2.0],
        "spawners": Vec::from_iter(spawners(&homes)),
    });
    Trial::new(load(SETTINGS, ("town.json", zone.to_string().as_bytes()))?, &starts, None)
}

fn spawners(homes: &[Vec3]) -> impl Iterator<Item = Value> {
    homes.iter().enumerate().map(|(index, at)| {
        json!({
            "id": index.to_string(), "kind": "npc", "at": at.to_array(), "speed": 3,
            "count": PAWNS_PER_SPAWNER, "radius": WANDER_RADIUS, "behaviour": "wander",
        })
    })
}

/// Points that are spread evenly over all floors, apart from those inside a solid.
fn points_on(terrain: &Terrain, navmesh: &Navmesh, random: &mut fastrand::Rng) -> Vec<Vec3> {
    let [min, max] = terrain.mesh().bounds().map(Vec3Swizzles::xz);
    let columns =
        std::iter::repeat_with(|| min + (max - min) * Vec2::new(random.f32(), random.f32()));
    let floors = columns.flat_map(|it| navmesh.floors(it, 0.0));
    let is_open = |at: &Vec3| !terrain.mesh().view(Filter::ALL).encloses(*at + Vec3::Y);
    floors.map(|it| it.at).filter(is_open).take(PLAYERS + PAWNS / PAWNS_PER_SPAWNER).collect()
}

fn load(settings: &str, (name, zone): (&str, &[u8])) -> Result<Arc<World>> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("world.toml"), settings)?;
    fs::create_dir(folder.path().join("zones"))?;
    fs::write(folder.path().join("zones").join(name), zone)?;
    let world = zoned_content::check(folder.path(), &Extensions::default()).into_world();
    Ok(Arc::new(world.map_err(|problems| format!("{problems:?}"))?))
}
