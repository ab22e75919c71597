//! The calls that give and take items, and tell where a player's items came from.

use std::collections::BTreeMap;
use std::sync::Arc;

use tonic::{Code, Status};
use zoned_proto::v1::order_request::{Items, Order};
use zoned_proto::v1::*;
use zoned_store::{Store, history};

use super::characters;
use super::feed::Stored;
use super::paging::Page;
use super::requests::AdminRequests;
use super::status::{check, check_words, unavailable};

const MAX_ITEMS: usize = 64;

pub(super) struct Inventories {
    requests: AdminRequests,
    store: Arc<Store>,
}

impl Inventories {
    pub(super) fn new(requests: AdminRequests, store: Arc<Store>) -> Self {
        Self { requests, store }
    }

    pub(super) async fn grant_items(
        &self,
        request: GrantItemsRequest,
    ) -> Result<GrantItemsResponse, Status> {
        let GrantItemsRequest { player, items, request_id: ticket, reason } = request;
        let items = Items { grants: tidy(items)?, costs: Vec::new(), ticket, reason };
        let (inventory, repeated) = self.adjust(player, items).await?;
        Ok(GrantItemsResponse { inventory, repeated })
    }

    pub(super) async fn take_items(
        &self,
        request: TakeItemsRequest,
    ) -> Result<TakeItemsResponse, Status> {
        let TakeItemsRequest { player, items, request_id: ticket, reason } = request;
        let items = Items { grants: Vec::new(), costs: tidy(items)?, ticket, reason };
        let (inventory, repeated) = self.adjust(player, items).await?;
        Ok(TakeItemsResponse { inventory, repeated })
    }

    pub(super) async fn list_grants(
        &self,
        request: ListGrantsRequest,
    ) -> Result<ListGrantsResponse, Status> {
        let page = Page::of("grants", request.page_size, &request.page_token)?;
        characters::find(&self.store, &request.player).await?;
        let mut keyed = Vec::new();
        for change in
            history::of::<Stored>(&self.store, &request.player).await.map_err(unavailable)?
        {
            // Keys rise as entries get older.
            let key = |age: usize| format!("{:016x}{age:08x}", !change.revision);
            keyed.extend(
                change
                    .entries
                    .into_iter()
                    .rev()
                    .enumerate()
                    .map(|(age, it)| (key(age), it.numbered(0))),
            );
        }
        keyed.retain(|(_, entry)| request.item_id.is_empty() || is_about(entry, &request.item_id));
        let next_page_token = page.cut(&mut keyed, |(key, _)| key);
        Ok(ListGrantsResponse {
            entries: keyed.into_iter().map(|(_, it)| it).collect(),
            next_page_token,
        })
    }

    /// Returns the inventory afterwards, and whether the ticket had been honoured before.
    ///
    /// Only the ticket says what happened: a retry that is refused may follow an attempt that
    /// worked.
    async fn adjust(&self, player: String, items: Items) -> Result<(Vec<ItemCount>, bool), Status> {
        check("the player's name", &player)?;
        check("the request id", &items.ticket)?;
        check_words("the reason", &items.reason)?;
        let repeated = self.is_honoured(&player, &items).await?;
        let sent = if repeated {
            Ok(())
        } else {
            self.requests.send_for_player(&player, Order::Items(items.clone())).await
        };
        let is_honoured = repeated || self.is_honoured(&player, &items).await?;
        let stored = characters::find(&self.store, &player).await?;
        let inventory = characters::inventory(&characters::decode(&stored)?);
        match sent {
            Err(status) if !is_honoured => Err(shortage(&items.costs, &inventory)
                .filter(|_| status.code() == Code::FailedPrecondition)
                .unwrap_or(status)),
            _ => Ok((inventory, repeated)),
        }
    }

    async fn is_honoured(
        &self,
        player: &str,
        Items { grants, costs, ticket, .. }: &Items,
    ) -> Result<bool, Status> {
        let earlier =
            history::honoured::<Stored>(&self.store, player, ticket).await.map_err(unavailable)?;
        match earlier.map(|it| it.numbered(0)) {
            Some(it) if (&it.grants, &it.costs) != (grants, costs) => Err(Status::already_exists(
                format!("the request id {ticket:?} has been used for other items of this player"),
            )),
            earlier => Ok(earlier.is_some()),
        }
    }
}

/// `item` names a counted item, or a unique one's id or kind.
fn is_about(entry: &FeedEntry, item: &str) -> bool {
    let mut unique = entry.items_gained.iter().chain(&entry.items_lost).chain(&entry.items_changed);
    entry.grants.iter().chain(&entry.costs).any(|it| it.item_id == item)
        || unique.any(|it| it.id == item || it.kind == item)
}

/// Each item once and in order, so that a retry may list them in any.
fn tidy(items: Vec<ItemCount>) -> Result<Vec<ItemCount>, Status> {
    if !(1..=MAX_ITEMS).contains(&items.len()) {
        return Err(Status::invalid_argument(format!("name 1 to {MAX_ITEMS} items")));
    }
    let mut totals = BTreeMap::<_, u64>::new();
    for ItemCount { item_id, quantity } in items {
        check("an item's id", &item_id)?;
        let total = totals.get(&item_id).map_or(quantity, |it| it.saturating_add(quantity));
        if quantity == 0 || total > u32::MAX.into() {
            return Err(Status::invalid_argument(format!(
                "the quantity of {item_id:?} must be 1 to {}",
                u32::MAX
            )));
        }
        totals.insert(item_id, total);
    }
    Ok(totals.into_iter().map(|(item_id, quantity)| ItemCount { item_id, quantity }).collect())
}

fn shortage(costs: &[ItemCount], inventory: &[ItemCount]) -> Option<Status> {
    costs.iter().find_map(|ItemCount { item_id, quantity }| {
        let held = inventory.iter().find(|it| it.item_id == *item_id).map_or(0, |it| it.quantity);
        (held < *quantity).then(|| {
            Status::failed_precondition(format!(
                "the player has {held} of {item_id:?}, not {quantity}"
            ))
        })
    })
}
