//! Objects that are pushed, and plates that pawns and objects press.

use glam::{Vec2, vec2};
use zoned_contact::Profile;
use zoned_objects::Scope;
use zoned_wire::Footprint;

use super::arena::{Heard, Witness, arena, at};
use super::rig::{Rig, placed};
use crate::*;

const THINGS: &str = r#"
    {"id": "crate", "rule": "durability", "initial_value": 1, "profile": "crate",
     "respawn_after_ms": 30000},
    {"id": "post", "rule": "durability", "initial_value": 1},
    {"id": "own", "rule": "flag", "scope": "per_player"},
    {"id": "plate", "rule": "counter", "limit": 99, "on_touch": true,
     "touched_by": ["pawns", "objects"]},
    {"id": "altar", "rule": "flag", "on_touch": true, "touched_by": ["pawns"],
     "required_tags": ["priest"]},
    {"id": "coin", "rule": "claim_once", "on_touch": true,
     "grants": [{"item_id": "gold", "quantity": 1}]},
    {"id": "trap", "rule": "flag", "on_touch": true, "touched_by": ["players", "pawns"],
     "event_ids": ["sprung"]}"#;

fn cellar(game: impl Game) -> Rig {
    let objects = placed(&[
        ("crate", "crate", [8.0, 5.0]),
        ("plate", "plate", [19.0, 5.0]),
        ("post", "post", [8.0, 15.0]),
        ("own", "own", [30.0, 30.0]),
        ("altar", "altar", [8.0, 25.0]),
        ("coin", "coin", [8.0, 30.0]),
        ("trap", "trap", [12.0, 30.0]),
    ]);
    let contents = format!(
        r#"{objects}, "walls": [{{"min": [20, 0], "max": [21, 40]}}],
        "links": [{{"on": "sprung", "target": "coin"}}]"#
    );
    Rig::new(&arena("contact.profiles.crate.size = [1, 1]", THINGS, &contents), game)
}

impl Rig {
    /// Where a client has an object, to the hundredth.
    fn shown_at(&self, session: SessionId, placement: &str) -> [f32; 2] {
        let at = self.replica(session).object(placement).unwrap().at;
        [at.x, at.z].map(|it| (it * 100.0).round() / 100.0)
    }

    fn value_of(&mut self, placement: &str) -> i32 {
        let object = self.object(placement);
        self.scene().record(object, None).unwrap().value
    }
}

#[test]
fn a_crate_is_pushed_up_to_a_wall_in_view_all_the_way_and_is_used_where_it_stands() {
    let game = Witness::default();
    let mut town = cellar(game.clone());
    let (ann, bob) = (town.join("ann"), town.join_at("bob", 8.0, 7.0));
    let (pusher, pushed) = (town.player("ann"), town.object("crate"));
    town.steer(ann, Intent::Direction(Vec2::X));
    for _ in 0..120 {
        town.run(1);
        assert_eq!(town.shown_at(bob, "crate"), town.place(pushed));
    }
    assert_eq!((town.place(pushed), town.at(ann)), ([19.5, 5.0], [18.6, 5.0]));
    assert_eq!(game.take(), [Heard::Began(pusher.into(), pushed.into())]);
    assert_eq!(town.value_of("plate"), 1);

    let hit = town.scene().raycast(at(19.5, 9.0), -glam::Vec3::Z, 9.0, Query::new()).unwrap();
    assert_eq!(hit.unwrap().found, Found::Entity(pushed.into()));
    assert_eq!(town.use_(bob, "crate"), "out_of_reach");
    assert_eq!(town.walk(bob, 8.0, 3.0), [8.0, 3.0], "nothing is left where it stood");

    assert_eq!(town.use_(ann, "crate"), "destroyed@1");
    town.run(20);
    assert_eq!(town.at(ann), [19.6, 5.0], "its wreck stops nobody");
    town.run(600);
    assert_eq!(town.shown_at(bob, "crate"), [8.0, 5.0], "it respawns where it is placed");
}

#[test]
fn a_pushed_crate_outlasts_a_handover_and_a_crash_and_a_reset_puts_it_back() {
    let mut town = cellar(());
    let ann = town.join("ann");
    town.walk(ann, 19.0, 5.0);
    town.hand_over(&["ann".into()], Box::new(()));
    town.run(5);
    town.restart(());
    let bob = town.join("bob");
    town.run(5);
    assert_eq!((town.shown_at(bob, "crate"), town.value_of("plate")), ([19.5, 5.0], 1));

    town.scene().reset(&[Scope::PerInstance]);
    town.run(3);
    assert_eq!(town.shown_at(bob, "crate"), [8.0, 5.0]);
}

#[test]
fn game_code_gives_an_object_a_profile_and_takes_one_away() {
    let mut town = cellar(());
    let ann = town.join_at("ann", 5.0, 15.0);
    let [post, own, boxed] = ["post", "own", "crate"].map(|it| town.object(it));
    let scene = town.scene();
    assert!(matches!(scene.set_profile(own, Profile::circle(1.0)), Err(SceneError::WrongKind(_))));
    scene.set_profile(post, Profile::circle(1.0)).unwrap();
    assert_eq!(scene.slide(boxed, vec2(30.0, 0.0)), Ok(vec2(11.5, 0.0)));
    assert_eq!(scene.clear_profile(boxed), Ok(Some(Profile::rectangle(1.0, 1.0))));
    town.walk(ann, 10.0, 15.0);

    let ann = town.hand_over(&["ann".into()], Box::new(()))[0];
    town.run(1);
    assert_eq!(town.shown_at(ann, "post"), [11.4, 15.0]);
    assert_eq!(town.replica(ann).object("post").unwrap().footprint, Footprint::Circle(1.0));
    let ball = town.spawn("ball", 3.0, 5.0);
    assert_eq!((town.send(ball, 12.0, 5.0), town.place(boxed)), ([7.0, 5.0], [8.0, 5.0]));
}

#[test]
fn a_crate_is_met_only_in_its_own_world_states() {
    let mut town = cellar(());
    let (ann, boxed) = (town.join("ann"), town.object("crate"));
    town.scene().set_world_states(boxed, &["past"]).unwrap();
    assert_eq!((town.walk(ann, 12.0, 5.0), town.state(ann, "crate")), ([12.0, 5.0], None));
    town.scene().clear_world_states(boxed).unwrap();
    town.walk(ann, 6.0, 5.0);
    assert_eq!(town.shown_at(ann, "crate"), [5.1, 5.0]);
}

#[test]
fn a_pawn_presses_a_plate_once_each_time_and_a_player_does_not() {
    let mut town = cellar(());
    let (ann, ball) = (town.join_at("ann", 19.0, 9.0), town.spawn("ball", 15.0, 5.0));
    town.walk(ann, 19.0, 1.0);
    assert_eq!(town.value_of("plate"), 0);
    town.send(ball, 19.0, 5.0);
    town.hand_over(&["ann".into()], Box::new(()));
    let ball = town.pawns()[0];
    town.send(ball, 15.0, 5.0);
    assert_eq!(town.value_of("plate"), 1);
    town.send(ball, 19.0, 5.0);
    assert_eq!(town.value_of("plate"), 2);
}

#[test]
fn a_pawn_needs_the_tags_and_never_uses_up_loot() {
    let mut town = cellar(());
    let (ann, ball) = (town.join("ann"), town.spawn("ball", 5.0, 25.0));
    town.send(ball, 12.0, 25.0);
    assert_eq!(town.state(ann, "altar"), Some("off"));
    town.scene().add_tag(ball, "priest").unwrap();
    town.send(ball, 5.0, 25.0);
    assert_eq!(town.state(ann, "altar"), Some("on"));

    town.send(ball, 5.0, 30.0);
    town.send(ball, 15.0, 30.0);
    assert_eq!(["coin", "trap"].map(|it| town.state(ann, it)), [Some("available"), Some("off")]);
}

#[test]
fn a_pawn_does_not_use_up_a_plate_that_leads_to_a_players_own_loot() {
    for scope in ["per_player", "per_party"] {
        let things = format!(
            r#"{{"id": "trap", "rule": "claim_once", "on_touch": true,
                "touched_by": ["players", "pawns"], "event_ids": ["sprung"]}},
            {{"id": "prize", "rule": "claim_once", "scope": "{scope}",
                "grants": [{{"item_id": "gold", "quantity": 1}}]}}"#
        );
        let objects = placed(&[("trap", "trap", [12.0, 5.0]), ("prize", "prize", [30.0, 30.0])]);
        let contents = format!(r#"{objects}, "links": [{{"on": "sprung", "target": "prize"}}]"#);
        let mut town = Rig::new(&arena("", &things, &contents), ());
        let (ann, ball) = (town.join("ann"), town.spawn("ball", 9.0, 5.0));
        town.send(ball, 20.0, 5.0);
        town.walk(ann, 12.0, 5.0);
        assert_eq!(town.gold("ann"), 1, "{scope}");
    }
}

#[test]
fn a_crate_that_has_respawned_stays_where_it_is_pushed_through_a_handover_and_a_crash() {
    let mut town = cellar(());
    let ann = town.join_at("ann", 7.0, 5.0);
    assert_eq!(town.use_(ann, "crate"), "destroyed@1");
    town.run(620);
    town.walk(ann, 19.0, 5.0);
    let ann = town.hand_over(&["ann".into()], Box::new(()))[0];
    town.run(50);
    assert_eq!((town.shown_at(ann, "crate"), town.value_of("plate")), ([19.5, 5.0], 1));

    town.restart(());
    let ann = town.join("ann");
    town.run(5);
    assert_eq!((town.shown_at(ann, "crate"), town.value_of("plate")), ([19.5, 5.0], 1));
}

#[test]
fn a_crate_is_put_back_if_it_respawns_while_its_zone_is_down() {
    let mut town = cellar(());
    let ann = town.join("ann");
    town.walk(ann, 19.0, 5.0);
    assert_eq!(town.use_(ann, "crate"), "destroyed@1");
    town.run(50);
    town.now_ms += 60_000;
    town.restart(());
    let ann = town.join("ann");
    town.run(5);
    assert_eq!(town.shown_at(ann, "crate"), [8.0, 5.0]);
}
