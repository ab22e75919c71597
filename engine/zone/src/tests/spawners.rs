use glam::Vec2;
use zoned_objects::Scope;

use super::arena::arena;
use super::table::Table;

/// A town with ann in it, and one spawner of balls at (20, 20) with these further keys.
pub(super) fn den(keys: &str, game: impl crate::Game) -> Table {
    let spawners = format!(
        r#""walls": [{{"min": [21, 10], "max": [30, 30]}}],
        "spawners": [{{"id": "den", "kind": "ball", "at": [20, 20], {keys}}}]"#
    );
    let mut table = Table::new(&arena("", "", &spawners), game);
    table.join("ann");
    table
}

#[test]
fn a_spawner_places_its_pawns_clear_of_walls_with_what_it_says() {
    let keys =
        r#""count": 12, "radius": 6, "speed": 2, "tags": ["enemy"], "world_states": ["past"]"#;
    let mut table = den(keys, ());
    assert_eq!(table.scene().find_all_with_tag("enemy").count(), 12);
    for pawn in table.pawns() {
        let at = Vec2::from(table.place(pawn));
        assert!(at.x <= 20.51 && at.distance(Vec2::splat(20.0)) < 7.0, "{at}");
        let scene = table.scene();
        assert_eq!((scene.speed(pawn), scene.spawner(pawn)), (Some(2.0), Some("den")));
        assert_eq!(scene.world_states(pawn), ["past"]);
    }
}

#[test]
fn a_pawn_is_replaced_on_time_even_through_a_crash() {
    let mut table = den(r#""count": 2, "radius": 3, "respawn_ms": 5000"#, ());
    let pawn = table.pawns()[0];
    table.scene().despawn(pawn);
    table.run(50);
    table.restart(());
    table.run(49);
    assert_eq!(table.pawns().len(), 1);
    table.run(1);
    assert_eq!(table.pawns().len(), 2);
}

#[test]
fn without_a_respawn_time_only_a_reset_brings_a_pawn_back() {
    let mut table = den(r#""count": 1"#, ());
    let pawn = table.pawns()[0];
    table.scene().despawn(pawn);
    table.scene().reset(&[Scope::Global]);
    table.run(500);
    table.restart(());
    table.run(5);
    assert!(table.pawns().is_empty());
    table.scene().reset(&[Scope::PerInstance]);
    table.run(2);
    assert_eq!(table.pawns().len(), 1);
}

#[test]
fn a_pawn_goes_back_to_its_route() {
    let mut table = den(r#""route": [[10, 20]]"#, ());
    let pawn = table.pawns()[0];
    assert_eq!(table.send(pawn, 20.0, 5.0), [20.0, 5.0]);
    table.scene().resume(pawn).unwrap();
    table.run(200);
    assert_eq!(table.place(pawn), [10.0, 20.0]);
}
