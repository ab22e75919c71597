use zoned::{TestZone, Vec2};

const WORLD: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/world");

/// Ann has walked into the glade, and the wolf has come up to her.
fn cornered() -> TestZone {
    let mut zone = crate::app().test(WORLD, "forest").unwrap();
    zone.join("ann");
    zone.walk("ann", Vec2::new(20.0, 10.0));
    zone.advance_ms(5000);
    zone
}

fn strike(zone: &mut TestZone, times: u32) {
    for _ in 0..times {
        zone.send("ann", "attack", b"");
        zone.advance_ms(500);
    }
}

/// The wolf's health bar as ann's client draws it, in percent.
fn health(zone: &TestZone) -> Option<f64> {
    let (_, wolf) = zone.replica("ann").entities().find(|(_, it)| it.archetype() == "wolf")?;
    Some((wolf.field("health")?.float()? * 100.0).round())
}

#[test]
fn a_wolf_keeps_its_wounds_through_a_handover() {
    let mut zone = cornered();
    strike(&mut zone, 3);
    zone.hand_over();
    assert_eq!(health(&zone), Some(25.0));
}

#[test]
fn a_wolf_that_a_crash_revives_drops_no_second_pelt() {
    let mut zone = cornered();
    strike(&mut zone, 3);
    zone.checkpoint();
    strike(&mut zone, 1);
    assert_eq!((health(&zone), zone.item_count("ann", "pelt")), (None, 1));

    zone.crash();
    assert_eq!(health(&zone), Some(25.0));
    strike(&mut zone, 1);
    assert_eq!((health(&zone), zone.item_count("ann", "pelt")), (None, 1));
}

#[test]
fn swinging_faster_does_no_more_harm() {
    let mut zone = cornered();
    for _ in 0..10 {
        zone.send("ann", "attack", b"");
    }
    zone.advance_ms(100);
    assert_eq!(health(&zone), Some(75.0));
}

#[test]
fn the_shrine_pays_more_for_each_pelt() {
    let mut zone = cornered();
    for _ in 0..2 {
        strike(&mut zone, 4);
        zone.advance_ms(15_000);
    }
    zone.walk("ann", Vec2::new(5.0, 10.0));
    for gold in [5, 15] {
        zone.interact("ann", "shrine", None, b"").unwrap();
        assert_eq!(zone.item_count("ann", "gold"), gold);
    }
    assert_eq!(zone.interact("ann", "shrine", None, b"").unwrap_err().reason(), "bring_a_pelt");
}

#[test]
fn a_wolf_drops_a_pelt() {
    let mut zone = crate::app().test("world", "forest").unwrap();
    zone.join("ann");
    zone.walk("ann", Vec2::new(20.0, 10.0));
    zone.advance_ms(5000);
    for _ in 0..4 {
        zone.send("ann", "attack", b"");
        zone.advance_ms(500);
    }
    assert_eq!(zone.item_count("ann", "pelt"), 1);
}
