//! A game's own archetypes, fields and messages, as clients have them.

use std::sync::Arc;

use zoned_wire::{Codec, Field, Motion, Projection};

use super::arena::{arena, at};
use super::rig::{Rig, smoke};
use crate::*;

struct Wolf {
    hp: u32,
    loyalty: u8,
}

#[derive(Default)]
struct Vitals {
    hp: u32,
    mana: u8,
}

struct Woods;

impl Game for Woods {
    fn declare(&self, declarations: &mut Declarations) {
        declarations.archetype(
            Projection::moving("wolf", Motion::new(12.0))
                .with(Field::new("hp", Codec::U8, |it: &Wolf| it.hp))
                .with(Field::exact("loyalty", |it: &Wolf| it.loyalty).owner_only()),
        );
        declarations.player_fields([
            Field::new("hp", Codec::U8, |it: &Vitals| it.hp).saturate().group("vitals"),
            Field::exact("mana", |it: &Vitals| it.mana).owner_only(),
        ]);
    }

    fn message(&mut self, scene: &mut Scene, player: PlayerId, kind: &str, payload: &[u8]) {
        match kind {
            "say" => scene.broadcast("said", payload).unwrap(),
            _ => scene.send(player, kind, payload).unwrap(),
        }
    }
}

fn woods(settings: &str) -> (Rig, SessionId, SessionId) {
    let mut rig = Rig::new(&arena(settings, "", ""), Woods);
    let (ann, bob) = (rig.join_at("ann", 5.0, 5.0), rig.join_at("bob", 7.0, 5.0));
    (rig, ann, bob)
}

impl Rig {
    fn shown(&mut self, to: SessionId, entity: impl Into<Entity>) -> Option<&zoned_wire::Entity> {
        let number = self.scene().entity_ref(entity)?;
        self.replica(to).entity(number)
    }

    fn field(&mut self, to: SessionId, entity: impl Into<Entity>, name: &str) -> Option<u32> {
        self.shown(to, entity)?.field(name)?.integer()
    }

    fn game_messages(&self, session: SessionId) -> Vec<(&str, &[u8])> {
        let heard = self.clients[&session].heard.iter();
        heard
            .filter_map(|it| match it {
                Message::Game(it) => Some((&*it.kind, &*it.payload)),
                _ => None,
            })
            .collect()
    }
}

#[test]
fn a_pawn_is_a_standard_entity_until_it_is_projected() {
    let (mut rig, ann, _) = woods("");
    let wolf = rig.spawn("ball", 10.0, 10.0);
    rig.run(1);
    let shown = rig.shown(ann, wolf).unwrap();
    assert_eq!((shown.archetype(), shown.field("kind").unwrap().text()), ("entity", Some("ball")));

    rig.scene().project(wolf, &Wolf { hp: 30, loyalty: 7 }).unwrap();
    rig.send(wolf, 14.0, 10.0);
    let shown = rig.shown(ann, wolf).unwrap();
    assert_eq!(shown.archetype(), "wolf");
    assert!(shown.segment().origin.as_vec3().distance(at(14.0, 10.0)) < 0.01);
    assert_eq!(rig.field(ann, wolf, "hp"), Some(30));

    let number = rig.scene().entity_ref(wolf).unwrap();
    assert_eq!(rig.scene().entity_of(number), Some(wolf.into()));
    rig.scene().despawn(wolf);
    rig.run(1);
    assert!(rig.replica(ann).entity(number).is_none() && rig.scene().entity_of(number).is_none());
}

#[test]
fn owner_only_fields_follow_the_owner_who_may_leave() {
    let (mut rig, ann, bob) = woods("");
    let wolf = rig.spawn("ball", 10.0, 10.0);
    rig.scene().project(wolf, &Wolf { hp: 30, loyalty: 7 }).unwrap();
    for (owner, loyalties) in [("ann", [Some(7), None]), ("bob", [None, Some(7)])] {
        let owner = rig.player(owner);
        rig.scene().set_owner(wolf, Some(owner)).unwrap();
        rig.run(1);
        assert_eq!([ann, bob].map(|it| rig.field(it, wolf, "loyalty")), loyalties);
    }

    rig.inputs.push(Input::Leave(bob));
    let cid = rig.join("cid");
    assert_eq!(["hp", "loyalty"].map(|it| rig.field(cid, wolf, it)), [Some(30), None]);
}

#[test]
fn a_value_that_does_not_fit_is_refused_or_clamped_and_counted() {
    let (mut rig, ann, bob) = woods("");
    let (wolf, player) = (rig.spawn("ball", 10.0, 10.0), rig.player("ann"));
    rig.scene().project(wolf, &Wolf { hp: 30, loyalty: 0 }).unwrap();
    let error = rig.scene().project(wolf, &Wolf { hp: 300, loyalty: 0 }).unwrap_err();
    assert!(error.to_string().contains("\"hp\""), "{error}");
    assert!(matches!(rig.scene().project(wolf, &0), Err(SceneError::UnknownName(_))));
    assert_eq!(rig.field(bob, player, "hp"), Some(0));

    rig.scene().project_player(player, Vitals { hp: 300, mana: 9 }).unwrap();
    rig.run(1);
    assert_eq!([rig.field(bob, wolf, "hp"), rig.field(bob, player, "hp")], [Some(30), Some(255)]);
    assert_eq!([ann, bob].map(|it| rig.field(it, player, "mana")), [Some(9), None]);
    assert_eq!(rig.scene().clamp_count(), 1);
}

#[test]
fn a_faulty_declaration_keeps_the_zone_from_starting() {
    struct Hoarder;
    impl Game for Hoarder {
        fn declare(&self, declarations: &mut Declarations) {
            declarations.player_fields([Field::exact("gold", |it: &u64| *it)]);
        }
    }
    let levels = Levels::new(Arc::new(smoke()));
    let error =
        Zone::start(&levels, Start { name: "town".into(), ..Start::default() }, Box::new(Hoarder))
            .err()
            .unwrap()
            .to_string();
    assert!(error.contains("\"gold\"") && error.contains("64-bit"), "{error}");
}

#[test]
fn a_far_pawn_is_seen_only_while_it_is_always_visible() {
    let (mut rig, ann, _) = woods("player.view_radius = 10");
    let beacon = rig.spawn("ball", 35.0, 35.0);
    for is_always in [false, true, false] {
        rig.scene().set_always_visible(beacon, is_always).unwrap();
        rig.run(1);
        assert_eq!(rig.shown(ann, beacon).is_some(), is_always);
    }
}

#[test]
fn pawns_stop_at_the_state_budget_and_players_still_get_in() {
    let (mut rig, ..) = woods("replication.state_budget_bytes = 1024");
    let mut spawns = (0..20).map(|it| rig.scene().spawn("ball", at(1.0 + it as f32, 20.0)));
    let error = spawns.find_map(Result::err).unwrap();
    assert!(error.to_string().contains("state_budget_bytes"), "{error}");
    let cid = rig.join("cid");
    assert_eq!(rig.replica(cid).others().count(), 2);
}

#[test]
fn messages_arrive_once_and_in_order_while_frames_are_skipped() {
    let (mut rig, ann, bob) = woods("");
    rig.clients.get_mut(&ann).unwrap().is_stalled = true;
    rig.run(100);
    assert!(rig.zone.replication_stats().skipped_frames > 0);
    for (kind, byte) in [("echo", 1), ("say", 2), ("echo", 3)] {
        rig.inputs.push(Input::Game { session: ann, kind: kind.into(), payload: vec![byte] });
    }
    rig.run(3);
    assert_eq!(rig.game_messages(ann), [("echo", &[1][..]), ("said", &[2]), ("echo", &[3])]);
    assert_eq!(rig.game_messages(bob), [("said", &[2][..])]);
    assert!(rig.scene().broadcast("said", &vec![0; 65_537]).is_err());
}

#[test]
fn a_client_that_never_acknowledges_is_dismissed_and_leaves() {
    let (mut rig, ann, bob) = woods("");
    rig.clients.get_mut(&ann).unwrap().is_stalled = true;
    rig.run(700);
    assert_eq!(rig.clients[&ann].heard.last(), Some(&Message::Dismissed(Dismissal::TooSlow)));
    assert_eq!(rig.replica(bob).others().count(), 0);
}

#[test]
fn a_player_who_waits_to_resume_is_seen_but_sent_nothing() {
    let (mut rig, ann, bob) = woods("");
    rig.inputs.push(Input::Disconnect(ann));
    let heard = rig.clients[&ann].heard.len();
    rig.run(700);
    assert_eq!((rig.clients[&ann].heard.len(), rig.replica(bob).others().count()), (heard, 1));
}

#[test]
fn the_documents_have_prompts_and_walls_but_no_loot_or_conditions() {
    let mut rig = Rig::town();
    let ann = rig.join("ann");
    let told: String = rig.replica(ann).documents().map(|(_, json)| json).collect();
    assert_eq!(rig.replica(ann).content().walls.len(), 4);
    assert_eq!(rig.replica(ann).object("cache").unwrap().state.prompt, "Open");
    for secret in ["brass_key", "gold", "grant", "condition", "cost", "transition"] {
        assert!(!told.contains(secret), "{secret} is in {told}");
    }
}

#[derive(Default)]
struct Glow(u32);

struct Lamps;

impl Game for Lamps {
    fn declare(&self, declarations: &mut Declarations) {
        declarations
            .object_fields([Field::new("glow", Codec::U8, |it: &Glow| it.0).group("light")]);
    }
}

#[test]
fn objects_of_every_scope_take_a_games_fields() {
    let mut rig = Rig::new(&smoke(), Lamps);
    let [cache, gate] = ["cache", "gate"].map(|it| rig.object(it));
    rig.scene().project_object(gate, Glow(3)).unwrap();
    let (ann, bob) = (rig.join("ann"), rig.join("bob"));
    rig.use_(ann, "cache");
    assert_eq!([rig.field(ann, cache, "glow"), rig.field(ann, gate, "glow")], [Some(0), Some(3)]);

    rig.scene().project_object(cache, Glow(7)).unwrap();
    assert!(rig.scene().project_object(cache, Glow(300)).is_err());
    assert!(matches!(rig.scene().project_object(cache, 0), Err(SceneError::UnknownName(_))));
    rig.run(1);
    assert_eq!([ann, bob].map(|it| rig.field(it, cache, "glow")), [Some(7); 2]);
    assert_eq!([ann, bob].map(|it| rig.state(it, "cache")), [Some("open"), Some("closed")]);
    let own = Vec::from_iter(rig.shown(ann, cache).unwrap().game_fields().map(|(name, _)| name));
    assert_eq!(own, ["glow"]);
}

#[test]
fn an_object_has_no_owner_to_send_a_field_to() {
    struct Secretive;
    impl Game for Secretive {
        fn declare(&self, declarations: &mut Declarations) {
            declarations.object_fields([Field::exact("glow", |it: &Glow| it.0).owner_only()]);
        }
    }
    let error =
        Rig::open(smoke().into(), "town", Box::new(Secretive), Box::default()).err().unwrap();
    assert!(error.to_string().contains("an object has no owner"), "{error}");
}

#[test]
fn clients_get_only_the_properties_that_are_marked_public() {
    let signs = r#"{"id": "sign", "rule": "flag", "public_properties": ["text", "font"]},
        {"id": "safe", "rule": "flag"}"#;
    let placed = ["sign", "safe"].map(|id| {
        let properties = r#""properties": {"text": "Hi", "code": 1234}"#;
        format!(
            r#"{{"id": "{id}", "definition": "{id}", "at": [6, 5], "radius": 1, {properties}}}"#
        )
    });
    let mut rig = Rig::new(&arena("", signs, &format!(r#""objects": [{}]"#, placed.join(","))), ());
    let ann = rig.join("ann");
    for (placement, json) in [("sign", r#"{"text":"Hi"}"#), ("safe", "")] {
        let object = rig.object(placement);
        let field = rig.shown(ann, object).unwrap().field("zoned.properties");
        assert_eq!(field.unwrap().text(), Some(json));
    }
    assert_eq!(rig.replica(ann).object("sign").unwrap().properties["text"], "Hi");
}
