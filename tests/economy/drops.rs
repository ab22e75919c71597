use zoned::{Container, Grant, Vec3};

use crate::market::{Market, plain};

const NEAR: Vec3 = Vec3::new(5.0, 0.0, 5.5);

/// Places it with 3 gold.
fn fill(market: &mut Market, container: &Container) -> Result<(), String> {
    let call = market.scene().drop_loot(container, Grant::repeatable("loot").item("gold", 3));
    market.finish(call)
}

fn take(market: &mut Market, player: &str, container: &Container) -> Result<(), String> {
    market.interact(player, container.id(), None, b"").map_err(|it| it.reason().into())
}

/// Its state for ann and for bob, if they see it.
fn seen(market: &mut Market, container: &Container) -> [Option<String>; 2] {
    market.advance_ms(200);
    ["ann", "bob"].map(|it| Some(market.replica(it).object(container.id())?.state.id.clone()))
}

fn full() -> Option<String> {
    Some("full".into())
}

#[test]
fn a_drop_outlasts_a_handover_and_a_crash_and_goes_to_one_player() {
    let mut market = Market::open();
    let (sack, sword) = (market.scene().new_drop(NEAR), market.sword("ann"));
    market
        .run(
            plain()
                .place(&sack)
                .move_item("ann", &sack, &sword.id)
                .move_count("ann", &sack, "gold", 4),
        )
        .unwrap();
    market.hand_over();
    assert_eq!(seen(&mut market, &sack), [full(), full()]);
    market.crash();
    assert_eq!(seen(&mut market, &sack), [full(), full()]);
    assert_eq!(market.scene().container(sack.id()).unwrap().items()[0].id, sword.id);

    take(&mut market, "bob", &sack).unwrap();
    assert_eq!(market.replica("bob").items()[&*sword.id].data, sword.data);
    assert_eq!(take(&mut market, "ann", &sack), Err("unknown_object".into()));
    market.crash();
    assert_eq!((seen(&mut market, &sack), market.gold()), ([None, None], [6, 14]));
}

#[test]
fn a_race_between_the_game_and_a_player_has_one_winner() {
    let mut market = Market::open();
    let sack = market.scene().new_drop(NEAR);
    fill(&mut market, &sack).unwrap();
    let call = market.scene().transact(plain().move_count(&sack, "bob", "gold", 3));
    let results = [take(&mut market, "ann", &sack), market.finish(call)];
    assert_eq!(results.iter().filter(|it| it.is_ok()).count(), 1, "{results:?}");
    assert_eq!(market.gold().iter().sum::<u64>(), 23);
}

#[test]
fn only_its_player_or_its_party_sees_and_takes_a_scoped_drop() {
    let mut market = Market::open();
    let own = market.scene().new_drop(NEAR).for_player("ann");
    let shared = market.scene().new_drop(NEAR).for_party("wolves");
    for sack in [&own, &shared] {
        fill(&mut market, sack).unwrap();
        assert_eq!(take(&mut market, "bob", sack), Err("unknown_object".into()));
    }
    assert_eq!(
        (seen(&mut market, &own), seen(&mut market, &shared)),
        ([full(), None], [None, None])
    );

    market.set_party("wolves", &["bob"]);
    assert_eq!(seen(&mut market, &shared), [None, full()]);
    market.crash();
    assert_eq!(
        (seen(&mut market, &own), seen(&mut market, &shared)),
        ([full(), None], [None, full()])
    );
    take(&mut market, "bob", &shared).unwrap();
    take(&mut market, "ann", &own).unwrap();
    assert_eq!(market.gold(), [13, 13]);
}

#[test]
fn a_drop_expires_with_what_it_holds() {
    let mut market = Market::open();
    let sack = market.scene().new_drop(NEAR).expires_after_ms(5000);
    fill(&mut market, &sack).unwrap();
    market.advance_ms(4000);
    market.crash();
    assert_eq!(seen(&mut market, &sack), [full(), full()]);
    market.advance_ms(1000);
    assert_eq!(seen(&mut market, &sack), [None, None]);
    assert_eq!(take(&mut market, "ann", &sack), Err("unknown_object".into()));
}

#[test]
fn a_container_stays_when_it_is_empty_until_it_is_removed() {
    let mut market = Market::open();
    let chest = market.scene().new_container(NEAR);
    fill(&mut market, &chest).unwrap();
    take(&mut market, "ann", &chest).unwrap();
    assert_eq!(seen(&mut market, &chest)[1].as_deref(), Some("empty"));
    assert_eq!(take(&mut market, "bob", &chest), Err("not_interactable".into()));

    market.run(plain().move_count("bob", &chest, "gold", 1)).unwrap();
    assert_eq!(seen(&mut market, &chest), [full(), full()]);
    assert_eq!(fill(&mut market, &chest), Err("already_claimed".into()));
    market.run(plain().remove(&chest)).unwrap();
    assert_eq!((seen(&mut market, &chest), market.gold()), ([None, None], [13, 9]));
}

#[test]
fn a_drop_must_be_in_bounds_within_reach_and_not_overfull() {
    let mut market = Market::open();
    let far = market.scene().new_drop(Vec3::new(12.0, 0.0, 5.0));
    fill(&mut market, &far).unwrap();
    assert_eq!(take(&mut market, "ann", &far), Err("out_of_reach".into()));
    for at in [Vec3::new(-9.0, 0.0, 5.0), Vec3::NAN] {
        let outside = market.scene().new_drop(at);
        assert_eq!(fill(&mut market, &outside), Err("out_of_bounds".into()));
    }
    let sack = market.scene().new_drop(NEAR);
    let heap =
        (0..65).fold(plain().place(&sack), |all, it| all.give(&sack, &format!("ore {it}"), 1));
    assert_eq!(market.refusal(heap), "container_full");
}
