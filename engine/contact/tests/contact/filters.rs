use glam::{Vec2, vec2};
use zoned_contact::*;

use crate::stage::*;

fn layer(index: usize) -> Layer {
    Layer::new(index).unwrap()
}

fn storey(bottom: f32) -> Heights {
    Heights::new(bottom, bottom + 2.0).unwrap()
}

/// Ways to keep a body from all on layer 0, in world state 0 and on the ground floor.
const EXCUSES: [fn(&mut Stage, BodyId); 4] = [
    |stage, id| stage.bodies().set_profile(id, ball().with_mask(!1)).unwrap(),
    |stage, id| stage.bodies().set_world_states(id, 1 << 31).unwrap(),
    |stage, id| {
        stage.world.layers_mut().set(layer(0), layer(31), false);
        stage.bodies().set_profile(id, ball().with_layer(layer(31))).unwrap();
    },
    |stage, id| {
        stage.bodies().set_profile(id, ball().with_heights(storey(0.0))).unwrap();
        stage.bodies().set_y(id, 2.0).unwrap();
    },
];

#[test]
fn each_filter_parts_two_bodies_at_once() {
    for (excuse, index) in EXCUSES.into_iter().flat_map(|it| [(it, 0), (it, 1)]) {
        let mut stage = Stage::new(Options::default());
        let ids @ [a, b] = stage.line([0.0, 0.9], ball().with_heights(storey(0.0)));
        stage.bodies().set_world_states(ids[1 - index], 1).unwrap();
        stage.run(1, &[]);
        excuse(&mut stage, ids[index]);
        stage.run(1, &[(a, vec2(0.3, 0.0))]);
        assert_eq!(stage.events[1..], [Event::Ended { a, b }]);
        assert_near(stage.distance(a, b), 0.7);
    }
}

#[test]
fn each_filter_opens_a_wall() {
    for excuse in EXCUSES {
        let mut stage = Stage::with_walls([wall([1.0, -9.0], [2.0, 9.0])], Options::default());
        let presence = Presence { layer: layer(0), world_states: 1, heights: storey(0.0) };
        stage.world.set_presence(0, presence).unwrap();
        let [id] = stage.line([0.0], ball());
        stage.run(1, &[(id, vec2(3.0, 0.0))]);
        assert_near(stage.at(id).x, 0.5);
        excuse(&mut stage, id);
        stage.run(1, &[(id, vec2(3.0, 0.0))]);
        assert_near(stage.at(id).x, 3.5);
    }
}

#[test]
fn debris_and_bodies_without_a_profile_meet_walls_only() {
    let mut stage = Stage::with_walls([wall([5.0, -9.0], [6.0, 9.0])], Options::default());
    let [debris, bare] = stage.line([0.0, 0.0], ball().as_debris());
    stage.bodies().clear_profile(bare).unwrap();
    stage.line([2.0], ball());
    stage.run(30, &[(debris, vec2(0.3, 0.0)), (bare, vec2(0.3, 0.0))]);
    assert_near(stage.at(debris).x, 4.5);
    assert_near(stage.at(bare).x, 4.5);
    assert_eq!(stage.events, []);
}

/// Walls and other bodies do not exist for this one.
struct Ghost(BodyId);

impl Hooks for Ghost {
    fn may_touch(&self, a: BodyId, b: BodyId) -> bool {
        ![a, b].contains(&self.0)
    }
}

#[test]
fn the_pair_filter_vetoes_a_pair() {
    let mut stage = Stage::new(Options::default());
    let [a, _] = stage.line([0.0, 0.5], ball());
    assert_eq!(stage.step(&[], &mut Ghost(a)).checks, 0);
    assert_eq!((stage.at(a), stage.events.len()), (Vec2::ZERO, 0));
}

struct KeyHolder(BodyId);

impl Hooks for KeyHolder {
    fn is_solid(&self, body: BodyId, _: usize) -> bool {
        body != self.0
    }
}

#[test]
fn a_body_is_pushed_through_a_door_that_is_open_for_it_alone() {
    let mut stage = Stage::with_walls([wall([2.0, -9.0], [3.0, 9.0])], Options::default());
    let [pusher, holder] = stage.line([0.0, 1.0], ball());
    for _ in 0..30 {
        stage.step(&[(pusher, vec2(0.3, 0.0))], &mut KeyHolder(holder));
    }
    assert_near(stage.at(pusher).x, 1.5);
    assert_near(stage.at(holder).x, 2.5);
}
