//! Reading the feed for a studio's backend.

use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use backon::{ConstantBuilder, Retryable};
use futures_util::stream::{self, BoxStream, Stream, StreamExt, TryStreamExt};
use serde::Deserialize;
use serde_json::{Map, Value};
use tonic::{Code, Status};
use zoned_objects::{ItemChanges, ItemRef, Stack};
use zoned_proto::v1::*;
use zoned_store::value::{decode, encode};
use zoned_store::{FeedPage, Store};

use super::paging;
use super::status::{check, unavailable};

/// How often a watcher that has caught up asks the store.
const WATCH_INTERVAL: Duration = Duration::from_millis(100);

/// How a watcher waits for a store that is away.
const OUTAGE_BACKOFF: ConstantBuilder =
    ConstantBuilder::new().with_delay(WATCH_INTERVAL).with_jitter().without_max_times();

/// How many entries are read at a time in the search for a player's or an item's.
const SEARCH_PAGE: usize = 1000;

/// The most entries that a trace has.
const MAX_TRACE: usize = 1000;

/// An entry of the feed, or of a player's history.
#[derive(Deserialize)]
pub(super) struct Stored {
    at_ms: u64,
    zone: String,
    #[serde(default)]
    epoch: u64,
    #[serde(default)]
    player: String,
    placement: String,
    transition: String,
    grants: Vec<Stack>,
    costs: Vec<Stack>,
    #[serde(flatten)]
    items: ItemChanges,
    event_ids: Vec<String>,
    #[serde(default)]
    request_id: String,
    #[serde(default)]
    reason: String,
    #[serde(default)]
    erased: bool,
}

pub(super) struct Feed {
    store: Arc<Store>,
}

impl Feed {
    pub(super) fn new(store: Arc<Store>) -> Self {
        Self { store }
    }

    pub(super) async fn read_feed(
        &self,
        request: ReadFeedRequest,
    ) -> Result<ReadFeedResponse, Status> {
        read(&self.store, request).await
    }

    /// The feed keeps only each player's entries in order, so the item's revisions sort them.
    pub(super) async fn trace_item(
        &self,
        TraceItemRequest { id }: TraceItemRequest,
    ) -> Result<TraceItemResponse, Status> {
        check("the item's id", &id)?;
        let place = |entry: &FeedEntry| {
            let lists = [&entry.items_gained, &entry.items_changed, &entry.items_lost];
            let mut lists = lists.into_iter().enumerate();
            lists.find_map(|(rank, items)| {
                Some((items.iter().find(|it| it.id == id)?.revision, rank))
            })
        };
        let mut found = BTreeMap::new();
        let mut pages = pin!(pages(&self.store));
        while let Some(page) = pages.try_next().await.map_err(unavailable)? {
            let may_name_it = |bytes: &[u8]| str::from_utf8(bytes).is_ok_and(|it| it.contains(&id));
            for (number, bytes) in page.iter().filter(|(_, bytes)| may_name_it(bytes)) {
                let entry = entry(*number, bytes)?;
                found.extend(place(&entry).map(|place| (place, entry)));
                if found.len() > MAX_TRACE {
                    found.pop_first();
                }
            }
        }
        Ok(TraceItemResponse { entries: found.into_values().collect() })
    }

    /// The first message comes at once, so that the caller knows from where it is watching.
    pub(super) async fn watch_feed(
        &self,
        WatchFeedRequest { after }: WatchFeedRequest,
    ) -> Result<BoxStream<'static, Result<WatchFeedResponse, Status>>, Status> {
        let after = match after {
            Some(after) => after,
            None => self.store.feed(0, 1).await.map_err(unavailable)?.last_id,
        };
        let first = next_entries(&self.store, after).await?;
        let start = (self.store.clone(), first.cursor);
        let rest = stream::try_unfold(start, |(store, after)| async move {
            let page = wait_for_entries(&store, after).await?;
            let next = (store, page.cursor);
            Ok(Some((page, next)))
        });
        Ok(stream::iter([Ok(first)]).chain(rest).boxed())
    }
}

/// Takes a player's name out of the feed, with what operators wrote about them. The entries keep
/// their ids and their items, so a backend's cursor and its totals still hold.
pub(super) async fn erase_player(store: &Store, player: &str) -> zoned_store::Result<()> {
    let redact = |(id, bytes): &(u64, Vec<u8>)| {
        let mut fields: Map<String, Value> = decode(bytes).ok()?;
        if fields.get("player")? != player {
            return None;
        }
        fields.retain(|name, _| !["player", "request_id", "reason"].contains(&name.as_str()));
        fields.insert("erased".into(), true.into());
        Some((*id, encode(&fields)))
    };
    let mut pages = pin!(pages(store));
    while let Some(page) = pages.try_next().await? {
        store.redact_feed(&Vec::from_iter(page.iter().filter_map(redact))).await?;
    }
    Ok(())
}

/// The whole feed, as far as it reaches when its first page is read.
fn pages(store: &Store) -> impl Stream<Item = zoned_store::Result<Vec<(u64, Vec<u8>)>>> {
    stream::try_unfold(Some((0, None)), move |position| async move {
        let Some((after, end)) = position else { return Ok(None) };
        let FeedPage { entries, last_id, .. } = store.feed(after, SEARCH_PAGE).await?;
        let end = Option::unwrap_or(end, last_id);
        let next = entries.last().filter(|(id, _)| *id < end).map(|(id, _)| (*id, Some(end)));
        Ok(Some((entries, next)))
    })
}

async fn wait_for_entries(store: &Store, after: u64) -> Result<WatchFeedResponse, Status> {
    loop {
        let page = (|| next_entries(store, after))
            .retry(OUTAGE_BACKOFF)
            .when(|status| status.code() == Code::Unavailable)
            .await?;
        if !page.entries.is_empty() {
            return Ok(page);
        }
        tokio::time::sleep(WATCH_INTERVAL).await;
    }
}

async fn next_entries(store: &Store, after: u64) -> Result<WatchFeedResponse, Status> {
    let page = read(store, ReadFeedRequest { after: Some(after), limit: u32::MAX }).await?;
    Ok(WatchFeedResponse { entries: page.entries, cursor: page.cursor })
}

async fn read(
    store: &Store,
    ReadFeedRequest { after, limit }: ReadFeedRequest,
) -> Result<ReadFeedResponse, Status> {
    let page = store.feed(after.unwrap_or(0), paging::size(limit)).await.map_err(unavailable)?;
    if let Some(after) = after {
        page.check_cursor(after).map_err(|error| Status::out_of_range(error.to_string()))?;
    }
    let FeedPage { entries, last_id, .. } = page;
    let cursor = entries.last().map_or(last_id, |(id, _)| *id);
    let entries = entries.iter().map(|(id, bytes)| entry(*id, bytes)).collect::<Result<_, _>>()?;
    Ok(ReadFeedResponse { entries, cursor, last_id })
}

fn entry(id: u64, bytes: &[u8]) -> Result<FeedEntry, Status> {
    let stored: Stored =
        decode(bytes).map_err(|fault| Status::data_loss(format!("feed entry {id} {fault}")))?;
    Ok(stored.numbered(id))
}

impl Stored {
    pub(super) fn numbered(self, id: u64) -> FeedEntry {
        let Self {
            at_ms,
            zone,
            epoch,
            player,
            placement,
            transition,
            grants,
            costs,
            items,
            event_ids,
            request_id,
            reason,
            erased,
        } = self;
        let [grants, costs] = [grants, costs].map(|stacks| {
            stacks
                .iter()
                .map(|it| ItemCount {
                    item_id: it.item_id.to_string(),
                    quantity: it.quantity.into(),
                })
                .collect()
        });
        FeedEntry {
            id,
            at_ms,
            zone,
            epoch,
            player,
            placement,
            transition,
            grants,
            costs,
            event_ids,
            request_id,
            reason,
            erased,
            items_gained: items.gained.iter().map(named).collect(),
            items_lost: items.lost.iter().map(named).collect(),
            items_changed: items.changed.iter().map(named).collect(),
        }
    }
}

fn named(ItemRef { id, kind, revision }: &ItemRef) -> UniqueItem {
    UniqueItem {
        id: id.to_string(),
        kind: kind.to_string(),
        data: String::new(),
        revision: *revision,
    }
}
