//! Messages between zones, and between zones and a backend.

use std::cell::Cell;

use zoned_proto::v1::WatchTopicRequest;
use zoned_proto::v1::admin_service_client::AdminServiceClient;

use crate::harness::{Adventurer, Fleet, Redis, eventually, patiently};

#[tokio::test]
async fn zones_on_two_nodes_and_the_backend_hear_each_other() {
    let fleet = Fleet::of_envoys(Redis::start().await, "ab").await;
    let (ann, bob) = (fleet.connect("ann", 0).await, fleet.connect("bob", 1).await);
    let cave = bob.travel().await;
    if fleet.owner(&cave).await == fleet.owner("town").await {
        fleet.swap_node(&cave).await;
    }
    let mut backend = AdminServiceClient::connect(fleet.admin_url()).await.unwrap();
    let request = WatchTopicRequest { topic: "chat".into() };
    let mut watch = backend.watch_topic(request).await.unwrap().into_inner();
    let mut watched = async || {
        let page = patiently("a message", watch.message()).await.unwrap().unwrap();
        Vec::from_iter(page.messages.into_iter().map(|it| (it.zone, it.payload)))
    };
    assert_eq!(watched().await, []);

    bob.say("say", "anyone?").await;
    assert_eq!(watched().await, [(cave.clone(), b"anyone?".into())]);
    fleet.admin(&["publish", "other", "nobody listens"]).await.json();
    fleet.admin(&["publish", "chat", "closing soon"]).await.json();
    assert_eq!(watched().await, [(String::new(), b"closing soon".into())]);
    for player in [&ann, &bob] {
        assert_eq!(player.read("said").await, format!("{cave}: anyone?"));
        assert_eq!(player.read("said").await, "backend: closing soon");
    }

    let long = "x".repeat(4097);
    fleet.admin(&["publish", "chat", &long]).await.assert_fails(1, "at most 4096 bytes, not 4097");
    assert!(!fleet.traces_of("closing soon").await.is_empty());
    eventually(async || fleet.traces_of("closing soon").await, Vec::is_empty).await;
}

#[tokio::test]
async fn zones_that_move_hear_every_message_once() {
    let fleet = Fleet::of_envoys(Redis::start().await, "ab").await;
    let (ann, bob) = (fleet.connect("ann", 0).await, fleet.connect("bob", 1).await);
    let cave = bob.travel().await;
    let is_done = Cell::new(false);
    let chatting = async {
        let (mut sent, mut heard) = (0, 0);
        let mut ann_hears_up_to = async |end| {
            while heard < end {
                assert_eq!(ann.read("said").await, format!("{cave}: {heard}"));
                heard += 1;
            }
        };
        while !is_done.get() {
            bob.say("say", &sent.to_string()).await;
            assert_eq!(bob.read("said").await, format!("{cave}: {sent}"));
            sent += 1;
            // Bob talks on while her zone moves, but her client keeps only so many messages.
            ann_hears_up_to(sent - 100).await;
        }
        ann_hears_up_to(sent).await;
    };
    let moving = async {
        for zone in ["town", &cave].repeat(5) {
            fleet.swap_node(zone).await;
        }
        is_done.set(true);
    };
    tokio::join!(chatting, moving);
}
