//! A rat dies of one blow, and leaves its loot on the ground.

use zoned::{Scene, Vec3};

use crate::game::Result;

const REACH: f32 = 3.0;

pub(crate) fn kill_nearest(scene: &mut Scene, from: Vec3) -> Result<()> {
    let rats = scene.pawns().filter_map(|(rat, _)| Some((rat, scene.position(rat)?)));
    let nearest = rats.min_by(|a, b| a.1.distance(from).total_cmp(&b.1.distance(from)));
    let (rat, at) = nearest.filter(|it| it.1.distance(from) <= REACH).ok_or("no rat is near")?;
    // A bounty pays once for each life, so a rat that a crash revives drops nothing more.
    if let Some(bounty) = scene.bounty(rat) {
        let sack = scene.new_drop(at).expires_after_ms(60_000);
        scene.drop_loot(&sack, bounty.roll("rat"));
    }
    scene.despawn(rat);
    Ok(())
}
