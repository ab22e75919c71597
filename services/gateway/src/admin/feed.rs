//! Reading the feed for a studio's backend.

use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::{self, BoxStream, StreamExt};
use serde::Deserialize;
use tonic::{Code, Status};
use zoned_objects::Stack;
use zoned_proto::v1::*;
use zoned_store::value::decode;
use zoned_store::{FeedPage, Store};

use super::{paging, unavailable};
use crate::router::Router;

/// How often a watcher that has caught up asks the store.
const WATCH_INTERVAL: Duration = Duration::from_millis(100);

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
    event_ids: Vec<String>,
    #[serde(default)]
    request_id: String,
    #[serde(default)]
    reason: String,
}

impl Router {
    pub(super) async fn read_feed(
        &self,
        request: ReadFeedRequest,
    ) -> Result<ReadFeedResponse, Status> {
        read(&*self.store, request).await
    }
}

/// The first message comes at once, so that the caller knows from where it is watching.
pub(super) async fn watch(
    store: Arc<dyn Store>,
    WatchFeedRequest { after }: WatchFeedRequest,
) -> Result<BoxStream<'static, Result<WatchFeedResponse, Status>>, Status> {
    let after = match after {
        Some(after) => after,
        None => store.feed(0, 1).await.map_err(unavailable)?.last_id,
    };
    let first = next_entries(&*store, after).await?;
    let rest = stream::try_unfold((store, first.cursor), |(store, after)| async move {
        loop {
            match next_entries(&*store, after).await {
                Ok(page) if !page.entries.is_empty() => {
                    let next = (store, page.cursor);
                    return Ok(Some((page, next)));
                }
                Err(status) if status.code() != Code::Unavailable => return Err(status),
                _ => tokio::time::sleep(WATCH_INTERVAL).await,
            }
        }
    });
    Ok(stream::iter([Ok(first)]).chain(rest).boxed())
}

async fn next_entries(store: &dyn Store, after: u64) -> Result<WatchFeedResponse, Status> {
    let page = read(store, ReadFeedRequest { after: Some(after), limit: u32::MAX }).await?;
    Ok(WatchFeedResponse { entries: page.entries, cursor: page.cursor })
}

async fn read(
    store: &dyn Store,
    ReadFeedRequest { after, limit }: ReadFeedRequest,
) -> Result<ReadFeedResponse, Status> {
    let FeedPage { entries, last_id } =
        store.feed(after.unwrap_or(0), paging::size(limit)).await.map_err(unavailable)?;
    match (after, entries.first()) {
        (Some(after), _) if after > last_id => {
            return Err(Status::out_of_range(format!(
                "the feed ends at {last_id}, before the cursor {after}"
            )));
        }
        (Some(after), Some((oldest, _))) if *oldest > after + 1 => {
            let (first, last) = (after + 1, oldest - 1);
            return Err(Status::out_of_range(format!(
                "entries {first} to {last} are no longer kept; the feed goes on after {last}"
            )));
        }
        _ => {}
    }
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
            event_ids,
            request_id,
            reason,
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
        }
    }
}
