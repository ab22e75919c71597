use std::sync::Arc;

use glam::{Quat, Vec2, Vec3, Vec3Swizzles, vec2, vec3};
use parking_lot::Mutex;
use zoned_contact::{Heights, Rect, Shape};

use crate::*;

const BODY: Size = Size { radius: 0.4, height: 1.8 };

fn block(min: [f32; 3], max: [f32; 3]) -> Vec<Triangle> {
    cuboid(min.into(), max.into())
}

/// Ground from `low` to `high` that rises along X.
fn ramp(low: Vec3, high: Vec3) -> Vec<Triangle> {
    let (near, far) = (high.with_z(low.z), low.with_z(high.z));
    vec![[low, far, high], [low, high, near]]
}

/// A yard with stairs up to a bridge at a height of 3, and a thin wall with a doorway a metre wide.
fn yard() -> Vec<Triangle> {
    let stairs = (0..12)
        .map(|it| it as f32)
        .flat_map(|it| block([2.0 + 0.4 * it, 0.0, 2.0], [2.4 + 0.4 * it, 0.25 * (it + 1.0), 4.0]));
    let floor = block([0.0, -1.0, 0.0], [20.0, 0.0, 20.0]);
    let bridge = block([6.8, 2.8, 2.0], [18.0, 3.0, 4.0]);
    let walls =
        [block([0.0, 0.0, 10.0], [9.0, 3.0, 10.05]), block([10.0, 0.0, 10.0], [20.0, 3.0, 10.05])];
    [floor, bridge, walls.concat(), stairs.collect()].concat()
}

fn plan() -> Plan {
    Plan { bodies: vec![(BODY, Filter::ALL)], ..Plan::default() }
}

fn baked(triangles: Vec<Triangle>, plan: Plan) -> Arc<Terrain> {
    Terrain::bake(Mesh::new([triangles.into()]).unwrap(), plan, &()).unwrap()
}

/// Where following the route from `from` ends, if there is one.
fn travel(navmesh: &Navmesh, from: Vec3, goal: Waypoint, is_shut: bool) -> Option<Vec3> {
    let mut place = navmesh.locate(from).unwrap();
    for corner in
        navmesh.route((from, Some(place)), goal, 0.0, &|_| is_shut, 10_000).corners?.iter().rev()
    {
        place = navmesh.walk(place, *corner);
    }
    Some((place.at * 100.0).round() / 100.0)
}

#[test]
fn a_route_goes_up_stairs_and_over_or_under_a_bridge() {
    let navmesh = baked(yard(), plan()).navmesh(BODY, Filter::ALL);
    let (start, over) = (vec3(15.0, 0.0, 15.0), vec3(15.0, 3.0, 3.0));
    assert_eq!(travel(&navmesh, start, Waypoint::Exact(over), false), Some(over));
    assert_eq!(travel(&navmesh, over, Waypoint::Exact(start), false), Some(start));
    assert_eq!(
        travel(&navmesh, start, Waypoint::AnyFloor(over.xz()), false),
        Some(over.with_y(0.0))
    );
    assert_eq!(travel(&navmesh, start, Waypoint::AnyFloor(vec2(30.0, 3.0)), false), None);
}

#[test]
fn a_shut_door_closes_its_own_floor_only() {
    let blocker = |min, max| {
        let (shape, heights) = (Shape::Box(Rect { min, max }), Heights::new(0.0, 2.5).unwrap());
        Blocker { object: 0, shape, heights }
    };
    let blockers =
        vec![blocker(vec2(9.0, 9.9), vec2(10.0, 10.1)), blocker(vec2(11.0, 1.0), vec2(12.0, 5.0))];
    let navmesh = baked(yard(), Plan { blockers, ..plan() }).navmesh(BODY, Filter::ALL);
    let (start, over, beyond) = (vec3(1.0, 0.0, 8.0), vec3(15.0, 3.0, 3.0), vec3(15.0, 0.0, 15.0));
    assert_eq!(travel(&navmesh, start, Waypoint::Exact(beyond), false), Some(beyond));
    assert_eq!(travel(&navmesh, start, Waypoint::Exact(beyond), true), None);
    assert_eq!(travel(&navmesh, start, Waypoint::Exact(over), true), Some(over));
    // A body that leans on the door sets off on its own side.
    assert_eq!(travel(&navmesh, vec3(9.5, 0.0, 9.5), Waypoint::Exact(beyond), true), None);
    assert_eq!(travel(&navmesh, vec3(9.5, 0.0, 9.5), Waypoint::Exact(start), true), Some(start));
}

#[test]
fn slopes_and_stairs_count_up_to_the_limits() {
    let can_climb = |approach: Vec<Triangle>, height: f32| {
        let floors =
            [block([0.0, -1.0, 0.0], [8.0, 0.0, 4.0]), block([5.0, 0.0, 0.0], [8.0, height, 4.0])];
        let navmesh =
            baked([floors.concat(), approach].concat(), plan()).navmesh(BODY, Filter::ALL);
        travel(&navmesh, vec3(1.0, 0.0, 2.0), Waypoint::Exact(vec3(7.0, height, 2.0)), false)
            .is_some()
    };
    let slope = |degrees: f32| {
        let height = 2.0 * degrees.to_radians().tan();
        can_climb(ramp(vec3(3.0, 0.0, 0.0), vec3(5.0, height, 4.0)), height)
    };
    assert_eq!([30.0, 50.0, 55.0].map(slope), [true, true, false]);
    assert_eq!([0.2, 0.5, 0.65].map(|it| can_climb(Vec::new(), it)), [true, true, false]);
}

#[test]
fn no_walk_leaves_the_ground_or_crosses_a_triangle() {
    let terrain = baked(yard(), plan());
    let (navmesh, probe) = (terrain.navmesh(BODY, Filter::ALL), terrain.probe(BODY, Filter::ALL));
    let mut random = fastrand::Rng::with_seed(1);
    for start in [vec3(9.5, 0.0, 9.0), vec3(7.0, 3.0, 3.0)] {
        let mut place = navmesh.locate(start).unwrap();
        for _ in 0..3000 {
            let way = Vec2::from_angle(random.f32() * 6.3) * random.f32() * 0.5;
            let next = navmesh.walk(place, place.at.xz() + way);
            assert!(probe.view().sees(place.at + Vec3::Y, next.at + Vec3::Y), "{place:?} {next:?}");
            assert!(probe.has_room(next.at), "{next:?}");
            let ground = probe.support(next.at, 0.01).unwrap().y;
            assert!((ground - next.at.y).abs() < 0.01, "{next:?}");
            place = next;
        }
    }
    let shoved = navmesh.walk(navmesh.locate(vec3(4.0, 0.0, 8.0)).unwrap(), vec2(4.0, 500.0));
    assert!((9.5..9.8).contains(&shoved.at.z), "{shoved:?}");
}

#[derive(Default)]
struct Shelf {
    tiles: Mutex<usize>,
    bytes: Mutex<Option<Vec<u8>>>,
}

impl Bakery for Shelf {
    fn progress(&self, _: usize, total: usize) {
        *self.tiles.lock() = total;
    }

    fn load(&self) -> Option<Vec<u8>> {
        self.bytes.lock().clone()
    }

    fn store(&self, bytes: Vec<u8>) {
        *self.bytes.lock() = Some(bytes);
    }
}

impl Shelf {
    /// The navigation mesh, and how many tiles were baked for it.
    fn bake(&self, triangles: &[Triangle]) -> (Arc<Navmesh>, usize) {
        let mesh = Mesh::new([triangles.to_vec().into()]).unwrap();
        let navmesh = Terrain::bake(mesh, plan(), self).unwrap().navmesh(BODY, Filter::ALL);
        (navmesh, std::mem::take(&mut self.tiles.lock()))
    }
}

#[test]
fn kilometres_of_open_ground_take_voxels_only_around_what_stands_on_them() {
    let level = [
        block([-2000.0, -1.0, -2000.0], [2000.0, 0.0, 2000.0]),
        block([4.0, 0.0, 4.0], [6.0, 1.0, 6.0]),
    ];
    let (navmesh, tiles) = Shelf::default().bake(&level.concat());
    assert_eq!(tiles, 1);
    assert!((navmesh.area() / 3999.2_f64.powi(2) - 1.0).abs() < 1e-4, "{}", navmesh.area());
    let far = vec3(1500.0, 0.0, 1500.0);
    assert_eq!(travel(&navmesh, vec3(3.0, 0.0, 3.0), Waypoint::Exact(far), false), Some(far));
}

#[test]
fn floors_that_only_seem_to_meet_from_above_are_not_joined() {
    let floor = |x, y| ramp(vec3(x, y, 0.0), vec3(x + 5.0, y, 5.0));
    let navmesh =
        baked([floor(0.0, 0.0), floor(5.0, 3.0)].concat(), plan()).navmesh(BODY, Filter::ALL);
    assert_eq!(
        travel(&navmesh, vec3(2.0, 0.0, 2.0), Waypoint::AnyFloor(vec2(8.0, 2.0)), false),
        None
    );
}

#[test]
fn a_stored_bake_is_used_unless_it_is_damaged_or_of_other_triangles() {
    let level = |x| {
        [block([0.0, -1.0, 0.0], [7.0, 0.0, 7.0]), block([x, 0.0, 3.0], [4.0, 1.0, 4.0])].concat()
    };
    let shelf = Shelf::default();
    let bake = |x| {
        let (navmesh, tiles) = shelf.bake(&level(x));
        (Vec::from_iter(navmesh.outlines()), tiles)
    };
    let (first, tiles) = bake(3.0);
    assert_eq!((tiles, bake(3.0)), (1, (first.clone(), 0)));
    shelf.bytes.lock().as_mut().unwrap()[40] ^= 1;
    assert_eq!(bake(3.0), (first, 1));
    assert_eq!(bake(2.0).1, 1);
}

#[test]
fn a_bridge_is_ground_only_in_its_world_states() {
    let banks =
        [block([0.0, -1.0, 0.0], [3.0, 0.0, 4.0]), block([6.0, -1.0, 0.0], [9.0, 0.0, 4.0])];
    let bridge = Part { world_states: 0b10, ..block([3.0, -1.0, 1.0], [6.0, 0.0, 3.0]).into() };
    let in_states = |world_states| Filter { world_states, ..Filter::ALL };
    let plan = Plan { bodies: vec![(BODY, in_states(0b01))], ..Plan::default() };
    let terrain =
        Terrain::bake(Mesh::new([banks.concat().into(), bridge]).unwrap(), plan, &()).unwrap();
    let crosses = |states| {
        let navmesh = terrain.navmesh(BODY, in_states(states));
        travel(&navmesh, vec3(1.0, 0.0, 2.0), Waypoint::AnyFloor(vec2(8.0, 2.0)), false).is_some()
    };
    assert_eq!([0b01, 0b10, 0b11].map(crosses), [false, true, true]);
}

#[test]
fn what_cannot_be_baked_is_refused_by_name() {
    let refusal = |triangles: Vec<Triangle>| {
        Mesh::new([triangles.into()]).and_then(|it| Terrain::bake(it, plan(), &())).unwrap_err()
    };
    assert_eq!(refusal(vec![[Vec3::ZERO; 3]]), Error::Empty);
    assert_eq!(refusal(vec![[Vec3::NAN, Vec3::X, Vec3::Z]]), Error::OutOfRange);
    let storeys = [0.0, 5.0].map(|y| block([-9000.0, y, -9000.0], [9000.0, y + 1.0, 9000.0]));
    assert!(matches!(refusal(storeys.concat()), Error::TooLarge(_)));
}

#[test]
fn casts_and_overlaps_meet_triangles_from_both_sides() {
    let mesh = Mesh::new([yard().into()]).unwrap();
    let (view, eye) = (mesh.view(Filter::ALL), vec3(12.0, 1.0, 3.0));
    let hit = view.raycast(eye, Vec3::Y, f32::INFINITY).unwrap();
    assert!((hit.distance - 1.8).abs() < 1e-4 && hit.normal == Vec3::NEG_Y, "{hit:?}");
    let hit = view.sphere_cast(eye, 0.5, Vec3::Z, 20.0).unwrap();
    assert!(
        (hit.distance - 6.5).abs() < 1e-3 && hit.point.distance(eye.with_z(10.0)) < 1e-3,
        "{hit:?}"
    );
    let doorway = vec3(9.5, 1.0, 8.0);
    assert_eq!(
        [0.45, 0.55].map(|it| view.sphere_cast(doorway, it, Vec3::Z, 5.0).is_some()),
        [false, true]
    );
    assert_eq!([0.9, 1.1].map(|it| view.touches_sphere(eye, it)), [false, true]);
    let half = vec3(3.0, 0.5, 0.1);
    assert_eq!(
        [0.0, 1.5].map(|yaw| view.touches_box(vec3(15.0, 1.0, 8.0), half, yaw)),
        [false, true]
    );
}

#[test]
fn a_body_goes_through_a_doorway_but_not_through_bars() {
    let bars = (0..10)
        .map(|it| 0.5 * it as f32)
        .flat_map(|x| block([x, 0.0, 15.0], [x + 0.05, 3.0, 15.05]));
    let terrain = baked([yard(), bars.collect()].concat(), plan());
    let probe = terrain.probe(BODY, Filter::ALL);
    let crosses = |x, z: f32| probe.can_go(vec3(x, 0.0, z - 0.5), vec3(x, 0.0, z + 0.5));
    assert_eq!(
        [crosses(9.5, 10.0), crosses(5.0, 10.0), crosses(2.275, 15.0)],
        [true, false, false]
    );
    assert!(!probe.can_go(vec3(12.0, 3.0, 3.0), vec3(12.0, 0.0, 3.0)));
}

/// Recast has stages that fail or hang on some outlines, such as one with a hole.
#[test]
fn any_jumble_of_blocks_is_baked_and_can_be_walked_round() {
    for seed in 0..25 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut triangles = block([0.0, -1.0, 0.0], [18.0, 0.0, 18.0]);
        for _ in 0..random.u32(1..30) {
            let mut between = |low: f32, high: f32| low + (high - low) * random.f32();
            let centre = vec3(between(5.0, 13.0), between(-0.5, 1.5), between(5.0, 13.0));
            let half = vec3(between(0.05, 2.0), between(0.05, 1.0), between(0.05, 2.0));
            let turn = Quat::from_rotation_y(between(0.0, 3.0))
                * Quat::from_rotation_x(between(-0.9, 0.9));
            triangles.extend(cuboid(-half, half).iter().map(|it| it.map(|it| centre + turn * it)));
        }
        let terrain = baked(triangles, plan());
        let (navmesh, probe) =
            (terrain.navmesh(BODY, Filter::ALL), terrain.probe(BODY, Filter::ALL));
        let (start, end) = (vec3(1.0, 0.0, 1.0), vec3(17.0, 0.0, 17.0));
        assert_eq!(travel(&navmesh, start, Waypoint::Exact(end), false), Some(end), "seed {seed}");
        let mut place = navmesh.locate(start).unwrap();
        for tick in 0..400 {
            let way = Vec2::from_angle(0.8 + (tick / 40) as f32 * 2.4 + random.f32() - 0.5) * 0.3;
            let next = navmesh.walk(place, place.at.xz() + way);
            assert!(probe.view().sees(place.at + Vec3::Y, next.at + Vec3::Y), "seed {seed}");
            assert!(probe.has_room(next.at), "seed {seed}: {next:?}");
            place = next;
        }
    }
}

#[test]
fn open_ground_with_crates_on_it_is_baked_around_them() {
    for seed in 0..20 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut triangles = block([0.0, -1.0, 0.0], [12.0, 0.0, 12.0]);
        let mut centres = Vec::new();
        for _ in 0..random.u32(1..6) {
            let mut between = |low: f32, high: f32| low + (high - low) * random.f32();
            let centre = vec3(between(2.5, 9.5), 0.0, between(2.5, 9.5));
            let half = vec3(between(0.1, 1.0), between(0.7, 3.0), between(0.1, 1.0));
            triangles.extend(cuboid(centre - half, centre + half));
            centres.push(centre);
        }
        let navmesh = baked(triangles, plan()).navmesh(BODY, Filter::ALL);
        let (start, end) = (vec3(1.0, 0.0, 1.0), vec3(11.0, 0.0, 11.0));
        assert_eq!(travel(&navmesh, start, Waypoint::Exact(end), false), Some(end), "seed {seed}");
        let island = |at| navmesh.locate(at).map(|it| navmesh.island(it));
        assert!(centres.into_iter().all(|it| island(it) != island(start)), "seed {seed}");
    }
}

#[test]
fn stairs_whose_risers_lie_on_the_edges_of_voxels_are_climbed() {
    let stairs = (0..12).map(|it| it as f32).flat_map(|it| {
        block([4.0, 0.0, 16.5 - 0.5 * it], [7.0, 0.25 * (it + 1.0), 17.0 - 0.5 * it])
    });
    let floor = block([0.0, -0.3, 0.0], [11.5, 0.0, 23.0]);
    let tower = block([2.0, 0.0, 4.0], [9.0, 3.0, 11.0]);
    let navmesh =
        baked([floor, tower, stairs.collect()].concat(), plan()).navmesh(BODY, Filter::ALL);
    let end = navmesh.walk(navmesh.locate(vec3(5.5, 0.0, 18.0)).unwrap(), vec2(5.5, 8.0)).at;
    assert!(end.distance(vec3(5.5, 3.0, 8.0)) < 0.01, "{end}");
}

#[test]
fn a_ledge_holds_a_body_up_but_the_seam_of_two_stacked_blocks_does_not() {
    let holds = |setback: f32| {
        let blocks = [
            block([5.0, 0.0, 0.0], [7.0, 2.0, 4.0]),
            block([5.0 + setback, 2.0, 0.0], [7.0, 4.0, 4.0]),
        ];
        let mesh = Mesh::new([blocks.concat().into()]).unwrap();
        let probe = Probe::new(mesh.view(Filter::ALL), BODY, &Limits::default());
        probe.support(vec3(4.7, 2.0, 2.0), 0.25).is_some()
    };
    assert_eq!([0.0, 0.05, 0.2].map(holds), [false, false, true]);
}
