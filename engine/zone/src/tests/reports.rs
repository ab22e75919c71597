//! Clients with their own character controller.

use glam::{Vec2, Vec3};

use super::arena::{arena, at};
use super::rig::Rig;
use crate::*;

const SETTINGS: &str = "
    player = {profile = 'hero', reports.enabled = true}
    contact.profiles.hero = {radius = 0.4, heights = [0, 2], resolution = 'soft'}";

const WALLS: &str = r#""walls": [{"min": [10, 0], "max": [11, 10]},
    {"min": [10, 20], "max": [14, 30], "heights": [0, 1]},
    {"min": [14, 20], "max": [18, 30], "heights": [0, 2.25]},
    {"min": [10, 32], "max": [11, 40], "heights": [0, 3]}]"#;

struct Reporter {
    town: Rig,
    session: SessionId,
    number: u32,
}

impl Reporter {
    fn new(settings: &str, x: f32, z: f32) -> Self {
        let mut town = Rig::new(&arena(settings, "", WALLS), ());
        let session = town.join_at("ann", x, z);
        Self { town, session, number: 0 }
    }

    fn send(&mut self, intent: Intent) {
        self.number += 1;
        self.town.inputs.push(Input::Steer { session: self.session, number: self.number, intent });
    }

    /// Reports each of `way` for `ticks`.
    fn follow(&mut self, way: impl IntoIterator<Item = Vec3>, ticks: usize) {
        for position in way {
            self.send(Intent::Report { position, yaw: Some(1.0) });
            self.town.run(ticks);
        }
    }

    /// Reports small steps straight up or down to `y`, and then along X to `x`. Returns where that ends.
    fn go(&mut self, y: f32, x: f32) -> [f32; 3] {
        for target in [Vec3::from(self.outcome().0).with_y(y), Vec3::new(x, y, self.outcome().0[2])]
        {
            for _ in 0..60 {
                let id = self.town.player("ann");
                let here = self.town.scene().position(id).unwrap();
                let level = if target.x == x { target.with_y(here.y) } else { target };
                self.follow([here.move_towards(level, 0.25)], 1);
            }
        }
        self.outcome().0
    }

    /// Where the avatar is, to the tenth, and the number of the last report that was corrected.
    fn outcome(&mut self) -> ([f32; 3], u32) {
        let zone = self.town.zone.view().context();
        let avatar = zone.players.of_session(self.session).unwrap();
        (
            avatar.position().to_array().map(|it| (it * 10.0).round() / 10.0),
            zone.sim.bodies().avatar(avatar.id()).corrected(),
        )
    }
}

#[test]
fn an_honest_client_is_followed_even_if_its_reports_come_in_bunches() {
    for ticks in [1, 2, 8] {
        let mut ann = Reporter::new(SETTINGS, 5.0, 5.0);
        ann.town.run(ticks);
        ann.follow((1..=80 / ticks).map(|it| at(5.0, 5.0 + 0.3 * (it * ticks) as f32)), ticks);
        assert_eq!(ann.outcome(), ([5.0, 0.0, 29.0], 0), "every {ticks}");
        let id = ann.town.player("ann");
        assert_eq!(ann.town.scene().yaw(id), Some(1.0));
    }
}

#[test]
fn a_report_that_is_too_far_not_a_number_or_not_allowed_is_corrected() {
    let near = at(5.2, 5.0);
    for (settings, report) in [
        (SETTINGS, at(5.0, 9.0)),
        (SETTINGS, near.with_y(12.0)),
        (SETTINGS, Vec3::NAN),
        (SETTINGS, Vec3::INFINITY),
        ("", near),
    ] {
        let mut ann = Reporter::new(settings, 5.0, 5.0);
        ann.town.run(100);
        ann.follow([report], 20);
        assert_eq!(ann.outcome(), ([5.0, 0.0, 5.0], 1), "{report}");
    }
}

#[test]
fn no_mix_or_rate_of_inputs_outruns_walking() {
    let mut ann = Reporter::new(SETTINGS, 5.0, 1.0);
    for tick in 0..100 {
        let ([_, _, z], _) = ann.outcome();
        for _ in 0..10 {
            ann.send(match tick % 20 {
                0..10 => Intent::Direction(Vec2::Y * 50.0),
                _ => Intent::Report { position: at(5.0, z + 0.45), yaw: None },
            });
        }
        ann.town.run(1);
    }
    let ([_, _, z], _) = ann.outcome();
    assert!((30.0..=31.3).contains(&z), "{z}");
}

#[test]
fn a_report_beyond_a_wall_stops_at_it() {
    let mut ann = Reporter::new(SETTINGS, 9.0, 5.0);
    ann.town.run(20);
    ann.follow([at(11.5, 5.0)], 20);
    assert_eq!(ann.outcome(), ([9.6, 0.0, 5.0], 1));
}

#[test]
fn a_client_can_jump_onto_a_low_wall_but_not_sink_into_it() {
    let mut ann = Reporter::new(SETTINGS, 9.5, 25.0);
    let way = [(9.6, 0.8), (9.9, 1.5), (10.2, 1.3), (10.5, 1.0), (10.8, 1.0)];
    ann.follow(way.map(|(x, y)| Vec3::new(x, y, 25.0)), 1);
    assert_eq!(ann.outcome(), ([10.8, 1.0, 25.0], 0));
    ann.follow([Vec3::new(10.8, -3.0, 25.0)], 10);
    assert_eq!(ann.outcome(), ([10.8, 1.0, 25.0], 6));
}

#[test]
fn a_teleport_or_a_shove_corrects_the_client() {
    let mut ann = Reporter::new(SETTINGS, 5.0, 5.0);
    ann.follow([at(5.0, 5.0)], 5);
    let id = ann.town.player("ann");
    ann.town.scene().teleport(id, at(6.0, 5.0)).unwrap();
    ann.town.run(5);
    assert_eq!(ann.outcome(), ([6.0, 0.0, 5.0], 1));

    ann.follow([at(6.0, 5.0)], 5);
    ann.town.spawn("statue", 6.4, 5.0);
    ann.town.run(5);
    assert_eq!(ann.outcome(), ([5.5, 0.0, 5.0], 2));
}

#[test]
fn no_report_takes_a_client_under_or_over_a_wall() {
    for (y, reached) in [(-5.0, 0.0), (5.0, 1.5)] {
        let mut ann = Reporter::new(SETTINGS, 9.0, 35.0);
        assert_eq!(ann.go(y, 13.0), [9.6, reached, 35.0]);
        // Coming back in mid-air gives no new footing.
        ann.session = ann.town.join("ann");
        assert_eq!(ann.go(y, 13.0), [9.6, reached, 35.0]);
    }
}

#[test]
fn a_client_climbs_from_what_it_stands_on_and_loses_that_footing_as_it_comes_down() {
    let mut ann = Reporter::new(SETTINGS, 9.0, 25.0);
    assert_eq!(ann.go(9.0, 16.0), [13.6, 1.5, 25.0]);
    assert_eq!(ann.go(0.0, 13.0), [13.0, 1.0, 25.0]);
    assert_eq!(ann.go(1.5, 12.0), [12.0, 1.5, 25.0]);
    ann.session = ann.town.hand_over(&["ann".into()], Box::new(()))[0];
    assert_eq!(ann.go(2.5, 16.0), [16.0, 2.5, 25.0]);
    ann.go(2.5, 20.0);
    assert_eq!(ann.go(-9.0, 21.0), [21.0, 0.0, 25.0]);
    assert_eq!(ann.go(9.0, 22.0), [22.0, 1.5, 25.0]);
}

#[test]
fn content_or_game_code_says_where_else_the_ground_is() {
    let hills = SETTINGS.replace("true}", "true, reports.ground = [-2, 4]}");
    let mut ann = Reporter::new(&hills, 5.0, 5.0);
    assert_eq!([ann.go(9.0, 6.0)[1], ann.go(-9.0, 7.0)[1]], [5.5, -2.0]);

    let mut ann = Reporter::new(SETTINGS, 5.0, 5.0);
    let id = ann.town.player("ann");
    ann.town.scene().teleport(id, Vec3::new(5.0, 10.0, 5.0)).unwrap();
    assert_eq!(ann.go(20.0, 6.0)[1], 11.5);

    // Every wall stops a body without heights.
    let mut ann = Reporter::new("player.reports.enabled = true", 9.0, 35.0);
    assert_eq!(ann.go(9.0, 13.0), [9.6, 9.0, 35.0]);
}

#[test]
fn a_client_jumps_from_a_raised_spawn_where_no_wall_shows_the_ground() {
    let settings = format!("name = 'mesa'\nstart_zone = 'town'\n{SETTINGS}");
    let zone = r#"{"id": "town", "bounds": {"min": [0, 0], "max": [40, 40]}, "spawn": [5, 10, 5],
        "walls": [{"min": [10, 0], "max": [11, 10]}]}"#;
    let files = [
        ("world.toml", &*settings),
        ("world_object_catalog.json", r#"{"definitions": []}"#),
        ("zones/town.json", zone),
    ];
    let world = zoned_content::check_files(files, &Default::default()).into_world().unwrap();
    let mut town = Rig::new(&world, ());
    let session = town.join("ann");
    let mut ann = Reporter { town, session, number: 0 };
    assert_eq!([ann.go(20.0, 6.0)[1], ann.go(-9.0, 7.0)[1]], [11.5, 0.0]);
}

#[test]
fn a_slide_stops_at_a_wall_and_corrects_the_client_with_its_tag() {
    let mut ann =
        Reporter::new(&format!("{SETTINGS}\ncontact.correction_tag = 'shoved'"), 8.0, 5.0);
    ann.follow([at(8.0, 5.0)], 20);
    let id = ann.town.player("ann");
    ann.town.scene().slide(id, Vec2::new(9.0, 0.0)).unwrap();
    ann.town.scene().tag_correction(id, "knockback").unwrap();
    assert!(ann.town.scene().tag_correction(id, "").is_err());
    ann.town.run(1);
    let told = ann.town.replica(ann.session);
    assert_eq!((told.own().corrected, told.correction_tag()), (1, "knockback"));
    ann.town.run(12);
    assert_eq!(ann.outcome(), ([9.6, 0.0, 5.0], 1));
    assert_eq!(ann.town.replica(ann.session).correction_tag(), "");

    ann.town.spawn("ball", 9.5, 5.5);
    ann.town.run(1);
    assert_eq!(ann.town.replica(ann.session).correction_tag(), "shoved");
    ann.town.scene().teleport(id, at(5.0, 5.0)).unwrap();
    ann.town.run(1);
    assert_eq!(ann.town.replica(ann.session).correction_tag(), "");
}
