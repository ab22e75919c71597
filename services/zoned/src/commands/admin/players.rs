//! Players and their items.

use clap::builder::BoolishValueParser;
use serde_json::{Value, json};
use tonic::Status;
use zoned_proto::v1::*;

use super::answer::{Answer, cell, items, parsed, point, without_empty};
use super::caller::{Caller, PAGE_SIZE, Ticket};
use super::parties;
use super::transactions::repeat_note;
use crate::failure::Failure;

#[derive(clap::Subcommand)]
pub(super) enum Call {
    /// List the players who are in a running zone
    Players {
        /// Only those in this zone
        zone: Option<String>,
    },
    /// Show a player's zone, inventory, items, flags, party and saved state
    Player {
        /// The player
        name: String,
    },
    /// Change a party
    #[command(subcommand)]
    Party(parties::Call),
    /// Give a player items, whether or not they are playing
    Grant(Items),
    /// Take items from a player, all or none
    Take(Items),
    /// Put a player in world states of their own
    Shift {
        /// The player
        player: String,
        /// With none, the player is in the zone's again
        world_states: Vec<String>,
    },
    /// Send a player to a zone, now or at their next login
    Teleport {
        /// The player
        player: String,
        /// A zone, an instance, or a template for their party's instance
        zone: String,
        /// X Z, or X Y Z [default: the spawn]
        #[arg(num_args = 2..=3, allow_negative_numbers = true)]
        at: Vec<f32>,
    },
    /// End a player's session
    Kick {
        /// The player
        player: String,
        /// What their client is told
        message: Option<String>,
    },
    /// Delete a player's character, records and history for good
    Erase {
        /// The player
        player: String,

        /// Confirms it
        #[arg(long, env = "ZONED_YES", value_parser = BoolishValueParser::new())]
        yes: bool,
    },
}

#[derive(clap::Args)]
pub(super) struct Items {
    /// The player
    player: String,
    /// Such as gold=10. Without a count, one
    #[arg(required = true, value_name = "ITEM[=COUNT]", value_parser = item_count)]
    items: Vec<ItemCount>,

    #[command(flatten)]
    ticket: Ticket,
}

impl Call {
    pub(super) async fn make(self, caller: &Caller) -> Result<Answer, Failure> {
        Ok(match self {
            Self::Players { zone } => list(caller, zone.unwrap_or_default()).await?,
            Self::Player { name } => describe(
                &caller
                    .call(async |it| it.get_player(GetPlayerRequest { player: name }).await)
                    .await?,
            ),
            Self::Party(call) => call.make(caller).await?,
            Self::Grant(Items { player, items, ticket: Ticket { reason, id } }) => {
                let request = |request_id| GrantItemsRequest {
                    player: player.clone(),
                    items,
                    request_id,
                    reason,
                };
                let it =
                    caller.call_once(id, async |it, id| it.grant_items(request(id)).await).await?;
                adjusted(&player, &it.inventory, it.repeated)
            }
            Self::Take(Items { player, items, ticket: Ticket { reason, id } }) => {
                let request = |request_id| TakeItemsRequest {
                    player: player.clone(),
                    items,
                    request_id,
                    reason,
                };
                let it =
                    caller.call_once(id, async |it, id| it.take_items(request(id)).await).await?;
                adjusted(&player, &it.inventory, it.repeated)
            }
            Self::Shift { player, world_states } => {
                let list = if world_states.is_empty() {
                    "the zone's world state".to_owned()
                } else {
                    world_states.join(", ")
                };
                let answer = Answer {
                    text: format!("{player} is in {list}"),
                    json: json!({"player": player, "world_states": world_states}),
                };
                caller
                    .call(async |it| {
                        it.shift_player(ShiftPlayerRequest { player, world_states }).await
                    })
                    .await
                    .map(|_| answer)?
            }
            Self::Teleport { player, zone, at } => {
                let at = match at[..] {
                    [x, z] => Some(Point { x, y: 0.0, z }),
                    [x, y, z] => Some(Point { x, y, z }),
                    _ => None,
                };
                let request = TeleportPlayerRequest { player: player.clone(), zone, at };
                let zone = caller.call(async |it| it.teleport_player(request).await).await?.zone;
                Answer { text: format!("sent {player} to {zone}"), json: json!({"zone": zone}) }
            }
            Self::Kick { player, message } => {
                let request = KickPlayerRequest {
                    player: player.clone(),
                    message: message.unwrap_or_default(),
                };
                let kicked = caller.call(async |it| it.kick_player(request).await).await?.kicked;
                let text = if kicked {
                    format!("kicked {player}")
                } else {
                    format!("{player} is not playing")
                };
                Answer { text, json: json!({"kicked": kicked}) }
            }
            Self::Erase { player, yes: false } => {
                return Err(Failure::Misuse(format!(
                    "erasing {player:?} cannot be undone; give --yes"
                )));
            }
            Self::Erase { player, .. } => {
                let erased = caller
                    .call(async |it| {
                        it.erase_player(ErasePlayerRequest { player: player.clone() }).await
                    })
                    .await?
                    .erased;
                let text = if erased {
                    format!("erased {player}")
                } else {
                    format!("{player} has no character")
                };
                Answer { text, json: json!({"erased": erased}) }
            }
        })
    }
}

pub(super) fn summary_json(it: &PlayerSummary) -> Value {
    json!({"player": it.player, "zone": it.zone, "at": point(it.at), "connected": it.connected})
}

/// A script must not take part of the list for the whole.
async fn list(caller: &Caller, zone: String) -> Result<Answer, Failure> {
    let players = caller.list(async |it, page_token| {
        let page = it
            .list_players(ListPlayersRequest {
                page_size: PAGE_SIZE,
                page_token,
                zone: zone.clone(),
            })
            .await?
            .into_inner();
        match page.unreachable.first() {
            Some(node) => Err(Status::unavailable(format!(
                "node {node:?} does not answer; name a zone to list the players of another"
            ))),
            None => Ok((page.players, page.next_page_token)),
        }
    });
    Ok(Answer::list(
        &["player", "zone", "at", "connected"],
        players.await?.iter().map(summary_json),
    ))
}

fn describe(it: &GetPlayerResponse) -> Answer {
    let json = json!({
        "zone": it.zone,
        "inventory": items(&it.inventory),
        "flags": it.flags,
        "party": it.party,
        "world_states": it.world_states,
        "saved": it.saved.as_deref().map(parsed),
    });
    let json = without_empty(json, &["flags", "party", "world_states", "saved"]);
    let rare = ["world_states", "saved"].into_iter().filter(|key| json.get(key).is_some());
    let columns = Vec::from_iter(["zone", "party", "inventory", "flags"].into_iter().chain(rare));
    let unique =
        it.items.iter().map(|it| json!({"id": it.id, "kind": it.kind, "data": parsed(&it.data)}));
    Answer::one(&columns, json).with("items", Answer::list(&["id", "kind", "data"], unique))
}

fn adjusted(player: &str, inventory: &[ItemCount], repeated: bool) -> Answer {
    let list =
        if inventory.is_empty() { "nothing".to_owned() } else { cell("", &items(inventory)) };
    let text = format!("{}{player} has {list}", repeat_note(repeated));
    Answer { text, json: json!({"inventory": items(inventory), "repeated": repeated}) }
}

fn item_count(text: &str) -> Result<ItemCount, &'static str> {
    let (item_id, count) = text.rsplit_once('=').unwrap_or((text, "1"));
    let quantity = count
        .parse()
        .ok()
        .filter(|it| *it > 0)
        .ok_or("expected a count of 1 or more, as in gold=10")?;
    Ok(ItemCount { item_id: item_id.into(), quantity })
}
