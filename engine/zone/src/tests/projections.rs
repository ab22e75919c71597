//! A game's own archetypes, fields and messages, as clients have them.

use std::sync::Arc;

use zoned_wire::{Codec, Field, Motion, Projection};

use super::arena::{arena, at};
use super::table::{Table, smoke};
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

fn woods(settings: &str) -> (Table, SessionId, SessionId) {
    let mut table = Table::new(&arena(settings, "", ""), Woods);
    let (ann, bob) = (table.join_at("ann", 5.0, 5.0), table.join_at("bob", 7.0, 5.0));
    (table, ann, bob)
}

impl Table {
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
    let (mut table, ann, _) = woods("");
    let wolf = table.spawn("ball", 10.0, 10.0);
    table.run(1);
    let shown = table.shown(ann, wolf).unwrap();
    assert_eq!((shown.archetype(), shown.field("kind").unwrap().text()), ("entity", Some("ball")));

    table.scene().project(wolf, &Wolf { hp: 30, loyalty: 7 }).unwrap();
    table.send(wolf, 14.0, 10.0);
    let shown = table.shown(ann, wolf).unwrap();
    assert_eq!(shown.archetype(), "wolf");
    assert!(shown.segment().origin.as_vec3().distance(at(14.0, 10.0)) < 0.01);
    assert_eq!(table.field(ann, wolf, "hp"), Some(30));

    let number = table.scene().entity_ref(wolf).unwrap();
    assert_eq!(table.scene().entity_of(number), Some(wolf.into()));
    table.scene().despawn(wolf);
    table.run(1);
    assert!(
        table.replica(ann).entity(number).is_none() && table.scene().entity_of(number).is_none()
    );
}

#[test]
fn owner_only_fields_follow_the_owner_who_may_leave() {
    let (mut table, ann, bob) = woods("");
    let wolf = table.spawn("ball", 10.0, 10.0);
    table.scene().project(wolf, &Wolf { hp: 30, loyalty: 7 }).unwrap();
    for (owner, loyalties) in [("ann", [Some(7), None]), ("bob", [None, Some(7)])] {
        let owner = table.player(owner);
        table.scene().set_owner(wolf, Some(owner)).unwrap();
        table.run(1);
        assert_eq!([ann, bob].map(|it| table.field(it, wolf, "loyalty")), loyalties);
    }

    table.inputs.push(Input::Leave(bob));
    let cid = table.join("cid");
    assert_eq!(["hp", "loyalty"].map(|it| table.field(cid, wolf, it)), [Some(30), None]);
}

#[test]
fn a_value_that_does_not_fit_is_refused_or_clamped_and_counted() {
    let (mut table, ann, bob) = woods("");
    let (wolf, player) = (table.spawn("ball", 10.0, 10.0), table.player("ann"));
    table.scene().project(wolf, &Wolf { hp: 30, loyalty: 0 }).unwrap();
    let error = table.scene().project(wolf, &Wolf { hp: 300, loyalty: 0 }).unwrap_err();
    assert!(error.to_string().contains("\"hp\""), "{error}");
    assert!(matches!(table.scene().project(wolf, &0), Err(SceneError::UnknownName(_))));
    assert_eq!(table.field(bob, player, "hp"), Some(0));

    table.scene().project_player(player, Vitals { hp: 300, mana: 9 }).unwrap();
    table.run(1);
    assert_eq!(
        [table.field(bob, wolf, "hp"), table.field(bob, player, "hp")],
        [Some(30), Some(255)]
    );
    assert_eq!([ann, bob].map(|it| table.field(it, player, "mana")), [Some(9), None]);
    assert_eq!(table.scene().clamp_count(), 1);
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
            .unwrap();
    assert!(error.contains("\"gold\"") && error.contains("64-bit"), "{error}");
}

#[test]
fn a_far_pawn_is_seen_only_while_it_is_always_visible() {
    let (mut table, ann, _) = woods("player.view_radius = 10");
    let beacon = table.spawn("ball", 35.0, 35.0);
    for is_always in [false, true, false] {
        table.scene().set_always_visible(beacon, is_always).unwrap();
        table.run(1);
        assert_eq!(table.shown(ann, beacon).is_some(), is_always);
    }
}

#[test]
fn pawns_stop_at_the_state_budget_and_players_still_get_in() {
    let (mut table, ..) = woods("replication.state_budget_bytes = 1024");
    let mut spawns = (0..20).map(|it| table.scene().spawn("ball", at(1.0 + it as f32, 20.0)));
    let error = spawns.find_map(Result::err).unwrap();
    assert!(error.to_string().contains("state_budget_bytes"), "{error}");
    let cid = table.join("cid");
    assert_eq!(table.replica(cid).others().count(), 2);
}

#[test]
fn messages_arrive_once_and_in_order_while_frames_are_skipped() {
    let (mut table, ann, bob) = woods("");
    table.clients.get_mut(&ann).unwrap().is_stalled = true;
    table.run(100);
    assert!(table.zone.replication_stats().skipped_frames > 0);
    for (kind, byte) in [("echo", 1), ("say", 2), ("echo", 3)] {
        table.inputs.push(Input::Game { session: ann, kind: kind.into(), payload: vec![byte] });
    }
    table.run(3);
    assert_eq!(table.game_messages(ann), [("echo", &[1][..]), ("said", &[2]), ("echo", &[3])]);
    assert_eq!(table.game_messages(bob), [("said", &[2][..])]);
    assert!(table.scene().broadcast("said", &vec![0; 65_537]).is_err());
}

#[test]
fn a_client_that_never_acknowledges_is_dismissed_and_leaves() {
    let (mut table, ann, bob) = woods("");
    table.clients.get_mut(&ann).unwrap().is_stalled = true;
    table.run(700);
    assert_eq!(table.clients[&ann].heard.last(), Some(&Message::Dismissed(Dismissal::TooSlow)));
    assert_eq!(table.replica(bob).others().count(), 0);
}

#[test]
fn a_player_who_waits_to_resume_is_seen_but_sent_nothing() {
    let (mut table, ann, bob) = woods("");
    table.inputs.push(Input::Disconnect(ann));
    let heard = table.clients[&ann].heard.len();
    table.run(700);
    assert_eq!((table.clients[&ann].heard.len(), table.replica(bob).others().count()), (heard, 1));
}

#[test]
fn the_documents_have_prompts_and_walls_but_no_loot_or_conditions() {
    let mut table = Table::town();
    let ann = table.join("ann");
    let told: String = table.replica(ann).documents().map(|(_, json)| json).collect();
    assert_eq!(table.replica(ann).content().walls.len(), 4);
    assert_eq!(table.replica(ann).object("cache").unwrap().state.prompt, "Open");
    for secret in ["brass_key", "gold", "grant", "condition", "cost", "transition"] {
        assert!(!told.contains(secret), "{secret} is in {told}");
    }
}
