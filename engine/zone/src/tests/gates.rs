use zoned_content::Extensions;

use super::rig::{Rig, interact, placed, smoke, yard};
use crate::*;

const LEVERS: &str = r#"
    {"id": "lever", "rule": "flag"},
    {"id": "far", "rule": "flag", "reach_check": false},
    {"id": "long", "rule": "flag", "reach": 9},
    {"id": "seen", "rule": "flag", "reach": 9, "line_of_sight": true},
    {"id": "crate", "rule": "durability", "initial_value": 1}"#;

fn levers(settings: &str) -> Rig {
    let objects = placed(&[
        ("near", "lever", [6.0, 5.0]),
        ("beyond", "lever", [30.0, 5.0]),
        ("far", "far", [30.0, 7.0]),
        ("long", "long", [12.0, 5.0]),
        ("behind_wall", "seen", [12.0, 5.0]),
        ("on_wall", "seen", [9.0, 5.0]),
        ("behind_crate", "seen", [5.0, 10.0]),
        ("crate", "crate", [5.0, 7.0]),
    ]);
    let contents = format!(r#"{objects}, "walls": [{{"min": [8.5, 0], "max": [9, 20]}}]"#);
    Rig::new(&yard(settings, LEVERS, &contents, &Extensions::default()), ())
}

fn ask_in(town: &mut Rig, session: SessionId, zone: &str, action: Action) -> String {
    let number = 1000 + town.replies(session).len() as u32;
    town.inputs.push(Input::Request { session, number, zone: zone.into(), action });
    town.run(2);
    town.replies(session).pop().unwrap()
}

#[test]
fn the_gates_come_in_order() {
    let mut town = levers("max_payload_bytes = 2\nline_of_sight = true");
    let ann = town.join("ann");
    for (zone, placement, payload, reply) in [
        ("cave:1", "dragon", "big", "wrong_zone"),
        ("town", "dragon", "big", "unknown_object"),
        ("town", "beyond", "big", "payload_too_large"),
        ("town", "beyond", "ok", "out_of_reach"),
        ("town", "long", "ok", "obstructed"),
        ("town", "near", "ok", "on@1"),
    ] {
        assert_eq!(
            ask_in(&mut town, ann, zone, interact(placement, None, payload.as_bytes())),
            reply
        );
    }
}

#[test]
fn a_definition_has_its_own_reach_and_line_of_sight() {
    let mut town = levers("");
    let ann = town.join("ann");
    let replies =
        ["far", "long", "behind_wall", "on_wall", "behind_crate", "crate", "behind_crate"]
            .map(|it| town.use_(ann, it));
    assert_eq!(
        replies,
        ["on@1", "on@1", "obstructed", "on@1", "obstructed", "destroyed@1", "on@1"]
    );

    let mut town = levers("reach_check = false");
    let ann = town.join("ann");
    assert_eq!(town.use_(ann, "beyond"), "on@1");
}

#[test]
fn a_reset_is_capped_and_limited_before_the_policy_is_asked() {
    let mut town = levers("max_zone_name_bytes = 6\nreset_burst = 2\nresets_per_second = 1");
    let ann = town.join("ann");
    let replies = ["too long", "cave:1", "town", "", ""]
        .map(|zone| ask_in(&mut town, ann, zone, Action::Reset));
    assert_eq!(
        replies,
        ["name_too_long", "wrong_zone", "reset_refused", "reset_refused", "rate_limited"]
    );
    town.run(20);
    assert_eq!(
        [(); 2].map(|()| town.request(ann, Action::Reset)),
        ["reset_refused", "rate_limited"]
    );
}

#[test]
fn a_big_level_appears_under_the_budget_and_is_solid_meanwhile() {
    let mut world = smoke();
    world.settings.objects.max_spawns_per_tick = 1;
    let mut town = Rig::new(&world, ());
    let ann = town.join_at("ann", 19.1, 5.0);
    town.steer(ann, Intent::Direction([1.0, 0.0].into()));
    town.ask_to_use(ann, "gate");
    for count in 1..=5 {
        assert_eq!((town.replica(ann).objects().count(), town.at(ann)), (count, [19.1, 5.0]));
        town.run(1);
    }
    assert_eq!(town.replies(ann), ["open@1"]);
}

#[test]
fn objects_can_be_switched_off_everywhere_or_in_instances() {
    for (enabled, in_instances, counts) in
        [(true, true, [6, 4]), (true, false, [6, 0]), (false, true, [0, 0])]
    {
        let mut world = smoke();
        (world.settings.objects.enabled, world.settings.objects.in_instances) =
            (enabled, in_instances);
        let levels = Levels::new(world.into());
        assert_eq!(
            ["town", "crypt:1"].map(|zone| levels.of(zone).unwrap().objects().len()),
            counts
        );
    }
}

#[test]
fn a_record_follows_its_placement_id_through_edits() {
    let mut town = Rig::town();
    let ann = town.join("ann");
    town.use_(ann, "cache");

    let mut world = smoke();
    let objects = &mut world.maps.get_mut("town").unwrap().objects;
    objects.reverse();
    objects.remove(0);
    let mut edited = Rig { stored: town.stored, ..Rig::new(&world, ()) };
    let ann = edited.join("ann");
    assert_eq!(["cache", "vein"].map(|it| edited.state(ann, it)), [Some("open"), Some("full")]);
}
