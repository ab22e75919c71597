use glam::{Vec2, vec2, vec3};
use proptest::{collection::vec, prelude::*};
use zoned_contact::*;

use crate::stage::*;

fn loose(profile: Profile) -> Profile {
    profile.with_resolution(Resolution::Impulse)
}

/// The velocity and spin of a body after a ball at `velocity` hits its side, `z` off its centre.
fn struck(target: Profile, z: f32, velocity: Vec2, change: fn(&mut Options)) -> (Vec2, f32) {
    let mut stage = Stage::new(options(change));
    let (ball, target) = (
        stage.add(vec2(-0.99, z) - velocity * TICK, loose(ball())),
        stage.add(Vec2::ZERO, loose(target)),
    );
    stage.bodies().set_velocity(ball, velocity).unwrap();
    stage.run(1, &[]);
    (stage.bodies().velocity(target).unwrap(), stage.bodies().spin(target).unwrap())
}

#[test]
fn restitution_returns_the_closing_speed() {
    assert_near(struck(ball(), 0.0, vec2(4.0, 0.0), |_| ()).0.x, 2.0);
    assert_near(struck(ball(), 0.0, vec2(4.0, 0.0), |it| it.restitution = 1.0).0.x, 4.0);
}

#[test]
fn friction_is_a_multiple_of_the_head_on_impulse() {
    assert_near(struck(ball(), 0.0, vec2(4.0, 4.0), |_| ()).0.y, 0.0);
    assert_near(struck(ball(), 0.0, vec2(4.0, 4.0), |it| it.friction = 0.1).0.y, 0.2);
}

#[test]
fn a_hit_off_the_centre_spins_a_box_up_to_the_ceiling() {
    let spin = |z, change| struck(block(0.5, 2.0), z, vec2(4.0, 0.0), change).1;
    assert_near(spin(0.0, |_| ()), 0.0);
    assert!(spin(1.5, |_| ()) > 1.0, "its Z axis turns toward X");
    assert_near(spin(1.5, |it| it.max_spin_change = 0.25), 0.25);
    assert_near(spin(1.5, |it| it.angular_response = false), 0.0);
}

#[test]
fn an_impulse_body_bounces_off_a_wall() {
    let walls = [wall([2.0, -99.0], [3.0, 99.0])];
    let mut stage = Stage::with_walls(walls, options(|it| it.restitution = 0.5));
    let id = stage.add(Vec2::ZERO, loose(ball()));
    stage.bodies().set_velocity(id, vec2(4.0, 1.0)).unwrap();
    stage.run(20, &[]);
    assert!(stage.bodies().velocity(id).unwrap().abs_diff_eq(vec2(-2.0, 1.0), 0.01));
}

/// Takes every impulse over.
struct Simulation(Vec<(BodyId, Vec2)>);

impl Hooks for Simulation {
    fn impulse(&mut self, body: BodyId, velocity: Vec2, _: f32) -> bool {
        self.0.push((body, velocity));
        true
    }
}

/// The sum of what `body` is offered in one step.
fn offered(stage: &mut Stage, wishes: &[(BodyId, Vec2)], body: BodyId) -> f32 {
    let mut simulation = Simulation(Vec::new());
    stage.step(wishes, &mut simulation);
    simulation.0.iter().filter(|(it, _)| *it == body).map(|(_, velocity)| velocity.x).sum()
}

#[test]
fn the_offers_of_a_step_add_up_to_one_impulse_at_any_speed() {
    for speed in [4.0, 12.0, 60.0] {
        let mut stage = Stage::new(Options::default());
        let [puck, cart] = [0.0, 1.0].map(|x| stage.add(vec2(x, 0.0), loose(ball())));
        stage.bodies().set_velocity(puck, vec2(speed, 0.0)).unwrap();
        assert_near(offered(&mut stage, &[], cart), speed / 2.0);

        let mut stage = Stage::new(Options::default());
        let (walker, cart) = (stage.add(Vec2::ZERO, ball()), stage.add(Vec2::X, loose(ball())));
        assert_near(offered(&mut stage, &[(walker, vec2(speed * TICK, 0.0))], cart), speed / 2.0);

        let walls = [wall([0.5, -99.0], [3.0, 99.0])];
        let mut stage = Stage::with_walls(walls, options(|it| it.restitution = 0.5));
        let puck = stage.add(Vec2::ZERO, loose(ball()));
        stage.bodies().set_velocity(puck, vec2(speed, 0.0)).unwrap();
        assert_near(offered(&mut stage, &[], puck), -1.5 * speed);
    }
}

#[test]
fn the_resolver_can_take_an_impulse_over() {
    let mut stage = Stage::new(Options::default());
    let (walker, cart) = (stage.add(Vec2::ZERO, ball()), stage.add(Vec2::X, loose(ball())));
    let mut simulation = Simulation(Vec::new());
    stage.step(&[(walker, vec2(0.25, 0.0))], &mut simulation);
    assert_eq!(simulation.0, [(cart, vec2(2.5, 0.0))]);
    assert_eq!(stage.bodies().velocity(cart), Some(Vec2::ZERO));
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn impulses_conserve_momentum_and_add_no_energy(
        bodies in vec((footprint(), 0.1f32..10.0, point(1.5), point(6.0), -9f32..9.0), 2..6),
        (restitution, friction, max_spin_change) in (0f32..=1.0, 0f32..2.0, 0f32..9.0),
        (angular_response, swept) in any::<(bool, bool)>(),
    ) {
        let rest = Options { swept, ..Options::default() };
        let options = Options { restitution, friction, max_spin_change, angular_response, ..rest };
        let mut stage = Stage::new(options);
        for &(footprint, weight, at, velocity, spin) in &bodies {
            let id = stage.add(at, loose(Profile::new(footprint).with_weight(weight)));
            stage.bodies().teleport(id, vec3(at.x, 0.0, at.y), spin).unwrap();
            stage.bodies().set_velocity(id, velocity).unwrap();
            stage.bodies().set_spin(id, spin).unwrap();
        }
        let totals = |bodies: &Bodies| {
            bodies.ids().fold((Vec2::ZERO, 0.0), |(momentum, energy), id| {
                let Profile { weight, footprint, .. } = *bodies.profile(id).unwrap();
                let (velocity, spin) = (bodies.velocity(id).unwrap(), bodies.spin(id).unwrap());
                let inertia = match footprint.half_size() {
                    Some(half) => half.length_squared() / 3.0,
                    None => footprint.inner_radius().powi(2) / 2.0,
                };
                let own = velocity.length_squared() + inertia * spin * spin;
                (momentum + velocity * weight, energy + own * weight / 2.0)
            })
        };
        for _ in 0..3 {
            let before = totals(stage.bodies());
            stage.run(1, &[]);
            let after = totals(stage.bodies());
            prop_assert!(after.0.abs_diff_eq(before.0, 0.002), "{before:?} became {after:?}");
            prop_assert!(after.1 <= before.1 * 1.0001, "{before:?} became {after:?}");
        }
    }
}
