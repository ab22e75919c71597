//! Topics.

use std::sync::Arc;

use crate::Store;
use crate::rules::topic_logs::Expiry;
use crate::topics::{Listener, Message, Topics, publish};

async fn send(store: &Store, topic: &str, texts: &str) {
    let message = |it| Message { topic: topic.into(), zone: None, payload: vec![it].into() };
    publish(store, &Vec::from_iter(texts.bytes().map(message))).await.expect("the store is there");
}

async fn hear(listener: &mut Listener, count: usize) -> String {
    let mut heard = String::new();
    while heard.len() < count {
        heard.extend(listener.next().await.iter().map(|it| char::from(it.payload[0])));
    }
    heard
}

pub(super) async fn a_listener_goes_on_from_another_until_messages_expire(store: Arc<Store>) {
    let topics = Topics::new(store.clone());
    let checking = async {
        send(&store, "chat", "a").await;
        let mut first = topics.listen("chat", None).await.unwrap();
        // Some of these share its log.
        for other in 0..64 {
            send(&store, &other.to_string(), "x").await;
        }
        send(&store, "chat", "bc").await;
        assert_eq!(hear(&mut first, 2).await, "bc");
        let position = Some(first.position());
        drop(first);

        send(&store, "chat", "d").await;
        assert_eq!(hear(&mut topics.listen("chat", position).await.unwrap(), 1).await, "d");
        let mut expiry = Expiry::default();
        for _ in 0..5 {
            expiry.take_round(&store.world).await.unwrap();
        }
        let mut witness = topics.listen("chat", None).await.unwrap();
        send(&store, "chat", "e").await;
        assert_eq!(hear(&mut witness, 1).await, "e");
        assert_eq!(hear(&mut topics.listen("chat", position).await.unwrap(), 1).await, "e");
    };
    tokio::select! {
        () = checking => {}
        never = topics.relay() => match never {},
    }
}
