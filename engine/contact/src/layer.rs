use crate::Error;

/// The mask that holds every layer, or every world state.
pub const ALL: u32 = u32::MAX;

/// One of 32 layers. The default is layer 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Layer(u8);

impl Layer {
    /// How many layers there are.
    #[doc(hidden)]
    pub const COUNT: usize = 32;

    /// The layer numbered `index`, from 0 to 31.
    #[doc(hidden)]
    pub fn new(index: usize) -> Result<Self, Error> {
        Error::check("a layer", index as f32, 0.0, (Self::COUNT - 1) as f32)?;
        Ok(Self(index as u8))
    }

    /// Its number.
    pub fn index(self) -> usize {
        self.0.into()
    }

    /// The mask that holds this layer alone.
    pub fn bit(self) -> u32 {
        1 << self.0
    }
}

/// Which layers meet which. It is always symmetric, and by default all of them meet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LayerMatrix([u32; Layer::COUNT]);

impl Default for LayerMatrix {
    fn default() -> Self {
        Self([ALL; Layer::COUNT])
    }
}

impl LayerMatrix {
    /// Says whether `a` and `b` meet.
    pub fn set(&mut self, a: Layer, b: Layer, meet: bool) {
        for (row, column) in [(a, b), (b, a)] {
            let row = &mut self.0[row.index()];
            *row = if meet { *row | column.bit() } else { *row & !column.bit() };
        }
    }

    /// The mask of the layers that `layer` meets.
    pub fn row(&self, layer: Layer) -> u32 {
        self.0[layer.index()]
    }
}
