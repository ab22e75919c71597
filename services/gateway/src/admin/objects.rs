//! The calls that read objects from the store, and change them through their zone.

use std::sync::{Arc, Weak};
use std::time::SystemTime;

use parking_lot::Mutex;
use tonic::Status;
use zoned_content::{Map, Placement, World, unknown};
use zoned_ids::Name;
use zoned_objects::{Owner, Record, Scope};
use zoned_proto::MAX_PAYLOAD_BYTES;
use zoned_proto::v1::order_request::object::Change;
use zoned_proto::v1::order_request::{self, Order};
use zoned_proto::v1::order_response::Outcome;
use zoned_proto::v1::*;
use zoned_store::value::decode;
use zoned_store::{RecordGroup, Route, Store, ValueKey, VersionedValue, is_instance, parties};

use super::characters;
use super::maps::{self, point};
use super::paging::Page;
use super::requests::AdminRequests;
use super::status::{check_world_state, not_found, unavailable};
use crate::live_world::LiveWorld;

/// The end of the year 9999. A later stamp is in the wrong unit.
const MAX_STAMP_MS: u64 = 253_402_300_800_000;

/// What the three calls that change one object have in common.
struct Target {
    zone: String,
    placement: String,
    player: String,
    request_id: String,
}

pub(super) struct Objects {
    requests: AdminRequests,
    world: Arc<LiveWorld>,
    store: Arc<Store>,
    /// Of the map that was listed last, so that a long list is sorted once and not for each page.
    last_order: Mutex<Option<SortedMap>>,
}

/// The indices of a map's placements, in the order of their ids.
struct SortedMap {
    world: Weak<World>,
    map: Name,
    indices: Arc<[usize]>,
}

impl Objects {
    pub(super) fn new(requests: AdminRequests, world: Arc<LiveWorld>, store: Arc<Store>) -> Self {
        Self { requests, world, store, last_order: Mutex::default() }
    }

    pub(super) async fn list_objects(
        &self,
        request: ListObjectsRequest,
    ) -> Result<ListObjectsResponse, Status> {
        let page = Page::of("objects", request.page_size, &request.page_token)?;
        let world = self.world.get();
        let map = world.map_of(&request.zone).map_err(not_found)?;
        let all = maps::placements(&world, map);
        let order = self.order_of(&world, map);
        let first = order.partition_point(|it| *all[*it].id <= *page.after);
        let mut placements =
            Vec::from_iter(order[first..].iter().take(page.size + 1).map(|it| &all[*it]));
        let next_page_token = page.cut(&mut placements, |it| &it.id);
        let objects =
            self.read_objects(&request.zone, (&world, map), &request.player, &placements).await?;
        Ok(ListObjectsResponse { objects, next_page_token })
    }

    pub(super) async fn get_object(
        &self,
        request: GetObjectRequest,
    ) -> Result<GetObjectResponse, Status> {
        let world = self.world.get();
        let (map, placement) = find(&world, &request.zone, &request.placement)?;
        let object = self
            .read_objects(&request.zone, (&world, map), &request.player, &[placement])
            .await?
            .pop();
        Ok(GetObjectResponse { object })
    }

    pub(super) async fn reset_zone(
        &self,
        request: ResetZoneRequest,
    ) -> Result<ResetZoneResponse, Status> {
        let ResetZoneRequest { zone, request_id, mut scopes } = request;
        if let Some(name) = scopes.iter().find(|name| Scope::named(name).is_none()) {
            return Err(Status::invalid_argument(unknown(
                "scope",
                name,
                Scope::NAMED.map(|(name, _)| name),
            )));
        }
        if scopes.is_empty() {
            scopes.push("per_instance".into());
        }
        match self
            .requests
            .send_to_zone(&zone, "", &request_id, Order::Reset(order_request::Reset { scopes }))
            .await?
        {
            Some(Outcome::Reset(reset)) => Ok(ResetZoneResponse { reset }),
            _ => Err(misfit()),
        }
    }

    pub(super) async fn apply_verb(
        &self,
        request: ApplyVerbRequest,
    ) -> Result<ApplyVerbResponse, Status> {
        let ApplyVerbRequest { zone, placement, player, request_id, verb, payload } = request;
        if payload.len() > MAX_PAYLOAD_BYTES {
            return Err(Status::invalid_argument(format!(
                "a payload is at most {MAX_PAYLOAD_BYTES} bytes"
            )));
        }
        let target = Target { zone, placement, player, request_id };
        let Interacted { state, value, revision } =
            self.change(target, Change::Verb(verb), payload).await?;
        Ok(ApplyVerbResponse { state, value, revision })
    }

    pub(super) async fn set_value(
        &self,
        request: SetValueRequest,
    ) -> Result<SetValueResponse, Status> {
        let SetValueRequest { zone, placement, player, request_id, value } = request;
        let target = Target { zone, placement, player, request_id };
        let Interacted { state, value, revision } =
            self.change(target, Change::Value(value), Vec::new()).await?;
        Ok(SetValueResponse { state, value, revision })
    }

    pub(super) async fn stamp_clock(
        &self,
        request: StampClockRequest,
    ) -> Result<StampClockResponse, Status> {
        let StampClockRequest { zone, placement, player, request_id, at_ms } = request;
        if at_ms.is_some_and(|it| it > MAX_STAMP_MS) {
            return Err(Status::invalid_argument(
                "the time is beyond the year 9999; give Unix milliseconds",
            ));
        }
        let target = Target { zone, placement, player, request_id };
        let change = at_ms.map_or(Change::StampNow(true), Change::StampMs);
        let Interacted { state, value, revision } = self.change(target, change, Vec::new()).await?;
        Ok(StampClockResponse { state, value, revision })
    }

    pub(super) async fn switch_world_state(
        &self,
        request: SwitchWorldStateRequest,
    ) -> Result<SwitchWorldStateResponse, Status> {
        let SwitchWorldStateRequest { zone, world_state, request_id } = request;
        check_world_state(&self.world.get(), &world_state)?;
        self.requests.send_to_zone(&zone, "", &request_id, Order::WorldState(world_state)).await?;
        Ok(SwitchWorldStateResponse {})
    }

    fn order_of(&self, world: &Arc<World>, map: &Map) -> Arc<[usize]> {
        let mut last = self.last_order.lock();
        last.take_if(|it| it.world.as_ptr() != Arc::as_ptr(world) || it.map != map.id);
        let sorted = last.get_or_insert_with(|| {
            let placements = maps::placements(world, map);
            let mut indices = Vec::from_iter(0..placements.len());
            indices.sort_by_key(|it| &placements[*it].id);
            SortedMap { world: Arc::downgrade(world), map: map.id.clone(), indices: indices.into() }
        });
        sorted.indices.clone()
    }

    async fn change(
        &self,
        target: Target,
        change: Change,
        payload: Vec<u8>,
    ) -> Result<Interacted, Status> {
        let Target { zone, placement, player, request_id } = target;
        let world = self.world.get();
        let scope = world.definitions[&find(&world, &zone, &placement)?.1.definition].scope;
        if player.is_empty() && matches!(scope, Scope::PerPlayer | Scope::PerParty) {
            return Err(Status::invalid_argument(format!(
                "{placement:?} is {}, so name a player",
                scope_name(scope)
            )));
        }
        let order =
            Order::Object(order_request::Object { placement, change: Some(change), payload });
        match self.requests.send_to_zone(&zone, &player, &request_id, order).await? {
            Some(Outcome::Interacted(it)) => Ok(it),
            _ => Err(misfit()),
        }
    }

    async fn read_objects(
        &self,
        zone: &str,
        (world, map): (&World, &Map),
        player: &str,
        placements: &[&Placement],
    ) -> Result<Vec<ObjectSummary>, Status> {
        if is_instance(zone) && self.store.route(zone).await.map_err(unavailable)? == Route::Gone {
            return Err(Status::not_found(format!("there is no instance {zone:?}")));
        }
        // No player has the empty name, so nothing is stored under it.
        let (name, mut party) = (Name::from(player), None);
        if !player.is_empty() {
            characters::find(&self.store, player).await?;
            party =
                parties::of(&self.store, player).await.map_err(unavailable)?.party.map(Name::from);
        }
        let names = world.stored_names(&map.id);
        let key = |placement: &&Placement| {
            let owner = match world.definitions[&placement.definition].scope {
                Scope::PerPlayer => Owner::Player(name.clone()),
                Scope::PerParty => Owner::party_of(&name, party.as_ref()),
                Scope::Global => Owner::Global,
                _ => Owner::Instance(zone.into()),
            };
            let (kind, owner) = names.owner(&owner);
            ValueKey {
                group: RecordGroup {
                    kind: kind.into(),
                    owner: owner.into(),
                    map: names.map().into(),
                },
                name: names.placement(&placement.id).into(),
            }
        };
        let values = self
            .store
            .read(&Vec::from_iter(placements.iter().map(key)))
            .await
            .map_err(unavailable)?;
        let now_ms = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
        placements
            .iter()
            .zip(values)
            .map(|(placement, value)| Self::describe_object(world, placement, &value, now_ms))
            .collect()
    }

    fn describe_object(
        world: &World,
        placement: &Placement,
        versioned: &VersionedValue,
        now_ms: u64,
    ) -> Result<ObjectSummary, Status> {
        let definition = &world.definitions[&placement.definition];
        let unreadable =
            |fault| Status::data_loss(format!("the record of {:?} {fault}", placement.id));
        let stored: Record = if versioned.revision == 0 {
            definition.initial_record()
        } else {
            decode(&versioned.value).map_err(unreadable)?
        };
        let record = definition.respawned(&stored, now_ms).unwrap_or(stored);
        Ok(ObjectSummary {
            placement: placement.id.to_string(),
            definition: definition.id.to_string(),
            scope: scope_name(definition.scope).into(),
            state: record.state.to_string(),
            value: record.value,
            revision: versioned.revision,
            present: definition.state_of(&record).is_none_or(|it| it.present),
            at: point(
                placement
                    .path
                    .as_ref()
                    .map_or(placement.at, |path| path.position(record.stamp_ms, now_ms)),
            ),
            stamp_ms: record.stamp_ms,
            respawn_at_ms: record.respawn_at_ms,
            cooldown_until_ms: record.cooldown_until_ms.filter(|it| *it > now_ms),
        })
    }
}

fn scope_name(scope: Scope) -> &'static str {
    Scope::NAMED.into_iter().find(|(_, it)| *it == scope).map_or("", |(name, _)| name)
}

fn misfit() -> Status {
    Status::internal("the node's answer does not fit the call")
}

fn find<'a>(
    world: &'a World,
    zone: &str,
    placement: &str,
) -> Result<(&'a Map, &'a Placement), Status> {
    let map = world.map_of(zone).map_err(not_found)?;
    let placements = maps::placements(world, map);
    let missing =
        || Status::not_found(unknown("object", placement, placements.iter().map(|it| &*it.id)));
    Ok((map, placements.iter().find(|it| *it.id == *placement).ok_or_else(missing)?))
}
