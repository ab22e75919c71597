use zoned_objects::{Refusal, Scope};

use super::arena::{Heard, Witness, arena};
use super::rig::Rig;
use crate::*;

const THINGS: &str = r#"
    {"id": "dial", "rule": "clock_epoch", "shift_zone": "past",
     "conditions": [{"zone_state": "present"}]},
    {"id": "potion", "rule": "clock_epoch", "shift_player": "past"},
    {"id": "antidote", "rule": "clock_epoch", "unshift_player": true, "reach_check": false,
     "conditions": [{"world_state": "past"}]},
    {"id": "coin", "rule": "claim_once", "on_touch": true,
     "grants": [{"item_id": "gold", "quantity": 1}]},
    {"id": "thing", "rule": "flag"}"#;

const RUINS: &str = r#"
    "walls": [{"min": [10, 0], "max": [11, 40], "world_states": ["present"]},
              {"min": [20, 0], "max": [21, 40], "world_states": ["past", "dream"]}],
    "portals": [{"id": "rift", "at": [5, 30], "radius": 1, "to": "cave", "world_states": "past"}],
    "objects": [
        {"id": "dial", "definition": "dial", "at": [4, 4], "radius": 0.5},
        {"id": "potion", "definition": "potion", "at": [4, 4], "radius": 0.5},
        {"id": "antidote", "definition": "antidote", "at": [4, 4], "radius": 0.5},
        {"id": "coin", "definition": "coin", "at": [8, 5], "radius": 0.5, "world_states": "past"},
        {"id": "rig", "definition": "thing", "at": [4, 6], "radius": 0.5,
         "world_states": ["past", "dream"]},
        {"id": "cup", "definition": "thing", "at": [4, 6], "radius": 0.5, "parent": "rig",
         "world_states": ["present", "past"]}]"#;

fn ruins(game: impl Game) -> Rig {
    Rig::new(&arena("", THINGS, RUINS), game)
}

#[test]
fn a_switch_changes_walls_objects_and_pawns_in_one_tick_once_it_is_stored() {
    let game = Witness::default();
    let mut town = ruins(game.clone());
    let (ann, ball) = (town.join("ann"), town.spawn("ball", 5.0, 15.0));
    assert_eq!((town.walk(ann, 30.0, 5.0), town.items(ann).len()), ([9.6, 5.0], 0));
    town.walk(ann, 5.0, 5.0);
    assert_eq!(town.use_(ann, "cup"), "wrong_world_state");

    town.store_is_slow = true;
    town.ask_to_use(ann, "dial");
    town.run(5);
    assert_eq!((town.state(ann, "cup"), game.take()), (None, vec![]));
    town.store_is_slow = false;
    town.run(1);
    assert_eq!(
        (town.state(ann, "cup"), town.events(ann)),
        (Some("off"), vec!["zoned.world_state_changed"])
    );
    assert_eq!(game.take(), [Heard::Switched("present".into(), "past".into())]);

    assert_eq!(town.use_(ann, "dial"), "condition_failed");
    assert_eq!((town.walk(ann, 30.0, 5.0), town.items(ann)), ([19.6, 5.0], vec![("gold", 1)]));
    assert_eq!(town.send(ball, 30.0, 15.0), [19.5, 15.0]);
}

#[test]
fn a_request_that_heeds_the_world_state_waits_for_a_switch_in_flight() {
    let mut town = ruins(());
    let ann = town.join("ann");
    town.store_is_slow = true;
    town.scene().shift_zone("dream");
    town.run(1);
    town.ask_to_use(ann, "antidote");
    town.run(3);
    assert_eq!(town.replies(ann), [""; 0]);
    town.store_is_slow = false;
    town.run(1);
    assert_eq!(town.replies(ann), ["condition_failed"]);
}

#[test]
fn two_players_share_a_map_but_not_its_walls_or_each_other() {
    let mut town = ruins(());
    let (ann, bob) = (town.join("ann"), town.join_at("bob", 7.0, 5.0));
    assert!(town.seen_by(bob, "ann").is_some());
    town.use_(ann, "potion");
    assert_eq!((town.seen_by(bob, "ann"), town.seen_by(ann, "bob")), (None, None));
    assert_eq!((town.state(ann, "rig"), town.state(bob, "rig")), (Some("off"), None));
    assert_eq!((town.walk(ann, 30.0, 5.0), town.at(bob)), ([19.6, 5.0], [7.0, 5.0]));
    assert_eq!(town.walk(bob, 30.0, 5.0), [9.6, 5.0]);

    assert_eq!([bob, ann].map(|it| town.use_(it, "antidote")), ["condition_failed", "running@1"]);
    assert_eq!(
        (town.walk(ann, 30.0, 5.0), town.seen_by(bob, "ann")),
        ([30.0, 5.0], Some([30.0, 5.0]))
    );
}

#[test]
fn a_portal_takes_only_players_who_share_a_world_state_with_it() {
    let mut town = ruins(());
    let ann = town.join("ann");
    assert_eq!((town.walk(ann, 5.0, 30.0), town.stored.destinations.len()), ([5.0, 30.0], 0));
    town.scene().shift_zone("past");
    town.run(5);
    assert_eq!(town.stored.destinations.len(), 1);
}

#[test]
fn shifts_outlast_a_crash_and_a_reset_undoes_only_the_zones() {
    let mut town = ruins(());
    town.join("ann");
    let ann = town.player("ann");
    town.scene().shift_zone("dream");
    town.scene().shift_player(ann, &["past", "present"]);
    town.run(3);

    town.restart(());
    town.join("ann");
    town.join("bob");
    let [ann, bob] = ["ann", "bob"].map(|it| town.player(it));
    let scene = town.scene();
    assert_eq!(
        (scene.world_states(ann), scene.world_states(bob)),
        (vec!["present", "past"], vec!["dream"])
    );
    assert_eq!((scene.is_active(ann), scene.is_active(bob)), (false, true));

    scene.reset(&[Scope::PerInstance]);
    town.run(3);
    town.restart(());
    town.join("ann");
    let (ann, scene) = (town.player("ann"), town.scene());
    assert_eq!(
        (scene.world_state(), scene.world_states(ann)),
        ("present", vec!["present", "past"])
    );
}

#[test]
fn an_unknown_world_state_is_refused() {
    let game = Witness::default();
    let mut town = ruins(game.clone());
    town.join("ann");
    let ann = town.player("ann");
    town.scene().shift_zone("future");
    town.scene().shift_player(ann, &["past", "future"]);
    town.run(3);
    assert_eq!(game.take(), vec![Heard::Refused(Refusal::UnknownWorldState); 2]);
    assert_eq!(town.scene().world_states(ann), ["present"]);
}

#[test]
fn children_inherit_exclusions_and_one_in_no_state_stands_still() {
    let mut town = ruins(());
    let ([rig, cup], fly) =
        (["rig", "cup"].map(|it| town.object(it)), town.spawn("ball", 5.0, 15.0));
    let scene = town.scene();
    scene.set_parent(fly, Some(cup.into())).unwrap();
    assert_eq!((scene.world_states(cup), scene.world_states(fly)), (vec!["past"], vec![]));
    assert!(matches!(scene.set_parent(rig, Some(fly.into())), Err(SceneError::Invalid(_))));
    assert!(matches!(scene.set_world_states(rig, &[]), Err(SceneError::Invalid(_))));
    assert_eq!(town.send(fly, 30.0, 15.0), [5.0, 15.0]);

    town.scene().set_world_states(rig, &["present"]).unwrap();
    assert_eq!(town.send(fly, 30.0, 15.0), [9.5, 15.0]);
    let scene = town.scene();
    scene.set_parent(rig, None).unwrap();
    scene.clear_world_states(rig).unwrap();
    scene.set_parent(fly, None).unwrap();
    scene.set_parent(cup, Some(fly.into())).unwrap();
    assert_eq!(scene.world_states(cup), ["present"]);
    scene.despawn(fly);
    assert_eq!((scene.world_states(cup), scene.parent(cup)), (vec!["present", "past"], None));
}

#[test]
fn all_32_world_states_separate() {
    let names: Vec<_> = (0..32).map(|it| format!("s{it}")).collect();
    let settings = format!("world_states = {names:?}\ncontact.profiles.ball.radius = 0.5");
    let wall = r#""walls": [{"min": [10, 0], "max": [11, 40], "world_states": "s31"}]"#;
    let mut town = Rig::new(&super::rig::yard_with(&settings, "", wall, &Default::default()), ());
    let pawns: Vec<_> = names.iter().map(|_| town.spawn("ball", 5.0, 5.0)).collect();
    for (pawn, name) in pawns.iter().zip(&names) {
        town.scene().set_world_states(*pawn, &[name]).unwrap();
        town.scene().walk_to(*pawn, [15.0, 5.0].into()).unwrap();
    }
    town.run(100);
    let places: Vec<_> = pawns.iter().map(|it| town.place(*it)).collect();
    assert_eq!(places, [vec![[15.0, 5.0]; 31], vec![[9.5, 5.0]]].concat());
}

#[test]
fn an_unstored_shift_of_a_player_is_immediate_and_holds_only_here() {
    let mut town = ruins(());
    let ann = town.join("ann");
    let id = town.player("ann");
    town.store_is_away = true;
    town.scene().set_world_states(id, &["past"]).unwrap();
    assert_eq!(town.scene().slide(id, [9.0, 0.0].into()), Ok([9.0, 0.0].into()));
    let is_in_the_past = Condition::parse(r#"{"world_state": "past"}"#).unwrap();
    assert!(town.scene().holds(&is_in_the_past, Some(id)));
    town.run(1);
    assert_eq!(town.state(ann, "cup"), Some("off"));

    town.store_is_away = false;
    let ann = town.hand_over(&["ann".into()], Box::new(()))[0];
    assert_eq!((town.walk(ann, 5.0, 5.0), town.items(ann)), ([5.0, 5.0], vec![("gold", 1)]));
    let id = town.player("ann");
    assert_eq!(town.scene().world_states(id), ["past"]);
    town.scene().shift_player(id, &["dream"]);
    town.run(3);
    assert_eq!(town.scene().world_states(id), ["dream"]);

    town.scene().set_world_states(id, &["past"]).unwrap();
    town.inputs.push(Input::Leave(ann));
    town.run(1);
    town.join("ann");
    let id = town.player("ann");
    assert_eq!(town.scene().world_states(id), ["dream"]);
}

#[test]
fn an_unstored_switch_is_immediate_and_gives_way_to_a_stored_one_or_a_reset() {
    let mut town = ruins(());
    let (ann, ball) = (town.join("ann"), town.spawn("ball", 5.0, 15.0));
    assert!(matches!(town.scene().set_world_state("future"), Err(SceneError::UnknownName(_))));
    town.scene().set_world_state("past").unwrap();
    assert_eq!(town.scene().slide(ball, [9.0, 0.0].into()), Ok([9.0, 0.0].into()));
    town.run(1);
    assert_eq!(town.events(ann), ["zoned.world_state_changed"]);
    town.hand_over(&[], Box::new(()));
    assert_eq!(town.scene().world_state(), "past");

    town.scene().reset(&[Scope::PerInstance]);
    town.store_is_slow = true;
    town.run(3);
    town.store_is_slow = false;
    town.run(1);
    town.restart(());
    assert_eq!(town.scene().world_state(), "present");
}

#[test]
fn a_pawn_plans_again_as_soon_as_its_way_changes() {
    let wall = r#""walls": [{"min": [20, 0], "max": [21, 36], "world_states": ["present"]}]"#;
    let shifts: [fn(&mut Scene, PawnId); 3] = [
        |scene, _| _ = scene.shift_zone("past"),
        |scene, pawn| scene.set_world_states(pawn, &["past"]).unwrap(),
        |scene, pawn| scene.set_layer(pawn, "ghosts").unwrap(),
    ];
    for shift in shifts {
        let mut town = Rig::new(&arena("", "", wall), ());
        let ball = town.spawn("ball", 15.0, 5.0);
        town.scene().go_to(ball, [25.0, 5.0].into()).unwrap();
        while town.place(ball)[1] < 8.0 {
            town.run(1);
        }
        shift(town.scene(), ball);
        town.run(50);
        assert_eq!(town.place(ball), [25.0, 5.0]);
    }
}
