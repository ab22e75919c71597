//! `zoned init --from`, on a generated game whose maps are written as an online RPG writes them.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{Deployment, Finished, Shape, Wire, run, zoned};

const MAPS: usize = 150;
const WIDTH: usize = 16;
const HEIGHT: usize = 10;

/// The map that has a warp to a map that the game no longer has.
const WITH_DEAD_END: usize = 70;

fn name(index: usize) -> String {
    format!("{:03}-1", index % MAPS)
}

/// Its place and size are in tiles, and its properties are all text.
fn object(id: usize, class: &str, area: [usize; 4], properties: &[(&str, &str)]) -> String {
    let [x, y, width, height] = area.map(|it| it * 32);
    let property =
        |(name, value): &(&str, &str)| format!(r#"<property name="{name}" value="{value}"/>"#);
    let properties = String::from_iter(properties.iter().map(property));
    format!(
        r#"<object id="{id}" type="{class}" x="{x}" y="{y}" width="{width}" height="{height}">
        <properties>{properties}</properties></object>"#
    )
}

fn warp(id: usize, x: usize, to: &str, tile_x: &str) -> String {
    object(
        id,
        "warp",
        [x, 1, 1, 1],
        &[("dest_map", to), ("dest_tile_x", tile_x), ("dest_tile_y", "1")],
    )
}

/// A corridor along the top with a warp at each end, and below it a closed yard with a pillar.
fn map(index: usize) -> String {
    let is_wall =
        |x, y| x % (WIDTH - 1) == 0 || [0, 2, HEIGHT - 1].contains(&y) || (x, y) == (5, 5);
    let cells =
        (0..WIDTH * HEIGHT).map(|it| if is_wall(it % WIDTH, it / WIDTH) { "1" } else { "0" });
    let csv = Vec::from_iter(cells).join(",");
    let mut objects = vec![
        warp(1, 1, &name(index + MAPS - 1), "12"),
        warp(2, 14, &name(index + 1), "3"),
        object(3, "spawn", [3, 3, 5, 5], &[("monster_id", "1002"), ("max_beings", "3")]),
        object(4, "particle_effect", [12, 6, 1, 1], &[]),
    ];
    if index == WITH_DEAD_END {
        objects.push(warp(5, 8, "999-1", "3"));
    }
    format!(
        r#"<map version="1.0" orientation="orthogonal" width="{WIDTH}" height="{HEIGHT}" tilewidth="32" tileheight="32">
        <properties><property name="music" value="{index}.ogg"/></properties>
        <tileset firstgid="1" source="../tilesets/collision.tsx"/>
        <layer name="Collision" width="{WIDTH}" height="{HEIGHT}"><data encoding="csv">{csv}</data></layer>
        <objectgroup name="Objects">{}</objectgroup></map>"#,
        objects.join("\n")
    )
}

/// A folder with the game's `maps`, and the `world` that was made for them.
async fn initialised() -> (TempDir, Finished) {
    let home = tempfile::tempdir().unwrap();
    for folder in ["maps", "tilesets"] {
        fs::create_dir(home.path().join(folder)).unwrap();
    }
    let write = |path: &str, text: &str| fs::write(home.path().join(path), text).unwrap();
    write("tilesets/collision.tsx", r#"<tileset tilewidth="32" tileheight="32"/>"#);
    (0..MAPS).for_each(|index| write(&format!("maps/{}.tmx", name(index)), &map(index)));
    let init = run(zoned(&["init", "world", "--from", "maps"]).current_dir(&home)).await;
    assert_eq!(init.status, Some(0), "{}{}", init.stdout, init.stderr);
    (home, init)
}

async fn check(world: &Path, flags: &[&str]) -> Value {
    run(zoned(&["check", "--json"]).args(flags).arg(world)).await.json()
}

async fn play(world: &Path) -> Deployment {
    Deployment::start_with(Shape::Dev, &[("ZONED_WORLD", world.to_str().unwrap())]).await
}

#[tokio::test]
async fn a_game_of_150_maps_is_walkable_without_an_edit() {
    let (home, init) = initialised().await;
    for said in [r#"unknown zone "999-1""#, "ok: 150 zones", "particle_effect (150)"] {
        assert!(init.stdout.contains(said), "{}", init.stdout);
    }
    let folder = home.path().join("world");
    let report = check(&folder, &[]).await;
    let problems = report["problems"].as_array().unwrap();
    assert_eq!((problems.len(), &problems[0]["count"]), (1, &json!(MAPS)), "{problems:?}");
    let all = check(&folder, &["--all-problems"]).await;
    assert_eq!(all["problems"].as_array().unwrap().len(), MAPS);
    for zone in report["zones"].as_array().unwrap() {
        let counts = ["portals", "spawners"].map(|key| zone[key].as_array().unwrap().len());
        assert_eq!((counts, &zone["spawners"][0]["count"]), ([2, 1], &json!(3)));
    }

    let world = play(&folder).await;
    let mut ann = world.join("ann", Wire::Grpc).await;
    assert_eq!(ann.ask("look").await["zone"], "000-1");
    assert_eq!(ann.travel(14.5, 1.5).await, "001-1");
    ann.look_until(|it| it["at"] == json!([3.5, 0.0, 1.5])).await;
    assert_eq!(ann.walk(3.5, 5.0).await, [3.5, 1.6]);
    assert_eq!(ann.travel(1.5, 1.5).await, "000-1");
    assert_eq!(ann.travel(1.5, 1.5).await, "149-1");

    let again = run(zoned(&["init", "world", "--from", "maps"]).current_dir(&home)).await;
    again.assert_fails(1, "exists already, so nothing was written");
}

#[tokio::test]
async fn a_broken_portal_fails_the_check_and_is_closed_in_dev() {
    let (home, _) = initialised().await;
    let broken = map(0).replace(&name(MAPS - 1), "moon");
    fs::write(home.path().join("maps/000-1.tmx"), broken).unwrap();
    let folder = home.path().join("world");
    assert_eq!(check(&folder, &[]).await["ok"], false);

    let world = play(&folder).await;
    let mut ann = world.join("ann", Wire::Grpc).await;
    assert_eq!(ann.walk(1.5, 1.5).await, [1.5, 1.5]);
    assert_eq!(ann.travel(14.5, 1.5).await, "001-1");
    assert!(world.host.log().contains(r#"unknown zone "moon" (the portal is closed"#));
}
