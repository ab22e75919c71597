//! Zones that share a gateway's link with one that is very busy.

use crate::harness::{Adventurer, Fleet, eventually, patiently};

#[tokio::test]
async fn a_zone_that_floods_its_link_interrupts_no_player_of_another_zone() {
    let mut fleet = Fleet::start("", "").await;
    // On a busy machine, the hook that floods would look hung.
    fleet.set("ZONED_HANG_MS", 600_000).launch("a", 0).await;
    let (ann, bob) = (fleet.connect("ann", 0).await, fleet.connect("bob", 0).await);
    let cave = ann.travel().await;

    ann.send_message("flood", b"").await.unwrap();
    // Her reply is behind the flood, unless she is cut off. Either way, the flood has begun by then.
    drop(patiently("the flood", ann.interact("mine", None)).await);
    // The zone answers an operator only once it has passed all of it to the link.
    eventually(async || fleet.admin(&["zone", &cave]).await.status, |it| *it == Some(0)).await;
    assert_eq!((bob.loot("mine").await, bob.loot("mine").await), (1, 2));
    assert_eq!(bob.replica().resets(), 1);
}
