//! What goes wrong at the start, and `zoned check`.

use std::fs;
use std::path::Path;

use serde_json::json;
use tempfile::TempDir;

use crate::harness::{Deployment, Redis, Shape, Wire, free_address, run, smoke_world, zoned};

fn broken_world() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("zones")).unwrap();
    for file in ["world.toml", "world_object_catalog.json", "zones/town.json", "zones/crypt.json"] {
        let text = fs::read_to_string(Path::new(smoke_world()).join(file)).unwrap();
        let text = text
            .replace("speed", "sped")
            .replace("\"definition\": \"chest.cache", "\"definition\": \"chest.cach");
        fs::write(folder.path().join(file), text).unwrap();
    }
    folder
}

#[tokio::test]
async fn check_describes_a_sound_world() {
    let text = run(&mut zoned(&["check", smoke_world()])).await;
    assert_eq!((text.status, &*text.stdout), (Some(0), "ok: 2 zones, 10 objects, 0 warnings\n"));

    let report = run(&mut zoned(&["check", smoke_world(), "--json"])).await.json();
    let town = &report["zones"][1];
    assert_eq!(
        (&report["ok"], &report["problems"], &town["wall_area"]),
        (&json!(true), &json!([]), &json!(35.5))
    );
    assert_eq!(
        town["objects"][2],
        json!({"id": "coin", "definition": "pickup.coin", "min": [10.7, 8.2], "max": [11.3, 8.8]})
    );
    assert_eq!(
        town["portals"],
        json!([{"id": "crypt_stairs", "to": "crypt", "min": [4.0, 16.0], "max": [6.0, 18.0]}])
    );
}

#[tokio::test]
async fn a_broken_world_gets_the_same_report_from_every_command() {
    let world = broken_world();
    let report = "./world.toml:6:1: error: unknown key \"sped\"; did you mean \"speed\"?\n\
        ./zones/town.json:12:35: error: object \"cache\": unknown definition \"chest.cach\"; \
        did you mean \"chest.cache\"?\n";
    let check = run(zoned(&["check", "."]).current_dir(&world)).await;
    assert_eq!((check.status, check.stdout), (Some(1), format!("{report}2 errors, 0 warnings\n")));

    let json = run(zoned(&["check", ".", "--json"]).current_dir(&world)).await;
    let problem = &json.json()["problems"][1];
    assert_eq!(
        (json.status, &problem["line"], &problem["id"]),
        (Some(1), &json!(12), &json!("cache"))
    );

    let member = ["--world", ".", "--redis", "redis://unused", "--insecure"];
    for args in [
        vec!["dev", "."],
        [&["gateway"], &member[..]].concat(),
        [&["node", "--name", "a"], &member[..]].concat(),
    ] {
        let server = run(zoned(&args).current_dir(&world)).await;
        assert_eq!(
            (server.status, server.stderr),
            (Some(1), format!("{report}error: . is not a valid world\n"))
        );
    }
}

#[tokio::test]
async fn a_redis_that_cannot_be_used_is_named_without_its_password() {
    let (redis, nowhere) = (Redis::start().await, free_address());
    redis.query::<()>(&["SET", "zoned:smoke:format", "7"]).await.unwrap();
    for (url, message) in [
        (Redis::url_at(&nowhere), &*format!("cannot connect to Redis at {nowhere}")),
        (format!("redis://:wrong-password@{}", redis.address), "invalid username-password pair"),
        (redis.url(), "has store format 7, and this version of zoned reads only format 2"),
        (nowhere.clone(), "invalid Redis URL"),
    ] {
        for (role, flag, value) in
            [("gateway", "--admin-listen", "127.0.0.1:0"), ("node", "--name", "a")]
        {
            let failed =
                run(Deployment::member(role, &url).args(["--listen", "127.0.0.1:0", flag, value]))
                    .await;
            failed.assert_fails(1, message);
            let leaks = |password| failed.stderr.contains(password);
            assert!(!leaks("wrong-password") && !leaks("test-password"), "{failed:?}");
        }
    }
}

#[tokio::test]
async fn a_port_in_use_and_a_locked_folder_are_named() {
    let world = Deployment::start(Shape::Dev).await;
    let (taken, any) = (&*world.players_address, "127.0.0.1:0");
    let dev = |listen, admin| {
        let mut dev = zoned(&["dev", "--listen", listen, "--admin-listen", admin, "--data"]);
        dev.arg(world.data.path());
        dev
    };
    run(&mut dev(taken, any))
        .await
        .assert_fails(1, &format!("cannot listen on {taken} (--listen)"));
    run(&mut dev(any, taken))
        .await
        .assert_fails(1, &format!("cannot listen on {taken} (--admin-listen)"));
    run(&mut dev(any, any))
        .await
        .assert_fails(1, &format!("{} is locked", world.data.path().display()));
    let mut node = Deployment::member("node", "redis://unused");
    run(node.args(["--name", "a", "--listen", taken])).await.assert_fails(1, "cannot listen on");
}

#[tokio::test]
async fn a_damaged_data_file_is_named_and_left_alone() {
    let data = tempfile::tempdir().unwrap();
    let file = data.path().join("zoned.redb");
    fs::write(&file, "not a database").unwrap();
    let mut dev =
        zoned(&["dev", "--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0", "--data"]);
    run(dev.arg(data.path())).await.assert_fails(1, &format!("cannot open {}", file.display()));
    assert_eq!(fs::read_to_string(file).unwrap(), "not a database");
}

#[tokio::test]
async fn a_second_node_of_one_name_is_refused() {
    let mut world = Deployment::start(Shape::Cluster).await;
    let message =
        format!("another node named \"a\" is running at {}", world.cluster().node_address);
    run(&mut world.node("a")).await.assert_fails(1, &message);
}

#[tokio::test]
async fn a_client_without_a_gateway_says_so() {
    let nowhere = free_address();
    for wire in [Wire::Grpc, Wire::WebSocket] {
        run(&mut zoned(&["play", "--name", "ann", "--url", &wire.url(&nowhere)]))
            .await
            .assert_fails(1, "cannot connect to");
    }
    run(&mut zoned(&["admin", "--url", &Wire::Grpc.url(&nowhere), "zones"]))
        .await
        .assert_fails(1, "cannot reach");
    run(&mut zoned(&["play", "--name", "ann", "--url", &nowhere]))
        .await
        .assert_fails(2, "http:// or https:// or ws://");
}

#[tokio::test]
async fn a_flag_wins_over_a_variable_and_an_empty_variable_is_not_set() {
    let world = Deployment::start(Shape::Dev).await;
    let mut play =
        zoned(&["play", "--name", "ann", "--url", &Wire::Grpc.url(&world.players_address)]);
    play.envs([("ZONED_TOKEN", "left over"), ("ZONED_LOG", "")]);
    assert_eq!(run(&mut play).await.status, Some(0));
    run(play.args(["--log", "loud"])).await.assert_fails(2, "--log must be a level");
}
