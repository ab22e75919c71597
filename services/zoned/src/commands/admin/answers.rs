//! The admin API's answers, for people and for scripts.

use serde_json::{Value, json};
use zoned_proto::v1::{GetPlayerResponse, ItemCount, ListZonesResponse, ReadFeedResponse};

pub(super) struct Answer {
    pub(super) text: String,
    pub(super) json: Value,
}

pub(super) fn zones(ListZonesResponse { zones }: &ListZonesResponse) -> Answer {
    let rows = zones.iter().map(|it| {
        [
            it.zone.clone(),
            it.node.clone(),
            it.epoch.to_string(),
            if it.quarantined {
                "quarantined".into()
            } else {
                it.players.map_or("?".into(), |it| it.to_string())
            },
        ]
    });
    let objects = zones.iter().map(|it| {
        let mut json =
            json!({"zone": it.zone, "node": it.node, "epoch": it.epoch, "players": it.players});
        if it.quarantined {
            json["quarantined"] = json!(true);
        }
        json
    });
    Answer { text: table(["ZONE", "NODE", "EPOCH", "PLAYERS"], rows), json: objects.collect() }
}

pub(super) fn created(zone: &str) -> Answer {
    Answer { text: zone.to_owned(), json: json!({"zone": zone}) }
}

pub(super) fn released(zone: &str) -> Answer {
    Answer { text: format!("released {zone}"), json: json!({"released": zone}) }
}

pub(super) fn drained(node: &str, undo: bool, moved: u32) -> Answer {
    let text = if undo {
        format!("node {node} takes zones again")
    } else {
        format!("zones moved off node {node}: {moved}")
    };
    Answer { text, json: json!({"node": node, "drained": !undo, "moved": moved}) }
}

pub(super) fn reset(zone: &str, count: u32) -> Answer {
    Answer { text: format!("objects reset in {zone}: {count}"), json: json!({"reset": count}) }
}

pub(super) fn party(party: &str, members: &[String]) -> Answer {
    let list = if members.is_empty() { "nobody".to_owned() } else { members.join(", ") };
    Answer {
        text: format!("party {party}: {list}"),
        json: json!({"party": party, "members": members}),
    }
}

pub(super) fn player(
    GetPlayerResponse { zone, inventory, flags, party }: &GetPlayerResponse,
) -> Answer {
    let row =
        [zone.clone(), party.clone().unwrap_or_default(), items_text(inventory), flags.join(", ")];
    let mut json = json!({"zone": zone, "inventory": items_json(inventory)});
    if !flags.is_empty() {
        json["flags"] = json!(flags);
    }
    if let Some(party) = party {
        json["party"] = json!(party);
    }
    Answer { text: table(["ZONE", "PARTY", "INVENTORY", "FLAGS"], [row].into_iter()), json }
}

pub(super) fn feed(ReadFeedResponse { entries, cursor, last_id }: &ReadFeedResponse) -> Answer {
    let rows = entries.iter().map(|it| {
        let (grants, costs, events) =
            (items_text(&it.grants), items_text(&it.costs), it.event_ids.join(", "));
        [
            it.id.to_string(),
            it.zone.clone(),
            it.player.clone(),
            it.placement.clone(),
            grants,
            costs,
            events,
        ]
    });
    let entries = entries.iter().map(|it| {
        json!({
            "id": it.id,
            "at_ms": it.at_ms,
            "zone": it.zone,
            "epoch": it.epoch,
            "player": Some(&it.player).filter(|player| !player.is_empty()),
            "placement": it.placement,
            "transition": it.transition,
            "grants": items_json(&it.grants),
            "costs": items_json(&it.costs),
            "event_ids": it.event_ids,
        })
    });
    Answer {
        text: table(["ID", "ZONE", "PLAYER", "OBJECT", "GRANTS", "COSTS", "EVENTS"], rows),
        json: json!({"entries": entries.collect::<Value>(), "cursor": cursor, "last_id": last_id}),
    }
}

fn items_text(items: &[ItemCount]) -> String {
    items.iter().map(|it| format!("{} {}", it.quantity, it.item_id)).collect::<Vec<_>>().join(", ")
}

/// A transition may list an item twice.
fn items_json(items: &[ItemCount]) -> Value {
    items.iter().fold(json!({}), |mut counts, ItemCount { item_id, quantity }| {
        counts[item_id] = json!(counts[item_id].as_u64().unwrap_or(0) + quantity);
        counts
    })
}

fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = std::iter::once(header.map(String::from)).chain(rows).collect();
    let widths: [_; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
    });
    let line = |row: &[String; N]| {
        let cells: Vec<_> =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
