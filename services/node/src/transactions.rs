//! Checks a backend's transaction, and has it stored.

use prost::Message;
use serde_json::{Value, json};
use tonic::Status;
use xxhash_rust::xxh3::xxh3_64;
use zoned_actors::{BackendStep, BackendTransaction, Rejection};
use zoned_content::{World, unknown};
use zoned_ids::{Name, check_name};
use zoned_objects::{
    Effects, ItemHolder, MAX_PLAYERS, MAX_STEPS, Owner, Refusal, Stack, Step, Uniques,
};
use zoned_proto::v1::transaction_step::{Action, PutRecord};
use zoned_proto::v1::{ItemCount, NodeServiceTransactResponse, TransactRequest};
use zoned_proto::v1::{TransactResponse, TransactionStep};
use zoned_zone::{GameRecordKey, Ticket};

use crate::error::{aborted, unavailable};
use crate::hosting::Hosting;

/// An error is a failure of this attempt. What the backend is to hear goes in the response.
pub(crate) async fn execute(
    hosting: &Hosting,
    request: TransactRequest,
) -> Result<NodeServiceTransactResponse, Status> {
    let host = &hosting.host;
    let read = read(request, host.levels().world());
    let refusal = match read {
        Ok(it) => match it.run(&host.store, host.clock.now_ms()).await.map_err(unavailable)? {
            Ok(done) => {
                let made = done.made.iter().map(ToString::to_string).collect();
                let response = Some(TransactResponse { made, repeated: done.is_repeat });
                return Ok(NodeServiceTransactResponse { response, ..Default::default() });
            }
            Err(it @ Rejection::Contended) => return Err(aborted(it)),
            Err(it @ Rejection::UnknownPlayer(_)) => Status::not_found(it.to_string()),
            Err(it @ Rejection::IdInUse) => Status::already_exists(it.to_string()),
            Err(it @ Rejection::Unreadable(_)) => Status::data_loss(it.to_string()),
            Err(
                it @ Rejection::Step(
                    _,
                    Refusal::InvalidName | Refusal::ItemTooLarge | Refusal::RecordTooLarge,
                ),
            ) => Status::invalid_argument(it.to_string()),
            Err(it @ Rejection::Step(..)) => Status::failed_precondition(it.to_string()),
        },
        Err(fault) => Status::invalid_argument(fault),
    };
    let (code, message) = (refusal.code().into(), refusal.message().into());
    Ok(NodeServiceTransactResponse { response: None, code, message })
}

/// An error is a sentence for the backend's author.
fn read(request: TransactRequest, world: &World) -> Result<BackendTransaction, String> {
    let TransactRequest { request_id, reason, steps: sent } = request;
    if !(1..=MAX_STEPS).contains(&sent.len()) {
        return Err(format!("a transaction has 1 to {MAX_STEPS} steps, not {}", sent.len()));
    }
    let bytes = sent.iter().flat_map(Message::encode_length_delimited_to_vec);
    let digest = xxh3_64(&Vec::from_iter(bytes));
    let (mut players, mut steps) = (Vec::new(), Vec::new());
    let mut name_player = |name: &str| {
        check_name(name).map_err(|fault| format!("the player's name {fault}"))?;
        if !players.contains(&Name::from(name)) {
            players.push(Name::from(name));
        }
        Ok(Name::from(name))
    };
    for (index, step) in sent.into_iter().enumerate() {
        let step = read_step(step, world, &mut name_player);
        steps.push(step.map_err(|fault| format!("step {}: {fault}", index + 1))?);
    }
    if players.len() > MAX_PLAYERS {
        return Err(format!(
            "a transaction has at most {MAX_PLAYERS} players, not {}",
            players.len()
        ));
    }
    let ticket = Ticket { request_id: request_id.into(), reason };
    Ok(BackendTransaction { ticket, digest, players, steps })
}

fn read_step(
    TransactionStep { player, action }: TransactionStep,
    world: &World,
    name_player: &mut impl FnMut(&str) -> Result<Name, String>,
) -> Result<BackendStep, String> {
    let action = match action.ok_or("it has no action")? {
        Action::Record(put) if player.is_empty() => return read_record(put, name_player),
        action => action,
    };
    let player = name_player(&player)?;
    let holder = ItemHolder::from(&player);
    let mut effects = Effects::default();
    let step = |step| Ok(BackendStep::Items(step));
    match action {
        Action::Give(count) => effects.grants.push(stack(count)?),
        Action::Take(count) => effects.costs.push(stack(count)?),
        Action::Roll(id) => {
            let tables = &world.loot_tables;
            let missing = || unknown("loot table", &id, tables.keys().map(|it| &**it));
            effects.tables.push(tables.get(&*id).ok_or_else(missing)?.clone());
        }
        Action::Make(it) => {
            let data = if it.data.is_empty() { json!({}) } else { parse(&it.data)? };
            effects.unique_grants.push(Uniques { kind: it.kind.into(), data, quantity: 1 });
        }
        Action::SetFlag(flag) => effects.set_flags.push(flag.into()),
        Action::ClearFlag(flag) => effects.clear_flags.push(flag.into()),
        Action::Move(it) => {
            let to = ItemHolder::from(&name_player(&it.to)?);
            return step(Step::Move { id: it.id.into(), from: holder, to });
        }
        Action::SetData(it) => return step(Step::SetData(holder, it.id.into(), parse(&it.data)?)),
        Action::Destroy(id) => return step(Step::Destroy(holder, id.into())),
        Action::RequireItem(it) => return step(Step::Require(holder, it.id.into(), it.revision)),
        Action::RequireFlag(flag) => {
            return Ok(BackendStep::RequireFlag(player, flag.into(), true));
        }
        Action::RequireNoFlag(flag) => {
            return Ok(BackendStep::RequireFlag(player, flag.into(), false));
        }
        Action::RequireCount(count) => return Ok(BackendStep::RequireCount(player, stack(count)?)),
        Action::Record(_) => {
            return Err("a record's key names its owner, so leave out the player".into());
        }
    }
    step(Step::Apply(holder, effects.into()))
}

fn read_record(
    PutRecord { key, revision, value }: PutRecord,
    name_player: &mut impl FnMut(&str) -> Result<Name, String>,
) -> Result<BackendStep, String> {
    let key = key.unwrap_or_default();
    let owner = Owner::named(&key.scope, &key.owner).map_err(|it| it.to_string())?;
    // The character's fence keeps a record from outlasting its player's erasure.
    if let Owner::Player(player) = &owner {
        name_player(player)?;
    }
    let value = value.as_deref().map(parse).transpose()?;
    Ok(BackendStep::Record(GameRecordKey::new(owner, &key.name), revision, value))
}

fn stack(ItemCount { item_id, quantity }: ItemCount) -> Result<Stack, String> {
    let quantity = u32::try_from(quantity).ok().filter(|it| *it > 0);
    let fault = || format!("the quantity of {item_id:?} must be 1 to {}", u32::MAX);
    Ok(Stack::new(&item_id, quantity.ok_or_else(fault)?))
}

fn parse(text: &str) -> Result<Value, String> {
    serde_json::from_str(text).map_err(|fault| format!("its data is not JSON: {fault}"))
}
