//! An offer moves nothing. Accepting it is one transaction, which moves everything.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use zoned::{Avatar, Saved, Scene, Transaction, json};

use crate::game::Result;

/// How far apart two traders may stand.
const REACH: f32 = 10.0;

/// The most kinds of counted items and unique items that an offer names.
const MAX_ENTRIES: usize = 16;

/// The latest offer from each player to each other.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Offers(BTreeMap<String, Offer>);

#[derive(Serialize, Deserialize)]
struct Offer {
    terms: Terms,
    /// Those of the offered items, as they were when the offer was made.
    revisions: BTreeMap<String, u64>,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Terms {
    to: String,
    #[serde(default)]
    give: BTreeMap<String, u32>,
    #[serde(default)]
    give_items: Vec<String>,
    #[serde(default)]
    want: BTreeMap<String, u32>,
}

#[derive(Deserialize)]
pub(crate) struct Acceptance {
    from: String,
    /// As the taker has seen them. They keep the maker from slipping in another offer.
    terms: Option<Terms>,
}

impl Offers {
    pub(crate) fn make(&mut self, scene: &mut Scene, maker: &str, terms: Terms) -> Result<()> {
        if terms.to == maker {
            return Err("you cannot trade with yourself".into());
        } else if terms.give.len() + terms.give_items.len() + terms.want.len() > MAX_ENTRIES {
            return Err(format!("an offer names at most {MAX_ENTRIES} things").into());
        }
        let taker = scene.find_player(&terms.to).ok_or("that player is not here")?;
        let avatar = find(scene, maker)?;
        let items =
            terms.give_items.iter().map(|id| avatar.item(id).ok_or("you have no such item"));
        let items = items.collect::<std::result::Result<Vec<_>, _>>()?;
        let revisions = items.iter().map(|it| (it.id.to_string(), it.revision)).collect();
        let shown = items.iter().map(|it| json!({"id": it.id, "kind": it.kind, "data": it.data}));
        let news = json!({"from": maker, "terms": terms, "items": Vec::from_iter(shown)});
        scene.send(taker, "offered", news.to_string().as_bytes())?;
        self.0.insert(key(maker, &terms.to), Offer { terms, revisions });
        Ok(())
    }

    /// Uses the offer up, and returns its maker with the trade.
    pub(crate) fn accept(
        &mut self,
        scene: &Scene,
        taker: &str,
        Acceptance { from: maker, terms: seen }: Acceptance,
    ) -> Result<(String, Transaction)> {
        let seller = find(scene, &maker)?;
        if seller.position().distance(find(scene, taker)?.position()) > REACH {
            return Err("you are too far apart".into());
        }
        let Offer { terms, revisions } =
            self.0.remove(&key(&maker, taker)).ok_or("there is no offer")?;
        if seen.is_some_and(|it| it != terms) {
            return Err("the offer has changed".into());
        }

        // The offers are saved with the trade, so no crash brings back one that has been accepted.
        let mut trade = Transaction::repeatable("trade").save_zone(Saved::of(self));
        for (item, count) in &terms.want {
            trade = trade.take(taker, item, *count);
        }
        for (item, count) in &terms.give {
            trade = trade.move_count(&maker, taker, item, *count);
        }
        for (item, count) in &terms.want {
            trade = trade.give(&maker, item, *count);
        }
        for id in &terms.give_items {
            let item = seller.item(id).ok_or("an offered item has gone")?;
            if revisions[id] != item.revision {
                return Err("an offered item has changed".into());
            }
            trade = trade.require_item(&maker, item).move_item(&maker, taker, id);
        }
        Ok((maker, trade))
    }

    /// Ends the offers from and to a player who leaves.
    pub(crate) fn withdraw(&mut self, player: &str) {
        self.0.retain(|key, _| !key.split('\n').any(|it| it == player));
    }
}

/// No name has a line break.
fn key(maker: &str, taker: &str) -> String {
    format!("{maker}\n{taker}")
}

fn find<'a>(scene: &'a Scene, name: &str) -> Result<&'a Avatar> {
    let avatar = scene.find_player(name).and_then(|it| scene.player(it));
    Ok(avatar.ok_or_else(|| format!("{name} is not here"))?)
}
