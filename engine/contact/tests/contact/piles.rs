use glam::{Vec2, vec2};
use zoned_contact::*;

use crate::stage::*;

/// Bodies on an uneven lattice, and the places where they start.
fn scatter(stage: &mut Stage, count: usize, profile: Profile) -> Vec<(BodyId, Vec2)> {
    let columns = count.isqrt();
    let body = |index: usize| {
        // A prime stride, so that the order of the ids says nothing of the places.
        let cell = index * 7919 % count;
        let lattice = vec2((cell % columns) as f32, (cell / columns) as f32) * 2.0 - columns as f32;
        let home = lattice + Vec2::from_angle(index as f32) * 0.3;
        (stage.add(home, profile), home)
    };
    (0..count).map(body).collect()
}

/// Walks each body toward its target at 3 units a second.
fn steer(stage: &mut Stage, ticks: usize, targets: &[(BodyId, Vec2)]) {
    for _ in 0..ticks {
        let wish = |&(id, to): &(BodyId, Vec2)| (id, (to - stage.at(id)).clamp_length_max(0.15));
        let wishes: Vec<_> = targets.iter().map(wish).collect();
        assert!(!stage.step(&wishes, &mut ()).is_over_budget);
    }
}

/// Presses the bodies toward the origin, and checks that the pile is firm and still.
fn settle(stage: &mut Stage, homes: &[(BodyId, Vec2)]) {
    let centre: Vec<_> = homes.iter().map(|&(id, _)| (id, Vec2::ZERO)).collect();
    steer(stage, 300, &centre);
    let before: Vec<_> = homes.iter().map(|&(id, _)| stage.at(id)).collect();
    steer(stage, 1, &centre);

    let moved: f32 = homes.iter().zip(before).map(|(it, at)| stage.at(it.0).distance(at)).sum();
    let jitter = moved / homes.len() as f32 / TICK;
    assert!(jitter <= 0.1, "jitter of {jitter}");
    let touching = stage.world.touching();
    let depth: f32 = touching.iter().map(|&[a, b]| (1.0 - stage.distance(a, b)).max(0.0)).sum();
    let mean = depth / touching.len() as f32;
    assert!(touching.len() > homes.len() && mean <= 0.05, "a mean overlap of {mean}");
}

#[test]
fn a_pile_comes_to_rest_and_then_disperses() {
    let mut stage = Stage::new(Options::default());
    let homes = scatter(&mut stage, 225, ball());
    settle(&mut stage, &homes);
    steer(&mut stage, 400, &homes);
    let arrived = homes.iter().filter(|&&(id, home)| stage.at(id).distance(home) < 0.5).count();
    assert!(arrived >= 222, "{arrived} arrived");
}

#[test]
fn a_pile_comes_to_rest_around_a_pillar() {
    let pillar = Shape::Circle { centre: Vec2::ZERO, radius: 2.0 };
    let mut stage = Stage::with_walls([pillar], Options::default());
    let homes = scatter(&mut stage, 100, ball());
    settle(&mut stage, &homes);
    assert!(homes.iter().all(|&(id, _)| stage.at(id).length() > 2.49));
}

#[test]
fn a_pile_of_boxes_comes_to_rest() {
    let mut stage = Stage::new(Options::default());
    let homes = scatter(&mut stage, 64, block(0.5, 0.5));
    settle(&mut stage, &homes);
}

#[test]
fn a_crowd_at_the_default_speed_leaves_no_overlap_unseen() {
    let mut stage = Stage::new(Options::default());
    let homes = scatter(&mut stage, 144, ball());
    for _ in 0..50 {
        // Everyone crosses the middle, where they jam.
        let wish =
            |&(id, home): &(BodyId, Vec2)| (id, (-home - stage.at(id)).clamp_length_max(0.3));
        let wishes: Vec<_> = homes.iter().map(wish).collect();
        stage.run(1, &wishes);
        let places: Vec<_> = homes.iter().map(|&(id, _)| stage.at(id)).collect();
        for (index, a) in places.iter().enumerate() {
            let nearest = places[..index].iter().map(|b| a.distance(*b)).fold(f32::MAX, f32::min);
            assert!(nearest > 0.7, "two bodies are {nearest} apart");
        }
    }
}

#[test]
fn a_shoved_row_stays_closed_and_no_body_is_pulled() {
    let mut stage = Stage::new(Options::default());
    let ids = stage.line([0.0, 1.0, 2.0, 3.0, 4.0, 5.3], ball());
    stage.run(1, &[(ids[0], vec2(0.3, 0.0))]);
    for pair in ids[..5].windows(2) {
        assert_near(stage.distance(pair[0], pair[1]), 1.0);
    }
    assert_eq!(stage.at(ids[5]).x, 5.3);
}

#[test]
fn a_thousand_bodies_on_one_spot_keep_to_the_budget_and_part() {
    let options = Options::default();
    let mut stage = Stage::new(options);
    stage.line([0.0; 1000], ball());
    let works: Vec<_> = (0..150).map(|_| stage.world.step(TICK, &mut ())).collect();
    assert!(works.iter().all(|work| work.checks <= options.max_checks as usize));
    assert!(works[0].is_over_budget && !works[10].is_over_budget);
    assert!(stage.world.touching().iter().all(|&[a, b]| stage.distance(a, b) > 0.95));
}
