//! `zoned init`, and the pictures that `zoned check` draws of its world.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Deployment, Shape, Wire, run, zoned};

#[tokio::test]
async fn a_new_world_is_sound_and_can_be_played() {
    let home = tempfile::tempdir().unwrap();
    assert_eq!(run(zoned(&["init", "my café"]).current_dir(&home)).await.status, Some(0));
    let folder = home.path().join("my café");
    let check = run(zoned(&["check", "."]).current_dir(&folder)).await;
    assert_eq!(check.stdout, "ok: 2 zones, 5 objects, 0 warnings\n");

    let world =
        Deployment::start_with(Shape::Dev, &[("ZONED_WORLD", folder.to_str().unwrap())]).await;
    let mut ann = world.join("ann", Wire::Grpc).await;
    assert_eq!(ann.use_("chest").await, "open");
    assert!(ann.travel(21.0, 7.0).await.starts_with("cellar:"));
    assert_eq!([ann.use_("4").await, ann.use_("5").await], ["on", "out_of_reach"]);
    ann.follow(&[[13.0, 5.0]]).await;
    ann.look_until(|it| it["inventory"] == json!({"gold": 12})).await;
}

#[tokio::test]
async fn a_new_worlds_files_name_their_schemas_and_nothing_is_overwritten() {
    let home = tempfile::tempdir().unwrap();
    let zoned = async |args: &[&str]| run(zoned(args).current_dir(&home)).await;
    let read = |path: &str| fs::read_to_string(home.path().join(path)).unwrap();
    zoned(&["init", "tour", "--demo"]).await;
    assert!(zoned(&["check", "tour"]).await.stdout.ends_with(" 0 warnings\n"));
    assert!(
        read("tour/world.toml").starts_with("#:schema ./schemas/world.json\nname = \"tour\"\n")
    );
    for (folder, file, title) in [
        ("tour", "world_object_catalog.json", "catalog"),
        ("tour/zones", "crypt.json", "zone file"),
    ] {
        let file: Value = serde_json::from_str(&read(&format!("{folder}/{file}"))).unwrap();
        assert!(read(&format!("{folder}/{}", file["$schema"].as_str().unwrap())).contains(title));
    }

    zoned(&["init", "tour"]).await.assert_fails(1, "exists already, so nothing was written");
    assert!(!home.path().join("tour/zones/cellar.tmx").exists());
    assert_eq!(zoned(&["schemas"]).await.stdout.lines().count(), 4);
    assert_eq!(read("schemas/zone.json"), read("tour/schemas/zone.json"));
}

#[tokio::test]
async fn check_draws_every_zone_or_one() {
    let home = tempfile::tempdir().unwrap();
    let zoned = async |args: &[&str]| run(zoned(args).current_dir(&home)).await;
    let read = |path: &str| fs::read_to_string(home.path().join(path)).unwrap();
    zoned(&["init", "."]).await;
    zoned(&["check", ".", "--svg", "pictures"]).await;
    zoned(&["check", ".", "--svg", "one.svg", "--zone", "town"]).await;
    assert_eq!(read("one.svg"), read("pictures/town.svg"));
    // A unit is 50 pixels, inside a margin of 48.
    assert!(
        read("one.svg").contains(r#"d="M223 273 273 273 273 323 223 323Z"><title>chest chest"#)
    );
    assert!(read("pictures/cellar.svg").contains("→ town"));
    assert_eq!(zoned(&["check", ".", "--svg", "both.svg"]).await.status, Some(2));
}
