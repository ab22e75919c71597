use glam::{Vec3, vec2};
use zoned_contact::*;

use crate::stage::*;

#[test]
fn a_steady_tick_allocates_nothing() {
    let room = Rect::around(glam::Vec2::ZERO, vec2(4.0, 4.0)).enclosure();
    let mut stage = Stage::with_walls(room, options(|it| it.swept = true));
    let mut wishes = Vec::new();
    for index in 0..12 {
        let at = vec2((index % 4) as f32 - 2.0, (index / 4) as f32 - 1.0);
        let profile = if index == 5 { block(0.4, 0.4) } else { ball() };
        wishes.push((stage.add(at, profile), vec2(if index == 0 { 1.0 } else { 0.2 }, 0.1)));
    }
    let mut run = |ticks| {
        for _ in 0..ticks {
            wishes.iter().for_each(|&(id, wish)| stage.bodies().wish(id, wish).unwrap());
            stage.world.step(TICK, &mut ());
            stage.world.raycast(Vec3::ZERO, Vec3::X, 9.0, &QueryFilter::default()).unwrap();
        }
    };
    run(100);
    assert_eq!(allocation_counter::measure(|| run(20)).count_total, 0);
}

#[test]
fn memory_follows_the_number_of_bodies_and_not_their_sizes_or_places() {
    let peak_bytes = |spacing: f32, first_radius: f32| {
        let run = || {
            let mut stage = Stage::new(Options::default());
            stage.add(vec2(-first_radius - 1.0, 0.0), Profile::circle(first_radius));
            for index in 0..900 {
                stage.add(vec2((index % 30) as f32, (index / 30) as f32) * spacing, ball());
            }
            assert!(stage.step(&[], &mut ()).checks < 900);
        };
        allocation_counter::measure(run).bytes_max
    };
    let usual = peak_bytes(2.0, 0.5);
    assert!(peak_bytes(345.0, 0.5) < 2 * usual, "a sparse map");
    assert!(peak_bytes(2.0, 5000.0) < 2 * usual, "a huge body");
}
