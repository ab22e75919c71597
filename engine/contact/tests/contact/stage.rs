use glam::{Vec2, Vec3Swizzles, vec2, vec3};
use proptest::{prelude::*, test_runner::RngSeed};
use zoned_contact::*;

pub(crate) const TICK: f32 = 0.05;

/// A world, and all the events it has raised.
pub(crate) struct Stage {
    pub(crate) world: ContactWorld,
    pub(crate) events: Vec<Event>,
}

impl Stage {
    pub(crate) fn new(options: Options) -> Self {
        Self::with_walls(None::<Shape>, options)
    }

    pub(crate) fn with_walls(
        walls: impl IntoIterator<Item = impl Into<Obstacle>>,
        options: Options,
    ) -> Self {
        let world = ContactWorld::new(Obstacles::new(walls).unwrap(), options).unwrap();
        Self { world, events: Vec::new() }
    }

    pub(crate) fn bodies(&mut self) -> &mut Bodies {
        self.world.bodies_mut()
    }

    pub(crate) fn add(&mut self, at: Vec2, profile: Profile) -> BodyId {
        let id = self.bodies().insert(vec3(at.x, 0.0, at.y), 0.5).unwrap();
        self.bodies().set_profile(id, profile).unwrap();
        id
    }

    /// Bodies along the X axis.
    pub(crate) fn line<const N: usize>(&mut self, xs: [f32; N], profile: Profile) -> [BodyId; N] {
        xs.map(|x| self.add(vec2(x, 0.0), profile))
    }

    pub(crate) fn at(&self, id: BodyId) -> Vec2 {
        self.world.bodies().position(id).unwrap().xz()
    }

    pub(crate) fn distance(&self, a: BodyId, b: BodyId) -> f32 {
        self.at(a).distance(self.at(b))
    }

    pub(crate) fn step(&mut self, wishes: &[(BodyId, Vec2)], hooks: &mut impl Hooks) -> Work {
        for &(id, wish) in wishes {
            self.bodies().wish(id, wish).unwrap();
        }
        let work = self.world.step(TICK, hooks);
        self.events.extend_from_slice(self.world.events());
        work
    }

    pub(crate) fn run(&mut self, ticks: usize, wishes: &[(BodyId, Vec2)]) {
        for _ in 0..ticks {
            self.step(wishes, &mut ());
        }
    }
}

/// The default options with one change.
pub(crate) fn options(change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    change(&mut options);
    options
}

pub(crate) fn ball() -> Profile {
    Profile::circle(0.5)
}

pub(crate) fn block(x: f32, z: f32) -> Profile {
    Profile::new(Footprint::Box { half: vec2(x, z) })
}

pub(crate) fn wall(min: [f32; 2], max: [f32; 2]) -> Shape {
    Shape::Box(Rect { min: min.into(), max: max.into() })
}

#[track_caller]
pub(crate) fn assert_near(found: f32, expected: f32) {
    assert!((found - expected).abs() <= 0.01, "{found} is not {expected}");
}

pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..Default::default() }
}

pub(crate) fn point(range: f32) -> impl Strategy<Value = Vec2> + Clone {
    (-range..range, -range..range).prop_map(Vec2::from)
}

pub(crate) fn footprint() -> impl Strategy<Value = Footprint> {
    prop_oneof![
        (0.1f32..1.0).prop_map(|radius| Footprint::Circle { radius }),
        point(0.9).prop_map(|half| Footprint::Box { half: half.abs() + 0.1 }),
    ]
}

pub(crate) fn shape(range: f32) -> impl Strategy<Value = Shape> {
    let triangle = (point(range), [point(2.0), point(2.0), point(2.0)]);
    prop_oneof![
        (point(range), point(2.0))
            .prop_map(|(at, it)| Shape::Box(Rect::around(at, it.abs() + 0.01))),
        (footprint(), point(range), -4f32..4.0).prop_map(|(it, at, yaw)| it.at(at, yaw)),
        triangle.prop_filter_map("no area", |(at, corners)| {
            Some(Shape::polygon(&corners.map(|corner| at + corner)).ok()?[0])
        }),
    ]
}
