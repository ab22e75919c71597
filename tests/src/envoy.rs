//! A game that reaches outside its zone, and tells its players all that it hears.

use std::time::Duration;

use zoned::{
    App, Game, Grant, Json, PlayerId, Saved, Scene, Service, ServiceAnswer, ServiceCall,
    ServiceError, TopicMessage,
};

#[derive(Default)]
struct Envoy {
    /// Once a player has asked, each tick announces and sends the next number.
    count: Option<u32>,
}

pub(crate) fn app() -> App {
    let shop = Service::new(|call| async move {
        match call.request.as_str() {
            Some("never") => std::future::pending().await,
            Some("fail") => Err("sold out".into()),
            Some("panic") => panic!("the till is stuck"),
            Some("huge") => Ok("x".repeat(100_000).into()),
            _ => Ok(call.request),
        }
    });
    App::new(|_| Envoy::default())
        .service("shop", shop.clone().timeout(Duration::from_secs(600)).max_in_flight(2))
        .service("market", shop.clone().timeout(Duration::from_secs(600)))
        .service("stall", shop.timeout(Duration::from_millis(50)))
}

fn tell(scene: &mut Scene, player: PlayerId, kind: &str, text: &str) {
    scene.send(player, kind, text.as_bytes()).expect("the player is here");
}

impl Game for Envoy {
    fn started(&mut self, scene: &mut Scene, saved: Option<&Saved>) {
        self.count = saved.and_then(|it| it.read().expect("a count was saved"));
        scene.subscribe("chat").expect("the name is fit");
    }

    fn save(&self, _: &Scene) -> Option<Saved> {
        Some(Saved::of(&self.count))
    }

    fn joined(&mut self, scene: &mut Scene, player: PlayerId) {
        let avatar = scene.player(player).expect("the player is here");
        let rank = avatar.claim("rank").unwrap_or(&Json::Null);
        let text = format!("{} of rank {rank} in {}", avatar.display_name(), scene.name());
        tell(scene, player, "welcome", &text);
    }

    fn leaving(&mut self, scene: &mut Scene, _: PlayerId) {
        scene.announce("farewell");
    }

    fn tick(&mut self, scene: &mut Scene) {
        if let Some(count) = &mut self.count {
            *count += 1;
            scene.announce(&format!("count {count}"));
            scene.broadcast("count", count.to_string().as_bytes()).expect("it is short");
        }
    }

    fn message(&mut self, scene: &mut Scene, player: PlayerId, kind: &str, payload: &[u8]) {
        let text = &*String::from_utf8_lossy(payload);
        let name = scene.player(player).expect("the player is here").name().to_owned();
        match kind {
            "echo" => tell(scene, player, kind, text),
            "count" => self.count = Some(0),
            "say" => scene.publish("chat", payload).expect("it is short"),
            "invite" => {
                scene.add_to_party(&name, &[&name]);
                scene.invite(&name, text);
            }
            "accept" => _ = scene.accept_invitation(text, &name),
            service => _ = scene.call_service(service, text, Some(player)).expect("it is short"),
        }
    }

    fn service_answered(&mut self, scene: &mut Scene, call: &ServiceCall, answer: ServiceAnswer) {
        let name = call.player.as_ref().expect("every call has a player");
        if let Ok(Json::String(item)) = &answer {
            scene.grant_by_name(name, Grant::repeatable("purchase").item(item, 1));
        }
        let outcome = match answer {
            Ok(_) => "bought".into(),
            Err(ServiceError::Failed(why)) => why,
            Err(error) => format!("{error:?}"),
        };
        if let Some(player) = scene.find_player(name) {
            tell(scene, player, "answer", &format!("{}: {outcome}", call.request));
        }
    }

    fn topic_message(&mut self, scene: &mut Scene, message: &TopicMessage) {
        let from = message.zone.as_deref().unwrap_or("backend");
        let text = format!("{from}: {}", String::from_utf8_lossy(&message.payload));
        scene.broadcast("said", text.as_bytes()).expect("it is short");
    }

    fn invited(&mut self, scene: &mut Scene, player: PlayerId, party: &str) {
        let held = Vec::from_iter(scene.invitations(player)).join(" ");
        tell(scene, player, "invited", &format!("to {party}, holding {held}"));
    }

    fn party_changed(&mut self, scene: &mut Scene, player: PlayerId) {
        let party = scene.player(player).and_then(|it| it.party());
        let members = party.map(|it| it.members.join(" ")).unwrap_or_default();
        tell(scene, player, "party", &members);
    }
}
