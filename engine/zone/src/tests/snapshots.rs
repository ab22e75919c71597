//! What comes through a handover, a crash and an edit of the content.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec2;
use zoned_contact::{Heights, Profile, Resolution};
use zoned_content::World;

use super::arena::{Heard, Witness, arena};
use super::rig::{Rig, placed};
use crate::*;

const CRATE: &str = r#"{"id": "crate", "rule": "flag"}"#;

fn world(more: &str) -> World {
    let objects = placed(&[("crate", "crate", [30.0, 30.0])]);
    arena("", CRATE, &format!("{objects}, {more}"))
}

fn den(count: u32) -> String {
    format!(
        r#""spawners": [{{"id": "den", "kind": "ball", "at": [20, 20], "radius": 4,
        "count": {count}, "tags": ["enemy"]}}]"#
    )
}

/// Numbers the pawns as they come, and saves the numbers below `saves`.
#[derive(Default)]
struct Census {
    saves: u32,
    numbers: BTreeMap<PawnId, u32>,
}

impl Game for Census {
    fn spawned(&mut self, _: &mut Scene, pawn: PawnId, saved: Option<&Saved>) {
        let fresh = self.numbers.len() as u32;
        self.numbers.insert(pawn, saved.map_or(fresh, |it| 100 + it.read::<u32>().unwrap()));
    }

    fn save_pawn(&self, _: &Scene, pawn: PawnId) -> Option<Saved> {
        self.numbers.get(&pawn).filter(|it| **it < self.saves).map(Saved::of)
    }
}

impl Rig {
    fn pawn_of_kind(&mut self, kind: &str) -> PawnId {
        self.scene().pawns().find(|(_, it)| it.kind() == kind).unwrap().0
    }

    fn reload(&mut self, world: World) {
        self.levels = Levels::new(Arc::new(world));
        self.hand_over(&["ann".into()], Box::new(()));
        self.run(1);
    }

    /// Changes all that game code can.
    fn meddle(&mut self) {
        let (ann, it) = (self.player("ann"), self.object("crate"));
        let (ball, bird) = (self.pawn_of_kind("ball"), self.spawn("bird", 10.0, 30.0));
        let (puck, ghost) = (self.spawn("puck", 2.0, 38.0), self.spawn("ghost", 35.0, 5.0));
        let scene = self.scene();
        let odd = Profile::rectangle(1.0, 2.0).with_resolution(Resolution::Soft).with_weight(7.0);
        let odd = odd.with_heights(Heights::new(1.0, f32::INFINITY).unwrap());
        let odd = odd.with_mask(scene.layer_mask(&["glass", "default"]).unwrap());
        let calls = [
            scene.set_speed(ann, 2.5),
            scene.add_tag(ann, "priest"),
            scene.set_profile(bird, odd),
            scene.set_parent(bird, Some(it.into())),
            scene.set_owner(bird, Some(ann)),
            scene.face(bird, 1.5),
            scene.set_velocity(puck, Vec2::new(0.1, 0.0)),
            scene.set_entity_timer(puck, "melt", 60_000),
            scene.follow(ghost, ann, 50.0),
            scene.set_world_states(ghost, &["past", "dream"]),
            scene.clear_profile(ghost).map(drop),
            scene.set_layer(it, "glass"),
            scene.add_tag(it, "gem"),
            scene.set_world_states(it, &["present", "past"]),
            scene.set_always_visible(it, true),
            scene.set_timer("dusk", 60_000),
        ];
        assert!(calls.iter().all(Result::is_ok) && scene.remove_tag(ball, "enemy"), "{calls:?}");
        self.run(1);
    }

    /// All that the public API says of one entity of each kind.
    fn describe(&mut self) -> Vec<String> {
        let pawns = ["ball", "bird", "puck", "ghost"].map(|it| Entity::from(self.pawn_of_kind(it)));
        let entities =
            [self.player("ann").into(), self.object("crate").into()].into_iter().chain(pawns);
        let scene = self.scene();
        let describe = |it: Entity| {
            let body = (scene.position(it), scene.yaw(it), scene.speed(it), scene.velocity(it));
            let tags = ["enemy", "gem", "priest"].map(|tag| scene.has_tag(it, tag));
            let kin =
                (scene.profile(it), scene.layer(it), scene.world_states(it), scene.parent(it));
            format!("{body:?} {tags:?} {kin:?} {}", scene.has_entity_timer(it, "melt"))
        };
        entities.map(describe).collect()
    }
}

#[test]
fn a_handover_keeps_all_that_game_code_has_set() {
    let mut rig = Rig::new(&world(&den(1)), ());
    rig.join("ann");
    rig.meddle();
    let (described, snapshot) = (rig.describe(), rig.zone.snapshot());
    rig.hand_over(&["ann".into()], Box::new(()));
    assert_eq!(rig.describe(), described);
    assert_eq!(Snapshot::read(&rig.zone.snapshot()).unwrap(), Snapshot::read(&snapshot).unwrap());
    assert!(rig.scene().has_timer("dusk"));
}

#[test]
fn a_crash_keeps_the_games_own_pawns_and_its_edits_to_objects() {
    let mut rig = Rig::new(&world(&den(1)), ());
    rig.join("ann");
    rig.meddle();
    rig.settle();
    let described = rig.describe();
    rig.restart(());
    rig.zone.set_frozen(true);
    rig.join("ann");
    api::phases::run_spawners(rig.scene(), &mut ());
    let is_kept = rig.describe().into_iter().zip(described).map(|(a, b)| a == b);
    assert_eq!(Vec::from_iter(is_kept), [false, true, false, true, true, true]);
}

#[test]
fn a_crash_keeps_the_pawns_that_save_something_and_replaces_the_others() {
    let games = || Box::new(Census { saves: 2, ..Census::default() }) as Box<dyn Game>;
    let mut zone = super::rig::test_zone(world(&den(3)), games);
    zone.join("ann");
    zone.checkpoint();
    zone.crash();
    assert_eq!(
        Vec::from_iter(zone.game::<Census>().unwrap().numbers.values().copied()),
        [100, 101, 2]
    );
}

#[test]
fn a_contact_does_not_begin_again_after_a_handover() {
    let witness = Witness::default();
    let mut rig = Rig::new(&arena("contact.push_out_fraction = 0", "", ""), witness.clone());
    rig.join("ann");
    rig.spawn("ball", 5.5, 5.0);
    rig.run(2);
    assert!(matches!(witness.take()[..], [Heard::Began(..)]));
    rig.hand_over(&["ann".into()], Box::new(witness.clone()));
    rig.run(2);
    assert_eq!((witness.take(), rig.scene().touching().count()), (vec![], 1));
}

#[test]
fn a_snapshot_fits_an_edited_world_as_far_as_it_can() {
    let mut rig = Rig::new(&world(&den(3)), ());
    rig.join_at("ann", 10.0, 10.0);
    rig.meddle();

    let walls = r#""walls": [{"min": [8, 8], "max": [12, 32]}]"#;
    rig.reload(arena("", "", &format!("{walls}, {}", den(1))));
    let (ann, bird) = (rig.player("ann"), rig.pawn_of_kind("bird"));
    assert_eq!((rig.pawns().len(), rig.scene().parent(bird)), (4, None));
    assert!(rig.place(ann)[0] < 8.0 && rig.place(bird)[0] < 8.0);

    rig.reload(world(&den(5)));
    assert_eq!(rig.pawns().len(), 8);
}

#[test]
fn an_empty_zone_saves_after_each_input_and_otherwise_at_intervals() {
    struct Ticks;
    impl Game for Ticks {
        fn save(&self, scene: &Scene) -> Option<Saved> {
            Some(Saved::of(&scene.tick()))
        }
    }
    let mut rig = Rig::new(&arena("", "", ""), Ticks);
    let mut saves = |input: Option<Input>, ticks| {
        let before = rig.stored.zone_state.clone();
        rig.inputs.extend(input);
        rig.run(ticks);
        rig.stored.zone_state != before
    };
    let news = Input::Learned { facts: Vec::new(), loaded: Vec::new() };
    assert!(saves(None, 2));
    assert_eq!([saves(None, 10), saves(Some(news), 1), saves(None, 36)], [false, true, true]);
}

#[test]
fn a_map_that_takes_over_a_zones_name_does_not_get_its_pawns() {
    let mut town = Rig::new(&super::arena::arena("", "", ""), ());
    town.stored_as = Some("Level_2".into());
    town.restart(());
    town.spawn("ball", 9.0, 9.0);
    town.settle();
    town.restart(());
    assert_eq!(town.pawns().len(), 1);
    town.stored_as = None;
    town.restart(());
    assert_eq!(town.pawns().len(), 0);
}
