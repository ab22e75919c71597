/// An interval of Y. Two that only share an end do not meet, so floors can be stacked flush.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Heights {
    bottom: f32,
    top: f32,
}

/// Why [`Heights::new`] made nothing: the interval is empty, or one of its ends is NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a height interval must have its bottom below its top")]
#[non_exhaustive]
pub struct EmptyHeights;

impl Default for Heights {
    fn default() -> Self {
        Self::UNBOUNDED
    }
}

impl Heights {
    /// Every height.
    pub const UNBOUNDED: Self = Self { bottom: f32::NEG_INFINITY, top: f32::INFINITY };

    /// From `bottom` up to `top`. Either end may be left open with an infinity.
    pub fn new(bottom: f32, top: f32) -> Result<Self, EmptyHeights> {
        if bottom < top { Ok(Self { bottom, top }) } else { Err(EmptyHeights) }
    }

    /// The lower end.
    pub fn bottom(self) -> f32 {
        self.bottom
    }

    /// The upper end.
    pub fn top(self) -> f32 {
        self.top
    }

    /// This interval moved up by `y`.
    #[must_use]
    #[doc(hidden)]
    pub fn raised(self, y: f32) -> Self {
        Self { bottom: self.bottom + y, top: self.top + y }
    }

    /// Whether the two share more than an end.
    #[doc(hidden)]
    pub fn meets(self, other: Self) -> bool {
        (self.bottom < other.top) & (other.bottom < self.top)
    }
}
