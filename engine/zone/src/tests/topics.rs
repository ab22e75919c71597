//! Topics, as one zone sees them.

use super::rig::{smoke, test_zone};
use crate::*;

struct Crier;

impl Game for Crier {
    fn topic_message(&mut self, scene: &mut Scene, message: &TopicMessage) {
        scene.broadcast(message.zone.as_deref().unwrap_or("backend"), &message.payload).unwrap();
    }
}

fn town() -> TestZone {
    let mut town = test_zone(smoke(), || Box::new(Crier));
    town.join("ann");
    town
}

#[test]
fn a_zone_hears_a_topic_only_while_it_subscribes() {
    let mut town = town();
    let round = |town: &mut TestZone, text: &str| {
        town.publish("news", text.as_bytes());
        town.scene().publish("news", text.as_bytes()).unwrap();
        town.advance_ms(200);
    };
    round(&mut town, "early");
    town.scene().subscribe("news").unwrap();
    round(&mut town, "now");
    town.scene().unsubscribe("news");
    round(&mut town, "late");
    assert_eq!(town.messages("ann"), [("backend", &b"now"[..]), ("town", b"now")]);
    assert_eq!(town.published().len(), 3);
}

#[test]
fn a_topic_beyond_a_limit_is_refused_by_its_name() {
    let mut town = town();
    let why = |result: Result<(), SceneError>| result.unwrap_err().to_string();
    assert_eq!(why(town.scene().subscribe("")), "a topic's name is empty");
    let error = why(town.scene().publish("news", &[0; 4097]));
    assert_eq!(error, "a topic's message has at most 4096 bytes, not 4097");

    (0..1024).for_each(|it| town.scene().subscribe(&it.to_string()).unwrap());
    assert_eq!(why(town.scene().subscribe("more")), "a zone listens to at most 1024 topics");
    for _ in 0..2 {
        (0..256).for_each(|_| town.scene().publish("news", b"").unwrap());
        let error = why(town.scene().publish("news", b""));
        assert_eq!(error, "a zone publishes at most 256 messages in a tick");
        town.step();
    }
}
