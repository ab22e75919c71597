//! Geometry against parry2d.

use glam::{Vec2, Vec3Swizzles, vec3};
use parry2d::math::{Pose, Vector};
use parry2d::query::{self, Ray, ShapeCastOptions};
use parry2d::shape::SharedShape;
use proptest::prelude::*;
use zoned_contact::*;

use crate::stage::*;

fn vector(it: Vec2) -> Vector {
    Vector::new(it.x, it.y)
}

fn in_parry(shape: Shape) -> (Pose, SharedShape) {
    let cuboid = |centre, half: Vec2, angle| {
        (Pose::new(vector(centre), angle), SharedShape::cuboid(half.x, half.y))
    };
    match shape {
        Shape::Box(Rect { min, max }) => cuboid((min + max) / 2.0, (max - min) / 2.0, 0.0),
        Shape::RotatedBox { centre, half, axis } => cuboid(centre, half, axis.to_angle()),
        Shape::Circle { centre, radius } => {
            (Pose::new(vector(centre), 0.0), SharedShape::ball(radius))
        }
        Shape::Triangle(corners) => {
            let [a, b, c] = corners.map(vector);
            (Pose::IDENTITY, SharedShape::triangle(a, b, c))
        }
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn depths_and_normals_agree(a in shape(1.5), b in shape(1.5)) {
        let ((a_pose, a_parry), (b_pose, b_parry)) = (in_parry(a), in_parry(b));
        let expected =
            query::contact(&a_pose, &*a_parry, &b_pose, &*b_parry, 99.0).unwrap().unwrap();
        let found = a.separation_of(&b);
        prop_assert!((found.distance - expected.dist).abs() < 0.002, "{found:?} {expected:?}");
        prop_assert!(vector(found.normal).dot(expected.normal1) > 0.99, "{found:?} {expected:?}");
    }

    #[test]
    fn casts_agree(
        shape in shape(1.0),
        (angle, aim) in (0f32..6.3, point(2.0)),
        radius in prop_oneof![Just(0.0), 0.1f32..1.0],
    ) {
        let origin = Vec2::from_angle(angle) * 20.0;
        let way = (aim - origin).normalize();
        let (pose, reference) = in_parry(shape);
        let expected = if radius == 0.0 {
            let ray = Ray::new(vector(origin), vector(way));
            let hit = reference.cast_ray_and_get_normal(&pose, &ray, 99.0, true);
            hit.map(|hit| (hit.time_of_impact, hit.normal))
        } else {
            let (start, ball) = (Pose::new(vector(origin), 0.0), SharedShape::ball(radius));
            let options = ShapeCastOptions::default();
            let (way, still) = (vector(way), Vector::ZERO);
            let hit = query::cast_shapes(&start, way, &*ball, &pose, still, &*reference, options);
            hit.unwrap().map(|hit| (hit.time_of_impact, -hit.normal1))
        };

        let [origin, way3] = [origin, way].map(|it| vec3(it.x, 0.0, it.y));
        let world = Stage::with_walls([shape], Options::default()).world;
        let found = world.sphere_cast(origin, radius, way3, 99.0, &QueryFilter::default()).unwrap();
        prop_assert_eq!(found.is_some(), expected.is_some());
        if let Some((found, (distance, normal))) = found.zip(expected) {
            let error = (found.distance - distance) * normal.dot(vector(way));
            prop_assert!(error.abs() < 0.005, "{found:?} is not at {distance}");
            prop_assert!(vector(found.normal.xz()).dot(normal) > 0.99, "{found:?} {normal}");
        }
    }
}
