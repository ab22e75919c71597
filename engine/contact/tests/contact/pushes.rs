use std::hash::{DefaultHasher, Hash, Hasher};

use glam::{Vec2, vec2};
use proptest::{collection::vec, prelude::*};
use zoned_contact::*;

use crate::stage::*;

#[test]
fn weights_split_a_push_and_an_immovable_body_takes_none() {
    for profile in [ball(), block(0.5, 0.5)] {
        let heavy = profile.with_weight(3.0);
        for (other, ends) in [(heavy, [-0.3, 0.7]), (heavy.as_immovable(), [-0.4, 0.6])] {
            let mut stage = Stage::new(Options::default());
            let ids = [stage.add(Vec2::ZERO, profile), stage.add(vec2(0.6, 0.0), other)];
            stage.run(1, &[]);
            assert_near(stage.at(ids[0]).x, ends[0]);
            assert_near(stage.at(ids[1]).x, ends[1]);
        }
    }
}

#[test]
fn a_pinned_body_leaves_the_whole_push_to_the_other() {
    for (starts, ends) in [([0.0, 0.5], [-0.5, 0.5]), ([0.5, 0.0], [0.5, -0.5])] {
        let mut stage = Stage::with_walls([wall([1.0, -9.0], [2.0, 9.0])], Options::default());
        let ids = stage.line(starts, ball());
        stage.run(1, &[]);
        assert_eq!(ids.map(|id| stage.at(id).x), ends);
    }
}

#[test]
fn players_walking_head_on_come_to_rest_touching() {
    for speed in [6.0, 60.0] {
        for way in [Vec2::X, Vec2::Y, vec2(0.6, 0.8)] {
            for start in [2.0, 3.1, 4.37] {
                let mut stage = Stage::new(Options::default());
                let [a, b] =
                    [-start, start].map(|it| stage.add(way * it + 7.0, Profile::circle(0.4)));
                let wishes = [(a, way * speed * TICK), (b, -way * speed * TICK)];
                for _ in 0..30 {
                    stage.run(1, &wishes);
                    assert!((stage.at(b) - stage.at(a)).dot(way) > 0.79, "{speed} along {way}");
                }
                assert_near(stage.distance(a, b), 0.8);
                let rest = [stage.at(a), stage.at(b)];
                stage.run(20, &wishes);
                stage.run(20, &[]);
                assert_eq!([stage.at(a), stage.at(b)], rest);
                assert_eq!(stage.events.len(), 1);
            }
        }
    }
}

#[test]
fn a_player_pressing_another_against_a_wall_stays_a_body_away() {
    for speed in [6.0, 60.0] {
        let mut stage = Stage::with_walls([wall([5.0, -9.0], [6.0, 9.0])], Options::default());
        let [a, b] = stage.line([0.0, 2.0], Profile::circle(0.4));
        stage.run(60, &[(a, Vec2::X * speed * TICK)]);
        assert_near(stage.at(b).x, 4.6);
        assert_near(stage.distance(a, b), 0.8);
    }
}

#[test]
fn a_fast_body_does_not_make_distant_ones_take_substeps() {
    let mut stage = Stage::new(Options::default());
    let [fast, ..] = stage.line([0.0, 50.0, 51.0], ball());
    let work = stage.step(&[(fast, vec2(3.0, 0.0))], &mut ());
    assert_eq!((work.substeps, work.checks), (8, 1));
    assert_near(stage.at(fast).x, 3.0);
}

#[test]
fn bodies_on_one_spot_spread_out_and_stop() {
    for profile in [ball(), block(0.5, 0.5)] {
        let mut stage = Stage::new(Options::default());
        let ids = stage.line([0.0; 40], profile);
        stage.run(60, &[]);
        let rest = ids.map(|id| stage.at(id));
        for (index, a) in rest.iter().enumerate() {
            assert!(rest[..index].iter().all(|b| a.distance(*b) > 0.99));
        }
        stage.run(1, &[]);
        assert_eq!(ids.map(|id| stage.at(id)), rest);
    }
}

#[derive(Default)]
struct TakeOver(Vec<(&'static str, Vec2)>);

impl Hooks for TakeOver {
    fn soft_push(&mut self, _: BodyId, push: Vec2) -> bool {
        self.0.push(("soft", push));
        true
    }

    fn displace(&mut self, _: BodyId, offset: Vec2) -> bool {
        self.0.push(("displace", offset));
        true
    }
}

#[test]
fn a_push_is_applied_unless_its_resolver_takes_it_over() {
    for (resolution, name) in [(Resolution::Soft, "soft"), (Resolution::Impulse, "displace")] {
        let mut stage = Stage::new(Options::default());
        let id = stage.add(Vec2::ZERO, ball().with_resolution(resolution));
        stage.add(vec2(0.5, 0.0), ball().as_immovable());
        let mut hooks = TakeOver::default();
        stage.step(&[], &mut hooks);
        assert_eq!((hooks.0, stage.at(id)), (vec![(name, vec2(-0.5, 0.0))], Vec2::ZERO));
        stage.run(1, &[]);
        assert_eq!(stage.at(id), vec2(-0.5, 0.0));
    }
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn equal_inputs_give_an_equal_hash(
        bodies in vec((footprint(), point(4.0), point(0.6), 0usize..3), 2..20),
        max_checks in 5u32..200,
    ) {
        let run = || {
            let room = Rect::around(Vec2::ZERO, Vec2::splat(6.0)).enclosure();
            let mut stage = Stage::with_walls(room, options(|it| it.max_checks = max_checks));
            let wishes = bodies.iter().map(|&(footprint, at, wish, kind)| {
                let resolution = [Resolution::Hard, Resolution::Soft, Resolution::Impulse][kind];
                (stage.add(at, Profile::new(footprint).with_resolution(resolution)), wish)
            });
            let wishes: Vec<_> = wishes.collect();
            stage.run(10, &wishes);
            let mut hasher = DefaultHasher::new();
            let ends: Vec<_> = wishes.iter().map(|(id, _)| stage.at(*id)).collect();
            format!("{ends:?} {:?}", stage.events).hash(&mut hasher);
            hasher.finish()
        };
        prop_assert_eq!(run(), run());
    }
}

#[test]
fn a_shoved_box_slides_past_the_corners_of_others_and_moves_none() {
    for clearance in [0.0, 0.05] {
        let mut stage = Stage::new(Options::default());
        let [pusher, shoved] = stage.line([-1.0, 0.0], block(0.5, 0.5));
        let places = [1.1, 2.1, 3.3].map(|x| vec2(x, 1.0 + clearance));
        let row = places.map(|at| stage.add(at, block(0.5, 0.5)));
        stage.run(30, &[(pusher, vec2(0.3, 0.0))]);
        assert!(stage.at(shoved).abs_diff_eq(vec2(4.5, 0.0), 0.01), "{}", stage.at(shoved));
        assert_eq!(row.map(|id| stage.at(id)), places);
    }
}

#[test]
fn a_heavy_row_does_not_crush_a_light_body_against_a_wall() {
    for profile in [ball(), block(0.5, 0.5)] {
        let mut stage = Stage::with_walls([wall([0.5, -9.0], [2.0, 9.0])], Options::default());
        let light = stage.add(Vec2::ZERO, profile.with_weight(0.001));
        let heavy = stage.line([-1.2, -2.4, -3.6], profile.with_weight(1e6));
        stage.run(30, &heavy.map(|id| (id, vec2(0.3, 0.0))));
        assert_near(stage.at(light).x, 0.0);
        assert_near(stage.at(heavy[0]).x, -1.0);
        assert_near(stage.at(heavy[2]).x, -3.0);
    }
}
