use crate::Options;

/// How much of an overlap one substep removes.
#[derive(Clone, Copy)]
pub(crate) struct Stiffness {
    /// The part for a pair that has just met.
    pub(crate) fresh: f32,
    /// The part for a pair that also touched in the tick before.
    pub(crate) lasting: f32,
    /// The most, in world units.
    pub(crate) limit: f32,
}

impl Stiffness {
    /// So that `substeps` in a row add up to what the options ask of a tick.
    pub(crate) fn new(options: &Options, substeps: u32) -> Self {
        let spread = |part: f32| 1.0 - libm::powf(1.0 - part, (substeps as f32).recip());
        let limit = if options.max_separation > 0.0 { options.max_separation } else { f32::MAX };
        Self {
            fresh: spread(options.push_out_fraction),
            lasting: spread(options.push_out_fraction * (1.0 - options.damping)),
            limit: limit / substeps as f32,
        }
    }
}
