//! The backend says what a ware costs, and one transaction takes the gold and gives the ware.

use serde::{Deserialize, Serialize};
use zoned::{Json, PlayerId, Scene, ServiceAnswer, Transaction};

use crate::game::Result;

/// The backend's answer.
#[derive(Serialize, Deserialize)]
pub(crate) struct Quote {
    pub(crate) ware: String,
    pub(crate) price: u32,
    /// A ware with stats is a unique item.
    pub(crate) stats: Option<Json>,
}

pub(crate) fn ask_price(scene: &mut Scene, buyer: PlayerId, ware: &str) -> Result<()> {
    scene.call_service("shop", ware, Some(buyer))?;
    Ok(())
}

pub(crate) fn purchase(buyer: &str, answer: ServiceAnswer) -> Result<Transaction> {
    let Quote { ware, price, stats } = serde_json::from_value(answer?)?;
    let paid = Transaction::repeatable("purchase").take(buyer, "gold", price);
    Ok(match stats {
        Some(stats) => paid.make_item(buyer, &ware, stats),
        None => paid.give(buyer, &ware, 1),
    })
}
