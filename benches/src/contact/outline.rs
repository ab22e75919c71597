use glam::{Vec2, vec2};

/// The ground that a body or a wall covers. Its geometry owes nothing to any engine.
#[derive(Clone, Copy)]
pub struct Outline {
    /// Its centre.
    pub centre: Vec2,
    /// Its shape and size.
    pub form: Form,
    /// The direction of a box's own X axis.
    axis: Vec2,
}

/// The shape and size of an [`Outline`].
#[derive(Clone, Copy)]
pub enum Form {
    /// A disc of this radius.
    Circle(f32),
    /// A box of twice this size.
    Box(Vec2),
}

impl Form {
    /// This form at a place. A quarter turn of `yaw` takes its Z axis to the world's X.
    pub fn at(self, centre: Vec2, yaw: f32) -> Outline {
        let axis = if let Self::Box(_) = self { Vec2::from_angle(-yaw) } else { Vec2::X };
        Outline { centre, form: self, axis }
    }

    /// The radius of a circle around it.
    pub fn reach(self) -> f32 {
        match self {
            Self::Circle(radius) => radius,
            Self::Box(half) => half.length(),
        }
    }
}

impl Outline {
    /// The length of the shortest move that parts the two. It is negative if they are apart.
    pub fn depth(&self, other: &Self) -> f32 {
        match (self.form, other.form) {
            (_, Form::Circle(radius)) => radius - self.distance_to(other.centre),
            (Form::Circle(_), Form::Box(_)) => other.depth(self),
            (Form::Box(ours), Form::Box(theirs)) => {
                let shadow = |half: Vec2, axis: Vec2, onto: Vec2| {
                    half.dot(vec2(axis.dot(onto), axis.perp_dot(onto)).abs())
                };
                let sides = [self.axis, self.axis.perp(), other.axis, other.axis.perp()];
                let depths = sides.map(|side| {
                    let both = shadow(ours, self.axis, side) + shadow(theirs, other.axis, side);
                    both - (other.centre - self.centre).dot(side).abs()
                });
                depths.into_iter().fold(f32::MAX, f32::min)
            }
        }
    }

    fn distance_to(&self, point: Vec2) -> f32 {
        let offset = point - self.centre;
        match self.form {
            Form::Circle(radius) => offset.length() - radius,
            Form::Box(half) => {
                let beyond = vec2(self.axis.dot(offset), self.axis.perp_dot(offset)).abs() - half;
                beyond.max(Vec2::ZERO).length() + beyond.max_element().min(0.0)
            }
        }
    }
}
