use crate::{ALL, Error, Heights, Layer};

/// Where an obstacle exists, apart from its shape. The default is layer 0, in every world state
/// and at every height.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Presence {
    /// Its layer.
    pub layer: Layer,
    /// The world states it is in, one bit each. At least one.
    pub world_states: u32,
    /// The heights it fills, in world coordinates.
    pub heights: Heights,
}

impl Default for Presence {
    fn default() -> Self {
        Self { layer: Layer::default(), world_states: ALL, heights: Heights::UNBOUNDED }
    }
}

impl Presence {
    pub(crate) fn validate(&self) -> Result<(), Error> {
        if self.world_states == 0 { Err(Error::NoWorldStates) } else { Ok(()) }
    }

    /// Whether something at `other`, which meets the layers in `mask`, meets this.
    pub(crate) fn is_met_by(&self, other: &Self, mask: u32) -> bool {
        (self.layer.bit() & mask != 0)
            & (self.world_states & other.world_states != 0)
            & self.heights.meets(other.heights)
    }
}
