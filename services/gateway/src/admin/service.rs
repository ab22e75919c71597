//! The table of calls, and the part that carries out each.

use std::convert::Infallible;
use std::sync::Arc;

use futures_util::stream::BoxStream;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tonic::{Request, Response, Status};
use zoned_credentials::Require;
use zoned_ports::Peer;
use zoned_proto::v1::admin_service_server::AdminService;
use zoned_proto::v1::*;
use zoned_store::Store;
use zoned_telemetry::metrics;

use super::audit::{AuditedCall, Effect};
use super::feed::Feed;
use super::hosting::Hosting;
use super::items::Inventories;
use super::listings::Listings;
use super::maps::Maps;
use super::nodes::Nodes;
use super::objects::Objects;
use super::parties::Parties;
use super::players::Players;
use super::recording::{self, Recordings};
use super::reload::Reloads;
use super::requests::AdminRequests;
use super::topics::{self, Topics};
use super::transactions::Transactions;
use crate::live_world::LiveWorld;
use crate::proto_json;
use crate::router::Router;

/// It has room for a transaction that writes several of the largest records.
pub(super) const MAX_REQUEST_BYTES: usize = 1 << 20;

/// The parts that carry out admin calls.
pub(crate) struct Admin {
    feed: Feed,
    hosting: Hosting,
    inventories: Inventories,
    listings: Listings,
    maps: Maps,
    objects: Objects,
    parties: Parties,
    players: Players,
    recordings: Recordings,
    reloads: Reloads,
    topics: Topics,
    transactions: Transactions,
}

/// The admin API as it is served, behind its token.
#[derive(Clone)]
pub(super) struct Service {
    admin: Arc<Admin>,
    token: Require,
}

impl Admin {
    pub(crate) fn new(router: &Arc<Router>, world: &Arc<LiveWorld>, store: &Arc<Store>) -> Self {
        let nodes = Nodes::new(router.clone(), world.clone(), store.clone());
        let requests = AdminRequests::new(nodes.clone(), store.clone());
        Self {
            feed: Feed::new(store.clone()),
            hosting: Hosting::new(nodes.clone(), world.clone(), store.clone()),
            inventories: Inventories::new(requests.clone(), store.clone()),
            listings: Listings::new(nodes.clone(), store.clone()),
            maps: Maps::new(world.clone()),
            objects: Objects::new(requests.clone(), world.clone(), store.clone()),
            parties: Parties::new(store.clone()),
            players: Players::new(nodes.clone(), requests, world.clone(), store.clone()),
            recordings: Recordings::new(nodes.clone()),
            transactions: Transactions::new(nodes.clone(), store.clone()),
            reloads: Reloads::new(nodes, world.clone(), store.clone()),
            topics: Topics::new(store.clone()),
        }
    }

    /// Passes topics' messages on to those who watch them.
    pub(crate) async fn relay_topics(&self) -> Infallible {
        self.topics.relay().await
    }

    /// Reloads the world whenever one of its files has been saved.
    pub(crate) async fn reload_on_save(&self) -> Infallible {
        self.reloads.reload_on_save().await
    }

    /// Reloads the world whenever `changed` is notified.
    pub(crate) async fn reload_on_signal(&self, changed: &tokio::sync::Notify) -> Infallible {
        self.reloads.reload_on_signal(changed).await
    }
}

impl Service {
    pub(super) fn new(admin: Arc<Admin>, token: Require) -> Self {
        Self { admin, token }
    }

    pub(super) fn admit(&self, request: &Request<()>) -> Result<(), Status> {
        self.token.check(request.metadata()).inspect_err(|status| {
            metrics::get().refuse("admin_token");
            let peer = request.extensions().get().map(Peer::address);
            tracing::warn!(
                peer = peer.map(tracing::field::display),
                "an admin call was refused: {}",
                status.message()
            );
        })
    }
}

type Answer<T> = Result<Response<T>, Status>;

/// Serves each call over gRPC and as JSON, with its span, its count and any audit line.
macro_rules! calls {
    ($($effect:ident $name:literal $part:ident.$method:ident($request:ty) -> $response:ty;)*) => {
        #[tonic::async_trait]
        impl AdminService for Service {
            $(async fn $method(&self, request: Request<$request>) -> Answer<$response> {
                let audited = AuditedCall::start($name, Effect::$effect, &request);
                let call = self.admin.$part.$method(request.into_inner());
                audited.run(call).await.map(Response::new)
            })*

            type RecordZoneStream = recording::Parts;

            async fn record_zone(
                &self,
                request: Request<RecordZoneRequest>,
            ) -> Answer<Self::RecordZoneStream> {
                let audited = AuditedCall::start("RecordZone", Effect::Changes, &request);
                let call = self.admin.recordings.record_zone(request.into_inner());
                audited.run(call).await.map(Response::new)
            }

            type WatchFeedStream = BoxStream<'static, Result<WatchFeedResponse, Status>>;

            async fn watch_feed(
                &self,
                request: Request<WatchFeedRequest>,
            ) -> Answer<Self::WatchFeedStream> {
                let audited = AuditedCall::start("WatchFeed", Effect::Reads, &request);
                let call = self.admin.feed.watch_feed(request.into_inner());
                audited.run(call).await.map(Response::new)
            }

            type WatchTopicStream = topics::Messages;

            async fn watch_topic(
                &self,
                request: Request<WatchTopicRequest>,
            ) -> Answer<Self::WatchTopicStream> {
                let audited = AuditedCall::start("WatchTopic", Effect::Reads, &request);
                let call = self.admin.topics.watch_topic(request.into_inner());
                audited.run(call).await.map(Response::new)
            }
        }

        impl Service {
            pub(super) async fn call_with_json(
                &self,
                name: &str,
                request: Request<&[u8]>,
            ) -> Result<String, Status> {
                Err(Status::unimplemented(match name {
                    $($name => {
                        let request = read_json(stringify!($request), request)?;
                        return written(self.$method(request).await?);
                    })*
                    "RecordZone" | "WatchTopic" => format!("{name} needs gRPC"),
                    "WatchFeed" => "WatchFeed needs gRPC; call ReadFeed".into(),
                    _ => zoned_content::unknown("call", name, [$($name),*]),
                }))
            }
        }
    };
}

calls! {
    Reads "ListNodes" listings.list_nodes(ListNodesRequest) -> ListNodesResponse;
    Reads "GetNode" listings.get_node(GetNodeRequest) -> GetNodeResponse;
    Changes "DrainNode" hosting.drain_node(DrainNodeRequest) -> DrainNodeResponse;
    Reads "ListZones" listings.list_zones(ListZonesRequest) -> ListZonesResponse;
    Reads "GetZone" listings.get_zone(GetZoneRequest) -> GetZoneResponse;
    Reads "GetMap" maps.get_map(GetMapRequest) -> GetMapResponse;
    Changes "MoveZone" hosting.move_zone(MoveZoneRequest) -> MoveZoneResponse;
    Changes "CreateInstance" hosting.create_instance(CreateInstanceRequest)
        -> CreateInstanceResponse;
    Changes "ReleaseInstance" hosting.release_instance(ReleaseInstanceRequest)
        -> ReleaseInstanceResponse;
    Changes "Reload" reloads.reload(ReloadRequest) -> ReloadResponse;
    Reads "ListObjects" objects.list_objects(ListObjectsRequest) -> ListObjectsResponse;
    Reads "GetObject" objects.get_object(GetObjectRequest) -> GetObjectResponse;
    Changes "ResetZone" objects.reset_zone(ResetZoneRequest) -> ResetZoneResponse;
    Changes "ApplyVerb" objects.apply_verb(ApplyVerbRequest) -> ApplyVerbResponse;
    Changes "SetValue" objects.set_value(SetValueRequest) -> SetValueResponse;
    Changes "StampClock" objects.stamp_clock(StampClockRequest) -> StampClockResponse;
    Changes "SwitchWorldState" objects.switch_world_state(SwitchWorldStateRequest)
        -> SwitchWorldStateResponse;
    Reads "ListPlayers" players.list_players(ListPlayersRequest) -> ListPlayersResponse;
    Reads "GetPlayer" players.get_player(GetPlayerRequest) -> GetPlayerResponse;
    Changes "SetParty" parties.set_party(SetPartyRequest) -> SetPartyResponse;
    Changes "AddToParty" parties.add_to_party(AddToPartyRequest) -> AddToPartyResponse;
    Changes "RemoveFromParty" parties.remove_from_party(RemoveFromPartyRequest)
        -> RemoveFromPartyResponse;
    Changes "InviteToParty" parties.invite_to_party(InviteToPartyRequest) -> InviteToPartyResponse;
    Changes "AcceptInvitation" parties.accept_invitation(AcceptInvitationRequest)
        -> AcceptInvitationResponse;
    Changes "GrantItems" inventories.grant_items(GrantItemsRequest) -> GrantItemsResponse;
    Changes "TakeItems" inventories.take_items(TakeItemsRequest) -> TakeItemsResponse;
    Changes "ShiftPlayer" players.shift_player(ShiftPlayerRequest) -> ShiftPlayerResponse;
    Changes "TeleportPlayer" players.teleport_player(TeleportPlayerRequest)
        -> TeleportPlayerResponse;
    Changes "KickPlayer" players.kick_player(KickPlayerRequest) -> KickPlayerResponse;
    Changes "ErasePlayer" players.erase_player(ErasePlayerRequest) -> ErasePlayerResponse;
    Reads "ListGrants" inventories.list_grants(ListGrantsRequest) -> ListGrantsResponse;
    Changes "Transact" transactions.transact(TransactRequest) -> TransactResponse;
    Reads "GetGameRecord" transactions.get_game_record(GetGameRecordRequest)
        -> GetGameRecordResponse;
    Reads "TraceItem" feed.trace_item(TraceItemRequest) -> TraceItemResponse;
    Reads "ReadFeed" feed.read_feed(ReadFeedRequest) -> ReadFeedResponse;
    Changes "Publish" topics.publish(PublishRequest) -> PublishResponse;
}

/// Reads a body that holds the message `name`.
fn read_json<T: DeserializeOwned>(
    name: &str,
    request: Request<&[u8]>,
) -> Result<Request<T>, Status> {
    let body = if request.get_ref().is_empty() { b"{}" } else { *request.get_ref() };
    let message = proto_json::read(name, body)
        .map_err(|error| Status::invalid_argument(error.to_string()))?;
    Ok(request.map(|_| message))
}

fn written(response: Response<impl Serialize>) -> Result<String, Status> {
    serde_json::to_string(response.get_ref()).map_err(|error| Status::internal(error.to_string()))
}
