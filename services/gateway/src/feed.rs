//! Reading the feed for a studio's backend.

use serde::Deserialize;
use tonic::Status;
use zoned_objects::Stack;
use zoned_proto::v1::{FeedEntry, ItemCount, ReadFeedRequest, ReadFeedResponse};
use zoned_store::value::decode;
use zoned_store::{FeedPage, Store};

const DEFAULT_LIMIT: usize = 100;
const MAX_LIMIT: usize = 1000;

#[derive(Deserialize)]
struct Stored {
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
}

pub(crate) async fn read(
    store: &dyn Store,
    ReadFeedRequest { after, limit }: ReadFeedRequest,
) -> Result<ReadFeedResponse, Status> {
    let limit = if limit == 0 { DEFAULT_LIMIT } else { MAX_LIMIT.min(limit as usize) };
    let page = store.feed(after.unwrap_or(0), limit).await;
    let FeedPage { entries, last_id } =
        page.map_err(|error| Status::unavailable(error.to_string()))?;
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
    let stored =
        decode(bytes).map_err(|fault| Status::data_loss(format!("feed entry {id} {fault}")))?;
    let Stored { at_ms, zone, epoch, player, placement, transition, grants, costs, event_ids } =
        stored;
    let counts = |stacks: Vec<Stack>| {
        stacks
            .into_iter()
            .map(|it| ItemCount { item_id: it.item_id.to_string(), quantity: it.quantity.into() })
            .collect()
    };
    Ok(FeedEntry {
        id,
        at_ms,
        zone,
        epoch,
        player,
        placement,
        transition,
        grants: counts(grants),
        costs: counts(costs),
        event_ids,
    })
}
