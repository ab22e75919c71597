use super::arena::arena;
use super::rig::Rig;
use crate::*;

const THINGS: &str = r#"
    {"id": "gem", "rule": "claim_once", "reach_check": false},
    {"id": "altar", "rule": "flag", "required_tags": ["priest"]},
    {"id": "font", "rule": "flag",
     "conditions": [{"any": [{"has_tag": "priest"}, {"object": {"tag": "gem"}}]}]},
    {"id": "vault", "rule": "flag", "conditions": [{"not": {"tagged": {"tag": "enemy"}}},
     {"tagged": {"tag": "gem", "max": 1}}]}"#;

const OBJECTS: &str = r#""objects": [
    {"id": "old", "definition": "gem", "at": [9, 9], "radius": 1, "tags": ["gem"],
     "world_states": "past"},
    {"id": "ruby", "definition": "gem", "at": [9, 9], "radius": 1, "tags": ["gem"]},
    {"id": "altar", "definition": "altar", "at": [5, 6], "radius": 1},
    {"id": "font", "definition": "font", "at": [5, 6], "radius": 1},
    {"id": "vault", "definition": "vault", "at": [5, 6], "radius": 1}]"#;

#[test]
fn finding_one_skips_what_is_not_active_and_finding_all_does_not() {
    let mut town = Rig::new(&arena("", THINGS, OBJECTS), ());
    let ann = town.join("ann");
    let [old, ruby] = ["old", "ruby"].map(|it| Entity::from(town.object(it)));
    assert_eq!(town.scene().find_with_tag("gem"), Some(ruby));
    town.use_(ann, "ruby");
    assert_eq!(town.scene().find_with_tag("gem"), None);
    assert_eq!(town.scene().find_all_with_tag("gem").collect::<Vec<_>>(), [old, ruby]);
}

#[test]
fn tags_come_and_go_and_leave_with_their_entity() {
    let mut town = Rig::new(&arena("player.tags = ['enemy']", "", ""), ());
    let session = town.join("ann");
    let (ann, wolf) = (town.player("ann"), town.spawn("ball", 9.0, 9.0));
    let scene = town.scene();
    scene.add_tag(wolf, "enemy").unwrap();
    assert_eq!(scene.find_all_with_tag("enemy").collect::<Vec<_>>(), [ann.into(), wolf.into()]);
    assert_eq!(
        scene.add_tag(wolf, "enemi").unwrap_err().to_string(),
        r#"unknown tag "enemi"; did you mean "enemy"?"#
    );
    assert_eq!(
        [
            scene.remove_tag(wolf, "enemy"),
            scene.remove_tag(wolf, "enemy"),
            scene.has_tag(wolf, "enemy")
        ],
        [true, false, false]
    );

    town.inputs.push(Input::Leave(session));
    town.run(1);
    assert_eq!(town.scene().find_all_with_tag("enemy").count(), 0);
    assert_eq!(town.scene().add_tag(ann, "enemy"), Err(SceneError::NoSuchEntity));
}

#[test]
fn tags_work_in_the_gates_and_in_conditions() {
    let mut town = Rig::new(&arena("", THINGS, OBJECTS), ());
    let session = town.join("ann");
    let (ann, font, wolf) =
        (town.player("ann"), town.object("font"), town.spawn("ball", 20.0, 20.0));
    assert_eq!(
        ["altar", "font", "vault"].map(|it| town.use_(session, it)),
        ["missing_tag", "condition_failed", "condition_failed"]
    );

    town.scene().add_tag(font, "gem").unwrap();
    assert_eq!(town.use_(session, "font"), "on@1");
    town.scene().remove_tag(font, "gem");
    town.scene().add_tag(ann, "priest").unwrap();
    assert_eq!(["altar", "font"].map(|it| town.use_(session, it)), ["on@1", "off@2"]);

    town.scene().add_tag(wolf, "enemy").unwrap();
    town.use_(session, "ruby");
    assert_eq!(town.use_(session, "vault"), "condition_failed");
    town.scene().despawn(wolf);
    assert_eq!(town.use_(session, "vault"), "on@1");
}
