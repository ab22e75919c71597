//! The built-in world, played by real clients.

use serde_json::{Value, json};

use crate::harness::{Deployment, Player, Shape, Wire};

/// An empty variable is not set, so `dev` runs its default.
async fn demo() -> Deployment {
    Deployment::start_with(Shape::Dev, &[("ZONED_WORLD", "")]).await
}

async fn enter_crypt(player: &mut Player) -> String {
    player.follow(&[[22.0, 22.5]]).await;
    player.travel(28.7, 22.5).await
}

/// Turns an hourglass, and waits until the player sees the other time.
async fn turn(player: &mut Player, hourglass: &str, is_present: bool) {
    assert_eq!(player.use_(hourglass).await, "standing");
    player.look_until(|it| it["objects"]["rubble"].is_object() == is_present).await;
}

#[tokio::test]
async fn the_readmes_first_example_runs_as_written() {
    let example = include_str!("../../README.md").split_once("$ printf '").unwrap().1;
    let (commands, rest) = example.split_once('\'').unwrap();
    let answers = rest.lines().skip(1).take_while(|it| *it != "```");
    let world = demo().await;
    let mut ann = world.join("ann", Wire::Grpc).await;
    let mut heard = Vec::new();
    for command in commands.split_terminator("\\n") {
        heard.push(ann.ask(command).await);
    }
    assert_eq!(
        heard,
        answers.map(|it| serde_json::from_str::<Value>(it).unwrap()).collect::<Vec<_>>()
    );
}

#[tokio::test]
async fn the_town_has_things_to_gather() {
    let world = demo().await;
    let mut ann = world.join("ann", Wire::WebSocket).await;
    ann.follow(&[[19.5, 20.5]]).await;
    for state in ["intact", "intact", "destroyed"] {
        assert_eq!(ann.use_("oak_2").await, state);
    }
    ann.follow(&[[16.5, 20.0]]).await;
    ann.look_until(|it| it["inventory"] == json!({"wood": 2, "herb": 1})).await;
}

/// Each obstacle is tried before it is solved, so that none can be walked past.
#[tokio::test]
async fn a_party_of_bots_finishes_the_dungeon() {
    let world = demo().await;
    assert_eq!(world.admin(&["party", "set", "red", "ann", "bob"]).await.status, Some(0));
    let mut ann = world.join("ann", Wire::Grpc).await;
    let crypt = enter_crypt(&mut ann).await;
    assert!(crypt.starts_with("crypt:"), "{crypt}");

    assert_eq!(ann.walk(13.0, 5.0).await, [9.6, 5.0], "the crates are in the way");
    for it in ["crate_1", "crate_2"] {
        assert_eq!([ann.use_(it).await, ann.use_(it).await], ["intact", "destroyed"]);
    }
    ann.follow(&[[18.0, 5.0], [18.0, 3.0]]).await;
    assert_eq!(ann.use_("north_lever").await, "on");
    ann.follow(&[[19.0, 5.0]]).await;
    assert_eq!(ann.walk(28.0, 5.0).await, [24.1, 5.0], "one lever is not enough");

    let mut bob = world.join("bob", Wire::WebSocket).await;
    assert_eq!(enter_crypt(&mut bob).await, crypt);
    bob.follow(&[[18.0, 5.0], [18.0, 8.0]]).await;
    assert_eq!(bob.use_("south_lever").await, "on");

    ann.follow(&[[34.0, 5.0]]).await;
    assert_eq!(ann.walk(34.0, 15.0).await, [34.0, 9.1], "the roof has fallen");
    ann.follow(&[[34.0, 4.0]]).await;
    turn(&mut ann, "hourglass_1", false).await;
    ann.follow(&[[34.0, 15.0], [37.0, 15.0], [34.0, 17.0]]).await;
    ann.look_until(|it| it["inventory"]["vault_key"] == 1).await;
    assert_eq!(ann.walk(25.0, 17.0).await, [29.4, 17.0], "in the past the arch is bricked up");
    ann.follow(&[[33.0, 18.0]]).await;
    turn(&mut ann, "hourglass_2", true).await;

    ann.follow(&[[31.0, 17.0]]).await;
    assert_eq!(ann.walk(12.0, 17.0).await, [21.4, 17.0], "nobody can swim");
    ann.follow(&[[22.5, 17.0]]).await;
    assert_eq!(ann.use_("raft").await, "running");
    ann.look_until(|it| it["at"][0].as_f64().unwrap() < 13.5).await;

    assert_eq!(ann.walk(4.5, 17.0).await, [9.9, 17.0], "the vault is locked");
    assert_eq!(ann.use_("vault_door").await, "open");
    ann.follow(&[[4.5, 17.0], [4.5, 15.0]]).await;
    assert_eq!(ann.use_("hoard").await, "on");
    ann.follow(&[[7.0, 17.0], [12.0, 17.0]]).await;
    assert_eq!(ann.travel(12.0, 20.6).await, "town");

    // Three coins lay on the road.
    let inventory = json!({"gold": 53, "wood": 2, "medal": 1, "ruby": 1});
    let stored = world.admin(&["--json", "player", "ann"]).await.json();
    assert_eq!((&stored["inventory"], &stored["flags"]), (&inventory, &json!(["crypt_cleared"])));
}
