//! Objects, and a zone's world state.

use clap::builder::PossibleValuesParser;
use serde_json::{Value, json};
use zoned_objects::Scope;
use zoned_proto::v1::*;

use super::answer::{Answer, point, without_empty};
use super::caller::{Caller, PAGE_SIZE, RequestId};
use crate::failure::Failure;

const COLUMNS: [&str; 7] = ["placement", "definition", "scope", "state", "value", "revision", "at"];
const TIMES: [&str; 3] = ["stamp_ms", "respawn_at_ms", "cooldown_until_ms"];

#[derive(clap::Subcommand)]
pub(super) enum Call {
    /// List a zone's objects
    Objects {
        /// The zone's name
        zone: String,

        #[command(flatten)]
        whose: Whose,
    },
    /// Show one object, with its clock and deadlines
    Object(Target),
    /// Return a zone's objects to their initial state
    Reset {
        /// The zone's name
        zone: String,

        /// Whose records. Of per_player and per_party ones, those of the players in the zone
        #[arg(long, env = "ZONED_SCOPE", value_delimiter = ',', default_value = "per_instance")]
        #[arg(value_parser = PossibleValuesParser::new(Scope::NAMED.map(|(name, _)| name)))]
        scope: Vec<String>,

        #[command(flatten)]
        id: RequestId,
    },
    /// Apply a verb to an object, with its costs, grants, events and links
    Use {
        #[command(flatten)]
        target: Target,
        /// The verb [default: the definition's own]
        verb: Option<String>,
        /// For a custom rule
        payload: Option<String>,

        #[command(flatten)]
        id: RequestId,
    },
    /// Set an object's value
    Set {
        #[command(flatten)]
        target: Target,
        /// The value
        #[arg(allow_negative_numbers = true)]
        value: i32,

        #[command(flatten)]
        id: RequestId,
    },
    /// Stamp an object's clock
    Stamp {
        #[command(flatten)]
        target: Target,
        /// In Unix milliseconds [default: now]
        time: Option<u64>,

        #[command(flatten)]
        id: RequestId,
    },
    /// Switch a zone to a world state
    Switch {
        /// The zone's name
        zone: String,
        /// The world state's name
        world_state: String,

        #[command(flatten)]
        id: RequestId,
    },
}

#[derive(clap::Args)]
pub(super) struct Target {
    /// The zone's name
    zone: String,
    /// The object's id in the map
    placement: String,

    #[command(flatten)]
    whose: Whose,
}

#[derive(clap::Args)]
pub(super) struct Whose {
    /// Whose per_player and per_party records are meant, and who pays and is granted
    #[arg(long, env = "ZONED_PLAYER", default_value = "", hide_default_value = true)]
    player: String,
}

impl Call {
    pub(super) async fn make(self, caller: &Caller) -> Result<Answer, Failure> {
        Ok(match self {
            Self::Objects { zone, whose: Whose { player } } => {
                let objects = caller.list(async |it, page_token| {
                    let request = ListObjectsRequest {
                        page_size: PAGE_SIZE,
                        page_token,
                        zone: zone.clone(),
                        player: player.clone(),
                    };
                    it.list_objects(request)
                        .await
                        .map(|page| page.into_inner())
                        .map(|it| (it.objects, it.next_page_token))
                });
                Answer::list(&COLUMNS, objects.await?.iter().map(object_json))
            }
            Self::Object(Target { zone, placement, whose: Whose { player } }) => {
                let found = caller
                    .call(async |it| {
                        it.get_object(GetObjectRequest { zone, placement, player }).await
                    })
                    .await?;
                let json = object_json(&found.object.unwrap_or_default());
                let columns = COLUMNS.into_iter().chain(TIMES).filter(|it| json.get(it).is_some());
                Answer::one(&Vec::from_iter(columns), json)
            }
            Self::Reset { zone, scope: scopes, id } => {
                let request =
                    |request_id| ResetZoneRequest { zone: zone.clone(), request_id, scopes };
                let count = caller
                    .call_once(id, async |it, id| it.reset_zone(request(id)).await)
                    .await?
                    .reset;
                Answer {
                    text: format!("objects reset in {zone}: {count}"),
                    json: json!({"reset": count}),
                }
            }
            Self::Use {
                target: Target { zone, placement, whose: Whose { player } },
                verb,
                payload,
                id,
            } => {
                let (verb, payload) =
                    (verb.unwrap_or_default(), payload.unwrap_or_default().into());
                let request = |request_id| ApplyVerbRequest {
                    zone,
                    placement,
                    player,
                    request_id,
                    verb,
                    payload,
                };
                let it =
                    caller.call_once(id, async |it, id| it.apply_verb(request(id)).await).await?;
                changed(&it.state, it.value, it.revision)
            }
            Self::Set {
                target: Target { zone, placement, whose: Whose { player } },
                value,
                id,
            } => {
                let request =
                    |request_id| SetValueRequest { zone, placement, player, request_id, value };
                let it =
                    caller.call_once(id, async |it, id| it.set_value(request(id)).await).await?;
                changed(&it.state, it.value, it.revision)
            }
            Self::Stamp {
                target: Target { zone, placement, whose: Whose { player } },
                time: at_ms,
                id,
            } => {
                let request =
                    |request_id| StampClockRequest { zone, placement, player, request_id, at_ms };
                let it =
                    caller.call_once(id, async |it, id| it.stamp_clock(request(id)).await).await?;
                changed(&it.state, it.value, it.revision)
            }
            Self::Switch { zone, world_state, id } => {
                let answer = Answer {
                    text: format!("{zone} is in {world_state}"),
                    json: json!({"zone": zone, "world_state": world_state}),
                };
                let request =
                    |request_id| SwitchWorldStateRequest { zone, world_state, request_id };
                caller
                    .call_once(id, async |it, id| it.switch_world_state(request(id)).await)
                    .await
                    .map(|_| answer)?
            }
        })
    }
}

fn object_json(it: &ObjectSummary) -> Value {
    let json = json!({
        "placement": it.placement,
        "definition": it.definition,
        "scope": it.scope,
        "state": it.state,
        "value": it.value,
        "revision": it.revision,
        "present": it.present,
        "at": point(it.at),
        "stamp_ms": it.stamp_ms,
        "respawn_at_ms": it.respawn_at_ms,
        "cooldown_until_ms": it.cooldown_until_ms,
    });
    without_empty(json, &TIMES)
}

fn changed(state: &str, value: i32, revision: u64) -> Answer {
    Answer::one(
        &["state", "value", "revision"],
        json!({"state": state, "value": value, "revision": revision}),
    )
}
