//! Transactions, unique items and a game's own records.

use serde_json::{Value, json};
use zoned_proto::v1::transaction_step::{Action, Make};
use zoned_proto::v1::*;

use super::answer::{Answer, parsed};
use super::caller::{Caller, Ticket};
use crate::failure::Failure;

#[derive(clap::Subcommand)]
pub(super) enum Call {
    /// Make a unique item for a player, whether or not they are playing
    Give {
        /// The player
        player: String,
        /// What it is, such as sword
        kind: String,
        /// The game's own data, as JSON [default: {}]
        data: Option<String>,

        #[command(flatten)]
        ticket: Ticket,
    },
    /// Change several players and records, whole or not at all
    Transact {
        /// As JSON, such as [{"player":"ann","take":{"itemId":"gold","quantity":5}}]
        steps: String,

        #[command(flatten)]
        ticket: Ticket,
    },
    /// Show one of the game's own records
    GameRecord {
        /// per_player, per_party, per_instance or global
        scope: String,
        /// The record's name
        name: String,
        /// The player, party or zone that it belongs to
        owner: Option<String>,
    },
}

impl Call {
    pub(super) async fn make(self, caller: &Caller) -> Result<Answer, Failure> {
        Ok(match self {
            Self::Give { player, kind, data, ticket } => {
                let text = format!("{player} has the {kind}");
                let action = Some(Action::Make(Make { kind, data: data.unwrap_or_default() }));
                let done =
                    transact(caller, vec![TransactionStep { player, action }], ticket).await?;
                let id = done.made.concat();
                Answer {
                    text: format!("{}{text} {id}", repeat_note(done.repeated)),
                    json: json!({"id": id}),
                }
            }
            Self::Transact { steps, ticket } => {
                let steps = serde_json::from_str(&steps).map_err(|fault| {
                    Failure::Misuse(format!("the steps cannot be read: {fault}"))
                })?;
                let TransactResponse { made, repeated } = transact(caller, steps, ticket).await?;
                let lines = String::from_iter(made.iter().map(|id| format!("\nmade {id}")));
                let text = format!("{}stored{lines}", repeat_note(repeated));
                Answer { text, json: json!({"made": made, "repeated": repeated}) }
            }
            Self::GameRecord { scope, name, owner } => {
                let key = Some(GameRecordKey { scope, owner: owner.unwrap_or_default(), name });
                let GetGameRecordResponse { revision, value } = caller
                    .call(async |it| it.get_game_record(GetGameRecordRequest { key }).await)
                    .await?;
                let json: Value = json!({"revision": revision, "value": parsed(&value)});
                Answer { text: format!("revision {revision}: {value}"), json }
            }
        })
    }
}

pub(super) fn repeat_note(is_repeat: bool) -> &'static str {
    if is_repeat { "done before, and not again: " } else { "" }
}

async fn transact(
    caller: &Caller,
    steps: Vec<TransactionStep>,
    Ticket { reason, id }: Ticket,
) -> Result<TransactResponse, Failure> {
    let request = |request_id| TransactRequest { request_id, reason, steps };
    caller.call_once(id, async |it, id| it.transact(request(id)).await).await
}
