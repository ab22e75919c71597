use glam::Vec2;

/// The depths of touching pairs, found without the help of any engine.
#[derive(Default)]
pub struct Overlaps {
    /// The deepest so far.
    pub max: f64,
    sum: f64,
    count: usize,
}

impl Overlaps {
    /// Adds the pairs of one tick.
    pub fn add(&mut self, positions: &[Vec2], radii: &[f32]) {
        let left = |(at, radius): &(Vec2, f32)| at.x - radius;
        let mut circles: Vec<_> = positions.iter().copied().zip(radii.iter().copied()).collect();
        circles.sort_unstable_by(|a, b| left(a).total_cmp(&left(b)));
        for (index, &(at, radius)) in circles.iter().enumerate() {
            assert!(at.is_finite(), "a body is at {at}");
            for other in circles[index + 1..].iter().take_while(|it| left(it) < at.x + radius) {
                let (squared, reach) = (at.distance_squared(other.0), radius + other.1);
                if squared < reach * reach {
                    let depth = f64::from(reach - squared.sqrt());
                    self.max = self.max.max(depth);
                    self.sum += depth;
                    self.count += 1;
                }
            }
        }
    }

    /// The mean over all pairs and ticks.
    pub fn mean(&self) -> f64 {
        self.sum / self.count.max(1) as f64
    }
}
