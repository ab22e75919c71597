use glam::Vec2;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::arena::{Heard, Witness, arena};
use super::rig::Rig;
use crate::*;

const DOOR: &str = r#"{"id": "door", "rule": "flag",
    "states": [{"id": "off", "collision_enabled": true}, {"id": "on"}]}"#;

/// A wall at x = 20 with a door at z = 10 and, if `has_gap`, a gap at the far end.
fn divided(settings: &str, has_gap: bool) -> (Rig, Witness) {
    let end = if has_gap { 38 } else { 40 };
    let contents = format!(
        r#""walls": [{{"min": [20, 0], "max": [21, 9]}}, {{"min": [20, 11], "max": [21, {end}]}}],
        "objects": [{{"id": "door", "definition": "door", "at": [20.5, 10], "size": [1, 2]}}]"#
    );
    let witness = Witness::default();
    (Rig::new(&arena(settings, DOOR, &contents), witness.clone()), witness)
}

impl Rig {
    fn set_door(&mut self, state: &str) {
        let door = self.object("door");
        self.scene().set_state(door, state, None);
        self.run(2);
    }

    /// Runs for 30 seconds, and returns the greatest Z that a pawn reached.
    fn go_to(&mut self, pawn: PawnId, x: f32, z: f32) -> f32 {
        self.scene().go_to(pawn, Vec2::new(x, z)).unwrap();
        self.trail(pawn, 600).iter().fold(0.0, |far, at| far.max(at[1]))
    }

    fn trail(&mut self, pawn: PawnId, ticks: usize) -> Vec<[f32; 2]> {
        let step = |_| {
            self.run(1);
            self.place(pawn)
        };
        (0..ticks).map(step).collect()
    }
}

#[test]
fn a_pawn_takes_an_open_door_and_goes_round_a_shut_one() {
    let (mut rig, witness) = divided("", true);
    let pawn = rig.spawn("ball", 15.0, 5.0);
    assert!(rig.go_to(pawn, 25.3, 5.1) > 38.0);
    assert_eq!(rig.place(pawn), [25.3, 5.1]);
    rig.set_door("on");
    assert!(rig.go_to(pawn, 15.0, 5.0) < 11.0);
    assert_eq!(rig.place(pawn), [15.0, 5.0]);
    assert_eq!(witness.take(), [Heard::Arrived(pawn), Heard::Arrived(pawn)]);
}

#[test]
fn a_door_that_shuts_on_the_way_sends_a_pawn_round() {
    let (mut rig, witness) = divided("", true);
    let pawn = rig.spawn("ball", 5.0, 10.0);
    rig.set_door("on");
    rig.scene().go_to(pawn, Vec2::new(25.0, 10.0)).unwrap();
    rig.run(10);
    rig.set_door("off");
    assert!(rig.go_to(pawn, 25.0, 10.0) > 38.0);
    assert_eq!((rig.place(pawn), witness.take()), ([25.0, 10.0], vec![Heard::Arrived(pawn)]));
}

#[test]
fn a_pawn_gives_up_on_a_place_that_is_shut_off_in_a_wall_or_outside() {
    let (mut rig, witness) = divided("", false);
    let pawn = rig.spawn("ball", 15.0, 5.0);
    for [x, z] in [[25.0, 5.0], [20.5, 5.0], [-3.0, 5.0], [-900.0, 5.0]] {
        rig.go_to(pawn, x, z);
        assert_eq!((rig.place(pawn), witness.take()), ([15.0, 5.0], vec![Heard::GaveUp(pawn)]));
    }
    assert!(rig.scene().go_to(pawn, Vec2::NAN).is_err());
    assert!(rig.scene().wander(pawn, Vec2::ZERO, -1.0, 0).is_err());
    assert!(rig.scene().patrol(pawn, &[], 0).is_err());
}

#[test]
fn a_wall_of_another_world_state_is_no_obstacle() {
    let walls = r#""walls": [{"min": [20, 0], "max": [21, 38], "world_states": ["present"]}]"#;
    let mut rig = Rig::new(&arena("", "", walls), ());
    let pawn = rig.spawn("ball", 15.0, 5.0);
    assert!(rig.go_to(pawn, 25.0, 5.0) > 38.0);
    rig.scene().set_world_states(pawn, &["past"]).unwrap();
    assert_eq!((rig.go_to(pawn, 15.0, 5.0), rig.place(pawn)), (5.0, [15.0, 5.0]));
}

#[test]
fn a_follower_waits_for_a_door_keeps_its_distance_and_hears_when_its_target_leaves() {
    let (mut rig, witness) = divided("", false);
    let (session, pawn) = (rig.join_at("ann", 30.0, 30.0), rig.spawn("ball", 15.0, 5.0));
    let ann = rig.player("ann");
    rig.scene().follow(pawn, ann, 2.0).unwrap();
    rig.run(100);
    assert_eq!(rig.place(pawn), [15.0, 5.0]);
    rig.set_door("on");
    let end = Vec2::from(rig.walk(session, 35.0, 20.0));
    let distance = end.distance(rig.place(pawn).into());
    assert!((1.5..=2.0).contains(&distance), "{distance}");
    rig.inputs.push(Input::Leave(session));
    rig.run(2);
    assert_eq!(witness.take(), [Heard::GaveUp(pawn)]);
}

#[test]
fn a_patrol_loops_with_its_pauses_and_skips_what_it_cannot_reach() {
    let (mut rig, _) = divided("", false);
    let pawn = rig.spawn("ball", 5.0, 5.0);
    let route = [[10.0, 5.0], [30.0, 5.0], [10.0, 15.0]].map(Vec2::from);
    rig.scene().patrol(pawn, &route, 2000).unwrap();
    let trail = rig.trail(pawn, 400);
    let stands = trail.chunk_by(|a, b| a == b).filter(|it| it.len() >= 40);
    let stands: Vec<_> = stands.map(|it| it[0]).take(3).collect();
    assert_eq!(stands, [[10.0, 5.0], [10.0, 15.0], [10.0, 5.0]]);
}

#[test]
fn a_wanderer_roams_its_circle() {
    let (mut rig, _) = divided("", false);
    let pawn = rig.spawn("ball", 18.0, 20.0);
    rig.scene().wander(pawn, Vec2::new(18.0, 20.0), 5.0, 0).unwrap();
    let trail = rig.trail(pawn, 2000);
    assert!(
        trail.iter().all(|at| at[0] < 20.0 && Vec2::new(18.0, 20.0).distance((*at).into()) < 5.01)
    );
    assert!(trail.iter().any(|at| at[1] < 17.0) && trail.iter().any(|at| at[1] > 23.0));
}

#[test]
fn a_crowd_of_searches_keeps_to_the_budget_and_starves_nobody() {
    let (mut rig, witness) = divided("navigation.steps_per_tick = 200", false);
    for index in 0..20 {
        let pawn = rig.spawn("shard", 2.0, 2.0 + index as f32);
        rig.scene().go_to(pawn, Vec2::new(30.0, 5.0)).unwrap();
    }
    rig.run(5);
    let near = rig.spawn("ball", 10.0, 5.0);
    rig.scene().go_to(near, Vec2::new(11.0, 5.0)).unwrap();
    for _ in 0..400 {
        rig.run(1);
        assert!(rig.zone.view().sim().navigation_steps() <= 210);
    }
    let heard = witness.take();
    assert_eq!((&heard[0], heard.len()), (&Heard::Arrived(near), 21));
}

#[test]
fn pawns_that_are_sent_to_one_point_all_come_to_rest() {
    let (mut rig, witness) = divided("", false);
    for index in 0..5 {
        let pawn = rig.spawn("ball", 2.0, 2.0 + 3.0 * index as f32);
        rig.scene().go_to(pawn, Vec2::new(10.0, 10.0)).unwrap();
    }
    rig.run(300);
    assert_eq!(witness.take().iter().filter(|it| matches!(it, Heard::Arrived(_))).count(), 5);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(8),
        ..Default::default()
    })]

    /// Tiles two units wide, against a flood fill.
    #[test]
    fn a_pawn_arrives_exactly_when_there_is_a_way(
        mut is_wall in prop::collection::vec(prop::bool::weighted(0.33), 400),
    ) {
        let (start, end) = (2 * 20 + 2, 17 * 20 + 17);
        (is_wall[start], is_wall[end]) = (false, false);
        let (mut is_reached, mut next) = (vec![false; 400], vec![start]);
        while let Some(at) = next.pop() {
            if !is_wall[at] && !std::mem::replace(&mut is_reached[at], true) {
                let sides = [(at % 20 > 0, -1), (at % 20 < 19, 1), (at >= 20, -20), (at < 380, 20)];
                next.extend(sides.iter().filter(|it| it.0).map(|it| at.wrapping_add_signed(it.1)));
            }
        }
        let walls = (0..400).filter(|it| is_wall[*it]).map(|it| {
            let [x, z] = [it % 20 * 2, it / 20 * 2];
            format!(r#"{{"min": [{x}, {z}], "max": [{}, {}]}}"#, x + 2, z + 2)
        });
        let contents = format!(r#""walls": [{}]"#, walls.collect::<Vec<_>>().join(","));
        let witness = Witness::default();
        let mut rig = Rig::new(&arena("", "", &contents), witness.clone());
        let pawn = rig.spawn("ball", 5.0, 5.0);
        rig.go_to(pawn, 35.0, 35.0);
        let expected = if is_reached[end] { Heard::Arrived(pawn) } else { Heard::GaveUp(pawn) };
        prop_assert_eq!(witness.take(), [expected]);
    }
}
