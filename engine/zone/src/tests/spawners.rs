use glam::Vec2;
use zoned_objects::Scope;

use super::arena::arena;
use super::rig::Rig;

/// A town with ann in it, and one spawner of balls at (20, 20) with these further keys.
pub(super) fn den(keys: &str, game: impl crate::Game) -> Rig {
    let spawners = format!(
        r#""walls": [{{"min": [21, 10], "max": [30, 30]}}],
        "spawners": [{{"id": "den", "kind": "ball", "at": [20, 20], {keys}}}]"#
    );
    let mut rig = Rig::new(&arena("", "", &spawners), game);
    rig.join("ann");
    rig
}

#[test]
fn a_spawner_places_its_pawns_clear_of_walls_with_what_it_says() {
    let keys =
        r#""count": 12, "radius": 6, "speed": 2, "tags": ["enemy"], "world_states": ["past"]"#;
    let mut rig = den(keys, ());
    assert_eq!(rig.scene().find_all_with_tag("enemy").count(), 12);
    for pawn in rig.pawns() {
        let at = Vec2::from(rig.place(pawn));
        assert!(at.x <= 20.51 && at.distance(Vec2::splat(20.0)) < 7.0, "{at}");
        let scene = rig.scene();
        assert_eq!((scene.speed(pawn), scene.spawner(pawn)), (Some(2.0), Some("den")));
        assert_eq!(scene.world_states(pawn), ["past"]);
    }
}

#[test]
fn a_pawn_is_replaced_on_time_even_through_a_crash() {
    let mut rig = den(r#""count": 2, "radius": 3, "respawn_ms": 5000"#, ());
    let pawn = rig.pawns()[0];
    rig.scene().despawn(pawn);
    rig.run(50);
    rig.restart(());
    rig.run(49);
    assert_eq!(rig.pawns().len(), 1);
    rig.run(1);
    assert_eq!(rig.pawns().len(), 2);
}

#[test]
fn without_a_respawn_time_only_a_reset_brings_a_pawn_back() {
    let mut rig = den(r#""count": 1"#, ());
    let pawn = rig.pawns()[0];
    rig.scene().despawn(pawn);
    rig.scene().reset(&[Scope::Global]);
    rig.run(500);
    rig.restart(());
    rig.run(5);
    assert!(rig.pawns().is_empty());
    rig.scene().reset(&[Scope::PerInstance]);
    rig.run(2);
    assert_eq!(rig.pawns().len(), 1);
}

#[test]
fn a_pawn_goes_back_to_its_route() {
    let mut rig = den(r#""route": [[10, 20]]"#, ());
    let pawn = rig.pawns()[0];
    assert_eq!(rig.send(pawn, 20.0, 5.0), [20.0, 5.0]);
    rig.scene().resume(pawn).unwrap();
    rig.run(200);
    assert_eq!(rig.place(pawn), [10.0, 20.0]);
}
