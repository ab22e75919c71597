//! Results depend neither on the processor's vector instructions nor on what is cached.

use glam::{vec2, vec3};

use super::*;
use crate::bodies::Clearance;
use crate::{Profile, Rect, Shape};

/// The instructions that every processor of this kind has, and each better set that this one has.
fn levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let between = [
        best.as_sse4_2().map(fearless_simd::Simd::level),
        best.as_avx2().map(fearless_simd::Simd::level),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let between = [None];
    [Level::baseline(), best].into_iter().chain(between.into_iter().flatten()).collect()
}

/// Presses a mixed crowd into walls, and hashes the bits of every position and event on the way.
fn fingerprint(mut before_step: impl FnMut(&mut ContactWorld)) -> u64 {
    let mut walls = Rect::around(Vec2::ZERO, Vec2::splat(14.0)).enclosure().to_vec();
    walls.push(Shape::Circle { centre: vec2(0.5, 0.5), radius: 1.0 });
    walls.push(Shape::rotated_box(vec2(-5.0, 3.0), vec2(2.0, 0.2), 0.5));
    let tile = |x: u8| Rect::around(vec2(2.0 + 0.2 * f32::from(x), -3.0), Vec2::splat(0.1));
    walls.extend((0..20).map(|x| Shape::Box(tile(x))));
    let mut world = ContactWorld::new(Obstacles::new(walls).unwrap(), Options::default()).unwrap();
    for index in 0..144u16 {
        let cell = index * 37 % 144;
        let at = vec2(f32::from(cell % 12), f32::from(cell / 12)) * 1.3 - 7.0;
        let profile = match index % 7 {
            0 => Profile::rectangle(1.0, 0.6),
            1 => Profile::circle(0.6).with_weight(5.0),
            _ => Profile::circle(0.4),
        };
        let id = world.bodies.insert(vec3(at.x, 0.0, at.y), 0.5).unwrap();
        world.bodies.set_profile(id, profile).unwrap();
    }

    let (ids, mut hash, mut events) = (world.bodies.ids().collect::<Vec<_>>(), 0u64, 0);
    let mut note = |bits: u32| hash = (hash ^ u64::from(bits)).wrapping_mul(0x0100_0000_01b3);
    for tick in 0..40u8 {
        for &id in &ids {
            let speed = if id.index() % 50 == 2 { 1.0 } else { 0.2 };
            let wish = (-world.bodies.slots[id.index()].position).clamp_length_max(speed);
            world.bodies.wish(id, wish).unwrap();
            world.bodies.face(id, 0.1 * f32::from(tick) + id.index() as f32).unwrap();
        }
        before_step(&mut world);
        world.step(0.05, &mut ());
        for slot in &world.bodies.slots {
            note(slot.position.x.to_bits());
            note(slot.position.y.to_bits());
            note(slot.yaw.to_bits());
        }
        for event in world.events() {
            let (Event::Began { a, b, .. } | Event::Ended { a, b }) = *event;
            note(a.index() as u32);
            note(b.index() as u32);
            events += 1;
        }
    }
    assert!(events > 500 && world.touching().len() > ids.len(), "{events} events");
    hash
}

/// It changes with any change to how bodies move, and must then be the same on every machine.
const FINGERPRINT: u64 = 4_710_315_615_491_396_345;

#[test]
fn every_set_of_vector_instructions_gives_the_same_bits() {
    for level in levels() {
        assert_eq!(fingerprint(|world| world.level = level), FINGERPRINT, "with {level:?}");
    }
}

#[test]
fn a_world_that_forgets_its_walls_gives_the_same_bits() {
    let forget = |world: &mut ContactWorld| {
        world.cache = WallCache::default();
        world.bodies.slots.iter_mut().for_each(|slot| slot.clearance = Clearance::default());
    };
    assert_eq!(fingerprint(forget), FINGERPRINT);
}
