//! A game whose players push items and crowns at each other, wherever the other is.

use std::collections::BTreeSet;

use zoned::{CallId, Game, Grant, PlayerId, Refusal, Scene, Transaction};

/// Longer than any test.
const DROP_MS: u64 = 24 * 60 * 60 * 1000;

/// How many drops the message `litter` makes. They soon expire.
const LITTER: u32 = 500;

#[derive(Default)]
pub(crate) struct Trader {
    /// Those of its calls that have yet to finish.
    littering: BTreeSet<CallId>,
    littered: u32,
}

impl Game for Trader {
    fn message(&mut self, scene: &mut Scene, player: PlayerId, kind: &str, payload: &[u8]) {
        let avatar = scene.player(player).expect("the player is here");
        let (name, at) = (avatar.name().to_owned(), avatar.position());
        if kind == "litter" {
            for _ in 0..LITTER {
                let sack = scene.new_drop(at).expires_after_ms(3000);
                let call = scene.drop_loot(&sack, Grant::repeatable("litter").item("peel", 1));
                self.littering.insert(call);
            }
            return;
        }
        let Some(item) = avatar.items().next().map(|it| it.id.clone()) else { return };
        let other = &*String::from_utf8_lossy(payload);
        let transaction = match kind {
            "trade" => Transaction::repeatable("trade")
                .move_item(&name, other, &item)
                .move_count(other, &name, "crown", 3),
            // An instance's drops go with it.
            "drop" if scene.name() == "town" => {
                let sack = scene.new_drop(at).expires_after_ms(DROP_MS);
                Transaction::repeatable("drop")
                    .place(&sack)
                    .move_item(&name, &sack, &item)
                    .move_count(&name, &sack, "crown", 2)
            }
            _ => return,
        };
        scene.transact(transaction);
    }

    fn call_finished(&mut self, scene: &mut Scene, call: CallId, result: Result<(), Refusal>) {
        if self.littering.remove(&call) {
            self.littered += u32::from(result.is_ok());
            if self.littering.is_empty() {
                let count = std::mem::take(&mut self.littered).to_string();
                scene.broadcast("littered", count.as_bytes()).expect("it is short");
            }
        }
    }
}
