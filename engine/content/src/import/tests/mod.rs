mod collision;
mod folders;
mod grids;
mod hand_made;
mod ldtk;
mod levels;
mod limits;
mod rules;
mod scaffold;
mod spawners;
mod tiled;
mod warps;

use glam::Vec2;

use crate::{Map, Report, check_files, union_area};

const SETTINGS: &str = "name = 'test'\nstart_zone = 'map'\n";

const CATALOG: &str = r#"{"definitions": [
    {"id": "chest", "rule": "flag"}, {"id": "door", "rule": "flag"},
     {"id": "door.red", "rule": "flag"},
    {"id": "lever", "rule": "flag", "event_ids": ["pulled"]},
     {"id": "lift", "rule": "clock_epoch"}]}"#;

const TILESET: &str = r#"<tileset firstgid="1" tilewidth="16" tileheight="16"/>"#;

/// A map of 10 by 10 tiles of 16 pixels. Its last line is a spawn in the last corner.
fn tmx(body: &str) -> String {
    format!(
        r#"<map orientation="orthogonal" width="10" height="10" tilewidth="16" tileheight="16">
{body}
<objectgroup><object id="99" type="spawn" x="152" y="152"/></objectgroup></map>"#
    )
}

/// A layer whose first row holds `gids`.
fn row(name: &str, gids: &str) -> String {
    let width = gids.split(',').count();
    format!(
        r#"<layer name="{name}" width="{width}" height="1"><data encoding="csv">{gids}</data></layer>"#
    )
}

/// An object on a layer of its own, with text properties written as `name=value`.
fn thing(attributes: &str, properties: &str) -> String {
    let property = |(name, value)| format!(r#"<property name="{name}" value="{value}"/>"#);
    let pairs = properties.split_whitespace().filter_map(|it| it.split_once('='));
    let properties: String = pairs.map(property).collect();
    format!(
        "<objectgroup><object {attributes}><properties>{properties}</properties></object></objectgroup>"
    )
}

/// A temporary folder with `files`.
fn folder(files: &[(&str, &str)]) -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = root.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    root
}

fn ids(maps: &[Map]) -> Vec<&str> {
    let mut ids: Vec<_> = maps.iter().map(|it| &*it.id).collect();
    ids.sort_unstable();
    ids
}

/// A world of `files`, with `settings` added to its `world.toml`.
fn world(settings: &str, files: &[(&str, &str)]) -> Report {
    let settings = format!("{SETTINGS}{settings}");
    let own = [("world.toml", &*settings), ("world_object_catalog.json", CATALOG)];
    check_files(own.into_iter().chain(files.iter().copied()), &Default::default())
}

fn problems(report: &Report) -> Vec<String> {
    report.problems.iter().map(ToString::to_string).collect()
}

/// The maps of a world that has no problem at all.
#[track_caller]
fn sound(report: Report) -> Vec<Map> {
    assert_eq!(problems(&report), [""; 0]);
    report.maps
}

#[track_caller]
fn import(settings: &str, body: &str) -> Map {
    sound(world(settings, &[("map.tmx", &tmx(body))])).remove(0)
}

#[track_caller]
fn assert_one_problem(report: &Report, expected: &str) {
    let problems = problems(report);
    assert!(matches!(&problems[..], [it] if it.contains(expected)), "{problems:#?}");
}

/// As `[min x, min z, max x, max z]`, to the thousandth.
fn edges(shape: &zoned_contact::Shape) -> [f32; 4] {
    let zoned_contact::Rect { min, max } = shape.bounds();
    [min.x, min.y, max.x, max.y].map(|it| (it * 1000.0).round() / 1000.0)
}

fn walls(map: &Map) -> Vec<[f32; 4]> {
    map.walls.iter().flat_map(|it| &it.shapes).map(edges).collect()
}

fn objects(map: &Map) -> Vec<[f32; 4]> {
    map.objects.iter().map(|it| edges(&it.footprint)).collect()
}

fn wall_area(map: &Map) -> f64 {
    (union_area(map.walls.iter().flat_map(|it| &it.shapes)) * 100.0).round() / 100.0
}

fn is_wall(map: &Map, x: f32, z: f32) -> bool {
    map.walls
        .iter()
        .flat_map(|it| &it.shapes)
        .any(|it| it.separation(Vec2::new(x, z)).distance <= 0.0)
}
