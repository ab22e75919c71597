//! What all admin calls have in common: the token, pages, codes and the audit log.

use serde_json::{Value, json};
use tonic::transport::Channel;
use tonic::{Code, Request};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;

use crate::harness::{
    Adventurer, Deployment, Fleet, Redis, SECRETS, Shape, Wire, call, dungeons, eventually, http,
};

fn methods(proto: &str) -> impl Iterator<Item = &str> {
    proto.lines().filter_map(|line| line.trim().strip_prefix("rpc ")?.split('(').next())
}

async fn channel(address: &str) -> Channel {
    Channel::from_shared(Wire::Grpc.url(address)).unwrap().connect().await.unwrap()
}

/// How a call with an empty message ends.
async fn code(channel: &Channel, path: &str, secret: Option<&str>) -> Code {
    let (mut client, mut request) = (tonic::client::Grpc::new(channel.clone()), Request::new(()));
    if let Some(secret) = secret {
        request.metadata_mut().insert("authorization", format!("Bearer {secret}").parse().unwrap());
    }
    client.ready().await.unwrap();
    let answer = client
        .server_streaming::<(), (), _>(
            request,
            path.parse().unwrap(),
            tonic_prost::ProstCodec::default(),
        )
        .await;
    answer.map_or_else(|status| status.code(), |_| Code::Ok)
}

#[tokio::test]
async fn every_admin_and_internal_call_needs_its_own_credential_and_health_none() {
    let mut world = Deployment::start(Shape::Cluster).await;
    let (admin_proto, node_proto) = (
        include_str!("../../proto/zoned/v1/admin.proto"),
        include_str!("../../proto/zoned/v1/node.proto"),
    );
    let reflection = ["v1", "v1alpha"]
        .map(|it| format!("/grpc.reflection.{it}.ServerReflection/ServerReflectionInfo"));
    let admin_paths =
        methods(admin_proto).map(|it| format!("/zoned.v1.AdminService/{it}")).chain(reflection);
    let node_paths = methods(node_proto).map(|it| format!("/zoned.v1.NodeService/{it}"));
    let (admin, node) =
        (channel(&world.admin_address).await, channel(&world.cluster().node_address).await);
    let player_token = Deployment::token("ann").await;

    let (admin_token, cluster_secret) = (SECRETS[1].1, SECRETS[2].1);
    let calls = admin_paths
        .map(|it| (&admin, it, admin_token, cluster_secret))
        .chain(node_paths.map(|it| (&node, it, cluster_secret, admin_token)));
    let calls = Vec::from_iter(calls);
    assert!(calls.len() > 35);
    for (channel, path, right, other) in calls {
        for wrong in [None, Some(other), Some(&player_token)] {
            assert_eq!(code(channel, &path, wrong).await, Code::Unauthenticated, "{path}");
        }
        let code = code(channel, &path, Some(right)).await;
        assert!(
            ![Code::Unauthenticated, Code::Unimplemented, Code::Internal].contains(&code),
            "{path}: {code:?}"
        );
    }
    for method in methods(admin_proto) {
        let head =
            [&*format!("POST /zoned.v1.AdminService/{method}"), "content-type: application/json"];
        assert_eq!(http(&world.admin_address, &head, "{}").await.0, 401);
        assert!(
            include_str!("../../docs/admin.md").contains(&format!("`{method}`")),
            "{method} is not in the manual"
        );
    }

    for (channel, service) in [
        (admin, "zoned.v1.AdminService"),
        (node, "zoned.v1.NodeService"),
        (channel(&world.players_address).await, ""),
    ] {
        let answer =
            HealthClient::new(channel).check(HealthCheckRequest { service: service.into() }).await;
        assert_eq!(answer.unwrap().get_ref().status(), ServingStatus::Serving);
    }
}

#[tokio::test]
async fn pages_of_any_size_add_up_to_the_list() {
    let fleet = Fleet::start("", "abc").await;
    let mut players = Vec::new();
    for name in ["eve", "ann", "dan", "bob", "cat"] {
        players.push(fleet.connect(name, players.len() % 2).await);
    }
    for player in &players[..3] {
        player.travel().await;
        players[0].loot("mine").await;
    }

    let address = &fleet.gateways[0].admin_address;
    for (method, list, mut request, key, length) in [
        ("ListNodes", "nodes", json!({}), "node", 3),
        ("ListZones", "zones", json!({}), "zone", 4),
        ("ListPlayers", "players", json!({}), "player", 5),
        ("ListPlayers", "players", json!({"zone": "town"}), "player", 2),
        ("ListObjects", "objects", json!({"zone": "town"}), "placement", 13),
        ("ListGrants", "entries", json!({"player": "eve"}), "atMs", 3),
    ] {
        let keys = |page: &Value| {
            Vec::from_iter(
                page[list]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|it| it[key].as_str().unwrap().to_owned()),
            )
        };
        let whole = eventually(
            async || keys(&call(address, method, request.clone()).await.1),
            |it| it.len() == length,
        )
        .await;
        assert!(
            if method == "ListGrants" { whole.iter().rev().is_sorted() } else { whole.is_sorted() },
            "{whole:?}"
        );
        for size in [1, 2, length] {
            let mut pages = Vec::new();
            (request["pageSize"], request["pageToken"]) = (json!(size), json!(""));
            while pages.is_empty() || request["pageToken"] != "" {
                let (_, page) = call(address, method, request.clone()).await;
                pages.push(keys(&page));
                request["pageToken"] = page["nextPageToken"].clone();
            }
            assert_eq!(pages, Vec::from_iter(whole.chunks(size)), "{method}");
        }
    }
}

#[tokio::test]
async fn a_fault_has_its_code_and_names_its_cause() {
    let fleet = Fleet::start("", "a").await;
    fleet.connect("ann", 0).await.leave().await;
    let ore = |quantity: u64| json!([{"itemId": "ore", "quantity": quantity}]);
    for (method, request, code, cause) in [
        ("GetNode", json!({"node": "z"}), "not_found", "unknown node"),
        ("GetZone", json!({"zone": "twon"}), "not_found", "did you mean \"town\""),
        ("GetZone", json!({"zome": "town"}), "invalid_argument", "unknown field `zome`"),
        ("GetZon", json!({}), "unimplemented", "did you mean \"GetZone\""),
        ("ListZones", json!({"pageToken": "nodes/a"}), "invalid_argument", "page token"),
        ("ListObjects", json!({"zone": "cave:1"}), "not_found", "no instance"),
        ("ListObjects", json!({"zone": "town", "player": "zed"}), "not_found", "no player"),
        (
            "ApplyVerb",
            json!({"zone": "town", "placement": "mien"}),
            "not_found",
            "did you mean \"mine\"",
        ),
        (
            "ApplyVerb",
            json!({"zone": "town", "placement": "mine"}),
            "invalid_argument",
            "name a player",
        ),
        (
            "ApplyVerb",
            json!({"zone": "hut", "placement": "mine", "player": "ann"}),
            "failed_precondition",
            "is not in \"hut\"",
        ),
        (
            "ApplyVerb",
            json!({"zone": "town", "placement": "clock", "verb": "eat"}),
            "failed_precondition",
            "no_transition",
        ),
        (
            "StampClock",
            json!({"zone": "town", "placement": "well"}),
            "invalid_argument",
            "not_a_clock",
        ),
        (
            "SwitchWorldState",
            json!({"zone": "town", "worldState": "night"}),
            "invalid_argument",
            "unknown world state",
        ),
        (
            "GrantItems",
            json!({"player": "ann", "items": ore(1)}),
            "invalid_argument",
            "the request id is empty",
        ),
        (
            "GrantItems",
            json!({"player": "ann", "items": ore(1 << 32), "requestId": "1"}),
            "invalid_argument",
            "quantity",
        ),
        (
            "GrantItems",
            json!({"player": "ann", "requestId": "1"}),
            "invalid_argument",
            "1 to 64 items",
        ),
        (
            "GrantItems",
            json!({"player": "zed", "items": ore(1), "requestId": "1"}),
            "not_found",
            "no player",
        ),
        (
            "TakeItems",
            json!({"player": "ann", "items": ore(1), "requestId": "1"}),
            "failed_precondition",
            "has 0 of \"ore\", not 1",
        ),
        (
            "TeleportPlayer",
            json!({"player": "ann", "zone": "hut", "at": {"x": 31}}),
            "invalid_argument",
            "outside",
        ),
        ("TeleportPlayer", json!({"player": "ann", "zone": "cave:1"}), "not_found", "unknown_zone"),
        (
            "KickPlayer",
            json!({"player": "ann", "message": "x".repeat(513)}),
            "invalid_argument",
            "512 bytes",
        ),
        ("MoveZone", json!({"zone": "town", "node": "z"}), "not_found", "unknown node"),
        ("ReadFeed", json!({"after": 9}), "out_of_range", "has no entry 9"),
    ] {
        let (status, answer) = call(&fleet.gateways[0].admin_address, method, request).await;
        assert!(
            status >= 400
                && answer["code"] == code
                && answer["message"].as_str().unwrap().contains(cause),
            "{method}: {answer}"
        );
    }
}

#[tokio::test]
async fn every_change_is_audited_whatever_the_log_filter() {
    let mut fleet = Fleet::new(dungeons("", &Value::Null), Redis::start().await);
    fleet.set("ZONED_LOG", "off").set("ZONED_LOG_FORMAT", "json").launch("a", 1).await;
    fleet.admin(&["zones"]).await.json();
    fleet.admin(&["party", "set", "red", "ann", "--operator", "dana"]).await.json();
    fleet.admin(&["kick", "zed", "--operator", "lee"]).await.assert_fails(1, "no player");

    let log =
        eventually(async || fleet.gateways[0].server.log(), |it| it.contains("KickPlayer")).await;
    let lines = Vec::from_iter(log.lines().map(|it| serde_json::from_str::<Value>(it).unwrap()));
    let told =
        |it: &Value| json!([it["target"], it["method"], it["operator"], it["code"], it["request"]]);
    assert_eq!(
        Vec::from_iter(lines.iter().map(told)),
        [
            json!(["audit", "SetParty", "dana", "ok", r#"{"party":"red","members":["ann"]}"#]),
            json!(["audit", "KickPlayer", "lee", "not_found", r#"{"player":"zed","message":""}"#]),
        ]
    );
    assert!(lines[0]["peer"].as_str().unwrap().starts_with("127.0.0.1:"));
}
