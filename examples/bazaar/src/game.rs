//! Passes each message to the part that deals with it, and tells players how it has ended.

use std::collections::BTreeMap;
use std::error::Error;

use serde::Deserialize;
use zoned::{
    CallId, Declarations, Game, PlayerId, Refusal, Saved, Scene, ServiceAnswer, ServiceCall,
    TopicMessage, Transaction,
};

use crate::health::Healths;
use crate::trades::Offers;
use crate::{rats, shop};

/// The error is what the player is told.
pub(crate) type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(Default)]
pub(crate) struct Bazaar {
    offers: Offers,
    healths: Healths,
    /// The transactions that are on their way to the store, each with the player who has asked.
    open: BTreeMap<CallId, (String, Deed)>,
}

enum Deed {
    Trade { maker: String },
    Drop,
    Drink,
    Purchase,
}

#[derive(Deserialize)]
struct DropMessage {
    item: String,
}

impl Game for Bazaar {
    fn declare(&self, declarations: &mut Declarations) {
        Healths::declare(declarations);
    }

    fn started(&mut self, scene: &mut Scene, saved: Option<&Saved>) {
        self.offers = saved.and_then(|it| it.read().ok()).unwrap_or_default();
        scene.subscribe("chat").expect("the name is fit");
    }

    fn save(&self, _: &Scene) -> Option<Saved> {
        Some(Saved::of(&self.offers))
    }

    fn save_player(&self, _: &Scene, player: PlayerId) -> Option<Saved> {
        self.healths.save(player)
    }

    fn joined(&mut self, scene: &mut Scene, player: PlayerId) {
        self.healths.load(scene, player);
    }

    fn leaving(&mut self, scene: &mut Scene, player: PlayerId) {
        self.healths.forget(player);
        scene.player(player).inspect(|it| self.offers.withdraw(it.name()));
    }

    fn message(&mut self, scene: &mut Scene, player: PlayerId, kind: &str, payload: &[u8]) {
        if let Err(error) = self.act(scene, player, kind, payload) {
            let kind = if kind == "accept" { "trade" } else { kind };
            _ = scene.send(player, &format!("{kind}_failed"), error.to_string().as_bytes());
        }
    }

    fn call_finished(
        &mut self,
        scene: &mut Scene,
        call: CallId,
        result: std::result::Result<(), Refusal>,
    ) {
        let Some((name, deed)) = self.open.remove(&call) else { return };
        match (deed, result) {
            (Deed::Trade { maker }, Ok(())) => {
                tell(scene, &name, "traded", &maker);
                tell(scene, &maker, "traded", &name);
            }
            (Deed::Drop, Ok(())) => tell(scene, &name, "dropped", ""),
            (Deed::Drink, Ok(())) => self.healths.heal(scene, &name),
            (Deed::Purchase, Ok(())) => tell(scene, &name, "bought", ""),
            (Deed::Trade { .. }, Err(why)) => tell(scene, &name, "trade_failed", why.reason()),
            (Deed::Drop, Err(why)) => tell(scene, &name, "drop_failed", why.reason()),
            (Deed::Drink, Err(why)) => tell(scene, &name, "drink_failed", why.reason()),
            (Deed::Purchase, Err(why)) => tell(scene, &name, "buy_failed", why.reason()),
        }
    }

    fn service_answered(&mut self, scene: &mut Scene, call: &ServiceCall, answer: ServiceAnswer) {
        let Some(buyer) = call.player.as_deref() else { return };
        match shop::purchase(buyer, answer) {
            Ok(purchase) => {
                _ = self.open.insert(scene.transact(purchase), (buyer.into(), Deed::Purchase))
            }
            Err(error) => tell(scene, buyer, "buy_failed", &error.to_string()),
        }
    }

    fn topic_message(&mut self, scene: &mut Scene, message: &TopicMessage) {
        _ = scene.broadcast("said", &message.payload);
    }
}

impl Bazaar {
    fn act(
        &mut self,
        scene: &mut Scene,
        player: PlayerId,
        kind: &str,
        payload: &[u8],
    ) -> Result<()> {
        let avatar = scene.player(player).ok_or("you have left")?;
        let (name, at) = (avatar.name().to_owned(), avatar.position());
        let (transaction, deed) = match kind {
            "say" => return Ok(scene.publish("chat", payload)?),
            "offer" => return self.offers.make(scene, &name, serde_json::from_slice(payload)?),
            "buy" => return shop::ask_price(scene, player, str::from_utf8(payload)?),
            "attack" => {
                rats::kill_nearest(scene, at)?;
                return self.healths.bite(scene, player);
            }
            "accept" => {
                let (maker, trade) =
                    self.offers.accept(scene, &name, serde_json::from_slice(payload)?)?;
                (trade, Deed::Trade { maker })
            }
            "drop" => {
                let DropMessage { item } = serde_json::from_slice(payload)?;
                let sack = scene.new_drop(at);
                (
                    Transaction::repeatable("drop").place(&sack).move_item(&name, &sack, &item),
                    Deed::Drop,
                )
            }
            "drink" => (Healths::drink(&name), Deed::Drink),
            _ => return Err("there is no such message".into()),
        };
        self.open.insert(scene.transact(transaction), (name, deed));
        Ok(())
    }
}

/// A player who has left is told nothing.
pub(crate) fn tell(scene: &mut Scene, name: &str, kind: &str, text: &str) {
    if let Some(player) = scene.find_player(name) {
        _ = scene.send(player, kind, text.as_bytes());
    }
}
