//! An operator's change to a character that no zone holds.

use zoned_objects::{Character, Effects, Name};
use zoned_store::value::{decode_or_default, encode};
use zoned_store::{
    CharacterWrite, Commit, Committed, Result, StoreError, StoredCharacter, parties,
};
use zoned_zone::{Destination, Done, Holder, Outcome, PlayerOrder};

use crate::{Host, stored};

impl Host {
    /// Commits `order` under the character's own fence, so it cannot pass a login. `None` means
    /// that the character has been claimed or written since it was read.
    ///
    /// # Errors
    /// The store failed, or the character is unreadable.
    pub async fn change_absentee(
        &self,
        player: &str,
        read: StoredCharacter,
        order: &PlayerOrder,
    ) -> Result<Option<Outcome>> {
        let unreadable = |fault| StoreError::Unavailable(format!("the stored character {fault}"));
        let before: Character = decode_or_default(&read.character).map_err(unreadable)?;
        let (world, mut effects, mut entries, mut transfer) =
            (self.levels().world().clone(), Effects::default(), Vec::new(), None);
        match order {
            PlayerOrder::Items(adjustment) => {
                effects = adjustment.effects();
                entries.push(adjustment.entry(
                    self.clock.now_ms(),
                    read.zone.as_str().into(),
                    player.into(),
                ));
            }
            PlayerOrder::Shift(world_states) => effects.shift_player = Some(world_states.clone()),
            PlayerOrder::Travel(zone, position) => {
                let roster = parties::of(&*self.store, player).await?;
                let holder = roster
                    .party
                    .map_or_else(|| Holder::Solo(player.into()), |it| Holder::Party(it.into()));
                let to = Destination {
                    zone: zone.clone(),
                    holder: world.template_of(zone).map(|_| holder),
                    party: roster.members.into_iter().map(Name::from).collect(),
                    position: *position,
                    state: read.state.into(),
                };
                transfer = Some(stored::transfer(&world, &to));
            }
        }
        let value = match before.after(&effects) {
            Ok(after) => (after != before).then(|| encode(&after)),
            Err(refusal) => return Ok(Some(Err(refusal))),
        };

        let (player, fence, revision) = (player.to_owned(), read.fence, read.character.revision);
        let mut commit = Commit {
            character: Some(CharacterWrite { player, fence, revision, value, transfer }),
            ..Commit::default()
        };
        stored::report(&mut commit, &entries, 0);
        Ok(match self.store.commit(&commit).await? {
            // The only cell that it reads is its ticket's.
            Committed::Applied | Committed::Conflict(_) => Some(Ok(Done::Changed)),
            Committed::Barred(barrier) => Some(Err(stored::refusal(barrier))),
            _ => None,
        })
    }
}
