//! The feed, and one player's part of it.

use clap::builder::BoolishValueParser;
use serde_json::{Value, json};
use zoned_proto::v1::*;

use super::answer::{Answer, cell, items, without_empty};
use super::caller::{Caller, PAGE_SIZE};
use crate::failure::Failure;

const COLUMNS: [&str; 7] = ["id", "zone", "player", "placement", "grants", "costs", "event_ids"];

/// A table has each of these only if one of its entries does.
const RARE_COLUMNS: [&str; 4] = ["items_gained", "items_lost", "items_changed", "erased"];

#[derive(clap::Subcommand)]
pub(super) enum Call {
    /// Show what a player was granted and paid, newest first
    History {
        /// The player
        player: String,
        /// Only this item: a counted one, or a unique one's id or kind
        item: Option<String>,
    },
    /// Follow a unique item from holder to holder, oldest first
    Trace {
        /// The item's id
        id: String,
    },
    /// Read grants and events, oldest first
    Feed {
        /// The cursor of an earlier read [default: from the oldest entry kept, or with --follow from now]
        #[arg(long, env = "ZONED_AFTER", value_name = "CURSOR")]
        after: Option<u64>,

        /// How many entries at most
        #[arg(long, env = "ZONED_LIMIT", default_value_t = 100, conflicts_with = "follow")]
        #[arg(value_parser = clap::value_parser!(u32).range(1..=1000))]
        limit: u32,

        /// Print each entry as it is written, one a line, until stopped
        #[arg(long, env = "ZONED_FOLLOW", value_parser = BoolishValueParser::new())]
        follow: bool,
    },
}

impl Call {
    pub(super) async fn make(self, caller: &Caller) -> Result<Answer, Failure> {
        match self {
            Self::History { player, item } => {
                let entries = caller.list(async |it, page_token| {
                    let (player, item_id) = (player.clone(), item.clone().unwrap_or_default());
                    let page = it
                        .list_grants(ListGrantsRequest {
                            page_size: PAGE_SIZE,
                            page_token,
                            player,
                            item_id,
                        })
                        .await?
                        .into_inner();
                    Ok((page.entries, page.next_page_token))
                });
                let columns = [
                    "at_ms",
                    "zone",
                    "placement",
                    "transition",
                    "grants",
                    "costs",
                    "request_id",
                    "reason",
                ];
                Ok(list(&columns, &entries.await?))
            }
            Self::Trace { id } => {
                let trace =
                    caller.call(async |it| it.trace_item(TraceItemRequest { id }).await).await?;
                let columns = ["at_ms", "zone", "player", "placement", "transition"];
                let mut answer = list(&columns, &trace.entries);
                if trace.entries.is_empty() {
                    answer.text = "the feed has no entry about an item with this id".into();
                }
                Ok(answer)
            }
            Self::Feed { after, follow: true, .. } => follow(caller, after).await,
            Self::Feed { after, limit, .. } => {
                let page = caller
                    .call(async |it| it.read_feed(ReadFeedRequest { after, limit }).await)
                    .await?;
                let Answer { text, json } = list(&COLUMNS, &page.entries);
                Ok(Answer {
                    text,
                    json: json!({"entries": json, "cursor": page.cursor, "last_id": page.last_id}),
                })
            }
        }
    }
}

/// It only ever ends badly, and then says where to go on.
async fn follow(caller: &Caller, after: Option<u64>) -> Result<Answer, Failure> {
    let mut pages = caller.call(async |it| it.watch_feed(WatchFeedRequest { after }).await).await?;
    let mut cursor = after.unwrap_or(0);
    loop {
        let page = match pages.message().await {
            Ok(Some(page)) => page,
            Err(status) if status.code() == tonic::Code::OutOfRange => {
                return Err(caller.failed(&status));
            }
            _ => {
                return Err(Failure::Failed(format!(
                    "the gateway has gone; go on with --after {cursor}"
                )));
            }
        };
        for json in page.entries.iter().map(entry_json) {
            let cells = COLUMNS
                .iter()
                .chain(&RARE_COLUMNS)
                .map(|key| (key, cell(key, &json[key])))
                .filter(|(_, cell)| !cell.is_empty());
            let text = Vec::from_iter(cells.map(|(key, cell)| format!("{key}: {cell}"))).join("  ");
            caller.show(&Answer { text, json })?;
        }
        cursor = page.cursor;
    }
}

fn list(columns: &[&str], entries: &[FeedEntry]) -> Answer {
    let rows = Vec::from_iter(entries.iter().map(entry_json));
    let used = RARE_COLUMNS.iter().filter(|key| rows.iter().any(|it| it.get(key).is_some()));
    Answer::list(&Vec::from_iter(columns.iter().chain(used).copied()), rows)
}

fn entry_json(it: &FeedEntry) -> Value {
    let unique = |items: &[UniqueItem]| {
        Value::from_iter(
            items.iter().map(|it| json!({"id": it.id, "kind": it.kind, "revision": it.revision})),
        )
    };
    let json = json!({
        "id": (it.id > 0).then_some(it.id),
        "at_ms": it.at_ms,
        "zone": it.zone,
        "epoch": it.epoch,
        "player": Some(&it.player).filter(|player| !player.is_empty()),
        "placement": it.placement,
        "transition": it.transition,
        "grants": items(&it.grants),
        "costs": items(&it.costs),
        "items_gained": unique(&it.items_gained),
        "items_lost": unique(&it.items_lost),
        "items_changed": unique(&it.items_changed),
        "event_ids": it.event_ids,
        "request_id": it.request_id,
        "reason": it.reason,
        "erased": it.erased.then_some(true),
    });
    without_empty(without_empty(json, &RARE_COLUMNS), &["id", "request_id", "reason"])
}
