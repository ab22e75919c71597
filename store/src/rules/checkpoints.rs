//! A zone's periodic save.

use futures_util::future::join_all;

use super::listings::{self, Listing};
use super::{Step, World, zones};
use crate::backend::local::parse_number;
use crate::backend::{Condition, Durability, Read};
use crate::transaction::transact;
use crate::{Checkpoint, Position, Result, ZoneFence};

/// Says whether the zone's fence holds.
pub(crate) async fn save(world: &World, zone: &ZoneFence, checkpoint: &Checkpoint) -> Result<bool> {
    let mut step = world.vital_step(Durability::Saved);
    if !transact!(step.tx, write(&mut step, zone, checkpoint).await?) {
        return Ok(false);
    }
    // The checkpoint does not depend on a leaver's partition. If that is away, the listing stays
    // until the player's next entry or the zone's next claim.
    let leavers = checkpoint.positions.iter().filter(|it| it.has_left);
    join_all(leavers.map(|it| see_out(world, &zone.zone, it))).await;
    Ok(true)
}

async fn write(step: &mut Step<'_>, fence: &ZoneFence, checkpoint: &Checkpoint) -> Result<bool> {
    let Checkpoint { number, state, positions, deletions } = checkpoint;
    let (zone, key) = (&*fence.zone, step.keys.zone(&fence.zone));
    let mut is_new = true;
    if step.tx.is_first_try() {
        zones::guess_that_it_holds(step, fence);
    } else {
        step.tx.fetch([zones::wanted(step, zone), Read::field(&key, zones::CHECKPOINT)]).await?;
        let last = step.tx.peek(&key, zones::CHECKPOINT).await?;
        is_new = last.map_or(0, |it| parse_number(&it)) < *number;
    }
    if !zones::holds(step, fence).await? {
        return Ok(false);
    } else if !is_new || (state.is_none() && positions.is_empty() && deletions.is_empty()) {
        return Ok(true);
    }

    step.tx.require(&key, Condition::Below(key.clone(), zones::CHECKPOINT.into(), *number));
    // With the space, no number is the start of another.
    step.tx.put(&key, zones::CHECKPOINT, format!("{number} "));
    if let Some(state) = state {
        step.tx.put(&key, zones::STATE, state.clone());
    }
    positions.iter().for_each(|it| listings::save(step, zone, *number, it));
    deletions.iter().for_each(|it| step.tx.delete(&step.keys.group(&it.group), &it.name));
    Ok(true)
}

async fn see_out(world: &World, zone: &str, leaver: &Position) -> Result<()> {
    let listing = [Listing { player: leaver.player.clone(), token: leaver.fence.token }];
    let mut step = world.vital_step(Durability::Saved);
    transact!(step.tx, listings::end(&mut step, zone, &listing).await?);
    Ok(())
}
