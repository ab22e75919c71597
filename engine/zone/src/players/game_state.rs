use crate::io::SavedState;

/// A character's or a zone's game state, and whether a checkpoint has yet to take it.
#[derive(Clone, Debug, Default)]
pub(crate) struct GameState {
    bytes: SavedState,
    is_unsaved: bool,
}

impl GameState {
    /// A checkpoint under an earlier fence may have been refused, so the next one takes it again.
    pub(super) fn arriving(bytes: SavedState) -> Self {
        Self { bytes, is_unsaved: true }
    }

    pub(crate) fn bytes(&self) -> &SavedState {
        &self.bytes
    }

    pub(crate) fn set(&mut self, bytes: &[u8]) {
        if *self.bytes != *bytes {
            *self = Self::arriving(bytes.into());
        }
    }

    pub(crate) fn take_unsaved(&mut self) -> Option<SavedState> {
        std::mem::take(&mut self.is_unsaved).then(|| self.bytes.clone())
    }
}
