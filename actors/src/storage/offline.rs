//! What an operator's request needs of the store without a running zone.

use zoned_content::World;
use zoned_ids::Name;
use zoned_objects::{Character, Effects, Expedition};
use zoned_store::value::{DecodeError, decode, decode_or_default, encode};
use zoned_store::{
    CharacterWrite, Commit, Committed, Damage, Fence, Request, Result, Store, StoredCharacter,
    ZoneFence, parties,
};
use zoned_zone::{Destination, Done, Holder, Outcome, PlayerEdit};

use super::stored;

/// Changes a character that no zone holds. It commits under the character's own fence, so it cannot
/// pass a login. `None` means that the character has been claimed or written since it was read.
///
/// # Errors
/// The store failed, or the character is unreadable.
pub async fn edit_offline_player(
    store: &Store,
    world: &World,
    now_ms: u64,
    player: &str,
    read: StoredCharacter,
    edit: &PlayerEdit,
) -> Result<Option<Outcome>> {
    let unreadable = |fault: DecodeError| Damage::Character(fault.into());
    let before: Character = decode_or_default(&read.character).map_err(unreadable)?;
    let mut effects = Effects::default();
    let mut entries = Vec::new();
    let mut transfer = None;
    let mut expedition = before.expedition.clone();
    match edit {
        PlayerEdit::Items(adjustment) => {
            effects = adjustment.effects();
            entries.push(adjustment.entry(now_ms, read.zone.as_str().into(), player.into()));
        }
        PlayerEdit::Shift(world_states) => effects.shift_player = Some(world_states.clone()),
        PlayerEdit::Travel(zone, position) => {
            let roster = parties::of(store, player).await?;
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
            expedition = Expedition::to(zone, to.holder.as_ref());
            transfer = Some(stored::transfer(world, &to));
        }
    }
    let value = match before.after(&effects) {
        Ok(mut after) => {
            after.expedition = expedition;
            (after != before).then(|| encode(&after))
        }
        Err(refusal) => return Ok(Some(Err(refusal))),
    };

    let mut commit = Commit {
        characters: vec![CharacterWrite {
            value,
            transfer,
            ..CharacterWrite::unchanged(player, read.fence, read.character.revision)
        }],
        ..Commit::default()
    };
    stored::report(&mut commit, &entries, 0);
    stored::honour_tickets(&mut commit, &entries, 0);
    Ok(match store.commit(&commit).await? {
        // The only value that it reads is its ticket's.
        Committed::Applied | Committed::Conflict(_) => Some(Ok(Done::Changed)),
        Committed::Barred(refusal) => Some(Err(stored::refusal(refusal))),
        _ => None,
    })
}

/// What an operator's request did in `zone`, if the store remembers it. A zone decides a retry
/// anew, and may refuse it just because its first attempt worked.
///
/// # Errors
/// The store failed.
pub async fn earlier_answer(store: &Store, zone: &str, request_id: &str) -> Result<Option<Done>> {
    // A commit looks for its request before it looks at the fence, and no claim has epoch 0.
    let zone = Some(ZoneFence { zone: zone.into(), fence: Fence { epoch: 0, token: 1 } });
    let request = Request::Admin { id: request_id.into(), is_one_off: false };
    let probe = Commit { zone, request, ..Commit::default() };
    Ok(match store.commit(&probe).await? {
        Committed::Repeated(reply) => decode::<stored::Reply>(&reply).ok().map(|it| it.done),
        _ => None,
    })
}
